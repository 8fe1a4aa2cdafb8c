// Threads that take each value from one queue, work on it, and put it at the same position in another.
#pragma once

#include "libofl/stream/queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct stage {
    struct queue *input;
    struct queue *output; // ends where the input does
    void (*work)(void *context, void *value);
    char name[16]; // of its threads
    void *context;
    struct launch *launcher; // whose state its threads take; may be null

    // The rest is the stage's own, and starts as zeros.
    pthread_t *threads;
    uint32_t thread_count;
    bool is_replicated;
    _Alignas(64) _Atomic uint64_t next_position;
};

// One replica works on the values in order. Returns false if no thread could start; fewer than asked will do.
bool stage_start(struct stage *stage, uint32_t replicas);

// Waits until the input has ended and all of it is in the output.
void stage_join(struct stage *stage);
