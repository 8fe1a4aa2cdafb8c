// One launch of a block or loop, from the call that starts it to its join.
//
//   launch.c        reads the call's arguments, and decides on which thread the launch proceeds
//   dispatch.c      takes it to its processors, and on to the next if one declines
//   placement.c     chooses among them, by the times in history.c
//   shares.c        runs each one's share of a loop
//   on_device.c     runs some of its iterations on an OpenCL device; on_host.c, on the host
//   thread_state.c  lets all of them act for the launching thread, with thread_locals.c and home_thread.c
//   reductions.c    combines their partial results; routes.c tells when host code needs the originals
//   handles.c       joins it
#pragma once

#include "libofl/base/pool.h"
#include "libofl/build/builds.h"
#include "libofl/execute/reductions.h"
#include "libofl/launch/shared_cores.h"
#include "libofl/launch/thread_state.h"

#include <pthread.h>

struct clause {
    uint32_t word;
    void *address;
    size_t size;
    void *first_value;        // of a private variable: its value at launch
    offload_reducer *reducer; // of a reduced object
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
    struct closure *closure;   // null if it runs inline, or has no device code
    uint64_t *own_relocations; // null if the closure's will do
    // As host code it is right only on the launching thread, with that thread waiting.
    bool is_tied_to_thread;
    pthread_t thread; // the launching one
    pid_t lender;     // its id, if the iterations may lock what it holds: see host_mutexes.h
    // Set this before dispatch if no device can run the launch right. It completes "runs on the host: ".
    const char *host_reason;

    struct thread_state state;               // the launching thread's, at the launch
    struct float_control last_float_control; // and what a blocking launch leaves it with
    atomic_int error_number;                 // likewise
    atomic_uint float_trap;                  // the float_mode bit of one that a device has met
    char *thread_local_copies;
    struct lane_storage *lane_storage; // null unless it has thread-local variables that last
    // The thread that runs it on a device may have to make host calls, so it cannot be shared.
    bool has_home_thread;
    bool calls_go_home; // all that might depend on the thread, and not only those that use mutexes
    struct home *home;  // while that thread is making them
    struct mutex_claim *mutex_claims;

    atomic_bool waits_for_builds; // if not, a device that has no kernel yet declines
    struct placement *placement;
    struct shared_cores cores;
    atomic_uint declined_by; // a bit for each device
    atomic_bool has_lacked_kernel;

    atomic_bool is_stopped; // by a failure, an exception or ofl_cancel
    atomic_bool is_cancelled;
    atomic_bool has_run_on_device;
    void *exception;
    uint64_t exception_iteration;
    struct failure *failure; // null if there is none
};

// Iterations from `begin` up to `end`, x fastest, whose reductions are to be combined into `cells`.
struct share {
    uint64_t begin;
    uint64_t end;
    struct cell *cells;
};

static inline const uint64_t *launch_relocations(const struct launch *launch) {
    return launch->own_relocations ? launch->own_relocations : launch->closure->relocations.items;
}

// launch.c

// Any thread may call these three. The first failure counts, and the exception of the earliest iteration.
void launch_fail(struct launch *launch, struct failure *failure);
void launch_fail_for_memory(struct launch *launch);
void launch_throw(struct launch *launch, void *exception, uint64_t iteration);
const struct clause *private_clause_at(const struct launch *launch, uint64_t address);
void launch_release(struct launch *launch);
// Takes a reference to a launch that is done. Reports its failure or throws its exception, or returns.
int launch_conclude(struct launch *launch);

// dispatch.c

// Runs the whole launch, and returns when it is done.
void dispatch(struct launch *launch);
// The same, in order on this thread, for a launch that offloaded code makes.
void dispatch_inline(struct launch *launch);
// Whether dispatch has to be called on the launching thread, before an asynchronous launch returns.
bool must_dispatch_now(struct launch *launch);
// Returns false if the processor has declined some of the share, which is then cut down to those iterations.
bool run_share(struct launch *launch, struct processors *processors, uint32_t number, struct share *share);
// Runs it on the first of the processors from `first` on that will have it, or else on the host.
void run_share_from(struct launch *launch, struct processors *processors, uint32_t first, struct share share);
// Tells the user why a device does not run the block, the first time that one does not.
void note_refusal(const struct launch *launch, const char *device, const char *reason);

// shares.c

struct outcome;
struct placing;

void run_plan(struct launch *launch, struct processors *processors, const struct placing *placing,
              struct outcome *outcome);

// on_device.c and on_host.c. Each run returns how many iterations ran.

// Sets `*is_declined` if the rest are left to another processor.
uint64_t run_on_device(struct launch *launch, struct device_facts *facts, struct share share,
                       bool *is_declined);
uint64_t run_on_host_threads(struct launch *launch, struct share share);
uint64_t run_in_order(struct launch *launch, struct share share);
// Whether this thread is in the body of a launch on the host.
bool is_running_on_host(void);

// Returns null if the kernel is not built yet, if the launch has failed, or if the device refuses it.
struct build *find_build(struct launch *launch, struct device_facts *facts, uint32_t ruled_out,
                         enum build_patience patience, bool *is_refused);

// invariant_loads.c

// The copied parameters and then the results of the kernel's fetches, from malloc; or null if one cannot be
// made.
uint64_t *load_arguments(const struct launch *launch, const struct kernel *kernel, size_t *bytes);

// static_guards.c

bool needs_guard_stand_ins(const struct launch *launch);
// The launch's relocations for one run of its kernel. Fails the launch if it returns null.
uint64_t *relocations_with_guard_stand_ins(struct launch *launch);
void free_guard_stand_ins(const struct launch *launch, uint64_t *relocations);

// For struct run.
void *serve_host_call(struct run *run, uint32_t call, void *target, void *area,
                      struct host_call_state *state);
