// Every wait covers all queued kernels and no later one, however few of them have events. The driver is a
// model here: an event is the number of kernels before it.
#include "libofl/device/queued_kernels.h"
#include "libofl/base/clock.h"
#include "seeded.h"
#include "tap.h"

static uintptr_t enqueued;
static uintptr_t awaited;
static int events_made;
static int live_events;
static cl_int outcome = CL_SUCCESS;

static cl_event make_event(void) {
    events_made++;
    live_events++;
    return (cl_event)enqueued;
}

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name): OpenCL's own
#pragma GCC diagnostic ignored "-Wunused-parameter"
cl_int clFlush(cl_command_queue queue) {
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue) {
    awaited = enqueued;
    return outcome;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    awaited = (uintptr_t)*events > awaited ? (uintptr_t)*events : awaited;
    return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event) {
    live_events--;
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t bytes, void *value, size_t *size) {
    *(cl_int *)value = CL_RUNNING;
    return CL_SUCCESS;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *before,
                                   cl_event *event) {
    *event = make_event();
    return CL_SUCCESS;
}

static bool enqueue(void *context, cl_event *event) {
    enqueued++;
    if (event)
        *event = make_event();
    return true;
}
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)

static uint64_t queue_some(int count, int64_t nanoseconds) {
    uint64_t number = 0;
    events_made = 0;
    while (count--)
        number = queue_kernel((cl_command_queue)1, nanoseconds, enqueue, NULL);
    return number;
}

static bool waits_are_exact(void) {
    uint64_t state = 1;
    for (int round = 0; round < 1000; round++) {
        queue_some(1 + (int)random_below(&state, 20), (int64_t)random_below(&state, 120) * MICROSECOND);
        uintptr_t queued = enqueued;
        if (random_below(&state, 2)) {
            mark_queued_kernels();
            enqueued++;
        }
        await_queued_results();
        if (awaited != queued || live_events)
            return false;
    }
    return true;
}

int main(void) {
    queue_some(100, 20 * MICROSECOND);
    tap_ok(events_made <= 20 && enqueued - awaited <= 24,
           "short kernels share events, and few are unfinished");
    await_queued_results();
    tap_ok(!last_kernel_queued_in_vain(), "none of them was queued in vain");
    uint64_t lone = queue_some(1, 20 * MICROSECOND);
    await_queued_results();
    tap_ok(last_kernel_queued_in_vain() == lone, "one that is wanted at once was");
    queue_some(10, 0);
    tap_ok(events_made == 10, "each has an event if its failure would be lost otherwise");
    tap_ok(waits_are_exact(), "a wait is for all of them, and for no kernel that follows");
    queue_some(2, 20 * MICROSECOND);
    outcome = CL_OUT_OF_RESOURCES;
    await_queued_results();
    tap_ok(take_queued_error() == CL_OUT_OF_RESOURCES, "the failure of one with no event is reported");
    return tap_done();
}
