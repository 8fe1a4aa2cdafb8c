// Links a block: finds every function that it can reach, and numbers the addresses that they name.
#pragma once

#include "libofl/base/errors.h"
#include "plugin/compiler/compile.h"

#include <stdatomic.h>

// What a launch says about the functions that it may call.
struct closure_request {
    const void *entry;
    bool has_listed_domain;
    const void *const *listed;
    uint32_t listed_count;
};

struct thread_local_place {
    uint32_t place;
    void *(*locate)(void);
};

// It holds copies of all that it needs, so a library may be unloaded while its kernel is being built.
struct closure {
    struct arena arena;
    atomic_uint references;
    uint64_t generation; // of the registry
    uint64_t hash;       // of all that the compiler sees of it

    uint64_t entry_hash;
    const char *name;
    struct ir_location location;

    LIST(struct compile_function) functions;
    LIST(uint64_t) places; // the address of each; a thread-local's is that of the thread that linked
    LIST(struct thread_local_place) thread_locals;
    LIST(uint32_t) guards;        // the places that guard the initialisation of static variables
    uint32_t loops_with_privates; // itself or inside it; only static and thread-local variables count

    struct block *block; // set by blocks.c
};

// Returns a closure with one reference, or null.
struct closure *closure_link(const struct closure_request *request, struct failure *failure);
void closure_release(struct closure *closure);
