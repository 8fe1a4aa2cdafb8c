// The quick way past tracked lines that have not changed.
#pragma once

#include "cache/paged/state.h"

struct stretch *start_stretch(struct pager *pager, uint32_t number);
// Empties the list, and adds a want for each line that may have changed. Returns how many pages it scanned.
uint64_t check_stretches(struct pager *pager);

// In place of a want for a whole line, in order of address. Returns false if the line needs the want.
static inline bool add_to_stretch(struct pager *pager, const struct frame *frame, page_set to_write) {
    if ((frame->tracked & frame->present) != ALL_PAGES || frame->resident | (to_write & ~frame->shadowed))
        return false;
    struct stretch_list *list = &pager->stretches;
    struct stretch *stretch = list->count ? &list->items[list->count - 1] : NULL;
    uint32_t number = frame->number;
    if ((!stretch || number / STRETCH_LINES != stretch->first / STRETCH_LINES ||
         number - stretch->end > LONGEST_SCANNED_GAP) &&
        !(stretch = start_stretch(pager, number)))
        return false;
    uint32_t place = number - stretch->first;
    stretch->end = number + 1;
    stretch->lines[place / STRETCH_WORD_BITS] |= UINT64_C(1) << place % STRETCH_WORD_BITS;
    if (to_write)
        stretch->written[place / STRETCH_WORD_BITS] |= UINT64_C(1) << place % STRETCH_WORD_BITS;
    return true;
}
