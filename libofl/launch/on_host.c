// Runs a share as the host code that GCC made of its body: on the pool's threads, or in order on this one.
#include "libofl/abi/public.h"

#include "libofl/base/exceptions.h"
#include "libofl/launch/thread_locals.h"

#include <stdlib.h>
#include <string.h>

// The chunks depend on the share alone, so reductions give the same bits on any number of threads.
enum { MOST_CHUNKS = 512 };

// A private variable as it was before this thread's iterations overwrote it.
struct saved_variable {
    void *address;
    size_t size;
    struct saved_variable *next;
    unsigned char bytes[];
};

struct chunks {
    struct launch *launch;
    struct share share;
    uint64_t count;
    struct cell *cells; // a row for each chunk
    _Atomic uint64_t next;
    // Lowered to an iteration that throws. Those before it still run, so the exception is the loop's first.
    _Atomic uint64_t limit;
};

// One thread's part.
struct worker {
    struct job job;
    struct chunks *chunks;
    uint64_t iteration;
    uint64_t finished;
    void *exception;
    struct saved_variable *saved;
};

static _Thread_local struct worker *current_worker;

bool is_running_on_host(void) {
    return current_worker;
}

static bool save(struct worker *worker, void *variable, size_t size) {
    for (const struct saved_variable *saved = worker->saved; saved; saved = saved->next)
        if (saved->address == variable)
            return true;
    struct saved_variable *saved = malloc(sizeof *saved + size);
    if (!saved)
        return false;
    *saved = (struct saved_variable){variable, size, worker->saved};
    memcpy(saved->bytes, variable, size);
    worker->saved = saved;
    return true;
}

static void restore(struct worker *worker) {
    while (worker->saved) {
        struct saved_variable *saved = worker->saved;
        worker->saved = saved->next;
        memcpy(saved->address, saved->bytes, saved->size);
        free(saved);
    }
}

EXPORT void __offload_private(void *variable, size_t size, uint32_t clause) {
    struct launch *launch = current_worker->chunks->launch;
    if (!save(current_worker, variable, size))
        launch_fail_for_memory(launch);
    memcpy(variable, launch->clauses[clause].first_value, size);
}

static bool may_start(const struct chunks *chunks, uint64_t iteration) {
    return iteration < atomic_load_explicit(&chunks->limit, memory_order_relaxed) &&
           !atomic_load_explicit(&chunks->launch->is_stopped, memory_order_relaxed);
}

static void run_iterations(struct worker *worker, uint64_t begin, uint64_t end, struct cell *cells) {
    const struct launch *launch = worker->chunks->launch;
    const uint64_t *counts = launch->counts;
    uint64_t x = begin % counts[0];
    uint64_t y = begin / counts[0] % counts[1];
    uint64_t z = begin / counts[0] / counts[1];
    for (uint64_t i = begin; i < end && may_start(worker->chunks, i); i++) {
        worker->iteration = i;
        __builtin_call_with_static_chain(launch->entry(launch->parameters, cells, x, y, z), launch->chain);
        worker->finished++;
        if (++x < counts[0])
            continue;
        x = 0;
        if (++y < counts[1])
            continue;
        y = 0;
        z++;
    }
}

static uint64_t chunk_start(const struct chunks *chunks, uint64_t chunk) {
    unsigned __int128 length = chunks->share.end - chunks->share.begin;
    return chunks->share.begin + (uint64_t)(length * chunk / chunks->count);
}

static void run_chunks(void *argument) {
    struct worker *worker = argument;
    struct chunks *chunks = worker->chunks;
    uint32_t row = chunks->launch->shape.reduction_count;
    for (uint64_t chunk = chunks->next++; chunk < chunks->count; chunk = chunks->next++)
        run_iterations(worker, chunk_start(chunks, chunk), chunk_start(chunks, chunk + 1),
                       chunks->cells + chunk * row);
}

static void lower_limit(struct chunks *chunks, uint64_t iteration) {
    uint64_t limit = chunks->limit;
    while (iteration < limit && !atomic_compare_exchange_weak(&chunks->limit, &limit, iteration))
        continue;
}

// Works on a copy, because neighbouring workers share a line of the processor's cache.
static void work(struct job *job) {
    struct worker *shared = (struct worker *)job;
    struct worker worker = {.chunks = shared->chunks};
    struct worker *outer = current_worker;
    current_worker = &worker;
    struct launch *launch = worker.chunks->launch;
    struct acting_thread own;
    void *exception = act_for_launcher(launch, &own) ? call_taking_exception(run_chunks, &worker) : NULL;
    current_worker = outer;
    restore(&worker);
    stop_acting(launch, &own);
    shared->finished = worker.finished;
    shared->iteration = worker.iteration;
    shared->exception = exception;
    if (exception)
        lower_limit(worker.chunks, worker.iteration);
}

static uint64_t run_workers(struct chunks *chunks, struct worker *workers, uint32_t count) {
    atomic_init(&chunks->limit, chunks->share.end);
    for (uint32_t i = 0; i < count; i++)
        workers[i].chunks = chunks;
    for (uint32_t i = 1; i < count; i++)
        pool_start(&workers[i].job, work);
    work(&workers[0].job);
    for (uint32_t i = 1; i < count; i++)
        pool_finish(&workers[i].job);
    uint64_t finished = 0;
    for (uint32_t i = 0; i < count; i++) {
        finished += workers[i].finished;
        if (workers[i].exception)
            launch_throw(chunks->launch, workers[i].exception, workers[i].iteration);
    }
    return finished;
}

uint64_t run_in_order(struct launch *launch, struct share share) {
    struct chunks chunks = {.launch = launch, .share = share, .count = 1, .cells = share.cells};
    struct worker worker = {0};
    return share.begin < share.end ? run_workers(&chunks, &worker, 1) : 0;
}

uint64_t run_on_host_threads(struct launch *launch, struct share share) {
    uint64_t length = share.end - share.begin;
    if (length <= 1)
        return run_in_order(launch, share);
    const struct launch_shape *shape = &launch->shape;
    struct chunks chunks = {
        .launch = launch, .share = share, .count = length < MOST_CHUNKS ? length : MOST_CHUNKS};
    uint64_t wanted = launch->settings->host_threads;
    uint32_t threads = wanted && wanted < core_count() ? (uint32_t)wanted : core_count();
    threads -= !wanted && threads > 2 * launch->spared_cores ? launch->spared_cores : 0;
    uint32_t worker_count = chunks.count < threads ? (uint32_t)chunks.count : threads;
    chunks.cells = calloc(chunks.count * shape->reduction_count + 1, sizeof *chunks.cells);
    struct worker *workers = calloc(worker_count, sizeof *workers);
    uint64_t finished = 0;
    if (chunks.cells && workers) {
        for (uint64_t chunk = 0; chunk < chunks.count; chunk++)
            cells_set_identity(shape, chunks.cells + chunk * shape->reduction_count);
        finished = run_workers(&chunks, workers, worker_count);
        for (uint64_t chunk = 0; chunk < chunks.count; chunk++)
            cells_combine(shape, share.cells, chunks.cells + chunk * shape->reduction_count);
    } else {
        launch_fail_for_memory(launch);
    }
    free(chunks.cells);
    free(workers);
    return finished;
}
