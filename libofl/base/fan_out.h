// Runs one function on several of the pool's threads at once, for a microsecond or two when they were used
// a moment ago.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Calls `work` on this thread, with `is_caller` set, and on up to `helper_count` others. Those that have not
// come by the time that this thread's call returns never do, so that call must be able to do everything.
// Returns when all calls have.
void fan_out(uint32_t helper_count, void (*work)(void *argument, bool is_caller), void *argument);
