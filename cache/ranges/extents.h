// The memory that a run's ranges can touch: see struct kernel_access.
#pragma once

#include "cache/request.h"

// What is known of one range. Both ends are 0 if the run cannot make any of its accesses.
struct extent {
    uint64_t begin;
    uint64_t end;
    bool is_unknown; // or not aligned
    bool is_read;
    bool is_written;
    bool is_atomic;
    // These are found by choose_extents, if many bytes would cross.
    bool is_overwritten; // unless it fails, the run writes every byte
    uint64_t sure_begin; // and it touches every page between these
    uint64_t sure_end;
    uint64_t likely_bytes; // an estimate of those that are accessed, leaving out what depends on the data
};

// Fills in at most KERNEL_MOST_RANGES, and returns how many. That is 0 if memory runs out.
uint32_t find_extents(const struct cache_request *request, struct extent *extents);
// Returns a bit for each extent that is worth sending ahead, given how many of its bytes would have to cross.
uint32_t choose_extents(const struct cache_request *request, struct extent *extents, const uint64_t *bytes,
                        uint32_t count);
// Lists those of the chosen extents that are not empty, in order of address, and returns how many.
uint32_t sort_extents(struct extent *extents, uint32_t count, uint32_t chosen, struct extent **sorted);
