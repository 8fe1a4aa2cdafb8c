// Tells whether any of the program's own code can be running on the host.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// A thread that is inside a launch, and stays there until the caller has been told.
struct waiting_thread {
    pid_t id;
    bool blocks_signals;
};

// Zero at first. One thread uses it at a time.
struct host_threads {
    pid_t *ours; // the runtime's and the drivers', which need no second look
    size_t our_count;
    size_t our_capacity;
    pid_t *all; // as Linux last listed them
    size_t count;
    size_t capacity;
};

// Whether every thread of the program is among those that wait, or sleeps until another wakes it, and no
// signal handler can run on either kind. That then holds until one of those that wait goes on.
bool are_threads_asleep(struct host_threads *threads, const struct waiting_thread *waiting, size_t count);
