// Loads the drivers on a new thread, whose arena in malloc is its own, and then redirects their allocations.
#include "libofl/device/driver_apart.h"

#include "libofl/base/imports.h"
#include "libofl/base/loaded_objects.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_heap.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const void *apart_code;
static void *block_in_arena;
static sem_t found;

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

static struct import imports[] = {
    {"malloc", malloc_for_driver, false, NULL},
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

// An OpenCL object starts with the address of its driver's table of functions.
const void *driver_code(const struct device *device) {
    return (*(void *const *const *)device->platform)[1];
}

bool driver_is_apart(const struct device *device) {
    return apart_code && apart_code == driver_code(device);
}

// The dynamic linker would allocate them in the program's heap.
static bool has_thread_locals(const void *code) {
    struct dl_phdr_info object;
    return !object_at(code, &object) || object.dlpi_tls_modid;
}

static void *find_and_redirect(void *argument) {
    struct device_list *list = argument;
    block_in_arena = malloc(1);
    bool has_own_arena = (uintptr_t)block_in_arena > (uintptr_t)sbrk(0);
    driver_heap_enter();
    devices_find(list);
    driver_heap_leave();
    for (uint32_t k = 0; k < list->count && has_own_arena && !apart_code; k++) {
        const struct device *device = &list->items[k].device;
        if (device_can(device, SELF_CONTAINED_DRIVER) && !has_thread_locals(driver_code(device)) &&
            driver_heap_reserve() &&
            redirect_imports_of(driver_code(device), imports, sizeof imports / sizeof *imports))
            apart_code = driver_code(device);
    }
    sem_post(&found);
    // If it ended, the next new thread would get its arena.
    while (apart_code)
        pause();
    return NULL;
}

const void *block_in_arena_of_driver(void) {
    return apart_code ? block_in_arena : NULL;
}

void devices_find_apart(struct device_list *list) {
    pthread_t thread;
    if (sem_init(&found, 0, 0) != 0 || !start_own_thread(&thread, NULL, find_and_redirect, list)) {
        devices_find(list);
        return;
    }
    pthread_detach(thread);
    while (sem_wait(&found) != 0)
        continue;
}
