// The back end for NVIDIA's driver. Lanes wait for the host through pinned memory, and PTX gives what OpenCL
// C lacks.
#include "libofl/device/devices.h"
#include "libofl/device/driver_lock.h"
#include "libofl/execute/backends.h"
#include "libofl/execute/mailbox_server.h"
#include "libofl/execute/nvidia/persistent_kernel.h"
#include "libofl/kernel/prelude.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

extern const char embedded_libofl_execute_nvidia_primitives_cl[];
extern const char embedded_libofl_execute_nvidia_kernel_end_cl[];
extern const char embedded_libofl_execute_nvidia_persistent_kernel_cl[];

// From the cl_nv_create_buffer extension.
typedef cl_mem create_buffer_nv(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
enum { LOCATION_HOST_NV = 1 };

// The most registers that a lane may have, chosen on an H200 with the programs in examples/. The driver gives
// cold paths so many that few lanes fit on a multiprocessor, and loops so few that their loads do not
// overlap.
enum {
    DRIVERS_CHOICE = 0,
    SMALL_KERNEL_REGISTERS = 32, // with so few, a multiprocessor holds all the lanes that it can
    COUNTED_LOOP_REGISTERS = 48,
    USUAL_REGISTERS = 64,
    GROUPED_KERNEL_REGISTERS = 64,
    LONE_GROUP_REGISTERS = 128,
};

enum {
    SLOW_TO_BUILD = 20000, // instructions
    MANY_FUNCTIONS = 24,
};

static bool matches(const struct device_facts *facts) {
    return strstr(facts->platform_name, "NVIDIA");
}

static bool create_buffer(struct buffer *buffer, const struct device *device, enum buffer_place place,
                          struct failure *failure) {
    if (place == BUFFER_ON_DEVICE)
        return buffer_create_on_device(buffer, device, failure);
    if (place == BUFFER_STAGING)
        return buffer_create_staging(buffer, device, failure);
    create_buffer_nv *create =
        (create_buffer_nv *)clGetExtensionFunctionAddressForPlatform(device->platform, "clCreateBufferNV");
    if (!create)
        return fail(failure, OFL_ERROR_DEVICE, "the driver lacks cl_nv_create_buffer");
    cl_int status = CL_SUCCESS;
    buffer->memory =
        create(device->context, CL_MEM_READ_WRITE, LOCATION_HOST_NV, buffer->bytes, NULL, &status);
    return check_status(failure, status, "create a pinned buffer") && buffer_map(buffer, device, failure);
}

static cl_uint compute_capability(const struct device *device) {
    cl_uint major = 0;
    clGetDeviceInfo(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
    return major;
}

// Each lane of a warp has its own place in the code, and can sleep.
static bool has_independent_lanes(const struct device *device) {
    return compute_capability(device) >= 7;
}

// Blocks have had frequencies since PTX 9.0, which came with release 580.
static uint32_t further_capabilities(const struct device *device) {
    return strtol(facts_of(device)->driver_version, NULL, 10) >= 580 ? BLOCK_WEIGHTS : 0;
}

static bool has_counted_loop(const struct kernel *kernel) {
    for (uint32_t k = 0; k < kernel->terms.count; k++)
        if (kernel->terms.items[k].operation == KERNEL_COUNTER)
            return true;
    return false;
}

static uint32_t most_registers(const struct kernel_variant *variant) {
    const struct kernel_traits *traits = &variant->kernel->traits;
    if (variant->settings->disabled & OPTIMISATION_REGISTER_CAPS)
        return DRIVERS_CHOICE;
    if (variant->most_registers)
        return variant->most_registers;
    if (traits->is_grouped)
        return traits->is_one_group ? LONE_GROUP_REGISTERS : GROUPED_KERNEL_REGISTERS;
    if (traits->is_brief)
        return SMALL_KERNEL_REGISTERS;
    if (traits->is_lookup_free)
        return has_counted_loop(variant->kernel) ? COUNTED_LOOP_REGISTERS : DRIVERS_CHOICE;
    // With fewer than the usual, an inner loop spills around its lookups.
    if (traits->size == KERNEL_SMALL && !traits->has_inner_loop && variant->cache == OFFLOAD_CACHE_PAGED)
        return SMALL_KERNEL_REGISTERS;
    return USUAL_REGISTERS;
}

// Standard calls cost a kernel about a seventh of its speed. They shorten its build by a third, but only if
// it has many functions; and with weights they lengthen it severalfold.
static bool wants_standard_calls(const struct kernel_traits *traits) {
    return traits->instruction_count >= SLOW_TO_BUILD && traits->function_count >= MANY_FUNCTIONS &&
           !traits->has_weights;
}

static void write_primitives(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    prelude_define(arena, to, "INDEPENDENT_LANES", has_independent_lanes(variant->device));
    prelude_define(arena, to, "STANDARD_CALLS", wants_standard_calls(&variant->kernel->traits));
    prelude_define(arena, to, "NAMES_POLICY",
                   compute_capability(variant->device) == 9 && variant->kernel->traits.is_large &&
                       variant->kernel->traits.function_count > 1);
    prelude_define(arena, to, "RECURSIVE_MISSES",
                   variant->kernel->traits.size == KERNEL_SMALL &&
                       most_registers(variant) == SMALL_KERNEL_REGISTERS);
    text_format(arena, to, "%s", embedded_libofl_execute_nvidia_primitives_cl);
}

static void write_entries(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    if (!has_independent_lanes(variant->device))
        return;
    text_format(arena, to, "%s", embedded_libofl_execute_nvidia_kernel_end_cl);
    if (variant->kernel->traits.is_lookup_free)
        text_format(arena, to, "%s", embedded_libofl_execute_nvidia_persistent_kernel_cl);
}

static const char *build_options(struct arena *arena, const struct kernel_variant *variant) {
    uint32_t registers = most_registers(variant);
    return registers ? arena_format(arena, " %s%u", nvidia_quirks.register_option, registers) : "";
}

static void prepare_program(const struct program *program, struct executor_program *made) {
    struct nvidia_program *own = made->backend_state;
    if (program->kernel.traits.is_lookup_free)
        own->persistent_kernel = clCreateKernel(program->built, "ofl_persistent_kernel", NULL);
}

static void start(struct execution *execution) {
    const struct device *device = execution->device;
    struct nvidia_program *program = execution->run->program->executor->backend_state;
    struct persistent_kernel *persistent = execution->resources->backend_state;
    if (persistent_kernel_offer(execution)) {
        driver_begin_kernel(device, true);
        return;
    }
    struct kernel_arguments arguments = slice_arguments(execution);
    if (persistent->is_open)
        arguments.kernel = program->persistent_kernel;
    // A kernel with no lookups has no spill buffer, and gets its commands in that place.
    if (execution->footprint)
        arguments.buffers[SPILL_BUFFER] = persistent->commands.memory;
    atomic_bool *has_started = &program->has_started[persistent->is_open];
    bool is_first = !*has_started;
    if (is_first)
        driver_begin_blocking_call(device);
    driver_begin_kernel(device, is_first);
    execution->status = enqueue_slice(execution, &arguments, NULL);
    execution->has_finished = execution->status != CL_SUCCESS;
    clFlush(execution->resources->queue);
    *has_started = true;
    if (is_first)
        driver_end_blocking_call(device);
}

// The status of an event behind the kernel, which is at most 0 once that has ended.
static cl_int event_status(struct execution *execution) {
    cl_command_queue queue = execution->resources->queue;
    cl_int state = CL_QUEUED;
    cl_int status = CL_SUCCESS;
    if (execution->event)
        status =
            clGetEventInfo(execution->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    else if ((status = clEnqueueMarkerWithWaitList(queue, 0, NULL, &execution->event)) == CL_SUCCESS)
        status = clFlush(queue);
    return status == CL_SUCCESS ? state : status;
}

// The kernel says when it has ended well. The driver is slow to ask, and is asked only after a while.
static bool has_ended(struct execution *execution, int64_t idle_for) {
    if (execution->has_finished || __atomic_load_n(&execution->mailbox->ended, __ATOMIC_ACQUIRE))
        return true;
    cl_int state = idle_for > EAGER_SPIN ? event_status(execution) : CL_QUEUED;
    if (state <= CL_COMPLETE)
        execution->status = state;
    return state <= CL_COMPLETE;
}

static void run_slice(struct execution *execution) {
    struct persistent_kernel *persistent = execution->resources->backend_state;
    start(execution);
    serve_until_end(execution, has_ended);
    driver_end_kernel(execution->device);
    persistent->ended_at = clock_now();
}

// A kernel's first start needs more care, and so does a launch that has to be sent.
static bool prepare_to_queue(struct execution *execution) {
    const struct nvidia_program *program = execution->run->program->executor->backend_state;
    if (!program->has_started[0] || !execution->resources->has_clear_progress)
        return false;
    persistent_kernel_close(execution->resources->backend_state);
    return true;
}

const struct backend nvidia_backend = {
    .name = "nvidia",
    .matches = matches,
    .needs = FEATURE_OPENCL_1_2 | FEATURE_WIDE_ATOMICS | FEATURE_LIVE_MEMORY,
    .capabilities = LIVE_HOST_MEMORY | FULL_GROUPS | LAUNCH_AS_ARGUMENT | PERSISTENT_KERNEL |
                    PINS_SHARED_BUFFERS | CALLS_AWAIT_KERNELS | LEAN_CALLS | SELF_CONTAINED_DRIVER |
                    QUEUE_FAILS_AS_ONE,
    .further_capabilities = further_capabilities,
    // The sizes of groups were chosen on an H200, and the rest are its own.
    .tuning = {.usual_group = 256,
               .lone_group = 512,
               .uneven_group = 32,
               .warp_lanes = 32,
               .warps_at_once = 4,
               .lanes_a_unit = 2048,
               .groups_a_unit = 32,
               // There are about eight hardware queues, and a transfer must not share one with a kernel that
               // waits for it.
               .most_active_runs = 5,
               .register_choices = {32, 48, 64, 128}},
    .create_buffer = create_buffer,
    .write_primitives = write_primitives,
    .write_entries = write_entries,
    .build_options = build_options,
    .program_state_bytes = sizeof(struct nvidia_program),
    .resources_state_bytes = sizeof(struct persistent_kernel),
    .prepare_program = prepare_program,
    .run_slice = run_slice,
    .prepare_to_queue = prepare_to_queue,
};
