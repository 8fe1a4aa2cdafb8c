// Work in a driver that no launch waits for, such as opening it or loading a kernel. It must not meet the
// driver's destructors, so exit waits for what has begun, and lets no more begin.
#pragma once

#include <stdbool.h>

// Returns false, and needs no background_leave, once the process is exiting.
bool background_enter(void);
void background_leave(void);
