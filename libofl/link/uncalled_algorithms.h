// libofl's own scans and sorts have blocks, which a program needs only if it calls them.
#pragma once

#include "libofl/link/registry.h"

// Sets of records. Empty when zeroed.
struct algorithm_code {
    struct table all;
    struct table called; // from the device code of something else
};

// Needs the catalogue's summaries. If memory runs out, it resumes where the arena would.
void find_algorithm_code(struct arena *arena, const struct catalogue *catalogue, struct algorithm_code *code);
bool is_uncalled_algorithm(const struct catalogue *catalogue, const struct algorithm_code *code,
                           const void *entry);
void release_algorithm_code(struct algorithm_code *code);
