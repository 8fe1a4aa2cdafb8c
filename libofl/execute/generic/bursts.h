// Runs a slice as a series of short kernels, or *bursts*, and serves its lanes between them.
#pragma once

#include "libofl/execute/executor.h"

// The back end's state for a program: the fuel with which a burst of so many lanes is known to be short.
struct generic_program {
    atomic_uint fuel;
    atomic_uint lanes;
};

// Its state for a run_resources.
struct generic_resources {
    uint32_t bursts;  // so far
    uint64_t answers; // that the run had given by the last
};

void run_bursts(struct execution *execution);
