// Answers the requests of a slice's lanes, on the thread that runs the launch.
//
// A GPU cannot wake a host thread, so the server polls, and sleeps for longer the longer nothing has come.
// Native kernels ring a bell instead; under `direct` they make their host calls themselves and need no
// server.

#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_lock.h"
#include "libofl/execute/call_batches.h"
#include "libofl/execute/executor.h"
#include "libofl/execute/pocl/libm.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// A display that shares the GPU gets it back this often.
#define LONGEST_SLICE (100 * MILLISECOND)
#define NATIVE_SPIN (20 * MICROSECOND)
#define EAGER_SPIN (300 * MICROSECOND)
#define POLLING_SPIN (2 * MILLISECOND)

void answer_request(const struct execution *execution, struct ofl_request *request, uint32_t answer) {
    __atomic_store_n(&request->answer, answer, __ATOMIC_RELEASE);
    if (runs_native_code(execution->device))
        wake_on_word(&request->answer);
}

// What a native lane does about a request or an ofl_notice.
static void wait_in_lane(struct execution *execution, struct ofl_request *request) {
    if ((uintptr_t)request == OFL_NOTICE_WAITING) {
        usleep(1);
        return;
    }
    bell_ring(&execution->station->bell);
    if ((uintptr_t)request == OFL_NOTICE_HINT)
        return;
    if (spin_on_word(&request->answer, OFL_ANSWER_NONE, NATIVE_SPIN))
        return;
    while (__atomic_load_n(&request->answer, __ATOMIC_ACQUIRE) == OFL_ANSWER_NONE)
        sleep_on_word(&request->answer, OFL_ANSWER_NONE, SECOND);
}

static void call_in_lane(struct execution *execution, struct ofl_request *request) {
    make_call(execution->calls, request);
    request->answer = OFL_ANSWER_DONE;
}

static bool needs_server(const struct execution *execution) {
    return execution->view || execution->seal || (execution->calls && !runs_native_code(execution->device));
}

void prepare_server(struct execution *execution) {
    if (!runs_native_code(execution->device))
        return;
    bool is_paged = cache_kind(execution->run->program->cache)->is_paged;
    execution->launch->notify = (uintptr_t)(is_paged ? wait_in_lane : call_in_lane);
    execution->launch->server = (uintptr_t)execution;
    execution->launch->libm = (uintptr_t)libm_functions;
}

static void run_to_end(struct execution *execution) {
    execution->status = enqueue_slice(execution, &execution->event);
    if (execution->status == CL_SUCCESS)
        execution->status = clWaitForEvents(1, &execution->event);
}

// Some runtimes run a kernel only inside the call that waits for it.
static void run_beside_server(void *argument) {
    struct execution *execution = argument;
    struct bell *bell = &execution->station->bell;
    run_to_end(execution);
    execution->has_finished = true;
    bell_ring(bell);
}

static void start_on_gpu(struct execution *execution) {
    const struct device *device = execution->device;
    struct executor_program *program = execution->run->program->executor;
    if (stay_offer(execution)) {
        driver_begin_kernel(device, true);
        return;
    }
    atomic_bool *has_started = &program->has_started[execution->station->stay.is_open];
    bool is_first = !*has_started;
    if (is_first)
        driver_begin_blocking_call(device);
    driver_begin_kernel(device, is_first);
    execution->status = enqueue_slice(execution, NULL);
    execution->has_finished = execution->status != CL_SUCCESS;
    clFlush(execution->station->queue);
    *has_started = true;
    if (is_first)
        driver_end_blocking_call(device);
}

static void start_slice(struct execution *execution) {
    if (execution->device->is_nvidia) {
        start_on_gpu(execution);
    } else if (!start_task(run_beside_server, execution)) {
        execution->status = CL_OUT_OF_HOST_MEMORY;
        execution->has_finished = true;
    }
}

// The status of an event behind the kernel, which is at most 0 once that has ended.
static cl_int event_status(struct execution *execution) {
    cl_int state = CL_QUEUED;
    cl_int status = CL_SUCCESS;
    if (execution->event)
        status =
            clGetEventInfo(execution->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    else if ((status = clEnqueueMarkerWithWaitList(execution->station->queue, 0, NULL, &execution->event)) ==
             CL_SUCCESS)
        status = clFlush(execution->station->queue);
    return status == CL_SUCCESS ? state : status;
}

// A GPU's kernel says when it has ended well. The driver is slow to ask, and is asked only after a while.
static bool has_ended(struct execution *execution, int64_t idle_for) {
    if (execution->has_finished || !execution->device->is_nvidia)
        return execution->has_finished;
    if (__atomic_load_n(&execution->mailbox->ended, __ATOMIC_ACQUIRE))
        return true;
    cl_int state = idle_for > EAGER_SPIN ? event_status(execution) : CL_QUEUED;
    if (state <= CL_COMPLETE)
        execution->status = state;
    return state <= CL_COMPLETE;
}

static int compare_addresses(const void *a, const void *b) {
    uint64_t first = (*(struct ofl_request *const *)a)->address;
    uint64_t second = (*(struct ofl_request *const *)b)->address;
    return (first > second) - (first < second);
}

// Returns whether there were any.
static bool serve_requests(struct execution *execution) {
    struct ofl_request *misses[OFL_MISS_CELLS];
    uint32_t answers[OFL_MISS_CELLS];
    uint32_t miss_count = 0;
    uint32_t first = execution->collected;
    struct ofl_request *cells = cells_of(execution);
    for (;; execution->collected++) {
        uint32_t *posted = &cells[execution->collected % execution->launch->cell_count].ring;
        uint32_t number = __atomic_load_n(posted, __ATOMIC_ACQUIRE);
        if (!number)
            break;
        __atomic_store_n(posted, 0, __ATOMIC_RELAXED);
        if (number <= OFL_MISS_CELLS)
            misses[miss_count++] = &cells[number - 1];
        else
            calls_add(execution->calls, &cells[number - 1]);
    }
    if (!miss_count)
        return execution->collected != first;
    qsort(misses, miss_count, sizeof *misses, compare_addresses);
    view_serve(execution->view, misses, answers, miss_count);
    for (uint32_t k = 0; k < miss_count; k++)
        answer_request(execution, misses[k], answers[k]);
    view_read_ahead(execution->view);
    return true;
}

static bool serve_hints(struct execution *execution) {
    bool has_worked = false;
    for (uint64_t *hint = execution->mailbox->hints; hint < execution->mailbox->hints + OFL_HINTS; hint++) {
        uint64_t wanted = __atomic_load_n(hint, __ATOMIC_RELAXED);
        if (!wanted)
            continue;
        __atomic_store_n(hint, 0, __ATOMIC_RELAXED);
        view_prefetch(execution->view, (uint64_t)(uint32_t)wanted << OFL_LINE_BITS, wanted >> 32);
        has_worked = true;
    }
    return has_worked;
}

static enum ofl_stop wanted_stop(const struct execution *execution, int64_t running_for) {
    const struct run *run = execution->run;
    if (run->failure.code)
        return OFL_STOP_HALT;
    if (execution->launch->chunk_count == execution->launch->groups)
        return OFL_STOP_NONE;
    bool should_pause = (run->cancelled && *run->cancelled) ||
                        (execution->view && view_is_crowded(execution->view)) ||
                        (execution->device->is_gpu && running_for > LONGEST_SLICE);
    return should_pause ? OFL_STOP_PAUSE : OFL_STOP_NONE;
}

// The host has a word of its own, so that it cannot undo what a lane has set.
static void request_stop(struct execution *execution, enum ofl_stop stop) {
    struct channel *channel = &execution->station->channel;
    uint32_t word = stop;
    execution->stop = stop;
    channel_send(channel, &execution->station->launch, offsetof(struct ofl_launch, host_stop), &word,
                 sizeof word);
    channel_check(channel, &execution->run->failure);
}

static void rest(struct execution *execution, uint32_t rings, int64_t idle_for) {
    struct bell *bell = &execution->station->bell;
    if (execution->calls && calls_are_waiting(execution->calls))
        bell_wait(bell, rings, 100 * MICROSECOND);
    else if (runs_native_code(execution->device) && !spin_on_word(&bell->rings, rings, NATIVE_SPIN))
        bell_wait(bell, rings, 10 * MILLISECOND);
    else if (!runs_native_code(execution->device) && idle_for > POLLING_SPIN)
        bell_wait(bell, rings, (int64_t)smaller(idle_for / 32, 2 * MILLISECOND));
    else if (!runs_native_code(execution->device) && idle_for > EAGER_SPIN)
        sched_yield();
}

// The driver may wait for the kernel as the process ends, and must not be called once it has ended.
static _Noreturn void park(struct execution *execution) {
    __atomic_store_n(&execution->mailbox->heartbeat, OFL_HEARTBEAT_ENDED, __ATOMIC_RELEASE);
    request_stop(execution, OFL_STOP_HALT);
    for (int64_t end = clock_now() + SECOND; !has_ended(execution, SECOND) && clock_now() < end;)
        usleep(200);
    execution->has_parked = true;
    for (;;)
        pause();
}

void abandon_execution(struct execution *execution) {
    execution->is_abandoned = true;
    bell_ring(&execution->station->bell);
    for (int64_t end = clock_now() + 2 * SECOND; !execution->has_parked && clock_now() < end;)
        usleep(200);
}

static void serve_until_end(struct execution *execution) {
    int64_t start = clock_now();
    int64_t last_work = start;
    for (;;) {
        uint32_t rings = execution->station->bell.rings;
        if (execution->is_abandoned)
            park(execution);
        bool has_worked = serve_requests(execution);
        has_worked |= serve_hints(execution);
        has_worked |= execution->calls && calls_advance(execution->calls);
        int64_t now = clock_now();
        __atomic_store_n(&execution->mailbox->heartbeat, (uint32_t)(now / SECOND), __ATOMIC_RELAXED);
        enum ofl_stop stop = wanted_stop(execution, now - start);
        if (stop > execution->stop)
            request_stop(execution, stop);
        if (has_worked)
            last_work = now;
        else if (has_ended(execution, now - last_work))
            return;
        else
            rest(execution, rings, now - last_work);
    }
}

void serve_slice(struct execution *execution) {
    execution->collected = 0;
    execution->stop = OFL_STOP_NONE;
    execution->event = NULL;
    execution->has_finished = false;
    if (workforce_try_slice(execution))
        return;
    if (needs_server(execution)) {
        start_slice(execution);
        serve_until_end(execution);
        driver_end_kernel(execution->device);
        execution->station->stay.ended_at = clock_now();
    } else {
        run_to_end(execution);
        workforce_note_slice(execution);
    }
    if (execution->event)
        clReleaseEvent(execution->event);
    check_status(&execution->run->failure, execution->status, "run the kernel");
}
