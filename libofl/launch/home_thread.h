// Has one thread make the host calls that depend on which thread makes them, while another serves the run.
#pragma once

#include "libofl/execute/run.h"

struct launch;

// Runs as executor_run does, with this thread as the launch's home.
void run_with_home(struct launch *launch, struct run *run);
// For a host call of such a run. Returns when the home thread has called `function`.
void call_at_home(struct launch *launch, void (*function)(void *argument), void *argument);
