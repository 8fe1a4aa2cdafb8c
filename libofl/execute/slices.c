// Starts one slice of a run, has the back end serve it, and takes its results.

#include "cache/paged/lookup_free.h"
#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"
#include "libofl/device/queued_kernels.h"
#include "libofl/execute/executor.h"
#include "libofl/execute/queueing.h"
#include "libofl/execute/reductions.h"
#include "libofl/execute/sampler.h"

#include <stdlib.h>
#include <string.h>

uint64_t chunks_from(const struct execution *execution, uint64_t begin) {
    return smaller(divide_up(execution->run->end - begin, execution->plan.chunk_size),
                   execution->plan.most_chunks);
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

uint64_t execute_slice(struct execution *execution, uint64_t begin) {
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
