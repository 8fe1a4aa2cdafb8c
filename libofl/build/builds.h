// Programs in memory: one for each closure, device and set of options, built at most once.
#pragma once

#include "libofl/device/processors.h"
#include "libofl/execute/run.h"
#include "libofl/ffi/foreign_call.h"
#include "libofl/link/closure.h"

// What the text of a launch fixes.
struct launch_shape {
    uint32_t flags; // of offload_flag
    uint32_t parameter_bytes;
    uint32_t *reductions; // the clause word of each
    uint32_t reduction_count;
};

// What a kernel must do without, because a launch could not give it.
enum build_limit {
    BUILD_WITHOUT_FETCHES = 1 << 0,
    BUILD_WITHOUT_SEAL = 1 << 1,
};

struct build_request {
    const struct settings *settings;
    const struct closure *closure;
    const struct launch_shape *shape;
    struct device_facts *facts;
    bool has_one_iteration;
    uint32_t limits; // of build_limit
};

// One of a kernel's host calls, ready to be made.
struct host_call_site {
    struct foreign_call call;
    _Atomic uint64_t count;
};

// Once it is ready, it lives as long as the process.
struct build {
    struct program program; // first, so that a run leads back here
    struct arena arena;
    struct block *block;
    struct host_call_site *host_calls;
    int64_t nanoseconds; // that making it took
    bool was_stored;     // it came from the program cache

    enum { BUILD_ABSENT, BUILD_UNDER_WAY, BUILD_READY } state;
    struct build *next;
};

// Waits if another thread is building the same. Returns null on a failure; a later call tries again.
struct build *build_for(const struct build_request *request, struct failure *failure);

// The newest build that is ready. Following `next` from it needs no lock.
struct build *builds_newest(void);
