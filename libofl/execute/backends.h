// The back ends and the drivers' quirks, each vendor's in a folder of its own.
#pragma once

#include "libofl/device/backend.h"
#include "libofl/device/driver_quirks.h"

extern const struct backend nvidia_backend;
extern const struct backend pocl_backend;
extern const struct backend cpu_backend;
extern const struct backend generic_backend;

extern const struct driver_quirks nvidia_quirks;
extern const struct driver_quirks pocl_quirks;
extern const struct driver_quirks intel_quirks;
extern const struct driver_quirks amd_quirks;

#define CPU_NEEDS (FEATURE_OPENCL_1_2 | FEATURE_WIDE_ATOMICS | FEATURE_LIVE_MEMORY | FEATURE_HOST_ADDRESSES)

// A CPU runs a group's lanes one after another, so groups are there only for a kernel that needs them.
#define CPU_TUNING                                                                                 \
    {                                                                                              \
        .usual_group = 4, .lone_group = 4, .uneven_group = 4, .warp_lanes = 1, .warps_at_once = 1, \
        .lanes_a_unit = 64, .groups_a_unit = 16                                                    \
    }
