// Keeps a driver that is written in C++ out of a program's own operator new.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Between these, the calling thread allocates for the driver.
void driver_heap_enter(void);
void driver_heap_leave(void);

// The heap itself. The first returns whether there is one, and must come before the second.
bool driver_heap_reserve(void);
// A block is aligned to its size, rounded up to a power of two. Null if there is no memory.
void *driver_heap_take(size_t bytes);
// These give 0 and false for an address that is not the heap's.
size_t driver_heap_size(const void *block);
bool driver_heap_give(void *block);
