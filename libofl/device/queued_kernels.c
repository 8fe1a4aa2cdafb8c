// Keeps the events of the last few queued kernels. A child of fork has none.

#include "libofl/device/queued_kernels.h"
#include "libofl/base/locks.h"

#include <pthread.h>
#include <stdatomic.h>

// Enough to keep the device busy. Any more would hide from placement how long the kernels take.
enum { MOST_UNFINISHED = 3 };

// A fault on a held page needs the second, so nothing but the driver runs under that.
static pthread_mutex_t enqueueing_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t events_lock = PTHREAD_MUTEX_INITIALIZER;
static cl_command_queue own_queue;
static cl_event events[MOST_UNFINISHED];
static uint64_t finished;
static uint64_t queued;
static _Atomic uint64_t last_in_vain;
static atomic_int first_error;
static atomic_uint used_at_depth; // of forks, plus one

static void leave_unfinished(uint64_t most) {
    for (; queued - finished > most; finished++) {
        cl_int status = clWaitForEvents(1, &events[finished % MOST_UNFINISHED]);
        clReleaseEvent(events[finished % MOST_UNFINISHED]);
        if (first_error == CL_SUCCESS && status != CL_SUCCESS)
            first_error = status;
    }
}

uint64_t last_kernel_queued_in_vain(void) {
    return last_in_vain;
}

static void await_all_but(uint64_t most) {
    pthread_mutex_lock(&events_lock);
    leave_unfinished(most);
    pthread_mutex_unlock(&events_lock);
}

static uint64_t add_event(cl_event event) {
    pthread_mutex_lock(&events_lock);
    events[queued % MOST_UNFINISHED] = event;
    uint64_t number = ++queued;
    pthread_mutex_unlock(&events_lock);
    return number;
}

uint64_t queue_kernel(cl_command_queue queue, kernel_enqueuer *enqueue, void *context) {
    pthread_mutex_lock(&enqueueing_lock);
    used_at_depth = fork_depth() + 1;
    await_all_but(queue == own_queue ? MOST_UNFINISHED - 1 : 0);
    own_queue = queue;
    cl_event event = NULL;
    uint64_t number = enqueue(context, &event) ? add_event(event) : 0;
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
    if (unless_in != own_queue)
        await_all_but(0);
    pthread_mutex_unlock(&enqueueing_lock);
}

void await_queued_results(void) {
    if (!may_have_kernels())
        return;
    pthread_mutex_lock(&events_lock);
    cl_int state = CL_COMPLETE;
    if (queued - finished == 1)
        clGetEventInfo(events[finished % MOST_UNFINISHED], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                       &state, NULL);
    if (state > CL_COMPLETE)
        last_in_vain = queued;
    leave_unfinished(0);
    pthread_mutex_unlock(&events_lock);
}

cl_int take_queued_error(void) {
    return first_error == CL_SUCCESS ? CL_SUCCESS : atomic_exchange(&first_error, CL_SUCCESS);
}
