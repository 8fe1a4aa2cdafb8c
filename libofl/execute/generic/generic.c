// The back end that needs only what OpenCL 1.2 promises: buffers that move between kernels and not during
// them, and lanes that never wait for the host or for each other. docs/internals/backends.md describes it.
#include "libofl/base/sizes.h"
#include "libofl/device/devices.h"
#include "libofl/execute/backends.h"
#include "libofl/execute/generic/bursts.h"
#include "libofl/execute/generic/memos.h"
#include "libofl/kernel/group_size.h"

extern const char embedded_libofl_execute_generic_primitives_cl[];
extern const char embedded_libofl_execute_generic_ways_cl[];
extern const char embedded_libofl_execute_generic_fast_path_cl[];
extern const char embedded_libofl_execute_generic_requests_cl[];
extern const char embedded_libofl_execute_generic_copies_cl[];
extern const char embedded_libofl_execute_generic_shared_words_cl[];
extern const char embedded_libofl_execute_generic_sums_cl[];
extern const char embedded_libofl_execute_generic_heap_tickets_cl[];
extern const char embedded_libofl_execute_generic_burst_cl[];

// Chosen on an H100. With too few, a long function keeps the values of its inner loops in memory. An engine's
// kernel mostly waits for instructions, and gains more from many lanes. A fast path has fewer values to keep.
enum { USUAL_REGISTERS = 64, ENGINE_REGISTERS = 80, LONG_FUNCTION_REGISTERS = 96 };

static bool matches(const struct device_facts *facts) {
    (void)facts;
    return true;
}

static bool create_buffer(struct buffer *buffer, const struct device *device, enum buffer_place place,
                          struct failure *failure) {
    if (place == BUFFER_STAGING)
        return buffer_create_staging(buffer, device, failure);
    if (place != BUFFER_MAILBOX)
        return buffer_create_on_device(buffer, device, failure);
    buffer->mirror = reserve_memory(buffer->bytes, failure);
    if (!buffer->mirror)
        return false;
    cl_int status = CL_SUCCESS;
    buffer->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, buffer->bytes,
                                    buffer->mirror, &status);
    return check_allocation(failure, status, "create a buffer");
}

// A device with no scratch-pad of its own is a processor on which a work-group is a loop.
static bool are_lanes_loops(const struct device *device) {
    cl_device_local_mem_type type = CL_LOCAL;
    clGetDeviceInfo(device->id, CL_DEVICE_LOCAL_MEM_TYPE, sizeof type, &type, NULL);
    return type != CL_LOCAL;
}

static uint32_t further_capabilities(const struct device *device) {
    return device->is_gpu && !are_lanes_loops(device) ? LEAN_CALLS : 0;
}

// A kernel's arrays in the scratch-pad have a place for so many lanes.
static uint32_t most_lanes_a_group(const struct device *device, enum offload_cache cache,
                                   const struct kernel_traits *traits) {
    uint32_t most = largest_group(device, cache_kind(cache), traits);
    return has_uneven_iterations(traits) ? smaller(most, generic_backend.tuning.uneven_group) : most;
}

static void write_primitives(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    const struct kernel_traits *traits = &variant->kernel->traits;
    prelude_define(arena, to, "LANES_ARE_LOOPS", are_lanes_loops(variant->device));
    prelude_define(arena, to, "MOST_LANES", most_lanes_a_group(variant->device, variant->cache, traits));
    prelude_define(arena, to, "ALWAYS_ENDS", always_ends(variant->kernel));
    prelude_define(arena, to, "RELEASES", traits->releases);
    prelude_define(arena, to, "PROMPT_ATOMICS", traits->has_prompt_atomics);
    prelude_define(arena, to, "LEAVES_BY_JOINS", traits->leaves_by_joins);
    prelude_define(arena, to, "SWAPS", traits->swaps);
    prelude_define(arena, to, "SAVED_WORDS", traits->saved_words);
    prelude_define(arena, to, "HELD_WORDS", traits->held_words);
    prelude_define(arena, to, "ARRAY_WORDS", traits->scratch_bytes / sizeof(uint64_t));
    prelude_define(arena, to, "IS_FAST_PATH", variant->is_fast_path);
    text_format(arena, to, "%s%s%s", embedded_libofl_execute_generic_primitives_cl,
                embedded_libofl_execute_generic_ways_cl, embedded_libofl_execute_generic_fast_path_cl);
}

static void write_entries(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    if (!variant->kernel->traits.is_lookup_free)
        text_format(arena, to, "%s%s", embedded_libofl_execute_generic_copies_cl,
                    embedded_libofl_execute_generic_shared_words_cl);
    if (uses_heap(variant->kernel))
        text_format(arena, to, "%s", embedded_libofl_execute_generic_heap_tickets_cl);
    text_format(arena, to, "%s", embedded_libofl_execute_generic_burst_cl);
}

// Slow ways cost a kernel much only where many lanes share its registers and its cache of instructions.
static bool has_fast_path(const struct kernel_variant *variant) {
    return is_lean(variant) && variant->kernel->traits.leaves_by_joins && !variant->settings->check_races;
}

static uint32_t most_registers(const struct kernel_variant *variant) {
    const struct kernel_traits *traits = &variant->kernel->traits;
    if (!has_uneven_iterations(traits))
        return USUAL_REGISTERS;
    return traits->is_large || variant->is_fast_path ? ENGINE_REGISTERS : LONG_FUNCTION_REGISTERS;
}

// Left to itself, a compiler may give a kernel as many registers as its rarest paths want, and few lanes fit.
static const char *build_options(struct arena *arena, const struct kernel_variant *variant) {
    const struct kernel_traits *traits = &variant->kernel->traits;
    if (variant->settings->disabled & OPTIMISATION_REGISTER_CAPS ||
        (traits->is_lookup_free && !traits->is_grouped) || traits->is_one_group)
        return "";
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->register_extension && device_has_extension(variant->device, quirks->register_extension))
            return arena_format(arena, " %s%u", quirks->register_option, most_registers(variant));
    return "";
}

// A kernel that needs many registers may have to have smaller groups than the device allows.
static void prepare_program(const struct program *program, struct executor_program *made) {
    size_t largest = 0;
    clGetKernelWorkGroupInfo(made->kernel, program->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                             &largest, NULL);
    made->largest_group =
        smaller(largest ? largest : SIZE_MAX,
                most_lanes_a_group(program->device, program->cache, &program->kernel.traits));
}

// Such a kernel needs nothing more of the host.
static bool prepare_to_queue(struct execution *execution) {
    const struct kernel *kernel = &execution->run->program->kernel;
    return always_ends(kernel) && is_launch_copied(execution->device, kernel);
}

const struct backend generic_backend = {
    .name = "generic",
    .matches = matches,
    .needs = FEATURE_OPENCL_1_2,
    .capabilities = FULL_GROUPS | PINS_SHARED_BUFFERS | LAUNCH_AS_ARGUMENT,
    .further_capabilities = further_capabilities,
    // OpenCL 1.2 tells none of these. They fit the largest compute units, and smaller ones take turns.
    .tuning = {.usual_group = 256,
               .lone_group = 256,
               .uneven_group = 64,
               .warp_lanes = 32,
               .warps_at_once = 4,
               .lanes_a_unit = 2048,
               .groups_a_unit = 16},
    .create_buffer = create_buffer,
    .write_primitives = write_primitives,
    .requests = embedded_libofl_execute_generic_requests_cl,
    .sums = embedded_libofl_execute_generic_sums_cl,
    .write_entries = write_entries,
    .build_options = build_options,
    .has_fast_path = has_fast_path,
    .program_state_bytes = sizeof(struct generic_program),
    .resources_state_bytes = sizeof(struct generic_resources),
    .mailbox_bytes = MOST_MEMOS * sizeof(struct ofl_memo),
    .prepare_program = prepare_program,
    .run_slice = run_bursts,
    .prepare_to_queue = prepare_to_queue,
};
