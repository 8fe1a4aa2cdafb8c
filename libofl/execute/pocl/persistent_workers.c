// A kernel that suits the workforce (workforce.cl) reports the address of its lanes' function when it first
// runs. Enqueued with no groups, it calls `work` below instead, which runs the lanes of any such kernel until
// none has come for a while. Workers are hired only when launches follow each other closely, so an occasional
// one spins no core.

#include "libofl/execute/pocl/persistent_workers.h"
#include "libofl/base/symbols.h"
#include "libofl/execute/executor.h"

#include <sched.h>
#include <string.h>

#define STAY (200 * MICROSECOND)
#define LONGEST_YIELDING (100 * MICROSECOND)
// A thread that yields its core to a busy one gets it back only at a tick of the scheduler, where one that
// sleeps is woken at once. After a delay that looks like a tick, the workforce rests.
#define SUSPICIOUS_DELAY MILLISECOND
#define REST_FOR_EACH_DELAY 20

#define ONE_LANE (UINT64_C(1) << MOST_WORKERS)
#define WORKER_BITS (ONE_LANE - 1)

bool suits_workforce(const struct device *device, enum offload_cache cache,
                     const struct kernel_traits *traits) {
    // POCL's other CPU devices run a kernel on the thread that enqueues it.
    bool has_threads =
        strncmp(device->name, "basic", strlen("basic")) != 0 && !strstr(device->name, "minimal");
    return runs_native_code(device) && has_threads && cache == OFFLOAD_CACHE_DIRECT && !traits->is_grouped;
}

static void run_lane(struct workforce *workforce, uint32_t lanes_left) {
    const struct execution *execution = workforce->execution;
    const struct station *station = execution->station;
    uint32_t lane = execution->launch->groups - lanes_left;
    if (lane == 0)
        workforce->first_taken = clock_now();
    lane_function *run = execution->run->program->executor->run_lane;
    run(execution->launch, execution->mailbox, station->partials.host, station->stacks.host, NULL, NULL, NULL,
        lane);
    workforce->last_finished = clock_now();
    if (--workforce->unfinished_lanes == 0)
        bell_ring(&workforce->finished);
}

static void work(struct worker *worker) {
    struct workforce *workforce = worker->workforce;
    uint64_t own_bit = UINT64_C(1) << (worker - workforce->workers);
    for (int64_t idle_since = clock_now();;) {
        uint64_t roll = workforce->roll;
        if (roll >= ONE_LANE) {
            if (!atomic_compare_exchange_strong(&workforce->roll, &roll, roll - ONE_LANE))
                continue;
            run_lane(workforce, roll / ONE_LANE);
            idle_since = clock_now();
        } else if (!workforce->is_dismissed && clock_now() - idle_since < STAY) {
            sched_yield();
        } else if (atomic_compare_exchange_strong(&workforce->roll, &roll, roll - own_bit)) {
            return;
        }
    }
}

static bool equip(struct worker *worker, struct workforce *workforce, const struct device *device) {
    if (worker->workforce)
        return true;
    struct failure ignored = {0};
    if ((!worker->queue && !create_queue(device, &worker->queue, &ignored)) ||
        !buffer_reserve(&worker->launch, device, BUFFER_SHARED, sizeof(struct ofl_launch), &ignored))
        return false;
    struct ofl_launch *launch = (struct ofl_launch *)worker->launch.host;
    launch->notify = (uintptr_t)work;
    launch->server = (uintptr_t)worker;
    worker->workforce = workforce;
    return true;
}

// Each worker has a queue of its own, since a queue runs one kernel at a time.
static bool hire(struct workforce *workforce, const struct execution *execution) {
    int number = __builtin_ctzll(~workforce->roll);
    struct worker *worker = &workforce->workers[number];
    if (!equip(worker, workforce, execution->device))
        return false;
    workforce->roll += UINT64_C(1) << number;
    const struct kernel_arguments arguments = {.buffers = {worker->launch.memory}};
    if (enqueue_kernel(execution->run->program, worker->queue, &arguments, 1, 1, NULL) != CL_SUCCESS) {
        workforce->roll -= UINT64_C(1) << number;
        return false;
    }
    clFlush(worker->queue);
    return true;
}

// Returns false, and takes the offer back, if no worker is to be had.
static bool offer_lanes(struct workforce *workforce, struct execution *execution) {
    uint32_t lanes = execution->launch->groups;
    workforce->execution = execution;
    workforce->is_dismissed = false;
    workforce->unfinished_lanes = lanes;
    uint32_t workers = __builtin_popcountll(atomic_fetch_add(&workforce->roll, lanes * ONE_LANE));
    while (workers < lanes && workforce->roll >= ONE_LANE && hire(workforce, execution))
        workers++;
    if (workers == 0)
        workforce->roll = 0;
    return workers > 0;
}

static void await_lanes(struct workforce *workforce, int64_t start) {
    for (;;) {
        uint32_t rings = workforce->finished.rings;
        if (workforce->unfinished_lanes == 0)
            return;
        if (clock_now() - start < LONGEST_YIELDING)
            sched_yield();
        else
            bell_wait(&workforce->finished, rings, SECOND);
    }
}

static bool run_with_workforce(struct workforce *workforce, struct execution *execution) {
    int64_t start = clock_now();
    bool is_in_demand = (workforce->roll & WORKER_BITS) || start - workforce->last_slice_end < STAY;
    if (!is_in_demand || start < workforce->resting_until || !offer_lanes(workforce, execution))
        return false;
    await_lanes(workforce, start);
    int64_t end = clock_now();
    int64_t delay = (workforce->first_taken - start) + (end - workforce->last_finished);
    if (delay > SUSPICIOUS_DELAY)
        workforce->resting_until = end + REST_FOR_EACH_DELAY * delay;
    workforce->last_slice_end = end;
    return true;
}

bool workforce_try_slice(struct execution *execution) {
    struct workforce *workforce = &execution->device->executor->workforce;
    bool has_run = false;
    if (execution->run->program->executor->run_lane && execution->launch->groups <= MOST_WORKERS &&
        !atomic_exchange(&workforce->is_engaged, true)) {
        has_run = run_with_workforce(workforce, execution);
        workforce->is_engaged = false;
    }
    if (!has_run)
        workforce->is_dismissed = true;
    return has_run;
}

void workforce_note_slice(struct execution *execution) {
    struct executor_program *program = execution->run->program->executor;
    lane_function *reported = (lane_function *)execution->launch->run_lane;
    // POCL unloads the kernels that it has not run for longest.
    if (reported && !program->run_lane && object_keep_loaded(reported))
        program->run_lane = reported;
    execution->device->executor->workforce.last_slice_end = clock_now();
}
