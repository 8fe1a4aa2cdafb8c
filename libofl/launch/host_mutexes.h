// Lets host code lock, for an iteration, a mutex that has an owner. That code may be the loop's own on the
// host's threads, or a host call, even into a library that was built without the plugin.
//
// A thread that launches a loop and waits *lends* the mutexes that it holds to one iteration at a time.
#pragma once

#include "libofl/launch/launch.h"

// On the launching thread. Returns false if the launch may need this, and the process does not allow it.
bool watch_host_mutexes(struct launch *launch);

// These go around the program's code, on whichever thread runs it. `lane` is null unless that is a host call.
// The second takes what the first has returned.
bool enter_host_code(struct launch *launch, struct host_call_state *lane);
void leave_host_code(bool is_outermost);
// For the runtime's work between those two: null before it, and the launch again after it.
void set_host_code_launch(struct launch *launch);
