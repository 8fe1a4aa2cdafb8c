// Short slices of one sealed kernel that follow each other closely go to a kernel that is already on the GPU.
// Enqueueing one takes the driver longer than they run.
#pragma once

#include "libofl/device/buffer.h"

struct execution;

struct stay {
    struct buffer orders; // a struct ofl_orders and a launch
    uint64_t turn;        // of the station's last slice
    bool is_open;         // its kernel may be waiting for the next
    int64_t opened_at;

    // Of the last slice.
    const struct program *program;
    cl_mem buffers[4];
    uint32_t groups;
    uint32_t group_size;
    int64_t began_at;
    int64_t ended_at;
};

// For each slice on an NVIDIA GPU. Returns whether the slice is running. If not, `is_open` says which kernel
// to enqueue.
bool stay_offer(struct execution *execution);
