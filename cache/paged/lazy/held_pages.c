// Takes pages from the host and gives them back, on the holder's second thread.
//
// To be taken, a page is moved to the *parking* area in one step, and compared there with its twin. If a host
// thread has written it after all, it is put back.

#include "cache/paged/lazy/holder.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

// UFFDIO_MOVE, which the headers of Linux before 6.8 lack.
struct page_move {
    uint64_t to;
    uint64_t from;
    uint64_t bytes;
    uint64_t mode;
    int64_t moved;
};
#define MOVE_PAGES _IOWR(UFFDIO, 5, struct page_move)
enum { ALLOWS_HOLES = 2 };

// Each separate stretch costs the process a mapping or two, so in the heap they are joined across gaps.
#define LONGEST_JOINED_GAP MIB

enum {
    // A fault and the next taking cost as much as writing a line back so many times. A line that returns
    // sooner stays with the host for longer each time.
    WORTHWHILE_LAUNCHES = 16,
    MOST_EARLY_RETURNS = 4,
};

static struct frame *held_frame(const struct holder *holder, uint64_t address) {
    uint32_t link = address >> OFL_ADDRESS_BITS
                        ? 0
                        : __atomic_load_n(&holder->frames[number_of(address)], __ATOMIC_ACQUIRE);
    struct frame *frame = link ? &holder->pager->frames[link - 1] : NULL;
    return frame && frame->number == number_of(address) ? frame : NULL;
}

bool is_held(const struct holder *holder, uint64_t address) {
    const struct frame *frame = held_frame(holder, address);
    return frame && frame->held & page_of(address);
}

bool was_ever_held(const struct holder *holder, uint64_t begin, uint64_t end) {
    for (uint64_t at = round_down(begin, OFL_LINE_BYTES); at < end && !(at >> OFL_ADDRESS_BITS);
         at += OFL_LINE_BYTES)
        if (__atomic_load_n(&holder->frames[number_of(at)], __ATOMIC_SEQ_CST))
            return true;
    return false;
}

static char *twin_at(const struct holder *holder, uint64_t address) {
    return twin_of(holder->pager, held_frame(holder, address) - holder->pager->frames, address);
}

// Views learn of it from the pager's ring.
static void stop_holding(struct holder *holder, struct frame *frame, page_set pages) {
    struct pager *pager = holder->pager;
    frame->held &= ~pages;
    pager->returned_lines[pager->returns % REMEMBERED_RETURNS] = frame->number;
    pager->returns++;
}

static void clear_held(struct holder *holder, uint64_t begin, uint64_t end) {
    for (uint32_t number = number_of(begin); begin < end && address_of(number) < end; number++)
        stop_holding(holder, held_frame(holder, address_of(number)), pages_between(number, begin, end));
}

void put_off_holding(const struct holder *holder, struct frame *frame) {
    frame->holdable_from = holder->launches + (4U << 2 * frame->early_returns) - 4;
    frame->early_returns += frame->early_returns < MOST_EARLY_RETURNS;
}

// Returns how many bytes it placed, and leaves errno if that is not all.
static uint64_t place_pages(const struct holder *holder, uint64_t address, const char *from, uint64_t bytes) {
    struct uffdio_copy copy = {address, (uintptr_t)from, bytes, .mode = 0};
    if (ioctl(holder->faults, UFFDIO_COPY, &copy) == 0)
        return bytes;
    // It takes only pages of one mapping.
    if (errno == ENOENT && bytes > OFL_PAGE_BYTES)
        return place_pages(holder, address, from, OFL_PAGE_BYTES);
    return copy.copy > 0 ? copy.copy : 0;
}

// Those of the pages that are still held once Linux's changes have been acted on.
static void return_pages(struct holder *holder, uint64_t begin, uint64_t end, const char *from) {
    for (uint64_t at = begin; at < end;) {
        lock_out_changes(holder);
        uint64_t stop = at;
        while (stop < end && is_held(holder, stop))
            stop += OFL_PAGE_BYTES;
        uint64_t bytes = stop > at ? place_pages(holder, at, from + (at - begin), stop - at) : 0;
        int error = errno;
        pthread_mutex_unlock(&holder->queue_lock);
        clear_held(holder, at, at + bytes);
        if (!bytes && stop > at && error != EAGAIN && error != ENOENT)
            give_up_holding(error == ENOMEM ? "the host is out of memory" : "Linux does not take it back");
        if (!bytes && stop > at)
            sched_yield();
        at += stop > at ? bytes : OFL_PAGE_BYTES;
    }
}

// Reads the first run of held pages between the addresses into its twins, and narrows them to it. Returns
// null if there is none.
static const char *read_run(struct holder *holder, uint64_t *begin, uint64_t *end) {
    const struct pager *pager = holder->pager;
    while (*begin < *end && !is_held(holder, *begin)) {
        const struct frame *frame = held_frame(holder, *begin);
        *begin = round_up(*begin + 1, frame && frame->held ? OFL_PAGE_BYTES : OFL_LINE_BYTES);
    }
    const char *staged = holder->channel.staging.host;
    uint64_t at = *begin;
    for (; at < smaller(*end, *begin + PARKING_BYTES) && is_held(holder, at); at += OFL_PAGE_BYTES)
        channel_receive(&holder->channel, &pager->memory, twin_at(holder, at) - pager->twins, OFL_PAGE_BYTES);
    channel_finish(&holder->channel);
    if (holder->channel.status != CL_SUCCESS)
        give_up_holding("the transfer failed");
    *end = at;
    for (at = *begin; at < *end; at += OFL_PAGE_BYTES)
        memcpy(twin_at(holder, at), staged + (at - *begin), OFL_PAGE_BYTES);
    holder->returned_bytes += *end - *begin;
    return *end > *begin ? staged : NULL;
}

// The next addresses from `begin` on, before `end`, whose faults Linux reports.
static bool next_reported(const struct holder *holder, uint64_t begin, uint64_t end,
                          struct address_interval *part) {
    uint32_t place = set_place_after(&holder->reported, begin);
    if (place == holder->reported.count)
        return false;
    *part = (struct address_interval){larger(begin, holder->reported.items[place].begin),
                                      smaller(end, holder->reported.items[place].end)};
    return part->begin < part->end;
}

static void return_between(struct holder *holder, uint64_t begin, uint64_t end) {
    for (struct address_interval part; next_reported(holder, begin, end, &part); begin = part.end) {
        uint64_t stop = part.end;
        const char *staged = read_run(holder, &part.begin, &part.end);
        if (staged)
            return_pages(holder, part.begin, part.end, staged);
        else
            part.end = stop;
    }
}

static void stop_reports(struct holder *holder, uint64_t begin, uint64_t end) {
    ioctl(holder->faults, UFFDIO_UNREGISTER, &(struct uffdio_range){begin, end - begin});
    set_remove(&holder->reported, begin, end);
}

// For a page that was never touched, or was dropped. Linux does not put its shared page of zeros where
// tracking has left a mark. If the page is there by now, the thread only needs waking.
static void fill_with_zeros(const struct holder *holder, uint64_t address) {
    static const char none[OFL_PAGE_BYTES];
    struct uffdio_zeropage zeros = {{address, OFL_PAGE_BYTES}, .mode = 0};
    if (ioctl(holder->faults, UFFDIO_ZEROPAGE, &zeros) != 0 &&
        !place_pages(holder, address, none, sizeof none))
        ioctl(holder->faults, UFFDIO_WAKE, &zeros.range);
}

// A thread that works through an array gets twice as much at each fault.
static void serve_fault(struct holder *holder, uint64_t address) {
    if (!is_held(holder, address)) {
        fill_with_zeros(holder, address);
        return;
    }
    uint64_t begin = round_down(address, OFL_LINE_BYTES);
    bool follows = begin >= holder->ahead && begin - holder->ahead < holder->ahead_bytes;
    holder->ahead_bytes = follows ? smaller(2 * holder->ahead_bytes, PARKING_BYTES) : OFL_LINE_BYTES;
    holder->ahead = begin + holder->ahead_bytes;
    for (uint64_t at = begin; at < holder->ahead; at += OFL_LINE_BYTES) {
        struct frame *frame = held_frame(holder, at);
        if (frame && frame->held && holder->launches - frame->held_since < WORTHWHILE_LAUNCHES)
            put_off_holding(holder, frame);
        else if (frame && frame->held)
            frame->early_returns = 0;
    }
    return_between(holder, begin, holder->ahead);
    ioctl(holder->faults, UFFDIO_WAKE, &(struct uffdio_range){address, OFL_PAGE_BYTES});
}

static void lose_pages(struct holder *holder, uint64_t begin, uint64_t end, bool is_mapped) {
    for (struct address_interval part; next_reported(holder, begin, end, &part); begin = part.end) {
        for (uint32_t number = number_of(part.begin); address_of(number) < part.end; number++) {
            struct frame *frame = held_frame(holder, address_of(number));
            page_set pages = frame ? frame->held & pages_between(number, part.begin, part.end) : 0;
            if (!pages)
                continue;
            frame->lost |= pages;
            stop_holding(holder, frame, pages);
        }
        // Without privilege, a system call could not fill pages that are missing and reported.
        if (is_mapped && !holder->pager->tracker.serves_system_calls)
            stop_reports(holder, part.begin, part.end);
        else if (!is_mapped)
            set_remove(&holder->reported, part.begin, part.end);
    }
}

// Only a bare system call moves pages that are held. Linux goes on reporting them, and tracking them, at
// their new place.
static void follow_move(struct holder *holder, const struct message *move) {
    struct address_interval part;
    for (uint64_t begin = move->begin; next_reported(holder, begin, move->end, &part); begin = part.end) {
        uint64_t stop = part.end;
        const char *staged = read_run(holder, &part.begin, &part.end);
        for (uint64_t at = part.begin, bytes; staged && at < part.end; at += bytes) {
            bytes =
                place_pages(holder, move->to + (at - move->begin), staged + (at - part.begin), part.end - at);
            if (!bytes && errno != EAGAIN)
                give_up_holding("the program remapped it twice with a bare system call");
        }
        part.end = staged ? part.end : stop;
    }
    lose_pages(holder, move->begin, move->end, false);
    stop_reports(holder, move->to, move->to + (move->end - move->begin));
}

static bool start_reports(struct holder *holder, uint64_t begin, uint64_t end, uint64_t heap_begin) {
    struct address_set *reported = &holder->reported;
    uint32_t place = set_place_after(reported, begin);
    uint64_t before = place ? reported->items[place - 1].end : 0;
    if (heap_begin && before > heap_begin && begin - before <= LONGEST_JOINED_GAP &&
        (place == reported->count || reported->items[place].begin > begin))
        begin = before;
    struct uffdio_register range = {{begin, end - begin},
                                    .mode = UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_WP};
    // Room is left for the intervals that removals split.
    if (reported->count >= MOST_INTERVALS / 2 || ioctl(holder->faults, UFFDIO_REGISTER, &range) != 0)
        return false;
    set_add(reported, begin, end);
    return true;
}

// Returns how many bytes it moved. Linux refuses a page that is pinned, locked, or shared with a child.
static uint64_t park(struct holder *holder, uint64_t begin, uint64_t end, uint64_t heap_begin) {
    for (uint64_t at = begin; at < end; at += OFL_PAGE_BYTES)
        held_frame(holder, at)->held |= page_of(at);
    struct page_move move = {(uintptr_t)holder->parking + holder->parked_bytes, begin, end - begin,
                             ALLOWS_HOLES, 0};
    if (!is_pinned(holder, begin, end) && start_reports(holder, begin, end, heap_begin) &&
        ioctl(holder->faults, MOVE_PAGES, &move) != 0 && move.moved <= 0 && errno == EINVAL) {
        move.bytes = OFL_PAGE_BYTES;
        ioctl(holder->faults, MOVE_PAGES, &move);
    }
    uint64_t bytes = move.moved > 0 ? move.moved : 0;
    clear_held(holder, begin + bytes, end);
    return bytes;
}

// A page that a kernel overwrote has no twin, and nothing of the host's.
static void check_parked(struct holder *holder, uint64_t begin, uint64_t bytes) {
    for (uint64_t at = begin; at < begin + bytes; at += OFL_PAGE_BYTES) {
        struct frame *frame = held_frame(holder, at);
        const char *parked = holder->parking + holder->parked_bytes + (at - begin);
        frame->held_since = holder->launches;
        if (frame->blank & page_of(at) || memcmp(parked, twin_at(holder, at), OFL_PAGE_BYTES) == 0)
            frame->taken |= page_of(at);
        else
            return_pages(holder, at, at + OFL_PAGE_BYTES, parked);
    }
    holder->pager->takings++;
    holder->parked_bytes += bytes;
}

// This waits for the other thread to read Linux's report, so small takings share one.
static void clear_parking(struct holder *holder) {
    if (holder->parked_bytes)
        madvise(holder->parking, PARKING_BYTES, MADV_DONTNEED);
    holder->parked_bytes = 0;
}

static void take_run(struct holder *holder, struct page_run run) {
    for (uint32_t number = number_of(run.begin); address_of(number) < run.end; number++)
        __atomic_store_n(&holder->frames[number], find_frame(holder->pager, number) + 1, __ATOMIC_RELEASE);
    for (uint64_t at = run.begin, bytes; at < run.end; at += bytes) {
        if (holder->parked_bytes + (run.end - at) > PARKING_BYTES)
            clear_parking(holder);
        lock_out_changes(holder);
        bool is_paused = holder->pauses || (holder->heap_pauses && run.heap_begin);
        if (!is_paused && run.heap_begin && run.heap_begin != holder->heap_begin)
            holder->has_held_arenas = true;
        bytes = is_paused ? 0 : park(holder, at, smaller(run.end, at + PARKING_BYTES), run.heap_begin);
        pthread_mutex_unlock(&holder->queue_lock);
        if (bytes) {
            check_parked(holder, at, bytes);
            continue;
        }
        // Linux may have filled it with a huge page.
        clear_parking(holder);
        bytes = round_up(at + 1, OFL_LINE_BYTES) - at;
    }
}

void act_on_message(struct holder *holder, const struct message *message) {
    switch (message->kind) {
    case MESSAGE_FAULT:
        serve_fault(holder, message->begin);
        break;
    case MESSAGE_UNMAPPED:
    case MESSAGE_DROPPED:
        lose_pages(holder, message->begin, message->end, message->kind == MESSAGE_DROPPED);
        break;
    case MESSAGE_MOVED:
        follow_move(holder, message);
        break;
    case MESSAGE_TAKE:
        for (uint32_t k = 0; k < holder->run_count; k++)
            take_run(holder, holder->runs[k]);
        break;
    case MESSAGE_RETURN:
    case MESSAGE_RELEASE:
        return_between(holder, message->begin, message->end);
        if (message->kind == MESSAGE_RELEASE)
            stop_reports(holder, message->begin, message->end);
        break;
    default:
        break;
    }
}
