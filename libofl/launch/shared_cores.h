// Divides the cores between the shares that run on them and the transfers of a GPU's share.
#pragma once

#include "cache/request.h"
#include "libofl/base/core_claims.h"

struct launch;
struct placing;
struct processors;

// All zero unless a loop is being shared.
struct shared_cores {
    struct busy_cores busy;
    uint32_t spared;           // cores that the host's threads leave to those which serve GPUs
    struct core_claims claims; // that of the thread which serves the first
    _Atomic int64_t lent_nanoseconds;
};

bool uses_cores(const struct processors *processors, uint32_t way);
void plan_cores(struct shared_cores *cores, const struct processors *processors,
                const struct placing *placing);
// For a thread of the host's share, between two iterations.
void lend_thread(struct launch *launch);
// After a share that used the cores.
void return_cores(struct shared_cores *cores);
