// Brings the pieces of a kernel with no lookups up to date, and brings back what it writes.

#include "cache/paged/lookup_free.h"
#include "cache/paged/stretches.h"
#include "cache/paged/view.h"
#include "cache/ranges/extents.h"

// Less is not worth the difference that it makes to a launch that fails.
#define LEAST_OVERWRITTEN_BYTES (128 * KIB)

// NOLINTBEGIN(bugprone-macro-parentheses): each declares a name
#define FOR_PIECES(piece, footprint)                                                                        \
    for (struct piece *piece = (footprint)->pieces; piece < (footprint)->pieces + (footprint)->piece_count; \
         piece++)
#define FOR_LINES(number, begin, end) \
    for (uint32_t number = number_of(begin); address_of(number) < (end); number++)
// NOLINTEND(bugprone-macro-parentheses)

static struct resident_range *range_around(const struct pager *pager, uint64_t begin, uint64_t end) {
    struct resident_range *range = range_in(pager, begin, end);
    return range && range->first_frame != NO_FRAME && range->begin <= begin && end <= range->end ? range
                                                                                                 : NULL;
}

static bool are_worth_sending(struct footprint *footprint, struct extent *extents, uint32_t count) {
    uint64_t bytes[KERNEL_MOST_RANGES];
    footprint->merged_bytes = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (extents[k].end >> OFL_ADDRESS_BITS)
            return false;
        bool is_there = range_around(footprint->pager, extents[k].begin, extents[k].end);
        if (extents[k].is_atomic && !is_there &&
            !(footprint->merged_bytes = merged_bytes(footprint->pager, footprint->request)))
            return false;
        bytes[k] = is_there ? 0 : extents[k].end - extents[k].begin;
    }
    return (uint32_t)__builtin_popcount(choose_extents(footprint->request, extents, bytes, count)) == count;
}

static void add_to_piece(struct piece *piece, const struct extent *extent) {
    piece->end = larger(piece->end, extent->end);
    piece->is_read |= extent->is_read;
    if (extent->sure_end - extent->sure_begin > piece->sure_end - piece->sure_begin) {
        piece->sure_begin = extent->sure_begin;
        piece->sure_end = extent->sure_end;
    }
    if (!extent->is_written)
        return;
    bool is_first = !piece->written_end;
    piece->is_overwritten =
        is_first && extent->is_overwritten && extent->end - extent->begin >= LEAST_OVERWRITTEN_BYTES;
    piece->written_begin = is_first ? extent->begin : piece->written_begin;
    piece->written_end = larger(piece->written_end, extent->end);
}

static void form_pieces(struct footprint *footprint, struct extent *extents, uint32_t count) {
    struct extent *sorted[KERNEL_MOST_RANGES];
    count = sort_extents(extents, count, UINT32_MAX, sorted);
    footprint->piece_count = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (!footprint->piece_count || sorted[k]->begin >= footprint->pieces[footprint->piece_count - 1].end)
            footprint->pieces[footprint->piece_count++] = (struct piece){.begin = sorted[k]->begin};
        add_to_piece(&footprint->pieces[footprint->piece_count - 1], sorted[k]);
    }
}

static uint32_t end_line(const struct piece *piece) {
    return divide_up(piece->end, OFL_LINE_BYTES);
}

static bool line_up_pieces(struct footprint *footprint) {
    for (uint32_t first = 0, last = 0; first < footprint->piece_count; first = ++last) {
        // Pieces that share a line must share a row.
        while (last + 1 < footprint->piece_count && !footprint->pieces[last].is_resident &&
               !footprint->pieces[last + 1].is_resident &&
               number_of(footprint->pieces[last + 1].begin) < end_line(&footprint->pieces[last]))
            last++;
        if (!footprint->pieces[first].is_resident &&
            line_up(footprint->pager, number_of(footprint->pieces[first].begin),
                    end_line(&footprint->pieces[last])) == NO_FRAME)
            return false;
    }
    return true;
}

// Returns false if the kernel cannot use some piece as it is.
static bool find_resident_pieces(struct footprint *footprint) {
    FOR_PIECES (piece, footprint) {
        const struct resident_range *range = range_around(footprint->pager, piece->begin, piece->end);
        if (range && piece->written_end && !range->is_writable)
            return false;
        piece->is_resident = range;
    }
    return true;
}

static bool find_frames(struct footprint *footprint) {
    uint64_t lacking = 0;
    FOR_PIECES (piece, footprint)
        lacking +=
            piece->is_resident ? 0 : keep_lines(footprint->pager, number_of(piece->begin), end_line(piece));
    return make_room(footprint->pager, lacking) && line_up_pieces(footprint);
}

// Pages that the device has changed before, or that another run may be using, are treated as any other.
static page_set overwritten_pages(const struct pager *pager, const struct piece *piece,
                                  const struct frame *frame) {
    if (!piece->may_be_blank || is_in_use(pager, frame))
        return 0;
    return pages_inside(frame->number, piece->written_begin, piece->written_end) &
           ~(frame->dirty | frame->resident | frame->bordering);
}

static void want_line(struct footprint *footprint, const struct piece *piece, const struct frame *frame) {
    struct pager *pager = footprint->pager;
    page_set pages = pages_between(frame->number, piece->begin, piece->end);
    page_set to_write = pages_between(frame->number, piece->written_begin, piece->written_end);
    page_set overwritten = overwritten_pages(pager, piece, frame);
    bool is_touched = footprint->request->is_blocking &&
                      pages_inside(frame->number, piece->sure_begin, piece->sure_end) == ALL_PAGES;
    footprint->has_results |= to_write & ~frame->held;
    if (pages & ~frame->held)
        add_want(pager, (struct want){frame->number, frame - pager->frames, pages, to_write,
                                      piece->is_read ? 0 : overwritten,
                                      .spares_twin = !to_write || overwritten == ALL_PAGES,
                                      .is_touched = is_touched});
}

// Returns false unless its lines have frames in a row. Most launches have nothing to do but this pass.
static bool want_piece(struct footprint *footprint, struct piece *piece) {
    struct pager *pager = footprint->pager;
    // Nothing tells which bytes a cancelled run has written, and sums need their twins.
    piece->may_be_blank =
        piece->is_overwritten && footprint->request->is_blocking && !footprint->merged_bytes;
    uint32_t first = number_of(piece->begin);
    uint32_t end = end_line(piece);
    uint64_t index = find_frame(pager, first);
    if (!first || index + (end - first) > pager->device_frames)
        return false;
    struct frame *frame = &pager->frames[index];
    for (uint32_t number = first; number < end; number++, frame++) {
        if (frame->number != number)
            return false;
        frame->used_at = pager->clock;
        if (frame->held == ALL_PAGES)
            continue;
        bool is_only_read =
            number != first && number + 1 != end &&
            (address_of(number) >= piece->written_end || address_of(number + 1) <= piece->written_begin);
        if (!is_only_read || !add_to_stretch(pager, frame, 0))
            want_line(footprint, piece, frame);
    }
    return true;
}

static bool want_pieces(struct footprint *footprint) {
    footprint->has_results = false;
    footprint->returns = footprint->pager->returns;
    FOR_PIECES (piece, footprint) {
        if (!piece->is_resident && !want_piece(footprint, piece)) {
            footprint->pager->wants.count = footprint->pager->stretches.count = 0;
            return false;
        }
    }
    return true;
}

// Returns whether the host allows all that the kernel may do.
static bool send_pieces(struct footprint *footprint) {
    struct pager *pager = footprint->pager;
    // A later row may take an earlier one along, but not all of it, so the second try can fail too.
    if (!want_pieces(footprint) && !(find_frames(footprint) && want_pieces(footprint)))
        return false;
    fetch_wants(pager, SCOPE_ORDINARY);
    const struct want *end = pager->wants.items + pager->wants.count;
    for (const struct want *want = pager->wants.items; want < end; want++)
        if ((want->pages & ~want->readable) | (want->to_write & ~want->writable))
            return false;
    shadow_wants(pager);
    uint64_t written_pages = 0;
    for (const struct want *want = pager->wants.items; want < end; want++) {
        struct frame *frame = &pager->frames[want->frame];
        frame->blank |= want->blank | (want->spares_twin ? want->to_write & ~frame->present : 0);
        frame->dirty |= want->to_write & (frame->resident | frame->bordering);
        written_pages += count_pages(want->to_write);
    }
    copy_threads_rouse(&pager->threads, written_pages * OFL_PAGE_BYTES);
    return true;
}

static uint64_t distance_of(const struct pager *pager, uint64_t address) {
    return (uint64_t)find_frame(pager, number_of(address)) * OFL_LINE_BYTES -
           round_down(address, OFL_LINE_BYTES);
}

bool footprint_open(struct footprint *footprint, struct cache_request *request, uint64_t *distances) {
    struct extent extents[KERNEL_MOST_RANGES];
    uint32_t count = find_extents(request, extents);
    if (!count && request->kernel->accesses.count)
        return false;
    footprint->request = request;
    struct pager *pager = footprint->pager = pager_enter(request);
    if (!pager)
        return false;
    bool is_preloaded = are_worth_sending(footprint, extents, count);
    form_pieces(footprint, extents, count);
    is_preloaded = is_preloaded && find_resident_pieces(footprint) && send_pieces(footprint);
    if (is_preloaded) {
        FOR_PIECES (piece, footprint)
            if (piece->is_resident && piece->written_end)
                mark_range_dirty(pager, range_around(pager, piece->begin, piece->end));
        for (uint32_t k = 0; k < count; k++)
            distances[k] = extents[k].begin < extents[k].end ? distance_of(pager, extents[k].begin) : 0;
        footprint->next = pager->footprints;
        pager->footprints = footprint;
        pager->merged_bytes = footprint->merged_bytes;
    }
    pager_unlock(pager);
    return is_preloaded;
}

// They have no twin, so all of their bytes come back, or none. Output that no kernel reads gets no twin
// afterwards either, nor does what the host is likely to rewrite.
static void write_back_blank_pages(struct pager *pager, const struct piece *piece, bool has_run_all) {
    bool are_whole = has_run_all || piece->is_read;
    pager->spans.count = 0;
    uint32_t index = find_frame(pager, number_of(piece->written_begin)) - 1;
    FOR_LINES (number, piece->written_begin, piece->written_end) {
        struct frame *frame = &pager->frames[++index];
        page_set pages =
            frame->blank ? frame->blank & pages_inside(number, piece->written_begin, piece->written_end) : 0;
        if (!pages)
            continue;
        bool is_granted = is_in_use(pager, frame);
        bool skips_twin = (frame->is_unread || frame->rewrites == HABITUAL_REWRITES) && !is_granted;
        if (are_whole)
            add_spans(pager, (struct span){.frame = index, .lacks_twin = true, .skips_twin = skips_twin},
                      pages, SCOPE_ALL);
        frame->present = are_whole && !skips_twin ? frame->present | pages : frame->present & ~pages;
        frame->tracked &= ~pages;
        frame->shadowed &= ~pages;
        frame->is_unread = true;
        frame->blank &= ~pages;
    }
    move_spans(pager, MOTION_WRITE_BACK);
}

// A resident range may have ended, or been written back, while the kernel ran.
static void want_written(struct pager *pager, const struct piece *piece, bool holds_blank_pages) {
    struct resident_range *range = range_around(pager, piece->written_begin, piece->written_end);
    if (range) {
        mark_range_dirty(pager, range);
        return;
    }
    uint32_t index = find_frame(pager, number_of(piece->written_begin)) - 1;
    FOR_LINES (number, piece->written_begin, piece->written_end) {
        struct frame *frame = &pager->frames[++index];
        if (frame->held == ALL_PAGES)
            continue;
        page_set pages = pages_between(number, piece->written_begin, piece->written_end);
        frame->to_hold |=
            holds_blank_pages
                ? frame->blank & pages & pages_inside(number, piece->written_begin, piece->written_end)
                : 0;
        frame->dirty |= pages & (frame->resident | frame->bordering);
        // Two pieces may write one page.
        struct want *last = pager->wants.count ? &pager->wants.items[pager->wants.count - 1] : NULL;
        if (last && last->number == number)
            last->pages |= pages;
        else
            add_want(pager, (struct want){number, index, .pages = pages});
    }
}

void footprint_close(struct footprint *footprint) {
    struct pager *pager = footprint->pager;
    struct cache_request *request = footprint->request;
    bool has_run_all =
        !request->failure->code && request->counters->iterations == request->end - request->begin;
    pager_lock_for_run(pager, request);
    struct footprint **link = &pager->footprints;
    while (*link != footprint)
        link = &(*link)->next;
    *link = footprint->next;
    bool is_still_held = !footprint->has_results && footprint->returns == pager->returns;
    FOR_PIECES (piece, footprint)
        if (piece->written_end && (piece->is_resident || !is_still_held))
            want_written(pager, piece, has_run_all && may_hold(pager));
    // They wake while the ends of the arrays cross.
    if (!may_hold(pager))
        copy_threads_rouse(&pager->threads, pager->wants.count * OFL_LINE_BYTES);
    prepare_merge(pager, request);
    write_back_or_hold(pager);
    end_merge(pager);
    FOR_PIECES (piece, footprint)
        if (piece->may_be_blank && !piece->is_resident && !is_still_held)
            write_back_blank_pages(pager, piece, has_run_all);
    pager_unlock(pager);
}

bool footprint_may_be_left(const struct footprint *footprint) {
    return footprint->piece_count && !footprint->has_results && !may_hold_pages_of_driver(footprint->pager);
}

page_set pages_of_footprints(const struct pager *pager, uint32_t number, bool only_written) {
    page_set pages = 0;
    for (struct footprint *footprint = pager->footprints; footprint; footprint = footprint->next)
        FOR_PIECES (piece, footprint)
            pages |= only_written ? pages_between(number, piece->written_begin, piece->written_end)
                                  : pages_between(number, piece->begin, piece->end);
    return pages;
}

uint32_t footprint_rotation(const struct footprint *footprint) {
    enum { GPU_LINE_BYTES = 128 };
    uint64_t begin = 0;
    uint64_t bytes = 0;
    for (const struct piece *piece = footprint->pieces; piece < footprint->pieces + footprint->piece_count;
         piece++) {
        if (piece->written_end - piece->written_begin > bytes) {
            begin = piece->written_begin;
            bytes = piece->written_end - begin;
        }
    }
    return bytes ? -begin % GPU_LINE_BYTES /
                       divide_up(bytes, footprint->request->end - footprint->request->begin)
                 : 0;
}

cl_mem footprint_frames(const struct footprint *footprint) {
    return footprint->pager->memory.memory;
}
