// Serves a batch of misses, and then reads ahead of them.
//
// Both gather what is wanted into a list, and then: fetch the pages that the frames lack, refresh those that
// are not fresh, and grant access to what the host turned out to have.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum {
    // The first misses of a view are for scalars on the stack and among the globals, and get one page each.
    SINGLE_PAGE_MISSES = 8,
    // Reading ahead adds this fraction to a stretch of lines in use, which bounds what is fetched in vain.
    AHEAD_DIVISOR = 4,
    MOST_LINES_AHEAD = 1024,
    CHEAP_LINES_AHEAD = 128,
    GAPS_AT_FRONT = 16,
};

void add_want(struct batch *batch, struct want want) {
    activate_line(batch->view, want.line);
    if (grow_list(&batch->wants, batch->count, &batch->capacity, sizeof want, batch->view->pager->failure))
        batch->wants[batch->count++] = want;
    else
        want.line->guesses = 0;
}

struct line *line_for(struct view *view, uint64_t address, uint32_t frame_limit) {
    struct pager *pager = view->pager;
    struct line *line = find_line(view, address);
    if (line || address < OFL_LINE_BYTES || address >> OFL_ADDRESS_BITS)
        return line;
    uint32_t frame = resident_frame(pager, address);
    if (frame != NO_FRAME)
        pager->frames[frame].users++;
    else
        frame = take_frame(pager, frame_limit);
    return frame == NO_FRAME ? NULL : add_line(view, address, frame);
}

static page_set from_page(page_set first) {
    return first ? (page_set)-first : ALL_PAGES;
}

static void refresh_wanted(struct batch *batch) {
    struct pager *pager = batch->view->pager;
    for (const struct want *want = batch->wants; want < batch->wants + batch->count; want++) {
        struct line *line = want->line;
        page_set stale = (want->pages & ~line->fresh) | (want->to_write & line->kept);
        stale &= pager->frames[line->frame].present;
        add_ordinary_spans(pager, line, stale & from_page(want->first), line->dirty & stale);
        add_ordinary_spans(pager, line, stale & ~from_page(want->first), line->dirty & stale);
        line->fresh |= stale;
        line->kept &= ~stale;
    }
    move_spans(pager, MOTION_REFRESH);
    forget_unreadable(batch->view, MOTION_REFRESH);
}

static void fetch_wanted(struct batch *batch) {
    struct view *view = batch->view;
    struct pager *pager = view->pager;
    for (const struct want *want = batch->wants; want < batch->wants + batch->count; want++) {
        struct line *line = want->line;
        struct frame *frame = &pager->frames[line->frame];
        page_set absent = want->pages & ~frame->present;
        page_set upper = absent & from_page(want->first);
        add_page_spans(pager, line_address(line), line->frame, absent & ~upper);
        add_page_spans(pager, line_address(line), line->frame, upper);
        frame->present |= absent;
        line->fresh |= absent;
        view->pages_fetched += __builtin_popcount(absent);
    }
    move_spans(pager, MOTION_FETCH);
    forget_unreadable(view, MOTION_FETCH);
}

// Whether the host has changed any of these bytes, and was to say so.
static bool is_stale(const struct view *view, const struct line *line, uint64_t address, uint64_t bytes) {
    const struct pager *pager = view->pager;
    const struct frame *frame = &pager->frames[line->frame];
    if (!((line->kept | frame->resident | frame->bordering) & page_of(address)))
        return false;
    char host[OFL_PAGE_BYTES];
    const char *twin = twin_of(pager, line->frame, address);
    bytes = read_host(host, address, smaller(bytes, OFL_PAGE_BYTES - address % OFL_PAGE_BYTES));
    if (memcmp(host, twin, bytes) == 0)
        return false;
    for (uint64_t at = 0; at < bytes; at++)
        if (host[at] != twin[at] && ((line->kept & page_of(address)) || is_resident(pager, address + at)))
            return true;
    return false;
}

// Under OFL_CHECK=races, a page with stale bytes stays out of the table, so that each read of it is a
// request.
static page_set trusted_pages(const struct view *view, const struct line *line, page_set pages) {
    for (uint32_t k = 0; k < OFL_LINE_PAGES && view->pager->checks_races; k++)
        if ((pages >> k & 1) && is_stale(view, line, line_address(line) + k * OFL_PAGE_BYTES, OFL_PAGE_BYTES))
            pages &= ~(1 << k);
    return pages;
}

enum { WANTS_A_PROBE = 64 };

// Probing makes the host's kernel allocate the pages, which for new memory takes longer than copying them.
static void probe_some(void *context, struct channel *channel, size_t index) {
    (void)channel;
    struct batch *batch = context;
    struct want *end = batch->wants + smaller((index + 1) * WANTS_A_PROBE, batch->count);
    for (struct want *want = batch->wants + index * WANTS_A_PROBE; want < end; want++) {
        const struct line *line = want->line;
        page_set known = line->writable | batch->view->pager->frames[line->frame].written;
        page_set asked = want->to_write & line->fresh;
        want->to_write = (asked & known) | writable_pages(line, asked & ~known);
    }
}

void satisfy(struct batch *batch) {
    struct view *view = batch->view;
    if (!batch->count)
        return;
    refresh_wanted(batch);
    fetch_wanted(batch);
    bool has_writes = false;
    for (size_t k = 0; k < batch->count; k++)
        has_writes |= batch->wants[k].to_write;
    if (has_writes)
        crew_run(&view->pager->crew, probe_some, batch, divide_up(batch->count, WANTS_A_PROBE));
    for (const struct want *want = batch->wants; want < batch->wants + batch->count; want++) {
        struct line *line = want->line;
        struct frame *frame = &view->pager->frames[line->frame];
        page_set readable = trusted_pages(view, line, want->pages & line->fresh & ~line->readable);
        set_access(view, line, line->readable | readable, line->writable | want->to_write);
        line->guesses = 0;
        frame->written |= want->to_write & (frame->resident | frame->bordering);
    }
    free(batch->wants);
}

// The frames are there already, so one miss brings the entries of the whole range.
static void want_range(struct batch *batch, uint64_t address, bool for_writes) {
    struct view *view = batch->view;
    struct range *range = range_after(view->pager, address);
    const struct line *missed = find_line(view, address);
    bool is_only_distrusted = !for_writes && missed && missed->fresh & page_of(address);
    if (range->last_batch[for_writes] == view->pager->batches || is_only_distrusted)
        return;
    range->last_batch[for_writes] = view->pager->batches;
    for (uint64_t at = round_down(range->begin, OFL_LINE_BYTES); at < range->end; at += OFL_LINE_BYTES) {
        struct line *line = line_for(view, at, 0);
        const struct frame *frame = &view->pager->frames[line->frame];
        page_set pages = frame->resident | frame->bordering;
        page_set to_write = for_writes ? pages : frame->written;
        if ((pages & ~line->fresh) | (to_write & ~line->writable))
            add_want(batch, (struct want){.line = line, .pages = pages, .to_write = to_write});
    }
}

// A lane on its own is waiting for this answer, so it holds no frame.
static struct line *demand_line(struct view *view, uint64_t address) {
    struct pager *pager = view->pager;
    struct line *line = line_for(view, address, pager->device_frames);
    if (line)
        return line;
    empty_idle_views(pager);
    line = line_for(view, address, pager->frame_count);
    if (line || !view->is_alone || !can_read_host(address))
        return line;
    evict_lines(view);
    return line_for(view, address, pager->frame_count);
}

static void want_miss(struct batch *batch, const struct ofl_request *miss) {
    struct view *view = batch->view;
    bool is_write = miss->kind == OFL_REQUEST_WRITE;
    if (is_resident(view->pager, miss->address))
        want_range(batch, miss->address, is_write);
    struct line *line = demand_line(view, miss->address);
    if (!line)
        return;
    page_set first = page_of(miss->address);
    bool is_early = view->pages_fetched + batch->count < SINGLE_PAGE_MISSES;
    page_set pages = is_early && !view->pager->frames[line->frame].resident ? first : ALL_PAGES;
    // A store to a line that has been stored to, or that follows one, is likely to be one of many.
    const struct line *before = find_line(view, miss->address - OFL_LINE_BYTES);
    bool is_one_of_many = line->writable || !view->is_alone || (before && before->writable);
    page_set to_write = is_one_of_many ? pages : first;
    add_want(batch, (struct want){line, pages, first, is_write ? to_write : 0});
    view->missed.items[view->missed.count++] = (line - view->lines) * 2 + is_write;
}

// The memory is probed again before a fault is reported. If it is there after all, the lane asks again.
static uint32_t answer_for(struct view *view, struct ofl_request *miss) {
    bool is_write = miss->kind == OFL_REQUEST_WRITE;
    const struct line *line = find_line(view, miss->address);
    page_set page = page_of(miss->address);
    if (line && ((is_write ? line->writable : line->readable) & page))
        return OFL_ANSWER_DONE;
    if (miss->address < OFL_LINE_BYTES || !can_read_host(miss->address))
        return is_write ? OFL_FAULT_WRITE : OFL_FAULT_READ;
    if (!line)
        return OFL_FAULT_CACHE_FULL;
    if (is_write && !can_write_host(round_down(miss->address, OFL_PAGE_BYTES), OFL_PAGE_BYTES))
        return OFL_FAULT_READ_ONLY;
    if (is_write || !(line->fresh & page))
        return OFL_ANSWER_DONE;
    if (is_stale(view, line, miss->address, miss->extent))
        return OFL_FAULT_STALE;
    miss->values[0] = entry_of(view->pager, line, page);
    return OFL_ANSWER_VALUE;
}

void view_serve(struct view *view, struct ofl_request *const *misses, uint32_t *answers, uint32_t count) {
    struct batch batch = {.view = view};
    view_lock(view);
    view->missed.count = 0;
    view->pager->batches++;
    view->request->counters->misses[OFFLOAD_CACHE_PAGED] += count;
    for (uint32_t k = 0; k < count; k++)
        want_miss(&batch, misses[k]);
    satisfy(&batch);
    for (uint32_t k = 0; k < count; k++)
        answers[k] = answer_for(view, misses[k]);
    view_unlock(view);
    for (uint32_t k = 0; k < count && view->request->failure->code; k++)
        answers[k] = OFL_ANSWER_HALT;
}

static bool is_in_use(const struct line *line, bool for_writes) {
    return line && ((for_writes ? line->writable : line->fresh) || line->guesses >> for_writes & 1);
}

// The lines in use behind this one, as far as they are at least half of all. Lanes that run side by side
// leave gaps near the front. A resident neighbour says nothing about how the memory beyond its range is used.
static uint32_t stretch_behind(const struct view *view, const struct line *from, int64_t step,
                               bool for_writes) {
    const struct frame *frames = view->pager->frames;
    uint32_t length = 0;
    uint32_t gaps = 0;
    uint32_t allowance = view->is_alone ? 0 : GAPS_AT_FRONT;
    while (length < MOST_LINES_AHEAD * AHEAD_DIVISOR && gaps <= smaller(length + allowance, 16 * allowance)) {
        const struct line *line = find_line(view, line_address(from) - (length + gaps + 1) * step);
        if (line && frames[line->frame].is_shared != frames[from->frame].is_shared)
            break;
        bool is_used = is_in_use(line, for_writes) && !(line->guesses >> for_writes & 1);
        length += is_used;
        gaps += !is_used;
    }
    return length;
}

// Guesses take at most half of the free frames, and only a lane on its own spills them.
static uint32_t frames_for_guesses(const struct view *view) {
    const struct pager *pager = view->pager;
    if (view->is_alone)
        return (pager->frame_count - pager->frames_used) / 2;
    return (pager->device_frames - pager->device_frames_used) / 2;
}

static void want_ahead(struct batch *batch, const struct line *from, int64_t step, bool for_writes) {
    struct view *view = batch->view;
    const struct frame *frames = view->pager->frames;
    if (is_in_use(find_line(view, line_address(from) + step), for_writes))
        return;
    // Only a loop that has been going down is read ahead downwards.
    if (step < 0 && !is_in_use(find_line(view, line_address(from) - step), for_writes))
        return;
    uint32_t behind = stretch_behind(view, from, step, for_writes);
    // Up to a point, a batch costs a GPU more than the lines in it.
    uint32_t cheap = view->pager->device->is_gpu ? smaller(behind - (behind != 0), CHEAP_LINES_AHEAD) : 0;
    uint32_t count = larger((behind + AHEAD_DIVISOR - 2) / AHEAD_DIVISOR, cheap);
    count = smaller(count, frames_for_guesses(view));
    for (uint32_t k = 1; k <= count; k++) {
        uint64_t address = line_address(from) + k * step;
        if ((resident_frame(view->pager, address) != NO_FRAME) != frames[from->frame].is_shared)
            return;
        struct line *line = line_for(view, address, view->pager->frame_count);
        if (!line)
            return;
        if (is_in_use(line, for_writes))
            continue;
        line->guesses |= 1 << for_writes;
        add_want(batch,
                 (struct want){.line = line, .pages = ALL_PAGES, .to_write = for_writes ? ALL_PAGES : 0});
    }
}

void view_read_ahead(struct view *view) {
    struct batch batch = {.view = view};
    if (view->used.count < 3 || view->request->failure->code)
        return;
    view_lock(view);
    for (uint32_t k = 0; k < view->missed.count; k++) {
        const struct line *line = &view->lines[view->missed.items[k] / 2];
        want_ahead(&batch, line, OFL_LINE_BYTES, view->missed.items[k] % 2);
        want_ahead(&batch, line, -OFL_LINE_BYTES, view->missed.items[k] % 2);
    }
    satisfy(&batch);
    view_unlock(view);
}

void view_prefetch(struct view *view, uint64_t address, uint32_t lines) {
    struct batch batch = {.view = view};
    view_lock(view);
    lines = smaller(lines, frames_for_guesses(view));
    for (uint32_t k = 0; k < lines; k++) {
        struct line *line = line_for(view, address + (uint64_t)k * OFL_LINE_BYTES, view->pager->frame_count);
        if (line)
            add_want(&batch, (struct want){.line = line, .pages = ALL_PAGES});
    }
    satisfy(&batch);
    view_unlock(view);
}
