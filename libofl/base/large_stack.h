// Lets the runtime and the drivers be called from a fiber or a thread whose stack is small.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Calls `function` on a stack of the runtime's own. No exception may leave it. If there is no memory for one,
// the caller's has to do.
void call_on_large_stack(void (*function)(void *argument), void *argument);
// The bytes below `frame`, if that is in the stack that this thread last switched to; else 0.
size_t room_on_large_stack(const void *frame);
// Where this thread was on its own stack when it last switched, or 0.
uintptr_t caller_of_large_stack(void);
