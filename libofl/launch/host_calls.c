// Makes a call for a lane of the device. Most can be made by any thread, which takes the launching thread's
// state, and the lane's errno and exceptions, for as long as the call lasts. The rest go to the launch's home
// thread.
#include "libofl/launch/host_calls.h"

#include "libofl/base/exceptions.h"
#include "libofl/base/symbols.h"
#include "libofl/base/trace.h"
#include "libofl/launch/home_thread.h"
#include "libofl/launch/host_mutexes.h"
#include "libofl/launch/reached_calls.h"
#include "libofl/link/thread_needs.h"
#include "libofl/report/statistics.h"

#include <errno.h>
#include <ofl.h>
#include <string.h>

struct host_call {
    const struct run *run;
    struct host_call_state *state;
    struct execution *execution;
    struct foreign_call *call;
    void *target;
    void *area;
    bool uses_thread;
    void *exception;
};

_Thread_local struct host_call_state *lane_being_served;

static void refuse(const struct run *run, const struct kernel_host_call *call, const char *refusal) {
    const struct kernel *kernel = &run->program->kernel;
    struct failure failure = {0};
    if (call->site < kernel->sites.count)
        failure_locate(&failure, kernel->sites.items[call->site].file, kernel->sites.items[call->site].line);
    char name[512];
    symbol_demangle(call->name ? call->name : "the function behind this pointer", name, sizeof name);
    if (refusal)
        fail(&failure, OFL_ERROR_UNSUPPORTED, "cannot call %s on the host: %s", name, refusal);
    else if (call->name)
        fail(&failure, OFL_ERROR_ADDRESS, "%s is called, but the program does not define it", name);
    else
        fail(&failure, OFL_ERROR_ADDRESS, "a call through a null pointer");
    launch_fail(run->launch, &failure);
}

// What a call has to do with the thread that makes it.
enum call_kind {
    CALL_UNSEEN,
    CALL_NEEDS_NO_THREAD,
    CALL_MAY_WAIT, // for another lane, whose calls it must not hold up
    CALL_TAKES_OWNED_MUTEX,
    CALL_MAY_USE_THREAD,
};

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static enum call_kind kind_by_name(const char *name) {
    static const char *const needing_none[] = {"_Znw",   "_Zna",       "_Zdl", "_Zda",
                                               "__cxa_", "__offload_", "ofl_"};
    static const char *const waiting[] = {"pthread_mutex_", "pthread_rwlock_", "pthread_spin_", "sem_"};
    if (strcmp(name, "use_owned_mutex") == 0)
        return CALL_TAKES_OWNED_MUTEX;
    if (is_among(name, " malloc calloc realloc free aligned_alloc posix_memalign abort exit __assert_fail "
                       "__stack_chk_fail _ZSt9terminatev ask_host tell_host ") ||
        (starts_with(name, "_ZSt") && strstr(name, "__throw_")))
        return CALL_NEEDS_NO_THREAD;
    for (size_t i = 0; i < sizeof needing_none / sizeof *needing_none; i++)
        if (starts_with(name, needing_none[i]))
            return CALL_NEEDS_NO_THREAD;
    for (size_t i = 0; i < sizeof waiting / sizeof *waiting; i++)
        if (starts_with(name, waiting[i]) && strcmp(name, "pthread_mutex_consistent") != 0)
            return CALL_MAY_WAIT;
    return strcmp(name, "use_lock_as_lane") == 0 ? CALL_MAY_WAIT : CALL_MAY_USE_THREAD;
}

static enum call_kind kind_of(struct build *build, uint32_t call) {
    atomic_int *kind = &build->host_calls[call].kind;
    const char *name = build->program.kernel.host_calls.items[call].name;
    if (*kind == CALL_UNSEEN)
        *kind = name ? kind_by_name(name) : CALL_MAY_USE_THREAD;
    return *kind;
}

static bool belongs_at_home(const struct launch *launch, struct build *build, uint32_t call) {
    enum call_kind kind = kind_of(build, call);
    bool has_one_lane = !(launch->shape.flags & OFFLOAD_LOOP) && !build->program.kernel.traits.is_grouped;
    return launch->calls_go_home && (kind == CALL_MAY_USE_THREAD || (kind == CALL_MAY_WAIT && has_one_lane));
}

bool needs_home(const struct launch *launch, struct build *build) {
    for (uint32_t i = 0; i < build->program.kernel.host_calls.count && launch->has_home_thread; i++)
        if (belongs_at_home(launch, build, i) ||
            (kind_of(build, i) == CALL_TAKES_OWNED_MUTEX && launch->closure->needs.takes_owned_locks))
            return true;
    return false;
}

static void swap_exceptions(struct host_call_state *state) {
    struct exception_globals *globals = exception_globals();
    if (!globals)
        return;
    struct exception_globals of_thread = *globals;
    globals->caught = (void *)state->caught_exceptions;
    globals->uncaught_count = state->uncaught_exceptions;
    state->caught_exceptions = (uintptr_t)of_thread.caught;
    state->uncaught_exceptions = of_thread.uncaught_count;
}

static void call_target(void *argument) {
    const struct host_call *call = argument;
    foreign_call_make(call->call, call->target, call->area);
}

// If device code never names errno, the lane's is not set from the launching thread's, nor stored back.
static void call_with_errno(struct host_call *call) {
    struct launch *launch = call->run->launch;
    struct host_call_state *state = call->state;
    bool is_tracked = !launch->closure->needs.names_errno;
    int before = state->error_number;
    if (is_tracked && !(launch->shape.flags & OFFLOAD_LOOP))
        before = launch->error_number;
    else if (is_tracked && !before)
        before = launch->state.error_number;
    errno = before;
    call->exception = call_catching(call_target, call);
    state->error_number = errno;
    if (is_tracked && errno != before)
        launch->error_number = errno;
}

static void make_call(void *argument) {
    struct host_call *call = argument;
    struct launch *launch = call->run->launch;
    int error_number = errno;
    const struct run *outer_run = run_being_served;
    struct host_call_state *outer_lane = lane_being_served;
    struct execution *outer_execution = executor_calling_execution();
    run_being_served = call->run;
    lane_being_served = call->state;
    executor_set_calling_execution(call->execution);
    if (!call->state->caught_exceptions && launch->calls_go_home && !(launch->shape.flags & OFFLOAD_LOOP))
        call->state->caught_exceptions = (uintptr_t)launch->state.caught_exceptions;
    struct thread_state own;
    if (call->uses_thread)
        take_thread_state(launch, &own);
    swap_exceptions(call->state);
    bool is_outermost = enter_host_code(launch, call->state);
    call_with_errno(call);
    leave_host_code(is_outermost);
    swap_exceptions(call->state);
    if (call->uses_thread)
        return_thread_state(launch, &own);
    executor_set_calling_execution(outer_execution);
    lane_being_served = outer_lane;
    run_being_served = outer_run;
    errno = error_number;
}

void *serve_host_call(struct run *run, uint32_t call, void *target, void *area,
                      struct host_call_state *state) {
    struct build *build = (struct build *)run->program;
    const struct kernel_host_call *described = &run->program->kernel.host_calls.items[call];
    struct host_call_site *site = &build->host_calls[call];
    if (!target || site->call.refusal) {
        refuse(run, described, site->call.refusal);
        return NULL;
    }
    site->count++;
    notice_reached_call(run->launch, described, target, area);
    const char *name = described->name ? described->name : statistics_count_indirect_call(target);
    int64_t start = trace_start();
    struct host_call made = {run,
                             state,
                             executor_calling_execution(),
                             &site->call,
                             target,
                             area,
                             .uses_thread = kind_of(build, call) == CALL_MAY_USE_THREAD};
    // Host code may take a mutex again that the home thread holds for this lane.
    if (run->launch->home &&
        (belongs_at_home(run->launch, build, call) || (state->mutex_claims && made.uses_thread)))
        call_at_home(run->launch, make_call, &made);
    else
        make_call(&made);
    if (start) {
        char readable[160];
        symbol_demangle(name, readable, sizeof readable);
        trace_span("host call", readable, start, NULL);
    }
    return made.exception;
}
