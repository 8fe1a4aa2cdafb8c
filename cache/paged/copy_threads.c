// One thread copies host memory at a fraction of what the bus can carry.

#include "cache/paged/copy_threads.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/devices.h"

bool copy_threads_open(struct copy_threads *threads, const struct device *device, struct failure *failure) {
    // Oclgrind crashes if two threads use one queue.
    threads->size = facts_of(device)->is_simulated ? 1 : smaller(core_count() * 3 / 4 + 1, MOST_COPY_THREADS);
    // Long enough to span a short kernel. Waking them can take longer than the work that follows it.
    threads->spin = device->is_gpu ? MILLISECOND : 0;
    for (uint32_t k = 0; k < threads->size; k++)
        if (!channel_open(&threads->channels[k], device, COPY_CHANNEL_BYTES, failure))
            return false;
    return true;
}

static uint32_t allowed_threads(const struct copy_threads *threads) {
    uint32_t limit = threads->limit ? *threads->limit : 0;
    return limit ? smaller(limit, threads->size) : threads->size;
}

// Returns whether there was one.
static bool take_task(struct copy_threads *threads, struct channel *channel) {
    size_t index = threads->next++;
    if (index >= threads->count)
        return false;
    threads->task(threads->context, channel, index);
    channel_start(channel);
    return true;
}

// The caller waits only for threads that came while the work was open.
static void serve(void *argument) {
    struct copy_threads *threads = argument;
    uint32_t seat = ++threads->arrived;
    struct channel *channel = &threads->channels[seat];
    for (;;) {
        uint32_t signals = threads->event.signals;
        bool has_seat = seat < threads->seats;
        threads->working++;
        if (threads->is_open && has_seat) {
            while (take_task(threads, channel))
                continue;
            channel_finish(channel);
        }
        if (--threads->working == 0 && !threads->spin)
            wake_on_word(&threads->working);
        if (has_seat && watch_word(&threads->event.signals, signals, threads->spin))
            continue;
        while (threads->event.signals == signals)
            event_wait(&threads->event, signals, 3600 * SECOND);
    }
}

static void call_threads(struct copy_threads *threads, uint32_t seats) {
    threads->seats = seats;
    event_signal(&threads->event);
}

void copy_threads_run(struct copy_threads *threads, copy_task *task, void *context, size_t count) {
    struct channel *channel = &threads->channels[0];
    if (count == 1) {
        task(context, channel, 0);
        return;
    }
    // Other threads' transfers must not overtake those that the caller has yet to start.
    channel_start(channel);
    threads->task = task;
    threads->context = context;
    threads->count = count;
    threads->next = 0;
    threads->is_open = true;
    uint32_t called = 1;
    do {
        uint32_t allowed = allowed_threads(threads);
        if (allowed <= called)
            continue;
        called = allowed;
        call_threads(threads, allowed);
        while (threads->started + 1 < smaller(count, allowed) && start_task(serve, threads))
            threads->started++;
    } while (take_task(threads, channel));
    channel_finish(channel);
    threads->is_open = false;
    for (uint32_t working; (working = threads->working);)
        if (!watch_word(&threads->working, working, threads->spin))
            sleep_on_word(&threads->working, working, 50 * MICROSECOND);
}

void copy_threads_rouse(struct copy_threads *threads, uint64_t bytes) {
    if (threads->spin && bytes >= (uint64_t)LEAST_SHARED_BYTES * threads->size &&
        allowed_threads(threads) > 1)
        call_threads(threads, allowed_threads(threads));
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
