// Sends a run's ranges ahead of its kernel, into frames in a row.
//
// Their lines are ordinary lines of the view, and follow the ordinary rules. A range is *preloaded* if the
// tables grant all of it and its frames are in a row. Then a lookup could only hit, so the kernel need not
// make it.

#include "cache/paged/view.h"
#include "cache/ranges/extents.h"

#include <string.h>

_Static_assert((int)OFL_RANGES == (int)KERNEL_MOST_RANGES, "the launch has a distance for each range");

// Some whole lines, and the extents that lie in them.
struct row {
    uint32_t first;
    uint32_t end;
    struct extent *const *members;
    uint32_t member_count;
    uint64_t lacking; // lines that have no frame
};

// Widens the extent to the whole of each resident range that it touches, as a miss would. Returns how many of
// its bytes are not resident.
static uint64_t take_in_resident(const struct pager *pager, struct extent *extent) {
    uint64_t resident = 0;
    struct resident_range *range = range_in(pager, extent->begin, extent->end);
    for (; range; range = range_in(pager, range->end, extent->end)) {
        extent->begin = smaller(extent->begin, range->begin);
        extent->end = larger(extent->end, range->end);
        range->is_written |= extent->is_written;
        resident += range->end - range->begin;
    }
    return extent->end - extent->begin - resident;
}

// Extents that share a line must share a row. Returns the number of rows.
static uint32_t form_rows(struct extent **extents, uint32_t count, struct row *rows) {
    uint32_t row_count = 0;
    for (uint32_t k = 0; k < count && extents[k]->end >> OFL_ADDRESS_BITS == 0; k++) {
        if (!row_count || number_of(extents[k]->begin) >= rows[row_count - 1].end)
            rows[row_count++] = (struct row){.first = number_of(extents[k]->begin), .members = &extents[k]};
        struct row *row = &rows[row_count - 1];
        row->end = larger(row->end, divide_up(extents[k]->end, OFL_LINE_BYTES));
        row->member_count++;
    }
    return row_count;
}

static bool grants(const struct line *line, const struct extent *extent) {
    page_set granted = extent->is_written ? line->readable & line->writable : line->readable;
    return !(pages_between(line->number, extent->begin, extent->end) & ~granted);
}

static void want_extent(struct view *view, const struct extent *extent) {
    for (uint32_t number = number_of(extent->begin); address_of(number) < extent->end; number++) {
        const struct line *line = line_for(view, address_of(number), view->pager->device_frames);
        page_set pages = pages_between(number, extent->begin, extent->end);
        if (line && !grants(line, extent))
            add_want(view->pager,
                     (struct want){number, line->frame, pages, .to_write = extent->is_written ? pages : 0});
    }
}

// No lane is running yet, so meanwhile the view counts as idle, and its lines may move or go.
static bool find_frames(struct view *view, struct row *rows, uint32_t count) {
    struct pager *pager = view->pager;
    struct view **link = &pager->running;
    while (*link != view)
        link = &(*link)->next;
    *link = view->next;
    view->next = pager->idle;
    pager->idle = view;
    uint64_t lacking = 0;
    for (struct row *row = rows; row < rows + count; row++)
        lacking += row->lacking = keep_lines(pager, row->first, row->end);
    bool has_room = make_room(pager, lacking);
    for (const struct row *row = rows; row < rows + count; row++)
        if (has_room || !row->lacking)
            line_up(pager, row->first, row->end);
    pager->idle = view->next;
    view->next = *link;
    *link = view;
    if (view->evicted > pager->frame_count / 8)
        drop_lines(view);
    return has_room;
}

static void send(struct view *view, struct row *rows, uint32_t count) {
    bool has_room = find_frames(view, rows, count);
    for (const struct row *row = rows; row < rows + count; row++)
        for (uint32_t k = 0; k < row->member_count && (has_room || !row->lacking); k++)
            want_extent(view, row->members[k]);
    view->is_paused = true;
    grant_wants(view);
    view->is_paused = false;
}

// If so, gives the distance from an address to its offset in the frames.
static bool is_preloaded(const struct view *view, const struct extent *extent, uint64_t *distance) {
    uint32_t first = number_of(extent->begin);
    uint32_t first_frame = find_frame(view->pager, first);
    if (extent->is_unknown || extent->end >> OFL_ADDRESS_BITS)
        return false;
    for (uint32_t number = first; address_of(number) < extent->end; number++) {
        const struct line *line = find_line(view, number);
        if (!line || line->frame != first_frame + (number - first) ||
            line->frame >= view->pager->device_frames || !grants(line, extent))
            return false;
    }
    *distance = (uint64_t)first_frame * OFL_LINE_BYTES - address_of(first);
    return true;
}

// A loop mostly has the ranges that it had last time, and its view still has them.
static bool repeats_last_run(struct view *view, const struct extent *extents, uint32_t count) {
    struct preload_memo *memo = &view->memo;
    bool repeats = memo->epoch == view->epoch && memo->count == count;
    for (uint32_t k = 0; k < count; k++) {
        const uint64_t bounds[2] = {
            extents[k].begin, extents[k].is_unknown ? 0 : extents[k].end * 2 + extents[k].is_written + 1};
        repeats &= memcmp(memo->bounds[k], bounds, sizeof bounds) == 0;
        memcpy(memo->bounds[k], bounds, sizeof bounds);
    }
    memo->count = count;
    return repeats;
}

static void preload(struct view *view, struct extent *extents, const uint64_t *bytes, uint32_t count) {
    struct extent *sorted[KERNEL_MOST_RANGES];
    struct row rows[KERNEL_MOST_RANGES];
    struct preload_memo *memo = &view->memo;
    uint32_t chosen = choose_extents(view->request, extents, bytes, count);
    send(view, rows, form_rows(sorted, sort_extents(extents, count, chosen, sorted), rows));
    memo->preloaded = 0;
    for (uint32_t k = 0; k < count; k++)
        memo->preloaded |= (uint32_t)is_preloaded(view, &extents[k], &memo->distances[k]) << k;
    memo->epoch = chosen & ~memo->preloaded ? 0 : view->epoch;
}

uint32_t view_preload(struct view *view, uint64_t *distances) {
    struct extent extents[KERNEL_MOST_RANGES];
    uint64_t bytes[KERNEL_MOST_RANGES];
    uint32_t count = find_extents(view->request, extents);
    view_lock(view);
    for (uint32_t k = 0; k < count; k++)
        bytes[k] = take_in_resident(view->pager, &extents[k]);
    if (!repeats_last_run(view, extents, count))
        preload(view, extents, bytes, count);
    memcpy(distances, view->memo.distances, count * sizeof *distances);
    view_unlock(view);
    // A lane on its own may have its lines evicted while it waits for a miss.
    return view->is_alone ? 0 : view->memo.preloaded;
}

void grant_kept_ranges(struct view *view, bool keeps_preloaded_ranges) {
    for (const struct ofl_window *row = view->rows.items; row < view->rows.items + view->kept_rows; row++)
        want_extent(view, &(struct extent){.begin = row->begin, .end = row->end});
    const struct preload_memo *memo = &view->memo;
    for (uint32_t k = 0; k < memo->count && keeps_preloaded_ranges; k++) {
        uint64_t end_and_kind = memo->bounds[k][1] - 1;
        const struct extent extent = {
            .begin = memo->bounds[k][0], .end = end_and_kind / 2, .is_written = end_and_kind % 2};
        if (memo->preloaded >> k & 1)
            want_extent(view, &extent);
    }
    grant_wants(view);
}
