// Keeps a history for each size of a block's launches, and asks it for a plan. Devices are opened and kernels
// built only once the host has spent enough time on the blocks for that to be worth while.
//
// A program's one long loop would never meet a device that way. So the first launch of a size starts with a
// small probe, and if it promises to be long, it goes on in stages, each of which is placed as a launch would
// be.
#include "libofl/launch/placement_state.h"

#include "cache/paged/pager.h"
#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/link/blocks.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONGEST_ROUND_SHIFT = 9,
    WASTE_FACTOR = 100,      // a round lasts at least this many times what its trials have cost
    DESCRIPTION_PERIOD = 64, // launches
    STAGES = 64,
    LEAST_STAGE_A_CORE = 4, // iterations
};

#define WORTH_OPENING (20.0 * MILLISECOND) // on the host, in all blocks
#define WORTH_BUILDING (5.0 * MILLISECOND) // in one
#define WORTH_STAGES (1.0 * SECOND)        // in one launch
// What a trial may add to a short launch: about a frame, but less while many blocks are on trial at once.
#define MOST_ALLOWED (16.0 * MILLISECOND)
#define LEAST_ALLOWED (4.0 * MILLISECOND)
#define ALLOWED_IN_ALL (64.0 * MILLISECOND)
#define FORGIVING_TIME (250.0 * MILLISECOND)
#define NOTABLE_MOVE 0.01 // of a loop
#define FIRST_ROUND (4 * SECOND)

// Rounds are the whole program's, so that blocks which share data are tried in the same place at once.
static struct {
    uint32_t number;
    int64_t start; // 0 until its first trial
    double waste;
    double recent_waste; // as of `last_waste`; it fades
    int64_t last_waste;
    uint32_t moves;            // of any block to or from a memory of its own
    double time;               // of blocks that are free to move
    struct size_class *debtor; // the last to run in a memory of its own
    uint64_t late_time;        // the cache's, as far as it has been charged
} rounds = {.number = 1};

static uint32_t size_class_of(uint64_t iteration_count) {
    uint32_t bits = 64 - (uint32_t)__builtin_clzll(iteration_count);
    return (uint32_t)smaller(bits / 2, SIZE_CLASSES - 1);
}

static void recall(struct launch *launch, const struct processors *processors) {
    struct placement *placement = launch->placement;
    if (placement->has_recalled || atomic_exchange(&placement->has_recalled, true))
        return;
    struct remembered_costs *remembered = calloc(1, sizeof *remembered);
    if (!remembered)
        return;
    costs_load(launch, processors, remembered);
    lock(LOCK_BLOCKS);
    placement->remembered = remembered;
    for (uint32_t i = 0; i < SIZE_CLASSES; i++)
        if (placement->classes[i])
            costs_recall(remembered, i, &placement->classes[i]->history);
    unlock(LOCK_BLOCKS);
}

static struct size_class *class_of(struct placement *placement, uint64_t iteration_count) {
    uint32_t number = size_class_of(iteration_count);
    if (!placement->classes[number]) {
        placement->classes[number] = calloc(1, sizeof(struct size_class));
        if (placement->classes[number] && placement->remembered)
            costs_recall(placement->remembered, number, &placement->classes[number]->history);
    }
    return placement->classes[number];
}

static uint32_t present_round(void) {
    if (rounds.start == 0)
        return rounds.number;
    int64_t age = clock_now() - rounds.start;
    if (age > FIRST_ROUND << smaller(rounds.number - 1, LONGEST_ROUND_SHIFT) &&
        (double)age > WASTE_FACTOR * rounds.waste) {
        rounds.number++;
        rounds.start += age;
        rounds.waste = 0;
    }
    return rounds.number;
}

static double recent_waste(void) {
    return fmax(
        rounds.recent_waste - (double)(clock_now() - rounds.last_waste) * ALLOWED_IN_ALL / FORGIVING_TIME, 0);
}

// What comes back between launches, when the program touches it, is a cost of the launch that held it back.
static void charge_late_time(bool is_between_launches) {
    uint64_t late_time = cache_time_returning_late();
    if (is_between_launches && rounds.debtor && late_time > rounds.late_time)
        rounds.debtor->debt += (double)(late_time - rounds.late_time);
    rounds.late_time = late_time;
}

static double allowed_time(void) {
    return fmin(fmax(ALLOWED_IN_ALL - recent_waste(), LEAST_ALLOWED), MOST_ALLOWED);
}

static bool needs_probe(const struct launch *launch) {
    return !launch->waits_for_builds &&
           launch->iteration_count >= (uint64_t)STAGES * LEAST_STAGE_A_CORE * core_count() &&
           !(launch->placement->timed_classes & bit(size_class_of(launch->iteration_count)));
}

static uint64_t stage_length(const struct launch *launch) {
    return round_up(launch->iteration_count / STAGES, unit_of(launch, launch->iteration_count));
}

static void choose_by_history(struct launch *launch, struct processors *processors, struct placing *placing) {
    struct placement *placement = launch->placement;
    struct situation *situation = &placing->situation;
    if (!launch->waits_for_builds && processors->host > 0)
        recall(launch, processors);
    describe_situation(launch, processors, placing->end - placing->begin, situation);
    placing->size = placing->part == PART_STAGE ? stage_length(launch) : launch->iteration_count;
    lock(LOCK_BLOCKS);
    charge_late_time(true);
    struct size_class *class = situation->ready ? class_of(placement, placing->size) : NULL;
    uint32_t wanted = 0;
    if (class) {
        if (situation->is_automatic)
            drop_narrow_devices(placement, &class->history, situation);
        situation->round = present_round();
        situation->allowed_time = allowed_time();
        situation->serving_part = 1.0 / (core_count() + 1);
        situation->is_disturbed = class->moves_seen != rounds.moves;
        history_choose(&class->history, situation, &placing->plan);
        placing->history = &class->history;
        wanted = placement->time >= WORTH_BUILDING ? class->history.wanted : 0;
    }
    unlock(LOCK_BLOCKS);
    request_kernels(launch, processors, wanted);
}

void placement_choose(struct launch *launch, struct processors *processors, uint32_t first,
                      struct placing *placing) {
    placing->history = NULL;
    placing->begin = placing->end;
    placing->end = launch->iteration_count;
    bool has_choice = launch->closure && !launch->host_reason &&
                      (processors_are_automatic(launch->settings) || processors->count > 1);
    plan_to_stay(launch, processors, first, NULL, &placing->plan);
    if (!has_choice || !placement_of(launch) || stay_if_bound(launch, processors, first, &placing->plan)) {
        placing->part = PART_REST;
        return;
    }
    if (placing->begin == 0)
        placing->part = needs_probe(launch) ? PART_PROBE : PART_REST;
    if (placing->part != PART_REST && placing->end - placing->begin >= 2 * stage_length(launch))
        placing->end = placing->begin + stage_length(launch);
    if (placing->part != PART_PROBE)
        choose_by_history(launch, processors, placing);
}

static const char *excuse_of(const struct placement *placement, const struct history *history) {
    if (placement->excuse)
        return placement->excuse;
    if (!processors_are_open())
        return rounds.time < WORTH_OPENING
                   ? "the program's blocks have taken too little time to open a device for"
                   : "the devices are still being opened";
    if (history->wanted & placement->requested)
        return "its kernel is still being built";
    return history->wanted ? "it has taken too little time to build a kernel for"
                           : "no other way is likely to be quicker";
}

static void describe(struct launch *launch, const struct processors *processors) {
    const struct placement *placement = launch->placement;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return;
    for (uint32_t i = SIZE_CLASSES; i-- > 0;) {
        const struct size_class *class = placement->classes[i];
        if (class && class->iteration_count > 0)
            describe_history(file, &class->history, processors, class->iteration_count,
                             excuse_of(placement, &class->history));
    }
    if (placement->sharing_obstacle && processors->count > 1)
        fprintf(file, "is not shared: %s\n", placement->sharing_obstacle);
    fclose(file);
    set_placement_text(launch->closure->block, text);
}

// A device that lacked a kernel for the case is tried again when it has one.
static void forget_decliners(struct launch *launch, const struct processors *processors,
                             const struct placing *placing) {
    for (uint32_t device = 0; device < processors->host; device++) {
        if (!(launch->declined_by & bit(device)))
            continue;
        history_forget(placing->history, device, launch->has_lacked_kernel);
        if (!launch->has_lacked_kernel)
            continue;
        launch->placement->kernels[device] = NULL;
        launch->placement->builds_seen = 0;
        launch->placement->last_request = clock_now();
    }
}

static void record_times(struct size_class *class, const struct placing *placing, struct outcome *outcome) {
    struct history *history = &class->history;
    uint32_t holders = placing->plan.members & placing->situation.own_memory;
    if (holders) {
        outcome->times[__builtin_ctz(holders)] += class->debt;
        outcome->nanoseconds += class->debt;
        rounds.debtor = class;
    }
    class->debt = 0;
    charge_late_time(false);
    double held = history->held;
    history_record(history, &placing->situation, &placing->plan, outcome);
    rounds.moves += fabs(history->held - held) > NOTABLE_MOVE;
    class->moves_seen = rounds.moves;
    if (rounds.start == 0 && placing->situation.candidates != bit(WAY_HOST))
        rounds.start = clock_now();
    double best = outcome->nanoseconds;
    for (uint32_t way = 0; placing->plan.is_trial && way < WAY_COUNT; way++) {
        double time = history_cost(history, way) * (double)placing->situation.iteration_count;
        best = time > 0 && time < best ? time : best;
    }
    if (!placing->plan.is_trial)
        return;
    rounds.waste += outcome->nanoseconds - best;
    rounds.recent_waste = recent_waste() + outcome->nanoseconds - best;
    rounds.last_waste = clock_now();
}

// Once the stages have found their way, the rest of the launch can take it in one run. A GPU that has lost
// may only have had too few iterations, so it is tried again.
static void end_stages_if_settled(struct launch *launch, struct placing *placing) {
    const struct history *history = placing->history;
    if (placing->plan.is_trial || history->wanted || !history->has_chosen || !processors_are_open())
        return;
    struct size_class *whole = class_of(launch->placement, launch->iteration_count);
    if (!whole)
        return;
    whole->history = *history;
    if (history->held == 0)
        whole->history.tried &= ~(placing->situation.own_memory | bit(WAY_SHARED));
    placing->part = PART_REST;
}

// Returns what should be stored, from malloc; or null.
static struct remembered_costs *record_in_history(struct launch *launch, const struct processors *processors,
                                                  struct placing *placing, struct outcome *outcome) {
    struct placement *placement = launch->placement;
    uint32_t number = size_class_of(placing->size);
    struct size_class *class = placement->classes[number];
    if (launch->declined_by)
        forget_decliners(launch, processors, placing);
    else
        record_times(class, placing, outcome);
    class->iteration_count = placing->size;
    if (!(placement->timed_classes & bit(number)))
        placement->timed_classes |= bit(number);
    bool has_ended_trials = class->was_on_trial && !placing->plan.is_trial;
    class->was_on_trial = placing->plan.is_trial && placing->plan.way != WAY_HOST;
    struct remembered_costs *news = has_ended_trials && placement->remembered ? malloc(sizeof *news) : NULL;
    if (news) {
        costs_remember(placement->remembered, number, &class->history);
        *news = *placement->remembered;
    }
    placement->launches++;
    if (launch->settings->profile &&
        (placing->plan.is_trial || has_ended_trials || placement->launches < DESCRIPTION_PERIOD ||
         placement->launches % DESCRIPTION_PERIOD == 0))
        describe(launch, processors);
    if (placing->part == PART_STAGE)
        end_stages_if_settled(launch, placing);
    return news;
}

void placement_record(struct launch *launch, const struct processors *processors, struct placing *placing,
                      struct outcome *outcome) {
    if ((!placing->history && placing->part != PART_PROBE) || launch->is_stopped)
        return;
    lock(LOCK_BLOCKS);
    launch->placement->time += outcome->nanoseconds;
    rounds.time += outcome->nanoseconds;
    struct remembered_costs *news =
        placing->history ? record_in_history(launch, processors, placing, outcome) : NULL;
    if (placing->part == PART_PROBE)
        placing->part = outcome->nanoseconds * STAGES >= WORTH_STAGES ? PART_STAGE : PART_REST;
    bool is_worth_opening = rounds.time >= WORTH_OPENING;
    unlock(LOCK_BLOCKS);
    if (news)
        costs_store(launch, processors, news);
    free(news);
    if (is_worth_opening)
        processors_open_in_background(launch->settings);
}
