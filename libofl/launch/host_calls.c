// Makes a call for a lane of the device. Any thread may serve it, so the state that the callee thinks is the
// thread's (errno, the exceptions being handled) is swapped with the lane's around the call.
#include "libofl/base/exceptions.h"
#include "libofl/base/symbols.h"
#include "libofl/base/trace.h"
#include "libofl/launch/launch.h"
#include "libofl/report/statistics.h"

#include <errno.h>
#include <ofl.h>

struct host_call {
    struct foreign_call *call;
    void *target;
    void *area;
};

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

static void swap_state(struct host_call_state *state) {
    int error_number = errno;
    struct exception_globals *globals = exception_globals();
    if (globals) {
        struct exception_globals of_thread = *globals;
        globals->caught = (void *)state->caught_exceptions;
        globals->uncaught_count = state->uncaught_exceptions;
        state->caught_exceptions = (uintptr_t)of_thread.caught;
        state->uncaught_exceptions = of_thread.uncaught_count;
    }
    errno = state->error_number;
    state->error_number = error_number;
}

static void make_call(void *argument) {
    const struct host_call *call = argument;
    foreign_call_make(call->call, call->target, call->area);
}

void *serve_host_call(struct run *run, uint32_t call, void *target, void *area,
                      struct host_call_state *state) {
    const struct kernel_host_call *described = &run->program->kernel.host_calls.items[call];
    struct host_call_site *site = &((struct build *)run->program)->host_calls[call];
    if (!target || site->call.refusal) {
        refuse(run, described, site->call.refusal);
        return NULL;
    }
    site->count++;
    const char *name = described->name ? described->name : statistics_count_indirect_call(target);
    int64_t start = trace_start();
    const struct run *outer = run_being_served;
    run_being_served = run;
    swap_state(state);
    void *exception = call_catching(make_call, &(struct host_call){&site->call, target, area});
    swap_state(state);
    run_being_served = outer;
    if (start) {
        char readable[160];
        symbol_demangle(name, readable, sizeof readable);
        trace_span("host call", readable, start, NULL);
    }
    return exception;
}
