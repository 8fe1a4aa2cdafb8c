// Keeps the events of the last few queued kernels. A child of fork has none.
//
// An event costs the host half as much again as the launch itself. So short kernels may share one: those that
// have none are *unmarked*, and end before the next that has.

#include "libofl/device/queued_kernels.h"
#include "libofl/base/clock.h"
#include "libofl/base/locks.h"

#include <pthread.h>
#include <stdatomic.h>

// Enough to keep the device busy. Any more would hide from placement how long the kernels take.
enum { MOST_UNFINISHED = 3 };
#define LONGEST_UNMARKED (100 * MICROSECOND)

// A fault on a held page needs the second, so nothing but the driver runs under that.
static pthread_mutex_t enqueueing_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t events_lock = PTHREAD_MUTEX_INITIALIZER;
static cl_command_queue own_queue;
static cl_event events[MOST_UNFINISHED];
static uint64_t finished; // these two count events
static uint64_t marked;
static uint64_t last_kernel;
static int64_t unmarked_time; // that those kernels may take; 0 if there are none
static _Atomic uint64_t last_in_vain;
static atomic_int first_error;
static atomic_uint used_at_depth; // of forks, plus one

static void note_status(cl_int status) {
    if (first_error == CL_SUCCESS)
        first_error = status;
}

static void leave_unfinished(uint64_t most) {
    if (!most && unmarked_time) {
        note_status(clFinish(own_queue));
        unmarked_time = 0;
    }
    for (; marked - finished > most; finished++) {
        note_status(clWaitForEvents(1, &events[finished % MOST_UNFINISHED]));
        clReleaseEvent(events[finished % MOST_UNFINISHED]);
    }
}

uint64_t last_kernel_queued_in_vain(void) {
    return last_in_vain;
}

// The first since a wait has an event, to tell whether it was queued in vain.
static bool make_room(cl_command_queue queue, int64_t nanoseconds) {
    pthread_mutex_lock(&events_lock);
    if (queue != own_queue)
        leave_unfinished(0);
    own_queue = queue;
    bool needs_event = marked == finished || !nanoseconds || unmarked_time + nanoseconds > LONGEST_UNMARKED;
    if (needs_event)
        leave_unfinished(MOST_UNFINISHED - 1);
    pthread_mutex_unlock(&events_lock);
    return needs_event;
}

static void add_event(cl_event event) {
    events[marked++ % MOST_UNFINISHED] = event;
    unmarked_time = 0;
}

static uint64_t add_kernel(cl_event event, int64_t nanoseconds) {
    pthread_mutex_lock(&events_lock);
    unmarked_time += nanoseconds;
    if (event)
        add_event(event);
    uint64_t number = ++last_kernel;
    pthread_mutex_unlock(&events_lock);
    return number;
}

uint64_t queue_kernel(cl_command_queue queue, int64_t nanoseconds, kernel_enqueuer *enqueue, void *context) {
    pthread_mutex_lock(&enqueueing_lock);
    used_at_depth = fork_depth() + 1;
    cl_event event = NULL;
    bool is_enqueued = enqueue(context, make_room(queue, nanoseconds) ? &event : NULL);
    if (event)
        clFlush(queue);
    uint64_t number = is_enqueued ? add_kernel(event, nanoseconds) : 0;
    pthread_mutex_unlock(&enqueueing_lock);
    return number;
}

static bool may_have_kernels(void) {
    uint32_t depth = used_at_depth;
    return depth && depth == fork_depth() + 1;
}

void await_queued_kernels(cl_command_queue unless_in) {
    if (!may_have_kernels())
        return;
    pthread_mutex_lock(&enqueueing_lock);
    pthread_mutex_lock(&events_lock);
    if (unless_in != own_queue)
        leave_unfinished(0);
    pthread_mutex_unlock(&events_lock);
    pthread_mutex_unlock(&enqueueing_lock);
}

void mark_queued_kernels(void) {
    if (!may_have_kernels())
        return;
    pthread_mutex_lock(&events_lock);
    cl_event event = NULL;
    if (unmarked_time) {
        leave_unfinished(MOST_UNFINISHED - 1);
        if (clEnqueueMarkerWithWaitList(own_queue, 0, NULL, &event) == CL_SUCCESS)
            add_event(event);
        else
            leave_unfinished(0);
    }
    pthread_mutex_unlock(&events_lock);
}

void await_queued_results(void) {
    if (!may_have_kernels())
        return;
    pthread_mutex_lock(&events_lock);
    cl_int state = CL_COMPLETE;
    if (marked - finished == 1 && !unmarked_time)
        clGetEventInfo(events[finished % MOST_UNFINISHED], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                       &state, NULL);
    if (state > CL_COMPLETE)
        last_in_vain = last_kernel;
    leave_unfinished(0);
    pthread_mutex_unlock(&events_lock);
}

cl_int take_queued_error(void) {
    return first_error == CL_SUCCESS ? CL_SUCCESS : atomic_exchange(&first_error, CL_SUCCESS);
}
