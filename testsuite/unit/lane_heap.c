// Lanes keep their spare blocks when a run has more of them.
#include "libofl/execute/lane_heap.h"
#include "tap.h"

#include <stdlib.h>

static uint64_t *list_of(const struct lane_heap *heap, size_t size_class, size_t lane) {
    return (uint64_t *)(heap->memory + 1) + size_class * heap->lanes + lane;
}

int main(void) {
    struct lane_heap heap = {0};
    struct ofl_spare_block block = {0};
    if (!tap_ok(lane_heap_reserve(&heap, 100), "a heap is made"))
        return tap_done();
    *list_of(&heap, 3, 99) = (uintptr_t)&block;
    tap_ok(lane_heap_reserve(&heap, 101) && heap.lanes >= 101, "it grows");
    tap_ok(*list_of(&heap, 3, 99) == (uintptr_t)&block, "a lane has its list still");
    size_t others = 0;
    for (size_t k = 0; k < (size_t)OFL_SIZE_CLASSES * heap.lanes; k++)
        others += *list_of(&heap, 0, k) != 0;
    tap_ok(others == 1, "and no other lane has one");
    free(heap.allocation);
    return tap_done();
}
