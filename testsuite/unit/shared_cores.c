// A GPU's transfers and the host's share take turns with the cores.
#include "libofl/launch/shared_cores.h"
#include "libofl/device/processors.h"
#include "libofl/launch/placement.h"
#include "tap.h"

#include <sched.h>

static struct shared_cores cores;
static atomic_uint threads_for_sending = UINT32_MAX;

static void plan(uint64_t on_gpu, bool has_new_data, double usual_time) {
    static struct device_facts gpu;
    static const struct processors processors = {.items = {{.facts = &gpu}}, .count = 2, .host = 1};
    struct placing placing = {.end = 1000,
                              .plan = {.kind = PLAN_TOGETHER,
                                       .members = 1 | 1U << WAY_HOST,
                                       .has_new_data = has_new_data,
                                       .usual_time = usual_time,
                                       .counts = {[0] = on_gpu, [WAY_HOST] = 1000 - on_gpu}}};
    plan_cores(&cores, &processors, &placing);
}

static void *send_data(void *unused) {
    while (!cores.started.sleepers)
        sched_yield();
    threads_for_sending = cores.most_copy_threads;
    event_signal(&cores.started);
    return unused;
}

int main(void) {
    pthread_t server;
    plan(500, false, 3600.0 * SECOND);
    pthread_create(&server, NULL, send_data, NULL);
    take_cores(&cores);
    tap_ok(threads_for_sending == 0, "the host waits while a large share's data crosses on all cores");
    tap_ok(cores.most_copy_threads == 1, "then the GPU has one thread");
    return_cores(&cores);
    tap_ok(cores.most_copy_threads == 0, "until the host has ended");
    pthread_join(server, NULL);

    plan(500, false, MILLISECOND);
    take_cores(&cores);
    tap_ok(cores.most_copy_threads == 1, "the host does not wait for ever");
    plan(10, false, 3600.0 * SECOND);
    tap_ok(cores.most_copy_threads == 1 && !cores.deadline, "nor at all for a small share");
    plan(900, true, 0);
    take_cores(&cores);
    tap_ok(cores.most_copy_threads > 1 && cores.spared == 1, "new data gets more threads, and a core");
    return tap_done();
}
