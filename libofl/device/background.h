// Work in a driver that no launch waits for, such as opening it or loading a kernel. It must not meet the
// driver's destructors, so exit waits for what has begun, and lets no more begin.
#pragma once

#include <stdbool.h>

// Returns false, and needs no background_leave, once the process is exiting.
bool background_enter(void);
void background_leave(void);

// These go around a wait for a compiler process, which exit does not share. If exit has begun, the second
// returns only after background_demand. They do nothing unless the thread has entered exactly once.
void background_pause(void);
void background_resume(void);
// Says that this thread is about to wait for such work.
void background_demand(void);
