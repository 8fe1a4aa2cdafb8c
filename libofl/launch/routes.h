// Private and reduced variables that an iteration may reach by another route than their names.
//
// On a device, the compiler sends such accesses to the iteration's copy. Host code cannot be changed so.
// There the iterations run in order instead, and use the variables *in place*.
#pragma once

#include "libofl/launch/launch.h"

// Ties the launch to its thread, or keeps it on the host, if its variables need that.
void bind_routes(struct launch *launch);
// The first call for a block may take as long as part of a kernel's build.
bool needs_variables_in_place(const struct launch *launch);
