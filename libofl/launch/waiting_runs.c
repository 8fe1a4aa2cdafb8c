// A seat is a thread of a CPU device's driver, or a queue of a GPU's. Only kernels that could wait for
// another are counted, since the rest end by themselves.
#include "libofl/launch/waiting_runs.h"

#include "libofl/base/futex.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"

// With no run ending for this long, they are taken to be waiting.
#define PATIENCE (500 * MILLISECOND)

static struct event_count returned;

// One thread is left for the runtime's own small kernels.
static uint32_t seats_of(const struct device *device) {
    if (!device_can(device, LIVE_HOST_MEMORY))
        return 0;
    return device->threads ? (uint32_t)larger(device->threads - 1, 1)
                           : device->backend->tuning.most_active_runs;
}

static uint32_t seats_wanted(const struct run *run) {
    const struct program *program = run->program;
    if (!program->kernel.host_calls.count && !program->kernel.traits.has_atomics)
        return 0;
    return program->device->threads ? (uint32_t)smaller(run->end - run->begin, program->device->compute_units)
                                    : 1;
}

uint32_t take_device_seats(const struct launch *launch, struct run *run) {
    struct device *device = run->program->device;
    uint32_t seats = seats_of(device);
    uint32_t wanted = seats ? seats_wanted(run) : 0;
    bool can_move = !launch->is_tied_to_thread || pthread_equal(launch->thread, pthread_self());
    for (int64_t deadline = 0;;) {
        uint32_t returns = returned.signals;
        uint32_t held = device->held_seats;
        if (held < seats || !seats || !can_move) {
            if (!wanted || atomic_compare_exchange_weak(&device->held_seats, &held, held + wanted))
                return wanted;
            continue;
        }
        deadline = deadline ? deadline : clock_now() + PATIENCE;
        if (clock_now() >= deadline) {
            fail(&run->failure, FAILURE_DECLINED, "the device is full of blocks that may be waiting for it");
            return 0;
        }
        event_wait(&returned, returns, PATIENCE / 4);
        deadline = returned.signals == returns ? deadline : 0;
    }
}

void return_device_seats(const struct run *run, uint32_t seats) {
    if (!seats)
        return;
    run->program->device->held_seats -= seats;
    event_signal(&returned);
}
