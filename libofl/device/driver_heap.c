// A program that replaces operator new replaces it for the driver's compiler too, which makes millions of
// allocations: enough to exhaust an arena, and to spoil every count. So the plugin starts the program's
// operators with calls of the two functions here, and the driver gets its memory from a heap of its own.
//
// Blocks have sizes that are powers of two, and each size has its own stretch of one reserved range. An
// address alone therefore tells whether a block is the driver's, and how large it is.
#include "libofl/abi/public.h"

#include "libofl/abi/abi.h"
#include "libofl/base/locks.h"
#include "libofl/base/symbols.h"
#include "libofl/device/driver_heap.h"
#include "libofl/device/driver_isolation.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    SMALLEST_SHIFT = 4,
    RETURNED_SHIFT = 17, // the pages of a block this large go back to the system when it is freed
    STRETCH_SHIFT = 32,
    SIZE_COUNT = STRETCH_SHIFT - SMALLEST_SHIFT,
    PAGE_BYTES = 4096,
};

#define STRETCH_BYTES ((size_t)1 << STRETCH_SHIFT)
#define HEAP_BYTES (SIZE_COUNT * STRETCH_BYTES)
#define GROWTH_BYTES ((size_t)1 << 20)

struct free_block {
    struct free_block *next;
};

struct stretch {
    struct free_block *free;
    size_t used_bytes;
    size_t writable_bytes;
};

static _Atomic(char *) heap;
static struct stretch stretches[SIZE_COUNT];
// For operators without and with an alignment: whether every form of delete comes to this file.
static bool is_guarded[2];

static _Thread_local bool is_in_driver;
static _Thread_local bool was_reached;

// Deletes a null pointer through each form. One that the process lacks will be libstdc++'s, which passes the
// block on to the first of the list.
static bool reaches_guard(const char *const forms[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        void (*form)(void *, size_t, size_t) = symbol_find(forms[i]);
        if (!form && i > 0)
            continue;
        was_reached = false;
        if (form)
            form(NULL, _Alignof(max_align_t), _Alignof(max_align_t));
        if (!was_reached)
            return false;
    }
    return true;
}

static void reserve(void) {
    char *range = mmap(NULL, HEAP_BYTES + STRETCH_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range != MAP_FAILED)
        heap = range + -(uintptr_t)range % STRETCH_BYTES;
}

bool driver_heap_reserve(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve);
    return heap;
}

static void reserve_if_guarded(void) {
    static const char *const plain[] = {
        "_ZdlPv", "_ZdlPvm", "_ZdlPvRKSt9nothrow_t", "_ZdaPv", "_ZdaPvm", "_ZdaPvRKSt9nothrow_t",
    };
    static const char *const aligned[] = {
        "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t", "_ZdlPvSt11align_val_tRKSt9nothrow_t",
        "_ZdaPvSt11align_val_t", "_ZdaPvmSt11align_val_t", "_ZdaPvSt11align_val_tRKSt9nothrow_t",
    };
    is_guarded[false] = reaches_guard(plain, sizeof plain / sizeof *plain);
    is_guarded[true] = reaches_guard(aligned, sizeof aligned / sizeof *aligned);
    if (is_guarded[false] || is_guarded[true])
        driver_heap_reserve();
}

void driver_heap_enter(void) {
    is_in_driver = true;
}

void driver_heap_leave(void) {
    is_in_driver = false;
}

static void *take_block(unsigned shift) {
    struct stretch *stretch = &stretches[shift - SMALLEST_SHIFT];
    struct free_block *reused = stretch->free;
    if (reused) {
        stretch->free = reused->next;
        return reused;
    }
    size_t bytes = (size_t)1 << shift;
    char *block = heap + (shift - SMALLEST_SHIFT) * STRETCH_BYTES + stretch->used_bytes;
    if (stretch->used_bytes == stretch->writable_bytes) {
        size_t growth = bytes > GROWTH_BYTES ? bytes : GROWTH_BYTES;
        if (stretch->used_bytes == STRETCH_BYTES || mprotect(block, growth, PROT_READ | PROT_WRITE) != 0)
            return NULL;
        stretch->writable_bytes += growth;
    }
    stretch->used_bytes += bytes;
    return block;
}

void *driver_heap_take(size_t bytes) {
    unsigned shift = SMALLEST_SHIFT;
    while (shift < STRETCH_SHIFT && (size_t)1 << shift < bytes)
        shift++;
    if (shift == STRETCH_SHIFT)
        return NULL;
    lock(LOCK_DRIVER_HEAP);
    void *block = take_block(shift);
    unlock(LOCK_DRIVER_HEAP);
    return block;
}

size_t driver_heap_size(const void *block) {
    uintptr_t offset = (uintptr_t)block - (uintptr_t)heap;
    return heap && offset < HEAP_BYTES ? (size_t)1 << (offset / STRETCH_BYTES + SMALLEST_SHIFT) : 0;
}

bool driver_heap_give(void *address) {
    size_t bytes = driver_heap_size(address);
    if (!bytes)
        return false;
    struct stretch *stretch = &stretches[((char *)address - heap) / STRETCH_BYTES];
    if (bytes >= (size_t)1 << RETURNED_SHIFT)
        madvise((char *)address + PAGE_BYTES, bytes - PAGE_BYTES, MADV_DONTNEED);
    struct free_block *block = address;
    lock(LOCK_DRIVER_HEAP);
    block->next = stretch->free;
    stretch->free = block;
    unlock(LOCK_DRIVER_HEAP);
    return true;
}

EXPORT void *__offload_driver_new(size_t bytes, size_t alignment) {
    if (!is_in_driver)
        return NULL;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve_if_guarded);
    return heap && is_guarded[alignment != 0] ? driver_heap_take(bytes > alignment ? bytes : alignment)
                                              : NULL;
}

EXPORT int __offload_driver_delete(void *address) {
    if (address)
        return driver_heap_give(address);
    was_reached = true;
    return is_in_driver || driver_has_ended();
}
