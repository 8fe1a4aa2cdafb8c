// Gives lines their frames, and takes them back when the cache fills.
//
// A line's *home* is its number modulo the number of frames. Lines that are at home lie in a row as they do
// in host memory, in whatever order they were fetched, so a range can be used where it is with no lookups.

#include "cache/paged/view.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

static uint32_t *bucket_of(const struct pager *pager, uint32_t number) {
    return &pager->buckets[number & (pager->table_entries - 1)];
}

uint32_t find_frame(const struct pager *pager, uint32_t number) {
    uint32_t link = *bucket_of(pager, number);
    while (link && pager->frames[link - 1].number != number)
        link = pager->frames[link - 1].next;
    return link - 1;
}

static void take_frame(struct pager *pager, uint32_t frame, uint32_t number) {
    uint32_t *bucket = bucket_of(pager, number);
    pager->frames[frame] = (struct frame){.number = number, .next = *bucket, .used_at = pager->clock};
    *bucket = frame + 1;
    pager->frames_used++;
    pager->device_frames_used += frame < pager->device_frames;
}

static void free_frame(struct pager *pager, uint32_t frame) {
    uint32_t number = pager->frames[frame].number;
    for (struct view *view = pager->idle; view; view = view->next) {
        struct line *line = find_line(view, number);
        if (line)
            evict_line(view, line);
    }
    uint32_t *link = bucket_of(pager, number);
    while (*link != frame + 1)
        link = &pager->frames[*link - 1].next;
    *link = pager->frames[frame].next;
    pager->frames[frame].number = 0;
    pager->frames_used--;
    pager->device_frames_used -= frame < pager->device_frames;
}

static uint32_t free_frame_for(struct pager *pager, uint32_t number, uint32_t limit) {
    if (limit && (pager->device_frames_used < pager->device_frames || grow_cache(pager, 1))) {
        if (!pager->frames[number % pager->device_frames].number)
            return number % pager->device_frames;
        do
            pager->next_free = (pager->next_free + 1) % pager->device_frames;
        while (pager->frames[pager->next_free].number);
        return pager->next_free;
    }
    // Spilled frames go all together, so those in use are nearly always the first.
    for (uint32_t k = 0, count = limit - smaller(pager->device_frames, limit); k < count; k++) {
        uint32_t frame = pager->device_frames + (pager->frames_used - pager->device_frames_used + k) % count;
        if (!pager->frames[frame].number)
            return frame;
    }
    return NO_FRAME;
}

uint32_t frame_for(struct pager *pager, uint32_t number, uint32_t limit) {
    uint32_t frame = find_frame(pager, number);
    if (frame == NO_FRAME && pager->frames_used < pager->frame_count &&
        (frame = free_frame_for(pager, number, limit)) != NO_FRAME)
        take_frame(pager, frame, number);
    if (frame != NO_FRAME)
        pager->frames[frame].used_at = pager->clock;
    return frame;
}

page_set open_pages(const struct pager *pager, const struct frame *frame) {
    page_set pages = pager->footprints ? pages_of_footprints(pager, frame->number, true) : 0;
    for (const struct view *view = pager->running; view; view = view->next) {
        if (view->is_paused)
            continue;
        const struct line *line = find_line(view, frame->number);
        pages |= line ? line->stored : 0;
        for (uint32_t k = 0; k < view->window_count && frame->resident | frame->bordering; k++)
            pages |= pages_between(frame->number, view->windows[k].begin, view->windows[k].writable_end);
    }
    return pages;
}

bool is_in_use(const struct pager *pager, const struct frame *frame) {
    for (const struct view *view = pager->running; view; view = view->next)
        if (find_line(view, frame->number))
            return true;
    return pager->footprints && pages_of_footprints(pager, frame->number, false);
}

static bool can_move(const struct pager *pager, const struct frame *frame) {
    return !frame->resident && !frame->bordering && !is_in_use(pager, frame);
}

static bool can_evict(const struct pager *pager, const struct frame *frame) {
    return frame->number && frame->used_at != pager->clock && can_move(pager, frame);
}

// The caller may be gathering wants of its own.
static void evict(struct pager *pager, const uint32_t *frames, size_t count) {
    struct want_list gathered = pager->wants;
    pager->wants = (struct want_list){0};
    for (size_t k = 0; k < count; k++) {
        const struct frame *frame = &pager->frames[frames[k]];
        if (frame->held)
            return_held_pages(pager, address_of(frame->number), address_of(frame->number + 1));
        if (frame->dirty)
            add_want(pager, (struct want){frame->number, frames[k], .pages = frame->dirty});
    }
    write_back_wants(pager, SCOPE_ALL);
    free(pager->wants.items);
    pager->wants = gathered;
    for (size_t k = 0; k < count; k++)
        free_frame(pager, frames[k]);
}

static int compare_ages(const void *a, const void *b, void *context) {
    const struct frame *frames = context;
    uint64_t first = frames[*(const uint32_t *)a].used_at;
    uint64_t second = frames[*(const uint32_t *)b].used_at;
    return (first > second) - (first < second);
}

static void evict_oldest(struct pager *pager, uint32_t first, uint32_t end, uint64_t most) {
    uint32_t *frames = allocate(((size_t)pager->frames_used + 1) * sizeof *frames, pager->failure);
    size_t count = 0;
    for (uint32_t frame = first; frame < end && frames; frame++)
        if (can_evict(pager, &pager->frames[frame]))
            frames[count++] = frame;
    for (const struct view *view = pager->idle; view && count > most; view = view->next)
        note_use_of_held_lines(view);
    if (count > most)
        qsort_r(frames, count, sizeof *frames, compare_ages, pager->frames);
    evict(pager, frames, smaller(count, most));
    free(frames);
}

void evict_from(struct pager *pager, uint32_t first) {
    evict_oldest(pager, first, pager->frame_count, UINT64_MAX);
}

// The margin keeps what is added from being evicted at once, and lets a little be added to a cache that
// resident ranges have crowded for good. Twice as much more goes, so that this seldom has to.
bool make_room(struct pager *pager, uint64_t lines) {
    if (lines && pager->device_frames_used + lines > pager->device_frames / 2)
        grow_cache(pager, lines);
    uint64_t margin = pager->device_frames / 16;
    uint64_t limit = crowded_frames(pager) - margin;
    if (lines && lines <= limit && pager->device_frames_used + lines > limit)
        evict_oldest(pager, 0, pager->device_frames, pager->device_frames_used + lines - limit + 2 * margin);
    uint64_t used = pager->device_frames_used;
    return used + lines <= smaller(larger(limit, used + margin), pager->device_frames);
}

uint64_t keep_lines(struct pager *pager, uint32_t first, uint32_t end) {
    if (end - first > pager->frame_count)
        return end - first;
    uint64_t lacking = 0;
    for (uint32_t number = first; number < end; number++)
        lacking += frame_for(pager, number, 0) == NO_FRAME;
    return lacking;
}

// Lines, and the frame that the first is to have.
struct row {
    uint32_t first;
    uint32_t end;
    int64_t frame;
};

static uint32_t frame_in(struct row row, uint32_t number) {
    return row.frame + (number - row.first);
}

static bool is_lined_up(const struct pager *pager, struct row row) {
    if (row.frame < 0 || row.frame + (row.end - row.first) > pager->device_frames)
        return false;
    for (uint32_t number = row.first; number < row.end; number++)
        if (pager->frames[frame_in(row, number)].number != number)
            return false;
    return true;
}

// Each frame must be right or free, or be left by another line of the row.
static bool fits(const struct pager *pager, struct row row) {
    if (row.frame < 0 || row.frame + (row.end - row.first) > pager->device_frames)
        return false;
    for (uint32_t number = row.first; number < row.end; number++) {
        uint32_t holder = pager->frames[frame_in(row, number)].number;
        if (holder == number)
            continue;
        uint32_t own = find_frame(pager, number);
        if ((holder && (holder < row.first || holder >= row.end)) ||
            (own != NO_FRAME && !can_move(pager, &pager->frames[own])))
            return false;
    }
    return true;
}

// Where the row starts if a line that cannot move stays where it is, or else the one nearest its middle.
static int64_t present_start(const struct pager *pager, struct row row) {
    int64_t start = -1;
    for (uint32_t number = row.first; number < row.end; number++) {
        uint32_t frame = find_frame(pager, number);
        if (frame == NO_FRAME)
            continue;
        bool is_fixed = !can_move(pager, &pager->frames[frame]);
        if (is_fixed || start < 0 || number - row.first <= row.end - number)
            start = (int64_t)frame - (number - row.first);
        if (is_fixed)
            break;
    }
    return start;
}

static int64_t first_free_start(const struct pager *pager, struct row row) {
    int64_t length = 0;
    for (uint32_t frame = 0; frame < pager->device_frames; frame++) {
        uint32_t holder = pager->frames[frame].number;
        length = holder && (holder < row.first || holder >= row.end) ? 0 : length + 1;
        if (length == row.end - row.first)
            return frame + 1 - length;
    }
    return -1;
}

// That of a row in the middle of the longest stretch of free frames.
static int64_t roomiest_start(const struct pager *pager, struct row row) {
    int64_t length = 0;
    int64_t longest = 0;
    int64_t end = 0;
    for (uint32_t frame = 0; frame < pager->device_frames; frame++) {
        length = pager->frames[frame].number ? 0 : length + 1;
        end = length > longest ? frame + 1 : end;
        longest = length > longest ? length : longest;
    }
    return end - (longest + (row.end - row.first)) / 2;
}

// Arrays that were allocated one after the other share a line. If one moved alone, each would take that line
// from the other in turn.
static struct row with_neighbours(const struct pager *pager, struct row row) {
    uint32_t frame = find_frame(pager, row.first);
    for (;
         frame != NO_FRAME && frame > 0 && row.first > 1 && pager->frames[frame - 1].number == row.first - 1;
         frame--)
        row.first--;
    frame = find_frame(pager, row.end - 1);
    for (; frame < pager->device_frames - 1 && pager->frames[frame + 1].number == row.end; frame++)
        row.end++;
    return row;
}

static bool fits_in_free_frames(const struct pager *pager, struct row *row) {
    struct row wider = with_neighbours(pager, *row);
    wider.frame = first_free_start(pager, wider);
    if (fits(pager, wider))
        *row = wider;
    else
        row->frame = first_free_start(pager, *row);
    return fits(pager, *row);
}

static bool find_place(struct pager *pager, struct row *row) {
    row->frame = present_start(pager, *row);
    if (fits(pager, *row))
        return true;
    row->frame = row->first % pager->device_frames;
    if (fits(pager, *row) || fits_in_free_frames(pager, row))
        return true;
    if (first_free_start(pager, *row) >= 0)
        return false;
    if (!grow_cache(pager, row->end - row->first))
        evict_from(pager, 0);
    return fits_in_free_frames(pager, row);
}

// Lines that have to move are fetched again.
static bool take_row(struct pager *pager, struct row row) {
    uint32_t *misplaced = allocate((size_t)(row.end - row.first) * sizeof *misplaced, pager->failure);
    if (!misplaced)
        return false;
    size_t count = 0;
    for (uint32_t number = row.first; number < row.end; number++) {
        uint32_t own = find_frame(pager, number);
        if (own != NO_FRAME && own != frame_in(row, number))
            misplaced[count++] = own;
    }
    evict(pager, misplaced, count);
    free(misplaced);
    for (uint32_t number = row.first; number < row.end; number++)
        if (!pager->frames[frame_in(row, number)].number)
            take_frame(pager, frame_in(row, number), number);
    // Only where twins are dense is a huge page worth clearing.
    uint64_t begin = round_up((uintptr_t)twin_of(pager, row.frame, 0), HUGE_PAGE_BYTES);
    uint64_t end = round_down((uintptr_t)twin_of(pager, frame_in(row, row.end), 0), HUGE_PAGE_BYTES);
    if (begin < end)
        madvise((void *)begin, end - begin, MADV_HUGEPAGE);
    return true;
}

uint32_t line_up(struct pager *pager, uint32_t first, uint32_t end) {
    struct row row = {first, end, find_frame(pager, first)};
    if (first == 0 || !(is_lined_up(pager, row) || (find_place(pager, &row) && take_row(pager, row))))
        return NO_FRAME;
    return frame_in(row, first);
}

void line_up_if_room(struct pager *pager, uint32_t first, uint32_t end) {
    struct row row = {.first = first, .end = end};
    row.frame = present_start(pager, row);
    if (!fits(pager, row))
        row.frame = first_free_start(pager, row);
    if (row.frame < 0 && grow_cache(pager, end - first))
        row.frame = first_free_start(pager, row);
    if (fits(pager, row))
        take_row(pager, row);
}

// Resident lines never move, so an array that shares a line with such a row must go right beside it. A cache
// that grows is too small to leave the room for that to chance.
uint32_t line_up_for_good(struct pager *pager, uint32_t first, uint32_t end) {
    if (!pager->memory.guard)
        return line_up(pager, first, end);
    struct row row = {.first = first, .end = end};
    row.frame = roomiest_start(pager, row);
    bool is_placed = !is_lined_up(pager, (struct row){first, end, find_frame(pager, first)}) &&
                     fits(pager, row) && take_row(pager, row);
    return is_placed ? row.frame : line_up(pager, first, end);
}
