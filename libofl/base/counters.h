// What the runtime counts, for the statistics and the profile.
#pragma once

#include "libofl/abi/abi.h"

struct run_counters {
    uint64_t iterations;
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t hits[OFFLOAD_CACHE_STREAM + 1];
    uint64_t misses[OFFLOAD_CACHE_STREAM + 1];
    uint64_t cache_peak_bytes;
};
