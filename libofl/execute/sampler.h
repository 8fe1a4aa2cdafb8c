// Reads the probes of a running kernel, for the profile. See plugin/compiler/passes/lower/probes.c.
#pragma once

#include "libofl/base/pool.h"
#include "libofl/execute/executor.h"

struct sampler {
    struct job job;
    const struct execution *execution; // null if there is nothing to sample
    atomic_bool must_stop;
};

// The two bracket a slice.
void sampler_start(struct sampler *sampler, const struct execution *execution);
void sampler_stop(struct sampler *sampler);
