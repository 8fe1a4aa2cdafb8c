// The line between launching (handles, choice of device, programs, errors) and running on one OpenCL device
// (buffers, caches, the mailbox for host calls).
#pragma once

#include "libofl/abi/abi.h"
#include "plugin/compiler/compile.h"

#include <CL/cl.h>
#include <stdatomic.h>

// An open OpenCL device. It lives until the process ends.
struct device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    char name[256];
    bool is_gpu;
    bool is_nvidia;
    bool is_pocl;
    bool shares_memory; // kernels can follow raw host addresses
    uint32_t compute_units;
    uint64_t memory_bytes;
    uint64_t largest_buffer_bytes;
    uint64_t scratch_bytes;
    struct executor *_Atomic executor;
};

// A kernel built for one device and cache.
struct program {
    struct device *device;
    enum offload_cache cache;
    cl_program built;
    struct kernel kernel;
    struct executor_program *_Atomic executor; // kernel objects and the like, made at the first run
};

// The settings that running needs.
struct run_settings {
    uint64_t stack_bytes; // OFL_STACK, or 0 for the default
    uint64_t cache_bytes; // OFL_CACHE_SIZE, or 0 for no cap
    bool check_races;
    bool count_hits; // OFL_PROFILE
};

// What a lane keeps from one host call to the next, whichever thread serves them. Zero at first.
struct host_call_state {
    int32_t error_number;
    uint32_t uncaught_exceptions;
    uint64_t caught_exceptions;
};

struct run_failure {
    int code;                // 0, or an error code of <ofl.h>
    enum kernel_fault fault; // if device code stopped the run; else the message says it all
    uint64_t detail;
    uint32_t site;
    uint64_t iteration;
    char message[512]; // set for KERNEL_FAULT_NONE, and for KERNEL_FAULT_RUNTIME and above
};

struct run_counters {
    uint64_t iterations;
    uint64_t bytes_to_device;
    uint64_t bytes_to_host;
    uint64_t hits[OFFLOAD_CACHE_STREAM + 1];
    uint64_t misses[OFFLOAD_CACHE_STREAM + 1];
    uint64_t cache_peak_bytes;
};

// Some iterations of a launch on one device.
struct run {
    struct program *program;
    const struct run_settings *settings;
    const void *parameters;
    size_t parameter_bytes;
    const void *chain;
    const uint64_t *places; // the address of each place, as the launching thread sees it
    uint64_t counts[3];
    uint64_t begin; // over all dimensions, x fastest
    uint64_t end;
    const uint32_t *reductions; // clause words
    uint32_t reduction_count;
    const atomic_bool *cancelled;
    bool is_blocking;      // so only a failure can cancel it
    struct launch *launch; // for serve_host_call

    // Results. `partials` has a 16-byte cell for each reduction, and the run's share is combined into it.
    void *partials;
    bool is_declined; // nothing ran, because the kernel is sealed and its ranges could not be placed
    struct run_failure failure;
    struct run_counters counters;
};

enum residency_action {
    RESIDENCY_BEGIN, // the range overlaps no other
    RESIDENCY_END,   // of the range that begins at the address
    RESIDENCY_UPDATE_DEVICE,
    RESIDENCY_UPDATE_HOST,
    RESIDENCY_KEEP_BEGIN, // these two nest
    RESIDENCY_KEEP_END,
    RESIDENCY_STEP_ASIDE, // others are to use, or have used, the host's copy
};

// A change to what stays on a device between launches.
struct residency {
    enum residency_action action;
    struct device *device;
    const struct run_settings *settings;
    bool is_paged_by_default; // if not, a range crosses only when a launch first asks for a software cache
    const void *address;
    size_t bytes;

    // Results, zero at first.
    struct run_failure failure;
    struct run_counters counters;
};

// Provided by cache/.

// The cache that stands for a request on this device.
enum offload_cache executor_choose_cache(const struct device *device, enum offload_cache wanted);
// The text to put before the kernel's source, in `arena`.
const char *executor_prelude(struct arena *arena, const struct device *device, enum offload_cache cache,
                             const struct kernel *kernel, const struct run_settings *settings);
// Options for the driver's compiler, each after a space.
const char *executor_build_options(struct arena *arena, const struct program *program);
// What the prelude depends on besides the device's kind, the cache, the kernel and `count_hits`. A stored
// program fits only if this is the same.
uint64_t executor_prelude_key(const struct device *device, enum offload_cache cache,
                              const struct run_settings *settings);
// Runs to the end, a failure or cancellation, and writes back. Any number of threads may call it at once.
void executor_run(struct run *run);
// During a host call: whether the lane's other calls may be made by other threads.
bool executor_thread_is_shared(void);
// These go around a driver call that loads code or frees memory, and so may wait for the kernels that are
// running.
void executor_begin_change(const struct device *device);
void executor_end_change(const struct device *device);
void executor_change_residency(struct residency *change);

// Provided by libofl/.

// Makes one host call on the calling thread. `area` is as in kernel_host_call. Returns the _Unwind_Exception
// that the function threw, or null.
void *serve_host_call(struct run *run, uint32_t call, void *target, void *area,
                      struct host_call_state *state);
// Both take a reduction's clause word and 16-byte cells.
void reduction_set_identity(uint32_t word, void *cell);
void reduction_combine(uint32_t word, void *into, const void *from);
