// The clock for loops whose data stays on the device, which may return before their kernels end.
#pragma once

#include <ofl.h>

#include "examples/support/clock.h"

static inline double seconds_after_kernels(void) {
    ofl_stats stats;
    ofl_get_stats(&stats);
    return seconds_now();
}
