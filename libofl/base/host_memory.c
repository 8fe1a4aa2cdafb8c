// Reads through the kernel, which returns an error where a plain access would crash.

#include "libofl/base/host_memory.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"

#include <errno.h>
#include <immintrin.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// The process's own number stops leading to its memory once the main thread has left. Asking the kernel each
// time would take longer than reading a page.
static pid_t own_thread(void) {
    static _Thread_local pid_t thread;
    static _Thread_local uint32_t depth;
    if (!thread || depth != fork_depth()) {
        thread = gettid();
        depth = fork_depth();
    }
    return thread;
}

// Not through libc, where a sanitizer would object to reading whole pages.
size_t read_host_pieces(void *to, const struct iovec *pieces, size_t count) {
    struct iovec local = {to, 0};
    for (size_t k = 0; k < count; k++)
        local.iov_len += pieces[k].iov_len;
    long done = count ? syscall(SYS_process_vm_readv, own_thread(), &local, 1, pieces, count, 0) : 0;
    return done < 0 ? 0 : (size_t)done;
}

static size_t read_once(void *to, uint64_t address, size_t bytes) {
    return read_host_pieces(to, &(struct iovec){(void *)address, bytes}, 1);
}

static bool (*_Atomic missing_page_handler)(uint64_t address);

void set_missing_page_handler(bool (*handler)(uint64_t address)) {
    missing_page_handler = handler;
}

size_t read_host(void *to, uint64_t address, size_t bytes) {
    size_t done = read_once(to, address, bytes);
    while (done < bytes && missing_page_handler && missing_page_handler(address + done))
        done += read_once((char *)to + done, address + done, bytes - done);
    return done;
}

bool read_steady_host(void *to, uint64_t address, size_t bytes, bool passes_caches) {
    if (missing_page_handler)
        return false;
    // Not memcpy, for the sanitizers' sake again.
    if (passes_caches)
        copy_past_caches(to, (const void *)address, bytes);
    else
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(address), "+c"(bytes) : : "memory");
    return true;
}

bool can_read_host(uint64_t address) {
    char byte;
    return read_host(&byte, address, 1) == 1;
}

int read_host_refusal(void) {
    char byte = 0;
    return can_read_host((uintptr_t)&byte) ? 0 : errno;
}

void *copy_past_caches(void *to, const void *from, size_t bytes) {
    size_t at = smaller(-(uintptr_t)to % sizeof(__m128i), bytes);
    memcpy(to, from, at);
    for (; at + sizeof(__m128i) <= bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)((char *)to + at),
                         _mm_loadu_si128((const __m128i *)((const char *)from + at)));
    _mm_sfence();
    memcpy((char *)to + at, (const char *)from + at, bytes - at);
    return to;
}

__attribute__((target("avx512bw"))) static bool store_changes_masked(char *host, const char *now,
                                                                     const char *before, size_t bytes) {
    __mmask64 any = 0;
    for (size_t at = 0; at < bytes; at += 64) {
        __m512i values = _mm512_loadu_si512(now + at);
        __mmask64 changed = _mm512_cmpneq_epi8_mask(values, _mm512_loadu_si512(before + at));
        if (changed)
            _mm512_mask_storeu_epi8(host + at, changed, values);
        any |= changed;
    }
    return any;
}

static bool store_changes_in_16(char *host, const char *now, const char *before) {
    __m128i values = _mm_loadu_si128((const __m128i *)now);
    unsigned changed = ~_mm_movemask_epi8(_mm_cmpeq_epi8(values, _mm_loadu_si128((const __m128i *)before)));
    changed &= 0xffff;
    if (changed == 0xffff)
        _mm_storeu_si128((__m128i *)host, values);
    else
        for (unsigned left = changed; left; left &= left - 1)
            host[__builtin_ctz(left)] = now[__builtin_ctz(left)];
    return changed;
}

bool store_changes(char *host, const char *now, const char *before, size_t bytes) {
    size_t at = __builtin_cpu_supports("avx512bw") ? bytes - bytes % 64 : 0;
    bool any = at && store_changes_masked(host, now, before, at);
    for (; at + 16 <= bytes; at += 16)
        any |= store_changes_in_16(host + at, now + at, before + at);
    for (; at < bytes; at++) {
        if (now[at] != before[at]) {
            host[at] = now[at];
            any = true;
        }
    }
    return any;
}
