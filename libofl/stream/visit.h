// One stage's work on one batch of items.
#pragma once

#include "libofl/abi/stream.h"

#include <pthread.h>
#include <stdbool.h>

#define NO_ITEM UINT64_MAX

struct batch {
    uint64_t first_item; // its number in the stream
    size_t count;
    size_t live_count;
    char *items;
    struct batch *next_spare;
    void *live[]; // the items that the next stage is to see
};

// The earliest item of a stream that has had an exception.
struct stop {
    pthread_mutex_t lock;
    _Atomic uint64_t item; // or NO_ITEM
    void *exception;
};

struct stage_code {
    offload_stage *run;
    void *closure;
    size_t item_bytes;
    bool takes_batches;
    bool gathers; // an item may wait at a Pure loop for the rest of its batch
    struct stop *stop;
};

// Runs the stage on the live items that come before the stop, and leaves those live that it passes on.
void visit_batch(const struct stage_code *code, struct batch *batch);
