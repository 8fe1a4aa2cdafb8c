// Checks many tracked lines at once. Most of what a launch reads has not changed since the last, and taking
// each such line through fetch.c would cost more than asking Linux about them all.

#include "cache/paged/stretches.h"
#include "libofl/base/trace.h"

// Fewer are scanned before other threads could wake, or could even start if they are awake.
enum { LINES_WORTH_WAKING = 1024, LINES_WORTH_SHARING = 192 };
enum { LINES_WORTH_A_QUICK_LOOK = 16, MOST_STRETCHES_A_TASK = 8 };

struct stretch *start_stretch(struct pager *pager, uint32_t number) {
    struct stretch_list *list = &pager->stretches;
    if (!grow_list(&list->items, list->count, &list->capacity, sizeof *list->items, pager->failure))
        return NULL;
    list->items[list->count] = (struct stretch){.first = number};
    return &list->items[list->count++];
}

// The bits of one word for the lines that lie wholly between two addresses.
static uint64_t lines_inside(const struct stretch *stretch, uint32_t word, uint64_t begin, uint64_t end) {
    uint64_t base = address_of(stretch->first + word * STRETCH_WORD_BITS);
    uint64_t limit = base + address_of(STRETCH_WORD_BITS);
    uint64_t low = divide_up(clamp(begin, base, limit) - base, OFL_LINE_BYTES);
    uint64_t high = (clamp(end, base, limit) - base) / OFL_LINE_BYTES;
    return low < high ? UINT64_MAX >> (STRETCH_WORD_BITS - (high - low)) << low : 0;
}

static void find_allowed(struct pager *pager, struct stretch *stretch, struct mapping *mapping) {
    for (uint64_t at = address_of(stretch->first); at < address_of(stretch->end); at = mapping->end) {
        if (at >= mapping->end || at < mapping->begin) {
            *mapping = mapping_from(&pager->mappings, at);
            mapping->can_read =
                mapping->can_read && !tracker_has_rival(&pager->tracker, larger(at, mapping->begin));
        }
        for (uint32_t k = 0; k < STRETCH_WORDS && mapping->can_read && is_plain(mapping); k++)
            stretch->allowed[k] |= lines_inside(stretch, k, mapping->begin, mapping->end) &
                                   (mapping->can_write ? UINT64_MAX : ~stretch->written[k]);
    }
}

static void clear_unchanged(void *context, uint64_t begin, uint64_t end) {
    struct stretch *stretch = context;
    for (uint32_t k = 0; k < STRETCH_WORDS; k++)
        stretch->lines[k] &= ~(lines_inside(stretch, k, begin, end) & stretch->allowed[k]);
}

static bool has_gap(const struct stretch *stretch) {
    uint32_t lines = 0;
    for (uint32_t k = 0; k < STRETCH_WORDS; k++)
        lines += __builtin_popcountll(stretch->lines[k]);
    return lines < stretch->end - stretch->first;
}

// A gap is likely to have changed, and only `allowed` can vouch that the lines are still mapped.
static void scan_row(const struct pager *pager, struct stretch *first, struct stretch *last) {
    bool is_unchanged =
        last->end - first->first >= LINES_WORTH_A_QUICK_LOOK && !has_gap(first) &&
        !pager->mappings.is_presumed &&
        tracker_is_unchanged(&pager->tracker, address_of(first->first), address_of(last->end));
    for (struct stretch *stretch = first; stretch <= last; stretch++) {
        if (is_unchanged)
            clear_unchanged(stretch, address_of(stretch->first), address_of(stretch->end));
        else
            tracker_visit_unchanged(&pager->tracker, address_of(stretch->first), address_of(stretch->end),
                                    clear_unchanged, stretch);
    }
}

static void scan_stretches(const struct pager *pager, struct stretch *first, const struct stretch *end) {
    for (struct stretch *last; first < end; first = last + 1) {
        last = first;
        while (last + 1 < end && last[1].first == last->end && !has_gap(last) && !has_gap(last + 1))
            last++;
        scan_row(pager, first, last);
    }
}

// Threads' system calls queue for the process's locks, so each should make few.
static size_t stretches_a_task(const struct pager *pager) {
    return smaller(divide_up(pager->stretches.count, pager->threads.size), MOST_STRETCHES_A_TASK);
}

static void scan_some(void *context, struct channel *channel, size_t index) {
    (void)channel;
    const struct pager *pager = context;
    const struct stretch_list *list = &pager->stretches;
    size_t count = stretches_a_task(pager);
    scan_stretches(pager, list->items + index * count,
                   list->items + smaller((index + 1) * count, list->count));
}

static void want_remaining(struct pager *pager, const struct stretch *stretch) {
    for (uint32_t k = 0; k < STRETCH_WORDS; k++) {
        for (uint64_t left = stretch->lines[k]; left; left &= left - 1) {
            uint32_t number = stretch->first + k * STRETCH_WORD_BITS + __builtin_ctzll(left);
            add_want(pager, (struct want){number, find_frame(pager, number), .pages = ALL_PAGES});
        }
    }
}

uint64_t check_stretches(struct pager *pager) {
    struct stretch_list *list = &pager->stretches;
    if (!list->count)
        return 0;
    int64_t start = trace_start();
    struct mapping mapping = {0};
    uint64_t lines = 0;
    for (size_t k = 0; k < list->count; k++) {
        find_allowed(pager, &list->items[k], &mapping);
        lines += list->items[k].end - list->items[k].first;
    }
    bool is_shared = lines >= LINES_WORTH_WAKING ||
                     (lines >= LINES_WORTH_SHARING && copy_threads_would_be_awake(&pager->threads));
    if (is_shared)
        copy_threads_run(&pager->threads, scan_some, pager, divide_up(list->count, stretches_a_task(pager)));
    else
        scan_stretches(pager, list->items, list->items + list->count);
    for (size_t k = 0; k < list->count; k++)
        want_remaining(pager, &list->items[k]);
    list->count = 0;
    trace_counted_span("cache", "scan", start, "bytes", lines * OFL_LINE_BYTES);
    return lines * OFL_LINE_PAGES;
}
