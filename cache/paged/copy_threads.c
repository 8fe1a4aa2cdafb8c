// One thread copies host memory at a fraction of what the bus can carry.
//
// A transfer waits for its slowest thread, and beside the host's share of a loop some would have no core for
// milliseconds. So that share's own threads do the work, between their iterations.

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

static bool are_lent(const struct busy_cores *cores) {
    return cores && cores->lend_threads && cores->most_threads;
}

// Of its own, with the caller.
static uint32_t allowed_threads(const struct copy_threads *threads) {
    uint32_t limit = threads->busy_cores ? threads->busy_cores->most_threads : 0;
    return are_lent(threads->busy_cores) ? 1 : limit ? smaller(limit, threads->size) : threads->size;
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
static void take_tasks(struct copy_threads *threads, uint32_t seat) {
    threads->working++;
    if (threads->is_open && !(atomic_fetch_or(&threads->channels_in_use, 1U << seat) >> seat & 1)) {
        while (take_task(threads, &threads->channels[seat]))
            continue;
        channel_finish(&threads->channels[seat]);
        threads->channels_in_use &= ~(1U << seat);
    }
    if (--threads->working == 0 && !threads->spin)
        wake_on_word(&threads->working);
}

// Returns 0 if there is none, or no task to go with it.
static uint32_t seat_to_lend(const struct busy_cores *cores, const struct copy_threads *threads) {
    if (!threads || threads->next >= threads->count)
        return 0;
    uint32_t seat = __builtin_ctz(~(threads->channels_in_use | 1));
    return seat < smaller(cores->most_threads, threads->size) ? seat : 0;
}

bool cache_wants_thread(const struct busy_cores *cores) {
    return seat_to_lend(cores, cores->borrower);
}

void cache_lend_thread(const struct busy_cores *cores) {
    struct copy_threads *threads = cores->borrower;
    for (uint32_t seat; (seat = seat_to_lend(cores, threads));)
        take_tasks(threads, seat);
}

static void serve(void *argument) {
    struct copy_threads *threads = argument;
    uint32_t seat = ++threads->arrived;
    for (;;) {
        uint32_t signals = threads->event.signals;
        bool has_seat = seat < threads->seats;
        if (has_seat)
            take_tasks(threads, seat);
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
    struct busy_cores *lender = are_lent(threads->busy_cores) ? threads->busy_cores : NULL;
    uint32_t called = 1;
    do {
        // Another GPU may have had them until now.
        if (lender && !lender->borrower)
            lender->borrower = threads;
        uint32_t allowed = allowed_threads(threads);
        if (allowed <= called)
            continue;
        called = allowed;
        call_threads(threads, allowed);
        while (threads->started + 1 < smaller(count, allowed) && start_task(serve, threads))
            threads->started++;
    } while (take_task(threads, channel));
    if (lender && lender->borrower == threads)
        lender->borrower = NULL;
    channel_finish(channel);
    threads->is_open = false;
    // Yielding to a thread that iterates would cost a whole turn of the scheduler.
    for (uint32_t working; (working = threads->working);)
        if (!(lender ? spin_on_word : watch_word)(&threads->working, working, threads->spin))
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
    for (uint32_t k = 0; k < threads->size; k++)
        is_well &= channel_check(&threads->channels[k], failure);
    return is_well;
}
