// A short trial of what a device really does, made when it is first opened. Drivers promise less than ofl
// would like, and some do less than they promise.
#pragma once

#include "libofl/device/device.h"

// What was seen to work.
enum feature {
    FEATURE_OPENCL_1_2 = 1 << 0, // what every back end needs
    FEATURE_WIDE_ATOMICS = 1 << 1,
    FEATURE_LIVE_MEMORY = 1 << 2,    // a running kernel and the host talk through a BUFFER_SHARED
    FEATURE_HOST_ADDRESSES = 1 << 3, // which the kernel finds at the host's address
};

struct verdict {
    uint32_t features;
    uint32_t longest_loop; // the trips after which the driver ends a loop; 0 if it does not
    char fault[160];       // why it lacks FEATURE_OPENCL_1_2
};

// The device must be open, with the quickest back end that matches it. Returns whether the verdict is worth
// keeping: it is not if it may be due to a busy or full machine.
bool self_test(const struct device *device, struct verdict *verdict);

// A verdict is kept beside the stored programs. A file that is missing or damaged is no failure.
bool verdict_load(const char *folder, uint64_t identity, struct verdict *verdict);
void verdict_store(const char *folder, uint64_t identity, const struct verdict *verdict);
