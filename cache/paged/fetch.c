// Brings pages up to date on the device:
//
//   1. ask Linux what the program may do with them
//   2. of the pages that the frames have, pass over those that tracking shows to be unchanged
//   3. forget the lines that have changed all over
//   4. start to track the pages that have long been quiet
//   5. compare the rest with their twins, and send what differs
//   6. send the pages that the frames lack

#include "cache/paged/stretches.h"
#include "libofl/base/trace.h"
#include "libofl/device/pinned_pages.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Fewer are as quick to compare.
    LEAST_TRACKED_PAGES = 16,
    // Comparing so many takes about as long as starting to track any.
    PAGES_WORTH_A_START = 200,
    SCANS_A_COMPARISON = 8, // of one page, in effort
};

void add_want(struct pager *pager, struct want want) {
    struct want_list *wants = &pager->wants;
    if (wants->count < wants->capacity ||
        grow_list(&wants->items, wants->count, &wants->capacity, sizeof want, pager->failure))
        wants->items[wants->count++] = want;
    else
        pager->is_unsound = true;
}

static int compare_numbers(const void *a, const void *b) {
    uint32_t first = ((const struct want *)a)->number;
    uint32_t second = ((const struct want *)b)->number;
    return (first > second) - (first < second);
}

static void sort_wants(struct want_list *wants) {
    size_t kept = 1;
    while (kept < wants->count && wants->items[kept - 1].number < wants->items[kept].number)
        kept++;
    if (kept >= wants->count)
        return;
    qsort(wants->items, wants->count, sizeof *wants->items, compare_numbers);
    struct want *last = wants->items;
    for (const struct want *want = last + 1; want < wants->items + wants->count; want++) {
        if (want->number != last->number) {
            *++last = *want;
            continue;
        }
        last->blank = (last->blank & ~want->pages) | (want->blank & ~last->pages);
        last->pages |= want->pages;
        last->to_write |= want->to_write;
        last->checked &= want->checked;
        last->spares_twin &= want->spares_twin;
    }
    wants->count = last + 1 - wants->items;
}

// Memory that has several addresses is cached under one of them.
static page_set canonical_pages(struct pager *pager, const struct mapping *mapping, uint32_t number,
                                page_set pages) {
    for (uint64_t at = address_of(number); at < address_of(number) + OFL_LINE_BYTES; at += OFL_PAGE_BYTES)
        if (pages & page_of(at) && canonical_address(&pager->mappings, mapping, at) != at)
            pages &= ~page_of(at);
    return pages;
}

static struct frame *frame_of(const struct pager *pager, const struct want *want) {
    return &pager->frames[want->frame];
}

static void find_permissions(struct pager *pager) {
    struct mapping mapping = {0};
    bool is_aliased = false;
    uint64_t asked_until = 0;
    bool has_rival = false;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        want->readable = want->writable = want->plain = want->shared = want->unsure = 0;
        for (page_set left = want->pages; left;) {
            uint64_t address = address_of(want->number) + (uint64_t)__builtin_ctz(left) * OFL_PAGE_BYTES;
            if (address >= mapping.end) {
                mapping = mapping_from(&pager->mappings, address);
                is_aliased = has_alias(&pager->mappings, &mapping);
            }
            page_set pages = left & pages_between(want->number, mapping.begin, mapping.end);
            left &= ~pages_between(want->number, 0, mapping.end);
            if (pages & frame_of(pager, want)->tracked && mapping.end > asked_until) {
                asked_until = mapping.end;
                has_rival = tracker_has_rival(&pager->tracker, larger(address, mapping.begin));
            }
            frame_of(pager, want)->tracked &= has_rival ? ~pages : ALL_PAGES;
            if (is_aliased)
                pages = canonical_pages(pager, &mapping, want->number, pages);
            want->readable |= mapping.can_read ? pages : 0;
            want->writable |= mapping.can_write ? pages : 0;
            want->plain |= is_plain(&mapping) ? pages : 0;
            want->shared |= mapping.is_shared ? pages : 0;
        }
        want->is_touched &= !pager->mappings.is_presumed;
    }
}

// Returns the number of pages that are unsure but tracked.
static uint64_t find_unsure(struct pager *pager, enum scope scope) {
    uint64_t tracked = 0;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        struct frame *frame = frame_of(pager, want);
        page_set held = held_pages(frame);
        frame->used_at = pager->clock;
        want->blank &= ~held;
        frame->tracked &= ~(want->pages & ~(want->plain & want->readable));
        want->unsure = want->readable & frame->present & ~(want->blank | want->checked | frame->blank | held);
        if (scope == SCOPE_ORDINARY)
            want->unsure &= ~frame->resident;
        tracked += count_pages(want->unsure & frame->tracked);
    }
    return tracked;
}

// The wants of one task, from the first that the last unchanged run may not have covered.
struct cursor {
    const struct pager *pager;
    struct want *want;
    struct want *end;
};

static struct cursor task_wants(const struct pager *pager, size_t index) {
    struct want *wants = pager->wants.items;
    return (struct cursor){pager, wants + index * LINES_A_TASK,
                           wants + smaller((index + 1) * LINES_A_TASK, pager->wants.count)};
}

static void note_unchanged(void *context, uint64_t begin, uint64_t end) {
    struct cursor *cursor = context;
    while (cursor->want < cursor->end && cursor->want->number < number_of(begin))
        cursor->want++;
    for (struct want *want = cursor->want; want < cursor->end && address_of(want->number) < end; want++)
        want->unsure &= ~(pages_between(want->number, begin, end) & frame_of(cursor->pager, want)->tracked);
}

static void scan_some(void *context, struct channel *channel, size_t index) {
    (void)channel;
    const struct pager *pager = context;
    struct cursor all = task_wants(pager, index);
    for (struct want *first = all.want, *last; first < all.end; first = last + 1) {
        last = first;
        if (!(first->unsure & frame_of(pager, first)->tracked))
            continue;
        for (struct want *next = first + 1;
             next < all.end && next->number - last->number <= LONGEST_SCANNED_GAP; next++)
            if (next->unsure & frame_of(pager, next)->tracked)
                last = next;
        struct cursor some = {pager, first, last + 1};
        tracker_visit_unchanged(&pager->tracker, address_of(first->number), address_of(last->number + 1),
                                note_unchanged, &some);
        for (struct want *want = first; want <= last; want++) {
            struct frame *frame = frame_of(pager, want);
            for (uint32_t k = 0; k < QUIET_CHECKS; k++)
                frame->quiet[k] &= ~(frame->tracked & want->unsure);
            frame->tracked &= ~want->unsure;
        }
    }
}

// A page that is partly resident is only partly compared.
static page_set worth_tracking(const struct pager *pager, const struct want *want) {
    const struct frame *frame = frame_of(pager, want);
    return want->unsure & want->plain & frame->quiet[QUIET_CHECKS - 1] &
           ~(frame->bordering | frame->restless[0] | frame->restless[1]);
}

// Before Linux 6.13, pages that mremap moved here may bring the protection that they had elsewhere.
static void forget_tracking(struct pager *pager, const struct mapping *mapping) {
    uint64_t lines = divide_up(mapping->end, OFL_LINE_BYTES) - number_of(mapping->begin);
    for (uint32_t k = 0; k < smaller(lines, pager->frame_count); k++) {
        uint32_t frame = lines < pager->frame_count ? find_frame(pager, number_of(mapping->begin) + k) : k;
        if (frame != NO_FRAME && pager->frames[frame].tracked)
            pager->frames[frame].tracked &=
                ~pages_between(pager->frames[frame].number, mapping->begin, mapping->end);
    }
}

// Pages of a mapping that cannot be added, as when the program has a userfaultfd of its own, are not plain.
static void add_mappings(struct pager *pager) {
    struct mapping mapping = {0};
    bool is_added = false;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        for (page_set left = worth_tracking(pager, want); left;) {
            uint64_t address = address_of(want->number) + (uint64_t)__builtin_ctz(left) * OFL_PAGE_BYTES;
            if (address >= mapping.end) {
                mapping = mapping_from(&pager->mappings, address);
                is_added = mapping.begin <= address && is_plain(&mapping);
                if (is_added && !tracker_has(&pager->tracker, address))
                    forget_tracking(pager, &mapping);
                is_added = is_added && tracker_add(&pager->tracker, &mapping);
            }
            page_set pages = left & pages_between(want->number, 0, mapping.end);
            left &= ~pages;
            want->plain &= is_added ? ALL_PAGES : ~pages;
            frame_of(pager, want)->quiet[QUIET_CHECKS - 1] &= is_added ? ALL_PAGES : ~pages;
        }
    }
}

static void protect_run(const struct pager *pager, struct want *last, uint64_t begin, uint64_t end) {
    if (begin == end || !tracker_protect(&pager->tracker, begin, end))
        return;
    for (struct want *want = last - (last->number - number_of(begin)); want <= last; want++)
        frame_of(pager, want)->tracked |= pages_between(want->number, begin, end);
}

static void protect_some(void *context, struct channel *channel, size_t index) {
    (void)channel;
    const struct pager *pager = context;
    struct cursor all = task_wants(pager, index);
    struct want *last = NULL;
    uint64_t begin = 0;
    uint64_t end = 0;
    for (struct want *want = all.want; want < all.end; want++) {
        page_set pages = worth_tracking(pager, want);
        for (uint32_t offset, bytes; take_page_run(&pages, &offset, &bytes); last = want) {
            if (address_of(want->number) + offset != end) {
                protect_run(pager, last, begin, end);
                begin = address_of(want->number) + offset;
            }
            end = address_of(want->number) + offset + bytes;
        }
    }
    protect_run(pager, last, begin, end);
}

void run_on_wants(struct pager *pager, copy_task *task, const char *name, uint64_t pages) {
    int64_t start = trace_start();
    copy_threads_run(&pager->threads, task, pager, divide_up(pager->wants.count, LINES_A_TASK));
    trace_counted_span("cache", name, start, "bytes", pages * OFL_PAGE_BYTES);
}

// A page that has been lent to a device is written unseen. Lending it counts as a store, so only new
// protection is unsafe. Another thread may be lending it now, so the question comes after the protection.
static void start_tracking(struct pager *pager) {
    uint64_t pages = 0;
    for (const struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++)
        pages += want->unsure ? count_pages(worth_tracking(pager, want)) : 0;
    pager->quiet_comparisons += pages;
    if (pages < LEAST_TRACKED_PAGES || pager->quiet_comparisons < PAGES_WORTH_A_START)
        return;
    pager->quiet_comparisons = 0;
    add_mappings(pager);
    run_on_wants(pager, protect_some, "protect", pages);
    const char *means = has_io_rings(&pager->mappings) ? "io_uring or AIO" : means_to_pin_pages();
    if (!means)
        return;
    pager->may_lend_pages = true;
    if (pager->is_profiled)
        note("pages are compared and not tracked from now on, since the process may use %s", means);
    for (size_t k = 0; k < pager->wants.count; k++)
        frame_of(pager, &pager->wants.items[k])->tracked &= ~pager->wants.items[k].unsure;
}

// Both lists are in order of address.
static struct want *want_of(struct want *from, const struct span *span) {
    while (from->frame != span->frame)
        from++;
    return from;
}

// The bytes beside a resident range come back at the end of every run.
static page_set unsettled_pages(const struct frame *frame, enum scope scope) {
    return frame->dirty & (scope == SCOPE_ORDINARY ? ~frame->bordering : ALL_PAGES);
}

// Lines' spells end at different times, so that no one launch protects them all.
static void count_check(struct frame *frame, page_set pages) {
    for (uint32_t k = QUIET_CHECKS - 1; k > 0; k--)
        frame->quiet[k] |= frame->quiet[k - 1] & pages;
    frame->quiet[0] |= pages;
    if ((++frame->checks + frame->number) % RESTLESS_CHECKS)
        return;
    frame->restless[1] = frame->restless[0];
    frame->restless[0] = 0;
}

// Returns the number of pages that it compared.
static uint64_t refresh(struct pager *pager, enum scope scope) {
    uint64_t compared = 0;
    pager->spans.count = 0;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        if (!want->unsure)
            continue;
        struct frame *frame = frame_of(pager, want);
        page_set exact = want->unsure & (unsettled_pages(frame, scope) | open_pages(pager, frame));
        add_spans(pager, (struct span){.frame = want->frame, .is_exact = exact}, want->unsure, scope);
        count_check(frame, want->unsure);
        compared += count_pages(want->unsure);
    }
    move_spans(pager, MOTION_REFRESH);
    struct want *want = pager->wants.items;
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count;
         span++) {
        want = want_of(want, span);
        struct frame *frame = frame_of(pager, want);
        want->readable &= ~span->missing;
        want->is_changed |= span->changed != 0;
        frame->tracked &= ~span->missing;
    }
    return compared;
}

// A page that is fetched counts as quiet, so it is tracked from its second use on.
static void fetch_absent(struct pager *pager) {
    pager->spans.count = 0;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        struct frame *frame = frame_of(pager, want);
        page_set absent = want->readable & ~frame->present & ~want->blank & ~frame->blank;
        frame->shadowed &= ~absent;
        frame->is_unread &= !(want->pages & ~want->blank);
        if (!absent)
            continue;
        bool skips_twin = want->spares_twin && frame->rewrites == HABITUAL_REWRITES;
        add_spans(pager,
                  (struct span){.frame = want->frame, .skips_twin = skips_twin, .is_steady = is_steady(want)},
                  absent, SCOPE_ALL);
        for (uint32_t k = 0; k < QUIET_CHECKS && !frame->rewrites; k++)
            frame->quiet[k] |= absent;
    }
    move_spans(pager, MOTION_FETCH);
    struct want *want = pager->wants.items;
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count;
         span++) {
        want = want_of(want, span);
        want->readable &= ~span->missing;
        if (!span->skips_twin)
            frame_of(pager, want)->present |= pages_of(span->address, span->bytes) & ~span->missing;
    }
    pager->spans.count = 0;
}

uint64_t fetch_wants(struct pager *pager, enum scope scope) {
    uint64_t scanned = check_stretches(pager);
    if (!pager->wants.count)
        return scanned / SCANS_A_COMPARISON;
    expect_rewrites(pager);
    sort_wants(&pager->wants);
    find_permissions(pager);
    uint64_t tracked = find_unsure(pager, scope);
    if (tracked)
        run_on_wants(pager, scan_some, "scan", tracked);
    uint64_t compared = find_rewritten(pager);
    if (pager->tracker.is_on && !pager->may_lend_pages)
        start_tracking(pager);
    compared += refresh(pager, scope);
    fetch_absent(pager);
    return compared + (scanned + tracked) / SCANS_A_COMPARISON;
}
