// Threads that share a large transfer, each with a channel of its own. One thread directs a crew at a time.
#pragma once

#include "libofl/base/futex.h"
#include "libofl/device/staged_transfers.h"

// NVIDIA's driver moves a few large transfers much faster than many small ones.
enum { LARGEST_CREW = 14, CREW_CHANNEL_BYTES = 4 << 20 };

typedef void crew_task(void *context, struct channel *channel, size_t index);

struct crew {
    struct channel channels[LARGEST_CREW]; // the first is the director's
    uint32_t size;
    uint32_t started; // threads, besides the director
    atomic_uint seated;
    int64_t spin; // how long a thread stays awake for more work
    struct event_count event;

    atomic_bool is_open;
    atomic_uint working;
    crew_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

// The crew must be zeroed, and never freed once it has run.
bool crew_open(struct crew *crew, const struct device *device, struct failure *failure);
// Runs the task for each index below `count`, and finishes the transfers that it starts. Those of a single
// task are left in the director's channel.
void crew_run(struct crew *crew, crew_task *task, void *context, size_t count);
// Finishes, and reports any error of any channel.
bool crew_check(struct crew *crew, struct failure *failure);
