// One thread copies host memory at a fraction of what the bus can carry.

#include "cache/paged/copy_threads.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/devices.h"

bool copy_threads_open(struct copy_threads *threads, const struct device *device, struct failure *failure) {
    // Oclgrind crashes if two threads use one queue.
    threads->size = facts_of(device)->is_simulated ? 1 : smaller(core_count() * 3 / 4 + 1, MOST_COPY_THREADS);
    threads->spin = device->is_gpu ? 300 * MICROSECOND : 0;
    for (uint32_t k = 0; k < threads->size; k++)
        if (!channel_open(&threads->channels[k], device, COPY_CHANNEL_BYTES, failure))
            return false;
    return true;
}

static void take_tasks(struct copy_threads *threads, struct channel *channel) {
    for (size_t index; (index = threads->next++) < threads->count;) {
        threads->task(threads->context, channel, index);
        channel_start(channel);
    }
    channel_finish(channel);
}

// The caller waits only for threads that came while the work was open.
static void serve(void *argument) {
    struct copy_threads *threads = argument;
    struct channel *channel = &threads->channels[++threads->arrived];
    for (;;) {
        uint32_t signals = threads->event.signals;
        threads->working++;
        if (threads->is_open)
            take_tasks(threads, channel);
        if (--threads->working == 0 && !threads->spin)
            wake_on_word(&threads->working);
        if (spin_on_word(&threads->event.signals, signals, threads->spin))
            continue;
        while (threads->event.signals == signals)
            event_wait(&threads->event, signals, 3600 * SECOND);
    }
}

void copy_threads_run(struct copy_threads *threads, copy_task *task, void *context, size_t count) {
    if (count == 1) {
        task(context, &threads->channels[0], 0);
        return;
    }
    while (threads->started + 1 < smaller(count, threads->size) && start_task(serve, threads))
        threads->started++;
    // Other threads' transfers must not overtake those that the caller has yet to start.
    channel_start(&threads->channels[0]);
    threads->task = task;
    threads->context = context;
    threads->count = count;
    threads->next = 0;
    threads->is_open = true;
    event_signal(&threads->event);
    take_tasks(threads, &threads->channels[0]);
    threads->is_open = false;
    for (uint32_t working; (working = threads->working);)
        if (!spin_on_word(&threads->working, working, threads->spin))
            sleep_on_word(&threads->working, working, 50 * MICROSECOND);
}

void copy_threads_rouse(struct copy_threads *threads, uint64_t bytes) {
    if (threads->spin && bytes >= (uint64_t)LEAST_SHARED_BYTES * threads->size)
        event_signal(&threads->event);
}

bool copy_threads_would_be_awake(struct copy_threads *threads) {
    int64_t before = threads->last_asked;
    threads->last_asked = clock_now();
    return threads->last_asked - before < threads->spin || (threads->started && !threads->event.sleepers);
}

bool copy_threads_check(struct copy_threads *threads, struct failure *failure) {
    bool is_well = true;
    for (uint32_t k = 0; k <= threads->started; k++)
        is_well &= channel_check(&threads->channels[k], failure);
    return is_well;
}
