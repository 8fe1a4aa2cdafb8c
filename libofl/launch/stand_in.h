// Lets threads that run a function outside any launch, as a stream's stages do, have the thread-local
// variables, locale and floating-point mode of the thread that starts them.
#pragma once

#include "libofl/launch/thread_locals.h"

// A launch that never runs, for act_for_launcher; or null if memory ran out. If it is tied to its thread, no
// other can run the function.
struct launch *stand_in_open(const void *function);
// On the same thread, once the others have stopped acting. It may be null.
void stand_in_close(struct launch *launch);
