// One launch of a block or loop, from the call that starts it to its join.
//
//   launch.c        reads the call's arguments, and decides on which thread the launch proceeds
//   dispatch.c      chooses its processors and their programs
//   sharing.c       splits a loop among several processors, as sharing_plans.c decides
//   device_slice.c  runs some of its iterations on an OpenCL device; host_slice.c, on the host
//   handles.c       joins it
#pragma once

#include "libofl/base/pool.h"
#include "libofl/build/builds.h"

// One reduction's value.
struct cell {
    _Alignas(16) unsigned char bytes[16];
};

struct clause {
    uint32_t word;
    void *address;
    size_t size;
    void *first_value; // of a private variable: its value at launch
};

struct launch {
    struct job job;
    atomic_uint references;
    struct launch_shape shape;
    offload_entry *entry;
    void *chain;
    void *parameters;
    uint64_t counts[3];
    uint64_t iteration_count;
    struct clause *clauses;
    uint32_t clause_count;
    struct cell *results; // one for each reduction

    const struct settings *settings;
    struct closure *closure; // null if it runs inline, or has no device code
    uint64_t *own_places;    // null if the closure's will do
    // As host code it is right only on the launching thread, with that thread waiting.
    bool is_tied_to_thread;

    atomic_bool is_stopped; // by a failure, an exception or ofl_cancel
    atomic_bool is_cancelled;
    void *exception;
    uint64_t exception_iteration;
    struct failure *failure; // null if there is none
};

// Iterations from `begin` up to `end`, x fastest, whose reductions are to be combined into `cells`.
struct slice {
    uint64_t begin;
    uint64_t end;
    struct cell *cells;
};

static inline const uint64_t *launch_places(const struct launch *launch) {
    return launch->own_places ? launch->own_places : launch->closure->places.items;
}

// launch.c

// Any thread may call these three. The first failure counts, and the exception of the earliest iteration.
void launch_fail(struct launch *launch, struct failure *failure);
void launch_fail_for_memory(struct launch *launch);
void launch_throw(struct launch *launch, void *exception, uint64_t iteration);
void launch_release(struct launch *launch);
// Takes a reference to a launch that is done. Reports its failure or throws its exception, or returns.
int launch_conclude(struct launch *launch);

// dispatch.c

// Runs the whole launch, and returns when it is done.
void dispatch(struct launch *launch);
// The same, in order on this thread, for a launch that offloaded code makes.
void dispatch_inline(struct launch *launch);
// A null build stands for the host.
void run_slice(struct launch *launch, struct processor *processor, struct build *build, struct slice slice);

// device_slice.c and host_slice.c. Each run returns how many iterations ran.

uint64_t run_on_device(struct launch *launch, struct device_facts *facts, struct build *build,
                       struct slice slice);
uint64_t run_on_host_threads(struct launch *launch, struct slice slice);
uint64_t run_in_order(struct launch *launch, struct slice slice);
// Whether this thread is in the body of a launch on the host.
bool is_running_host_slice(void);

// Fails the launch if it returns null.
struct build *build_for_launch(struct launch *launch, struct device_facts *facts, uint32_t limits);

// fetches.c

// The copied parameters and then the results of the kernel's fetches, from malloc; or null if one cannot be
// made.
uint64_t *fetch_arguments(const struct launch *launch, const struct kernel *kernel, size_t *bytes);

// guard_stand_ins.c

bool needs_guard_stand_ins(const struct launch *launch);
// The launch's places for one run of its kernel. Fails the launch if it returns null.
uint64_t *places_with_guard_stand_ins(struct launch *launch);
void free_guard_stand_ins(const struct launch *launch, uint64_t *places);

// host_calls.c

// The run whose host call this thread is making, or null.
const struct run *run_being_served(void);

// reductions.c

void cells_set_identity(const struct launch_shape *shape, struct cell *cells);
void cells_combine(const struct launch_shape *shape, struct cell *into, const struct cell *from);
