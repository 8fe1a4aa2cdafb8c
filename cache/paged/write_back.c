// Brings the host the device's writes.
//
// If the device is idle and many pages may have changed, it compares them with their shadows, and only the
// blocks that differ cross. Otherwise whole pages do. Either way the host stores just the bytes that differ
// from the twin, since its threads may be writing the others.

#include "cache/paged/view.h"
#include "libofl/base/trace.h"

#include <string.h>

// Fewer cross in less time than the two kernels take.
enum { LEAST_COMPARED_PAGES = 64 };
// Fewer transfers take less time than a kernel that gathers them.
enum { LEAST_GATHERED_TRANSFERS = 3 };
// A line in whose every page so many blocks have changed comes back whole for the next few times.
enum { DENSE_BLOCKS = 28, DENSE_RUNS = 7 };

// The pages of a want that the device could compare.
static page_set comparable(const struct pager *pager, const struct want *want, page_set pages) {
    const struct frame *frame = &pager->frames[want->frame];
    return want->frame < pager->device_frames && !frame->dense_runs
               ? pages & frame->present & ~frame->bordering & ~frame->blank
               : 0;
}

// A lane on its own pauses inside its kernel.
bool can_run_own_kernels(struct pager *pager) {
    for (const struct view *view = pager->running; view; view = view->next)
        if (!view->is_paused || view->is_alone)
            return false;
    return !pager->footprints && !pager->is_unsound &&
           changes_prepare(&pager->changes, pager->device, &pager->memory);
}

static bool can_compare(struct pager *pager, uint64_t pages) {
    return pages >= LEAST_COMPARED_PAGES && can_run_own_kernels(pager);
}

// Lists `unsure` of as many wants as there is room for, and moves on past them. Returns the number of pages.
static uint32_t list_pages(struct pager *pager, size_t *next) {
    uint32_t count = 0;
    for (; *next < pager->wants.count && count + OFL_LINE_PAGES <= MOST_COMPARED_PAGES; ++*next) {
        const struct want *want = &pager->wants.items[*next];
        page_set shadowed = pager->frames[want->frame].shadowed;
        for (uint32_t k = 0; want->unsure >> k; k++)
            if (want->unsure >> k & 1)
                pager->changes.pages[count++] = (struct page_changes){
                    want->frame * OFL_LINE_PAGES + k, .blocks = shadowed >> k & 1 ? 0 : UINT32_MAX};
    }
    return count;
}

static void note_shadowed(struct pager *pager) {
    for (const struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++)
        pager->frames[want->frame].shadowed |= want->unsure;
}

// A twin is copied, since lanes may be storing to the frame.
static void shadow_in_place(struct pager *pager) {
    for (const struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count;
         want++) {
        page_set pages = want->unsure;
        for (uint32_t offset, bytes; take_page_run(&pages, &offset, &bytes);)
            memcpy(pager->changes.shadows.host + (size_t)want->frame * OFL_LINE_BYTES + offset,
                   twin_of(pager, want->frame, offset), bytes);
    }
    note_shadowed(pager);
}

// While lanes run, a device can copy only if the host reaches its memory. Elsewhere the pages come back
// whole, once.
void shadow_wants(struct pager *pager) {
    uint64_t pages = 0;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        const struct frame *frame = &pager->frames[want->frame];
        want->unsure = comparable(
            pager, want, want->to_write & ~want->blank & ~frame->shadowed & ~frame->dirty & ~frame->held);
        pages += count_pages(want->unsure);
    }
    if (!can_compare(pager, pages)) {
        if (pages && pager->memory.host && changes_reserve(&pager->changes, pager->device, &pager->memory))
            shadow_in_place(pager);
        return;
    }
    int64_t start = trace_start();
    for (size_t next = 0; next < pager->wants.count;) {
        uint32_t count = list_pages(pager, &next);
        if (count)
            changes_compare(&pager->changes, &pager->threads.channels[0], &pager->memory, count, false);
    }
    note_shadowed(pager);
    trace_counted_span("cache", "shadow", start, "bytes", pages * OFL_PAGE_BYTES);
}

// Keeps only the pages that have changed, and adds a span for each. Returns the number of their blocks.
static uint32_t add_changed_spans(struct pager *pager, uint32_t *count) {
    struct page_changes *pages = pager->changes.pages;
    uint32_t changed = 0;
    uint32_t blocks = 0;
    for (uint32_t k = 0, dense = 0; k < *count; k++) {
        struct frame *own = &pager->frames[pages[k].page / OFL_LINE_PAGES];
        uint32_t page = pages[k].page % OFL_LINE_PAGES;
        bool is_dense = own->shadowed >> page & 1 && __builtin_popcount(pages[k].blocks) >= DENSE_BLOCKS;
        dense =
            is_dense && (!page || (k && pages[k - 1].page + 1 == pages[k].page)) ? (page ? dense : 0) + 1 : 0;
        own->dense_runs = dense == OFL_LINE_PAGES ? DENSE_RUNS + 1 : 0;
        if (!pages[k].blocks)
            continue;
        uint32_t frame = pages[k].page / OFL_LINE_PAGES;
        uint64_t offset = (uint64_t)(pages[k].page % OFL_LINE_PAGES) * OFL_PAGE_BYTES;
        add_span(pager, &pager->spans,
                 (struct span){address_of(pager->frames[frame].number) + offset, frame, OFL_PAGE_BYTES,
                               .blocks = pages[k].blocks, .first_block = blocks});
        pages[changed] = (struct page_changes){pages[k].page, pages[k].blocks, blocks};
        blocks += __builtin_popcount(pages[changed++].blocks);
    }
    *count = changed;
    return blocks;
}

// Pages that are known to have changed need not cross first.
static void hold_changed_pages(struct pager *pager, size_t first, size_t end, uint32_t count) {
    struct page_changes *pages = pager->changes.pages;
    for (uint32_t k = 0; k < count; k++) {
        struct frame *frame = &pager->frames[pages[k].page / OFL_LINE_PAGES];
        frame->to_hold |= pages[k].blocks ? frame->shadowed & 1 << pages[k].page % OFL_LINE_PAGES : 0;
    }
    hold_pages(pager, pager->wants.items + first, end - first);
    const struct want *want = pager->wants.items + first;
    for (uint32_t k = 0; k < count; k++) {
        while (want->frame != pages[k].page / OFL_LINE_PAGES)
            want++;
        pages[k].blocks = want->unsure >> pages[k].page % OFL_LINE_PAGES & 1 ? pages[k].blocks : 0;
    }
}

// The others are held once they have crossed, for the launches to come.
static void mark_changed_pages(struct pager *pager) {
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count; span++)
        pager->frames[span->frame].to_hold |= span->skips_twin ? 0 : span->changed;
}

static void write_back_changes(struct pager *pager, bool holds) {
    struct channel *channel = &pager->threads.channels[0];
    for (size_t next = 0; next < pager->wants.count;) {
        int64_t start = trace_start();
        size_t first = next;
        uint32_t count = list_pages(pager, &next);
        if (!count)
            continue;
        uint64_t bytes = (uint64_t)count * OFL_PAGE_BYTES;
        copy_threads_rouse(&pager->threads, bytes);
        changes_compare(&pager->changes, channel, &pager->memory, count, true);
        if (holds && channel->status == CL_SUCCESS)
            hold_changed_pages(pager, first, next, count);
        pager->spans.count = 0;
        uint32_t blocks = add_changed_spans(pager, &count);
        if (count && !changes_pack(&pager->changes, pager->device, channel, &pager->memory, count, blocks))
            for (size_t k = 0; k < pager->spans.count; k++)
                pager->spans.items[k].blocks = 0;
        pager->is_unsound |= channel->status != CL_SUCCESS;
        trace_counted_span("cache", "find changes", start, "bytes", bytes);
        move_spans(pager, MOTION_WRITE_BACK);
        if (holds)
            mark_changed_pages(pager);
    }
    note_shadowed(pager);
}

static void keep_changeable_pages(struct pager *pager, enum scope scope) {
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        struct frame *frame = &pager->frames[want->frame];
        want->pages &= ~held_pages(frame);
        want->pages &= frame->present & ~frame->blank & (scope == SCOPE_ALL ? ALL_PAGES : ~frame->resident);
    }
}

// Returns whether the device has compared `unsure` of the wants.
static bool write_back_compared(struct pager *pager, bool holds) {
    uint64_t pages = 0;
    for (struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++) {
        want->unsure = comparable(pager, want, want->pages);
        pages += count_pages(want->unsure);
    }
    if (!can_compare(pager, pages))
        return false;
    write_back_changes(pager, holds);
    return true;
}

static bool are_worth_gathering(const struct pager *pager) {
    size_t transfers = 0;
    uint32_t pages = 0;
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count;
         span++) {
        pages += count_pages(pages_of(span->address, span->bytes));
        if (pages > MOST_GATHERED_PAGES || span->frame >= pager->device_frames)
            return false;
        transfers += span == pager->spans.items || span[-1].address + span[-1].bytes != span->address;
    }
    return transfers >= LEAST_GATHERED_TRANSFERS && !pager->memory.host;
}

// A few words on the stack and the bytes beside each resident range would each be a transfer.
static void gather_spans(struct pager *pager) {
    if (!are_worth_gathering(pager) || !can_run_own_kernels(pager))
        return;
    uint32_t count = 0;
    uint32_t blocks = 0;
    for (struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count; span++) {
        uint64_t first = (twin_of(pager, span->frame, span->address) - pager->twins) / BLOCK_BYTES;
        uint64_t end = first + divide_up(span->address % BLOCK_BYTES + span->bytes, BLOCK_BYTES);
        span->is_gathered = true;
        span->first_block = blocks;
        for (uint32_t length; first < end; first += length, blocks += length) {
            length = smaller(end - first, BLOCKS_A_PAGE - first % BLOCKS_A_PAGE);
            uint32_t bits = UINT32_MAX >> (BLOCKS_A_PAGE - length) << first % BLOCKS_A_PAGE;
            pager->changes.pages[count++] = (struct page_changes){first / BLOCKS_A_PAGE, bits, blocks};
        }
    }
    changes_gather(&pager->changes, &pager->threads.channels[0], &pager->memory, count);
    pager->is_unsound |= pager->threads.channels[0].status != CL_SUCCESS;
}

static void write_back_rest(struct pager *pager, enum scope scope, bool compares) {
    struct want *end = pager->wants.items + pager->wants.count;
    pager->spans.count = 0;
    for (const struct want *want = pager->wants.items; want < end; want++) {
        struct frame *frame = &pager->frames[want->frame];
        // The next launch will not look at the twin.
        bool is_let_go = frame->rewrites == HABITUAL_REWRITES && !pager_has_runs(pager) &&
                         !(frame->resident | frame->bordering);
        add_spans(pager, (struct span){.frame = want->frame, .skips_twin = is_let_go},
                  want->pages & ~(compares ? want->unsure : 0), scope);
        page_set cleaned = want->pages & frame->dirty & (scope == SCOPE_ALL ? ALL_PAGES : ~frame->bordering);
        cleaned &= cleaned ? ~open_pages(pager, frame) : 0;
        frame->dirty &= ~cleaned;
        frame->present &= is_let_go ? ~want->pages : ALL_PAGES;
        pager->cleanings += (cleaned & (frame->resident | frame->bordering)) != 0;
    }
    gather_spans(pager);
    move_spans(pager, MOTION_WRITE_BACK);
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count; span++)
        if (span->changed != ALL_PAGES)
            pager->frames[span->frame].dense_runs = 0;
    for (const struct want *want = pager->wants.items; want < end; want++)
        pager->frames[want->frame].dense_runs -= pager->frames[want->frame].dense_runs != 0;
}

void write_back_wants(struct pager *pager, enum scope scope) {
    keep_changeable_pages(pager, scope);
    write_back_rest(pager, scope, write_back_compared(pager, false));
    pager->wants.count = 0;
}

void write_back_or_hold(struct pager *pager) {
    if (!may_hold(pager)) {
        write_back_wants(pager, SCOPE_ORDINARY);
        return;
    }
    keep_changeable_pages(pager, SCOPE_ORDINARY);
    // Building them later would bring the heap back.
    if (pager->wants.count)
        can_run_own_kernels(pager);
    hold_granted_pages(pager);
    write_back_rest(pager, SCOPE_ORDINARY, write_back_compared(pager, true));
    mark_changed_pages(pager);
    hold_pages(pager, pager->wants.items, pager->wants.count);
    pager->wants.count = 0;
}
