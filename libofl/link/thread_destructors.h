// The thread-local objects that one lane has constructed, as device code lists them for the host.
#pragma once

#include <stdint.h>

enum { DESTRUCTORS_IN_PLACE = 3 };

struct thread_destructors {
    uint64_t count;
    struct thread_destructors *earlier; // from malloc
    struct {
        void (*destroy)(void *object);
        void *object;
    } items[DESTRUCTORS_IN_PLACE];
};
