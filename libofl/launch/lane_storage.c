// A *set* has an array of each variable, with an element for each lane. The arrays are ordinary memory of the
// host's, so host calls and destructors see them, and a device keeps them as it does any data. A variable
// that starts as zeros costs nothing until a lane touches it.
#include "libofl/launch/lane_storage.h"

#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/base/symbols.h"
#include "libofl/execute/geometry.h"
#include "libofl/launch/residency.h"
#include "libofl/link/thread_destructors.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Lanes that are threads of a processor must not share a line of its cache, or a pair of them.
enum { CPU_SEPARATION = 128 };

struct lane_array {
    uint64_t variable; // the launching thread's address of it
    bool holds_destructors;
    char *elements;
    uint64_t stride;
    struct lane_array *next;
};

struct lane_set {
    const struct device *device;
    uint64_t lanes;
    bool is_taken;
    struct lane_array *arrays;
    uint64_t *relocations; // of the run that has it
    struct lane_set *next;
};

struct lane_storage {
    atomic_uint references; // the thread's, and one for each launch
    atomic_bool uses_pool;
    struct lane_set *sets;
};

// glibc's registration of a thread's destructors, which C++ uses for thread_local.
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;

static _Thread_local struct lane_storage *of_thread;

static void destroy_objects(struct thread_destructors *newest) {
    for (struct thread_destructors *list = newest, *earlier; list; list = earlier) {
        for (uint64_t i = list->count; i-- > 0;)
            list->items[i].destroy(list->items[i].object);
        earlier = list->earlier;
        if (list != newest)
            free(list);
    }
}

static void destroy_set(struct lane_set *set) {
    for (const struct lane_array *array = set->arrays; array; array = array->next)
        for (uint64_t lane = 0; lane < set->lanes && array->holds_destructors; lane++)
            destroy_objects((struct thread_destructors *)(array->elements + lane * array->stride));
    while (set->arrays) {
        struct lane_array *array = set->arrays;
        set->arrays = array->next;
        munmap(array->elements, set->lanes * array->stride);
        free(array);
    }
    free(set);
}

void lane_storage_release(struct lane_storage *storage) {
    if (!storage || --storage->references > 0)
        return;
    while (storage->sets) {
        struct lane_set *set = storage->sets;
        storage->sets = set->next;
        destroy_set(set);
    }
    if (storage->uses_pool)
        pool_retire_marked();
    free(storage);
}

static void leave_thread(void *storage) {
    of_thread = NULL;
    lane_storage_release(storage);
}

struct lane_storage *lane_storage_of_thread(void) {
    if (!of_thread) {
        of_thread = calloc(1, sizeof *of_thread);
        if (!of_thread)
            return NULL;
        atomic_init(&of_thread->references, 1);
        __cxa_thread_atexit_impl(leave_thread, of_thread, &__dso_handle);
    }
    of_thread->references++;
    return of_thread;
}

void lane_storage_use_thread(struct lane_storage *storage) {
    if (!storage->uses_pool)
        storage->uses_pool = true;
    pool_mark_thread();
}

// Objects cannot move, so a run with more lanes than any before gets a new set.
static struct lane_set *find_set(struct lane_storage *storage, const struct device *device, uint64_t lanes) {
    lock(LOCK_HANDLES);
    struct lane_set *set = storage->sets;
    while (set && (set->is_taken || set->device != device || set->lanes < lanes))
        set = set->next;
    if (!set && (set = malloc(sizeof *set))) {
        uint64_t room = power_of_two_above(larger(lanes, device->compute_units));
        *set = (struct lane_set){.device = device, .lanes = room, .next = storage->sets};
        storage->sets = set;
    }
    if (set)
        set->is_taken = true;
    unlock(LOCK_HANDLES);
    return set;
}

static struct lane_array *add_array(struct lane_set *set, const struct thread_local_relocation *variable,
                                    uint64_t address) {
    uint64_t stride =
        round_up(variable->size, larger(variable->alignment, set->device->is_gpu ? 1 : CPU_SEPARATION));
    struct lane_array *array = malloc(sizeof *array);
    char *elements = array ? mmap(NULL, set->lanes * stride, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                           : MAP_FAILED;
    if (elements == MAP_FAILED) {
        free(array);
        return NULL;
    }
    for (uint64_t lane = 0; lane < set->lanes && variable->image_bytes; lane++)
        memcpy(elements + lane * stride, variable->image, variable->image_bytes);
    residency_after_write(elements, set->lanes * stride);
    // Its destructors will be needed, and its address must not come to mean another variable.
    object_keep_loaded(variable->locate);
    *array = (struct lane_array){address, variable->kind == LOCAL_DESTRUCTORS, elements, stride, set->arrays};
    return set->arrays = array;
}

static bool place_arrays(struct lane_set *set, const struct closure *closure) {
    for (uint32_t i = 0; i < closure->thread_locals.count; i++) {
        const struct thread_local_relocation *variable = &closure->thread_locals.items[i];
        if (variable->kind < LOCAL_LASTING || !set->relocations[variable->second_relocation])
            continue;
        const struct lane_array *array = set->arrays;
        while (array && array->variable != set->relocations[variable->relocation])
            array = array->next;
        if (!array && !(array = add_array(set, variable, set->relocations[variable->relocation])))
            return false;
        set->relocations[variable->relocation] = (uintptr_t)array->elements;
        set->relocations[variable->second_relocation] = array->stride;
    }
    return true;
}

struct lane_set *lane_set_take(const struct launch *launch, struct run *run) {
    struct plan plan;
    if (!plan_ahead(run, &plan))
        return NULL;
    size_t bytes = launch->closure->relocations.count * sizeof *run->relocations;
    struct lane_set *set = find_set(launch->lane_storage, run->program->device, plan_lanes(&plan));
    if (set && (set->relocations = malloc(bytes))) {
        run->relocations = memcpy(set->relocations, run->relocations, bytes);
        if (place_arrays(set, launch->closure))
            return set;
    }
    if (set)
        lane_set_return(set);
    fail_for_memory(&run->failure);
    return NULL;
}

void lane_set_return(struct lane_set *set) {
    free(set->relocations);
    lock(LOCK_HANDLES);
    set->is_taken = false;
    unlock(LOCK_HANDLES);
}
