// Moves spans between host memory, twins and frames.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/trace.h"

#include <string.h>

// A task is some spans in a row. Two of the largest fit in a channel, so one is copied while the other
// crosses.
enum { FEWEST_SPANS_A_TASK = 8, MOST_BYTES_A_TASK = COPY_CHANNEL_BYTES / 2, MOST_SPANS_A_TASK = 256 };
// More than this would only push other data out of the processor's caches.
#define MOST_CACHED_BYTES (8 * MIB)

struct move {
    struct pager *pager;
    enum motion motion;
    void *(*copy)(void *to, const void *from, size_t bytes);
    size_t spans_a_task;
    size_t tasks_apart;
    atomic_uint_fast64_t bytes;
    atomic_uint_fast64_t raced_address;
};

void add_span(struct pager *pager, struct span_list *list, struct span span) {
    if (grow_list(&list->items, list->count, &list->capacity, sizeof span, pager->failure))
        list->items[list->count++] = span;
    else
        pager->is_unsound = true;
}

void add_spans_within(struct pager *pager, struct span_list *list, struct span like, page_set pages,
                      uint64_t begin, uint64_t end) {
    uint64_t line = address_of(pager->frames[like.frame].number);
    for (uint32_t offset, bytes; take_page_run(&pages, &offset, &bytes);) {
        like.address = larger(line + offset, begin);
        uint64_t stop = smaller(line + offset + bytes, end);
        like.bytes = stop - like.address;
        if (like.address < stop)
            add_span(pager, list, like);
    }
}

void add_spans(struct pager *pager, struct span like, page_set pages, enum scope scope) {
    const struct frame *frame = &pager->frames[like.frame];
    uint64_t begin = address_of(frame->number);
    uint64_t end = begin + OFL_LINE_BYTES;
    const struct resident_range *range;
    while (scope == SCOPE_ORDINARY && pages & frame->bordering && (range = range_in(pager, begin, end))) {
        add_spans_within(pager, &pager->spans, like, pages, begin, range->begin);
        begin = range->end;
    }
    add_spans_within(pager, &pager->spans, like, pages, begin, end);
}

char *twin_of(const struct pager *pager, uint32_t frame, uint64_t address) {
    return pager->twins + (size_t)frame * OFL_LINE_BYTES + address % OFL_LINE_BYTES;
}

static const struct buffer *buffer_of(const struct pager *pager, const struct span *span) {
    return span->frame < pager->device_frames ? &pager->memory : &pager->spill;
}

static size_t offset_of(const struct pager *pager, const struct span *span) {
    size_t frame = span->frame < pager->device_frames ? span->frame : span->frame - pager->device_frames;
    return frame * OFL_LINE_BYTES + span->address % OFL_LINE_BYTES;
}

// How many of the spans follow each other in host memory, and are read in the same way.
static size_t row_length(const struct span *spans, size_t count) {
    size_t length = 1;
    while (length < count && spans[length].address == spans[length - 1].address + spans[length - 1].bytes &&
           spans[length].is_steady == spans->is_steady)
        length++;
    return length;
}

// Takes one system call, and another after each hole.
static void read_row(char *to, struct span *spans, size_t count) {
    uint64_t end = spans[count - 1].address + spans[count - 1].bytes;
    struct span *span = spans;
    if (spans->is_steady && read_steady_host(to, spans->address, end - spans->address, spans->skips_twin))
        return;
    for (uint64_t at = spans->address; at < end; at = round_down(at, OFL_PAGE_BYTES) + OFL_PAGE_BYTES) {
        at += read_host(to + (at - spans->address), at, end - at);
        if (at == end)
            break;
        while (span->address + span->bytes <= at)
            span++;
        for (struct span *other = span;
             other < spans + count && other->address < round_up(at + 1, OFL_PAGE_BYTES); other++)
            other->missing |= page_of(at);
    }
}

// Gives the offset and size of the span's next piece within one page that the host has. Both start at 0.
static bool next_piece(const struct span *span, size_t *at, size_t *bytes) {
    for (*at += *bytes; *at < span->bytes; *at += *bytes) {
        *bytes = smaller(span->bytes - *at, OFL_PAGE_BYTES - (span->address + *at) % OFL_PAGE_BYTES);
        if (!(span->missing & page_of(span->address + *at)))
            return true;
    }
    return false;
}

static size_t fetch_row(const struct move *move, struct channel *channel, struct span *spans, size_t count) {
    const struct pager *pager = move->pager;
    char *row = channel_stage(channel, spans[count - 1].address + spans[count - 1].bytes - spans->address);
    size_t sent = 0;
    read_row(row, spans, count);
    for (struct span *span = spans; span < spans + count; span++) {
        char *staged = row + (span->address - spans->address);
        for (size_t at = 0, bytes = 0; next_piece(span, &at, &bytes); sent += bytes) {
            if (!span->skips_twin)
                move->copy(twin_of(pager, span->frame, span->address) + at, staged + at, bytes);
            channel_send_staged(channel, buffer_of(pager, span), offset_of(pager, span) + at, staged + at,
                                bytes);
        }
        if (span->skips_twin)
            keep_sample(pager, span, staged);
        span->changed = pages_of(span->address, span->bytes);
    }
    return sent;
}

static size_t first_difference(const char *a, const char *b, size_t at, size_t end) {
    enum { STEP = 64 };
    while (at + STEP <= end && memcmp(a + at, b + at, STEP) == 0)
        at += STEP;
    while (at < end && a[at] == b[at])
        at++;
    return at;
}

static size_t send_patch(const struct move *move, struct channel *channel, const struct span *span,
                         const char *host, size_t at, size_t bytes) {
    const struct pager *pager = move->pager;
    channel_send(channel, buffer_of(pager, span), offset_of(pager, span) + at, host + at, bytes);
    move->copy(twin_of(pager, span->frame, span->address) + at, host + at, bytes);
    return bytes;
}

// Where lanes may have written, only the very bytes that the host changed may be sent. Elsewhere one transfer
// is quicker than many, and whole pages join those of their neighbours.
static size_t send_patches(const struct move *move, struct channel *channel, const struct span *span,
                           const char *host, size_t at, size_t end) {
    const char *twin = twin_of(move->pager, span->frame, span->address);
    bool would_split =
        span->changed & page_of(span->address + at) << 1 &&
        channel_would_join(channel, buffer_of(move->pager, span), offset_of(move->pager, span) + at);
    if (!span->is_exact && end - at == OFL_PAGE_BYTES && move->pager->spans.count > FEWEST_SPANS_A_TASK &&
        list_patch(move->pager, span->frame, span->address + at, host + at, would_split))
        return 0;
    if (!span->is_exact && span->changed & (span->changed - 1))
        return send_patch(move, channel, span, host, at, end - at);
    size_t sent = 0;
    for (size_t stop; (at = first_difference(host, twin, at, end)) < end; at = stop) {
        for (stop = span->is_exact ? at : end; span->is_exact && stop < end && host[stop] != twin[stop];)
            stop++;
        while (host[stop - 1] == twin[stop - 1])
            stop--;
        sent += send_patch(move, channel, span, host, at, stop - at);
    }
    return sent;
}

// Reads as many of the spans as fit in the scratch memory, one after the other, and returns their number.
// That takes one system call unless there is a hole.
static size_t read_spans(char *scratch, struct span *spans, size_t count) {
    struct iovec rows[MOST_SPANS_A_TASK];
    rows[0] = (struct iovec){(void *)spans->address, spans->bytes};
    size_t row_count = 1;
    size_t taken = 1;
    for (size_t bytes = spans->bytes; taken < count && (bytes += spans[taken].bytes) <= SCRATCH_BYTES;
         taken++) {
        if (spans[taken].address != spans[taken - 1].address + spans[taken - 1].bytes)
            rows[row_count++] = (struct iovec){(void *)spans[taken].address, 0};
        rows[row_count - 1].iov_len += spans[taken].bytes;
    }
    const char *stop = scratch + read_host_pieces(scratch, rows, row_count);
    for (size_t k = 0; k < taken; scratch += spans[k++].bytes)
        if (scratch + spans[k].bytes > stop)
            read_row(scratch, &spans[k], 1);
    return taken;
}

// They have been read into the scratch memory.
static size_t refresh_spans(const struct move *move, struct channel *channel, struct span *spans,
                            size_t count) {
    const struct pager *pager = move->pager;
    const char *host = scratch_of(pager, channel);
    size_t sent = 0;
    for (struct span *span = spans; span < spans + count; host += span++->bytes) {
        const char *twin = twin_of(pager, span->frame, span->address);
        for (size_t at = 0, bytes = 0; next_piece(span, &at, &bytes);)
            if (memcmp(host + at, twin + at, bytes) != 0)
                span->changed |= page_of(span->address + at);
        for (size_t at = 0, bytes = 0; span->changed && next_piece(span, &at, &bytes);)
            if (span->changed & page_of(span->address + at))
                sent += send_patches(move, channel, span, host, at, at + bytes);
    }
    return sent;
}

static void look_for_race(struct move *move, struct channel *channel, const struct span *span,
                          const char *now) {
    const char *twin = twin_of(move->pager, span->frame, span->address);
    char *host = scratch_of(move->pager, channel);
    size_t end = read_host(host, span->address, span->bytes);
    for (size_t at = first_difference(now, twin, 0, end); at < end;
         at = first_difference(now, twin, at + 1, end))
        if (host[at] != twin[at] && !move->raced_address)
            move->raced_address = span->address + at;
}

// Adds what the device has added. That is right for its plain stores too, even to part of a word.
#define DEFINE_MERGE(bits)                                                                                \
    static void merge_##bits(char *host, const char *now, const char *before, size_t bytes, bool locks) { \
        for (size_t at = 0; at < bytes; at += (bits) / 8) {                                               \
            uint##bits##_t *word = (uint##bits##_t *)(host + at);                                         \
            uint##bits##_t sum =                                                                          \
                *(const uint##bits##_t *)(now + at) - *(const uint##bits##_t *)(before + at);             \
            if (!locks)                                                                                   \
                *word += sum;                                                                             \
            else if (sum)                                                                                 \
                __atomic_fetch_add(word, sum, __ATOMIC_SEQ_CST);                                          \
        }                                                                                                 \
    }
DEFINE_MERGE(32)
DEFINE_MERGE(64)

// Beside a resident range, a span may start or end inside a word.
static bool merge_sums(const struct pager *pager, char *host, const char *now, const char *before,
                       size_t bytes) {
    if (memcmp(now, before, bytes) == 0)
        return false;
    size_t first = smaller(-(uintptr_t)host % pager->merged_bytes, bytes);
    size_t end = first + round_down(bytes - first, pager->merged_bytes);
    store_changes(host, now, before, first);
    store_changes(host + end, now + end, before + end, bytes - end);
    (pager->merged_bytes == sizeof(uint32_t) ? merge_32 : merge_64)(host + first, now + first, before + first,
                                                                    end - first, pager->merges_with_locks);
    return true;
}

static void store_piece(const struct move *move, struct span *span, size_t at, const char *now,
                        size_t bytes) {
    char *host = (char *)span->address + at;
    char *twin = twin_of(move->pager, span->frame, span->address) + at;
    if (span->lacks_twin)
        move->copy(host, now, bytes);
    else if (!(move->pager->merged_bytes ? merge_sums(move->pager, host, now, twin, bytes)
                                         : store_changes(host, now, twin, bytes)))
        return;
    span->changed |= page_of(span->address + at);
    if (!span->skips_twin)
        (span->lacks_twin ? move->copy : memcpy)(twin, now, bytes);
}

static void store_span(const struct move *move, struct span *span, const char *now) {
    for (size_t at = 0, bytes = 0; !span->blocks && next_piece(span, &at, &bytes);)
        store_piece(move, span, at, now + at, bytes);
    for (uint64_t left = span->blocks; left;) {
        size_t first = __builtin_ctzll(left);
        size_t count = __builtin_ctzll(~(left >> first));
        store_piece(move, span, first * BLOCK_BYTES, now, count * BLOCK_BYTES);
        now += count * BLOCK_BYTES;
        left &= UINT64_MAX << (first + count);
    }
}

static size_t crossing_bytes(const struct span *span) {
    return span->blocks ? __builtin_popcount(span->blocks) * BLOCK_BYTES : span->bytes;
}

// Gathered spans cross in whole blocks, so that their transfers join.
static const char *receive_span(const struct pager *pager, struct channel *channel, const struct span *span) {
    size_t first = (size_t)span->first_block * BLOCK_BYTES;
    size_t skew = span->address % BLOCK_BYTES;
    if (span->is_gathered)
        return channel_receive(channel, &pager->changes.gathered, first,
                               round_up(skew + span->bytes, BLOCK_BYTES)) +
               skew;
    return span->blocks
               ? channel_receive(channel, &pager->changes.packed, first, crossing_bytes(span))
               : channel_receive(channel, buffer_of(pager, span), offset_of(pager, span), span->bytes);
}

static size_t write_back(struct move *move, struct channel *channel, struct span *spans, size_t count) {
    struct pager *pager = move->pager;
    const char *staged[MOST_SPANS_A_TASK];
    size_t bytes = 0;
    if (!channel_has_room(channel, MOST_BYTES_A_TASK + count * sizeof(uint64_t)))
        channel_finish(channel);
    for (size_t k = 0; k < count; k++) {
        staged[k] = receive_span(pager, channel, &spans[k]);
        bytes += crossing_bytes(&spans[k]);
    }
    channel_finish(channel);
    // After any failed transfer, a difference is no longer known to be the device's write.
    if (channel->status != CL_SUCCESS || pager->is_unsound)
        return 0;
    for (size_t k = 0; k < count; k++) {
        if (pager->checks_races && !spans[k].lacks_twin && !pager->merged_bytes)
            look_for_race(move, channel, &spans[k], staged[k]);
        store_span(move, &spans[k], staged[k]);
        if (spans[k].skips_twin)
            keep_sample(pager, &spans[k], staged[k]);
    }
    return bytes;
}

static void move_some(void *context, struct channel *channel, size_t index) {
    struct move *move = context;
    struct pager *pager = move->pager;
    struct span *spans = pager->spans.items + index * move->spans_a_task;
    size_t count = smaller(move->spans_a_task, pager->spans.count - index * move->spans_a_task);
    size_t bytes = move->motion == MOTION_WRITE_BACK ? write_back(move, channel, spans, count) : 0;
    for (size_t first = 0, length; first < count && move->motion != MOTION_WRITE_BACK; first += length) {
        bool is_fetch = move->motion == MOTION_FETCH;
        length = is_fetch ? row_length(spans + first, count - first)
                          : read_spans(scratch_of(pager, channel), spans + first, count - first);
        bytes += (is_fetch ? fetch_row : refresh_spans)(move, channel, spans + first, length);
    }
    move->bytes += bytes;
}

// Threads that read neighbouring pages would queue for the lock of one page table.
static void move_far_apart(void *context, struct channel *channel, size_t index) {
    struct move *move = context;
    size_t threads = move->pager->threads.size;
    size_t task = index % threads * move->tasks_apart + index / threads;
    if (task * move->spans_a_task < move->pager->spans.count)
        move_some(move, channel, task);
}

// Whichever side changed a page, its twin is new. A store by this process has also lifted its protection.
static void note_changes(struct pager *pager, enum motion motion) {
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count;
         span++) {
        struct frame *frame = &pager->frames[span->frame];
        frame->shadowed &= ~span->changed;
        frame->written |= motion == MOTION_WRITE_BACK ? span->changed : 0;
        if (span->blocks && __builtin_popcount(span->blocks) <= MOST_RESTLESS_BLOCKS)
            frame->restless[0] |= span->changed;
        if (motion != MOTION_REFRESH)
            frame->tracked &= ~span->changed;
        for (uint32_t k = 0; k < QUIET_CHECKS && motion != MOTION_FETCH; k++)
            frame->quiet[k] &= ~span->changed;
    }
}

void move_spans(struct pager *pager, enum motion motion) {
    static const char *const names[] = {"fetch", "refresh", "write back"};
    size_t count = pager->spans.count;
    if (!count)
        return;
    int64_t start = trace_start();
    uint64_t bytes = 0;
    uint64_t largest = 0;
    for (size_t k = 0; k < count; k++) {
        bytes += pager->spans.items[k].bytes;
        largest = larger(largest, pager->spans.items[k].bytes);
    }
    struct move move = {pager, motion, bytes > MOST_CACHED_BYTES ? copy_past_caches : memcpy,
                        .spans_a_task = smaller(MOST_BYTES_A_TASK / largest, MOST_SPANS_A_TASK)};
    if (bytes >= LEAST_SHARED_BYTES) {
        uint32_t threads = pager->threads.size;
        move.spans_a_task = clamp(divide_up(count, threads), FEWEST_SPANS_A_TASK, move.spans_a_task);
        move.tasks_apart = divide_up(divide_up(count, move.spans_a_task), threads);
        copy_threads_run(&pager->threads, move_far_apart, &move, move.tasks_apart * threads);
    } else {
        for (size_t k = 0; k < divide_up(count, move.spans_a_task); k++)
            move_some(&move, &pager->threads.channels[0], k);
    }
    move.bytes += pager->patch_count ? send_listed_patches(pager) : 0;
    note_changes(pager, motion);
    *(motion == MOTION_WRITE_BACK ? &pager->counters->bytes_to_host : &pager->counters->bytes_to_device) +=
        move.bytes;
    trace_counted_span("cache", names[motion], start, "bytes", move.bytes);
    if (move.raced_address)
        fail(pager->failure, OFL_ERROR_RACE, "race: both the host and the device changed the byte at 0x%jx",
             (uintmax_t)move.raced_address);
}
