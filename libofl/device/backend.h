// The one interface to a kind of OpenCL device. Code outside a back end's folder in libofl/execute asks what
// a device can do, and never who made it. docs/internals/backends.md describes each back end.
#pragma once

#include "libofl/device/buffer.h"
#include "libofl/device/self_test.h"

struct device_facts;
struct execution;
struct executor_program;
struct kernel_variant;
struct program;

enum capability {
    // A running kernel and the host see each other's stores to a BUFFER_SHARED, so a lane may wait for the
    // host.
    LIVE_HOST_MEMORY = 1 << 0,
    // Kernels are x86-64 code in this process, and can call the host's functions.
    NATIVE_CODE = 1 << 1,
    // Work-groups of many lanes are the way to use the device.
    FULL_GROUPS = 1 << 2,
    // A kernel with no lookups takes a copy of its launch as a parameter, which saves a transfer and many
    // loads.
    LAUNCH_AS_ARGUMENT = 1 << 3,
    // Such a kernel has a second form, which outlives its slice.
    PERSISTENT_KERNEL = 1 << 4,
    // A BUFFER_SHARED takes time and memory whether or not it is used.
    PINS_SHARED_BUFFERS = 1 << 5,
    // The driver may wait for running kernels before it loads code or frees memory: see driver_lock.h.
    CALLS_AWAIT_KERNELS = 1 << 6,
    // OpenCL's atomic operations on 64 bits. This comes from the self-test, and not from the back end.
    WIDE_ATOMICS = 1 << 7,
    // A function that is not inlined may be static, and may ask for its work-item's number: see
    // ofl_lane_handle.
    LEAN_CALLS = 1 << 8,
    // One library does all but compile, and frees only what it has allocated: see driver_apart.h.
    SELF_CONTAINED_DRIVER = 1 << 9,
    // A wait for a later command tells of a kernel's failure too, which OpenCL does not promise.
    QUEUE_FAILS_AS_ONE = 1 << 10,
    // Its compiler can be told how often each block runs.
    BLOCK_WEIGHTS = 1 << 11,
};

enum { MOST_REGISTER_CHOICES = 4 };

// What geometry.c and run_resources.c fit a run to.
struct backend_tuning {
    uint32_t usual_group;                             // lanes; a power of two, as all of these sizes are
    uint32_t lone_group;                              // for a group that has a compute unit to itself
    uint32_t uneven_group;                            // where iterations differ in length
    uint32_t warp_lanes;                              // that run in step
    uint32_t warps_at_once;                           // on a compute unit
    uint32_t lanes_a_unit;                            // that it can hold
    uint32_t groups_a_unit;                           // likewise
    uint32_t most_active_runs;                        // before another should wait; 0 for no limit
    uint32_t register_choices[MOST_REGISTER_CHOICES]; // limits for a lane that are worth a trial; then zeros
};

struct backend {
    const char *name;
    bool (*matches)(const struct device_facts *facts);
    uint32_t needs; // the features that its self-test must show
    uint32_t capabilities;
    uint32_t (*further_capabilities)(const struct device *device); // may be null
    struct backend_tuning tuning;

    // Gives `buffer->bytes` of memory. On a failure the caller releases what was made.
    bool (*create_buffer)(struct buffer *buffer, const struct device *device, enum buffer_place place,
                          struct failure *failure);

    // OpenCL C, in the order of libofl/kernel/prelude.c. Each may be null.
    void (*write_primitives)(struct arena *arena, struct text *to, const struct kernel_variant *variant);
    const char *requests; // ofl_ask and its kin, unless it has LIVE_HOST_MEMORY
    const char *sums;     // in place of deferred_sums.cl
    void (*write_entries)(struct arena *arena, struct text *to, const struct kernel_variant *variant);
    // For the driver's compiler, each after a space.
    const char *(*build_options)(struct arena *arena, const struct kernel_variant *variant);
    // Whether a loop's kernel is worth building a second time, as its fast path. May be null.
    bool (*has_fast_path)(const struct kernel_variant *variant);

    // The sizes of what it keeps, zeroed at first, for each device, each program and each run_resources.
    size_t device_state_bytes;
    size_t program_state_bytes;
    size_t resources_state_bytes;
    size_t mailbox_bytes; // that it wants after the cells
    // Before a program's first run. May be null.
    void (*prepare_program)(const struct program *program, struct executor_program *made);
    // Runs the slice that `execution->launch` describes to its end, and serves its lanes' requests.
    void (*run_slice)(struct execution *execution);
    // Returns whether a lookup-free slice may instead be enqueued as it is, and left. May be null.
    bool (*prepare_to_queue)(struct execution *execution);
};

// In order of preference, ending with a null. The last matches every device.
void backends_register(const struct backend *const *backends);

static inline bool device_can(const struct device *device, enum capability capability) {
    return device->capabilities & capability;
}

// Whether a lane that needs the host leaves the kernel, and goes on in the next.
static inline bool suspends_lanes(const struct device *device) {
    return !device_can(device, LIVE_HOST_MEMORY);
}

// What such a lane may spend in one kernel, in instructions. A kernel is also short when most lanes are
// waiting, and all of them may go on in the next. A driver that cuts loops short may count the trips of all
// loops, and of eight lanes, together.
static inline uint32_t most_fuel(const struct device *device) {
    return device->longest_loop ? device->longest_loop / 8 : 1 << 22;
}

static inline bool runs_native_code(const struct device *device) {
    return device_can(device, NATIVE_CODE);
}
