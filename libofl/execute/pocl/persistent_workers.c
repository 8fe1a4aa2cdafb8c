// A kernel that suits the workers (persistent_workers.cl) reports the address of its lanes' function when it
// first runs. Enqueued with no groups, it calls `work` below instead, which runs the lanes of any such kernel
// until none has come for a while. Workers are started only when launches follow each other closely, so an
// occasional one spins no core.

#include "libofl/execute/pocl/persistent_workers.h"
#include "libofl/base/symbols.h"
#include "libofl/execute/executor.h"

#include <sched.h>
#include <string.h>

#define LONGEST_IDLE (200 * MICROSECOND)
#define LONGEST_YIELDING (100 * MICROSECOND)
// A thread that yields its core to a busy one gets it back only at a tick of the scheduler, where one that
// sleeps is woken at once. After a delay that looks like a tick, the workers rest.
#define SUSPICIOUS_DELAY MILLISECOND
#define REST_FOR_EACH_DELAY 20

#define ONE_LANE (UINT64_C(1) << MOST_WORKERS)
#define WORKER_BITS (ONE_LANE - 1)

bool suits_persistent_workers(const struct kernel_variant *variant) {
    // POCL's other CPU devices run a kernel on the thread that enqueues it.
    const char *name = variant->device->name;
    bool has_threads = strncmp(name, "basic", strlen("basic")) != 0 && !strstr(name, "minimal");
    return has_threads && variant->cache == OFFLOAD_CACHE_DIRECT && !variant->kernel->traits.is_grouped;
}

static struct pocl_program *program_of(const struct execution *execution) {
    return execution->run->program->executor->backend_state;
}

static struct persistent_workers *workers_of(const struct execution *execution) {
    return execution->device->executor->backend_state;
}

static void run_lane(struct persistent_workers *pool, uint32_t lanes_left) {
    const struct execution *execution = pool->execution;
    const struct run_resources *resources = execution->resources;
    uint32_t lane = execution->launch->groups - lanes_left;
    if (lane == 0)
        pool->first_taken = clock_now();
    lane_function *run = program_of(execution)->run_lane;
    run(execution->launch, execution->mailbox, resources->partials.host, resources->stacks.host, NULL, NULL,
        NULL, lane);
    pool->last_finished = clock_now();
    if (--pool->unfinished_lanes == 0)
        event_signal(&pool->finished);
}

static void work(struct persistent_worker *worker) {
    struct persistent_workers *pool = worker->pool;
    uint64_t own_bit = UINT64_C(1) << (worker - pool->workers);
    for (int64_t idle_since = clock_now();;) {
        uint64_t state = pool->state;
        if (state >= ONE_LANE) {
            if (!atomic_compare_exchange_strong(&pool->state, &state, state - ONE_LANE))
                continue;
            run_lane(pool, state / ONE_LANE);
            idle_since = clock_now();
        } else if (!pool->is_dismissed && clock_now() - idle_since < LONGEST_IDLE) {
            sched_yield();
        } else if (atomic_compare_exchange_strong(&pool->state, &state, state - own_bit)) {
            return;
        }
    }
}

static bool prepare_worker(struct persistent_worker *worker, struct persistent_workers *pool,
                           const struct device *device) {
    if (worker->pool)
        return true;
    struct failure ignored = {0};
    if ((!worker->queue && !create_queue(device, &worker->queue, &ignored)) ||
        !buffer_reserve(&worker->launch, device, BUFFER_SHARED, sizeof(struct ofl_launch), &ignored))
        return false;
    struct ofl_launch *launch = (struct ofl_launch *)worker->launch.host;
    launch->notify = (uintptr_t)work;
    launch->server = (uintptr_t)worker;
    worker->pool = pool;
    return true;
}

// Each worker has a queue of its own, since a queue runs one kernel at a time.
static bool start_worker(struct persistent_workers *pool, const struct execution *execution) {
    int number = __builtin_ctzll(~pool->state);
    struct persistent_worker *worker = &pool->workers[number];
    if (!prepare_worker(worker, pool, execution->device))
        return false;
    pool->state += UINT64_C(1) << number;
    const struct kernel_arguments arguments = {.buffers = {worker->launch.memory}};
    if (enqueue_kernel(execution->run->program, worker->queue, &arguments, 1, 1, NULL) != CL_SUCCESS) {
        pool->state -= UINT64_C(1) << number;
        return false;
    }
    clFlush(worker->queue);
    return true;
}

// Returns false, and takes the offer back, if no worker is to be had.
static bool offer_lanes(struct persistent_workers *pool, struct execution *execution) {
    uint32_t lanes = execution->launch->groups;
    pool->execution = execution;
    pool->is_dismissed = false;
    pool->unfinished_lanes = lanes;
    uint32_t workers = __builtin_popcountll(atomic_fetch_add(&pool->state, lanes * ONE_LANE));
    while (workers < lanes && pool->state >= ONE_LANE && start_worker(pool, execution))
        workers++;
    if (workers == 0)
        pool->state = 0;
    return workers > 0;
}

static void await_lanes(struct persistent_workers *pool, int64_t start) {
    for (;;) {
        uint32_t signals = pool->finished.signals;
        if (pool->unfinished_lanes == 0)
            return;
        if (clock_now() - start < LONGEST_YIELDING)
            sched_yield();
        else
            event_wait(&pool->finished, signals, SECOND);
    }
}

static bool run_with_workers(struct persistent_workers *pool, struct execution *execution) {
    int64_t start = clock_now();
    bool is_in_demand = (pool->state & WORKER_BITS) || start - pool->last_slice_end < LONGEST_IDLE;
    if (!is_in_demand || start < pool->resting_until || !offer_lanes(pool, execution))
        return false;
    await_lanes(pool, start);
    int64_t end = clock_now();
    int64_t delay = (pool->first_taken - start) + (end - pool->last_finished);
    if (delay > SUSPICIOUS_DELAY)
        pool->resting_until = end + REST_FOR_EACH_DELAY * delay;
    pool->last_slice_end = end;
    return true;
}

bool persistent_workers_try_slice(struct execution *execution) {
    struct persistent_workers *pool = workers_of(execution);
    bool has_run = false;
    if (program_of(execution)->run_lane && execution->launch->groups <= MOST_WORKERS &&
        !atomic_exchange(&pool->is_engaged, true)) {
        has_run = run_with_workers(pool, execution);
        pool->is_engaged = false;
    }
    if (!has_run)
        pool->is_dismissed = true;
    return has_run;
}

void persistent_workers_note_slice(struct execution *execution) {
    struct pocl_program *program = program_of(execution);
    lane_function *reported = (lane_function *)execution->launch->run_lane;
    // POCL unloads the kernels that it has not run for longest.
    if (reported && !program->run_lane && object_keep_loaded(reported))
        program->run_lane = reported;
    workers_of(execution)->last_slice_end = clock_now();
}
