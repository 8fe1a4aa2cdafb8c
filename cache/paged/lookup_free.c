// Sends a sealed run its pieces, and brings back what it writes. Only the very bytes cross, and only those
// that the run may or may not write get a twin.

#include "cache/paged/lookup_free.h"
#include "cache/paged/state.h"
#include "cache/ranges/extents.h"
#include "libofl/base/sizes.h"

// Less is not worth the difference that it makes to a launch that fails.
#define LEAST_OVERWRITTEN_BYTES (128 * KIB)

static uint32_t frame_count(const struct piece *piece) {
    return divide_up(piece->end, OFL_LINE_BYTES) - piece->begin / OFL_LINE_BYTES;
}

static struct range *range_around(const struct pager *pager, uint64_t begin, uint64_t end) {
    struct range *range = loaded_range_in(pager, begin, end);
    return range && range->is_in_a_row && range->begin <= begin && end <= range->end ? range : NULL;
}

static bool are_worth_sending(const struct seal *seal, struct extent *extents, uint32_t count) {
    uint64_t bytes[KERNEL_MOST_RANGES];
    for (uint32_t k = 0; k < count; k++) {
        bool is_there = range_around(seal->pager, extents[k].begin, extents[k].end);
        bytes[k] = is_there ? 0 : extents[k].end - extents[k].begin;
    }
    return (uint32_t)__builtin_popcount(choose_extents(seal->request, extents, bytes, count)) == count;
}

static void add_to_piece(struct piece *piece, const struct extent *extent) {
    piece->end = larger(piece->end, extent->end);
    piece->is_read |= extent->is_read;
    if (!extent->is_written)
        return;
    bool is_first = !piece->written_end;
    piece->is_overwritten =
        is_first && extent->is_overwritten && extent->end - extent->begin >= LEAST_OVERWRITTEN_BYTES;
    piece->written_begin = is_first ? extent->begin : piece->written_begin;
    piece->written_end = larger(piece->written_end, extent->end);
}

static void form_pieces(struct seal *seal, struct extent *extents, uint32_t count) {
    struct extent *sorted[KERNEL_MOST_RANGES];
    count = sort_extents(extents, count, UINT32_MAX, sorted);
    seal->piece_count = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (!seal->piece_count || sorted[k]->begin >= seal->pieces[seal->piece_count - 1].end)
            seal->pieces[seal->piece_count++] =
                (struct piece){.begin = sorted[k]->begin, .first_frame = NO_FRAME};
        add_to_piece(&seal->pieces[seal->piece_count - 1], sorted[k]);
    }
}

// What is kept, or partly resident, needs a view.
static bool find_frames(struct pager *pager, struct piece *piece) {
    struct range *range = range_around(pager, piece->begin, piece->end);
    if (range) {
        piece->is_resident = true;
        piece->first_frame = resident_frame(pager, piece->begin);
        return !piece->written_end || mark_range_written(pager, range);
    }
    if (pager->keep_depth || loaded_range_in(pager, piece->begin, piece->end))
        return false;
    int64_t first_frame = first_free_row(pager, frame_count(piece));
    if (first_frame < 0)
        return false;
    piece->first_frame = first_frame;
    for (uint32_t k = 0; k < frame_count(piece); k++)
        take_this_frame(pager, piece->first_frame + k);
    return can_write_all(pager, piece->written_begin, piece->written_end);
}

static bool find_all_frames(struct seal *seal) {
    struct piece *end = seal->pieces + seal->piece_count;
    uint64_t lacking = 0;
    for (const struct piece *piece = seal->pieces; piece < end; piece++)
        lacking += loaded_range_in(seal->pager, piece->begin, piece->end) ? 0 : frame_count(piece);
    bool found = lacking <= room_for_lines(seal->pager);
    for (struct piece *piece = seal->pieces; piece < end && found; piece++)
        found = find_frames(seal->pager, piece);
    return found;
}

static void leave_frames(const struct seal *seal) {
    for (const struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++)
        for (uint32_t k = 0; !piece->is_resident && piece->first_frame != NO_FRAME && k < frame_count(piece);
             k++)
            leave_frame(seal->pager, piece->first_frame + k);
}

static void add_piece_spans(struct pager *pager, const struct piece *piece, uint64_t begin, uint64_t end,
                            bool has_twin) {
    for (uint64_t at = begin, next; at < end; at = next) {
        next = smaller(round_down(at, OFL_LINE_BYTES) + OFL_LINE_BYTES, end);
        uint32_t frame = piece->first_frame + at / OFL_LINE_BYTES - piece->begin / OFL_LINE_BYTES;
        add_span(pager, &pager->spans,
                 (struct span){.address = at, .frame = frame, .bytes = next - at, .lacks_twin = !has_twin});
    }
}

// Such a piece is not sent at all. Nothing tells which of its bytes a cancelled run has written.
static bool is_blank(const struct seal *seal, const struct piece *piece) {
    return piece->is_overwritten && !piece->is_read && seal->request->is_blocking;
}

// Returns whether the host had them all.
static bool send_pieces(const struct seal *seal) {
    struct pager *pager = seal->pager;
    for (const struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++) {
        if (piece->is_resident || is_blank(seal, piece))
            continue;
        add_piece_spans(pager, piece, piece->begin, piece->written_begin, false);
        add_piece_spans(pager, piece, piece->written_begin, piece->written_end, !piece->is_overwritten);
        add_piece_spans(pager, piece, larger(piece->begin, piece->written_end), piece->end, false);
    }
    move_spans(pager, MOTION_FETCH);
    return !first_unreadable(pager);
}

static uint64_t distance_of(const struct seal *seal, uint64_t address) {
    for (const struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++)
        if (piece->begin <= address && address < piece->end)
            return (uint64_t)piece->first_frame * OFL_LINE_BYTES - round_down(piece->begin, OFL_LINE_BYTES);
    return 0;
}

bool seal_open(struct seal *seal, struct cache_request *request, uint64_t *distances) {
    struct extent extents[KERNEL_MOST_RANGES];
    uint32_t count = find_extents(request, extents);
    if (!count && request->kernel->accesses.count)
        return false;
    seal->request = request;
    seal->pager = pager_enter(request);
    if (!seal->pager)
        return false;
    bool is_placed = are_worth_sending(seal, extents, count);
    form_pieces(seal, extents, count);
    is_placed = is_placed && find_all_frames(seal) && send_pieces(seal);
    if (is_placed) {
        seal->next = seal->pager->seals;
        seal->pager->seals = seal;
    } else {
        leave_frames(seal);
    }
    pager_unlock(seal->pager);
    for (uint32_t k = 0; k < count; k++)
        distances[k] = distance_of(seal, extents[k].begin);
    return is_placed;
}

void seal_close(struct seal *seal) {
    struct pager *pager = seal->pager;
    struct cache_request *request = seal->request;
    bool has_run_all =
        !request->failure->code && request->counters->iterations == request->end - request->begin;
    pager_lock(pager, request->failure, request->counters);
    for (const struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++)
        if (!piece->is_resident && (has_run_all || !is_blank(seal, piece)))
            add_piece_spans(pager, piece, piece->written_begin, piece->written_end, !piece->is_overwritten);
    move_spans(pager, MOTION_EVICT);
    if (pager->spans.count)
        outdate_views(pager, NULL);
    leave_frames(seal);
    struct seal **link = &pager->seals;
    while (*link != seal)
        link = &(*link)->next;
    *link = seal->next;
    pager_unlock(pager);
}

uint32_t seal_rotation(const struct seal *seal) {
    enum { GPU_LINE_BYTES = 128 };
    uint64_t begin = 0;
    uint64_t bytes = 0;
    for (const struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++) {
        if (piece->written_end - piece->written_begin > bytes) {
            begin = piece->written_begin;
            bytes = piece->written_end - begin;
        }
    }
    return bytes ? -begin % GPU_LINE_BYTES / divide_up(bytes, seal->request->end - seal->request->begin) : 0;
}

cl_mem seal_frames(const struct seal *seal) {
    return seal->pager->memory.memory;
}

void hand_frames_to_seals(struct pager *pager, const struct range *range) {
    for (struct seal *seal = pager->seals; seal; seal = seal->next) {
        for (struct piece *piece = seal->pieces; piece < seal->pieces + seal->piece_count; piece++) {
            if (!piece->is_resident || piece->begin < range->begin || piece->end > range->end)
                continue;
            piece->is_resident = false;
            piece->is_overwritten = false;
            for (uint32_t k = 0; k < frame_count(piece); k++)
                pager->frames[piece->first_frame + k].users++;
        }
    }
}
