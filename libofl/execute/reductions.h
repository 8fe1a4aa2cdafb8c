// The partial results of __reduce, as the host holds and combines them.
#pragma once

#include "libofl/execute/run.h"

// One reduction's value.
struct cell {
    _Alignas(16) unsigned char bytes[16];
};

// These take the clause word of a scalar.
void reduction_set_identity(uint32_t word, void *cell);
void reduction_combine(uint32_t word, void *into, const void *from);
// Gives the variable its last value, from the result of the iterations.
void reduction_finish(uint32_t word, void *variable, const struct cell *total);
// Whether it is a floating-point `min` or `max`, and whether its variable is NaN.
bool reduction_minds_nan(uint32_t word);
bool reduction_is_nan(uint32_t word, const void *variable);

// Whether its result has the same bits in any order.
bool reduction_is_exact(uint32_t word);

// For all of a launch's reductions. An object's cell becomes a null pointer.
void cells_set_identity(const struct launch_shape *shape, struct cell *cells);
