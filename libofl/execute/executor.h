// How the host half fits together.
//
//   executor.c  runs a launch in slices, on a station taken from the device's pool (stations.c)
//   plan.c      chooses its lanes, chunks and stacks; values.c lays out what the kernel reads
//   server.c    answers the lanes' requests while a slice runs: calls.c makes host calls, and a view of the
//               pager (pager.h) fills the cache. A sealed kernel makes no requests, and has a seal instead
//               (paged/seal.h)
//   workforce.c runs a slice on workers that are already on a CPU device
//   stay.c      runs one on a kernel that is still on a GPU
#pragma once

#include "libofl/abi/layout.h"
#include "libofl/base/futex.h"
#include "libofl/device/staged_transfers.h"
#include "libofl/execute/geometry.h"
#include "libofl/execute/nvidia/persistent_kernel.h"
#include "libofl/execute/pocl/persistent_workers.h"

#include <pthread.h>

// The queue and buffers that one run uses at a time. A station lasts as long as the process.
struct station {
    struct station *next_idle;
    cl_command_queue queue;
    struct buffer launch;    // a struct ofl_launch and its values
    struct buffer image;     // where the host prepares it, if it cannot reach it
    bool has_clear_progress; // `launch` is as a sealed slice that ended well leaves it
    struct buffer mailbox;
    struct buffer partials;
    struct buffer stacks;
    char *locals; // where local addresses point, if not at `stacks`; then room for their twins
    size_t locals_bytes;
    struct channel channel;
    struct stay stay;
    struct bell bell; // wakes the server
};

struct executor {
    pthread_mutex_t lock;
    struct station *idle_stations;
    uint32_t station_count;
    pthread_cond_t station_returned;
    struct workforce workforce;
};

enum { KERNEL_BUFFERS = 7 };

// OFL_KERNEL_PARAMETERS in lane.cl.
struct kernel_arguments {
    cl_mem buffers[KERNEL_BUFFERS];
    const struct ofl_launch *copy; // null unless OFL_LAUNCH_IS_COPIED
    size_t copy_bytes;
    bool stays;
};

// ofl_run_lane in workforce.cl.
typedef void lane_function(void *launch, void *mailbox, void *partials, void *stacks, void *table,
                           void *frames, void *spill, uint32_t lane);

struct executor_program {
    pthread_mutex_t lock; // a kernel's arguments belong to one thread until it is enqueued
    cl_kernel kernel;
    cl_kernel staying_kernel;        // null if it has none; see stay.h
    atomic_uint vain_stays;          // in a row
    atomic_bool has_started[2];      // each of the two, so its code is on the device
    lane_function *_Atomic run_lane; // null unless the kernel suits the workforce and has run
};

// A run in progress.
struct execution {
    struct run *run;
    struct cache_request request;
    const struct device *device;
    struct plan plan;
    struct station *station;
    struct view *view;         // null under `direct`, and for a sealed kernel
    struct seal *seal;         // null for any other
    struct ofl_launch *launch; // the host's copy, or the only one
    size_t launch_bytes;
    struct ofl_mailbox *mailbox;
    struct calls *calls; // null if the kernel has no host calls
    uint32_t call_batches;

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

// values.c: the size of the run's struct ofl_launch with its values, and the values.
size_t launch_bytes(const struct run *run);
void write_values(const struct run *run, struct ofl_launch *launch);

// faults.c: records the fault with which a lane stopped, if one did, and returns whether all is well.
bool check_fault(struct failure *failure, const struct ofl_mailbox *mailbox);

// stations.c
struct station *take_station(const struct device *device, struct failure *failure);
void return_station(struct executor *executor, struct station *station);
bool reserve_buffers(struct execution *execution);

// executor.c
uint32_t cell_count(const struct execution *execution);
// How many chunks a slice that starts at this iteration has.
uint64_t chunks_from(const struct execution *execution, uint64_t begin);
cl_int enqueue_kernel(const struct program *program, cl_command_queue queue,
                      const struct kernel_arguments *arguments, size_t groups, size_t group_size,
                      cl_event *event);
// Starts the slice that execution->launch describes. `event` may be null.
cl_int enqueue_slice(struct execution *execution, cl_event *event);

// server.c
void prepare_server(struct execution *execution);
// Starts the slice and serves it until it has ended.
void serve_slice(struct execution *execution);
void answer_request(const struct execution *execution, struct ofl_request *request, uint32_t answer);
// For a process that exits during a host call: ends the kernel, and never returns from the run.
void abandon_execution(struct execution *execution);
