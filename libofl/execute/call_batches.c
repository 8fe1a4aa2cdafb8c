// Serves host calls in batches. Under a software cache a call is:
//
//   release (the device's writes reach the host), copy the lane's stack out, call,
//   copy the stack back, acquire (the host's writes reach the device)
//
// Calls may block, so they run on a growing set of threads. The allocator needs less: see allocator.h.

#include "libofl/execute/call_batches.h"
#include "cache/paged/pager.h"
#include "libofl/base/exceptions.h"
#include "libofl/base/pool.h"
#include "libofl/execute/host_atomics.h"
#include "libofl/execute/malloc_shortcut.h"
#include "libofl/execute/stack_copies.h"

#include <stdlib.h>

// Another thread is added whenever fewer than so many calls have started in so long, and others wait.
#define GROWTH_PERIOD (200 * MICROSECOND)
enum { HEALTHY_STARTS = 4, MOST_THREADS = 1024 };

struct call_list {
    struct call *first;
    struct call *last;
};

struct calls {
    struct execution *execution;
    struct call *of_lane; // made at the first call, since most kernels have only an assert
    struct allocator allocator;
    struct call_list added;
    struct host_atomics atomics;

    pthread_mutex_t lock;
    pthread_cond_t thread_left;
    struct call_list queued;
    struct call_list returned;
    atomic_uint waiting; // in `queued`
    atomic_uint started;
    atomic_uint threads;

    int64_t last_growth;
    uint32_t started_by_then;
};

static void push(struct call_list *list, struct call *call) {
    call->next = NULL;
    *(list->first ? &list->last->next : &list->first) = call;
    list->last = call;
}

static uint32_t length_of(const struct call_list *list) {
    uint32_t length = 0;
    for (const struct call *call = list->first; call; call = call->next)
        length++;
    return length;
}

static struct call *pop(struct call_list *list) {
    struct call *call = list->first;
    if (call)
        list->first = call->next;
    return call;
}

// The run whose call this thread is making, if another thread is its server.
static _Thread_local struct execution *caller;

struct execution *executor_calling_execution(void) {
    return caller;
}

void executor_set_calling_execution(struct execution *execution) {
    caller = execution;
}

static void abandon_caller(void) {
    if (caller)
        abandon_execution(caller);
}

// Registered after the driver's own handlers, so that it runs before them.
static void watch_for_exit(void) {
    atexit(abandon_caller);
}

static bool reserve_lanes(struct calls *calls) {
    struct execution *execution = calls->execution;
    if (!calls->of_lane)
        calls->of_lane =
            allocate(plan_lanes(&execution->plan) * sizeof *calls->of_lane, &execution->run->failure);
    return calls->of_lane;
}

struct calls *calls_create(struct execution *execution) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (execution->device->is_gpu)
        pthread_once(&once, watch_for_exit);
    struct calls *calls = allocate(sizeof *calls, &execution->run->failure);
    if (!calls)
        return NULL;
    calls->execution = execution;
    allocator_start(execution);
    pthread_mutex_init(&calls->lock, NULL);
    pthread_cond_init(&calls->thread_left, NULL);
    if (runs_native_code(execution->device))
        reserve_lanes(calls);
    return calls;
}

void calls_destroy(struct calls *calls) {
    pthread_mutex_lock(&calls->lock);
    while (calls->threads)
        pthread_cond_wait(&calls->thread_left, &calls->lock);
    pthread_mutex_unlock(&calls->lock);
    allocator_finish(&calls->allocator, calls->execution);
    pthread_cond_destroy(&calls->thread_left);
    pthread_mutex_destroy(&calls->lock);
    free(calls->atomics.requests);
    free(calls->of_lane);
    free(calls);
}

void calls_choose_exception(struct calls *calls) {
    struct failure *failure = &calls->execution->run->failure;
    struct ofl_request *cells = cells_of(calls->execution) + OFL_MISS_CELLS;
    struct ofl_request *end = cells + plan_lanes(&calls->execution->plan);
    bool is_exception = failure->fault == KERNEL_FAULT_EXCEPTION;
    for (const struct ofl_request *cell = cells; cell < end && is_exception; cell++) {
        if (cell->kind == OFL_REQUEST_THROWN && cell->values[0] < failure->iteration) {
            failure->iteration = cell->values[0];
            failure->detail = cell->exception;
        }
    }
    for (struct ofl_request *cell = cells; cell < end; cell++) {
        if (cell->kind == OFL_REQUEST_THROWN && !(is_exception && cell->exception == failure->detail))
            exception_discard((void *)cell->exception);
        cell->kind = OFL_REQUEST_CALL;
    }
}

static struct call *call_of(const struct calls *calls, struct ofl_request *request) {
    struct call *call = &calls->of_lane[request - cells_of(calls->execution) - OFL_MISS_CELLS];
    call->request = request;
    return call;
}

void make_call(struct calls *calls, struct ofl_request *request) {
    struct run *run = calls->execution->run;
    struct call *call = call_of(calls, request);
    call->state.error_number = request->error_number;
    request->exception = (uintptr_t)run->serve_host_call(run, request->kind - OFL_REQUEST_CALL,
                                                         cache_redirect_call((void *)request->target),
                                                         (void *)request->address, &call->state);
    request->error_number = call->state.error_number;
}

static _Thread_local bool is_taking_queued_calls;

bool executor_thread_is_shared(void) {
    return is_taking_queued_calls;
}

static void make_queued_calls(void *argument) {
    struct calls *calls = argument;
    struct execution *execution = calls->execution;
    caller = execution->device->is_gpu ? execution : NULL;
    is_taking_queued_calls = true;
    pthread_mutex_lock(&calls->lock);
    for (struct call *call; (call = pop(&calls->queued));) {
        calls->waiting--;
        calls->started++;
        pthread_mutex_unlock(&calls->lock);
        make_call(calls, call->request);
        pthread_mutex_lock(&calls->lock);
        push(&calls->returned, call);
        event_signal(&execution->resources->event);
    }
    is_taking_queued_calls = false;
    caller = NULL;
    calls->threads--;
    pthread_cond_signal(&calls->thread_left);
    pthread_mutex_unlock(&calls->lock);
}

static void add_thread_if_needed(struct calls *calls) {
    if (!calls->waiting)
        return;
    int64_t now = clock_now();
    if (calls->threads && now - calls->last_growth < GROWTH_PERIOD)
        return;
    bool is_stuck = calls->started - calls->started_by_then < HEALTHY_STARTS;
    calls->last_growth = now;
    calls->started_by_then = calls->started;
    if (calls->threads && (!is_stuck || calls->threads >= MOST_THREADS))
        return;
    calls->threads++;
    if (!start_task(make_queued_calls, calls))
        make_queued_calls(calls);
}

bool calls_are_waiting(struct calls *calls) {
    return calls->waiting;
}

void calls_add(struct calls *calls, struct ofl_request *request) {
    if (request->kind == OFL_REQUEST_WORD)
        host_atomics_add(&calls->atomics, calls->execution, request);
    else if (reserve_lanes(calls))
        push(&calls->added, call_of(calls, request));
    else
        answer_request(calls->execution, request, OFL_ANSWER_HALT);
}

static void answer_all(struct execution *execution, struct call_list *list, uint32_t answer) {
    for (struct call *call; (call = pop(list));)
        answer_request(execution, call->request, execution->run->failure.code ? OFL_ANSWER_HALT : answer);
}

static void serve_allocations(struct calls *calls) {
    struct call_list served = {0};
    struct call_list others = {0};
    for (struct call *call; (call = pop(&calls->added));)
        push(allocator_serve(&calls->allocator, calls->execution, call->request) ? &served : &others, call);
    calls->added = others;
    if (served.first)
        view_finish_renewals(calls->execution->view);
    answer_all(calls->execution, &served, OFL_ANSWER_VALUE);
}

// A lane on its own needs nothing else of the server, unless a GPU is listening for its heartbeat.
static void start_calls(struct calls *calls) {
    struct execution *execution = calls->execution;
    if (execution->view) {
        view_release(execution->view, length_of(&calls->added));
        allocator_flush(&calls->allocator, execution);
        locals_to_host(execution, calls->added.first);
    }
    if (execution->run->failure.code)
        answer_all(execution, &calls->added, OFL_ANSWER_HALT);
    pthread_mutex_lock(&calls->lock);
    for (struct call *call; (call = pop(&calls->added)); calls->waiting++)
        push(&calls->queued, call);
    pthread_mutex_unlock(&calls->lock);
    if (plan_lanes(&execution->plan) == 1 && !execution->device->is_gpu) {
        calls->threads++;
        make_queued_calls(calls);
    }
}

static bool finish_calls(struct calls *calls) {
    struct execution *execution = calls->execution;
    pthread_mutex_lock(&calls->lock);
    struct call_list returned = calls->returned;
    calls->returned = (struct call_list){0};
    pthread_mutex_unlock(&calls->lock);
    if (!returned.first)
        return false;
    if (execution->view) {
        locals_to_device(execution, returned.first);
        view_acquire(execution->view, length_of(&returned));
    }
    answer_all(execution, &returned, OFL_ANSWER_DONE);
    return true;
}

// A host thread may have the address of a local if its lane has made a call, or if the local is an atomic. A
// sum with no result is not worth a copy of the stack.
static bool needs_stack(const struct execution *execution, const struct call *call) {
    const struct ofl_request *request = call->request;
    bool is_sum = request->target == (ofl_update_add | OFL_RESULT_IS_UNUSED);
    return request->address - execution->launch->locals < execution->launch->locals_bytes ||
           (!is_sum && (call->copied_end || shares_locals(&execution->run->program->kernel)));
}

static bool serve_atomics(struct calls *calls) {
    struct execution *execution = calls->execution;
    const struct kernel *kernel = &execution->run->program->kernel;
    bool may_need_stacks = calls->atomics.count && !kernel->traits.is_grouped &&
                           (calls->of_lane || (shares_locals(kernel) && reserve_lanes(calls)));
    struct call_list with_stacks = {0};
    for (size_t k = 0; k < calls->atomics.count && may_need_stacks; k++) {
        struct call *call = call_of(calls, calls->atomics.requests[k]);
        if (needs_stack(execution, call))
            push(&with_stacks, call);
    }
    return host_atomics_serve(&calls->atomics, execution, with_stacks.first);
}

bool calls_advance(struct calls *calls) {
    bool has_worked = serve_atomics(calls) || calls->added.first;
    if (calls->added.first && calls->execution->view)
        serve_allocations(calls);
    if (calls->added.first)
        start_calls(calls);
    add_thread_if_needed(calls);
    return finish_calls(calls) || has_worked;
}
