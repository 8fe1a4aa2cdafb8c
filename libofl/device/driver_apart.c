// Loads the drivers on a new thread, whose arena in malloc is its own, and then redirects their allocations.
#include "libofl/device/driver_apart.h"

#include "libofl/base/imports.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_heap.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, MOST_NOTED_PAGES = 256 };

static const void *apart_code;
static _Atomic uint64_t noted_pages[MOST_NOTED_PAGES];
static atomic_uint noted_count;

static void *aligned_for_driver(size_t alignment, size_t bytes) {
    void *block = driver_heap_take(larger(alignment, bytes));
    if (!block)
        errno = ENOMEM;
    return block;
}

static void *malloc_for_driver(size_t bytes) {
    return aligned_for_driver(0, bytes);
}

static void *calloc_for_driver(size_t count, size_t size) {
    size_t bytes = 0;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc_for_driver(bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

static int posix_memalign_for_driver(void **block, size_t alignment, size_t bytes) {
    *block = aligned_for_driver(alignment, bytes);
    return *block ? 0 : ENOMEM;
}

static char *strdup_for_driver(const char *text) {
    char *copy = malloc_for_driver(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

// The block may be from before, or from a function of the C library.
static void free_for_driver(void *block) {
    if (!driver_heap_give(block))
        free(block);
}

static size_t size_for_driver(void *block) {
    size_t bytes = driver_heap_size(block);
    return bytes ? bytes : malloc_usable_size(block);
}

static void *realloc_for_driver(void *block, size_t bytes) {
    if (bytes && bytes <= driver_heap_size(block))
        return block;
    void *moved = malloc_for_driver(bytes);
    if (moved && block)
        memcpy(moved, block, smaller(bytes, size_for_driver(block)));
    if (moved)
        free_for_driver(block);
    return moved;
}

static void note_page(uint64_t address) {
    uint64_t page = round_down(address, PAGE_BYTES);
    if (address >= (uintptr_t)sbrk(0))
        return;
    for (uint32_t k = 0; k < smaller(noted_count, MOST_NOTED_PAGES); k++)
        if (noted_pages[k] == page)
            return;
    uint32_t place = noted_count++;
    if (place < MOST_NOTED_PAGES)
        noted_pages[place] = page;
}

uint64_t next_page_of_driver(uint64_t page) {
    uint64_t next = noted_count > MOST_NOTED_PAGES ? page : UINT64_MAX;
    for (uint32_t k = 0; k < smaller(noted_count, MOST_NOTED_PAGES); k++)
        if (noted_pages[k] >= page)
            next = smaller(next, noted_pages[k]);
    return next;
}

static void *thread_local_for_driver(void *index);

static struct import imports[] = {
    {"malloc", malloc_for_driver, false, NULL},
    {"__tls_get_addr", thread_local_for_driver, false, NULL},
    {"calloc", calloc_for_driver, false, NULL},
    {"realloc", realloc_for_driver, false, NULL},
    {"free", free_for_driver, false, NULL},
    {"memalign", aligned_for_driver, false, NULL},
    {"aligned_alloc", aligned_for_driver, false, NULL},
    {"posix_memalign", posix_memalign_for_driver, false, NULL},
    {"malloc_usable_size", size_for_driver, false, NULL},
    {"strdup", strdup_for_driver, false, NULL},
    {"__strdup", strdup_for_driver, false, NULL},
};

// The dynamic linker allocates a thread's variables itself, and its table of them. Old compilers make this
// call with the stack out of line.
__attribute__((force_align_arg_pointer)) static void *thread_local_for_driver(void *index) {
    enum { TABLE_BYTES = 1024 };
    void *variable = ((void *(*)(void *))imports[1].original)(index);
    uint64_t table;
    __asm__("mov %%fs:8, %0" : "=r"(table));
    note_page((uintptr_t)variable);
    note_page((uintptr_t)variable + PAGE_BYTES);
    note_page(table);
    note_page(table + TABLE_BYTES);
    return variable;
}

// An OpenCL object starts with the address of its driver's table of functions.
const void *driver_code(const struct device *device) {
    return (*(void *const *const *)device->platform)[1];
}

bool driver_is_apart(const struct device *device) {
    return apart_code && apart_code == driver_code(device);
}

static void *find_and_redirect(void *argument) {
    struct device_list *list = argument;
    void *probe = malloc(1);
    bool has_own_arena = (uintptr_t)probe > (uintptr_t)sbrk(0);
    free(probe);
    driver_heap_enter();
    devices_find(list);
    driver_heap_leave();
    for (uint32_t k = 0; k < list->count && has_own_arena && !apart_code; k++) {
        const struct device *device = &list->items[k].device;
        if (device_can(device, SELF_CONTAINED_DRIVER) && driver_heap_reserve() &&
            redirect_imports_of(driver_code(device), imports, sizeof imports / sizeof *imports))
            apart_code = driver_code(device);
    }
    return NULL;
}

void devices_find_apart(struct device_list *list) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, find_and_redirect, list) == 0)
        pthread_join(thread, NULL);
    else
        devices_find(list);
}
