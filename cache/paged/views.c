// A view from one run of its kernel to the next, and release and acquire: at host calls, and at the start and
// end of a run.
//
// Each kernel has a view of its own, so a launch checks only the pages that its kernel uses.
//
// A lane may be about to store through an entry that the host has just withdrawn. So a page counts as stored
// to until a moment when no lane of the run is running.

#include "cache/paged/stretches.h"
#include "cache/paged/view.h"
#include "libofl/base/deferred_signals.h"

#include <stdlib.h>

enum {
    MOST_VIEWS = 64, // unless more are running
    // Comparing a page with its twin costs about this many times less than a miss.
    LEAST_PATIENCE = 32,
    MOST_PATIENCE = 1 << 16,
    // So few are always worth comparing, or reading back.
    FEW_PAGES = 32,
    FEW_STORED_PAGES = 8,
    // A page that may be stored to, and has never changed, is looked at after so many runs.
    UNUSED_GRANT_RUNS = 4,
};

// NOLINTBEGIN(bugprone-macro-parentheses): `line` is a name being declared
#define FOR_LINES(line, lines)                                                       \
    for (const struct index_list *list = (lines); list; list = NULL)                 \
        for (const uint32_t *at = list->items; at < list->items + list->count; at++) \
            for (struct line *line = find_line(view, *at); line; line = NULL)
// NOLINTEND(bugprone-macro-parentheses)

void view_lock(struct view *view) {
    pager_lock_for_run(view->pager, view->request);
}

void view_unlock(struct view *view) {
    publish_entries(view);
    pager_unlock(view->pager);
}

struct view_buffers view_buffers(const struct view *view) {
    return (struct view_buffers){view->table.memory, view->pager->memory.memory, view->pager->spill.memory};
}

// Under OFL_CHECK=races, a page with stale bytes stays out of the table, so that each read of it is a
// request. So does a shared page until a lane has missed it, if that would close the gates.
static void apply_wants(struct view *view) {
    struct pager *pager = view->pager;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        struct line *line = find_line(view, want->number);
        if (!view->has_shared_pages && shares_words(view->request->kernel))
            want->readable &= ~want->shared;
        want->to_write = (want->to_write | line->writable) & want->writable & want->readable;
        page_set readable = want->readable & ~(pager->checks_races ? stale_pages(pager, want->frame) : 0);
        set_access(view, line, (line->readable & ~want->pages) | readable,
                   (line->writable & ~want->pages) | want->to_write);
        line->guesses = 0;
    }
    shadow_wants(pager);
    for (const struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count;
         want++) {
        struct frame *frame = &pager->frames[want->frame];
        frame->dirty |= want->to_write & (frame->resident | frame->bordering);
    }
    pager->wants.count = 0;
}

void grant_wants(struct view *view) {
    fetch_wants(view->pager, view->has_acquired ? SCOPE_ALL : SCOPE_ORDINARY);
    apply_wants(view);
}

// A hit leaves no trace, so a view cannot tell which of its pages are still in use. It forgets them all once
// checking them has cost as much as missing them again would. If most then come back, it waits longer next
// time.
static bool should_forget(struct view *view, uint64_t pages) {
    if (view->forgotten_pages)
        view->patience = clamp(2 * pages >= view->forgotten_pages ? 4 * view->patience : view->patience / 2,
                               LEAST_PATIENCE, MOST_PATIENCE);
    view->forgotten_pages = pages > FEW_PAGES && view->effort > pages * view->patience ? pages : 0;
    return view->forgotten_pages;
}

// Returns false, with no wants, if the view should forget its pages instead.
static bool want_granted(struct view *view) {
    struct pager *pager = view->pager;
    const struct kernel *kernel = view->request->kernel;
    bool never_compares = !kernel->host_calls.count && !shares_words(kernel);
    uint64_t pages = 0;
    view->used_at = pager->clock;
    FOR_LINES (line, ordinary_lines(view)) {
        page_set granted = line->readable | line->writable;
        struct frame *frame = &pager->frames[line->frame];
        frame->used_at = pager->clock;
        pages += count_pages(granted);
        if (granted & ~frame->held &&
            !(line->readable == ALL_PAGES && add_to_stretch(pager, frame, line->writable)))
            add_want(pager, (struct want){line->number, line->frame, .pages = granted,
                                          .spares_twin = never_compares && !line->stored});
    }
    if (should_forget(view, pages + (uint64_t)view->listed[LISTING_HELD] * OFL_LINE_PAGES))
        pager->wants.count = pager->stretches.count = 0;
    return !view->forgotten_pages;
}

// A line that has been missed again is needed, until the run's share shrinks. One that has not is the host's,
// until the share grows.
static void follow_share(struct view *view) {
    const struct cache_request *request = view->request;
    bool has_shrunk = request->begin > view->last_begin || request->end < view->last_end;
    bool has_grown = request->begin < view->last_begin || request->end > view->last_end;
    view->last_begin = request->begin;
    view->last_end = request->end;
    for (uint32_t k = 0; k < view->used.count && view->has_withdrawn && (has_shrunk || has_grown); k++) {
        struct line *line = find_line(view, view->used.items[k]);
        if (line && (line->readable ? has_shrunk : has_grown))
            line->was_withdrawn = false;
    }
}

// A run that is only a share of its loop has lines of other shares: from reading ahead, or from before a
// boundary moved. Those would cross at every launch. So a line that the host has changed loses its access
// once.
static void withdraw_hosts_lines(struct view *view) {
    const struct cache_request *request = view->request;
    const struct pager *pager = view->pager;
    if (request->end - request->begin == request->counts[0] * request->counts[1] * request->counts[2])
        return;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        const struct frame *frame = &pager->frames[want->frame];
        struct line *line = want->is_changed || want->is_rewritten ? find_line(view, want->number) : NULL;
        if (!line || line->was_withdrawn || frame->resident | frame->bordering)
            continue;
        view->has_withdrawn = line->was_withdrawn = true;
        want->pages = want->readable = line->stored = 0;
        set_access(view, line, 0, 0);
    }
}

static void want_stored(struct view *view) {
    FOR_LINES (line, ordinary_lines(view))
        if (line->stored & ~view->pager->frames[line->frame].held)
            add_want(view->pager, (struct want){line->number, line->frame, .pages = line->stored});
}

// Returns whether withdraw_unused_grants has some line to count.
static bool want_stored_at_end(struct view *view) {
    bool is_due = false;
    FOR_LINES (line, ordinary_lines(view)) {
        if (line->stored && line->stored & ~view->pager->frames[line->frame].held)
            add_want(view->pager, (struct want){line->number, line->frame, .pages = line->stored});
        line->stored = line->writable;
        is_due |= line->writable && line->writable_runs < UNUSED_GRANT_RUNS;
    }
    return is_due;
}

// Resident pages are written back when the program says, so they keep the mark for it.
static void mark_resident_lines(struct view *view) {
    struct pager *pager = view->pager;
    if (view->cleanings == pager->cleanings || !pager->range_count)
        return;
    FOR_LINES (line, &view->used) {
        struct frame *frame = &pager->frames[line->frame];
        frame->dirty |= line->stored & (frame->resident | frame->bordering);
    }
    view->cleanings = pager->cleanings;
}

// No lane may be running. Pages that were not written since the last release stop costing a transfer at each.
static void withdraw_unwritten_pages(struct view *view) {
    const struct span_list *spans = &view->pager->spans;
    uint64_t pages = 0;
    for (const struct span *span = spans->items; span < spans->items + spans->count; span++)
        pages += count_pages(pages_of(span->address, span->bytes));
    for (const struct span *span = spans->items;
         span < spans->items + spans->count && pages > FEW_STORED_PAGES; span++) {
        const struct frame *frame = &view->pager->frames[span->frame];
        struct line *line = find_line(view, frame->number);
        if (!line)
            continue;
        page_set unwritten = pages_of(span->address, span->bytes) & ~span->changed & ~frame->bordering;
        set_access(view, line, line->readable, line->writable & ~unwritten);
        line->stored &= ~unwritten;
    }
}

// Stores are granted by the line, and ahead of need. A page that is missed after this stays granted.
static void withdraw_unused_grants(struct view *view) {
    FOR_LINES (line, ordinary_lines(view)) {
        if (!line->writable || line->writable_runs == UNUSED_GRANT_RUNS ||
            ++line->writable_runs < UNUSED_GRANT_RUNS)
            continue;
        const struct frame *frame = &view->pager->frames[line->frame];
        line->stored = line->writable & (frame->written | frame->resident | frame->bordering);
        set_access(view, line, line->readable, line->stored);
    }
}

void release_pages(struct view *view) {
    struct pager *pager = view->pager;
    mark_resident_lines(view);
    want_stored(view);
    write_back_wants(pager, SCOPE_ORDINARY);
    if (view->is_paused)
        withdraw_unwritten_pages(view);
    want_ranges(pager, true);
    write_back_wants(pager, SCOPE_ALL);
}

void acquire_pages(struct view *view) {
    struct pager *pager = view->pager;
    forget_known_words(view);
    mappings_may_have_changed(&pager->mappings);
    view->has_acquired = true;
    want_ranges(pager, false);
    fetch_wants(pager, SCOPE_ALL);
    pager->wants.count = 0;
    if (!want_granted(view)) {
        FOR_LINES (line, ordinary_lines(view))
            set_access(view, line, 0, 0);
        view->effort = 0;
    }
    view->effort += fetch_wants(pager, SCOPE_ALL);
    apply_wants(view);
}

void view_release(struct view *view, uint32_t calls) {
    view_lock(view);
    view->is_paused = view->is_alone;
    view->host_calls += calls;
    bool is_released = view->has_gate && view->is_gate_open && calls;
    if (calls)
        close_gates(view->pager);
    if (!is_released)
        release_pages(view);
    view->is_paused = false;
    view_unlock(view);
    if (calls)
        release_signals(view);
}

void view_acquire(struct view *view, uint32_t calls) {
    if (calls == view->host_calls)
        hold_signals(view);
    view_lock(view);
    view->is_paused = view->is_alone;
    view->host_calls -= calls;
    acquire_pages(view);
    view->is_paused = false;
    view_unlock(view);
}

// No lane uses the block yet, so its bytes need no care. Pages that the view lacks are refreshed at their
// miss.
void view_renew(struct view *view, uint64_t address, uint64_t bytes) {
    struct pager *pager = view->pager;
    view_lock(view);
    mappings_may_have_changed(&pager->mappings);
    for (uint32_t number = number_of(address); address_of(number) < address + bytes; number++) {
        const struct line *line = find_line(view, number);
        if (line)
            add_spans_within(pager, &view->renewals, (struct span){.frame = line->frame},
                             (line->readable | line->writable) & ~pager->frames[line->frame].held, address,
                             address + bytes);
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
    // Whole blocks mostly lie in a row and cross together; their changed headers would cross one by one.
    move_spans(pager, MOTION_FETCH);
    view_unlock(view);
}

void empty_view(struct view *view) {
    mark_resident_lines(view);
    want_stored(view);
    prepare_merge(view->pager, view->request);
    write_back_wants(view->pager, SCOPE_ORDINARY);
    drop_lines(view);
}

static void unlink_view(struct view **list, const struct view *view) {
    while (*list != view)
        list = &(*list)->next;
    *list = view->next;
}

static void destroy_view(struct view *view) {
    view->pager->view_count--;
    destroy_tables(view);
    free(view->renewals.items);
    free(view);
}

void destroy_idle_views(struct pager *pager) {
    for (struct view *view; (view = pager->idle); destroy_view(view))
        pager->idle = view->next;
}

static struct view *create_view(struct pager *pager, const struct kernel *kernel) {
    struct view *view = allocate(sizeof *view, pager->failure);
    if (!view)
        return NULL;
    *view = (struct view){.pager = pager, .epoch = 1, .is_gate_open = true, .patience = LEAST_PATIENCE};
    view->table_entries = view_table_entries(pager->device, kernel, pager->table_entries);
    if (!create_tables(view)) {
        free(view);
        return NULL;
    }
    pager->view_count++;
    return view;
}

void reserve_view(struct pager *pager, const struct kernel *kernel) {
    struct view **link = &pager->idle;
    while (*link && (*link)->kernel != kernel)
        link = &(*link)->next;
    if (!*link && pager->view_count < MOST_VIEWS && (*link = create_view(pager, kernel)))
        (*link)->kernel = kernel;
}

// The kernel's own, or a new one, or the one that has been idle for longest.
static struct view *take_view(struct pager *pager, const struct kernel *kernel) {
    struct view *view = pager->idle;
    while (view && view->kernel != kernel && view->next)
        view = view->next;
    if (!view || (view->kernel != kernel && pager->view_count < MOST_VIEWS))
        return create_view(pager, kernel);
    unlink_view(&pager->idle, view);
    if (view->table_entries != view_table_entries(pager->device, kernel, pager->table_entries)) {
        destroy_view(view);
        return create_view(pager, kernel);
    }
    // The tables have room for half as many lines again as there are frames.
    if (view->kernel != kernel || view->evicted > pager->frame_count / 8 || pager->checks_races)
        drop_lines(view);
    return view;
}

struct view *view_open(struct cache_request *request, uint32_t lanes) {
    struct pager *pager = pager_enter(request);
    if (!pager)
        return NULL;
    struct view *view = take_view(pager, request->kernel);
    if (!view) {
        pager_unlock(pager);
        return NULL;
    }
    view->has_shared_pages &= view->kernel == request->kernel;
    view->kernel = request->kernel;
    view->request = request;
    view->is_alone = lanes == 1 && !request->kernel->traits.holds_addresses;
    view->has_acquired = false;
    view->window_count = 0;
    settle_places(view);
    straighten_rows(view);
    choose_gate(view);
    if (!want_granted(view))
        drop_lines(view);
    view->effort += fetch_wants(pager, SCOPE_ORDINARY);
    follow_share(view);
    withdraw_hosts_lines(view);
    apply_wants(view);
    mark_resident_lines(view);
    view->next = pager->running;
    pager->running = view;
    start_gate(view);
    view_unlock(view);
    return view;
}

// The entries that change here are sent when the view is next opened.
void view_close(struct view *view) {
    struct pager *pager = view->pager;
    view_lock(view);
    mark_resident_lines(view);
    bool has_new_grants = want_stored_at_end(view);
    prepare_merge(view->pager, view->request);
    unlink_view(&pager->running, view);
    view->next = pager->idle;
    pager->idle = view;
    write_back_or_hold(pager);
    if (view->is_alone)
        withdraw_unwritten_pages(view);
    else if (has_new_grants)
        withdraw_unused_grants(view);
    close_gates(pager);
    end_merge(pager);
    if (pager->frames_used > pager->device_frames_used)
        evict_from(pager, pager->device_frames);
    // Lanes that gave up, or were ended, may have left their claims behind.
    if (view->request->failure->code == OFL_ERROR_DEVICE)
        clear_claims(view);
    bool blocks_signals = view->runner.blocks_signals;
    view->runner.blocks_signals = false;
    view->request = NULL;
    pager_unlock(pager);
    if (blocks_signals)
        resume_signals();
}

// Misses evict what no run is using before it comes to this.
bool view_is_crowded(const struct view *view) {
    const struct pager *pager = view->pager;
    return pager->device_frames_used >= crowded_frames(pager) &&
           view->used.count - view->evicted > view->listed[LISTING_RESIDENT] + pager->device_frames / 8 + 16;
}

bool view_make_room(struct view *view, bool keeps_preloaded_ranges) {
    struct pager *pager = view->pager;
    if (!view_is_crowded(view))
        return false;
    view_lock(view);
    view->is_paused = true;
    empty_view(view);
    grant_kept_ranges(view, keeps_preloaded_ranges);
    evict_from(pager, 0);
    view->is_paused = false;
    view_unlock(view);
    return true;
}
