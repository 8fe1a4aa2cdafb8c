// Stands between the program and the library calls that give its memory to Linux.
//
// Without privilege, a system call fails on a page that is held. So each call of input or output first *pins*
// its buffers, which keeps them from being taken, and touches their pages. With or without, mremap needs a
// mapping that holding has not split, and shmat replaces pages with no report.

#include "cache/paged/lazy/holder.h"
#include "libofl/base/imports.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/uio.h>

// Less is never a mapping of its own.
#define LEAST_REMAPPED_BYTES (128 * KIB)
// No buffer is so large, but a size that is passed may be.
#define LARGEST_TRANSFER (1024 * GIB)

// Where a call has its memory. Each of them has at most six arguments, all in integer registers.
enum shape {
    BUFFER_SECOND,  // and its size third
    ITEMS_FIRST,    // then their size and count
    CHECKED_ITEMS,  // the same, with the buffer's size between
    VECTOR_SECOND,  // and its length third
    MESSAGE_SECOND, // a struct msghdr
    MAPPING_FIRST,  // and its size second
    SEGMENT_SECOND, // after the segment that is to replace it, and before the flags
    ALLOCATION_FIRST,
};

// clang-format off
#define IO_CALLS(X)                                                                                            \
    X(mremap, MAPPING_FIRST) X(shmat, SEGMENT_SECOND) X(realloc, ALLOCATION_FIRST)                             \
    X(read, BUFFER_SECOND) X(__read_chk, BUFFER_SECOND) X(write, BUFFER_SECOND)                                \
    X(pread, BUFFER_SECOND) X(pread64, BUFFER_SECOND) X(__pread_chk, BUFFER_SECOND)                            \
    X(__pread64_chk, BUFFER_SECOND) X(pwrite, BUFFER_SECOND) X(pwrite64, BUFFER_SECOND)                        \
    X(recv, BUFFER_SECOND) X(__recv_chk, BUFFER_SECOND) X(recvfrom, BUFFER_SECOND)                             \
    X(__recvfrom_chk, BUFFER_SECOND) X(send, BUFFER_SECOND) X(sendto, BUFFER_SECOND)                           \
    X(fread, ITEMS_FIRST) X(fread_unlocked, ITEMS_FIRST) X(fwrite, ITEMS_FIRST) X(fwrite_unlocked, ITEMS_FIRST) \
    X(__fread_chk, CHECKED_ITEMS) X(__fread_unlocked_chk, CHECKED_ITEMS)                                       \
    X(readv, VECTOR_SECOND) X(writev, VECTOR_SECOND) X(preadv, VECTOR_SECOND) X(pwritev, VECTOR_SECOND)        \
    X(preadv64, VECTOR_SECOND) X(pwritev64, VECTOR_SECOND) X(preadv2, VECTOR_SECOND) X(pwritev2, VECTOR_SECOND) \
    X(preadv64v2, VECTOR_SECOND) X(pwritev64v2, VECTOR_SECOND) X(recvmsg, MESSAGE_SECOND) X(sendmsg, MESSAGE_SECOND)
// clang-format on

#define NUMBER(name, shape) CALL_##name,
enum { IO_CALLS(NUMBER) CALL_COUNT, REMAPPING_CALLS = CALL_realloc + 1 };

typedef uint64_t io_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
static struct import imports[CALL_COUNT];

bool is_pinned(const struct holder *holder, uint64_t begin, uint64_t end) {
    for (const struct pin *pin = holder->pins; pin < holder->pins + MOST_PINS; pin++) {
        uint64_t first = pin->begin;
        if (first && first < end && pin->end > begin)
            return true;
    }
    return false;
}

// With no slot free, it keeps everything from being taken, and returns null.
static struct pin *add_pin(struct holder *holder, struct address_interval bytes) {
    for (struct pin *pin = holder->pins; pin < holder->pins + MOST_PINS; pin++) {
        uint64_t none = 0;
        if (!pin->begin && atomic_compare_exchange_strong(&pin->begin, &none, larger(bytes.begin, 1))) {
            pin->end = bytes.end;
            return pin;
        }
    }
    holder->pauses++;
    return NULL;
}

static void touch_page(const struct holder *holder, uint64_t page) {
    (void)*(const volatile char *)page;
    if (is_held(holder, page))
        sched_yield();
}

// A page is marked as held before the pins are looked at, so either it is not taken or it is seen here. This
// takes no lock, since a signal handler may be the caller.
static void touch(const struct holder *holder, uint64_t begin, uint64_t end) {
    for (uint64_t at = round_down(begin, OFL_PAGE_BYTES); at < end; at += OFL_PAGE_BYTES)
        while (is_held(holder, at))
            touch_page(holder, at);
}

static struct iovec *buffers_of(enum shape shape, const uint64_t *arguments, struct iovec *single,
                                size_t *count) {
    const struct msghdr *message = (const struct msghdr *)arguments[1];
    struct shmid_ds segment;
    *count = 1;
    switch (shape) {
    case BUFFER_SECOND:
        *single = (struct iovec){(void *)arguments[1], arguments[2]};
        return single;
    case ITEMS_FIRST:
    case CHECKED_ITEMS:
        *single =
            (struct iovec){(void *)arguments[0], arguments[2] * arguments[shape == ITEMS_FIRST ? 1 : 3]};
        return single;
    case VECTOR_SECOND:
        *count = arguments[1] && (uint32_t)arguments[2] <= UIO_MAXIOV ? (uint32_t)arguments[2] : 0;
        return (struct iovec *)arguments[1];
    case MESSAGE_SECOND:
        *count = message && message->msg_iov && message->msg_iovlen <= UIO_MAXIOV ? message->msg_iovlen : 0;
        return *count ? message->msg_iov : NULL;
    case MAPPING_FIRST:
        *single = (struct iovec){(void *)arguments[0], arguments[1]};
        return single;
    case SEGMENT_SECOND:
        *count = arguments[2] & SHM_REMAP && shmctl((int)arguments[0], IPC_STAT, &segment) == 0;
        *single = (struct iovec){(void *)arguments[1], *count ? segment.shm_segsz : 0};
        return single;
    default:
        *single = (struct iovec){(void *)arguments[0], malloc_usable_size((void *)arguments[0])};
        *count = single->iov_len >= LEAST_REMAPPED_BYTES;
        return single;
    }
}

static uint64_t call_with_pages(uint32_t number, enum shape shape, const uint64_t *arguments) {
    io_function *function = (io_function *)imports[number].original;
    struct holder *holder = current_holder();
    struct iovec single;
    size_t count = 0;
    const struct iovec *buffers = holder ? buffers_of(shape, arguments, &single, &count) : NULL;
    if (!count)
        return function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    int error_number = errno;
    struct address_interval all = {UINT64_MAX, 0};
    for (size_t k = 0; k < count; k++) {
        all.begin = smaller(all.begin, round_down((uintptr_t)buffers[k].iov_base, OFL_PAGE_BYTES));
        all.end =
            larger(all.end, round_up((uintptr_t)buffers[k].iov_base + buffers[k].iov_len, OFL_PAGE_BYTES));
    }
    struct pin *pin = add_pin(holder, all);
    bool is_in_heap = all.begin >= holder->heap_begin && all.begin < holder->heap_end;
    for (size_t k = 0; k < count; k++) {
        uint64_t begin = (uintptr_t)buffers[k].iov_base;
        uint64_t end = begin + smaller(buffers[k].iov_len, LARGEST_TRANSFER);
        if (!was_ever_held(holder, begin, number < REMAPPING_CALLS ? all.end : end))
            continue;
        // Pages that the program has just dropped are missing too, until that has been acted on.
        if (number >= REMAPPING_CALLS)
            await_holder(holder);
        else if (!is_in_heap)
            ask_holder(holder, (struct message){MESSAGE_RELEASE, all.begin, .end = all.end});
        touch(holder, begin, end);
    }
    errno = error_number;
    uint64_t result =
        function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    if (pin)
        pin->begin = 0;
    else
        holder->pauses--;
    return result;
}

#define DEFINE(name, shape)                                                                              \
    static uint64_t for_##name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f) { \
        return call_with_pages(CALL_##name, shape, (const uint64_t[]){a, b, c, d, e, f});                \
    }
IO_CALLS(DEFINE)

#define DESCRIBE(name, shape) {#name, (void *)for_##name, CALL_##name < REMAPPING_CALLS, NULL},
static struct import imports[CALL_COUNT] = {IO_CALLS(DESCRIBE)};

void *cache_redirect_call(void *target) {
    for (const struct import *import = imports; import < imports + CALL_COUNT && current_holder(); import++)
        if (import->original && import->original == target)
            return import->replacement;
    return target;
}

bool redirect_io_calls(const struct holder *holder) {
    static uint64_t loads;
    bool is_privileged = holder->pager->tracker.serves_system_calls;
    return redirect_imports(imports, is_privileged ? REMAPPING_CALLS : CALL_COUNT, holder->driver, &loads);
}
