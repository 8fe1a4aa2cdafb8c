#pragma once

#include "libofl/base/errors.h"

#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// An open OpenCL device. It lives until the process ends.
struct device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    char name[256];
    const struct backend *backend;
    uint32_t capabilities; // see device_can in backend.h
    bool is_gpu;
    bool shares_memory; // kernels can follow raw host addresses
    uint32_t compute_units;
    uint32_t threads;       // of its driver, if kernels run on the host's cores; else 0
    atomic_uint held_seats; // see libofl/launch/waiting_runs.c
    uint32_t largest_group;
    uint32_t longest_loop; // as in struct verdict
    uint64_t memory_bytes;
    uint64_t largest_buffer_bytes;
    uint64_t scratch_bytes;
    uint64_t parameter_bytes;   // that a kernel may take
    cl_command_queue transfers; // never waits for a kernel
    // What the layers above keep for the device, each made when it is first needed.
    struct pager *_Atomic pager;
    struct executor *_Atomic executor;
};

bool create_queue(const struct device *device, cl_command_queue *queue, struct failure *failure);
