// The text that comes before a kernel's source: some switches, and the device half of one cache.

#include "cache/caches.h"
#include "cache/paged/pager.h"
#include "libofl/execute/executor.h"

#include <CL/cl_ext.h>

extern const char embedded_libofl_abi_layout_h[];
extern const char embedded_libofl_kernel_lane_cl[];
extern const char embedded_libofl_kernel_groups_cl[];
extern const char embedded_libofl_execute_pocl_persistent_workers_cl[];
extern const char embedded_libofl_kernel_atomics_cl[];
extern const char embedded_libofl_kernel_mailbox_cl[];
extern const char embedded_cache_paged_frames_cl[];
extern const char embedded_cache_paged_lookup_free_cl[];
extern const char embedded_libofl_execute_nvidia_persistent_kernel_cl[];

// Above this many outer accesses, inline lookups cost more in build time than they save.
enum { MOST_INLINE_LOOKUPS = 400 };
// With so few, a multiprocessor holds all the lanes that it can.
enum { FEWEST_REGISTERS = 32 };

// The nanosleep instruction came with compute capability 7.
static bool can_sleep(const struct device *device) {
    cl_uint major = 0;
    if (device->is_nvidia)
        clGetDeviceInfo(device->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
    return major >= 7;
}

static bool has_counted_loop(const struct kernel *kernel) {
    for (uint32_t k = 0; k < kernel->terms.count; k++)
        if (kernel->terms.items[k].operation == KERNEL_COUNTER)
            return true;
    return false;
}

// The most that a lane may have, or 0 to leave it to the driver. NVIDIA's gives cold paths so many that few
// lanes fit on a multiprocessor, and loops so few that their loads do not overlap.
static uint32_t most_registers(const struct device *device, enum offload_cache cache,
                               const struct kernel *kernel, const struct run_settings *settings) {
    const struct kernel_traits *traits = &kernel->traits;
    if (!device->is_nvidia || settings->disabled & OPTIMISATION_REGISTER_CAPS)
        return 0;
    if (traits->is_grouped)
        return traits->is_one_group ? 128 : 64;
    if (traits->is_sealed)
        return has_counted_loop(kernel) ? 48 : 0;
    if (traits->size == KERNEL_SMALL && cache == OFFLOAD_CACHE_PAGED)
        return FEWEST_REGISTERS;
    return traits->size == KERNEL_LARGE ? 80 : 64;
}

static uint64_t table_entries(const struct device *device, enum offload_cache cache,
                              const struct run_settings *settings) {
    return cache_kind(cache)->is_paged ? pager_table_entries(device, settings) : 0;
}

uint64_t executor_prelude_key(const struct device *device, enum offload_cache cache,
                              const struct run_settings *settings) {
    return table_entries(device, cache, settings);
}

const char *executor_prelude(struct arena *arena, const struct device *device, enum offload_cache cache,
                             const struct kernel *kernel, const struct run_settings *settings) {
    const struct cache_kind *kind = cache_kind(cache);
    const struct kernel_traits *traits = &kernel->traits;
    const struct {
        const char *name;
        uint64_t value;
    } switches[] = {
        {"DIRECT", !kind->is_paged},
        {"SEALED", traits->is_sealed},
        {"GPU", device->is_gpu},
        {"NVIDIA", device->is_nvidia},
        {"CAN_SLEEP", can_sleep(device)},
        {"NATIVE", runs_native_code(device)},
        {"WORKFORCE", suits_workforce(device, cache, traits)},
        {"GROUPS", uses_groups(device, traits)},
        {"GROUPED", traits->is_grouped},
        {"RECURSIVE_MISSES", most_registers(device, cache, kernel, settings) == FEWEST_REGISTERS},
        {"HOST_CALLS", kernel->host_calls.count},
        {"SLOTS", kernel->slots.count},
        {"ARGUMENTS", traits->argument_words},
        {"DOMAINS", kernel->domains.count},
        {"FAULT_EXCEPTION", KERNEL_FAULT_EXCEPTION},
        {"COUNT_HITS", settings->count_hits},
        {"INLINE_LOOKUPS", cache == OFFLOAD_CACHE_PAGED && traits->outer_accesses <= MOST_INLINE_LOOKUPS},
        {"TABLE_ENTRIES", table_entries(device, cache, settings)},
        {"SCRATCH_LINES", kind->scratch_lines},
        {"SCRATCH_WAYS", kind->scratch_ways},
        {"SCRATCH_LINE_BYTES", kind->scratch_line_bytes},
        {"SCRATCH_READ_AHEAD", kind->reads_ahead},
        {"SCRATCH_LANES", largest_group(device, kind, traits)},
    };

    struct text text = {0};
    for (size_t k = 0; k < sizeof switches / sizeof *switches; k++)
        text_format(arena, &text, "#define OFL_%s %ju\n", switches[k].name, (uintmax_t)switches[k].value);
    text_format(arena, &text, "%s%s%s%s", embedded_libofl_abi_layout_h, embedded_libofl_kernel_lane_cl,
                embedded_libofl_kernel_groups_cl, embedded_libofl_execute_pocl_persistent_workers_cl);
    if (traits->is_sealed) {
        text_format(arena, &text, "%s%s%s", embedded_cache_paged_frames_cl,
                    embedded_cache_paged_lookup_free_cl,
                    can_sleep(device) ? embedded_libofl_execute_nvidia_persistent_kernel_cl : "");
        return text.bytes;
    }
    text_format(arena, &text, "%s%s", embedded_libofl_kernel_atomics_cl, embedded_libofl_kernel_mailbox_cl);
    for (const char *const *source = kind->sources; *source; source++)
        text_format(arena, &text, "%s", *source);
    return text.bytes;
}

const char *executor_build_options(struct arena *arena, const struct program *program,
                                   const struct run_settings *settings) {
    uint32_t registers = most_registers(program->device, program->cache, &program->kernel, settings);
    return registers ? arena_format(arena, " -cl-nv-maxrregcount=%u", registers) : "";
}
