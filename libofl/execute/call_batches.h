// The host calls of one run. Only the thread that serves the run uses these, apart from make_call.
#pragma once

#include "libofl/execute/executor.h"

// A lane's latest call.
struct call {
    struct call *next;
    struct ofl_request *request;
    struct host_call_state state;

    size_t copied_end; // of its stack, up to which the twin is right

    // In the first lane of a work-group.
    uint32_t group_batch; // the last that copied them
};

// Null if memory has run out, which fails the run.
struct calls *calls_create(struct execution *execution);
// Makes the calls that were put off, so the run's writes must have arrived.
void calls_destroy(struct calls *calls);

// After a run's failure and its write-back: makes it the exception of the lowest iteration that threw, if it
// is an exception, and destroys the others.
void calls_choose_exception(struct calls *calls);

void calls_add(struct calls *calls, struct ofl_request *request);
// Starts the calls that were added, and answers those that have returned. Returns whether there were any.
bool calls_advance(struct calls *calls);
// Whether some call waits for a thread.
bool calls_are_waiting(struct calls *calls);

// Makes the call on this thread, with no regard for the cache.
void make_call(struct calls *calls, struct ofl_request *request);
