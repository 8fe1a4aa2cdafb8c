// Runs a built kernel: takes a queue and buffers, and starts slices of the loop until none is left.
//
// A slice ends early when the run is cancelled, when it has held a GPU for long, or when the cache is
// crowded.

#include "libofl/execute/executor.h"
#include "cache/paged/lookup_free.h"
#include "cache/paged/pager.h"
#include "cache/paged/warm_up.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_lock.h"
#include "libofl/execute/call_batches.h"
#include "libofl/execute/queueing.h"

#include <stdlib.h>
#include <string.h>

_Thread_local const struct run *run_being_served;

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static struct executor *create_executor(const struct device *device, struct failure *failure) {
    struct executor *executor = allocate(sizeof *executor + device->backend->device_state_bytes, failure);
    if (!executor)
        return NULL;
    executor->backend_state = executor + 1;
    pthread_mutex_init(&executor->lock, NULL);
    pthread_cond_init(&executor->resources_returned, NULL);
    return executor;
}

static struct executor *executor_of(struct device *device, struct failure *failure) {
    if (device->executor)
        return device->executor;
    pthread_mutex_lock(&creation_lock);
    if (!device->executor)
        device->executor = create_executor(device, failure);
    pthread_mutex_unlock(&creation_lock);
    return device->executor;
}

static struct executor_program *create_kernel(const struct program *program, struct failure *failure) {
    const struct backend *backend = program->device->backend;
    struct executor_program *made = allocate(sizeof *made + backend->program_state_bytes, failure);
    if (!made)
        return NULL;
    cl_int status = CL_SUCCESS;
    made->kernel = clCreateKernel(program->built, "ofl_kernel", &status);
    if (!check_status(failure, status, "create the kernel")) {
        free(made);
        return NULL;
    }
    made->backend_state = made + 1;
    if (backend->prepare_program)
        backend->prepare_program(program, made);
    pthread_mutex_init(&made->lock, NULL);
    return made;
}

static bool prepare_program(struct program *program, struct failure *failure) {
    if (program->executor)
        return true;
    driver_begin_blocking_call(program->device);
    pthread_mutex_lock(&creation_lock);
    if (!program->executor)
        program->executor = create_kernel(program, failure);
    pthread_mutex_unlock(&creation_lock);
    driver_end_blocking_call(program->device);
    return program->executor;
}

// It may have been compiled by another process, and its records are the whole kernel's only if its text is.
static bool prepare_fast_path(const struct run *run) {
    struct failure ignored = {0};
    return strcmp(run->fast_path->kernel.source, run->program->kernel.source) == 0 &&
           prepare_program(run->fast_path, &ignored);
}

bool plan_ahead(struct run *run, struct plan *plan) {
    if (!prepare_program(run->program, &run->failure))
        return false;
    *plan = plan_run(run);
    return true;
}

// Whether each lane needs a cell of its own.
static bool has_lane_requests(const struct program *program) {
    return program->kernel.host_calls.count ||
           (cache_kind(program->cache)->is_paged && shares_words(&program->kernel));
}

uint32_t cell_count(const struct execution *execution) {
    return OFL_MISS_CELLS + (has_lane_requests(execution->run->program) ? plan_lanes(&execution->plan) : 0);
}

// Only whole bands of rows are tiled, so that the run's iterations stay its own.
static void describe_tiles(const struct run *run, struct ofl_launch *launch) {
    uint64_t first = round_up(divide_up(run->begin, run->counts[0]), OFL_TILE_ROWS);
    uint64_t end = round_down(run->end / run->counts[0], OFL_TILE_ROWS);
    launch->width_reciprocal = UINT64_MAX / run->counts[0];
    launch->first_tiled_row = first;
    launch->tiled_rows = larger(end, first) - first;
}

static void describe_launch(struct execution *execution) {
    static const atomic_bool never;
    const struct run *run = execution->run;
    const struct run_resources *resources = execution->resources;
    bool is_paged = cache_kind(run->program->cache)->is_paged;
    execution->mailbox = (struct ofl_mailbox *)buffer_contents(&resources->mailbox);
    *execution->mailbox = (struct ofl_mailbox){0};
    execution->launch =
        (struct ofl_launch *)(resources->launch.host ? resources->launch.host : resources->image.host);
    *execution->launch = (struct ofl_launch){
        .counts = {run->counts[0], run->counts[1], run->counts[2]},
        .chunk_size = execution->plan.chunk_size,
        .chain = (uintptr_t)run->chain,
        .locals = (uintptr_t)(is_paged ? resources->locals : resources->stacks.host),
        .locals_bytes = plan_lanes(&execution->plan) * execution->plan.lane_stack_bytes,
        .lane_stack_bytes = execution->plan.lane_stack_bytes,
        .cancelled = (uintptr_t)(run->cancelled ? run->cancelled : &never),
        .partial_words = execution->plan.partial_words,
        .cell_count = cell_count(execution),
        .is_sampled = run->settings->is_profiled && run->program->kernel.traits.has_probes,
    };
    write_values(run, execution->launch);
}

static bool should_go_on(const struct run *run) {
    return run->counters.iterations < run->end - run->begin && !run->failure.code &&
           !(run->cancelled && *run->cancelled);
}

static void run_slices(struct execution *execution) {
    struct run *run = execution->run;
    while (should_go_on(run)) {
        run->counters.iterations += execute_slice(execution, run->begin + run->counters.iterations);
        if (execution->view && should_go_on(run) && view_make_room(execution->view, false))
            execution->launch->preloaded_ranges = 0;
    }
}

static void run_lookup_free(struct execution *execution) {
    struct run *run = execution->run;
    struct footprint footprint;
    bool is_too_long =
        run->program->kernel.traits.is_tiled &&
        (run->counts[0] * run->counts[1] * run->counts[2] > UINT32_MAX || run->counts[0] >> 30);
    if (is_too_long || !footprint_open(&footprint, &execution->request, execution->launch->distances)) {
        run->broken_assumptions = ASSUME_NO_LOOKUPS;
        return;
    }
    execution->footprint = &footprint;
    if (run->program->kernel.traits.is_tiled)
        describe_tiles(run, execution->launch);
    else if (!run->reduction_count)
        execution->launch->rotation = footprint_rotation(&footprint);
    run_slices(execution);
    footprint_close(&footprint);
    execution->footprint = NULL;
}

static void run_with_lookups(struct execution *execution) {
    struct run *run = execution->run;
    // This may rewrite the lanes' heap, so it comes before the view looks for the host's changes.
    if (has_lane_requests(run->program))
        execution->calls = calls_create(execution);
    if (cache_kind(run->program->cache)->is_paged &&
        !(execution->view = view_open(&execution->request, plan_lanes(&execution->plan)))) {
        if (execution->calls)
            calls_destroy(execution->calls);
        return;
    }
    if (run->program->kernel.accesses.count)
        execution->launch->preloaded_ranges = view_preload(execution->view, execution->launch->distances);
    run_slices(execution);
    if (execution->view)
        view_close(execution->view);
    if (execution->calls && execution->mailbox->fault)
        calls_choose_exception(execution->calls);
    if (execution->calls)
        calls_destroy(execution->calls);
}

static struct cache_request request_of(struct run *run) {
    return (struct cache_request){
        .device = run->program->device,
        .kernel = &run->program->kernel,
        .settings = run->settings,
        .parameters = run->parameters,
        .parameter_bytes = run->parameter_bytes,
        .chain = run->chain,
        .relocations = run->relocations,
        .counts = run->counts,
        .begin = run->begin,
        .end = run->end,
        .home_thread = run->home_thread,
        .is_blocking = run->is_blocking,
        .watches_words = run->watches_words,
        .busy_cores = run->busy_cores,
        .failure = &run->failure,
        .counters = &run->counters,
    };
}

bool executor_warm_up(struct run *run) {
    struct device *device = run->program->device;
    if (!executor_of(device, &run->failure) || !prepare_program(run->program, &run->failure))
        return false;
    if (!cache_kind(run->program->cache)->is_paged)
        return true;
    // One at a time, they all enlarge the set of buffers that the next run will take.
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_at_a_time);
    struct execution execution = {.run = run, .device = device, .plan = plan_run(run)};
    execution.resources = take_resources(device, &run->failure);
    bool has_buffers = execution.resources && reserve_buffers(&execution);
    if (execution.resources)
        return_resources(device->executor, execution.resources);
    pthread_mutex_unlock(&one_at_a_time);
    return has_buffers && pager_warm_up(device, &run->program->kernel, run->settings, &run->failure);
}

static void execute(struct run *run) {
    struct device *device = run->program->device;
    run->counters = (struct run_counters){0};
    if (!should_go_on(run) || !executor_of(device, &run->failure) ||
        !prepare_program(run->program, &run->failure))
        return;
    if (run->fast_path && !run->fast_path->executor && !prepare_fast_path(run))
        run->fast_path = NULL;
    struct execution execution = {
        .run = run, .request = request_of(run), .device = device, .plan = plan_run(run)};
    execution.resources = take_resources(device, &run->failure);
    if (!execution.resources)
        return;
    bool is_direct = !cache_kind(run->program->cache)->is_paged;
    cache_count_runs(1);
    await_earlier_runs(&execution);
    if (is_direct)
        pager_step_aside(&execution.request);
    if (reserve_buffers(&execution)) {
        describe_launch(&execution);
        int64_t start = profile_clock(run);
        (run->program->kernel.traits.is_lookup_free ? run_lookup_free : run_with_lookups)(&execution);
        if (!is_direct && !run->counters.queued_runs)
            run->counters.transfer_nanoseconds =
                profile_clock(run) - start - run->counters.kernel_nanoseconds;
    }
    if (is_direct)
        pager_step_aside(&execution.request);
    cache_count_runs(-1);
    // A device that has failed may have left requests behind, or a buffer that it never found room for.
    if (run->failure.code == OFL_ERROR_DEVICE || run->failure.code == OFL_ERROR_MEMORY) {
        buffer_release(&execution.resources->mailbox);
        buffer_release(&execution.resources->stacks);
    }
    return_resources(device->executor, execution.resources);
}

void executor_run(struct run *run) {
    bool has_deferred = enter_driver_calls();
    execute(run);
    leave_driver_calls(has_deferred);
}
