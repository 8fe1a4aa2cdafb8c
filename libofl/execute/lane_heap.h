// The host's half of the allocator in cache/paged/lane_heap.cl: its memory, the batches, and the blocks that
// lanes have no use for. Lanes reach all of it through the cache.
#pragma once

#include "libofl/abi/layout.h"

#include <stdbool.h>
#include <stddef.h>

// Empty when zeroed. One run uses it at a time.
struct lane_heap {
    void *allocation;
    struct ofl_heap *memory; // in it
    bool has_tickets;        // lanes have drawn some in this run
    uint32_t lanes;
    struct batch *batches; // of this run
};

// Whether the process's malloc lays its blocks out as lanes expect.
bool lane_heap_suits_malloc(void);
// Returns false if there is no memory; the run must then do without.
bool lane_heap_reserve(struct lane_heap *heap, uint32_t lanes);

// An array of `count` new blocks of a class, some of which may be null; or null. `array` is from malloc, has
// batch_bytes(count), and now belongs to the heap.
size_t batch_bytes(uint64_t count);
void **lane_heap_fill_batch(struct lane_heap *heap, void *array, uint32_t size_class, uint64_t count);

// After a run's writes have arrived: frees what is left of its batches, and what the lanes hold beyond their
// allowance.
void lane_heap_settle(struct lane_heap *heap);
// After a run whose writes may not all have arrived, so that no block can be trusted to be free.
void lane_heap_abandon(struct lane_heap *heap);
