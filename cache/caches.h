// The caches that a kernel can be built for. Adding one takes a .cl file and a row in caches.c.
#pragma once

#include "cache/request.h"

struct cache_kind {
    const char *sources[5]; // its device half; the list ends with a null
    bool is_paged;          // the pager stands behind it

    // The lines that each lane keeps in the scratch-pad, if any.
    uint32_t scratch_lines;
    uint32_t scratch_ways;
    uint32_t scratch_line_bytes;
    bool reads_ahead;
};

// The cache that stands for a request on this device.
enum offload_cache cache_for_device(const struct device *device, enum offload_cache wanted);
const struct cache_kind *cache_kind(enum offload_cache cache);
// How much of the scratch-pad one lane's lines take, with their tags and dirty bits.
uint64_t cache_scratch_bytes(enum offload_cache cache);
