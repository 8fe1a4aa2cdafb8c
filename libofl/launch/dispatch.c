// Takes a launch through its processors: opens them, builds, runs, and hands the reductions' results over.
#include "libofl/base/clock.h"
#include "libofl/base/trace.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/multi_device.h"
#include "libofl/launch/residency.h"
#include "libofl/link/blocks.h"

#include <string.h>

static bool is_reduction(const struct clause *clause) {
    return OFFLOAD_CLAUSE_KIND(clause->word) == OFFLOAD_REDUCE;
}

// Each result starts from its variable's value, so a run in order gives the bits of the sequential loop.
static void start_reductions(struct launch *launch, bool is_on_opencl) {
    struct cell *result = launch->results;
    for (const struct clause *clause = launch->clauses; clause < launch->clauses + launch->clause_count;
         clause++) {
        if (!is_reduction(clause))
            continue;
        if (is_on_opencl)
            residency_before_read(clause->address, clause->size);
        memcpy(result++, clause->address, clause->size);
    }
}

static void finish_reductions(const struct launch *launch, bool is_on_opencl) {
    const struct cell *result = launch->results;
    for (const struct clause *clause = launch->clauses; clause < launch->clauses + launch->clause_count;
         clause++) {
        if (!is_reduction(clause))
            continue;
        memcpy(clause->address, result++, clause->size);
        if (is_on_opencl)
            residency_after_write(clause->address, clause->size);
    }
}

static struct slice whole(const struct launch *launch) {
    return (struct slice){.end = launch->iteration_count, .cells = launch->results};
}

void dispatch_inline(struct launch *launch) {
    start_reductions(launch, false);
    run_in_order(launch, whole(launch));
    finish_reductions(launch, false);
}

void run_slice(struct launch *launch, struct processor *processor, struct build *build, struct slice slice) {
    int64_t start = trace_start();
    uint64_t iterations;
    if (build)
        iterations = run_on_device(launch, processor->facts, build, slice);
    else if (processor->kind == PROCESSOR_SERIAL || launch->is_tied_to_thread)
        iterations = run_in_order(launch, slice);
    else
        iterations = run_on_host_threads(launch, slice);
    processor->iterations += iterations;
    if (launch->closure) {
        launch->closure->block->totals.iterations += iterations;
        trace_slice(processor->name, start, launch->closure->block, slice.begin, slice.end);
    }
}

// Returns false if the launch has failed. `*build` stays null for the host.
static bool find_build(struct launch *launch, const struct processor *processor, struct build **build) {
    *build = processor->facts ? build_for_launch(launch, processor->facts, 0) : NULL;
    return *build || !processor->facts;
}

// Returns how many processors the launch may use, from the first on, or 0 if it has failed.
static uint32_t find_builds(struct launch *launch, const struct processors *processors,
                            struct build **builds) {
    if (!find_build(launch, &processors->items[0], &builds[0]))
        return 0;
    if (processors->count == 1 || launch->iteration_count == 1)
        return 1;
    const char *obstacle = sharing_obstacle(launch, processors, builds[0]);
    if (obstacle) {
        launch->closure->block->sharing_obstacle = obstacle;
        return 1;
    }
    for (uint32_t i = 1; i < processors->count; i++)
        if (!find_build(launch, &processors->items[i], &builds[i]))
            return 0;
    return processors->count;
}

static struct processors *open_processors(struct launch *launch) {
    struct failure failure;
    failure_clear(&failure);
    struct processors *processors = processors_open(launch->settings, &failure);
    if (!processors)
        launch_fail(launch, &failure);
    return processors;
}

// Only a loop in host memory is shared while data is resident, and the first device may hold newer bytes.
static void share(struct launch *launch, struct processors *processors, struct build *const *builds) {
    bool is_direct = builds[0] && builds[0]->program.cache == OFFLOAD_CACHE_DIRECT;
    if (is_direct)
        residency_step_aside();
    run_shared(launch, processors, builds);
    if (is_direct)
        residency_step_aside();
}

void dispatch(struct launch *launch) {
    if (launch->iteration_count == 0 || launch->is_stopped)
        return;
    struct build *builds[MOST_PROCESSORS];
    struct processors *processors = open_processors(launch);
    uint32_t usable = processors ? find_builds(launch, processors, builds) : 0;
    if (usable == 0)
        return;
    struct block *block = launch->closure ? launch->closure->block : NULL;
    bool is_on_opencl = builds[0];
    statistics_count_launch(block, is_on_opencl);
    int64_t start = launch->settings->profile ? clock_now() : 0;
    start_reductions(launch, is_on_opencl);
    if (usable == 1)
        run_slice(launch, &processors->items[0], builds[0], whole(launch));
    else
        share(launch, processors, builds);
    if (!launch->failure)
        finish_reductions(launch, is_on_opencl);
    if (block && launch->settings->profile)
        block->nanoseconds += clock_now() - start;
}
