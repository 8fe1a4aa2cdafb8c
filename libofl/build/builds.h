// Programs in memory: one for each closure, device and set of options, built at most once.
#pragma once

#include "libofl/device/processors.h"
#include "libofl/execute/run.h"
#include "libofl/ffi/foreign_call.h"
#include "libofl/link/closure.h"

struct build_request {
    const struct settings *settings;
    const struct closure *closure;
    const struct launch_shape *shape;
    struct device_facts *facts;
    bool has_resident_data;
    uint32_t float_mode; // of float_mode
    uint32_t ruled_out;  // the assumptions that the launch has been found to break
};

// One of a kernel's host calls, ready to be made.
struct host_call_site {
    struct foreign_call call;
    _Atomic uint64_t count;
    atomic_int kind; // 0 until host_calls.c has looked at its name
};

// Once it is ready, it lives as long as the process.
struct build {
    struct program program; // first, so that a run leads back here
    struct arena arena;
    struct block *block;
    struct host_call_site *host_calls;
    int64_t nanoseconds; // that making it took
    bool was_stored;     // it came from the program cache

    enum { BUILD_ABSENT, BUILD_UNDER_WAY, BUILD_READY, BUILD_DECLINED } state;
    char *refusal; // if it is declined
    struct build *next;
};

// Waits if another thread is building the same. Returns null on a failure. A later call tries again, unless
// it was FAILURE_DECLINED.
struct build *build_for(const struct build_request *request, struct failure *failure);

// The newest build that is ready. Following `next` from it needs no lock.
struct build *builds_newest(void);
