// The device's runtime, as text: docs/internals/kernel_interface.md says what it provides.
#pragma once

#include "libofl/base/settings.h"
#include "libofl/device/backend.h"
#include "plugin/compiler/compile.h"

// A kernel, as it is built for one device and cache.
struct kernel_variant {
    const struct device *device;
    enum offload_cache cache;
    const struct kernel *kernel;
    const struct run_settings *settings;
    uint32_t most_registers; // one of the back end's register_choices, or 0 for its usual number
    bool is_fast_path;       // see has_fast_path in struct backend
};

// The text to put before the kernel's source, in `arena`.
const char *prelude_text(struct arena *arena, const struct kernel_variant *variant);
// What the text depends on besides the device's identity, the cache and the kernel. A stored
// program fits only if this is the same.
uint64_t prelude_key(const struct device *device, enum offload_cache cache,
                     const struct run_settings *settings);
// Defines OFL_`name`.
void prelude_define(struct arena *arena, struct text *to, const char *name, uint64_t value);
// See ofl_lane_handle in lane.cl.
bool is_lean(const struct kernel_variant *variant);
// Whether it calls the allocator.
bool uses_heap(const struct kernel *kernel);
// Whether it takes a struct ofl_copied_launch as its last parameter.
bool is_launch_copied(const struct device *device, const struct kernel *kernel);

// Of a kernel for lanes that suspend: whether all of its own are sure to end well in one burst.
static inline bool always_ends(const struct kernel *kernel) {
    const struct kernel_traits *traits = &kernel->traits;
    return (!traits->held_words || traits->round_cost) && !traits->can_fail && traits->is_lookup_free;
}
