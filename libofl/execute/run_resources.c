// The pool of queues and buffers that runs take, and the sizes that a run needs.

#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/execute/executor.h"

#include <stdlib.h>

// A run waits if many are active, but not for ever: the others may be waiting for it.
static void wait_for_resources(struct executor *executor, uint32_t many) {
    int64_t deadline = clock_now() + SECOND;
    while (!executor->idle_resources && executor->resources_count >= many &&
           wait_until(&executor->resources_returned, &executor->lock, deadline))
        continue;
}

struct run_resources *take_resources(const struct device *device, struct failure *failure) {
    struct executor *executor = device->executor;
    pthread_mutex_lock(&executor->lock);
    if (device->backend->tuning.most_active_runs)
        wait_for_resources(executor, device->backend->tuning.most_active_runs);
    struct run_resources *resources = executor->idle_resources;
    if (resources)
        executor->idle_resources = resources->next_idle;
    else
        executor->resources_count++;
    pthread_mutex_unlock(&executor->lock);
    if (resources)
        return resources;
    resources = allocate(sizeof *resources + device->backend->resources_state_bytes, failure);
    if (!resources)
        return NULL;
    resources->backend_state = resources + 1;
    // OpenCL 1.2 does not let two queues use a buffer at once.
    resources->queue = suspends_lanes(device) ? device->transfers : NULL;
    if (resources->queue || create_queue(device, &resources->queue, failure))
        return resources;
    free(resources);
    return NULL;
}

void return_resources(struct executor *executor, struct run_resources *resources) {
    pthread_mutex_lock(&executor->lock);
    resources->next_idle = executor->idle_resources;
    executor->idle_resources = resources;
    pthread_cond_signal(&executor->resources_returned);
    pthread_mutex_unlock(&executor->lock);
}

// The addresses share no line of the cache with any others, so that a lookup can tell them by their line.
static bool reserve_locals(struct run_resources *resources, size_t bytes, struct failure *failure) {
    bytes += (size_t)2 * OFL_LINE_BYTES;
    if (bytes <= resources->reserved_bytes)
        return true;
    release_memory(resources->reserved, resources->reserved_bytes);
    resources->reserved = reserve_memory(bytes, failure);
    resources->reserved_bytes = resources->reserved ? bytes : 0;
    resources->locals = (char *)round_up((uintptr_t)resources->reserved, OFL_LINE_BYTES);
    return resources->reserved;
}

static bool reserve_stacks(struct execution *execution) {
    struct failure *failure = &execution->run->failure;
    uint64_t bytes = plan_lanes(&execution->plan) * execution->plan.lane_stack_bytes;
    if (bytes > execution->device->largest_buffer_bytes)
        return fail(failure, OFL_ERROR_MEMORY,
                    "a stack of %ju bytes does not fit in the device's largest buffer, of %ju",
                    (uintmax_t)bytes, (uintmax_t)execution->device->largest_buffer_bytes);
    if (cache_kind(execution->run->program->cache)->is_paged &&
        !reserve_locals(execution->resources, 2 * bytes, failure))
        return false;
    bytes += plan_record_bytes(&execution->plan, &execution->run->program->kernel.traits);
    return buffer_reserve(&execution->resources->stacks, execution->device, BUFFER_ON_DEVICE, bytes, failure);
}

bool reserve_buffers(struct execution *execution) {
    struct run_resources *resources = execution->resources;
    struct failure *failure = &execution->run->failure;
    size_t mailbox_bytes = sizeof(struct ofl_mailbox) + cell_count(execution) * sizeof(struct ofl_request) +
                           execution->device->backend->mailbox_bytes;
    size_t partial_bytes =
        chunks_from(execution, execution->run->begin) * execution->plan.partial_words * sizeof(uint64_t);
    execution->launch_bytes = launch_bytes(execution->run);
    resources->has_clear_progress &= execution->launch_bytes <= resources->launch.bytes;
    return buffer_reserve(&resources->launch, execution->device, BUFFER_ON_DEVICE, execution->launch_bytes,
                          failure) &&
           (resources->launch.host || buffer_reserve(&resources->image, execution->device, BUFFER_STAGING,
                                                     execution->launch_bytes, failure)) &&
           buffer_reserve(&resources->mailbox, execution->device, BUFFER_MAILBOX, mailbox_bytes, failure) &&
           buffer_reserve(&resources->partials, execution->device, BUFFER_MAILBOX, partial_bytes, failure) &&
           channel_open(&resources->channel, execution->device, CHANNEL_BYTES, failure) &&
           reserve_stacks(execution);
}
