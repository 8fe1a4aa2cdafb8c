// Lets a run return before its kernel has ended, where nothing but the clock could tell.
#pragma once

#include "libofl/execute/executor.h"

// Before a run uses its resources or the device. It must have been counted with cache_count_runs.
void await_earlier_runs(const struct execution *execution);
// For the first slice of a lookup-free run, once it is described. Returns whether the whole run is queued.
bool try_to_queue(struct execution *execution);
// For a run that it has marked `is_timed_alone` instead.
void note_run_time(const struct execution *execution, int64_t nanoseconds);
