// What is decided with no clock: which blocks stay in one place, which devices are worth a kernel, and which
// loops can be shared.
#include "libofl/launch/placement_state.h"

#include "cache/caches.h"
#include "libofl/base/locks.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/routes.h"
#include "libofl/link/blocks.h"

#include <stdlib.h>

enum { LONG_SUM = 1 << 16 }; // iterations
// A library may take a lock in its first calls only. After so many, watching is not worth its cost.
enum { MOST_RUNS_WITH_ATOMICS = 4 };

static atomic_bool is_prepared;

void placement_note_prepared(void) {
    is_prepared = true;
}

bool has_own_memory(const struct launch_shape *shape, const struct settings *settings,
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

struct placement *placement_of(struct launch *launch) {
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
bool is_candidate(const struct closure *closure, const struct launch_shape *shape,
                  const struct settings *settings, const struct processors *processors, uint32_t device) {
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

bool placement_watches_words(const struct launch *launch, uint64_t iterations) {
    const struct placement *placement = launch->placement;
    return placement && placement->with_atomics && placement->runs_with_atomics < MOST_RUNS_WITH_ATOMICS &&
           (!placement->has_unused_atomics || iterations < launch->iteration_count);
}

void placement_note_words(const struct launch *launch, enum word_use use) {
    if (use == WORDS_UNWATCHED)
        return;
    launch->placement->runs_with_atomics += use == WORDS_USED;
    launch->placement->has_unused_atomics = use == WORDS_UNUSED;
}

static bool may_use_atomics(const struct placement *placement) {
    return !placement->has_unused_atomics || placement->runs_with_atomics >= MOST_RUNS_WITH_ATOMICS;
}

const char *sharing_obstacle(const struct launch *launch, const struct situation *situation) {
    if (launch->is_tied_to_thread && situation->candidates & bit(WAY_HOST))
        return "host threads cannot share its thread-local or private static variables";
    if (situation->candidates & bit(WAY_HOST) && needs_variables_in_place(launch))
        return "host threads cannot share a variable that it may reach by another route than its name";
    for (uint32_t i = 0; i < launch->shape.reduction_count; i++)
        if (launch->shape.reductions[i] & OFFLOAD_IS_ORDERED)
            return "its reduction of a class keeps the order of the iterations";
    if (launch->has_home_thread)
        return "one thread has to make its host calls";
    if (launch->placement->with_atomics & situation->ready && situation->own_memory &&
        may_use_atomics(launch->placement))
        return "its atomic operations would have to cross between memories";
    if (residency_is_in_use() && situation->own_memory)
        return "data is resident on the first device";
    return NULL;
}

void set_placement_text(struct block *block, char *text) {
    free(block->placement_text);
    block->placement_text = text;
}

void plan_to_stay(struct launch *launch, const struct processors *processors, uint32_t processor,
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
    set_placement_text(launch->closure->block, text);
    unlock(LOCK_BLOCKS);
}

static const char *reason_for_pin(const struct placement *placement) {
    return *placement->survey.inexact_call
               ? "the last bits of its <math.h> depend on the place; -fplugin-arg-ofl-math=portable frees it"
               : "the last bits of its floating-point reduction depend on the place; -ffast-math frees it";
}

bool stay_if_bound(struct launch *launch, struct processors *processors, uint32_t first, struct plan *plan) {
    const struct placement *placement = launch->placement;
    bool is_automatic = processors_are_automatic(launch->settings);
    if (placement->pin != PIN_NONE)
        plan_to_stay(launch, processors, first, reason_for_pin(placement), plan);
    else if (is_automatic && launch->waits_for_builds)
        plan_to_stay(launch, processors, first,
                     "the host could not run it while its launching thread goes on", plan);
    else if (!is_automatic && launch->iteration_count == 1)
        plan_to_stay(launch, processors, first, NULL, plan);
    else if (is_automatic && processors->host > 0 && residency_is_in_use() &&
             has_own_memory(&launch->shape, launch->settings, &processors->items[0]))
        plan_to_stay(launch, processors, 0, "data is resident there", plan);
    else if (is_automatic && launch->iteration_count == 1 && !placement->survey.has_inner_loop)
        plan_to_stay(launch, processors, first, "it has no parallel loop, and no device has a quicker thread",
                     plan);
    else
        return false;
    return true;
}
