// Threads that share a large transfer, each with a channel of its own. They have one caller at a time.
#pragma once

#include "cache/request.h"
#include "libofl/base/futex.h"
#include "libofl/device/staged_transfers.h"

// NVIDIA's driver moves a few large transfers much faster than many small ones.
enum { MOST_COPY_THREADS = 14, COPY_CHANNEL_BYTES = 4 << 20 };

// Less is copied before another thread could start.
enum { LEAST_SHARED_BYTES = 256 << 10 };

typedef void copy_task(void *context, struct channel *channel, size_t index);

struct copy_threads {
    struct channel channels[MOST_COPY_THREADS]; // the first is the caller's
    uint32_t size;
    struct busy_cores *busy_cores; // of the caller's run, or null
    uint32_t started;              // threads, besides the caller
    atomic_uint arrived;
    int64_t spin; // how long a thread stays awake for more work
    int64_t last_asked;
    struct event_count event;

    atomic_bool is_open;
    atomic_uint seats; // only the threads of so many channels take part
    atomic_uint working;
    atomic_uint channels_in_use; // a bit for each but the first
    copy_task *task;
    void *context;
    atomic_size_t count;
    atomic_size_t next;
};

// The struct must be zeroed, and never freed once it has run a task.
bool copy_threads_open(struct copy_threads *threads, const struct device *device, struct failure *failure);
// Runs the task for each index below `count`, and finishes the transfers that it starts. Those of a single
// task are left in the caller's channel.
void copy_threads_run(struct copy_threads *threads, copy_task *task, void *context, size_t count);
// Lets them wake while the device is still working on what they are to copy.
void copy_threads_rouse(struct copy_threads *threads, uint64_t bytes);
// For work that is worth sharing but not waking them for. Returns whether they are still watching for work,
// or would be if they had been given the last such work.
bool copy_threads_would_be_awake(struct copy_threads *threads);
// Finishes, and reports any error of any channel.
bool copy_threads_check(struct copy_threads *threads, struct failure *failure);
