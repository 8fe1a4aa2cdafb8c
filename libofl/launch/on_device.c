// Hands a share to the executor, and puts what stopped it into the user's terms.
#include "cache/paged/pager.h"
#include "libofl/build/tuning.h"
#include "libofl/launch/home_thread.h"
#include "libofl/launch/host_calls.h"
#include "libofl/launch/lane_storage.h"
#include "libofl/launch/placement.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/waiting_runs.h"
#include "libofl/link/blocks.h"
#include "libofl/link/registry.h"
#include "libofl/report/statistics.h"

#include <inttypes.h>
#include <ofl.h>
#include <stdlib.h>

enum { SCOUTED_ITERATIONS = 256, LEAST_SCOUTED_LOOP = 16384 };

static bool is_listed(const struct launch *launch, uint64_t address) {
    for (uint32_t i = 0; i < launch->clause_count; i++) {
        const struct clause *clause = &launch->clauses[i];
        if (OFFLOAD_CLAUSE_KIND(clause->word) == OFFLOAD_DOMAIN && (uintptr_t)clause->address == address)
            return true;
    }
    return false;
}

static void explain_domain_miss(const struct launch *launch, uint64_t address, struct failure *failure) {
    if (address == 0) {
        fail(failure, OFL_ERROR_ADDRESS, "a call through a null pointer");
        return;
    }
    char name[512];
    registry_name((const void *)address, true, name, sizeof name);
    if (is_listed(launch, address))
        fail(failure, OFL_ERROR_DOMAIN, "'%s' is in the block's domain, but is called here with another type",
             name);
    else
        fail(failure, OFL_ERROR_DOMAIN, "'%s' is called but is not in the block's domain; add it to the list",
             name);
}

static void explain_stack_overflow(uint64_t detail, struct failure *failure) {
    uint64_t bytes = detail >> 32;
    fail(failure, OFL_ERROR_STACK,
         "the device ran out of stack: a lane has %" PRIu64 " bytes, and needs at least %" PRIu64
         "; unless a recursion is endless, raise OFL_STACK",
         bytes, bytes + (uint32_t)detail);
}

static void explain(const struct run *run, const char *site_message, struct failure *failure) {
    const struct failure *stop = &run->failure;
    switch (stop->fault) {
    case KERNEL_FAULT_TRAP:
        fail(failure, OFL_ERROR_TRAP, "%s", site_message ? site_message : "a trap");
        break;
    case KERNEL_FAULT_STACK_OVERFLOW:
        explain_stack_overflow(stop->detail, failure);
        break;
    case KERNEL_FAULT_DOMAIN_MISS:
        explain_domain_miss(run->launch, stop->detail, failure);
        break;
    case KERNEL_FAULT_UNSUPPORTED:
        fail(failure, OFL_ERROR_UNSUPPORTED, "%s cannot run on the device; declare its function __outer_call",
             site_message ? site_message : "this statement");
        break;
    case KERNEL_FAULT_DMA_RACE:
        fail(failure, OFL_ERROR_RACE, "%s",
             site_message ? site_message : "a buffer was touched while its DMA transfer was pending");
        break;
    default:
        fail(failure, stop->code ? stop->code : OFL_ERROR_DEVICE, "%s", stop->message);
    }
}

static void fail_launch(const struct run *run) {
    const struct kernel *kernel = &run->program->kernel;
    struct kernel_site site = {0};
    if (run->failure.site < kernel->sites.count)
        site = kernel->sites.items[run->failure.site];
    struct failure failure = {.iteration = run->failure.iteration};
    failure_locate(&failure, site.file, site.line);
    explain(run, site.message, &failure);
    launch_fail(run->launch, &failure);
}

struct build *find_build(struct launch *launch, struct device_facts *facts, uint32_t ruled_out,
                         enum build_patience patience, bool *is_refused) {
    struct build_request request = {
        .settings = launch->settings,
        .closure = launch->closure,
        .shape = launch->shape,
        .facts = facts,
        .float_mode = float_mode_of(launch->state.float_control),
        .ruled_out = ruled_out,
    };
    struct failure failure;
    failure_clear(&failure);
    struct build *build = build_for(&request, patience, &failure);
    *is_refused = failure.code == FAILURE_DECLINED;
    if (*is_refused)
        note_refusal(launch, facts->device.name, failure.message);
    else if (failure.code)
        launch_fail(launch, &failure);
    return build;
}

struct attempt {
    uint64_t iterations;
    uint32_t broken_assumptions; // if there is one, only the scouts may have run
    bool is_declined;
};

static void run_for_thread(struct launch *launch, struct build *build, struct run *run) {
    struct lane_set *variables = launch->lane_storage ? lane_set_take(launch, run) : NULL;
    uint32_t seats = run->failure.code ? 0 : take_device_seats(launch, run);
    if (!run->failure.code && needs_home(launch, build))
        run_with_home(launch, run);
    else if (!run->failure.code)
        executor_run(run);
    return_device_seats(run, seats);
    if (variables)
        lane_set_return(variables);
    if (run->failure.fault == KERNEL_FAULT_TRAP)
        launch->float_trap = run->failure.detail & FLOAT_TRAPS;
}

static struct attempt execute(struct launch *launch, struct build *build, struct share share,
                              const void *parameters, size_t parameter_bytes) {
    struct tuned_run tuned = tuning_choose(build, share.end - share.begin);
    build = tuned.build;
    struct run run = {
        .program = &build->program,
        .fast_path = build->fast_path,
        .settings = &launch->settings->run,
        .parameters = parameters,
        .parameter_bytes = parameter_bytes,
        .chain = launch->chain,
        .relocations = launch_relocations(launch),
        .counts = {launch->counts[0], launch->counts[1], launch->counts[2]},
        .begin = share.begin,
        .end = share.end,
        .reductions = launch->shape.reductions,
        .reduction_count = launch->shape.reduction_count,
        .cancelled = &launch->is_stopped,
        .busy_cores = build->program.device->shares_memory ? NULL : &launch->cores.busy,
        .layout = tuned.layout,
        .host_stack_bytes = build->block->host_stack_bytes,
        .is_timed = tuned.tuning,
        .is_contested = tuned.contest,
        .is_blocking = launch->shape.flags & OFFLOAD_BLOCKING,
        .watches_words = placement_watches_words(launch, share.end - share.begin),
        .serve_host_call = serve_host_call,
        .launch = launch,
        .partials = share.cells,
    };
    uint64_t *own_relocations = NULL;
    if (needs_guard_stand_ins(launch)) {
        run.relocations = own_relocations = relocations_with_guard_stand_ins(launch);
        if (!own_relocations)
            return (struct attempt){0};
    }
    run_for_thread(launch, build, &run);
    cells_take_objects(launch, share.cells, &run);
    if (own_relocations)
        free_guard_stand_ins(launch, own_relocations);
    tuning_record(&tuned, &run);
    placement_note_words(launch, run.counters.word_use);
    build->iterations += run.counters.iterations;
    statistics_count_traffic(build->block, &run.counters);
    // Nobody asked for this device, so its troubles are not the program's.
    if (!launch->waits_for_builds && !run.has_started &&
        (run.failure.code == OFL_ERROR_DEVICE || run.failure.code == OFL_ERROR_MEMORY))
        run.failure.code = FAILURE_DECLINED;
    if (run.failure.fault == KERNEL_FAULT_EXCEPTION)
        launch_throw(launch, (void *)run.failure.detail, run.failure.iteration);
    else if (run.failure.code == FAILURE_DECLINED)
        note_refusal(launch, build->program.device->name, run.failure.message);
    else if (run.failure.fault || (run.failure.code && run.failure.code != OFL_CANCELLED))
        fail_launch(&run);
    return (struct attempt){run.counters.iterations, run.failure.code ? 0 : run.broken_assumptions,
                            run.failure.code == FAILURE_DECLINED};
}

static struct attempt try_build(struct launch *launch, struct build *build, struct share share) {
    const struct kernel *kernel = &build->program.kernel;
    if (kernel->traits.assumptions & ASSUME_MANY_ITERATIONS && launch->iteration_count == 1)
        return (struct attempt){.broken_assumptions = ASSUME_MANY_ITERATIONS};
    if (kernel->host_loads.count == 0)
        return execute(launch, build, share, launch->parameters, launch->shape.parameter_bytes);
    size_t bytes;
    uint64_t *arguments = load_arguments(launch, kernel, &bytes);
    if (!arguments)
        return (struct attempt){.broken_assumptions = ASSUME_HOST_LOADS};
    struct attempt attempt = execute(launch, build, share, arguments, bytes);
    free(arguments);
    return attempt;
}

// A library sets itself up at its first call: static variables, pools, a number for the thread. That takes
// locks and host calls, which cost far more once a GPU is full of lanes and their data. So a few iterations
// go first. A reduction's chunks have to be the same in every launch.
static struct attempt scout_and_run(struct launch *launch, struct build *build, struct share share) {
    bool may_set_up = build->program.kernel.traits.is_large || needs_guard_stand_ins(launch);
    if (!may_set_up || !build->program.device->is_gpu || launch->shape.reduction_count ||
        share.end - share.begin < LEAST_SCOUTED_LOOP || atomic_exchange(&build->has_scouted, true))
        return try_build(launch, build, share);
    struct share scouts = {share.begin, share.begin + SCOUTED_ITERATIONS, share.cells};
    struct attempt first = try_build(launch, build, scouts);
    if (first.iterations < SCOUTED_ITERATIONS || launch->is_stopped)
        return first;
    share.begin = scouts.end;
    struct attempt rest = try_build(launch, build, share);
    rest.iterations += first.iterations;
    return rest;
}

// A kernel with atomic operations may have a form with no lookups. It is built only if the cache could use
// it.
static struct attempt try_forms(struct launch *launch, struct build *build, struct share share) {
    const struct kernel *kernel = &build->program.kernel;
    bool may_merge = launch->shape.flags & OFFLOAD_BLOCKING && mergeable_bytes(kernel);
    if (!kernel->traits.has_resident_form || !(residency_is_in_use() || may_merge))
        return scout_and_run(launch, build, share);
    struct build_request request = build->recipe.request;
    request.has_resident_words = true;
    struct failure ignored;
    failure_clear(&ignored);
    struct build *form =
        build_for(&request, launch->waits_for_builds ? BUILD_AND_WAIT : BUILD_IN_BACKGROUND, &ignored);
    struct attempt attempt = form ? try_build(launch, form, share) : (struct attempt){0};
    return form && !attempt.broken_assumptions ? attempt : scout_and_run(launch, build, share);
}

uint64_t run_on_device(struct launch *launch, struct device_facts *facts, struct share share,
                       bool *is_declined) {
    struct attempt attempt;
    uint32_t ruled_out = 0;
    uint64_t first = share.begin;
    do {
        bool is_refused;
        struct build *build =
            find_build(launch, facts, ruled_out,
                       launch->waits_for_builds ? BUILD_AND_WAIT : BUILD_IN_BACKGROUND, &is_refused);
        if (!build && !is_refused)
            launch->has_lacked_kernel = true;
        attempt = build ? try_forms(launch, build, share) : (struct attempt){.is_declined = !launch->failure};
        ruled_out = build_rule_out(ruled_out, attempt.broken_assumptions);
        share.begin += attempt.iterations;
    } while (attempt.broken_assumptions);
    *is_declined = attempt.is_declined;
    return share.begin - first;
}
