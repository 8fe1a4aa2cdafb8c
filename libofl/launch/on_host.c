// Runs a share as the host code that GCC made of its body: on the pool's threads, or in order on this one.
#include "libofl/abi/public.h"

#include "libofl/base/clock.h"
#include "libofl/base/exceptions.h"
#include "libofl/base/fan_out.h"
#include "libofl/base/sizes.h"
#include "libofl/base/stack_depth.h"
#include "libofl/launch/host_mutexes.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/routes.h"
#include "libofl/launch/thread_locals.h"
#include "libofl/link/blocks.h"

#include <stdlib.h>
#include <string.h>

// The chunks depend on the share alone, so reductions give the same bits on any number of threads.
enum { MOST_CHUNKS = 512, TAKEN_DIVISOR = 8 };

// With no reduction they are so many times finer. That lets the threads of a long run end together, but a
// short one would lose by the further rows, and so takes them in sets.
enum { LARGEST_SET = 8 };
#define LONG_RUN (4 * MILLISECOND)

enum { FIRST_STACK_SAMPLES = 2, STACK_SAMPLE_PERIOD = 64 }; // in launches

#define LONGEST_ROW (UINT64_C(1) << 31)
// A launch that can be cancelled, or lends its threads, lengthens its rows only while they take less than
// this.
#define SHORT_ROW (10 * MICROSECOND)

// A private variable as it was before this thread's iterations overwrote it.
struct saved_variable {
    void *address;
    size_t size;
    struct saved_variable *next;
    unsigned char bytes[];
};

// Consecutive chunks, which one thread starts on and any may finish. A thread has the same part in each
// launch if it can, so that its data is in its own caches.
struct part {
    _Alignas(64) _Atomic uint64_t next_chunk;
    uint64_t end_chunk;
    atomic_bool is_taken;
    // Of the thread that took it.
    uint64_t finished;
    uint64_t iteration;
    void *exception;
};

struct chunks {
    struct launch *launch;
    struct share share;
    uint64_t length; // of each; the first few have one more
    uint64_t longer_count;
    uint64_t set;       // of chunks that are taken together
    int64_t sets_end;   // the time from which the last few are not
    struct cell *cells; // a row for each chunk
    bool is_in_place;   // see routes.h
    struct part *parts;
    uint32_t part_count;
    // Lowered to where an exception came from. Iterations before that still run, so it is the loop's first.
    _Atomic uint64_t limit;
    struct core_claims *claims;
};

// One thread's work.
struct worker {
    struct chunks *chunks;
    uint32_t part;
    bool is_lent;        // to a GPU's transfers, when they ask
    uint64_t row_length; // the most iterations for one call of the entry
    uint64_t iteration;  // the first of that call
    uint64_t finished;
    struct saved_variable *saved;
};

typedef void row_entry(void *parameters, void *partials, uint64_t x, uint64_t y, uint64_t z,
                       struct offload_row *row);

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

EXPORT int __offload_uses_variables(void) {
    return current_worker->chunks->is_in_place;
}

static bool may_start(const struct chunks *chunks, uint64_t iteration) {
    return iteration < atomic_load_explicit(&chunks->limit, memory_order_relaxed) &&
           !atomic_load_explicit(&chunks->launch->is_stopped, memory_order_relaxed);
}

// Returns how many iterations ran, of at most `most`.
static uint64_t run_row(struct worker *worker, uint64_t x, uint64_t y, uint64_t z, uint64_t most,
                        struct cell *cells) {
    const struct launch *launch = worker->chunks->launch;
    uint64_t length = smaller(smaller(most, worker->row_length), LONGEST_ROW - x % LONGEST_ROW);
    struct offload_row row = {.last = x + length - 1};
    int64_t start = length == worker->row_length && length < most ? clock_now() : 0;
    row_entry *entry = (row_entry *)(void (*)(void))launch->entry;
    __builtin_call_with_static_chain(entry(launch->parameters, cells, x, y, z, &row), launch->chain);
    if (start)
        worker->row_length = !row.is_done                      ? LONGEST_ROW
                             : clock_now() - start < SHORT_ROW ? 2 * length
                                                               : divide_up(length, 2);
    return row.is_done ? length : 1;
}

static void run_iterations(struct worker *worker, uint64_t begin, uint64_t end, struct cell *cells) {
    const uint64_t *counts = worker->chunks->launch->counts;
    uint64_t x = begin;
    uint64_t y = 0;
    uint64_t z = 0;
    if (begin >= counts[0]) {
        x = begin % counts[0];
        y = begin / counts[0] % counts[1];
        z = begin / counts[0] / counts[1];
    }
    for (uint64_t i = begin; i < end && may_start(worker->chunks, i);) {
        if (worker->is_lent && cache_wants_thread(&worker->chunks->launch->cores.busy))
            lend_thread(worker->chunks->launch);
        worker->iteration = i;
        uint64_t count = run_row(worker, x, y, z, smaller(end - i, counts[0] - x), cells);
        worker->finished += count;
        i += count;
        x += count;
        if (x < counts[0])
            continue;
        x = 0;
        if (++y < counts[1])
            continue;
        y = 0;
        z++;
    }
}

static uint64_t chunk_start(const struct chunks *chunks, uint64_t chunk) {
    return chunks->share.begin + chunk * chunks->length + smaller(chunk, chunks->longer_count);
}

// Chunks with no cells to keep apart are taken several at once, and fewer as the part runs out.
static uint64_t count_to_take(const struct chunks *chunks, uint64_t left) {
    uint64_t count = divide_up(left, TAKEN_DIVISOR);
    return count < chunks->set && clock_now() > chunks->sets_end ? count : round_up(count, chunks->set);
}

static void run_part(struct worker *worker, struct part *part) {
    const struct chunks *chunks = worker->chunks;
    uint32_t row = chunks->launch->shape.reduction_count;
    for (uint64_t next = part->next_chunk; next < part->end_chunk; next = part->next_chunk) {
        uint64_t count = row ? 1 : count_to_take(chunks, part->end_chunk - next);
        uint64_t chunk = atomic_fetch_add(&part->next_chunk, count);
        if (chunk < part->end_chunk && cells_open(chunks->launch, chunks->cells + chunk * row))
            run_iterations(worker, chunk_start(chunks, chunk),
                           chunk_start(chunks, smaller(chunk + count, part->end_chunk)),
                           chunks->cells + chunk * row);
    }
}

// The thread with the first part goes through all of them in order, so an iteration may wait for an earlier
// one.
static void run_chunks(void *argument) {
    struct worker *worker = argument;
    uint32_t count = worker->chunks->part_count;
    for (uint32_t i = 0; i < count; i++)
        run_part(worker, &worker->chunks->parts[(worker->part + i) % count]);
}

static void lower_limit(struct chunks *chunks, uint64_t iteration) {
    uint64_t limit = chunks->limit;
    while (iteration < limit && !atomic_compare_exchange_weak(&chunks->limit, &limit, iteration))
        continue;
}

// There is a part for each thread, and the first is the launch's own.
static uint32_t take_part(struct chunks *chunks) {
    static _Thread_local uint32_t usual;
    uint32_t helpers = chunks->part_count - 1;
    while (atomic_exchange(&chunks->parts[1 + usual % helpers].is_taken, true))
        usual++;
    return 1 + usual % helpers;
}

// A device that it moves to has to give a recursion as much stack as it had here. A lent thread's has the
// driver's frames too.
static bool samples_stack(const struct launch *launch) {
    if (current_worker || !launch->placement || launch->waits_for_builds || launch->cores.busy.lend_threads)
        return false;
    uint64_t launches = launch->closure->block->launches;
    return launches <= FIRST_STACK_SAMPLES || launches % STACK_SAMPLE_PERIOD == 0;
}

static void record_stack(const struct launch *launch, uint64_t bytes) {
    _Atomic uint64_t *most = &launch->closure->block->host_stack_bytes;
    uint64_t known = *most;
    while (bytes > known && !atomic_compare_exchange_weak(most, &known, bytes))
        continue;
}

static void work(void *argument, bool is_caller) {
    struct chunks *chunks = argument;
    struct launch *launch = chunks->launch;
    if (!is_caller)
        claim_core(chunks->claims);
    struct worker worker = {.chunks = chunks, .part = is_caller ? 0 : take_part(chunks)};
    struct stack_marks marks = samples_stack(launch) ? mark_stack() : (struct stack_marks){0};
    struct worker *outer = current_worker;
    current_worker = &worker;
    struct acting_thread own;
    bool is_outermost = enter_host_code(launch, NULL);
    worker.is_lent = is_outermost && launch->cores.busy.lend_threads;
    worker.row_length = launch->shape.flags & OFFLOAD_BLOCKING && !worker.is_lent ? LONGEST_ROW : 1;
    void *exception = act_for_launcher(launch, &own) ? call_taking_exception(run_chunks, &worker) : NULL;
    leave_host_code(is_outermost);
    current_worker = outer;
    if (marks.count)
        record_stack(launch, stack_used_since(marks));
    restore(&worker);
    stop_acting(launch, &own);
    struct part *part = &chunks->parts[worker.part];
    part->finished = worker.finished;
    part->iteration = worker.iteration;
    part->exception = exception;
    if (exception)
        lower_limit(chunks, worker.iteration);
}

static uint64_t run_parts(struct chunks *chunks, uint64_t chunk_count) {
    atomic_init(&chunks->limit, chunks->share.end);
    for (uint32_t i = 0; i < chunks->part_count; i++)
        chunks->parts[i] = (struct part){.next_chunk = chunk_count * i / chunks->part_count,
                                         .end_chunk = chunk_count * (i + 1) / chunks->part_count};
    fan_out(chunks->part_count - 1, work, chunks);
    uint64_t finished = 0;
    for (const struct part *part = chunks->parts; part < chunks->parts + chunks->part_count; part++) {
        finished += part->finished;
        if (part->exception)
            launch_throw(chunks->launch, part->exception, part->iteration);
    }
    return finished;
}

// What was found for a launch holds for those inside it. Other lanes may be making the same host call.
static bool is_in_place(const struct launch *launch) {
    if (current_worker)
        return current_worker->chunks->is_in_place;
    return !run_being_served && (launch->is_tied_to_thread || needs_variables_in_place(launch));
}

uint64_t run_in_order(struct launch *launch, struct share share) {
    if (share.begin >= share.end)
        return 0;
    struct part part;
    struct chunks chunks = {.launch = launch,
                            .share = share,
                            .length = share.end - share.begin,
                            .set = 1,
                            .cells = share.cells,
                            .is_in_place = is_in_place(launch),
                            .parts = &part,
                            .part_count = 1};
    if (share.cells != launch->results)
        return run_parts(&chunks, 1);
    struct cell before[launch->shape.reduction_count + 1];
    begin_from_variables(launch, before);
    uint64_t finished = run_parts(&chunks, 1);
    end_from_variables(launch, before);
    return finished;
}

static uint32_t thread_count(const struct launch *launch) {
    if (launch->settings->host_threads)
        return (uint32_t)smaller(launch->settings->host_threads, core_count());
    return core_count() - (core_count() > 2 * launch->cores.spared ? launch->cores.spared : 0);
}

uint64_t run_on_host_threads(struct launch *launch, struct share share) {
    uint64_t length = share.end - share.begin;
    if (length <= 1)
        return run_in_order(launch, share);
    const struct launch_shape *shape = &launch->shape;
    uint64_t set = shape->reduction_count ? 1 : clamp(length / MOST_CHUNKS, 1, LARGEST_SET);
    uint64_t count = set * copies_worth_making(launch, length, smaller(length, MOST_CHUNKS));
    _Alignas(64) struct core_claims claims = launch->cores.claims;
    claim_core(&claims);
    struct chunks chunks = {.launch = launch,
                            .share = share,
                            .claims = &claims,
                            .length = length / count,
                            .longer_count = length % count,
                            .set = set,
                            .sets_end = clock_now() + LONG_RUN,
                            .part_count = (uint32_t)smaller(count, thread_count(launch))};
    chunks.cells = calloc(count * shape->reduction_count + 1, sizeof *chunks.cells);
    chunks.parts = aligned_alloc(_Alignof(struct part), chunks.part_count * sizeof *chunks.parts);
    uint64_t finished = 0;
    if (chunks.cells && chunks.parts) {
        for (uint64_t chunk = 0; chunk < count && shape->reduction_count; chunk++)
            cells_set_identity(shape, chunks.cells + chunk * shape->reduction_count);
        finished = run_parts(&chunks, count);
        for (uint64_t chunk = 0; chunk < count && shape->reduction_count; chunk++)
            cells_merge(launch, share.cells, chunks.cells + chunk * shape->reduction_count);
    } else {
        launch_fail_for_memory(launch);
    }
    free(chunks.cells);
    free(chunks.parts);
    return finished;
}
