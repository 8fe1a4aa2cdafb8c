// Answers the requests of a slice's lanes, on the thread that runs the launch.
//
// A GPU cannot wake a host thread, so the server polls, and sleeps for longer the longer nothing has come.
// Native kernels signal an event instead.

#include "libofl/execute/mailbox_server.h"
#include "cache/paged/pager.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/execute/call_batches.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// A display that shares the GPU gets it back this often.
#define LONGEST_SLICE (100 * MILLISECOND)
#define POLLING_SPIN (2 * MILLISECOND)

void answer_request(struct execution *execution, struct ofl_request *request, uint32_t answer) {
    execution->answers++;
    __atomic_store_n(&request->answer, answer, __ATOMIC_RELEASE);
    if (runs_native_code(execution->device))
        wake_on_word(&request->answer);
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
    int64_t start = profile_clock(execution->run);
    qsort(misses, miss_count, sizeof *misses, compare_addresses);
    view_serve(execution->view, misses, answers, miss_count);
    for (uint32_t k = 0; k < miss_count; k++)
        answer_request(execution, misses[k], answers[k]);
    view_read_ahead(execution->view);
    execution->run->counters.kernel_nanoseconds -= profile_clock(execution->run) - start;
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
    struct channel *channel = &execution->resources->channel;
    uint32_t word = stop;
    execution->stop = stop;
    channel_send(channel, &execution->resources->launch, offsetof(struct ofl_launch, host_stop), &word,
                 sizeof word);
    channel_check(channel, &execution->run->failure);
}

static void rest(struct execution *execution, uint32_t signals, int64_t idle_for) {
    struct event_count *event = &execution->resources->event;
    if (execution->calls && calls_are_waiting(execution->calls))
        event_wait(event, signals, 100 * MICROSECOND);
    else if (runs_native_code(execution->device) && !spin_on_word(&event->signals, signals, NATIVE_SPIN))
        event_wait(event, signals, 10 * MILLISECOND);
    else if (!runs_native_code(execution->device) && idle_for > POLLING_SPIN)
        event_wait(event, signals, (int64_t)smaller(idle_for / 32, 2 * MILLISECOND));
    else if (!runs_native_code(execution->device) && idle_for > EAGER_SPIN)
        sched_yield();
}

// The driver may wait for the kernel as the process ends, and must not be called once it has ended.
static _Noreturn void park(struct execution *execution, end_test *has_ended) {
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
    event_signal(&execution->resources->event);
    for (int64_t end = clock_now() + 2 * SECOND; !execution->has_parked && clock_now() < end;)
        usleep(200);
}

void serve_until_end(struct execution *execution, end_test *has_ended) {
    int64_t start = clock_now();
    int64_t last_work = start;
    int64_t last_admission = start;
    for (;;) {
        uint32_t signals = execution->resources->event.signals;
        if (execution->is_abandoned)
            park(execution, has_ended);
        bool has_worked = serve_requests(execution);
        has_worked |= serve_hints(execution);
        has_worked |= execution->calls && calls_advance(execution->calls);
        int64_t now = clock_now();
        if (execution->view)
            view_attend(execution->view, now);
        if (now - last_admission > MILLISECOND && !view_admits_signals(execution->view)) {
            last_admission = now;
            admit_signals();
        }
        __atomic_store_n(&execution->mailbox->heartbeat, (uint32_t)(now / SECOND), __ATOMIC_RELAXED);
        enum ofl_stop stop = wanted_stop(execution, now - start);
        if (stop > execution->stop)
            request_stop(execution, stop);
        if (has_worked)
            last_work = now;
        else if (has_ended(execution, now - last_work))
            return;
        else
            rest(execution, signals, now - last_work);
    }
}

void run_unserved(struct execution *execution) {
    struct kernel_arguments arguments = slice_arguments(execution);
    execution->status = enqueue_slice(execution, &arguments, &execution->event);
    if (execution->status == CL_SUCCESS)
        execution->status = clWaitForEvents(1, &execution->event);
}

static void run_and_signal(void *argument) {
    struct execution *execution = argument;
    struct event_count *event = &execution->resources->event;
    run_unserved(execution);
    execution->has_finished = true;
    event_signal(event);
}

static bool has_finished(struct execution *execution, int64_t idle_for) {
    (void)idle_for;
    return execution->has_finished;
}

void run_beside_server(struct execution *execution) {
    if (start_task(run_and_signal, execution))
        serve_until_end(execution, has_finished);
    else
        execution->status = CL_OUT_OF_HOST_MEMORY;
}
