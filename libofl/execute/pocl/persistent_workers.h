// Work-items that stay on a CPU device for a moment after their work, so that a launch which follows at once
// needs no trip through the driver.
#pragma once

#include "libofl/base/futex.h"
#include "libofl/device/buffer.h"
#include "libofl/execute/run.h"

struct execution;

enum { MOST_WORKERS = 48 };

struct persistent_worker {
    struct persistent_workers *pool;
    cl_command_queue queue;
    struct buffer launch; // a struct ofl_launch that tells the kernel to become this worker
};

// ofl_run_lane in persistent_workers.cl.
typedef void lane_function(void *launch, void *mailbox, void *partials, void *stacks, void *table,
                           void *frames, void *spill, uint32_t lane);

// The back end's state for a program.
struct pocl_program {
    lane_function *_Atomic run_lane; // null unless the kernel suits the workers and has run
    atomic_bool has_widest_grid;     // see show_widest_grid in pocl.c
};

// Its state for a device.
struct persistent_workers {
    // A bit for each worker that is present or on its way, and above those the count of lanes to be taken.
    // One word holds both, so that a worker cannot leave just as work arrives.
    _Atomic uint64_t state;
    struct execution *execution;
    atomic_bool is_dismissed;

    atomic_uint unfinished_lanes;
    struct event_count finished;
    _Atomic int64_t first_taken; // times, for the slice that is running
    _Atomic int64_t last_finished;

    atomic_bool is_engaged; // it serves one slice at a time
    _Atomic int64_t last_slice_end;
    int64_t resting_until;
    struct persistent_worker workers[MOST_WORKERS];
};

// Whether the lanes of this program can be run by workers.
bool suits_persistent_workers(const struct kernel_variant *variant);

// Runs the slice and returns true, or sends the workers away to make room for it and returns false.
bool persistent_workers_try_slice(struct execution *execution);
// Call it after a slice has run without them.
void persistent_workers_note_slice(struct execution *execution);
