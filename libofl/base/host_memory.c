// Reads and probes through the kernel, which returns an error where a plain access would crash.

#include "libofl/base/host_memory.h"
#include "libofl/abi/layout.h"
#include "libofl/base/sizes.h"

#include <errno.h>
#include <immintrin.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

// Asking the kernel takes longer than reading a page. A forked child never gets here.
static pid_t own_process(void) {
    static _Atomic pid_t process;
    if (!process)
        process = getpid();
    return process;
}

// Not through libc, where a sanitizer would object to reading whole pages.
size_t read_host(void *to, uint64_t address, size_t bytes) {
    struct iovec local = {to, bytes};
    struct iovec remote = {(void *)address, bytes};
    long done = syscall(SYS_process_vm_readv, own_process(), &local, 1, &remote, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

bool can_read_host(uint64_t address) {
    char byte;
    return read_host(&byte, address, 1) == 1;
}

int read_host_refusal(void) {
    char byte = 0;
    return can_read_host((uintptr_t)&byte) ? 0 : errno;
}

// The futex operation is an atomic `word |= 0`.
static bool can_write_page(uint64_t address) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, NULL, (void *)address,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

// Kernels before 5.14 lack the advice, which does a whole range at once.
bool can_write_host(uint64_t address, size_t bytes) {
    if (madvise((void *)address, bytes, MADV_POPULATE_WRITE) == 0)
        return true;
    for (size_t at = 0; at < bytes; at += OFL_PAGE_BYTES)
        if (!can_write_page(address + at))
            return false;
    return true;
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

// The main thread's stack has a name. Another's lies just above a small guard that cannot be accessed.
bool visit_thread_stacks(void (*visit)(void *context, uint64_t begin, uint64_t end), void *context) {
    enum { LARGEST_GUARD = 1 << 20 };
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    uint64_t guard_end = 0;
    while (getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uint64_t begin = strtoull(line, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        if (strstr(rest, "[stack]") || (begin == guard_end && strncmp(rest, " rw", 3) == 0))
            visit(context, begin, end);
        if (strncmp(rest, " ---", 4) == 0 && end - begin <= LARGEST_GUARD)
            guard_end = end;
    }
    free(line);
    fclose(maps);
    return true;
}
