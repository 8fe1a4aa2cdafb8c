// Takes a launch through its processors: opens them, builds, runs, and hands the reductions' results over.
#include "libofl/base/trace.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/placement.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/routes.h"
#include "libofl/link/blocks.h"
#include "libofl/report/statistics.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

static struct share whole(const struct launch *launch) {
    return (struct share){.end = launch->iteration_count, .cells = launch->results};
}

void dispatch_inline(struct launch *launch) {
    run_in_order(launch, whole(launch));
}

void note_refusal(const struct launch *launch, const char *device, const char *reason) {
    struct block *block = launch->closure->block;
    if (block->first_refusal)
        return;
    char *none = NULL;
    char *text;
    if ((device ? asprintf(&text, "does not run on %s: %s", device, reason)
                : asprintf(&text, "runs on the host: %s", reason)) < 0)
        return;
    if (atomic_compare_exchange_strong(&block->first_refusal, &none, text))
        note("%s:%u: this block %s", block->file, block->line, text);
    else
        free(text);
}

bool run_share(struct launch *launch, struct processors *processors, uint32_t number, struct share *share) {
    struct processor *processor = &processors->items[number];
    int64_t start = trace_start();
    uint64_t iterations;
    bool is_declined = false;
    if (processor->kind == PROCESSOR_OPENCL)
        iterations = run_on_device(launch, processor->facts, *share, &is_declined);
    else if (processor->kind == PROCESSOR_SERIAL || launch->is_tied_to_thread ||
             needs_variables_in_place(launch))
        iterations = run_in_order(launch, *share);
    else
        iterations = run_on_host_threads(launch, *share);
    processor_count_iterations(processor, iterations);
    if (processor->kind == PROCESSOR_OPENCL && (iterations > 0 || !is_declined))
        launch->has_run_on_device = true;
    if (launch->closure && (iterations > 0 || !is_declined)) {
        launch->closure->block->totals.iterations += iterations;
        trace_slice(processor->name, start, &launch->closure->location, share->begin, share->end);
    }
    if (is_declined) {
        launch->declined_by |= UINT32_C(1) << number;
        share->begin += iterations;
    }
    return !is_declined;
}

static void fail_without_thread(struct launch *launch) {
    struct failure failure = {0};
    fail(&failure, OFL_ERROR_UNSUPPORTED,
         "the device has declined this launch, and on the host only the launching thread could run it; "
         "make it blocking");
    launch_fail(launch, &failure);
}

// A device that was chosen by the clock is followed by the host. Resident data lives on the first processor,
// so it steps aside for any other.
void run_share_from(struct launch *launch, struct processors *processors, uint32_t first,
                    struct share share) {
    for (uint32_t i = first; i <= processors->host; i = launch->waits_for_builds ? i + 1 : processors->host) {
        if (i == processors->host && launch->is_tied_to_thread &&
            !pthread_equal(launch->thread, pthread_self())) {
            fail_without_thread(launch);
            return;
        }
        if (i > 0)
            residency_step_aside();
        bool is_done = run_share(launch, processors, i, &share);
        if (i > 0)
            residency_step_aside();
        if (is_done)
            return;
    }
}

// The first processor that has not declined the launch in advance. It may have failed meanwhile.
static uint32_t first_willing(struct launch *launch, const struct processors *processors) {
    if (launch->host_reason && processors->host > 0)
        note_refusal(launch, NULL, launch->host_reason);
    if (launch->host_reason || !launch->waits_for_builds)
        return processors->host;
    uint32_t first = 0;
    for (bool is_refused = true; first < processors->host && is_refused; first += is_refused)
        find_build(launch, processors->items[first].facts, 0, BUILD_AND_WAIT, &is_refused);
    return first;
}

static struct processors *processors_for(struct launch *launch, struct failure *failure) {
    launch->waits_for_builds = !processors_are_automatic(launch->settings) || placement_needs_device(launch);
    return launch->waits_for_builds ? processors_open(launch->settings, failure) : processors_for_now();
}

// If the devices fail to open here, they fail again when the launch runs.
bool must_dispatch_now(struct launch *launch) {
    if (!launch->is_tied_to_thread && !launch->settings->avoids_opencl)
        return false;
    struct failure ignored = {0};
    const struct processors *processors = processors_for(launch, &ignored);
    return processors &&
           (processors->items[0].kind == PROCESSOR_SERIAL ||
            (launch->is_tied_to_thread && first_willing(launch, processors) == processors->host));
}

static bool place_next(struct launch *launch, struct processors **processors, struct placing *placing) {
    if (placing->end == launch->iteration_count || launch->is_stopped)
        return false;
    struct failure failure;
    failure_clear(&failure);
    struct processors *opened = processors_for(launch, &failure);
    if (!opened) {
        launch_fail(launch, &failure);
        return false;
    }
    *processors = opened;
    placement_choose(launch, opened, first_willing(launch, opened), placing);
    return !launch->failure;
}

// The launch is counted before it runs, since it may end the process.
void dispatch(struct launch *launch) {
    struct processors *processors = NULL;
    struct placing placing;
    placing.end = 0;
    if (!place_next(launch, &processors, &placing))
        return;
    struct block *block = launch->closure ? launch->closure->block : NULL;
    bool is_on_opencl = placing.plan.members != bit(WAY_HOST);
    statistics_count_launch(block, is_on_opencl);
    do {
        struct outcome outcome;
        launch->declined_by = 0;
        run_plan(launch, processors, &placing, &outcome);
        if (block && launch->settings->profile)
            block->nanoseconds += (uint64_t)outcome.nanoseconds;
        placement_record(launch, processors, &placing, &outcome);
    } while (place_next(launch, &processors, &placing));
    finish_reductions(launch, processors->host > 0);
    if (is_on_opencl != launch->has_run_on_device && !launch->failure)
        statistics_move_launch(launch->has_run_on_device);
}
