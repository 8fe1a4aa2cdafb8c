// Whether widening a body would pay.
#pragma once

#include "plugin/compiler/passes/widen/schedule.h"

struct estimate {
    double speedup;              // with all lanes running
    uint32_t size;               // about how many vector instructions it takes
    uint32_t scattered_accesses; // that are gathers or scatters
    bool has_slow_functions;
    struct obstacle worst; // what costs most
};

struct estimate estimate_widening(const struct schedule *schedule);
