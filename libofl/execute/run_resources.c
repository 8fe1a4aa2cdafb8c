// The pool of stations, and the buffers that a run needs of one.

#include "libofl/base/sizes.h"
#include "libofl/execute/executor.h"

#include <stdlib.h>

// A GPU has about eight hardware queues, and a transfer must not share one with a kernel that waits for it.
// So a run waits for a station if there are many, but not for ever: the others may be waiting for it.
static void wait_for_station(struct executor *executor) {
    enum { MANY_STATIONS = 5 };
    int64_t deadline = clock_now() + SECOND;
    while (!executor->idle_stations && executor->station_count >= MANY_STATIONS &&
           wait_until(&executor->station_returned, &executor->lock, deadline))
        continue;
}

struct station *take_station(const struct device *device, struct failure *failure) {
    struct executor *executor = device->executor;
    pthread_mutex_lock(&executor->lock);
    if (device->is_nvidia)
        wait_for_station(executor);
    struct station *station = executor->idle_stations;
    if (station)
        executor->idle_stations = station->next_idle;
    else
        executor->station_count++;
    pthread_mutex_unlock(&executor->lock);
    if (station)
        return station;
    station = allocate(sizeof *station, failure);
    if (station && create_queue(device, &station->queue, failure))
        return station;
    free(station);
    return NULL;
}

void return_station(struct executor *executor, struct station *station) {
    pthread_mutex_lock(&executor->lock);
    station->next_idle = executor->idle_stations;
    executor->idle_stations = station;
    pthread_cond_signal(&executor->station_returned);
    pthread_mutex_unlock(&executor->lock);
}

static bool reserve_locals(struct station *station, size_t bytes, struct failure *failure) {
    if (bytes <= station->locals_bytes)
        return true;
    release_memory(station->locals, station->locals_bytes);
    station->locals = reserve_memory(bytes, failure);
    station->locals_bytes = station->locals ? bytes : 0;
    return station->locals;
}

static bool reserve_stacks(struct execution *execution) {
    struct failure *failure = &execution->run->failure;
    uint64_t bytes = plan_lanes(&execution->plan) * execution->plan.slice_bytes;
    if (bytes > execution->device->largest_buffer_bytes)
        return fail(failure, OFL_ERROR_MEMORY,
                    "a stack of %ju bytes does not fit in the device's largest buffer, of %ju",
                    (uintmax_t)bytes, (uintmax_t)execution->device->largest_buffer_bytes);
    if (cache_kind(execution->run->program->cache)->is_paged &&
        !reserve_locals(execution->station, 2 * bytes, failure))
        return false;
    return buffer_reserve(&execution->station->stacks, execution->device, BUFFER_ON_DEVICE, bytes, failure);
}

bool reserve_buffers(struct execution *execution) {
    struct station *station = execution->station;
    struct failure *failure = &execution->run->failure;
    size_t mailbox_bytes = sizeof(struct ofl_mailbox) + cell_count(execution) * sizeof(struct ofl_request);
    size_t partial_bytes =
        chunks_from(execution, execution->run->begin) * execution->run->reduction_count * sizeof(uint64_t);
    execution->launch_bytes = launch_bytes(execution->run);
    station->has_clear_progress &= execution->launch_bytes <= station->launch.bytes;
    return buffer_reserve(&station->launch, execution->device, BUFFER_ON_DEVICE, execution->launch_bytes,
                          failure) &&
           (station->launch.host || buffer_reserve(&station->image, execution->device, BUFFER_STAGING,
                                                   execution->launch_bytes, failure)) &&
           buffer_reserve(&station->mailbox, execution->device, BUFFER_SHARED, mailbox_bytes, failure) &&
           buffer_reserve(&station->partials, execution->device, BUFFER_SHARED, partial_bytes, failure) &&
           channel_open(&station->channel, execution->device, CHANNEL_BYTES, failure) &&
           reserve_stacks(execution);
}
