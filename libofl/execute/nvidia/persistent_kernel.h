// Short slices of one kernel with no lookups, if they follow each other closely, go to a kernel that is
// already on the GPU. Enqueueing one takes the driver longer than they run.
#pragma once

#include "libofl/execute/executor.h"

// The back end's state for a program.
struct nvidia_program {
    cl_kernel persistent_kernel; // null if it has none
    atomic_uint unused_in_a_row; // times that it closed before a command reached it
    atomic_bool has_started[2];  // the plain kernel and this one, so that its code is on the device
};

// Its state for a run_resources.
struct persistent_kernel {
    struct buffer commands; // a struct ofl_commands and a launch
    uint64_t sequence;      // the number of the last slice
    bool is_open;           // its kernel may be waiting for the next
    int64_t opened_at;

    // Of the last slice.
    const struct program *program;
    cl_mem buffers[4];
    uint32_t groups;
    uint32_t group_size;
    int64_t began_at;
    int64_t ended_at;
};

// For each slice. Returns whether the slice is running. If not, `is_open` says which kernel to enqueue.
bool persistent_kernel_offer(struct execution *execution);
// For a slice that is enqueued in another way.
void persistent_kernel_close(struct persistent_kernel *persistent);
