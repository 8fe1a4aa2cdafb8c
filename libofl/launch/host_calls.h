// Which thread makes a device's host calls, and with what state.
#pragma once

#include "libofl/launch/launch.h"

// The lane whose host call this thread is making.
extern _Thread_local struct host_call_state *lane_being_served;

// Whether some of the kernel's calls have to be made by the launch's home thread.
bool needs_home(const struct launch *launch, struct build *build);
