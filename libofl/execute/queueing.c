// A run is queued if it cannot fail, leaves all of its results on the device, and was short when last timed.
//
// Waiting costs only a short kernel much. A long one needs its thread, which ends its slices.

#include "libofl/execute/queueing.h"
#include "cache/paged/lookup_free.h"
#include "cache/paged/pager.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/queued_kernels.h"

#define LONGEST_QUEUED_RUN (250 * MICROSECOND)

enum {
    // The next one is timed again.
    MOST_QUEUED_IN_A_ROW = 128,
    // The driver is slower to tell of a kernel's end than the mailbox is. So after a wait that came at once,
    // so many runs are not queued.
    PAUSE_RUNS = 16,
};

// A kernel that takes its launch as an argument shares nothing with the host. The queue then keeps the order.
void await_earlier_runs(const struct execution *execution) {
    bool can_follow = device_can(execution->device, LAUNCH_AS_ARGUMENT) && !execution->run->is_contested;
    await_queued_kernels(can_follow ? execution->resources->queue : NULL);
}

static bool could_be_queued(const struct execution *execution) {
    const struct run *run = execution->run;
    return execution->device->backend->prepare_to_queue && run->is_blocking && !run->reduction_count &&
           !run->program->kernel.traits.can_fail && !run->settings->is_profiled &&
           !(run->settings->disabled & OPTIMISATION_QUEUEING) && execution->launch->end == run->end &&
           footprint_may_be_left(execution->footprint) && !driver_has_ended();
}

// The host no longer watches the mailbox, and the next run must not take this one's end for its own.
static bool enqueue(void *context, cl_event *event) {
    struct execution *execution = context;
    if (!cache_has_one_run() || !execution->device->backend->prepare_to_queue(execution))
        return false;
    pager_pin_frames(execution->device);
    execution->launch->is_queued = true;
    struct kernel_arguments arguments = slice_arguments(execution);
    arguments.buffers[MAILBOX_BUFFER] = execution->resources->unread_mailbox.memory;
    cl_int status = enqueue_slice(execution, &arguments, event);
    pager_unpin_frames(execution->device);
    return status == CL_SUCCESS;
}

static bool is_paused(struct queueing *queueing) {
    if (queueing->last_kernel && queueing->last_kernel == last_kernel_queued_in_vain())
        queueing->paused_runs = PAUSE_RUNS;
    queueing->last_kernel = 0;
    return queueing->paused_runs > 0 && queueing->paused_runs-- > 0;
}

bool try_to_queue(struct execution *execution) {
    struct run *run = execution->run;
    struct queueing *queueing = &run->program->executor->queueing;
    struct failure ignored = {0};
    if (!could_be_queued(execution) || is_paused(queueing))
        return false;
    if (run->is_contested || queueing->runs_left <= 0 ||
        (run->end - run->begin) / 2 > queueing->timed_iterations) {
        await_queued_kernels(NULL);
        execution->is_timed_alone = true;
        return false;
    }
    if (!buffer_reserve(&execution->resources->unread_mailbox, execution->device, BUFFER_ON_DEVICE,
                        sizeof(struct ofl_mailbox), &ignored))
        return false;
    int64_t time = device_can(execution->device, QUEUE_FAILS_AS_ONE) ? queueing->timed_nanoseconds : 0;
    uint64_t number = queue_kernel(execution->resources->queue, time, enqueue, execution);
    if (!number)
        return false;
    queueing->last_kernel = number;
    queueing->runs_left--;
    run->counters.kernel_nanoseconds = queueing->timed_nanoseconds;
    run->counters.queued_runs++;
    return true;
}

void note_run_time(const struct execution *execution, int64_t nanoseconds) {
    const struct run *run = execution->run;
    struct queueing *queueing = &run->program->executor->queueing;
    queueing->timed_iterations = run->end - run->begin;
    queueing->timed_nanoseconds = nanoseconds;
    queueing->runs_left = nanoseconds < LONGEST_QUEUED_RUN ? MOST_QUEUED_IN_A_ROW : 0;
}
