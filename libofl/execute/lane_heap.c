#include "libofl/execute/lane_heap.h"

#include "libofl/base/sizes.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

struct batch {
    struct batch *next;
    uint64_t count;
    void *blocks[]; // a lane clears the one that it takes
};

// Valgrind replaces the allocator behind glibc's own names, and gives exactly what was asked for.
bool lane_heap_suits_malloc(void) {
    void *block = malloc(1);
    size_t usable = malloc_usable_size(block);
    free(block);
    return usable >= OFL_CLASS_BYTES(0) && usable % 16 == 8;
}

static uint64_t *lists_of(const struct lane_heap *heap) {
    return (uint64_t *)(heap->memory + 1);
}

// Frees the blocks of each list until it holds no more than its allowance.
static void trim_lists(struct lane_heap *heap) {
    uint64_t *lists = lists_of(heap);
    for (uint64_t *list = lists; list < lists + (size_t)OFL_SIZE_CLASSES * heap->lanes; list++) {
        while (*list > OFL_LIST_IS_WANTED) {
            struct ofl_spare_block *block = (struct ofl_spare_block *)*list;
            if (block->total_bytes <= OFL_KEPT_BYTES)
                break;
            *list = block->next;
            free(block);
        }
    }
}

// Most lists are empty, and their new pages then stay untouched.
static void move_lists(const struct lane_heap *from, const struct lane_heap *to) {
    for (size_t size_class = 0; size_class < OFL_SIZE_CLASSES; size_class++) {
        const uint64_t *old = lists_of(from) + size_class * from->lanes;
        for (size_t lane = 0; lane < from->lanes; lane++)
            if (old[lane])
                lists_of(to)[size_class * to->lanes + lane] = old[lane];
    }
}

// A device's share of a loop grows a little at each launch, and its lanes keep their blocks.
bool lane_heap_reserve(struct lane_heap *heap, uint32_t lanes) {
    if (lanes <= heap->lanes)
        return true;
    struct lane_heap grown = {.lanes = larger(lanes, 2 * heap->lanes)};
    size_t bytes = sizeof *grown.memory + (size_t)OFL_SIZE_CLASSES * grown.lanes * sizeof(uint64_t);
    grown.allocation = calloc(1, bytes + sizeof(struct ofl_pool));
    if (!grown.allocation)
        return false;
    // A pool is looked up once, so it must lie in one page.
    grown.memory = (void *)round_up((uintptr_t)grown.allocation, sizeof(struct ofl_pool));
    if (heap->memory)
        move_lists(heap, &grown);
    free(heap->allocation);
    *heap = grown;
    return true;
}

size_t batch_bytes(uint64_t count) {
    return sizeof(struct batch) + count * sizeof(void *);
}

void **lane_heap_fill_batch(struct lane_heap *heap, void *array, uint32_t size_class, uint64_t count) {
    struct batch *batch = array;
    heap->has_tickets = true;
    if (!batch)
        return NULL;
    batch->next = heap->batches;
    batch->count = count;
    heap->batches = batch;
    for (uint64_t k = 0; k < count; k++)
        batch->blocks[k] = malloc(OFL_CLASS_BYTES(size_class));
    return batch->blocks;
}

void lane_heap_settle(struct lane_heap *heap) {
    bool has_spare_blocks = heap->memory->has_spare_blocks;
    if (heap->has_tickets || has_spare_blocks)
        memset(heap->memory, 0, sizeof *heap->memory);
    heap->has_tickets = false;
    for (struct batch *batch; (batch = heap->batches); free(batch)) {
        heap->batches = batch->next;
        for (uint64_t k = 0; k < batch->count; k++)
            free(batch->blocks[k]);
    }
    if (has_spare_blocks)
        trim_lists(heap);
}

void lane_heap_abandon(struct lane_heap *heap) {
    *heap = (struct lane_heap){0};
}
