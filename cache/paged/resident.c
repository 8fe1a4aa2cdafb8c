// Resident ranges: memory that the program has promised to move itself.
//
// Their frames are not evicted. A launch neither checks their bytes at its start nor writes them back at its
// end, but a host call sees and changes them as it does any others. The first and last pages of a range also
// hold other data, which follows the ordinary rules in the same frames.

#include "cache/paged/view.h"
#include "libofl/base/host_memory.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): each declares a name
#define FOR_RANGES(range, pager)                                                                         \
    for (struct resident_range *range = (pager)->ranges; range < (pager)->ranges + (pager)->range_count; \
         range++)
#define FOR_LINES(number, begin, end) \
    for (uint32_t number = number_of(begin); address_of(number) < (end); number++)
// NOLINTEND(bugprone-macro-parentheses)

// The place of the first range that ends after the address.
static size_t place_after(const struct pager *pager, uint64_t address) {
    size_t low = 0;
    for (size_t high = pager->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pager->ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct resident_range *range_in(const struct pager *pager, uint64_t begin, uint64_t end) {
    for (size_t k = place_after(pager, begin); k < pager->range_count && pager->ranges[k].begin < end; k++)
        if (pager->ranges[k].is_loaded && begin < end)
            return &pager->ranges[k];
    return NULL;
}

static struct frame *frame_at(const struct pager *pager, uint32_t number) {
    return &pager->frames[find_frame(pager, number)];
}

static void classify_pages(struct pager *pager, const struct resident_range *changed) {
    FOR_LINES (number, changed->begin, changed->end) {
        struct frame *frame = frame_at(pager, number);
        uint64_t end = address_of(number + 1);
        frame->resident = 0;
        frame->bordering = 0;
        for (const struct resident_range *range = range_in(pager, address_of(number), end); range;
             range = range_in(pager, range->end, end)) {
            frame->resident |= pages_inside(number, range->begin, range->end);
            frame->bordering |= pages_between(number, range->begin, range->end) & ~frame->resident;
        }
        frame->tracked &= ~frame->bordering;
    }
    pager->generation++;
    pager->cleanings++;
}

bool is_stale(const struct pager *pager, uint32_t frame, uint64_t address, uint64_t bytes) {
    const char *twin = twin_of(pager, frame, address);
    char *host = pager->scratch;
    bytes = read_host(host, address, smaller(bytes, OFL_PAGE_BYTES - address % OFL_PAGE_BYTES));
    for (uint64_t at = 0; at < bytes; at++)
        if (host[at] != twin[at] && range_in(pager, address + at, address + at + 1))
            return true;
    return false;
}

page_set stale_pages(const struct pager *pager, uint32_t frame) {
    page_set pages = pager->frames[frame].resident | pager->frames[frame].bordering;
    for (uint32_t k = 0; k < OFL_LINE_PAGES; k++) {
        uint64_t address = address_of(pager->frames[frame].number) + (uint64_t)k * OFL_PAGE_BYTES;
        if (pages >> k & 1 && !is_stale(pager, frame, address, OFL_PAGE_BYTES))
            pages &= ~(1 << k);
    }
    return pages;
}

void mark_range_dirty(struct pager *pager, struct resident_range *range) {
    range->is_written = true;
    if (range->cleanings == pager->cleanings)
        return;
    FOR_LINES (number, range->begin, range->end)
        frame_at(pager, number)->dirty |= pages_between(number, range->begin, range->end);
    range->cleanings = pager->cleanings;
}

static page_set dirty_pages(const struct pager *pager, const struct frame *frame) {
    return frame->dirty | open_pages(pager, frame);
}

// Neighbouring ranges may share a line.
static void want_range(struct pager *pager, const struct resident_range *range, bool only_dirty) {
    FOR_LINES (number, range->begin, range->end) {
        uint32_t frame = find_frame(pager, number);
        page_set pages = pages_between(number, range->begin, range->end);
        pages &= only_dirty ? dirty_pages(pager, &pager->frames[frame]) : ALL_PAGES;
        struct want *last = pager->wants.count ? &pager->wants.items[pager->wants.count - 1] : NULL;
        if (last && last->number == number)
            last->pages |= pages;
        else if (pages)
            add_want(pager, (struct want){number, frame, .pages = pages});
    }
}

void want_ranges(struct pager *pager, bool only_dirty) {
    FOR_RANGES (range, pager)
        if (range->is_loaded)
            want_range(pager, range, only_dirty);
}

static bool fail_for_hole(struct pager *pager, uint32_t number, page_set missing, uint64_t begin) {
    uint64_t hole = larger(address_of(number) + (uint64_t)__builtin_ctz(missing) * OFL_PAGE_BYTES, begin);
    return fail(pager->failure, OFL_ERROR_ADDRESS, "a resident range includes the unmapped address 0x%jx",
                (uintmax_t)hole);
}

// Moves exactly the resident bytes between `begin` and `end`.
static void move_resident(struct pager *pager, uint64_t begin, uint64_t end, enum motion motion) {
    pager->spans.count = 0;
    for (const struct resident_range *range; (range = range_in(pager, begin, end)); begin = range->end) {
        uint64_t from = larger(begin, range->begin);
        uint64_t to = smaller(end, range->end);
        FOR_LINES (number, from, to) {
            uint32_t frame = find_frame(pager, number);
            page_set pages = motion == MOTION_FETCH ? ALL_PAGES : dirty_pages(pager, &pager->frames[frame]);
            add_spans_within(pager, &pager->spans, (struct span){.frame = frame}, pages, from, to);
        }
    }
    move_spans(pager, motion);
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count; span++)
        if (span->missing)
            fail_for_hole(pager, number_of(span->address), span->missing, span->address);
}

enum { ROW_ROOM_FACTOR = 8 };

// If this fails for want of a row, the lines get any frames.
static bool take_frames(struct pager *pager, struct resident_range *range) {
    uint32_t first = number_of(range->begin);
    uint64_t end = divide_up(range->end, OFL_LINE_BYTES);
    if (first == 0 || range->end >> OFL_ADDRESS_BITS)
        return fail_for_hole(pager, first, page_of(range->begin), range->begin);
    uint64_t lacking = keep_lines(pager, first, end);
    // It leaves room on both sides for the arrays that were allocated with this one.
    if (lacking * ROW_ROOM_FACTOR > pager->device_frames)
        grow_cache(pager, lacking * ROW_ROOM_FACTOR / 2);
    if (lacking <= pager->most_device_frames && !make_room(pager, lacking))
        evict_from(pager, 0);
    uint64_t free_frames = pager->device_frames - pager->device_frames_used;
    if (lacking > free_frames)
        return fail(pager->failure, OFL_ERROR_MEMORY,
                    "a resident range of %ju bytes does not fit in the %ju that are free in the cache; raise "
                    "OFL_CACHE_SIZE",
                    (uintmax_t)(range->end - range->begin), (uintmax_t)(free_frames * OFL_LINE_BYTES));
    range->first_frame = line_up_for_good(pager, first, end);
    FOR_LINES (number, range->begin, range->end)
        frame_for(pager, number, pager->frame_count);
    return true;
}

static bool load_range(struct pager *pager, struct resident_range *range) {
    if (pager->holder)
        return_held_pages(pager, range->begin, range->end);
    if (!take_frames(pager, range))
        return false;
    want_range(pager, range, false);
    fetch_wants(pager, SCOPE_ORDINARY);
    const struct want *end = pager->wants.items + pager->wants.count;
    pager->wants.count = 0;
    range->is_writable = true;
    for (const struct want *want = pager->wants.items; want < end; want++) {
        if (want->pages & ~want->readable)
            return fail_for_hole(pager, want->number, want->pages & ~want->readable, range->begin);
        range->is_writable &= !(want->pages & ~want->writable);
    }
    range->is_loaded = true;
    classify_pages(pager, range);
    return true;
}

static void unload_range(struct pager *pager, struct resident_range *range) {
    range->is_loaded = false;
    classify_pages(pager, range);
}

// A range that cannot be loaded is ordinary memory, which is slower and no less right.
void prepare_ranges(struct pager *pager) {
    if (pager->has_outdated_ranges) {
        want_ranges(pager, false);
        fetch_wants(pager, SCOPE_ALL);
        pager->wants.count = 0;
        pager->has_outdated_ranges = false;
    }
    if (!pager->has_unloaded_ranges)
        return;
    struct failure *failure = pager->failure;
    struct failure ignored = {0};
    pager->failure = &ignored;
    FOR_RANGES (range, pager)
        if (!range->is_loaded)
            load_range(pager, range);
    pager->has_unloaded_ranges = false;
    pager->failure = failure;
}

void unload_ranges(struct pager *pager) {
    FOR_RANGES (range, pager)
        if (range->is_loaded)
            unload_range(pager, range);
    pager->has_unloaded_ranges = true;
    pager->clock++;
}

static void step_aside(struct pager *pager) {
    want_ranges(pager, true);
    write_back_wants(pager, SCOPE_ALL);
    pager->has_outdated_ranges = true;
}

void pager_step_aside(struct cache_request *request) {
    struct pager *pager = request->device->pager;
    if (!pager)
        return;
    pager_lock(pager, request->failure, request->counters);
    step_aside(pager);
    pager_unlock(pager);
}

// A release reads back whatever a window lets lanes store to, so kernels that may release look their stores
// up.
static struct ofl_window window_of(struct view *view, struct resident_range *range) {
    bool is_writable = range->is_written && range->is_writable && !view->request->kernel->host_calls.count;
    if (is_writable)
        mark_range_dirty(view->pager, range);
    return (struct ofl_window){range->begin, range->end, is_writable ? range->end : 0,
                               (uint64_t)range->first_frame * OFL_LINE_BYTES -
                                   round_down(range->begin, OFL_LINE_BYTES)};
}

// Resident ranges come first.
uint32_t view_windows(struct view *view, struct ofl_window *windows) {
    struct pager *pager = view->pager;
    struct window_list list = {.count = 0};
    view_lock(view);
    FOR_RANGES (range, pager)
        if (range->is_loaded && range->first_frame != NO_FRAME && !pager->checks_races)
            insert_window(&list, window_of(view, range));
    memcpy(view->windows, list.items, list.count * sizeof *windows);
    view->window_count = list.count;
    add_granted_windows(view, &list);
    view_unlock(view);
    memcpy(windows, list.items, list.count * sizeof *windows);
    return list.count;
}

static void begin_range(struct pager *pager, const struct residency *change) {
    uint64_t begin = (uintptr_t)change->address;
    size_t place = place_after(pager, begin);
    if (!grow_list(&pager->ranges, pager->range_count, &pager->range_capacity, sizeof *pager->ranges,
                   pager->failure))
        return;
    struct resident_range *range = &pager->ranges[place];
    memmove(range + 1, range, (pager->range_count++ - place) * sizeof *range);
    *range = (struct resident_range){begin, begin + change->bytes, .first_frame = NO_FRAME};
    pager->has_unloaded_ranges |= !change->is_paged_by_default;
    if (change->is_paged_by_default && !load_range(pager, range))
        memmove(range, range + 1, (--pager->range_count - place) * sizeof *range);
}

// Lanes may go on using a window until their slice ends. Its lines become the view's, and so are kept and
// written back as any other.
static void hand_window_over(struct view *view, const struct resident_range *range) {
    for (const struct ofl_window *window = view->windows; window < view->windows + view->window_count;
         window++) {
        if (window->begin != range->begin)
            continue;
        FOR_LINES (number, range->begin, range->end)
            line_for(view, address_of(number), 0)->stored |=
                window->writable_end ? pages_between(number, range->begin, range->end) : 0;
    }
}

static void end_range(struct pager *pager, uint64_t begin) {
    size_t place = place_after(pager, begin);
    struct resident_range *range = &pager->ranges[place];
    if (place == pager->range_count || range->begin != begin)
        return;
    if (range->is_loaded) {
        for (struct view *view = pager->running; view; view = view->next)
            hand_window_over(view, range);
        want_range(pager, range, true);
        unload_range(pager, range);
        write_back_wants(pager, SCOPE_ORDINARY);
    }
    memmove(range, range + 1, (--pager->range_count - place) * sizeof *range);
}

void cache_change_residency(struct residency *change) {
    if (change->action == RESIDENCY_STEP_ASIDE && !change->device->pager)
        return;
    struct pager *pager = pager_of(change->device, change->settings, &change->failure);
    if (!pager)
        return;
    uint64_t begin = (uintptr_t)change->address;
    uint64_t end = begin + change->bytes;
    pager_lock(pager, &change->failure, &change->counters);
    mappings_may_have_changed(&pager->mappings);
    switch (change->action) {
    case RESIDENCY_BEGIN:
        if (begin < end)
            begin_range(pager, change);
        break;
    case RESIDENCY_END:
        end_range(pager, begin);
        break;
    case RESIDENCY_UPDATE_DEVICE:
        move_resident(pager, begin, end, MOTION_FETCH);
        break;
    case RESIDENCY_UPDATE_HOST:
        move_resident(pager, begin, end, MOTION_WRITE_BACK);
        break;
    case RESIDENCY_STEP_ASIDE:
        step_aside(pager);
        break;
    }
    pager_unlock(pager);
}
