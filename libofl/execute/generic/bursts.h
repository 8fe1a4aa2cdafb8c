// Runs a slice as a series of short kernels, or *bursts*, and serves its lanes between them.
#pragma once

#include "libofl/execute/executor.h"

// The back end's state for a program.
struct generic_program {
    atomic_uint fuel; // with which a burst of so many lanes is known to be short
    atomic_uint lanes;
    atomic_bool has_missed; // in its last burst
    // See fast_path.c. Threads may race for these, since they only guess.
    atomic_bool is_warm;
    atomic_uint slices_until_fast_path;
    atomic_uint last_pause;
};

// Its state for a run_resources.
struct generic_resources {
    uint32_t bursts;  // so far
    uint64_t answers; // that the run had given by the last
};

static inline struct generic_program *program_of(const struct execution *execution) {
    return execution->run->program->executor->backend_state;
}

void run_bursts(struct execution *execution);
