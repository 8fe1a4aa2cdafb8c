// Gives a kernel windows on ordinary memory too, where its view has pages in a row that lie so in the frames.
//
// A lookup there could only hit, so long as the view loses nothing during the slice. That rules out kernels
// that acquire, and lanes whose lines may be evicted while they wait. Where the cache can be emptied within
// a slice, the windows keep their frames, so there they are given only while it has much room.

#include "cache/paged/view.h"
#include "libofl/device/backend.h"

#include <string.h>

void insert_window(struct window_list *list, struct ofl_window window) {
    uint32_t place = list->count;
    while (place && list->items[place - 1].end - list->items[place - 1].begin < window.end - window.begin)
        place--;
    if (place == OFL_WINDOWS)
        return;
    list->count = smaller(list->count + 1, OFL_WINDOWS);
    memmove(&list->items[place + 1], &list->items[place], (list->count - 1 - place) * sizeof window);
    list->items[place] = window;
}

// Where the pages that can be read end, from those that reach the end of this line on.
static uint64_t end_of_row(const struct view *view, const struct line *line) {
    while (runs_on(view, line, false)) {
        line = find_line(view, line->number + 1);
        if (line->readable != ALL_PAGES)
            return address_of(line->number) + (uint64_t)__builtin_ctz(~line->readable) * OFL_PAGE_BYTES;
    }
    return address_of(line->number + 1);
}

static void find_rows_from(struct view *view, const struct line *line) {
    const struct line *before = find_line(view, line->number - 1);
    uint64_t first = address_of(line->number);
    page_set pages = line->readable;
    for (uint32_t offset, bytes; take_page_run(&pages, &offset, &bytes);) {
        if (offset == 0 && before && runs_on(view, before, false))
            continue;
        uint64_t end = offset + bytes == OFL_LINE_BYTES ? end_of_row(view, line) : first + offset + bytes;
        insert_window(&view->rows,
                      (struct ofl_window){first + offset, end,
                                          .distance = (uint64_t)line->frame * OFL_LINE_BYTES - first});
    }
}

void add_granted_windows(struct view *view, struct window_list *list) {
    const struct pager *pager = view->pager;
    const struct kernel *kernel = view->request->kernel;
    bool must_keep = suspends_lanes(pager->device);
    view->kept_rows = 0;
    if (!kernel->traits.has_indexed_loads || kernel->host_calls.count || shares_words(kernel) ||
        view->is_alone || pager->checks_races ||
        (must_keep && pager->device_frames_used > pager->most_device_frames / 4))
        return;
    if (!view->knows_rows)
        view->rows.count = 0;
    for (uint32_t k = 0; k < view->used.count && !view->knows_rows; k++) {
        const struct line *line = find_line(view, view->used.items[k]);
        if (line && line->frame < pager->device_frames)
            find_rows_from(view, line);
    }
    view->knows_rows = true;
    for (uint32_t k = 0; k < view->rows.count && list->count < OFL_WINDOWS; k++)
        list->items[list->count++] = view->rows.items[k];
    view->kept_rows = must_keep ? view->rows.count : 0;
}
