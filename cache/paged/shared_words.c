// Performs the atomic and volatile accesses of lanes whose gate is closed, on the host's own memory.
//
//   release, if any of them could be one;  the accesses;  acquire, if any could be one
//
// Otherwise only the words themselves cross. A load's result is also made *known* to the lanes, which need
// not ask again while their copy has that value. The host watches such words, so that a poll ends.

#include "cache/paged/view.h"
#include "libofl/base/host_memory.h"
#include "libofl/device/backend.h"

#include <string.h>

// Moving more words one by one would cost more than a release and an acquire.
enum { MOST_SINGLE_WORDS = 64 };

static enum ofl_update update_of(const struct ofl_request *request) {
    return request->target & ~OFL_RESULT_IS_UNUSED;
}

static uint64_t updated(const struct ofl_request *request, uint64_t old) {
    uint64_t value = request->values[0];
    switch (update_of(request)) {
    case ofl_update_add:
        return old + value;
    case ofl_update_sub:
        return old - value;
    case ofl_update_and:
        return old & value;
    case ofl_update_or:
        return old | value;
    case ofl_update_xor:
        return old ^ value;
    case ofl_update_nand:
        return ~(old & value);
    default:
        return value;
    }
}

// The word may be on a page that cannot be written, or be a volatile one that is not aligned.
#define DEFINE_PERFORM(bits)                                                                              \
    static uint64_t perform_##bits(const struct ofl_request *request) {                                   \
        uint##bits##_t *word = (uint##bits##_t *)request->address;                                        \
        uint##bits##_t old = __atomic_load_n(word, __ATOMIC_SEQ_CST);                                     \
        while (update_of(request) != ofl_update_load &&                                                   \
               (update_of(request) != ofl_update_compare || old == (uint##bits##_t)request->values[1]) && \
               !__atomic_compare_exchange_n(word, &old, updated(request, old), true, __ATOMIC_SEQ_CST,    \
                                            __ATOMIC_SEQ_CST))                                            \
            continue;                                                                                     \
        return old;                                                                                       \
    }
DEFINE_PERFORM(8)
DEFINE_PERFORM(16)
DEFINE_PERFORM(32)
DEFINE_PERFORM(64)

static uint64_t perform(const struct ofl_request *request) {
    switch (request->extent) {
    case sizeof(uint8_t):
        return perform_8(request);
    case sizeof(uint16_t):
        return perform_16(request);
    case sizeof(uint32_t):
        return perform_32(request);
    case sizeof(uint64_t):
        return perform_64(request);
    default: // a fence
        atomic_thread_fence(memory_order_seq_cst);
        return 0;
    }
}

// A word that the view lacks is a local, or has another address too. Returns whether it could list them all.
static bool add_word_spans(struct view *view, struct ofl_request *const *requests, size_t count,
                           bool only_stored) {
    struct pager *pager = view->pager;
    pager->spans.count = 0;
    for (size_t k = 0; k < count; k++) {
        uint64_t begin = requests[k]->address;
        uint64_t end = begin + requests[k]->extent;
        if (begin == end ||
            (k && begin == requests[k - 1]->address && requests[k]->extent == requests[k - 1]->extent))
            continue;
        const struct line *line = find_line(view, number_of(begin));
        if (!line || !((line->readable | line->writable) & page_of(begin)) ||
            page_of(begin) != page_of(end - 1) || pager->spans.count == MOST_SINGLE_WORDS)
            return false;
        const struct frame *frame = &pager->frames[line->frame];
        if (frame->held & page_of(begin))
            return_held_pages(pager, begin, end);
        if (!only_stored || (frame->dirty | line->stored | open_pages(pager, frame)) & page_of(begin))
            add_spans_within(pager, &pager->spans, (struct span){.frame = line->frame, .is_exact = true},
                             ALL_PAGES, begin, end);
    }
    return true;
}

static void send_known(struct view *view, uint32_t first, uint32_t count) {
    struct channel *channel = &view->pager->threads.channels[0];
    uint64_t *marks = (uint64_t *)channel_stage(channel, count * sizeof *marks);
    for (uint32_t k = 0; k < count; k++) {
        const struct known_word *word = &view->known[first + k];
        marks[k] = word->bytes ? OFL_KNOWN_MARK(word->address, word->value) : 0;
    }
    size_t offset = gate_offset(view) + offsetof(struct ofl_gate, known) + first * sizeof *marks;
    channel_send_staged(channel, &view->table, offset, (char *)marks, count * sizeof *marks);
}

void forget_known_words(struct view *view) {
    if (!view->known_count)
        return;
    memset(view->known, 0, sizeof view->known);
    view->known_count = 0;
    send_known(view, 0, OFL_KNOWN_WORDS);
}

static void set_known(struct view *view, uint64_t address, struct known_word word) {
    struct known_word *place = &view->known[OFL_KNOWN_PLACE(address)];
    if (place->address == word.address && place->value == word.value && place->bytes == word.bytes)
        return;
    view->known_count += (word.bytes != 0) - (place->bytes != 0);
    *place = word;
    send_known(view, OFL_KNOWN_PLACE(address), 1);
}

static bool is_known(const struct view *view, const struct ofl_request *request, uint64_t value) {
    const struct known_word *word = &view->known[OFL_KNOWN_PLACE(request->address)];
    return word->address == request->address && word->bytes == request->extent && word->value == value;
}

void watch_known_words(struct view *view) {
    for (const struct known_word *word = view->known; word < view->known + OFL_KNOWN_WORDS; word++) {
        uint64_t value = 0;
        if (word->bytes &&
            (read_host(&value, word->address, word->bytes) != word->bytes || value != word->value))
            set_known(view, word->address, (struct known_word){0});
    }
}

// Returns whether the access could be an acquire of something that the lanes have not seen.
static bool perform_request(struct view *view, struct ofl_request *request) {
    uint64_t old = perform(request);
    bool is_load = update_of(request) == ofl_update_load && request->extent;
    request->values[0] = old;
    if (!is_load && view->known[OFL_KNOWN_PLACE(request->address)].address == request->address)
        set_known(view, request->address, (struct known_word){0});
    return !(request->target & OFL_RESULT_IS_UNUSED) && !(is_load && is_known(view, request, old));
}

static void serve(struct view *view, struct ofl_request *const *requests, size_t count) {
    struct pager *pager = view->pager;
    bool orders = view->request->kernel->traits.sharing & KERNEL_ORDERS;
    bool releases = false;
    for (size_t k = 0; k < count && orders; k++)
        releases |= update_of(requests[k]) != ofl_update_load || !requests[k]->extent;
    if (releases || !add_word_spans(view, requests, count, true))
        release_pages(view);
    else
        move_spans(pager, MOTION_WRITE_BACK);
    bool acquires = false;
    for (size_t k = 0; k < count; k++)
        acquires |= perform_request(view, requests[k]) && orders;
    if (acquires || !add_word_spans(view, requests, count, false))
        acquire_pages(view);
    else
        move_spans(pager, MOTION_REFRESH);
    // Lanes that suspend ask again in each burst.
    for (size_t k = 0; k < smaller(count, OFL_KNOWN_WORDS) && device_can(pager->device, LIVE_HOST_MEMORY);
         k++) {
        const struct ofl_request *request = requests[k * count / smaller(count, OFL_KNOWN_WORDS)];
        if (update_of(request) == ofl_update_load && request->extent)
            set_known(view, request->address,
                      (struct known_word){request->address, request->values[0], request->extent});
    }
}

static void note_for_watch(struct view *view, struct ofl_request *const *requests, size_t count) {
    view->watched_batches--;
    for (size_t k = 0; k < count; k++)
        if (update_of(requests[k]) != ofl_update_load)
            view->watched_batches = 0;
    if (!view->watched_batches)
        view->request->counters->word_use = WORDS_USED;
}

bool view_serve_words(struct view *view, struct ofl_request *const *requests, size_t count) {
    view_lock(view);
    view->is_paused = view->is_alone;
    if (view->watched_batches)
        note_for_watch(view, requests, count);
    bool is_served = !try_gates(view->pager);
    if (is_served) {
        serve(view, requests, count);
        view->request->counters->host_atomics += count;
    }
    view->is_paused = false;
    view_unlock(view);
    return is_served;
}
