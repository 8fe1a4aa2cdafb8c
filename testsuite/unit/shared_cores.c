// Beside the host's share of a loop, that share's threads make a GPU's transfers.
#include "libofl/launch/shared_cores.h"
#include "cache/paged/copy_threads.h"
#include "libofl/device/processors.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/placement.h"
#include "tap.h"

#include <errno.h>
#include <sched.h>

enum { TASKS = 64, LENDERS = 3, ROUNDS = 50 };

static struct launch launch;
static struct copy_threads threads = {.size = 4, .busy_cores = &launch.cores.busy};
static atomic_uint runs[TASKS];
static atomic_uint users[MOST_COPY_THREADS];
static atomic_bool has_had_help, has_shared_channel, has_lost_errno, is_over;

static void plan(uint32_t partner, uint64_t on_gpu, bool has_new_data) {
    static struct device_facts gpu;
    static struct device_facts cpu = {.device.shares_memory = true};
    static const struct processors processors = {
        .items = {{.facts = &gpu}, {.facts = &cpu}}, .count = 3, .host = 2};
    struct placing placing = {
        .end = 1000,
        .plan = {.kind = PLAN_TOGETHER, .members = 1 | 1U << partner, .has_new_data = has_new_data}};
    placing.plan.counts[0] = on_gpu;
    placing.plan.counts[partner] = 1000 - on_gpu;
    plan_cores(&launch.cores, &processors, &placing);
}

// The caller's first task lasts until another thread has made one.
static void task(void *context, struct channel *channel, size_t index) {
    (void)context;
    size_t seat = channel - threads.channels;
    has_shared_channel |= users[seat]++ > 0;
    has_had_help |= seat > 0;
    errno = EIO;
    do
        sched_yield();
    while (!has_had_help);
    runs[index]++;
    users[seat]--;
}

static void *iterate(void *unused) {
    for (errno = 0; !is_over; sched_yield())
        if (cache_wants_thread(&launch.cores.busy))
            lend_thread(&launch);
    has_lost_errno |= errno != 0;
    return unused;
}

static bool runs_each_task(uint32_t rounds) {
    bool is_right = true;
    for (uint32_t round = 0; round < rounds; round++) {
        has_had_help = false;
        copy_threads_run(&threads, task, NULL, TASKS);
        for (size_t k = 0; k < TASKS; k++)
            is_right &= atomic_exchange(&runs[k], 0) == 1;
    }
    return is_right;
}

int main(void) {
    pthread_t lenders[LENDERS];
    plan(WAY_HOST, 900, true);
    tap_ok(launch.cores.spared == 1, "a GPU with new data gets a core for the thread that serves it");
    for (size_t k = 0; k < LENDERS; k++)
        pthread_create(&lenders[k], NULL, iterate, NULL);
    tap_ok(runs_each_task(ROUNDS) && !threads.started, "the host's threads help, and no others start");
    return_cores(&launch.cores);
    tap_ok(runs_each_task(1) && threads.started, "others do once the host's share has ended");
    is_over = true;
    for (size_t k = 0; k < LENDERS; k++)
        pthread_join(lenders[k], NULL);
    tap_ok(!has_shared_channel, "no two threads use one channel");
    tap_ok(!has_lost_errno && launch.cores.lent_nanoseconds > 0,
           "a lent thread keeps its errno, and is timed");

    plan(1, 10, false);
    tap_ok(launch.cores.busy.most_threads && !launch.cores.busy.lend_threads,
           "a CPU device lends no threads, and only limits them");
    return tap_done();
}
