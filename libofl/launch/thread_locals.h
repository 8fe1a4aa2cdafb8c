// A launch's thread-local variables: where its kernel finds them, and how host threads stand in for lanes.
#pragma once

#include "libofl/launch/launch.h"

// On the launching thread: fills in their relocations, and takes the values that lanes start from.
bool bind_thread_locals(struct launch *launch, struct failure *failure);
// Once the launch is done: stores what the lanes changed, if this is the launching thread.
void store_thread_locals(struct launch *launch);
void release_thread_locals(struct launch *launch);

// What a thread had before it began to run a launch's iterations.
struct acting_thread {
    struct thread_state state;
    char *variables;
};

// These go around the iterations that a thread runs on the host. The first fails the launch if it returns
// false, and the second must be called even so.
bool act_for_launcher(struct launch *launch, struct acting_thread *own);
void stop_acting(struct launch *launch, const struct acting_thread *own);
