// Finds out which processors could have a launch, and leaves the choice among them to the block's history.
// With no device named nothing here waits: devices are opened and kernels built in the background, once the
// host has spent enough time on the blocks for that to be worth while.
#include "libofl/launch/placement.h"

#include "cache/caches.h"
#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/placement_records.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/routes.h"
#include "libofl/link/blocks.h"
#include "libofl/link/survey.h"

#include <stdlib.h>
#include <string.h>

enum {
    VECTOR_UNIT = 64,   // iterations; a share of whole units keeps vectors whole
    LEAST_UNITS = 64,   // in a loop, so that shares can be balanced
    LANE_SLOWDOWN = 16, // a GPU's lane is at least this many times slower than a core
    LONG_SUM = 1 << 16, // iterations
    LONGEST_ROUND_SHIFT = 9,
    WASTE_FACTOR = 100,      // a round lasts at least this many times what its trials have cost
    DESCRIPTION_PERIOD = 64, // launches
};

#define WORTH_OPENING (20.0 * MILLISECOND) // on the host, in all blocks
#define WORTH_BUILDING (5.0 * MILLISECOND) // in one
#define HARMLESS_LAUNCH (200.0 * MICROSECOND)
#define FIRST_ROUND (4 * SECOND)
// Blocks that share data should begin their trials together, so a kernel waits this long for the others.
#define WAIT_FOR_OTHER_BUILDS (3 * SECOND)

enum pin { PIN_NONE, PIN_HOST, PIN_FIRST_DEVICE };

struct size_class {
    struct history history;
    uint64_t iteration_count; // of its latest launch
    uint32_t moves_seen;
    bool was_on_trial;
};

// LOCK_BLOCKS guards what is not atomic. It belongs to one closure, and the block keeps those of earlier
// ones.
struct placement {
    uint64_t closure_hash;
    struct placement *older;
    struct closure_survey survey;
    enum pin pin;
    _Atomic(const char *) excuse; // for running where it does, with no time to go by
    _Atomic(const char *) sharing_obstacle;

    _Atomic(const struct build *) kernels[MOST_PROCESSORS];
    atomic_uint requested; // these three are sets of devices
    atomic_uint refused;
    atomic_uint with_atomics;
    atomic_uint builds_seen;
    _Atomic int64_t last_request;

    atomic_bool has_recalled;
    struct remembered_costs *remembered;
    struct size_class *classes[SIZE_CLASSES];
    double time;
    uint32_t launches;
};

// Rounds are the whole program's, so that blocks which share data are tried in the same place at once.
static struct {
    uint32_t number;
    int64_t start; // 0 until its first trial
    double waste;
    uint32_t moves; // of any block to or from a memory of its own
    double time;    // of blocks that are free to move
} rounds = {.number = 1};

static atomic_bool is_prepared;

void placement_note_prepared(void) {
    is_prepared = true;
}

static uint32_t bit(uint32_t way) {
    return UINT32_C(1) << way;
}

static bool has_own_memory(const struct launch_shape *shape, const struct settings *settings,
                           const struct processor *processor) {
    enum offload_cache wanted = shape->flags >> OFFLOAD_CACHE_SHIFT & 7;
    return cache_for_device(&processor->facts->device, wanted ? wanted : settings->cache) !=
           OFFLOAD_CACHE_DIRECT;
}

static bool has_inexact_reduction(const struct launch_shape *shape) {
    for (uint32_t i = 0; i < shape->reduction_count; i++)
        if (!reduction_is_exact(shape->reductions[i]))
            return true;
    return false;
}

static bool depends_on_device(const struct closure_survey *survey, const struct launch_shape *shape) {
    return !survey->has_fast_math && (*survey->inexact_call || has_inexact_reduction(shape));
}

// What decides this is the same in every run of the program. A device adds a long sum in many lanes where the
// host has to add in order, but only a program that has waited for its kernels can have it from the start.
static enum pin choose_pin(const struct launch *launch, const struct closure_survey *survey) {
    if (!depends_on_device(survey, &launch->shape))
        return PIN_NONE;
    bool is_long_sum =
        !*survey->inexact_call && launch->iteration_count >= LONG_SUM && !closure_is_large(launch->closure);
    return !processors_are_automatic(launch->settings) || residency_is_in_use() ||
                   (is_prepared && is_long_sum)
               ? PIN_FIRST_DEVICE
               : PIN_HOST;
}

static struct placement *find_placement(const struct closure *closure) {
    struct placement *placement = closure->block->placement;
    while (placement && placement->closure_hash != closure->hash)
        placement = placement->older;
    return placement;
}

// Returns null if memory ran out.
static struct placement *placement_of(struct launch *launch) {
    struct block *block = launch->closure->block;
    if (launch->placement)
        return launch->placement;
    lock(LOCK_BLOCKS);
    launch->placement = find_placement(launch->closure);
    unlock(LOCK_BLOCKS);
    struct placement *fresh = launch->placement ? NULL : calloc(1, sizeof *fresh);
    if (!fresh)
        return launch->placement;
    fresh->closure_hash = launch->closure->hash;
    fresh->survey = survey_closure(launch->closure);
    fresh->pin = choose_pin(launch, &fresh->survey);
    lock(LOCK_BLOCKS);
    launch->placement = find_placement(launch->closure);
    if (!launch->placement) {
        fresh->older = block->placement;
        if (fresh->pin != PIN_NONE && fresh->older && fresh->older->pin != PIN_NONE)
            fresh->pin = fresh->older->pin;
        launch->placement = block->placement = fresh;
        fresh = NULL;
    }
    unlock(LOCK_BLOCKS);
    free(fresh);
    return launch->placement;
}

// On the host such a launch would not return until it was done, and it may be waiting for its launcher.
static bool needs_device_to_be_asynchronous(const struct launch *launch) {
    return launch->is_tied_to_thread && !(launch->shape.flags & OFFLOAD_BLOCKING);
}

bool placement_needs_device(struct launch *launch) {
    const struct placement *placement = placement_of(launch);
    return needs_device_to_be_asynchronous(launch) || (placement && placement->pin == PIN_FIRST_DEVICE);
}

// A CPU device beats the host's own compiler only by widening loops, which it cannot do in an engine.
static bool is_candidate(const struct closure *closure, const struct launch_shape *shape,
                         const struct settings *settings, const struct processors *processors,
                         uint32_t device) {
    const struct processor *processor = &processors->items[device];
    if (!processor->facts->is_cpu)
        return true;
    return !closure_is_large(closure) && (device == 0 || !has_own_memory(shape, settings, processor));
}

bool placement_may_use(const struct closure *closure, const struct launch_shape *shape,
                       const struct processors *processors, uint32_t device) {
    struct failure ignored = {0};
    struct closure_survey survey = survey_closure(closure);
    bool is_asynchronous = !(shape->flags & OFFLOAD_BLOCKING);
    if (device == 0 && (residency_is_in_use() ||
                        (is_asynchronous && (closure->thread_locals.count || closure->loops_with_privates ||
                                             closure->has_private_routes))))
        return true;
    if (depends_on_device(&survey, shape))
        return device == 0 && !*survey.inexact_call && !closure_is_large(closure);
    return (shape->flags & OFFLOAD_LOOP || survey.has_inner_loop) &&
           is_candidate(closure, shape, settings_fix(&ignored), processors, device);
}

static void adopt_kernel(struct placement *placement, uint32_t device, const struct build *build) {
    if (placement->kernels[device] == build)
        return;
    if (build->program.kernel.traits.has_atomics && survey_atomics(build->recipe.request.closure))
        placement->with_atomics |= bit(device);
    placement->kernels[device] = build;
}

static void look_for_kernel(struct launch *launch, const struct processors *processors, uint32_t device,
                            enum build_patience patience) {
    struct placement *placement = launch->placement;
    bool is_refused = false;
    const struct build *build = find_build(launch, processors->items[device].facts, 0, patience, &is_refused);
    if (build && build->program.kernel.traits.has_unsupported && patience != BUILD_AND_WAIT) {
        placement->excuse = "it has a statement that no device can run";
        is_refused = true;
    }
    if (is_refused)
        placement->refused |= bit(device);
    else if (build)
        adopt_kernel(placement, device, build);
}

static void look_for_new_kernels(struct launch *launch, const struct processors *processors,
                                 uint32_t devices) {
    struct placement *placement = launch->placement;
    uint32_t ended = builds_ended();
    if (placement->builds_seen == ended ||
        (builds_are_pending() && clock_now() - placement->last_request < WAIT_FOR_OTHER_BUILDS))
        return;
    placement->builds_seen = ended;
    for (uint32_t device = 0; device < processors->host; device++)
        if (devices & bit(device))
            look_for_kernel(launch, processors, device, BUILD_NOTHING);
}

static void request_kernels(struct launch *launch, const struct processors *processors, uint32_t devices) {
    struct placement *placement = launch->placement;
    devices &= ~placement->requested;
    if (!devices)
        return;
    placement->requested |= devices;
    placement->last_request = clock_now();
    placement->builds_seen = 0;
    for (uint32_t device = 0; device < processors->host; device++)
        if (devices & bit(device))
            find_build(launch, processors->items[device].facts, 0, BUILD_IN_BACKGROUND, &(bool){false});
}

static void wait_for_kernels(struct launch *launch, const struct processors *processors) {
    request_kernels(launch, processors, bit(processors->host) - 1);
    for (uint32_t device = 0; device < processors->host && !launch->failure; device++)
        look_for_kernel(launch, processors, device, BUILD_AND_WAIT);
}

static uint32_t ready_devices(const struct placement *placement, const struct processors *processors) {
    uint32_t ready = 0;
    for (uint32_t device = 0; device < processors->host; device++)
        ready |= placement->kernels[device] ? bit(device) : 0;
    return ready & ~placement->refused;
}

static const char *sharing_obstacle(const struct launch *launch, const struct situation *situation) {
    if (launch->is_tied_to_thread && situation->candidates & bit(WAY_HOST))
        return "host threads cannot share its thread-local or private static variables";
    if (situation->candidates & bit(WAY_HOST) && needs_variables_in_place(launch))
        return "host threads cannot share a variable that it may reach by another route than its name";
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++)
        if (launch->shape.reductions[i] & OFFLOAD_IS_ORDERED)
            return "its reduction of a class keeps the order of the iterations";
    if (launch->has_home_thread)
        return "one thread has to make its host calls";
    if (launch->placement->with_atomics & situation->ready && situation->own_memory)
        return "its atomic operations would have to cross between memories";
    if (residency_is_in_use() && situation->own_memory)
        return "data is resident or kept on the first device";
    return NULL;
}

static uint64_t unit_of(const struct launch *launch) {
    uint64_t row = launch->counts[0];
    if (row >= VECTOR_UNIT && launch->iteration_count / row >= LEAST_UNITS)
        return row;
    return launch->iteration_count / VECTOR_UNIT >= LEAST_UNITS ? VECTOR_UNIT : 1;
}

static void describe_situation(struct launch *launch, const struct processors *processors,
                               struct situation *situation) {
    struct placement *placement = launch->placement;
    bool is_automatic = !launch->waits_for_builds;
    *situation = (struct situation){
        .iteration_count = launch->iteration_count, .unit = unit_of(launch), .is_automatic = is_automatic};
    for (uint32_t device = 0; device < processors->host; device++) {
        if (is_automatic &&
            !is_candidate(launch->closure, &launch->shape, launch->settings, processors, device))
            continue;
        situation->candidates |= bit(device);
        if (has_own_memory(&launch->shape, launch->settings, &processors->items[device]))
            situation->own_memory |= bit(device);
    }
    if (is_automatic)
        look_for_new_kernels(launch, processors, situation->candidates);
    else
        wait_for_kernels(launch, processors);
    situation->candidates &= ~placement->refused;
    situation->own_memory &= situation->candidates;
    situation->ready = ready_devices(placement, processors) & situation->candidates;
    if (processors->host < processors->count) {
        situation->candidates |= bit(WAY_HOST);
        situation->ready |= bit(WAY_HOST);
    }
    const char *obstacle = sharing_obstacle(launch, situation);
    if (placement->sharing_obstacle != obstacle)
        placement->sharing_obstacle = obstacle;
    situation->can_share = launch->iteration_count > 1 && !obstacle;
}

// A trial cannot give a device less than one iteration, and must not wait for a slow lane to do a long one.
static void drop_narrow_devices(const struct placement *placement, const struct history *history,
                                struct situation *situation) {
    uint64_t count = situation->iteration_count;
    if (count >= (uint64_t)LANE_SLOWDOWN * core_count() ||
        history_cost(history, WAY_HOST) * (double)count < HARMLESS_LAUNCH)
        return;
    for (uint32_t device = 0; device < WAY_HOST; device++) {
        const struct build *build = situation->candidates & bit(device) ? placement->kernels[device] : NULL;
        if (!build || build->program.kernel.traits.is_grouped ||
            build->program.kernel.traits.vector_lanes > 1 || (count > 1 && !build->program.device->is_gpu))
            continue;
        situation->candidates &= ~bit(device);
        situation->ready &= ~bit(device);
        situation->own_memory &= ~bit(device);
    }
}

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

static void set_text(struct block *block, char *text) {
    free(block->placement_text);
    block->placement_text = text;
}

static void stay(struct launch *launch, const struct processors *processors, uint32_t processor,
                 const char *reason, struct plan *plan) {
    uint32_t way = processor == processors->host ? WAY_HOST : processor;
    plan->kind = PLAN_ALONE;
    plan->way = way;
    plan->members = bit(way);
    char *text;
    if (!reason || !launch->settings->profile ||
        asprintf(&text, "stays on %s: %s\n", processors->items[processor].name, reason) < 0)
        return;
    lock(LOCK_BLOCKS);
    set_text(launch->closure->block, text);
    unlock(LOCK_BLOCKS);
}

static const char *reason_for_pin(const struct placement *placement) {
    return *placement->survey.inexact_call
               ? "the last bits of its <math.h> depend on the place; -fplugin-arg-ofl-math=portable frees it"
               : "the last bits of its floating-point reduction depend on the place; -ffast-math frees it";
}

// Returns false if the launch is free to go elsewhere.
static bool stay_if_bound(struct launch *launch, struct processors *processors, uint32_t first,
                          struct plan *plan) {
    const struct placement *placement = launch->placement;
    bool is_automatic = processors_are_automatic(launch->settings);
    if (placement->pin != PIN_NONE)
        stay(launch, processors, first, reason_for_pin(placement), plan);
    else if (is_automatic && launch->waits_for_builds)
        stay(launch, processors, first, "the host could not run it while its launching thread goes on", plan);
    else if (!is_automatic && launch->iteration_count == 1)
        stay(launch, processors, first, NULL, plan);
    else if (is_automatic && processors->host > 0 && residency_is_in_use() &&
             has_own_memory(&launch->shape, launch->settings, &processors->items[0]))
        stay(launch, processors, 0, "data is resident or kept there", plan);
    else if (is_automatic && launch->iteration_count == 1 && !placement->survey.has_inner_loop)
        stay(launch, processors, first, "it has no parallel loop, and no device has a quicker thread", plan);
    else
        return false;
    return true;
}

void placement_choose(struct launch *launch, struct processors *processors, uint32_t first,
                      struct placing *placing) {
    placing->history = NULL;
    bool is_automatic = processors_are_automatic(launch->settings);
    bool has_choice = launch->closure && !launch->host_reason && (is_automatic || processors->count > 1);
    struct placement *placement = has_choice ? placement_of(launch) : NULL;
    stay(launch, processors, first, NULL, &placing->plan);
    if (!placement || stay_if_bound(launch, processors, first, &placing->plan))
        return;
    if (is_automatic && processors->host > 0)
        recall(launch, processors);
    struct situation *situation = &placing->situation;
    describe_situation(launch, processors, situation);
    lock(LOCK_BLOCKS);
    struct size_class *class = situation->ready ? class_of(placement, launch->iteration_count) : NULL;
    uint32_t wanted = 0;
    if (class) {
        if (is_automatic)
            drop_narrow_devices(placement, &class->history, situation);
        situation->round = present_round();
        situation->is_disturbed = class->moves_seen != rounds.moves;
        history_choose(&class->history, situation, &placing->plan);
        placing->history = &class->history;
        wanted = placement->time >= WORTH_BUILDING ? class->history.wanted : 0;
    }
    unlock(LOCK_BLOCKS);
    request_kernels(launch, processors, wanted);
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
    set_text(launch->closure->block, text);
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

static void record_times(struct size_class *class, const struct placing *placing,
                         const struct outcome *outcome) {
    struct history *history = &class->history;
    double held = history->held;
    history_record(history, &placing->situation, &placing->plan, outcome);
    rounds.moves += history->held != held;
    class->moves_seen = rounds.moves;
    if (rounds.start == 0 && placing->situation.candidates != bit(WAY_HOST))
        rounds.start = clock_now();
    double best = outcome->nanoseconds;
    for (uint32_t way = 0; placing->plan.is_trial && way < WAY_COUNT; way++) {
        double time = history_cost(history, way) * (double)placing->situation.iteration_count;
        best = time > 0 && time < best ? time : best;
    }
    rounds.waste += outcome->nanoseconds - best;
}

void placement_record(struct launch *launch, const struct processors *processors,
                      const struct placing *placing, const struct outcome *outcome) {
    struct placement *placement = launch->placement;
    if (!placing->history || launch->is_stopped)
        return;
    uint32_t number = size_class_of(launch->iteration_count);
    lock(LOCK_BLOCKS);
    struct size_class *class = placement->classes[number];
    if (launch->declined_by)
        forget_decliners(launch, processors, placing);
    else
        record_times(class, placing, outcome);
    class->iteration_count = launch->iteration_count;
    placement->time += outcome->nanoseconds;
    rounds.time += outcome->nanoseconds;
    bool is_worth_opening = rounds.time >= WORTH_OPENING;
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
    unlock(LOCK_BLOCKS);
    if (news)
        costs_store(launch, processors, news);
    free(news);
    if (is_worth_opening)
        processors_open_in_background(launch->settings);
}
