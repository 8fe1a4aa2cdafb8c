// The text that comes before a kernel's source: some switches, the back end's primitives, and the device half
// of one cache.

#include "libofl/kernel/prelude.h"

#include "cache/paged/pager.h"
#include "libofl/kernel/group_size.h"

extern const char embedded_libofl_abi_layout_h[];
extern const char embedded_libofl_kernel_attributes_cl[];
extern const char embedded_libofl_kernel_primitives_cl[];
extern const char embedded_libofl_kernel_lane_cl[];
extern const char embedded_libofl_kernel_groups_cl[];
extern const char embedded_libofl_kernel_atomics_cl[];
extern const char embedded_libofl_kernel_mailbox_cl[];
extern const char embedded_libofl_kernel_deferred_sums_cl[];
extern const char embedded_cache_paged_frames_cl[];
extern const char embedded_cache_paged_lookup_free_cl[];
extern const char embedded_cache_paged_lane_heap_cl[];

// Above this many outer accesses, inline lookups cost a CPU device more in build time than they save.
enum { MOST_INLINE_LOOKUPS = 400 };
enum { LEAN_SCRATCH_BYTES = 12 << 10 };

static uint64_t table_entries(const struct device *device, enum offload_cache cache,
                              const struct run_settings *settings) {
    return cache_kind(cache)->is_paged ? pager_table_entries(device, settings) : 0;
}

uint64_t prelude_key(const struct device *device, enum offload_cache cache,
                     const struct run_settings *settings) {
    return table_entries(device, cache, settings);
}

void prelude_define(struct arena *arena, struct text *to, const char *name, uint64_t value) {
    text_format(arena, to, "#define OFL_%s %ju\n", name, (uintmax_t)value);
}

bool is_lean(const struct kernel_variant *variant) {
    const struct kernel_traits *traits = &variant->kernel->traits;
    const struct device *device = variant->device;
    // Lanes that suspend have more to pass, and keep it in the scratch-pad.
    bool is_worthwhile = suspends_lanes(device)
                             ? traits->scratch_bytes + LEAN_SCRATCH_BYTES <= device->scratch_bytes
                             : traits->size != KERNEL_SMALL;
    return device_can(device, LEAN_CALLS) && variant->cache == OFFLOAD_CACHE_PAGED &&
           !traits->is_lookup_free && is_worthwhile;
}

// The kernel's other parameters take less than 16 words.
bool is_launch_copied(const struct device *device, const struct kernel *kernel) {
    const struct kernel_traits *traits = &kernel->traits;
    uint64_t bytes =
        sizeof(struct ofl_launch) + (kernel->slots.count + traits->argument_words + 16) * sizeof(uint64_t);
    return traits->is_lookup_free && device_can(device, LAUNCH_AS_ARGUMENT) &&
           (!suspends_lanes(device) || bytes <= device->parameter_bytes);
}

static void write_switches(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    const struct device *device = variant->device;
    const struct kernel *kernel = variant->kernel;
    const struct run_settings *settings = variant->settings;
    enum offload_cache cache = variant->cache;
    const struct cache_kind *kind = cache_kind(cache);
    const struct kernel_traits *traits = &kernel->traits;
    const struct {
        const char *name;
        uint64_t value;
    } switches[] = {
        {"DIRECT", !kind->is_paged},
        {"LOOKUP_FREE", traits->is_lookup_free},
        {"GPU", device->is_gpu},
        {"LAUNCH_IS_COPIED", is_launch_copied(device, kernel)},
        {"SUSPENDS", suspends_lanes(device)},
        {"WIDE_ATOMICS", device_can(device, WIDE_ATOMICS)},
        {"NATIVE", runs_native_code(device)},
        {"GROUPS", uses_groups(device, traits)},
        {"GROUPED", traits->is_grouped},
        {"SUMS_OF_32", (traits->deferred_sums & KERNEL_SUMS_OF_32) != 0},
        {"SUMS_OF_64", (traits->deferred_sums & KERNEL_SUMS_OF_64) != 0},
        {"SUMS_RELEASE", (traits->deferred_sums & KERNEL_SUMS_RELEASE) != 0},
        {"HOST_CALLS", kernel->host_calls.count},
        {"SHARES_WORDS", shares_words(kernel)},
        {"SHARES_LOCALS", shares_locals(kernel)},
        {"COUNTS_IN_GATE", counts_lanes_in_gate(device)},
        {"SLOTS", kernel->slots.count},
        {"ARGUMENTS", traits->argument_words},
        {"DOMAINS", kernel->domains.count},
        {"FAULT_EXCEPTION", KERNEL_FAULT_EXCEPTION},
        {"HAS_PROBES", traits->has_probes},
        {"HAS_WEIGHTS", traits->has_weights},
        {"INLINE_LOOKUPS",
         cache == OFFLOAD_CACHE_PAGED && (device->is_gpu || traits->outer_accesses <= MOST_INLINE_LOOKUPS)},
        {"LEAN", is_lean(variant)},
        {"TABLE_ENTRIES",
         view_table_entries(device, variant->kernel, table_entries(device, cache, settings))},
        {"SCRATCH_LINES", kind->scratch_lines},
        {"SCRATCH_WAYS", kind->scratch_ways},
        {"SCRATCH_LINE_BYTES", kind->scratch_line_bytes},
        {"SCRATCH_READ_AHEAD", kind->reads_ahead},
        {"SCRATCH_LANES", largest_group(device, kind, traits)},
    };
    for (size_t k = 0; k < sizeof switches / sizeof *switches; k++)
        prelude_define(arena, to, switches[k].name, switches[k].value);
}

bool uses_heap(const struct kernel *kernel) {
    for (uint32_t k = 0; k < kernel->host_calls.count; k++)
        if (kernel->host_calls.items[k].heap_role)
            return true;
    return false;
}

static void write_cache(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    if (variant->kernel->traits.is_lookup_free) {
        text_format(arena, to, "%s%s%s",
                    variant->kernel->traits.has_atomics ? embedded_libofl_kernel_atomics_cl : "",
                    embedded_cache_paged_frames_cl, embedded_cache_paged_lookup_free_cl);
        return;
    }
    text_format(arena, to, "%s%s", embedded_libofl_kernel_atomics_cl, embedded_libofl_kernel_mailbox_cl);
    for (const char *const *source = cache_kind(variant->cache)->sources; *source; source++)
        text_format(arena, to, "%s", *source);
    if (cache_kind(variant->cache)->is_paged && uses_heap(variant->kernel))
        text_format(arena, to, "%s", embedded_cache_paged_lane_heap_cl);
}

const char *prelude_text(struct arena *arena, const struct kernel_variant *variant) {
    const struct backend *backend = variant->device->backend;
    struct text text = {0};
    write_switches(arena, &text, variant);
    text_format(arena, &text, "%s%s", embedded_libofl_abi_layout_h, embedded_libofl_kernel_attributes_cl);
    if (backend->write_primitives)
        backend->write_primitives(arena, &text, variant);
    text_format(arena, &text, "%s%s%s", embedded_libofl_kernel_primitives_cl, embedded_libofl_kernel_lane_cl,
                embedded_libofl_kernel_groups_cl);
    if (backend->requests)
        text_format(arena, &text, "%s", backend->requests);
    write_cache(arena, &text, variant);
    if (variant->kernel->traits.deferred_sums)
        text_format(arena, &text, "%s",
                    backend->sums ? backend->sums : embedded_libofl_kernel_deferred_sums_cl);
    if (backend->write_entries)
        backend->write_entries(arena, &text, variant);
    return text.bytes;
}
