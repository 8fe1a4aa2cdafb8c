// Catches and rethrows C++ exceptions from C. An exception is the address of its _Unwind_Exception.
#pragma once

#include <stdint.h>

// The C++ runtime's state for one thread, as the Itanium ABI lays it out.
struct exception_globals {
    void *caught;
    uint32_t uncaught_count;
};

// Looks for a C++ runtime that was loaded after libofl. Call it when code is linked.
void exceptions_find_runtime(void);
// This thread's, or null in a program without C++.
struct exception_globals *exception_globals(void);

// Returns the exception that left `function`, or null. It still counts as uncaught on this thread.
void *call_catching(void (*function)(void *argument), void *argument);
// The same, but this thread no longer counts the exception, so any thread may rethrow it.
void *call_taking_exception(void (*function)(void *argument), void *argument);

// Throws an exception that was caught on any thread, and that this thread does not count yet.
_Noreturn void exception_rethrow(void *exception);
// Destroys an exception, if it is not null, that nobody will catch.
void exception_discard(void *exception);
