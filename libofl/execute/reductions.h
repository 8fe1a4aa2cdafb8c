// The partial results of __reduce, as the host holds and combines them.
#pragma once

#include "libofl/execute/run.h"

// One reduction's value.
struct cell {
    _Alignas(16) unsigned char bytes[16];
};

// Both take a reduction's clause word and cells.
void reduction_set_identity(uint32_t word, void *cell);
void reduction_combine(uint32_t word, void *into, const void *from);

// Whether its result has the same bits in any order.
bool reduction_is_exact(uint32_t word);

// The same for all of a launch's reductions.
void cells_set_identity(const struct launch_shape *shape, struct cell *cells);
void cells_combine(const struct launch_shape *shape, struct cell *into, const struct cell *from);
