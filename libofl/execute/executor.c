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
#include "libofl/device/queued_kernels.h"
#include "libofl/execute/call_batches.h"
#include "libofl/execute/queueing.h"
#include "libofl/execute/reductions.h"
#include "libofl/execute/sampler.h"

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

uint64_t chunks_from(const struct execution *execution, uint64_t begin) {
    return smaller(divide_up(execution->run->end - begin, execution->plan.chunk_size),
                   execution->plan.most_chunks);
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

static void describe_slice(struct execution *execution, uint64_t begin) {
    struct ofl_launch *launch = execution->launch;
    launch->chunk_count = chunks_from(execution, begin);
    launch->groups = smaller(execution->plan.groups, launch->chunk_count);
    launch->begin = begin;
    launch->end = begin + smaller(execution->run->end - begin, launch->chunk_count * launch->chunk_size);
    launch->progress = (struct ofl_progress){0};
    execution->mailbox->ended = 0;
    launch->stop = OFL_STOP_NONE;
    launch->host_stop = OFL_STOP_NONE;
    if (execution->view)
        launch->window_count = view_windows(execution->view, launch->windows);
}

cl_int enqueue_kernel(const struct program *program, cl_command_queue queue,
                      const struct kernel_arguments *arguments, size_t groups, size_t group_size,
                      cl_event *event) {
    cl_kernel kernel = arguments->kernel ? arguments->kernel : program->executor->kernel;
    size_t lanes = groups * group_size;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&program->executor->lock);
    for (cl_uint k = 0; k < KERNEL_BUFFERS && status == CL_SUCCESS; k++)
        status = clSetKernelArg(kernel, k, sizeof(cl_mem), &arguments->buffers[k]);
    if (status == CL_SUCCESS && arguments->copy)
        status = clSetKernelArg(kernel, KERNEL_BUFFERS, arguments->copy_bytes, arguments->copy);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &lanes, &group_size, 0, NULL, event);
    pthread_mutex_unlock(&program->executor->lock);
    return status;
}

static bool copies_launch(const struct execution *execution) {
    return is_launch_copied(execution->device, &execution->run->program->kernel);
}

struct kernel_arguments slice_arguments(const struct execution *execution) {
    const struct run_resources *resources = execution->resources;
    struct view_buffers cache = execution->view ? view_buffers(execution->view) : (struct view_buffers){0};
    if (execution->footprint)
        cache = (struct view_buffers){.frames = footprint_frames(execution->footprint)};
    // A driver spends time on each buffer that it is given.
    cl_mem partials = execution->plan.partial_words ? resources->partials.memory : NULL;
    return (struct kernel_arguments){
        .buffers = {resources->launch.memory, resources->mailbox.memory, partials, resources->stacks.memory,
                    cache.table, cache.frames, cache.spill},
        .copy = copies_launch(execution) ? execution->launch : NULL,
        .copy_bytes = execution->launch_bytes,
    };
}

cl_int enqueue_slice(struct execution *execution, const struct kernel_arguments *arguments, cl_event *event) {
    const struct run_resources *resources = execution->resources;
    cl_int status = CL_SUCCESS;
    if (!resources->launch.host && !(copies_launch(execution) && resources->has_clear_progress))
        status = clEnqueueWriteBuffer(resources->queue, resources->launch.memory, CL_FALSE, 0,
                                      execution->launch_bytes, execution->launch, 0, NULL, NULL);
    if (status != CL_SUCCESS)
        return status;
    return enqueue_kernel(execution->run->program, resources->queue, arguments, execution->launch->groups,
                          execution->plan.group_size, event);
}

static void serve_slice(struct execution *execution) {
    execution->collected = 0;
    execution->stop = OFL_STOP_NONE;
    execution->event = NULL;
    execution->launch->is_queued = false;
    execution->has_finished = false;
    mark_queued_kernels();
    struct sampler sampler;
    sampler_start(&sampler, execution);
    execution->device->backend->run_slice(execution);
    sampler_stop(&sampler);
    if (execution->event)
        clReleaseEvent(execution->event);
    check_status(&execution->run->failure, execution->status, "run the kernel");
}

// Reading the lanes' progress back from a GPU takes as long as a launch, so it is done only when it tells
// something.
static void read_progress(struct execution *execution) {
    struct run *run = execution->run;
    struct ofl_launch *launch = execution->launch;
    bool has_counts = cache_kind(run->program->cache)->scratch_lines;
    uint32_t ended = execution->mailbox->ended;
    if (execution->resources->launch.host)
        return;
    if (has_counts || !ended || run->failure.fault) {
        size_t bytes = offsetof(struct ofl_launch, host_stop) - offsetof(struct ofl_launch, progress);
        struct channel *channel = &execution->resources->channel;
        const char *staged = channel_receive(channel, &execution->resources->launch,
                                             offsetof(struct ofl_launch, progress), bytes);
        struct failure failure = {0};
        if (channel_check(channel, &failure))
            memcpy((char *)launch + offsetof(struct ofl_launch, progress), staged, bytes);
        else if (!run->failure.code)
            run->failure = failure;
    }
    if (ended)
        launch->progress.tickets = ended - 1;
}

// Objects wait until the run has written back, since they may point to what it has changed.
static void take_partials(const struct execution *execution, uint64_t chunks) {
    struct run *run = execution->run;
    const uint64_t *row = (const uint64_t *)buffer_contents(&execution->resources->partials);
    size_t object_words = execution->plan.partial_words - run->reduction_count;
    if (object_words) {
        uint64_t *larger =
            realloc(run->object_words, (run->object_word_count + chunks * object_words) * sizeof *larger);
        if (!larger) {
            fail_for_memory(&run->failure);
            return;
        }
        run->object_words = larger;
    }
    for (uint64_t chunk = 0; chunk < chunks && run->reduction_count;
         chunk++, row += execution->plan.partial_words) {
        for (uint32_t k = 0; k < run->reduction_count; k++)
            if (!(run->reductions[k] & OFFLOAD_IS_OBJECT))
                reduction_combine(run->reductions[k], (struct cell *)run->partials + k, &row[k]);
        if (object_words)
            memcpy(run->object_words + run->object_word_count, row + run->reduction_count,
                   object_words * sizeof *row);
        run->object_word_count += object_words;
    }
    if (cache_kind(run->program->cache)->is_paged)
        run->counters.bytes_to_host += chunks * execution->plan.partial_words * sizeof *row;
}

// Returns the number of iterations that ran.
static uint64_t run_slice(struct execution *execution, uint64_t begin) {
    struct run *run = execution->run;
    const struct ofl_launch *launch = execution->launch;
    describe_slice(execution, begin);
    run->has_started = true;
    if (execution->footprint && begin == run->begin && try_to_queue(execution))
        return run->end - begin;
    int64_t start = clock_now();
    serve_slice(execution);
    int64_t nanoseconds = clock_now() - start;
    run->counters.kernel_nanoseconds += is_run_timed(run) ? nanoseconds : 0;
    if (execution->is_timed_alone && begin == run->begin)
        note_run_time(execution, nanoseconds);
    execution->resources->has_clear_progress = execution->mailbox->ended && execution->stop == OFL_STOP_NONE;
    // After an exception the other lanes have finished their chunks, unless one of them has failed too.
    bool is_sound = check_fault(&run->failure, execution->mailbox);
    if (!is_sound && run->failure.fault != KERNEL_FAULT_EXCEPTION)
        return 0;
    read_progress(execution);
    run->counters.hits[run->program->cache] += launch->progress.scratch_hits;
    run->counters.misses[run->program->cache] += launch->progress.scratch_misses;
    uint64_t chunks = smaller((uint64_t)launch->groups + launch->progress.tickets, launch->chunk_count);
    if (is_sound || launch->stop != OFL_STOP_HALT)
        take_partials(execution, chunks);
    return !is_sound ? 0 : smaller(chunks * launch->chunk_size, launch->end - begin);
}

static bool should_go_on(const struct run *run) {
    return run->counters.iterations < run->end - run->begin && !run->failure.code &&
           !(run->cancelled && *run->cancelled);
}

static void run_slices(struct execution *execution) {
    struct run *run = execution->run;
    while (should_go_on(run)) {
        run->counters.iterations += run_slice(execution, run->begin + run->counters.iterations);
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
