// The processors take slices from the front of one range. Each takes a part of its fair share of what is
// left, going by the rates measured so far, so slices shrink and all end together. Long slices suit a GPU,
// but if iterations differ much in cost they mislead the rates, and short ones are tried too.
#include "libofl/launch/multi_device.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/trace.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/multi_device_history.h"
#include "libofl/launch/residency.h"
#include "libofl/link/blocks.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLICE_DIVISOR = 64, // of the loop, for a processor whose rate is unknown
    SLICE_ALIGNMENT = 64,     // keeps vectors whole
};

#define SHORTEST_SLICE (100.0 * MICROSECOND)

// The lengths of slices, in time.
struct grain {
    double part_of_share;
    double shortest_part_of_loop;
    double longest_part_of_loop;
};

static const struct grain coarse = {0.6, 0.04, 1};
static const struct grain fine = {0.5, 0.01, 1.0 / 16};

struct participant {
    struct job job;
    struct shared_loop *loop;
    struct processor *processor;
    struct cell *cells;
    struct share declined; // empty if it has declined nothing
    bool has_left;
    double rate;
    uint64_t iterations;
    int64_t nanoseconds;
    int64_t end_time;
};

struct shared_loop {
    struct launch *launch;
    const struct grain *grain;
    struct participant participants[MOST_PROCESSORS];
    uint32_t count;
    pthread_mutex_t mutex; // guards `next`, and each participant's rate and `has_left`
    uint64_t next;
};

static bool uses_host_memory(const struct processor *processor, const struct build *first) {
    return processor->kind != PROCESSOR_OPENCL ||
           (processor->facts->device.shares_memory && first->program.cache == OFFLOAD_CACHE_DIRECT);
}

// A call that ends the process passes nothing on, so an assert does not keep a loop from being shared.
static bool has_returning_host_call(const struct kernel *kernel) {
    static const char *const ending[] = {"__assert_fail", "__stack_chk_fail", "abort", "exit"};
    for (uint32_t i = 0; i < kernel->host_calls.count; i++) {
        const char *name = kernel->host_calls.items[i].name;
        bool ends = false;
        for (size_t k = 0; name && k < sizeof ending / sizeof *ending; k++)
            ends |= strcmp(name, ending[k]) == 0;
        if (!ends)
            return true;
    }
    return false;
}

const char *sharing_obstacle(const struct launch *launch, const struct processors *processors,
                             const struct build *first) {
    bool is_coherent = true;
    for (uint32_t i = 0; i < processors->count; i++)
        is_coherent &= uses_host_memory(&processors->items[i], first);
    const struct kernel *kernel = &first->program.kernel;
    if (launch->is_tied_to_thread && processors->items[processors->count - 1].kind == PROCESSOR_HOST)
        return "host threads cannot share its thread-local or private static variables";
    if (launch->has_home_thread)
        return "one thread has to make its host calls";
    if (is_coherent)
        return NULL;
    if (kernel->traits.has_atomics)
        return "its atomics would not be atomic between memories";
    if (has_returning_host_call(kernel))
        return "its host calls could pass data between iterations in different memories";
    if (residency_is_in_use())
        return "data is resident or kept on the first device";
    return NULL;
}

static double time_of_part(double part, double loop_time) {
    return part * loop_time > SHORTEST_SLICE ? part * loop_time : SHORTEST_SLICE;
}

// How many of the `left` iterations the participant should take. If none, the others will be done sooner.
static uint64_t slice_length(const struct participant *self, uint64_t left) {
    const struct shared_loop *loop = self->loop;
    uint64_t total = loop->launch->iteration_count;
    double summed_rate = 0;
    bool is_fastest = true;
    bool knows_all = true;
    uint32_t present = 0;
    for (const struct participant *other = loop->participants; other < loop->participants + loop->count;
         other++) {
        if (other->has_left)
            continue;
        present++;
        summed_rate += other->rate;
        is_fastest &= other->rate <= self->rate;
        knows_all &= other->rate > 0;
    }
    if (present == 1)
        return left;
    if (!knows_all) {
        uint64_t doubled = self->iterations < left / 2 ? self->iterations : left / 2;
        return total / FIRST_SLICE_DIVISOR + 1 + doubled;
    }
    double time_left = (double)left / summed_rate;
    if (time_left < SHORTEST_SLICE)
        return is_fastest ? left : 0;
    double shortest = time_of_part(loop->grain->shortest_part_of_loop, (double)total / summed_rate);
    double longest = time_of_part(loop->grain->longest_part_of_loop, (double)total / summed_rate);
    double time = time_left > 2 * shortest ? time_left * loop->grain->part_of_share : time_left;
    uint64_t length = (uint64_t)((time < longest ? time : longest) * self->rate);
    return length == 0 && (is_fastest || time * self->rate >= 1) ? 1 : length;
}

static bool take_slice(struct participant *self, struct share *slice) {
    struct shared_loop *loop = self->loop;
    pthread_mutex_lock(&loop->mutex);
    // A rate from a few small slices is mostly overhead, so it does not replace that of an earlier launch.
    if (self->nanoseconds > 0 && (self->rate == 0 || (double)self->nanoseconds > SHORTEST_SLICE))
        self->rate = (double)self->iterations / (double)self->nanoseconds;
    uint64_t left = loop->launch->is_stopped ? 0 : loop->launch->iteration_count - loop->next;
    uint64_t length = left > 0 ? slice_length(self, left) : 0;
    if (length >= left)
        length = left;
    else if (length > SLICE_ALIGNMENT)
        length -= (loop->next + length) % SLICE_ALIGNMENT;
    *slice = (struct share){loop->next, loop->next + length, self->cells};
    loop->next += length;
    self->has_left = length == 0;
    pthread_mutex_unlock(&loop->mutex);
    return length > 0;
}

static void participate(struct job *job) {
    struct participant *self = (struct participant *)job;
    struct share slice;
    while (take_slice(self, &slice)) {
        int64_t start = clock_now();
        if (!run_share(self->loop->launch, self->processor, &slice)) {
            pthread_mutex_lock(&self->loop->mutex);
            self->declined = slice;
            self->has_left = true;
            pthread_mutex_unlock(&self->loop->mutex);
            break;
        }
        self->nanoseconds += clock_now() - start;
        self->iterations += slice.end - slice.begin;
    }
    self->end_time = clock_now();
}

// Returns how long the first processor to end waited for the last.
static int64_t run_together(struct launch *launch, struct processors *processors, const struct grain *grain,
                            double *rates) {
    const struct launch_shape *shape = &launch->shape;
    struct cell cells[processors->count][shape->reduction_count + 1];
    struct shared_loop loop = {
        .launch = launch, .grain = grain, .count = processors->count, .mutex = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t i = 0; i < loop.count; i++) {
        cells_set_identity(shape, cells[i]);
        loop.participants[i] = (struct participant){
            .loop = &loop,
            .processor = &processors->items[i],
            .cells = cells[i],
            .rate = rates[i],
        };
    }
    for (uint32_t i = 1; i < loop.count; i++)
        pool_start(&loop.participants[i].job, participate);
    participate(&loop.participants[0].job);
    for (uint32_t i = 0; i < loop.count; i++)
        pool_finish(&loop.participants[i].job);
    if (loop.next < launch->iteration_count && !launch->is_stopped)
        run_share_from(launch, processors, processors->host,
                       (struct share){loop.next, launch->iteration_count, cells[0]});
    int64_t first_end = INT64_MAX;
    for (uint32_t i = 0; i < loop.count; i++) {
        if (loop.participants[i].declined.end > 0)
            run_share_from(launch, processors, processors->host, loop.participants[i].declined);
        cells_combine(shape, launch->results, cells[i]);
        rates[i] = loop.participants[i].rate;
        first_end = loop.participants[i].end_time < first_end ? loop.participants[i].end_time : first_end;
    }
    pthread_mutex_destroy(&loop.mutex);
    return clock_now() - first_end;
}

void run_shared(struct launch *launch, struct processors *processors, struct build *const *builds) {
    struct block *block = launch->closure->block;
    double rates[MOST_PROCESSORS];
    lock(LOCK_BLOCKS);
    struct sharing_history *history = block->history = block->history ?: calloc(1, sizeof *history);
    if (!history) {
        unlock(LOCK_BLOCKS);
        launch_fail_for_memory(launch);
        return;
    }
    struct sharing_plan *plan = sharing_choose_plan(history, processors->count, launch->iteration_count);
    memcpy(rates, history->rates, sizeof rates);
    unlock(LOCK_BLOCKS);

    int64_t start = clock_now();
    int64_t wait = 0;
    if (plan == &history->together || plan == &history->finely) {
        wait = run_together(launch, processors, plan == &history->finely ? &fine : &coarse, rates);
        launch->closure->block->shared_launches++;
        trace_block("share", start, launch->closure->block);
    } else {
        ptrdiff_t chosen = plan - history->alone;
        struct share whole = {.end = launch->iteration_count, .cells = launch->results};
        run_share_from(launch, processors, (uint32_t)chosen, whole);
    }
    if (launch->is_stopped)
        return;
    struct sharing_outcome outcome = {launch->iteration_count, (double)(clock_now() - start), (double)wait};
    lock(LOCK_BLOCKS);
    memcpy(history->rates, rates, sizeof rates);
    history->costly_slices = 0;
    for (uint32_t i = 0; i < processors->count; i++)
        history->costly_slices |= (uint32_t)(builds[i] && builds[i]->program.cache != OFFLOAD_CACHE_DIRECT)
                                  << i;
    sharing_record(history, plan, outcome);
    unlock(LOCK_BLOCKS);
}
