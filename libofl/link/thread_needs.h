// Finds what a block's code, and the host code that it calls, want of the thread that they run on.
#pragma once

#include "libofl/link/closure.h"
#include "libofl/link/member.h"

// The thread-local variables of std::call_once, which the compiler and the device library see to.
#define ONCE_VARIABLES " _ZSt15__once_callable _ZSt11__once_call "

// A closure whose walk has ended. The catalogue is still open.
struct linked_code {
    struct closure *closure;
    struct arena *arena;
    struct catalogue *catalogue;
    member_list members; // those with device code
    bool is_loop;
    struct failure *failure;
    struct ir_function **bodies; // by the closure's function; null until decode_bodies
};

// The functions with records that run on the host during a launch.
struct host_code {
    LIST(const struct offload_record *) roots;
    struct table seen;                // by record
    LIST(const void *) thread_locals; // as this thread sees them
};

// Sets `code->bodies`, if that is null.
bool decode_bodies(struct linked_code *code);
// Sets `closure->needs` and `code->bodies`, and completes `host`.
void find_thread_needs(struct linked_code *code, struct host_code *host);
// Adds what the code around the block may do, going by the imports of its object and of the executable.
void find_needs_of_program(struct thread_needs *needs, const void *entry);

// Whether `name` is one of `names`, which have a space before and after each.
bool is_among(const char *name, const char *names);
