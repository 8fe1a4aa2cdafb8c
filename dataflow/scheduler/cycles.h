// Delta cycles and steps in time.
#pragma once

#include "dataflow/scheduler/kernel.h"

// The first update, and then the processes that run at the start are queued.
void cycles_begin(void);
// Makes the order of each batch of processes random.
void cycles_shuffle(uint64_t seed);

// Runs up to the time `until`, whose events fire but whose processes do not run. Returns earlier if the model
// stops, pauses, fails or has nothing left to do.
void run_until(uint64_t until);
void run_one_delta(void);

// The parts of those, for ranks to put their messages between.

// Returns whether any process ran.
bool run_evaluation(void);
// The update and the delta notifications. The cycle counts if `has_run`.
void finish_delta(bool has_run);
// Does not fire the events of that time.
void advance_time(uint64_t time);
// Advances to `time` and fires its events, unless it is past `until`. Returns whether the run goes on.
bool step_to(uint64_t time, uint64_t until);
// Whether the next delta cycle would do anything.
bool has_activity_now(void);
