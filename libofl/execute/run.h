// The line between launching (handles, choice of device, programs, errors) and running on one OpenCL device
// (buffers, caches, the mailbox for host calls).
#pragma once

#include "cache/request.h"
#include "libofl/kernel/prelude.h"

#include <CL/cl.h>
#include <stdatomic.h>

// What the text of a launch fixes.
struct launch_shape {
    uint32_t flags; // of offload_flag
    uint32_t parameter_bytes;
    uint32_t *reductions; // the clause word of each
    uint32_t reduction_count;
};

// How often the profile found a warp at one of a kernel's probes.
struct samples {
    _Atomic uint64_t count;
    _Atomic uint64_t active_lanes;
    _Atomic uint64_t lanes; // that those warps had
};

// A kernel built for one device and cache.
struct program {
    struct device *device;
    enum offload_cache cache;
    uint32_t most_registers; // these two as in kernel_variant
    bool is_fast_path;
    cl_program built;
    struct kernel kernel;
    struct samples *samples; // by site
    atomic_uint sampled_launches;
    struct executor_program *_Atomic executor; // kernel objects and the like, made at the first run
};

// What a lane keeps from one host call to the next, whichever thread serves them. Zero at first.
struct host_call_state {
    int32_t error_number;
    uint32_t uncaught_exceptions;
    uint64_t caught_exceptions;
    uint32_t mutex_claims; // see lane_mutexes.c
    void *kept_mutexes[4]; // and host_mutexes.c
};

// How a device with work-groups deals a run out.
enum run_layout {
    LAYOUT_USUAL,
    LAYOUT_ONE_CHUNK, // for each group, so that none has to draw
    LAYOUT_SHORT_CHUNKS,
    LAYOUT_HALF_GROUPS,
    LAYOUT_COUNT
};

// Some iterations of a launch on one device.
struct run {
    struct program *program;
    struct program *fast_path; // of the same kernel, or null
    const struct run_settings *settings;
    const void *parameters;
    size_t parameter_bytes;
    const void *chain;
    const uint64_t *relocations; // the address of each relocation, as the launching thread sees it
    uint64_t counts[3];
    uint64_t begin; // over all dimensions, x fastest
    uint64_t end;
    const uint32_t *reductions; // clause words
    uint32_t reduction_count;
    const atomic_bool *cancelled;
    struct busy_cores *busy_cores; // these two as in struct cache_request
    pid_t home_thread;
    enum run_layout layout;
    bool is_timed;             // its counters need times, even with no profile
    bool is_contested;         // and they must be its own
    bool is_blocking;          // so only a failure can cancel it
    bool watches_words;        // see struct cache_request
    uint64_t host_stack_bytes; // at least what an iteration has needed on the host; 0 if that is little
    // Makes one host call on the calling thread. `area` is as in kernel_host_call. Returns the
    // _Unwind_Exception that the function threw, or null.
    void *(*serve_host_call)(struct run *run, uint32_t call, void *target, void *area,
                             struct host_call_state *state);
    struct launch *launch; // for that

    // Results. `partials` has a 16-byte cell for each reduction, and the run's share is combined into it.
    void *partials;
    uint64_t *object_words; // from malloc: copies of the reduced objects, in the order of their iterations
    size_t object_word_count;
    uint32_t broken_assumptions; // of the kernel's; if there is one, nothing ran
    bool has_started;            // so iterations may have had an effect
    struct failure failure;
    struct run_counters counters;
};

static inline struct kernel_variant variant_of(const struct program *program,
                                               const struct run_settings *settings) {
    return (struct kernel_variant){program->device, program->cache,          &program->kernel,
                                   settings,        program->most_registers, program->is_fast_path};
}

// Makes what a first run would have to, in the background. Only the run's program, settings and sizes count.
bool executor_warm_up(struct run *run);
// Runs to the end, a failure or cancellation, and writes back. Any number of threads may call it at once.
void executor_run(struct run *run);
// During a host call: whether the lane's other calls may be made by other threads.
bool executor_thread_is_shared(void);

// For a thread that makes a host call in another's place: what an exit during the call has to stop.
struct execution *executor_calling_execution(void);
void executor_set_calling_execution(struct execution *execution);

// The run whose host call this thread is making, or null.
extern _Thread_local const struct run *run_being_served;
