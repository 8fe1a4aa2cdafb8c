// What libofl remembers of each block or loop in the source.
#pragma once

#include "libofl/base/counters.h"
#include "libofl/link/closure.h"

// It lives as long as the process, so the profile covers libraries that were unloaded too.
struct block {
    char *name; // of its entry, as the linker knows it
    char *file;
    uint32_t line;
    struct block *next;

    _Atomic uint64_t launches;
    _Atomic uint64_t nanoseconds; // running, without building
    struct totals totals;
    _Atomic uint64_t host_stack_bytes; // the most that it has been seen to need there; see stack_depth.h
    char *_Atomic first_refusal;       // why a device has not run it, if the user has been told
    // LOCK_BLOCKS guards these two, which are made when there is first a choice of processors.
    struct placement *placement;
    char *placement_text; // where it runs and why, in lines for the profile
};

// The block's closure in the program as it is now, with a reference for the caller; or null.
struct closure *block_closure(const struct closure_request *request, struct failure *failure);

// Gives the block's later launches a closure that has reached these calls too. Returns it with a reference
// for the caller, or null if memory ran out.
struct closure *block_add_calls(struct closure *closure, const struct compile_edge *calls, uint32_t count);

// The newest block. Following `next` from it needs no lock.
struct block *blocks_newest(void);
