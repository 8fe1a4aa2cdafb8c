// Runs a loop's shares on the processors of a plan, and times them.
#include "libofl/base/clock.h"
#include "libofl/base/sizes.h"
#include "libofl/base/trace.h"
#include "libofl/launch/placement.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/residency.h"
#include "libofl/link/blocks.h"

#include <stdlib.h>

enum {
    FIRST_DEAL_DIVISOR = 64, // of the loop
    DEAL_ALIGNMENT = 64,     // keeps vectors whole
};

struct member {
    struct job job;
    struct shared_loop *loop;
    uint32_t processor;
    bool is_last;
    bool uses_cores;
    struct share share; // when it has ended, the iterations that it has declined
    uint64_t count;
    int64_t nanoseconds;
};

struct shared_loop {
    struct launch *launch;
    struct processors *processors;
    uint64_t length;
    uint32_t member_count;
    _Atomic uint64_t dealt; // how many iterations have been taken
    _Atomic uint64_t front; // the rest lie between these
    _Atomic uint64_t back;
    struct member members[];
};

static uint32_t processor_of(const struct processors *processors, uint32_t way) {
    return way == WAY_HOST ? processors->host : way;
}

static bool run_own_share(struct member *self) {
    uint64_t count = self->share.end - self->share.begin;
    int64_t start = clock_now();
    bool is_done =
        count == 0 || run_share(self->loop->launch, self->loop->processors, self->processor, &self->share);
    self->nanoseconds += clock_now() - start;
    self->count += count;
    if (is_done)
        self->share.begin = self->share.end;
    return is_done;
}

// A member's deals double, since each costs a launch, and shrink towards the end, so that all end together.
static uint64_t deal_length(const struct member *self, uint64_t dealt) {
    uint64_t left = self->loop->length - dealt;
    uint64_t length = self->loop->length / FIRST_DEAL_DIVISOR + 1;
    if (self->count > 0)
        length += smaller(self->count, (uint64_t)((double)left / 2 * (double)self->count / (double)dealt));
    if (length >= left)
        return left;
    return length > DEAL_ALIGNMENT ? round_down(length, DEAL_ALIGNMENT) : length;
}

// The last member works back from the end, so that each of two has one stretch, whose data it can keep.
static bool deal(struct member *self) {
    struct shared_loop *loop = self->loop;
    uint64_t dealt = loop->dealt;
    uint64_t length = 0;
    do
        length = dealt < loop->length && !loop->launch->is_stopped ? deal_length(self, dealt) : 0;
    while (length > 0 && !atomic_compare_exchange_weak(&loop->dealt, &dealt, dealt + length));
    self->share.begin = self->is_last ? atomic_fetch_sub(&loop->back, length) - length
                                      : atomic_fetch_add(&loop->front, length);
    self->share.end = self->share.begin + length;
    return length > 0;
}

static void take_part(struct job *job) {
    struct member *self = (struct member *)job;
    while (run_own_share(self) && deal(self))
        continue;
    if (self->uses_cores)
        return_cores(&self->loop->launch->cores);
}

// What a member has declined is run when the others have ended.
static void run_members(struct shared_loop *loop) {
    struct processors *processors = loop->processors;
    struct launch *launch = loop->launch;
    struct member *end = loop->members + loop->member_count;
    residency_step_aside();
    for (struct member *member = loop->members + 1; member < end; member++)
        pool_start(&member->job, take_part);
    take_part(&loop->members[0].job);
    for (struct member *member = loop->members + 1; member < end; member++)
        pool_finish(&member->job);
    residency_step_aside();
    for (struct member *member = loop->members; member < end; member++) {
        if (member->share.begin < member->share.end)
            run_share_from(launch, processors, processors->host, member->share);
        cells_merge(launch, launch->results, member->share.cells);
    }
    if (loop->front < loop->back && !launch->is_stopped)
        run_share_from(launch, processors, processors->host,
                       (struct share){loop->front, loop->back, launch->results});
}

static void run_together(struct launch *launch, struct processors *processors, const struct placing *placing,
                         struct outcome *outcome) {
    const struct plan *plan = &placing->plan;
    uint32_t member_count = (uint32_t)__builtin_popcount(plan->members);
    uint32_t row = launch->shape.reduction_count;
    struct shared_loop *loop = calloc(1, sizeof *loop + member_count * sizeof *loop->members);
    struct cell *cells = calloc((size_t)member_count * row + 1, sizeof *cells);
    if (!loop || !cells) {
        launch_fail_for_memory(launch);
        free(loop);
        free(cells);
        return;
    }
    loop->launch = launch;
    loop->front = placing->begin;
    loop->back = placing->end;
    loop->length = placing->end - placing->begin;
    loop->processors = processors;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++) {
        if (!(plan->members >> way & 1))
            continue;
        struct member *member = &loop->members[loop->member_count];
        *member = (struct member){.loop = loop,
                                  .processor = processor_of(processors, way),
                                  .is_last = plan->members >> way == 1,
                                  .uses_cores = uses_cores(processors, way)};
        member->share.cells = cells + (size_t)loop->member_count++ * row;
        cells_set_identity(&launch->shape, member->share.cells);
        if (plan->kind == PLAN_DEALT) {
            deal(member);
        } else {
            member->share.begin = atomic_fetch_add(&loop->front, plan->counts[way]);
            loop->dealt += plan->counts[way];
            member->share.end = member->share.begin + plan->counts[way];
        }
    }
    plan_cores(&launch->cores, processors, placing);
    int64_t start = trace_start();
    run_members(loop);
    trace_block("share", start, &launch->closure->location);
    outcome->lent_time = (double)launch->cores.lent_nanoseconds / core_count();
    launch->cores = (struct shared_cores){0};
    const struct member *member = loop->members;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++) {
        if (!(plan->members >> way & 1))
            continue;
        outcome->counts[way] = member->count;
        outcome->times[way] = (double)member++->nanoseconds + 1;
    }
    free(loop);
    free(cells);
}

static void run_in_turn(struct launch *launch, struct processors *processors, const struct placing *placing,
                        struct outcome *outcome) {
    const struct plan *plan = &placing->plan;
    struct share share = {.end = placing->begin, .cells = launch->results};
    for (uint32_t rest = plan->members; rest; rest &= rest - 1) {
        uint32_t way = (uint32_t)__builtin_ctz(rest);
        outcome->counts[way] = plan->kind == PLAN_ALONE ? placing->end - placing->begin : plan->counts[way];
        share.begin = share.end;
        share.end += outcome->counts[way];
        int64_t start = clock_now();
        if (share.begin < share.end && !launch->is_stopped)
            run_share_from(launch, processors, processor_of(processors, way), share);
        outcome->times[way] = (double)(clock_now() - start) + 1;
        outcome->nanoseconds += outcome->times[way];
    }
}

void run_plan(struct launch *launch, struct processors *processors, const struct placing *placing,
              struct outcome *outcome) {
    const struct plan *plan = &placing->plan;
    outcome->nanoseconds = outcome->lent_time = 0;
    if (plan->kind == PLAN_ALONE || plan->kind == PLAN_IN_TURN) {
        run_in_turn(launch, processors, placing, outcome);
        return;
    }
    int64_t start = clock_now();
    run_together(launch, processors, placing, outcome);
    outcome->nanoseconds = (double)(clock_now() - start);
}
