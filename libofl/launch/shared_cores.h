// Divides the cores between the shares that run on them and the transfers of a GPU's share.
#pragma once

#include "libofl/base/futex.h"

struct placing;
struct processors;

struct shared_cores {
    uint32_t gpu_count;
    struct event_count started; // a GPU signals it when its data has crossed, and when it has ended
    int64_t deadline;           // for that; 0 if nobody waits
    uint32_t spared;            // cores that the host's threads leave to those which serve GPUs
    uint32_t copy_threads_beside;
    atomic_uint most_copy_threads; // see struct cache_request
};

bool uses_cores(const struct processors *processors, uint32_t way);
void plan_cores(struct shared_cores *cores, const struct processors *processors,
                const struct placing *placing);
// These go before and after a share that uses the cores.
void take_cores(struct shared_cores *cores);
void return_cores(struct shared_cores *cores);
