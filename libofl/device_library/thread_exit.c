// Notes the destructor of a thread-local object without asking the host. The launching thread runs it when it
// ends: see libofl/launch/lane_storage.c.
#include "libofl/device_library/tables.h"
#include "libofl/link/thread_destructors.h"

#include <stddef.h>
#include <stdlib.h>

// Linking knows this name, and gives each lane its own.
_Thread_local struct thread_destructors __offload_thread_destructors;

OUT_OF_LINE static int at_thread_exit(void (*destroy)(void *), void *object, void *library) {
    (void)library;
    struct thread_destructors *list = &__offload_thread_destructors;
    if (list->count == DESTRUCTORS_IN_PLACE) {
        struct thread_destructors *full = malloc(sizeof *full);
        if (!full)
            return -1;
        *full = *list;
        list->earlier = full;
        list->count = 0;
    }
    list->items[list->count].destroy = destroy;
    list->items[list->count++].object = object;
    return 0;
}

const struct replacement thread_exit_replacements[] = {
    {"__cxa_thread_atexit", at_thread_exit},
    {NULL, NULL},
};
