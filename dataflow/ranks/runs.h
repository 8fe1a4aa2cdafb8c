// The two ways in which ranks run a model together, and how they come to rest.
#pragma once

#include "dataflow/base/memory.h"

// As run_one_delta and run_until, for a rank with peers.
void lock_step_delta(void);
void run_in_lock_step(uint64_t until);
void run_freely(uint64_t until);

// What other ranks still have to do when sc_start returns.
struct activity {
    bool is_now;
    uint64_t next_time;
};

// Gives every rank the same time, interrupts, and channels' values. `waits` holds this rank's records of
// waiting threads, and on rank 0 gains those of the others.
struct activity settle(struct ofl_sc_bytes *waits);
