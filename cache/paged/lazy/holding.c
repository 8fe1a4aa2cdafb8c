// Chooses the pages that stay on the device at the end of a launch.
//
// The holder cannot serve a fault of the driver's, which may have a lock that the transfer needs. And without
// privilege, a system call fails on a held page. So as a rule a page is held only if the device has changed
// it and it has no strangers on it:
//
//   a mapping of the program's, or a block that malloc has mapped alone    yes
//   static data                                     all but the first and the last page of what has changed
//   a thread's stack         no
//   the heap, and arenas     no, unless there is privilege and the driver has been moved out of them;
//                            then all that the kernel may write

#include "cache/paged/lazy/holder.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/loaded_objects.h"
#include "libofl/base/symbols.h"
#include "libofl/base/trace.h"
#include "libofl/device/driver_apart.h"
#include "libofl/device/driver_isolation.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define LARGEST_GUARD MIB
#define LARGEST_FIBER_STACK (8 * MIB)
// glibc's arenas for threads are of this size, and so aligned.
#define ARENA_BYTES (64 * MIB)
// Its first size for a block that gets a mapping of its own, which it would go on to raise.
#define LEAST_MAPPED_BYTES (128 * KIB)

// Among fewer, too many would be the host's.
enum { LEAST_GRANTED_PAGES = 256 };

// Field 47 of the process's figures. Its name comes second, in parentheses, and may have spaces.
static uint64_t find_heap(void) {
    char text[1024] = "";
    int file = open("/proc/thread-self/stat", O_RDONLY | O_CLOEXEC);
    const char *field = file >= 0 && read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    if (file >= 0)
        close(file);
    for (int number = 2; number < 47 && field; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

// Another allocator may keep anything anywhere.
static bool is_allocator_glibcs(void) {
    return symbol_find("malloc") == symbol_find("__libc_malloc");
}

static void return_everything(void) {
    struct holder *holder = current_holder();
    if (!holder)
        return;
    holder->pauses++;
    ask_holder(holder, (struct message){MESSAGE_RETURN, 0, .end = UINT64_MAX});
}

static void resume(void) {
    struct holder *holder = current_holder();
    if (holder)
        holder->pauses--;
}

// A driver's compiler and the C library's files take their memory from the heap after all.
static void leave_heap_to_driver(bool is_entering) {
    struct holder *holder = current_holder();
    if (!holder)
        return;
    holder->heap_pauses += is_entering ? 1 : -1;
    if (!is_entering)
        return;
    // A taking that is under way may be the first in an arena.
    await_holder(holder);
    uint64_t end = holder->has_held_arenas ? UINT64_MAX : (uintptr_t)sbrk(0) + OFL_PAGE_BYTES;
    ask_holder(holder, (struct message){MESSAGE_RETURN, holder->has_held_arenas ? 0 : holder->heap_begin,
                                        .end = end});
}

static bool return_for_reader(uint64_t address) {
    struct holder *holder = current_holder();
    if (!holder || !is_held(holder, address))
        return false;
    ask_holder(holder, (struct message){MESSAGE_RETURN, round_down(address, OFL_PAGE_BYTES),
                                        .end = round_up(address + 1, OFL_LINE_BYTES)});
    return true;
}

static bool prepare_holder(struct holder *holder, struct pager *pager) {
    struct failure ignored = {0};
    holder->pager = pager;
    holder->faults = pager->tracker.faults;
    holder->heap_begin = find_heap();
    holder->frames = reserve_memory(sizeof *holder->frames << (OFL_ADDRESS_BITS - OFL_LINE_BITS), &ignored);
    holder->parking = reserve_memory(PARKING_BYTES, &ignored);
    // A device whose memory the host reaches needs no driver for a transfer.
    bool is_driver_apart = pager->memory.host || driver_is_apart(pager->device);
    holder->holds_heap = pager->tracker.serves_system_calls && is_driver_apart;
    holder->driver = pager->memory.host ? NULL : driver_code(pager->device);
    struct mapping parking = {(uintptr_t)holder->parking, .end = (uintptr_t)holder->parking + PARKING_BYTES};
    return holder->heap_begin && holder->frames && holder->parking &&
           channel_open(&holder->channel, pager->device, PARKING_BYTES, &ignored) &&
           redirect_io_calls(holder) && start_holder(holder) && tracker_add(&pager->tracker, &parking);
}

// The pager has yet to track anything, so Linux has nothing to report.
bool start_holding(struct pager *pager) {
    static atomic_bool has_started;
    struct failure ignored = {0};
    if (!is_allocator_glibcs() || atomic_exchange(&has_started, true) ||
        !tracker_open_for_holding(&pager->tracker))
        return false;
    struct holder *holder = reserve_memory(sizeof *holder, &ignored);
    if (!holder || !prepare_holder(holder, pager)) {
        pager->tracker.is_on = false;
        return false;
    }
    pager->holder = holder;
    if (!holder->holds_heap)
        mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
    if (holder->holds_heap && !pager->memory.host)
        watch_driver_visits(leave_heap_to_driver);
    if (pager->device->is_gpu)
        keep_handlers_out_of_driver();
    set_missing_page_handler(return_for_reader);
    pthread_atfork(return_everything, resume, NULL);
    // It runs before the driver's own, after which no transfer can be counted on.
    if (!pager->memory.host)
        atexit(return_everything);
    return true;
}

uint64_t cache_time_returning_late(void) {
    struct holder *holder = current_holder();
    return holder ? holder->returning_time : 0;
}

uint64_t cache_bytes_returned_late(void) {
    struct holder *holder = current_holder();
    return holder ? holder->returned_bytes : 0;
}

void await_faults(const struct pager *pager) {
    if (pager->holder)
        await_holder(pager->holder);
}

bool may_hold_pages_of_driver(const struct pager *pager) {
    return pager->holder && pager->holder->holds_heap && pager->memory.host;
}

void return_held_pages(const struct pager *pager, uint64_t begin, uint64_t end) {
    ask_holder(pager->holder, (struct message){MESSAGE_RETURN, round_down(begin, OFL_PAGE_BYTES),
                                               .end = round_up(end, OFL_PAGE_BYTES)});
}

static bool is_in_heap(const struct holder *holder, uint64_t address) {
    return address >= holder->heap_begin && address < holder->heap_end;
}

// Any but the first lies just above a small guard.
static bool is_stack(struct pager *pager, const struct mapping *mapping) {
    struct mapping below = mapping_from(&pager->mappings, mapping->begin - 1);
    uint64_t on_first_stack = getauxval(AT_RANDOM);
    return (below.end == mapping->begin && !below.can_read && below.end - below.begin <= LARGEST_GUARD) ||
           (on_first_stack >= mapping->begin && on_first_stack < mapping->end);
}

// A stretch that malloc divides among small blocks.
struct heap {
    uint64_t begin;
    uint64_t end;
    bool may_be_held;
};

// Each part of a thread's arena starts with the address of its state, which is near the start of the first
// part, and its sizes. Returns that address, or 0.
static uint64_t arena_at(const struct holder *holder, uint64_t address, uint64_t *bytes) {
    uint64_t header[4];
    uint64_t begin = round_down(address, ARENA_BYTES);
    if (is_held(holder, begin) || read_host(header, begin, sizeof header) != sizeof header)
        return 0;
    *bytes = header[3];
    bool is_arena = header[0] > ARENA_BYTES && header[0] % ARENA_BYTES < OFL_PAGE_BYTES &&
                    header[1] % ARENA_BYTES == 0 && header[2] && header[2] <= header[3] &&
                    header[3] <= ARENA_BYTES;
    return is_arena ? header[0] : 0;
}

// The main heap or the part of an arena that an address lies in. It is empty if there is none.
static struct heap heap_at(const struct holder *holder, uint64_t address) {
    if (is_in_heap(holder, address))
        return (struct heap){holder->heap_begin, holder->heap_end, holder->holds_heap};
    uint64_t bytes = 0;
    uint64_t arena = arena_at(holder, address, &bytes);
    struct heap heap = {round_down(address, ARENA_BYTES), .may_be_held = arena && holder->holds_heap};
    heap.end = heap.begin + (arena ? bytes : 0);
    const void *const kept[] = {block_in_arena_of_driver(), holder->own_blocks[0], holder->own_blocks[1]};
    for (size_t k = 0; k < sizeof kept / sizeof *kept && heap.may_be_held; k++)
        heap.may_be_held = !kept[k] || arena_at(holder, (uintptr_t)kept[k], &bytes) != arena;
    return heap;
}

// Wants come in order, so most lie in the last one's heap, or as it does in none.
static void follow_heap(const struct holder *holder, struct heap *heap, uint64_t address) {
    bool is_known = address >= heap->begin &&
                    (address < heap->end || (address - heap->begin < ARENA_BYTES &&
                                             heap->begin == heap->end && !is_in_heap(holder, address)));
    if (!is_known || !heap->begin)
        *heap = heap_at(holder, address);
}

static void take_runs(struct holder *holder) {
    if (holder->run_count && redirect_io_calls(holder))
        ask_holder(holder, (struct message){MESSAGE_TAKE, .begin = 0});
    holder->run_count = 0;
}

static void add_run(struct holder *holder, uint64_t begin, uint64_t end, uint64_t heap_begin) {
    if (holder->run_count == MOST_RUNS_A_MESSAGE)
        take_runs(holder);
    if (begin < end)
        holder->runs[holder->run_count++] = (struct page_run){begin, end, heap_begin};
}

// Returns where it has got to.
static uint64_t add_allowed_part(struct pager *pager, uint64_t begin, uint64_t end) {
    struct holder *holder = pager->holder;
    struct mapping mapping = mapping_from(&pager->mappings, begin);
    struct dl_phdr_info object;
    if (mapping.begin > begin)
        return mapping.begin;
    end = smaller(smaller(end, mapping.end), round_up(begin + 1, ARENA_BYTES));
    if (begin < holder->heap_begin)
        end = smaller(end, holder->heap_begin);
    if (!is_plain(&mapping) || !mapping.can_write)
        return end;
    // A fiber's stack may lie anywhere, and its frames will hand their buffers to Linux.
    uint64_t frame = round_down(caller_of_large_stack(), OFL_PAGE_BYTES);
    if (!pager->tracker.serves_system_calls && frame >= mapping.begin && frame < mapping.end) {
        if (begin - frame < LARGEST_FIBER_STACK)
            return smaller(end, frame + LARGEST_FIBER_STACK);
        end = begin < frame ? smaller(end, frame) : end;
    }
    struct heap heap = heap_at(holder, begin);
    // A heap's first page has the allocator's own state.
    if (begin < heap.end && heap.may_be_held)
        add_run(holder, larger(begin, heap.begin + OFL_PAGE_BYTES), end, heap.begin);
    else if (begin < heap.end)
        return end;
    else if (object_at((void *)begin, &object) || object_at((void *)(end - 1), &object))
        add_run(holder, begin + OFL_PAGE_BYTES, end - OFL_PAGE_BYTES, 0);
    else if (!is_stack(pager, &mapping))
        add_run(holder, begin, end, 0);
    return end;
}

static void add_allowed_parts(struct pager *pager, uint64_t begin, uint64_t end) {
    while (begin < end)
        begin = add_allowed_part(pager, begin, end);
}

void hold_pages(struct pager *pager, struct want *wants, size_t count) {
    struct holder *holder = pager->holder;
    int64_t start = trace_start();
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t bytes = 0;
    holder->heap_end = (uintptr_t)sbrk(0);
    for (const struct want *want = wants; want < wants + count; want++) {
        struct frame *frame = &pager->frames[want->frame];
        bool is_allowed =
            want->frame < pager->device_frames && (int32_t)(holder->launches - frame->holdable_from) >= 0;
        frame->to_hold &= is_allowed ? ~(frame->held | frame->resident | frame->bordering) : 0;
        page_set pages = frame->to_hold;
        for (uint32_t offset, run; take_page_run(&pages, &offset, &run); bytes += run) {
            if (address_of(want->number) + offset != end) {
                add_allowed_parts(pager, begin, end);
                begin = address_of(want->number) + offset;
            }
            end = address_of(want->number) + offset + run;
        }
    }
    if (!bytes)
        return;
    add_allowed_parts(pager, begin, end);
    take_runs(holder);
    for (struct want *want = wants; want < wants + count; want++) {
        struct frame *frame = &pager->frames[want->frame];
        page_set taken = atomic_exchange(&frame->taken, 0);
        // Those that were refused are not offered at every launch.
        if (frame->to_hold && !taken && (int32_t)(holder->launches - frame->holdable_from) >= 0)
            put_off_holding(holder, frame);
        frame->to_hold = 0;
        frame->present |= taken;
        frame->written |= taken;
        frame->blank &= ~taken;
        frame->dirty &= ~taken;
        frame->tracked &= ~taken;
        frame->shadowed &= ~taken;
        frame->rewrites = taken ? 0 : frame->rewrites;
        want->pages &= ~taken;
        want->unsure &= ~taken;
    }
    trace_counted_span("cache", "hold", start, "bytes", bytes);
}

void hold_granted_pages(struct pager *pager) {
    struct holder *holder = pager->holder;
    struct want *end = pager->wants.items + pager->wants.count;
    uint64_t pages = 0;
    holder->launches++;
    holder->heap_end = (uintptr_t)sbrk(0);
    for (const struct want *want = pager->wants.items; want < end && holder->holds_heap; want++)
        pages += count_pages(want->pages);
    struct heap heap = {0};
    for (const struct want *want = pager->wants.items; want < end && pages >= LEAST_GRANTED_PAGES; want++) {
        follow_heap(holder, &heap, address_of(want->number));
        if (heap.may_be_held)
            pager->frames[want->frame].to_hold |=
                want->pages & pages_inside(want->number, heap.begin, heap.end);
    }
    hold_pages(pager, pager->wants.items, pager->wants.count);
}
