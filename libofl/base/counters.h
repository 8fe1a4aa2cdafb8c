// What the runtime counts, for the statistics and the profile.
#pragma once

#include "libofl/abi/abi.h"

#include <stdatomic.h>

// Whether the lanes of a run updated words that host threads could share, if it was watched for that.
enum word_use { WORDS_UNWATCHED, WORDS_UNUSED, WORDS_USED };

struct run_counters {
    uint64_t iterations;
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t hits[OFFLOAD_CACHE_STREAM + 1];
    uint64_t misses[OFFLOAD_CACHE_STREAM + 1];
    uint64_t cache_peak_bytes;
    uint64_t host_atomics; // that the host performed for the lanes
    uint64_t queued_runs;  // that did not wait for their kernels
    enum word_use word_use;
    // Only for the profile and for trials. The time that the host spends on misses counts as transfers, and
    // not as the kernel's.
    uint64_t kernel_nanoseconds;
    uint64_t transfer_nanoseconds;
};

// The sum of some runs' counters.
struct totals {
    _Atomic uint64_t iterations;
    _Atomic uint64_t bytes_to_device;
    _Atomic uint64_t bytes_to_host;
    _Atomic uint64_t hits[OFFLOAD_CACHE_STREAM + 1];
    _Atomic uint64_t misses[OFFLOAD_CACHE_STREAM + 1];
    _Atomic uint64_t cache_peak_bytes;
    _Atomic uint64_t host_atomics;
    _Atomic uint64_t queued_runs;
    _Atomic uint64_t kernel_nanoseconds;
    _Atomic uint64_t transfer_nanoseconds;
};
