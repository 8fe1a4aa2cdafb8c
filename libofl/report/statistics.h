// The counters behind OFL_STATS and ofl_get_stats.
#pragma once

#include "libofl/execute/run.h"

#include <stdio.h>

struct block;

// `block` may be null in all of these.
void statistics_count_launch(struct block *block, bool is_on_opencl);
// For a launch that was counted as the other kind.
void statistics_move_launch(bool is_on_opencl);
// Counts all but the iterations, which belong to the processor that ran them.
void statistics_count_traffic(struct block *block, const struct run_counters *counters);
// Counts a host call through a pointer, and returns its target's name.
const char *statistics_count_indirect_call(const void *address);
// Where a SystemC model counts them.
void statistics_count_activations(const uint64_t *count);

void statistics_write(FILE *file);
