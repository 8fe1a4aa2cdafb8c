// Resident ranges, updates, and keeping.
//
// A range's frames are shared by every view. Its first and last pages also hold other data, which follows the
// ordinary rules in the same frames, so that no byte is ever on the device twice for one run.

#include "cache/paged/state.h"
#include "libofl/base/sizes.h"

#include <stdlib.h>
#include <string.h>

static uint64_t first_line(uint64_t address) {
    return round_down(address, OFL_LINE_BYTES);
}

struct range *range_after(const struct pager *pager, uint64_t address) {
    size_t low = 0;
    for (size_t high = pager->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pager->ranges[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < pager->range_count ? &pager->ranges[low] : NULL;
}

struct range *loaded_range_in(const struct pager *pager, uint64_t begin, uint64_t end) {
    struct range *range = range_after(pager, begin);
    while (range && range->begin < end && !range->frames)
        range = range_after(pager, range->end);
    return range && range->begin < end && begin < end ? range : NULL;
}

static uint32_t frame_in(const struct range *range, uint64_t address) {
    return range->frames[(first_line(address) - first_line(range->begin)) / OFL_LINE_BYTES];
}

uint32_t resident_frame(const struct pager *pager, uint64_t address) {
    const struct range *range =
        loaded_range_in(pager, first_line(address), first_line(address) + OFL_LINE_BYTES);
    return range ? frame_in(range, address) : NO_FRAME;
}

bool is_resident(const struct pager *pager, uint64_t address) {
    return loaded_range_in(pager, address, address + 1);
}

static void classify_pages(struct pager *pager, uint64_t line, struct frame *frame) {
    frame->resident = 0;
    frame->bordering = 0;
    for (uint64_t page = line; page < line + OFL_LINE_BYTES; page += OFL_PAGE_BYTES) {
        const struct range *range = loaded_range_in(pager, page, page + OFL_PAGE_BYTES);
        if (range && range->begin <= page && page + OFL_PAGE_BYTES <= range->end)
            frame->resident |= page_of(page);
        else if (range)
            frame->bordering |= page_of(page);
    }
    frame->written &= frame->resident | frame->bordering;
}

// Adds spans for the bytes between `begin` and `end` that lie in these pages of one line.
static void add_clipped_spans(struct pager *pager, uint32_t frame, uint64_t line, page_set pages,
                              uint64_t begin, uint64_t end) {
    add_spans_within(pager, &pager->spans, (struct span){.address = line, .frame = frame}, pages, begin, end);
}

static bool check_fetched(struct pager *pager) {
    uint64_t hole = first_unreadable(pager);
    return !hole || fail(pager->failure, OFL_ERROR_ADDRESS,
                         "a resident range includes the unmapped address 0x%jx", (uintmax_t)hole);
}

// Moves the resident bytes between `begin` and `end`. Returns false if the host lacks some.
static bool move_resident(struct pager *pager, uint64_t begin, uint64_t end, enum motion motion) {
    pager->spans.count = 0;
    for (const struct range *range; (range = loaded_range_in(pager, begin, end)); begin = range->end) {
        uint64_t from = larger(begin, range->begin);
        uint64_t to = smaller(end, range->end);
        for (uint64_t line = first_line(from); line < to; line += OFL_LINE_BYTES) {
            uint32_t frame = frame_in(range, line);
            page_set pages = motion == MOTION_FETCH ? ALL_PAGES : pager->frames[frame].written;
            add_clipped_spans(pager, frame, line, pages, from, to);
        }
    }
    move_spans(pager, motion);
    return motion != MOTION_FETCH || check_fetched(pager);
}

static void unload_range(struct pager *pager, struct range *range) {
    uint32_t *frames = range->frames;
    hand_frames_to_seals(pager, range);
    range->frames = NULL;
    uint32_t *frame = frames;
    for (uint64_t line = first_line(range->begin); line < range->end; line += OFL_LINE_BYTES, frame++) {
        classify_pages(pager, line, &pager->frames[*frame]);
        leave_frame(pager, *frame);
    }
    free(frames);
    pager->generation++;
}

static uint32_t middle_of_largest_gap(const struct pager *pager, uint64_t count) {
    uint32_t best_end = 0;
    uint32_t best_length = 0;
    for (uint32_t frame = 0, length = 0; frame < pager->device_frames; frame++) {
        length = pager->frames[frame].users ? 0 : length + 1;
        if (length > best_length) {
            best_length = length;
            best_end = frame + 1;
        }
    }
    return best_end - smaller((best_length + count) / 2, best_length);
}

// Frames in a row let a loop do without lookups. Arrays that were allocated one after the other share a line,
// so a range leaves room on both sides for neighbours, and follows on from one that is there.
static int64_t preferred_frame(const struct pager *pager, const struct range *range, uint64_t count) {
    uint32_t first = resident_frame(pager, range->begin);
    uint32_t last = resident_frame(pager, range->end - 1);
    if (first != NO_FRAME)
        return first;
    return last != NO_FRAME ? (int64_t)last + 1 - (int64_t)count : middle_of_largest_gap(pager, count);
}

static uint32_t take_frame_for(struct pager *pager, uint64_t line, int64_t preferred) {
    uint32_t frame = resident_frame(pager, line);
    if (frame != NO_FRAME) {
        pager->frames[frame].users++;
        return frame;
    }
    if (preferred < 0 || preferred >= pager->device_frames || pager->frames[preferred].users)
        return take_frame(pager, pager->device_frames);
    take_this_frame(pager, preferred);
    return preferred;
}

static uint32_t *take_frames(struct pager *pager, struct range *range) {
    uint64_t count = divide_up(range->end - first_line(range->begin), OFL_LINE_BYTES);
    empty_idle_views(pager);
    if (count > pager->device_frames - pager->device_frames_used) {
        fail(pager->failure, OFL_ERROR_MEMORY,
             "a resident range of %ju bytes does not fit in the %ju that are free in the cache; raise "
             "OFL_CACHE_SIZE",
             (uintmax_t)(range->end - range->begin),
             (uintmax_t)(pager->device_frames - pager->device_frames_used) * OFL_LINE_BYTES);
        return NULL;
    }
    uint32_t *frames = allocate(count * sizeof *frames, pager->failure);
    int64_t preferred = preferred_frame(pager, range, count);
    range->is_in_a_row = true;
    range->is_written = false;
    memset(range->placed_in, 0, sizeof range->placed_in);
    for (uint32_t k = 0; k < count && frames; k++) {
        frames[k] =
            take_frame_for(pager, first_line(range->begin) + (uint64_t)k * OFL_LINE_BYTES, preferred + k);
        range->is_in_a_row &= frames[k] == frames[0] + k;
    }
    return frames;
}

// A page that another range has brought may be in use, so only this range's bytes are sent to it.
static bool load_range(struct pager *pager, struct range *range) {
    range->frames = take_frames(pager, range);
    if (!range->frames)
        return false;
    pager->generation++;
    pager->spans.count = 0;
    for (uint64_t line = first_line(range->begin); line < range->end; line += OFL_LINE_BYTES) {
        uint32_t number = frame_in(range, line);
        struct frame *frame = &pager->frames[number];
        frame->is_shared = true;
        classify_pages(pager, line, frame);
        add_clipped_spans(pager, number, line, frame->present, range->begin, range->end);
        add_page_spans(pager, line, number, (frame->resident | frame->bordering) & ~frame->present);
        frame->present |= frame->resident | frame->bordering;
    }
    move_spans(pager, MOTION_FETCH);
    if (check_fetched(pager))
        return true;
    unload_range(pager, range);
    return false;
}

// A range that is not loaded is ordinary memory, which is slower and no less right. So it stays while a run
// may have writes to it in other frames.
void load_ranges(struct pager *pager) {
    if (!pager->has_unloaded_ranges || pager_has_runs(pager))
        return;
    struct failure *failure = pager->failure;
    struct failure ignored = {0};
    ignored.code = 0;
    pager->failure = &ignored;
    for (size_t k = 0; k < pager->range_count; k++)
        if (!pager->ranges[k].frames)
            load_range(pager, &pager->ranges[k]);
    pager->has_unloaded_ranges = false;
    pager->failure = failure;
    pager->spans.count = 0;
}

void unload_ranges(struct pager *pager) {
    move_resident(pager, 0, UINT64_MAX, MOTION_WRITE_BACK);
    for (size_t k = 0; k < pager->range_count; k++)
        if (pager->ranges[k].frames)
            unload_range(pager, &pager->ranges[k]);
    pager->has_unloaded_ranges = true;
    pager->spans.count = 0;
}

static void step_aside(struct pager *pager) {
    unload_ranges(pager);
    outdate_views(pager, NULL);
}

void pager_step_aside(struct cache_request *request) {
    struct pager *pager = request->device->pager;
    if (!pager)
        return;
    pager_lock(pager, request->failure, request->counters);
    step_aside(pager);
    pager_unlock(pager);
}

static bool is_all_written(const struct pager *pager, const struct range *range) {
    for (uint64_t line = first_line(range->begin); line < range->end; line += OFL_LINE_BYTES)
        if (pages_between(line, range->begin, range->end) & ~pager->frames[frame_in(range, line)].written)
            return false;
    return true;
}

bool mark_range_written(struct pager *pager, struct range *range) {
    if (range->is_written || !can_write_all(pager, range->begin, range->end))
        return range->is_written;
    for (uint64_t line = first_line(range->begin); line < range->end; line += OFL_LINE_BYTES)
        pager->frames[frame_in(range, line)].written |= pages_between(line, range->begin, range->end);
    return range->is_written = true;
}

static struct ofl_window window_of(const struct pager *pager, struct range *range) {
    range->is_written = range->is_written || is_all_written(pager, range);
    return (struct ofl_window){range->begin, range->end, range->is_written ? range->end : 0,
                               (uint64_t)range->frames[0] * OFL_LINE_BYTES - first_line(range->begin)};
}

// The largest come first.
uint32_t view_windows(struct view *view, struct ofl_window *windows) {
    struct pager *pager = view->pager;
    uint32_t count = 0;
    view_lock(view);
    for (size_t k = 0; k < pager->range_count && !pager->checks_races; k++) {
        struct range *range = &pager->ranges[k];
        uint32_t place = count;
        while (place && windows[place - 1].end - windows[place - 1].begin < range->end - range->begin)
            place--;
        if (!range->frames || !range->is_in_a_row || place == OFL_WINDOWS)
            continue;
        count = smaller(count + 1, OFL_WINDOWS);
        memmove(&windows[place + 1], &windows[place], (count - 1 - place) * sizeof *windows);
        windows[place] = window_of(pager, range);
    }
    view_unlock(view);
    return count;
}

static void begin_range(struct pager *pager, uint64_t begin, uint64_t end, bool loads_now) {
    struct range *after = range_after(pager, begin);
    size_t place = after ? (size_t)(after - pager->ranges) : pager->range_count;
    if (!grow_list(&pager->ranges, pager->range_count, &pager->range_capacity, sizeof *after, pager->failure))
        return;
    struct range *range = &pager->ranges[place];
    memmove(range + 1, range, (pager->range_count++ - place) * sizeof *range);
    *range = (struct range){.begin = begin, .end = end};
    pager->has_unloaded_ranges |= !loads_now;
    if (loads_now && !load_range(pager, range))
        memmove(range, range + 1, (--pager->range_count - place) * sizeof *range);
}

static void end_range(struct pager *pager, uint64_t begin) {
    struct range *range = range_after(pager, begin);
    if (!range || range->begin != begin)
        return;
    if (range->frames) {
        move_resident(pager, range->begin, range->end, MOTION_WRITE_BACK);
        unload_range(pager, range);
    }
    memmove(range, range + 1, (pager->ranges + --pager->range_count - range) * sizeof *range);
    empty_idle_views(pager);
}

// A view that is running may be storing beside these bytes.
static void update_view(struct view *view, uint64_t begin, uint64_t end) {
    struct pager *pager = view->pager;
    pager->spans.count = 0;
    for (uint64_t address = first_line(begin); address < end; address += OFL_LINE_BYTES) {
        const struct line *line = find_line(view, address);
        if (!line || pager->frames[line->frame].is_shared)
            continue;
        struct span span = {
            .address = address, .frame = line->frame, .is_exact = view->request && line->dirty};
        add_spans_within(pager, &pager->spans, span, line->fresh, begin, end);
    }
    move_spans(pager, MOTION_REFRESH);
}

static void update_device(struct pager *pager, uint64_t begin, uint64_t end) {
    move_resident(pager, begin, end, MOTION_FETCH);
    for (struct view *view = pager->views; view && pager->keep_depth; view = view->next)
        update_view(view, begin, smaller(end, UINT64_C(1) << OFL_ADDRESS_BITS));
}

static void end_keeping(struct pager *pager) {
    pager->keep_depth -= pager->keep_depth != 0;
    if (!pager->keep_depth)
        empty_idle_views(pager);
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
    switch (change->action) {
    case RESIDENCY_BEGIN:
        if (begin < end)
            begin_range(pager, begin, end, change->is_paged_by_default);
        break;
    case RESIDENCY_END:
        end_range(pager, begin);
        break;
    case RESIDENCY_UPDATE_DEVICE:
        update_device(pager, begin, end);
        break;
    case RESIDENCY_UPDATE_HOST:
        move_resident(pager, begin, end, MOTION_WRITE_BACK);
        break;
    case RESIDENCY_KEEP_BEGIN:
        pager->keep_depth++;
        break;
    case RESIDENCY_KEEP_END:
        end_keeping(pager);
        break;
    case RESIDENCY_STEP_ASIDE:
        step_aside(pager);
        break;
    }
    pager_unlock(pager);
}
