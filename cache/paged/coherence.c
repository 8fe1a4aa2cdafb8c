// Release and acquire: at host calls, and at the start and end of a run.
//
// A lane may be about to store through an entry that the host has just withdrawn. So a page stays dirty until
// a moment when no lane of the run is running.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"

enum {
    // Comparing a page with its twin costs about this many times less than a miss. So a view compares its
    // pages at each acquire, and after so many forgets them, to find out which are still in use.
    ACQUIRES_A_MISS = 32,
    // For so few pages, comparing at the next launch is cheaper than missing again.
    FEW_PAGES = 32,
    FEW_DIRTY_PAGES = 8,
};

static struct line *ordinary_line(const struct view *view, uint32_t k) {
    return &view->lines[view->ordinary.items[k]];
}

static struct line *active_line(const struct view *view, uint32_t k) {
    return &view->lines[view->active.items[k]];
}

static struct frame *frame_of(const struct view *view, const struct line *line) {
    return &view->pager->frames[line->frame];
}

static void add_outside_ranges(struct pager *pager, struct span span) {
    uint64_t end = span.address + span.bytes;
    while (span.address < end) {
        const struct range *range =
            pager->frames[span.frame].bordering ? range_after(pager, span.address) : NULL;
        while (range && !range->frames)
            range = range_after(pager, range->end);
        uint64_t stop = range ? clamp(range->begin, span.address, end) : end;
        span.bytes = stop - span.address;
        if (span.bytes)
            add_span(pager, &pager->spans, span);
        span.address = stop < end ? range->end : end;
    }
}

void add_ordinary_spans(struct pager *pager, const struct line *line, page_set pages, bool is_exact) {
    const struct frame *frame = &pager->frames[line->frame];
    struct span span = {.frame = line->frame, .is_exact = is_exact || frame->is_shared};
    pages &= frame->present & ~frame->resident;
    for (uint32_t offset; take_page_run(&pages, &offset, &span.bytes);) {
        span.address = line_address(line) + offset;
        add_outside_ranges(pager, span);
    }
}

page_set writable_pages(const struct line *line, page_set pages) {
    page_set writable = 0;
    uint32_t offset;
    uint32_t bytes;
    while (take_page_run(&pages, &offset, &bytes)) {
        uint64_t address = line_address(line) + offset;
        bool is_whole = can_write_host(address, bytes);
        for (uint64_t page = address; page < address + bytes; page += OFL_PAGE_BYTES)
            if (is_whole || (bytes > OFL_PAGE_BYTES && can_write_host(page, OFL_PAGE_BYTES)))
                writable |= page_of(page);
    }
    return writable;
}

static void invalidate(struct view *view, struct line *line, page_set pages) {
    line->fresh &= ~pages;
    line->kept &= ~pages;
    set_access(view, line, line->readable & ~pages, line->writable & ~pages);
}

// Reading stops at a hole. Pages beyond it may still be there, and a frame may hold writes to them, so they
// only wait to be refreshed again.
void forget_unreadable(struct view *view, enum motion motion) {
    struct span_list *spans = &view->pager->spans;
    for (const struct span *span = spans->items; span < spans->items + spans->count; span++) {
        uint64_t hole = span->address + span->readable_bytes;
        page_set missed = pages_of(hole, span->bytes - span->readable_bytes);
        if (!missed)
            continue;
        struct line *line = find_line(view, span->address);
        page_set lost = motion == MOTION_FETCH ? missed : page_of(hole);
        invalidate(view, line, missed);
        line->dirty &= ~lost;
        frame_of(view, line)->present &= ~lost;
    }
    spans->count = 0;
}

static uint32_t count_ordinary_pages(const struct view *view) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < view->ordinary.count; k++) {
        const struct line *line = ordinary_line(view, k);
        count += __builtin_popcount(line->fresh & ~frame_of(view, line)->resident);
    }
    return count;
}

// A page's protection may have changed as well as its bytes.
static void refresh_lines(struct view *view, bool lanes_may_run, bool spares_kept) {
    for (uint32_t k = 0; k < view->ordinary.count && !spares_kept; k++)
        activate_line(view, ordinary_line(view, k));
    for (uint32_t k = 0; k < view->active.count; k++) {
        struct line *line = active_line(view, k);
        page_set pages = line->fresh & ~frame_of(view, line)->resident & ~(spares_kept ? line->kept : 0);
        add_ordinary_spans(view->pager, line, pages, lanes_may_run && (line->dirty & pages));
        line->kept &= ~pages;
        page_set closed = line->writable & pages & ~writable_pages(line, line->writable & pages);
        set_access(view, line, line->readable, line->writable & ~closed);
    }
    move_spans(view->pager, MOTION_REFRESH);
    forget_unreadable(view, MOTION_REFRESH);
}

// Leaves the spans, for their results.
static void write_back(struct view *view, enum motion motion) {
    struct pager *pager = view->pager;
    for (uint32_t k = 0; k < view->active.count; k++)
        add_ordinary_spans(pager, active_line(view, k), active_line(view, k)->dirty, false);
    move_spans(pager, motion);
    if (pager->spans.count)
        outdate_views(view->pager, view);
}

// No lane may be running. Pages that were not written since the last release stop costing a transfer at each.
static void clean_unwritten_pages(struct view *view) {
    struct span_list *spans = &view->pager->spans;
    uint64_t bytes = total_bytes(spans);
    for (size_t k = 0; k < spans->count && bytes > FEW_DIRTY_PAGES * OFL_PAGE_BYTES; k++) {
        const struct span *span = &spans->items[k];
        struct line *line = find_line(view, span->address);
        page_set pages = pages_of(span->address, span->bytes) & ~frame_of(view, line)->bordering;
        if (span->has_changed)
            continue;
        set_access(view, line, line->readable, line->writable & ~pages);
        line->dirty &= ~pages;
    }
    spans->count = 0;
}

void view_release(struct view *view) {
    view_lock(view);
    write_back(view, MOTION_WRITE_BACK);
    if (view->is_alone)
        clean_unwritten_pages(view);
    view_unlock(view);
}

void view_acquire(struct view *view) {
    view_lock(view);
    outdate_views(view->pager, view);
    if (++view->acquires < ACQUIRES_A_MISS || count_ordinary_pages(view) <= FEW_PAGES) {
        refresh_lines(view, !view->is_alone, false);
    } else {
        view->acquires = 0;
        for (uint32_t k = 0; k < view->ordinary.count; k++)
            invalidate(view, ordinary_line(view, k), ~frame_of(view, ordinary_line(view, k))->resident);
    }
    view_unlock(view);
}

// No lane uses the block yet, so its bytes need no care. Pages that are not fresh will be refreshed anyway.
void view_renew(struct view *view, uint64_t address, uint64_t bytes) {
    struct pager *pager = view->pager;
    pager_lock(pager, view->request->failure, view->request->counters);
    for (uint64_t at = round_down(address, OFL_LINE_BYTES); at < address + bytes; at += OFL_LINE_BYTES) {
        const struct line *line = find_line(view, at);
        if (line)
            add_spans_within(pager, &view->renewals, (struct span){.address = at, .frame = line->frame},
                             line->fresh, address, address + bytes);
    }
    pager_unlock(pager);
}

void view_finish_renewals(struct view *view) {
    struct pager *pager = view->pager;
    if (!view->renewals.count)
        return;
    view_lock(view);
    for (size_t k = 0; k < view->renewals.count; k++)
        add_span(pager, &pager->spans, view->renewals.items[k]);
    view->renewals.count = 0;
    move_spans(pager, MOTION_REFRESH);
    view_unlock(view);
}

void evict_lines(struct view *view) {
    write_back(view, MOTION_EVICT);
    view->pager->spans.count = 0;
    drop_lines(view);
}

void begin_coherence(struct view *view) {
    struct pager *pager = view->pager;
    if (view->generation != pager->generation)
        drop_lines(view);
    view->generation = pager->generation;
    view->acquires = 0;
    refresh_lines(view, false, pager->keep_depth && !view->is_outdated);
    view->is_outdated = false;
    // Each page is compared with its twin when it is next read.
    for (uint32_t k = 0; k < view->used.count && pager->checks_races; k++) {
        struct line *line = &view->lines[view->used.items[k]];
        set_access(view, line, 0, line->writable);
    }
}

static void mark_stack_lines(void *context, uint64_t begin, uint64_t end) {
    struct view *view = context;
    for (uint32_t k = view->classified; k < view->ordinary.count; k++) {
        struct line *line = ordinary_line(view, k);
        line->is_stack |= line_address(line) < end && line_address(line) + OFL_LINE_BYTES > begin;
    }
}

// A kept page is refreshed before it is written again, since the host may have allocated it anew.
static void keep_lines(struct view *view) {
    if (view->classified < view->ordinary.count && !visit_thread_stacks(mark_stack_lines, view))
        mark_stack_lines(view, 0, UINT64_MAX);
    view->classified = view->ordinary.count;
    uint32_t still_active = 0;
    for (uint32_t k = 0; k < view->active.count; k++) {
        struct line *line = active_line(view, k);
        if (line->is_stack || frame_of(view, line)->is_shared) {
            view->active.items[still_active++] = view->active.items[k];
            continue;
        }
        set_access(view, line, line->readable, 0);
        line->dirty = 0;
        line->kept = line->fresh;
        line->is_active = false;
    }
    view->active.count = still_active;
}

// A few lines stay in the view. That cannot be seen, since the next run starts by acquiring them.
void end_coherence(struct view *view) {
    struct pager *pager = view->pager;
    const struct cache_request *request = view->request;
    // Lanes that gave up, or were ended, may have left their claims behind.
    bool may_have_claims = request->failure->code == OFL_ERROR_DEVICE;
    bool is_keeping = pager->keep_depth && !view_is_crowded(view);
    if (!is_keeping && (view->ordinary.count > FEW_PAGES || count_ordinary_pages(view) > FEW_PAGES)) {
        evict_lines(view);
    } else {
        write_back(view, MOTION_WRITE_BACK);
        clean_unwritten_pages(view);
    }
    if (is_keeping)
        keep_lines(view);
    if (may_have_claims)
        clear_claims(view);
}
