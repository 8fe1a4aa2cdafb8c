// Moves spans between host memory, twins and frames.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"
#include "libofl/base/trace.h"

#include <stdlib.h>
#include <string.h>

// A task is some spans in a row. Two of the largest fit in a channel, so one is copied while the other
// crosses.
enum { FEWEST_SPANS_A_TASK = 8, MOST_SPANS_A_TASK = CREW_CHANNEL_BYTES / OFL_LINE_BYTES / 2 };
#define LEAST_SHARED_BYTES (256 * KIB)
// More than this would only push other data out of the processor's caches.
#define MOST_CACHED_BYTES (8 * MIB)
#define BYTES_A_PROBE (1 * MIB)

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

bool take_page_run(page_set *pages, uint32_t *offset, uint32_t *bytes) {
    if (!*pages)
        return false;
    uint32_t first = __builtin_ctz(*pages);
    uint32_t count = __builtin_ctz(~((uint32_t)*pages >> first));
    *pages &= ~(((1U << count) - 1) << first);
    *offset = first * OFL_PAGE_BYTES;
    *bytes = count * OFL_PAGE_BYTES;
    return true;
}

void add_spans_within(struct pager *pager, struct span_list *list, struct span like, page_set pages,
                      uint64_t begin, uint64_t end) {
    uint32_t offset;
    uint32_t bytes;
    while (take_page_run(&pages, &offset, &bytes)) {
        struct span span = like;
        span.address = larger(like.address + offset, begin);
        uint64_t stop = smaller(like.address + offset + bytes, end);
        span.bytes = stop - span.address;
        if (span.address < stop)
            add_span(pager, list, span);
    }
}

void add_page_spans(struct pager *pager, uint64_t line, uint32_t frame, page_set pages) {
    add_spans_within(pager, &pager->spans, (struct span){.address = line, .frame = frame}, pages, 0,
                     UINT64_MAX);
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

// Reads spans that follow each other in host memory with one system call, or one by one from a hole on.
static size_t fetch_row(const struct move *move, struct channel *channel, struct span *spans, size_t count) {
    const struct pager *pager = move->pager;
    size_t bytes = spans[count - 1].address + spans[count - 1].bytes - spans->address;
    char *row = channel_stage(channel, bytes);
    const char *read_end = row + read_host(row, spans->address, bytes);
    size_t sent = 0;
    for (struct span *span = spans; span < spans + count; span++) {
        char *staged = row + (span->address - spans->address);
        span->readable_bytes = staged <= read_end ? smaller(read_end - staged, span->bytes)
                                                  : read_host(staged, span->address, span->bytes);
        if (!span->lacks_twin)
            move->copy(twin_of(pager, span->frame, span->address), staged, span->readable_bytes);
        channel_send_staged(channel, buffer_of(pager, span), offset_of(pager, span), staged,
                            span->readable_bytes);
        sent += span->readable_bytes;
    }
    return sent;
}

static size_t fetch(const struct move *move, struct channel *channel, struct span *spans, size_t count) {
    size_t sent = 0;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && spans[end].address == spans[end - 1].address + spans[end - 1].bytes)
            end++;
        sent += fetch_row(move, channel, spans + first, end - first);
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

// Where lanes may have written, only the very bytes that the host changed may be sent. Elsewhere one transfer
// is quicker than many.
static size_t end_of_patch(const char *host, const char *twin, size_t at, size_t end, bool is_exact) {
    if (!is_exact) {
        while (host[end - 1] == twin[end - 1])
            end--;
        return end;
    }
    while (at < end && host[at] != twin[at])
        at++;
    return at;
}

// Such as the guard of a static variable, which a lane may be watching.
static bool is_raised_flag(uint64_t address, char host, char twin) {
    return address % sizeof(uint64_t) == 0 && twin == 0 && host == 1;
}

static size_t send_patches(struct pager *pager, struct channel *channel, const struct span *span,
                           const char *host, bool skips_flags) {
    char *twin = twin_of(pager, span->frame, span->address);
    size_t end = span->readable_bytes;
    size_t sent = 0;
    for (size_t at = 0, bytes; (at = first_difference(host, twin, at, end)) < end; at += bytes) {
        bytes = 1;
        if (skips_flags && is_raised_flag(span->address + at, host[at], twin[at]))
            continue;
        bytes = end_of_patch(host, twin, at, end, span->is_exact) - at;
        channel_send(channel, buffer_of(pager, span), offset_of(pager, span) + at, host + at, bytes);
        memcpy(twin + at, host + at, bytes);
        sent += bytes;
    }
    return sent;
}

// Lanes run while the patches arrive one by one, so flags go after the data that they may announce.
static size_t refresh(struct pager *pager, struct channel *channel, struct span *span) {
    char host[OFL_LINE_BYTES];
    span->readable_bytes = read_host(host, span->address, span->bytes);
    size_t sent = span->is_exact ? send_patches(pager, channel, span, host, true) : 0;
    return sent + send_patches(pager, channel, span, host, false);
}

static void look_for_race(struct move *move, const struct span *span, const char *now, const char *twin) {
    char host[OFL_LINE_BYTES];
    size_t end = read_host(host, span->address, span->bytes);
    for (size_t at = first_difference(now, twin, 0, end); at < end;
         at = first_difference(now, twin, at + 1, end))
        if (host[at] != twin[at] && !move->raced_address)
            move->raced_address = span->address + at;
}

static size_t write_back(struct move *move, struct channel *channel, struct span *spans, size_t count) {
    struct pager *pager = move->pager;
    const char *staged[MOST_SPANS_A_TASK];
    size_t bytes = 0;
    if (!channel_has_room(channel, count * OFL_LINE_BYTES))
        channel_finish(channel);
    for (size_t k = 0; k < count; k++) {
        staged[k] = channel_receive(channel, buffer_of(pager, &spans[k]), offset_of(pager, &spans[k]),
                                    spans[k].bytes);
        bytes += spans[k].bytes;
    }
    channel_finish(channel);
    // After any failed transfer, a difference is no longer known to be the device's write.
    if (channel->status != CL_SUCCESS || pager->is_unsound)
        return 0;
    for (size_t k = 0; k < count; k++) {
        struct span *span = &spans[k];
        if (span->lacks_twin) {
            move->copy((char *)span->address, staged[k], span->bytes);
            continue;
        }
        char *twin = twin_of(pager, span->frame, span->address);
        if (pager->checks_races)
            look_for_race(move, span, staged[k], twin);
        span->has_changed = store_changes((char *)span->address, staged[k], twin, span->bytes);
        if (span->has_changed && (move->motion == MOTION_WRITE_BACK || pager->frames[span->frame].is_shared))
            memcpy(twin, staged[k], span->bytes);
    }
    return bytes;
}

static void move_some(void *context, struct channel *channel, size_t index) {
    struct move *move = context;
    struct pager *pager = move->pager;
    struct span *spans = pager->spans.items + index * move->spans_a_task;
    size_t count = smaller(move->spans_a_task, pager->spans.count - index * move->spans_a_task);
    size_t bytes = 0;
    if (move->motion >= MOTION_WRITE_BACK)
        bytes = write_back(move, channel, spans, count);
    else if (move->motion == MOTION_FETCH)
        bytes = fetch(move, channel, spans, count);
    else
        for (size_t k = 0; k < count; k++)
            bytes += refresh(pager, channel, &spans[k]);
    move->bytes += bytes;
}

// Threads that read neighbouring pages would queue for the lock of one page table.
static void move_far_apart(void *context, struct channel *channel, size_t index) {
    struct move *move = context;
    size_t threads = move->pager->crew.size;
    size_t task = index % threads * move->tasks_apart + index / threads;
    if (task * move->spans_a_task < move->pager->spans.count)
        move_some(move, channel, task);
}

uint64_t total_bytes(const struct span_list *spans) {
    uint64_t bytes = 0;
    for (size_t k = 0; k < spans->count; k++)
        bytes += spans->items[k].bytes;
    return bytes;
}

void move_spans(struct pager *pager, enum motion motion) {
    static const char *const names[] = {"fetch", "refresh", "write back", "evict"};
    size_t count = pager->spans.count;
    if (!count)
        return;
    int64_t start = trace_start();
    uint64_t bytes = total_bytes(&pager->spans);
    struct move move = {pager, motion, bytes > MOST_CACHED_BYTES ? copy_past_caches : memcpy,
                        .spans_a_task = MOST_SPANS_A_TASK};
    if (bytes >= LEAST_SHARED_BYTES) {
        move.spans_a_task = clamp(divide_up(count, pager->crew.size), FEWEST_SPANS_A_TASK, MOST_SPANS_A_TASK);
        move.tasks_apart = divide_up(divide_up(count, move.spans_a_task), pager->crew.size);
        crew_run(&pager->crew, move_far_apart, &move, move.tasks_apart * pager->crew.size);
    } else {
        for (size_t k = 0; k < divide_up(count, move.spans_a_task); k++)
            move_some(&move, &pager->crew.channels[0], k);
    }
    *(motion < MOTION_WRITE_BACK ? &pager->counters->bytes_to_device : &pager->counters->bytes_to_host) +=
        move.bytes;
    trace_counted_span("cache", names[motion], start, "bytes", move.bytes);
    if (move.raced_address)
        fail(pager->failure, OFL_ERROR_RACE, "race: both the host and the device changed the byte at 0x%jx",
             (uintmax_t)move.raced_address);
}

uint64_t first_unreadable(const struct pager *pager) {
    for (const struct span *span = pager->spans.items; span < pager->spans.items + pager->spans.count; span++)
        if (span->readable_bytes < span->bytes)
            return span->address + span->readable_bytes;
    return 0;
}

struct probe {
    uint64_t begin;
    uint64_t end;
    atomic_bool has_failed;
};

static void probe_part(void *context, struct channel *channel, size_t index) {
    (void)channel;
    struct probe *probe = context;
    uint64_t begin = probe->begin + index * BYTES_A_PROBE;
    if (!can_write_host(begin, smaller(BYTES_A_PROBE, probe->end - begin)))
        probe->has_failed = true;
}

bool can_write_all(struct pager *pager, uint64_t begin, uint64_t end) {
    struct probe probe = {round_down(begin, OFL_PAGE_BYTES), round_up(end, OFL_PAGE_BYTES), false};
    if (begin < end)
        crew_run(&pager->crew, probe_part, &probe, divide_up(probe.end - probe.begin, BYTES_A_PROBE));
    return !probe.has_failed;
}
