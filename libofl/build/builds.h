// Programs in memory: one for each closure, device and set of options, built at most once.
#pragma once

#include "libofl/base/pool.h"
#include "libofl/device/processors.h"
#include "libofl/execute/run.h"
#include "libofl/ffi/foreign_call.h"
#include "libofl/link/closure.h"

#define ALL_ASSUMPTIONS UINT32_MAX

struct build_request {
    const struct settings *settings;
    struct closure *closure;
    struct launch_shape shape;
    struct device_facts *facts;
    uint32_t float_mode;     // of float_mode
    uint32_t ruled_out;      // the assumptions that the kernel must do without
    bool has_resident_words; // it may make ASSUME_RESIDENT_WORDS too
};

// A request, and all that follows from it.
struct recipe {
    struct build_request request;
    enum offload_cache cache;
    struct compile_options options;
    uint32_t most_registers; // 0 for the back end's usual number
    struct build *owner;     // if it is that one's fast path
    uint64_t key;            // for the program cache
};

// One of a kernel's host calls, ready to be made.
struct host_call_site {
    struct foreign_call call;
    _Atomic uint64_t count;
    atomic_int kind; // 0 until host_calls.c has looked at its name
};

// It lives as long as the process.
struct build {
    struct program program; // first, so that a run leads back here
    struct arena arena;
    struct recipe recipe; // which holds a reference to the closure
    struct block *block;
    struct host_call_site *host_calls;
    int64_t nanoseconds;               // that making it took
    bool was_stored;                   // it came from the program cache
    struct tuning *_Atomic tuning;     // made at the first run that could be a trial
    struct program *_Atomic fast_path; // null unless one has been built
    atomic_bool has_scouted;           // see on_device.c
    _Atomic uint64_t iterations;       // that it has run
    struct build *next;

    // The rest belongs to builds.c.
    enum { BUILD_ABSENT, BUILD_QUEUED, BUILD_UNDER_WAY, BUILD_READY, BUILD_DECLINED } state;
    char *refusal; // if it is declined
    struct job job;
    struct build *next_queued;
};

// What to do about a kernel that is not built yet.
enum build_patience { BUILD_NOTHING, BUILD_IN_BACKGROUND, BUILD_AND_WAIT };

// Returns null on a failure, or if the kernel is not built yet. A later call tries again after a failure,
// unless that was FAILURE_DECLINED.
struct build *build_for(const struct build_request *request, enum build_patience patience,
                        struct failure *failure);

// The same kernel with another limit on a lane's registers, which is built in the background. Returns null
// until that ends, and `build` itself if it fails.
struct build *build_with_registers(struct build *build, uint32_t most_registers);
// Starts to build the kernel's fast path in the background.
void build_fast_path(struct build *build);

// What to rule out next, when a launch breaks these assumptions. A block has three kernels at most for a
// device: with all assumptions, with lookups, and with none. Each may have a fast path.
uint32_t build_rule_out(uint32_t ruled_out, uint32_t broken);
// Whether the closure is more like an engine than like one loop.
bool closure_is_large(const struct closure *closure);

// Returns when nothing is left to build in the background.
void builds_finish(void);
bool builds_are_pending(void);
// Whether a launch is waiting for one.
bool builds_are_awaited(void);
// Changes whenever one ends.
uint32_t builds_ended(void);
// The newest build that is ready. Following `next` from it needs no lock.
struct build *builds_newest(void);
