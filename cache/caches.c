// The table of caches, and the choice among them.

#include "cache/caches.h"

extern const char embedded_cache_direct_cl[];
extern const char embedded_cache_paged_frames_cl[];
extern const char embedded_cache_paged_lookup_cl[];
extern const char embedded_cache_paged_paged_cl[];
extern const char embedded_cache_paged_shared_words_cl[];
extern const char embedded_cache_scratch_pad_scratch_pad_cl[];

static const struct cache_kind kinds[] = {
    [OFFLOAD_CACHE_DIRECT] = {.sources = {embedded_cache_direct_cl}},
    [OFFLOAD_CACHE_PAGED] = {.sources = {embedded_cache_paged_frames_cl, embedded_cache_paged_lookup_cl,
                                         embedded_cache_paged_shared_words_cl, embedded_cache_paged_paged_cl},
                             .is_paged = true},
    [OFFLOAD_CACHE_ASSOC] = {.sources = {embedded_cache_paged_frames_cl, embedded_cache_paged_lookup_cl,
                                         embedded_cache_paged_shared_words_cl,
                                         embedded_cache_scratch_pad_scratch_pad_cl},
                             .is_paged = true,
                             .scratch_lines = 32,
                             .scratch_ways = 4,
                             .scratch_line_bytes = 128},
    [OFFLOAD_CACHE_STREAM] = {.sources = {embedded_cache_paged_frames_cl, embedded_cache_paged_lookup_cl,
                                          embedded_cache_paged_shared_words_cl,
                                          embedded_cache_scratch_pad_scratch_pad_cl},
                              .is_paged = true,
                              .scratch_lines = 8,
                              .scratch_ways = 8,
                              .scratch_line_bytes = 512,
                              .reads_ahead = true},
};

const struct cache_kind *cache_kind(enum offload_cache cache) {
    return &kinds[cache];
}

enum offload_cache cache_for_device(const struct device *device, enum offload_cache wanted) {
    if (wanted == OFFLOAD_CACHE_DEFAULT || wanted == OFFLOAD_CACHE_DIRECT)
        return device->shares_memory ? OFFLOAD_CACHE_DIRECT : OFFLOAD_CACHE_PAGED;
    return wanted;
}

// The size of scratch.cl's struct, at most.
uint64_t cache_scratch_bytes(enum offload_cache cache) {
    enum { RECORD_BYTES = 32 };
    const struct cache_kind *kind = cache_kind(cache);
    return (uint64_t)kind->scratch_lines *
           (kind->scratch_line_bytes + kind->scratch_line_bytes / 8 + RECORD_BYTES);
}
