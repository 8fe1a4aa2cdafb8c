// The counters behind OFL_STATS and ofl_get_stats.
#pragma once

#include "libofl/execute/run.h"

#include <stdio.h>

struct block;

// The sum of some runs' counters.
struct totals {
    _Atomic uint64_t iterations;
    _Atomic uint64_t bytes_to_device;
    _Atomic uint64_t bytes_to_host;
    _Atomic uint64_t hits[OFFLOAD_CACHE_STREAM + 1];
    _Atomic uint64_t misses[OFFLOAD_CACHE_STREAM + 1];
    _Atomic uint64_t cache_peak_bytes;
};

// `block` may be null in both.
void statistics_count_launch(struct block *block, bool is_on_opencl);
// Counts all but the iterations, which belong to the processor that ran them.
void statistics_count_traffic(struct block *block, const struct run_counters *counters);
// Counts a host call through a pointer, and returns its target's name.
const char *statistics_count_indirect_call(const void *address);

void statistics_write(FILE *file);
