// The limit on a kernel's work-groups, which its text and its runs must agree on.
#pragma once

#include "cache/caches.h"

// Whether they are likely to differ much in length.
static inline bool has_uneven_iterations(const struct kernel_traits *traits) {
    return !traits->is_grouped && traits->size == KERNEL_LARGE;
}

// Whether a work-group may have more than one lane.
bool uses_groups(const struct device *device, const struct kernel_traits *traits);
uint32_t largest_group(const struct device *device, const struct cache_kind *kind,
                       const struct kernel_traits *traits);
