// Keeps the intervals apart, by joining those that touch.

#include "cache/paged/lazy/address_set.h"
#include "libofl/base/sizes.h"

#include <string.h>

uint32_t set_place_after(const struct address_set *set, uint64_t address) {
    uint32_t low = 0;
    for (uint32_t high = set->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void replace(struct address_set *set, uint32_t first, uint32_t end,
                    const struct address_interval *items, uint32_t count) {
    memmove(&set->items[first + count], &set->items[end], (set->count - end) * sizeof *items);
    memcpy(&set->items[first], items, count * sizeof *items);
    set->count += count - (end - first);
}

void set_add(struct address_set *set, uint64_t begin, uint64_t end) {
    uint32_t first = set_place_after(set, begin - 1);
    uint32_t last = first;
    for (; last < set->count && set->items[last].begin <= end; last++) {
        begin = smaller(begin, set->items[last].begin);
        end = larger(end, set->items[last].end);
    }
    replace(set, first, last, &(struct address_interval){begin, end}, 1);
}

void set_remove(struct address_set *set, uint64_t begin, uint64_t end) {
    struct address_interval left[2];
    uint32_t count = 0;
    uint32_t first = set_place_after(set, begin);
    uint32_t last = first;
    for (; last < set->count && set->items[last].begin < end; last++) {
        if (set->items[last].begin < begin)
            left[count++] = (struct address_interval){set->items[last].begin, begin};
        if (set->items[last].end > end)
            left[count++] = (struct address_interval){end, set->items[last].end};
    }
    if (set->count + count - (last - first) <= MOST_INTERVALS)
        replace(set, first, last, left, count);
}
