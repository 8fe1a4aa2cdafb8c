// Sends a run's ranges ahead of its kernel, into frames in a row.
//
// Their lines are ordinary lines of the view, and follow the ordinary rules. A range is *placed* if the
// tables grant all of it and its frames are in a row. Then a lookup could only hit, so the kernel need not
// make it.

#include "cache/paged/state.h"
#include "cache/ranges/extents.h"
#include "libofl/base/sizes.h"

_Static_assert((int)OFL_RANGES == (int)KERNEL_MOST_RANGES, "the launch has a distance for each range");

// Some whole lines, and the extents that lie in them.
struct row {
    struct extent lines;
    struct extent *const *members;
    uint32_t member_count;
    uint64_t lacking; // lines that have no frame
};

static uint64_t first_line(const struct extent *extent) {
    return round_down(extent->begin, OFL_LINE_BYTES);
}

// Passes over the inside of a resident range that the view is known to have in a row.
static uint64_t next_line(const struct view *view, const struct extent *extent, uint64_t line) {
    uint64_t next = line + OFL_LINE_BYTES;
    const struct range *range = loaded_range_in(view->pager, next - 1, next);
    if (!range || range->placed_in[extent->is_written] != view->tenure)
        return next;
    return larger(next, round_down(range->end - 1, OFL_LINE_BYTES));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name being declared
#define FOR_LINES(at, view, extent) \
    for (uint64_t at = first_line(extent); at < (extent)->end; at = next_line(view, extent, at))
// NOLINTEND(bugprone-macro-parentheses)

static int64_t lines_before(const struct extent *extent, uint64_t line) {
    return (int64_t)((line - first_line(extent)) / OFL_LINE_BYTES);
}

// Widens the extent to the whole of each resident range that it touches, as a miss would. Returns how many of
// its bytes are not resident.
static uint64_t take_in_resident(const struct pager *pager, struct extent *extent) {
    uint64_t resident = 0;
    const struct range *range = loaded_range_in(pager, extent->begin, extent->end);
    for (; range; range = loaded_range_in(pager, range->end, extent->end)) {
        extent->begin = smaller(extent->begin, range->begin);
        extent->end = larger(extent->end, range->end);
        resident += range->end - range->begin;
    }
    return extent->end - extent->begin - resident;
}

static uint32_t frame_at(const struct view *view, uint64_t address) {
    const struct line *line = find_line(view, address);
    return line ? line->frame : resident_frame(view->pager, address);
}

// Extents that share a line must share a row. Returns the number of rows.
static uint32_t form_rows(const struct view *view, struct extent **extents, uint32_t count,
                          struct row *rows) {
    uint32_t row_count = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (!row_count || extents[k]->begin >= rows[row_count - 1].lines.end)
            rows[row_count++] = (struct row){.lines.begin = first_line(extents[k]), .members = &extents[k]};
        struct row *row = &rows[row_count - 1];
        row->lines.end = larger(row->lines.end, round_up(extents[k]->end, OFL_LINE_BYTES));
        row->member_count++;
    }
    for (struct row *row = rows; row < rows + row_count; row++)
        FOR_LINES (at, view, &row->lines)
            row->lacking += frame_at(view, at) == NO_FRAME;
    return row_count;
}

// A line that is only left over from the last run is clean, and may be fetched again into another frame.
static bool is_anchored(const struct view *view, uint64_t address) {
    const struct line *line = find_line(view, address);
    if (!line)
        return resident_frame(view->pager, address) != NO_FRAME;
    return line->kept || view->pager->frames[line->frame].is_shared;
}

static bool fits_from(const struct view *view, const struct extent *lines, int64_t first_frame) {
    const struct pager *pager = view->pager;
    if (first_frame < 0 || first_frame + lines_before(lines, lines->end) > pager->device_frames)
        return false;
    FOR_LINES (at, view, lines) {
        uint32_t wanted = first_frame + lines_before(lines, at);
        if (frame_at(view, at) != wanted && (pager->frames[wanted].users || is_anchored(view, at)))
            return false;
    }
    return true;
}

// Where the row starts if an anchored line stays where it is, or else any line. Negative if none can.
static int64_t present_first_frame(const struct view *view, const struct extent *lines) {
    int64_t first_frame = -1;
    FOR_LINES (at, view, lines) {
        uint32_t frame = frame_at(view, at);
        if (frame != NO_FRAME)
            first_frame = frame - lines_before(lines, at);
        if (frame != NO_FRAME && is_anchored(view, at))
            break;
    }
    return first_frame;
}

// Where it cannot, the lines get any frames.
static void line_up(struct view *view, const struct extent *lines) {
    int64_t first_frame = present_first_frame(view, lines);
    if (!fits_from(view, lines, first_frame)) {
        first_frame = first_free_row(view->pager, lines_before(lines, lines->end));
        if (!fits_from(view, lines, first_frame))
            return;
    }
    FOR_LINES (at, view, lines) {
        uint32_t frame = first_frame + lines_before(lines, at);
        if (frame_at(view, at) == frame)
            continue;
        take_this_frame(view->pager, frame);
        struct line *line = find_line(view, at);
        if (line)
            move_line(view, line, frame);
        else
            add_line(view, at, frame);
    }
}

static bool grants(const struct line *line, const struct extent *extent) {
    page_set granted = extent->is_written ? line->readable & line->writable : line->readable;
    return !(pages_between(line_address(line), extent->begin, extent->end) & ~granted);
}

static void want_extent(struct batch *batch, const struct extent *extent) {
    FOR_LINES (at, batch->view, extent) {
        struct line *line = line_for(batch->view, at, batch->view->pager->device_frames);
        page_set pages = pages_between(at, extent->begin, extent->end);
        if (line && !grants(line, extent))
            add_want(batch,
                     (struct want){.line = line, .pages = pages, .to_write = extent->is_written ? pages : 0});
    }
}

static void send(struct view *view, const struct row *rows, uint32_t count) {
    uint64_t lacking = 0;
    for (uint32_t k = 0; k < count; k++)
        lacking += rows[k].lacking;
    bool has_room = lacking <= room_for_lines(view->pager);
    for (uint32_t k = 0; k < count; k++)
        if (has_room || !rows[k].lacking)
            line_up(view, &rows[k].lines);
    struct batch batch = {.view = view};
    for (const struct row *row = rows; row < rows + count; row++)
        for (uint32_t k = 0; k < row->member_count && (has_room || !row->lacking); k++)
            want_extent(&batch, row->members[k]);
    satisfy(&batch);
}

// If so, gives the distance from an address to its offset in the frames.
static bool is_placed(const struct view *view, const struct extent *extent, uint64_t *distance) {
    uint32_t first_frame = frame_at(view, extent->begin);
    FOR_LINES (at, view, extent) {
        const struct line *line = find_line(view, at);
        if (!line || line->frame != first_frame + lines_before(extent, at) ||
            line->frame >= view->pager->device_frames || !grants(line, extent))
            return false;
    }
    *distance = (uint64_t)first_frame * OFL_LINE_BYTES - first_line(extent);
    return true;
}

static void remember_placed(const struct view *view, const struct extent *extent) {
    struct range *range = loaded_range_in(view->pager, extent->begin, extent->end);
    for (; range; range = loaded_range_in(view->pager, range->end, extent->end)) {
        range->placed_in[false] = view->tenure;
        range->placed_in[extent->is_written] = view->tenure;
    }
}

static uint32_t find_placed(const struct view *view, const struct extent *extents, uint32_t count,
                            uint64_t *distances) {
    uint32_t placed = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (extents[k].is_unknown || !is_placed(view, &extents[k], &distances[k]))
            continue;
        remember_placed(view, &extents[k]);
        placed |= 1U << k;
    }
    return placed;
}

uint32_t view_place(struct view *view, uint64_t *distances) {
    struct extent extents[KERNEL_MOST_RANGES];
    struct extent *chosen[KERNEL_MOST_RANGES];
    struct row rows[KERNEL_MOST_RANGES];
    uint32_t count = find_extents(view->request, extents);
    view_lock(view);
    uint64_t bytes[KERNEL_MOST_RANGES];
    for (uint32_t k = 0; k < count; k++)
        bytes[k] = take_in_resident(view->pager, &extents[k]);
    uint32_t chosen_count =
        sort_extents(extents, count, choose_extents(view->request, extents, bytes, count), chosen);
    send(view, rows, form_rows(view, chosen, chosen_count, rows));
    uint32_t placed = find_placed(view, extents, count, distances);
    view_unlock(view);
    // A lane on its own may have its lines evicted while it waits for a miss.
    return view->is_alone ? 0 : placed;
}
