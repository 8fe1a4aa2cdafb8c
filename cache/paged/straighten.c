// Moves neighbouring lines of a view into frames in a row, in a cache that grows.
//
// Such a cache is so small that many lines find their homes taken. An object that lies across a break then
// has no single lookup, and an array with one is no window.

#include "cache/paged/view.h"
#include "libofl/base/trace.h"

#include <stdlib.h>

// Lines that move are fetched again, and a launch should hardly notice.
enum { MOST_MOVED_LINES = 1024 };
// Until then more of the same rows may be coming. A view whose lines come and go waits longer each time.
enum { RUNS_AFTER_A_BREAK = 2, MOST_RUNS_AFTER_A_BREAK = 512 };

struct access {
    uint32_t number;
    page_set readable;
    page_set writable;
};

struct straightening {
    struct access lines[MOST_MOVED_LINES];
    uint32_t count;
};

static bool breaks_before(const struct view *view, uint32_t number) {
    const struct line *before = find_line(view, number - 1);
    const struct line *line = find_line(view, number);
    return before && line && before->frame + 1 != line->frame;
}

void note_new_line(struct view *view, const struct line *line) {
    if (view->pager->memory.guard &&
        (breaks_before(view, line->number) || breaks_before(view, line->number + 1)))
        view->runs_until_straightening = larger(view->runs_after_a_break, RUNS_AFTER_A_BREAK);
}

static void list_if_broken(const struct view *view, uint32_t first, uint32_t end,
                           struct straightening *work) {
    bool is_broken = false;
    for (uint32_t number = first + 1; number < end && end - first <= MOST_MOVED_LINES - work->count; number++)
        is_broken |= breaks_before(view, number);
    for (uint32_t number = first; number < end && is_broken; number++) {
        const struct line *line = find_line(view, number);
        if (line)
            work->lines[work->count++] = (struct access){number, line->readable, line->writable};
    }
}

static void list_broken_rows(struct view *view, struct straightening *work) {
    const struct index_list *lines = ordinary_lines(view);
    for (uint32_t first = 0, end; first < lines->count; first = end) {
        for (end = first + 1; end < lines->count && lines->items[end] == lines->items[end - 1] + 1;)
            end++;
        list_if_broken(view, lines->items[first], lines->items[end - 1] + 1, work);
    }
}

// Only an idle view is told when its lines move.
static void move_rows(struct view *view, const struct straightening *work) {
    struct pager *pager = view->pager;
    view->next = pager->idle;
    pager->idle = view;
    for (uint32_t first = 0, end; first < work->count; first = end) {
        for (end = first + 1;
             end < work->count && work->lines[end].number == work->lines[end - 1].number + 1;)
            end++;
        line_up_if_room(pager, work->lines[first].number, work->lines[end - 1].number + 1);
    }
    pager->idle = view->next;
}

static void grant_again(struct view *view, const struct straightening *work) {
    for (const struct access *had = work->lines; had < work->lines + work->count; had++) {
        const struct line *line = line_for(view, address_of(had->number), view->pager->device_frames);
        if (line && had->readable && !line->readable)
            add_want(view->pager,
                     (struct want){had->number, line->frame, had->readable, .to_write = had->writable});
    }
    grant_wants(view);
}

void straighten_rows(struct view *view) {
    if (!view->runs_until_straightening || --view->runs_until_straightening)
        return;
    int64_t start = trace_start();
    struct straightening *work = calloc(1, sizeof *work);
    if (work)
        list_broken_rows(view, work);
    if (work && work->count) {
        move_rows(view, work);
        grant_again(view, work);
        view->runs_until_straightening = 0;
        view->runs_after_a_break =
            clamp(4 * view->runs_after_a_break, 4 * RUNS_AFTER_A_BREAK, MOST_RUNS_AFTER_A_BREAK);
        trace_counted_span("cache", "straighten", start, "bytes", (uint64_t)work->count * OFL_LINE_BYTES);
    }
    free(work);
}
