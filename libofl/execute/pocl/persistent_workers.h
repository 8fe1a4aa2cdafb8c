// Work-items that stay on a CPU device for a moment after their work, so that a launch which follows at once
// needs no trip through the driver.
#pragma once

#include "libofl/base/futex.h"
#include "libofl/device/buffer.h"
#include "libofl/execute/run.h"

struct execution;

enum { MOST_WORKERS = 48 };

struct worker {
    struct workforce *workforce;
    cl_command_queue queue;
    struct buffer launch; // a struct ofl_launch that tells the kernel to become this worker
};

// Empty when zeroed.
struct workforce {
    // A bit for each worker that is present or on its way, and above those the count of lanes to be taken.
    // One word holds both, so that a worker cannot leave just as work arrives.
    _Atomic uint64_t roll;
    struct execution *execution;
    atomic_bool is_dismissed;

    atomic_uint unfinished_lanes;
    struct bell finished;
    _Atomic int64_t first_taken; // times, for the slice that is running
    _Atomic int64_t last_finished;

    atomic_bool is_engaged; // it serves one slice at a time
    _Atomic int64_t last_slice_end;
    int64_t resting_until;
    struct worker workers[MOST_WORKERS];
};

// Whether the lanes of this program can be run by workers.
bool suits_workforce(const struct device *device, enum offload_cache cache,
                     const struct kernel_traits *traits);

// Runs the slice and returns true, or sends the workers away to make room for it and returns false.
bool workforce_try_slice(struct execution *execution);
// Call it after a slice has run without the workforce.
void workforce_note_slice(struct execution *execution);
