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

// Frees the blocks of each list until it holds no more than `kept_bytes`.
static void trim_lists(struct lane_heap *heap, uint64_t kept_bytes) {
    uint64_t *lists = (uint64_t *)(heap->memory + 1);
    for (uint64_t *list = lists; list < lists + (size_t)OFL_SIZE_CLASSES * heap->lanes; list++) {
        while (*list > OFL_LIST_IS_WANTED) {
            struct ofl_spare_block *block = (struct ofl_spare_block *)*list;
            if (block->total_bytes <= kept_bytes)
                break;
            *list = block->next;
            free(block);
        }
    }
}

bool lane_heap_reserve(struct lane_heap *heap, uint32_t lanes) {
    if (lanes <= heap->lanes)
        return true;
    if (heap->memory)
        trim_lists(heap, 0);
    free(heap->allocation);
    size_t bytes = sizeof *heap->memory + (size_t)OFL_SIZE_CLASSES * lanes * sizeof(uint64_t);
    heap->allocation = calloc(1, bytes + sizeof(struct ofl_pool));
    // A pool is looked up once, so it must lie in one page.
    heap->memory =
        heap->allocation ? (void *)round_up((uintptr_t)heap->allocation, sizeof(struct ofl_pool)) : NULL;
    heap->lanes = heap->allocation ? lanes : 0;
    return heap->allocation;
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
        trim_lists(heap, OFL_KEPT_BYTES);
}

void lane_heap_abandon(struct lane_heap *heap) {
    *heap = (struct lane_heap){0};
}
