// How the host half fits together.
//
//   executor.c        runs a launch in slices
//   slices.c          starts each, and takes its results
//   run_resources.c   lends it a queue and buffers from the device's pool
//   geometry.c        chooses its lanes, chunks and stacks
//   arguments.c       lays out what the kernel reads
//   a back end        runs each slice: see libofl/device/backend.h
//   mailbox_server.c  answers the lanes' requests while a slice runs
//   call_batches.c    makes their host calls
//
// A view of the pager fills the cache. A lookup-free kernel makes no requests, and has a footprint instead.
#pragma once

#include "libofl/abi/layout.h"
#include "libofl/base/futex.h"
#include "libofl/device/staged_transfers.h"
#include "libofl/execute/geometry.h"
#include "libofl/execute/lane_heap.h"

#include <pthread.h>

// The queue and buffers that one run uses at a time. They last as long as the process.
struct run_resources {
    struct run_resources *next_idle;
    cl_command_queue queue;
    struct buffer launch;    // a struct ofl_launch and its values
    struct buffer image;     // where the host prepares it, if it cannot reach it
    bool has_clear_progress; // `launch` is as a slice that ended well leaves it
    struct buffer mailbox;
    struct buffer unread_mailbox; // for queued kernels
    struct buffer partials;
    struct buffer stacks;
    char *locals;   // where local addresses point, if not at `stacks`; then room for their twins
    char *reserved; // around them
    size_t reserved_bytes;
    struct lane_heap heap;
    struct channel channel;
    struct event_count event; // wakes the server
    void *backend_state;
};

struct executor {
    pthread_mutex_t lock;
    struct run_resources *idle_resources;
    uint32_t resources_count;
    pthread_cond_t resources_returned;
    void *backend_state;
};

enum { MAILBOX_BUFFER = 1, SPILL_BUFFER = 6, KERNEL_BUFFERS };

// OFL_KERNEL_PARAMETERS in libofl/kernel/primitives.cl.
struct kernel_arguments {
    cl_kernel kernel; // null for ofl_kernel
    cl_mem buffers[KERNEL_BUFFERS];
    const void *copy; // a further parameter, or null
    size_t copy_bytes;
};

enum allocator_kind {
    ALLOCATOR_UNKNOWN,
    ALLOCATOR_OWN,    // the program's, which may read and write anything
    ALLOCATOR_SYSTEM, // it touches only its own records and blocks
    ALLOCATOR_GLIBC,  // and lanes can read its headers
};

// What queueing.c knows of a program's runs. Threads may race for it, since it only guesses.
struct queueing {
    _Atomic uint64_t timed_iterations;
    _Atomic int64_t timed_nanoseconds;
    _Atomic uint64_t last_kernel;
    atomic_int runs_left;
    atomic_int paused_runs;
};

struct executor_program {
    struct queueing queueing;
    _Atomic enum allocator_kind allocator;
    pthread_mutex_t lock; // a kernel's arguments belong to one thread until it is enqueued
    cl_kernel kernel;
    uint32_t largest_group; // 0 unless the kernel has a limit of its own
    void *backend_state;
};

// A run in progress.
struct execution {
    struct run *run;
    struct cache_request request;
    const struct device *device;
    struct plan plan;
    struct run_resources *resources;
    struct view *view;           // null under `direct`, and for a lookup-free kernel
    struct footprint *footprint; // null for any other
    struct ofl_launch *launch;   // the host's copy, or the only one
    size_t launch_bytes;
    struct ofl_mailbox *mailbox;
    struct calls *calls; // null if the kernel has no host calls
    bool is_timed_alone; // see queueing.h
    uint32_t call_batches;
    uint64_t answers; // to requests, so far

    // Of the slice that is running.
    uint32_t collected; // requests
    enum ofl_stop stop;
    cl_event event;
    atomic_bool has_finished;
    cl_int status;
    atomic_bool is_abandoned;
    atomic_bool has_parked;
};

static inline struct ofl_request *cells_of(const struct execution *execution) {
    return (struct ofl_request *)(execution->mailbox + 1);
}

// arguments.c: the size of the run's struct ofl_launch with its values, and the values.
size_t launch_bytes(const struct run *run);
void write_values(const struct run *run, struct ofl_launch *launch);

// faults.c: records the fault with which a lane stopped, if one did, and returns whether all is well.
bool check_fault(struct failure *failure, const struct ofl_mailbox *mailbox);

// run_resources.c
struct run_resources *take_resources(const struct device *device, struct failure *failure);
void return_resources(struct executor *executor, struct run_resources *resources);
bool reserve_buffers(struct execution *execution);

// executor.c
static inline bool is_run_timed(const struct run *run) {
    return run->settings->is_profiled || run->is_timed;
}

static inline int64_t profile_clock(const struct run *run) {
    return is_run_timed(run) ? clock_now() : 0;
}

uint32_t cell_count(const struct execution *execution);

// slices.c

// Returns the number of iterations that ran.
uint64_t execute_slice(struct execution *execution, uint64_t begin);
// How many chunks a slice that starts at this iteration has.
uint64_t chunks_from(const struct execution *execution, uint64_t begin);
cl_int enqueue_kernel(const struct program *program, cl_command_queue queue,
                      const struct kernel_arguments *arguments, size_t groups, size_t group_size,
                      cl_event *event);
struct kernel_arguments slice_arguments(const struct execution *execution);
// Starts the slice that execution->launch describes. `event` may be null.
cl_int enqueue_slice(struct execution *execution, const struct kernel_arguments *arguments, cl_event *event);

// mailbox_server.c
void answer_request(struct execution *execution, struct ofl_request *request, uint32_t answer);
// For a process that exits during a host call: ends the kernel, and never returns from the run.
void abandon_execution(struct execution *execution);
