// Kernels and transfers all go to the device's one queue, so no buffer is touched while a kernel that has it
// is running, whichever launch that belongs to. The host works on a mirror of the mailbox, and moves the
// cells that matter.
#include "libofl/execute/generic/bursts.h"

#include "cache/paged/pager.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/sizes.h"
#include "libofl/base/trace.h"
#include "libofl/execute/call_batches.h"
#include "libofl/execute/generic/fast_path.h"
#include "libofl/execute/generic/fuel.h"
#include "libofl/execute/generic/memos.h"
#include "libofl/execute/generic/solo.h"
#include "libofl/execute/generic/throttle.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A burst is dear, so one that could start waits for so long after each answer for further answers.
#define PATIENCE_FOR_CALLS (100 * MICROSECOND)
#define SPIN_FOR_CALLS (300 * MICROSECOND)

enum {
    // After a burst with misses these come with the report, which mostly saves a second transfer.
    EARLY_MISSES = 64,
    CELLS_A_TRANSFER = CHANNEL_BYTES / sizeof(struct ofl_request),
    // Sending so many cells in vain costs less than a second transfer.
    LARGEST_GAP = 1024,
    // The part of the launch that a burst changes.
    REPORT_OFFSET = offsetof(struct ofl_launch, progress),
    REPORT_BYTES = offsetof(struct ofl_launch, burst) + sizeof(struct ofl_burst) - REPORT_OFFSET,
};

// A slice in progress.
struct bursts {
    struct execution *execution;
    const struct program *program; // of the next burst
    struct channel *channel;
    struct failure *failure;
    struct throttle throttle;
    struct solo solo;
    uint32_t first_growths; // of the cache, when the slice began
    uint32_t early_misses;  // cells that came with the last report
    bool is_halting;        // a lane has failed, so the others need not finish
    uint32_t *callers;      // the lanes whose calls have no answer yet
    size_t caller_count;
    size_t caller_capacity;
};

static size_t offset_of_cell(uint32_t number) {
    return sizeof(struct ofl_mailbox) + number * sizeof(struct ofl_request);
}

// Into the buffer's mirror.
static void read_part(struct bursts *bursts, const struct buffer *buffer, size_t offset, size_t bytes) {
    for (size_t done = 0; done < bytes; done += CHANNEL_BYTES) {
        size_t part = smaller(bytes - done, CHANNEL_BYTES);
        const char *staged = channel_receive(bursts->channel, buffer, offset + done, part);
        if (!channel_check(bursts->channel, bursts->failure))
            return;
        memcpy(buffer->mirror + offset + done, staged, part);
    }
}

static cl_int start_burst(struct bursts *bursts, cl_event *event) {
    struct execution *execution = bursts->execution;
    struct ofl_launch *launch = execution->launch;
    uint32_t growths = pager_pin_frames(execution->device);
    bursts->first_growths = launch->burst.is_resumed ? bursts->first_growths : growths;
    launch->burst.has_lost_places = bursts->throttle.lanes || growths != bursts->first_growths;
    cl_command_queue queue = execution->device->transfers;
    size_t offset = launch->burst.is_resumed ? REPORT_OFFSET : 0;
    size_t bytes = launch->burst.is_resumed ? REPORT_BYTES : execution->launch_bytes;
    struct kernel_arguments arguments = slice_arguments(execution);
    cl_int status = CL_SUCCESS;
    if (!arguments.copy || !always_ends(&execution->run->program->kernel))
        status = clEnqueueWriteBuffer(queue, execution->resources->launch.memory, CL_FALSE, offset, bytes,
                                      (const char *)launch + offset, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = enqueue_kernel(bursts->program, queue, &arguments, launch->groups,
                                execution->plan.group_size, event);
    pager_unpin_frames(execution->device);
    return status;
}

// Whether a kernel has ended well. OpenCL does not say that the commands behind it fail with it.
static cl_int status_of_kernel(cl_event event) {
    cl_int state = CL_COMPLETE;
    clWaitForEvents(1, &event);
    cl_int status = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    clReleaseEvent(event);
    return status == CL_SUCCESS && state < CL_COMPLETE ? state : status;
}

static size_t partial_bytes(const struct execution *execution) {
    return (size_t)execution->launch->groups * execution->launch->partial_words * sizeof(uint64_t);
}

// Small partial results come with each report, since most slices have one burst.
static bool are_partials_early(const struct execution *execution) {
    return partial_bytes(execution) <= CHANNEL_BYTES / 2;
}

// Runs one burst, and reads its report.
static bool run_burst(struct bursts *bursts) {
    struct execution *execution = bursts->execution;
    const struct run_resources *resources = execution->resources;
    cl_event event = NULL;
    if (!check_status(bursts->failure, start_burst(bursts, &event), "run the kernel"))
        return false;
    bool has_report = !always_ends(&execution->run->program->kernel);
    bursts->early_misses = program_of(execution)->has_missed ? EARLY_MISSES : 0;
    size_t early_bytes = bursts->early_misses * sizeof(struct ofl_request);
    size_t report_bytes = has_report ? REPORT_BYTES : 0;
    size_t partials = are_partials_early(execution) ? partial_bytes(execution) : 0;
    const char *report = channel_receive(bursts->channel, &resources->launch, REPORT_OFFSET, report_bytes);
    const char *misses =
        channel_receive(bursts->channel, &resources->mailbox, offset_of_cell(0), early_bytes);
    const char *results = channel_receive(bursts->channel, &resources->partials, 0, partials);
    channel_finish(bursts->channel);
    bool has_run = check_status(bursts->failure, status_of_kernel(event), "run the kernel");
    if (!channel_check(bursts->channel, bursts->failure) || !has_run)
        return false;
    memcpy((char *)execution->launch + REPORT_OFFSET, report, report_bytes);
    memcpy(cells_of(execution), misses, early_bytes);
    memcpy(resources->partials.mirror, results, partials);

    program_of(execution)->has_missed = execution->launch->burst.misses;
    uint32_t outcome = has_report ? execution->launch->burst.outcome : OFL_BURST_HAS_RUN;
    if (outcome & OFL_BURST_FOUND_BUFFERS_MOVED)
        return fail(bursts->failure, OFL_ERROR_DEVICE,
                    "the driver moved a buffer while a launch was using it");
    return outcome & OFL_BURST_HAS_RUN || fail(bursts->failure, OFL_ERROR_DEVICE,
                                               "the driver reported the end of a kernel that had not run");
}

static void read_fault(struct bursts *bursts) {
    struct execution *execution = bursts->execution;
    bursts->is_halting |= execution->launch->stop == OFL_STOP_HALT;
    if (execution->launch->progress.ended_groups & OFL_FAILED && !execution->mailbox->fault)
        read_part(bursts, &execution->resources->mailbox, 0, offsetof(struct ofl_mailbox, ended));
}

// The lane would only miss again, so the host fails in its place.
static void fail_for_lane(struct bursts *bursts, const struct ofl_request *miss, uint32_t fault) {
    struct ofl_mailbox *mailbox = bursts->execution->mailbox;
    bursts->is_halting = true;
    if (mailbox->fault)
        return;
    mailbox->fault = fault;
    mailbox->site = miss->target;
    mailbox->detail = miss->address;
    mailbox->iteration = miss->values[1];
}

static int compare_addresses(const void *a, const void *b) {
    uint64_t first = (*(struct ofl_request *const *)a)->address;
    uint64_t second = (*(struct ofl_request *const *)b)->address;
    return (first > second) - (first < second);
}

static void serve_misses(struct bursts *bursts) {
    struct execution *execution = bursts->execution;
    uint32_t posted = smaller(execution->launch->burst.misses, OFL_MISS_CELLS);
    if (posted > bursts->early_misses)
        read_part(bursts, &execution->resources->mailbox, offset_of_cell(0),
                  posted * sizeof(struct ofl_request));
    struct ofl_request *misses[OFL_MISS_CELLS];
    uint32_t answers[OFL_MISS_CELLS];
    uint32_t count = 0;
    for (struct ofl_request *cell = cells_of(execution);
         cell < cells_of(execution) + posted && !bursts->failure->code; cell++) {
        if (cell->kind == OFL_REQUEST_AHEAD)
            view_prefetch(execution->view, round_down(cell->address, OFL_LINE_BYTES), cell->extent);
        else
            misses[count++] = cell;
    }
    if (!count)
        return;
    qsort(misses, count, sizeof *misses, compare_addresses);
    int64_t start = profile_clock(execution->run);
    view_serve(execution->view, misses, answers, count);
    const struct ofl_request *without_room = NULL;
    for (uint32_t k = 0; k < count; k++) {
        if (answers[k] == OFL_FAULT_CACHE_FULL)
            without_room = misses[k];
        else if (answers[k] > OFL_ANSWER_HALT)
            fail_for_lane(bursts, misses[k], answers[k]);
    }
    memos_add(execution, misses, answers, count);
    if (!without_room)
        view_read_ahead(execution->view);
    else if (!throttle_make_room(&bursts->throttle, execution))
        fail_for_lane(bursts, without_room, OFL_FAULT_CACHE_FULL);
    execution->run->counters.kernel_nanoseconds -= profile_clock(execution->run) - start;
}

static void take_cell(struct bursts *bursts, uint32_t lane, const struct ofl_request *posted) {
    struct ofl_request *cell = &cells_of(bursts->execution)[OFL_MISS_CELLS + lane];
    *cell = *posted;
    if (cell->kind == OFL_REQUEST_THROWN ||
        !grow_list(&bursts->callers, bursts->caller_count, &bursts->caller_capacity, sizeof lane,
                   bursts->failure))
        return;
    bursts->callers[bursts->caller_count++] = lane;
    calls_add(bursts->execution->calls, cell);
}

// Other threads are using the mirror's cells for earlier calls, so only those of this burst are copied.
static void collect_calls(struct bursts *bursts) {
    const struct ofl_burst *burst = &bursts->execution->launch->burst;
    for (uint32_t first = burst->first_caller; first < burst->end_of_callers; first += CELLS_A_TRANSFER) {
        uint32_t count = smaller(burst->end_of_callers - first, CELLS_A_TRANSFER);
        const struct ofl_request *cells = (const struct ofl_request *)channel_receive(
            bursts->channel, &bursts->execution->resources->mailbox, offset_of_cell(OFL_MISS_CELLS + first),
            count * sizeof *cells);
        if (!channel_check(bursts->channel, bursts->failure))
            return;
        for (uint32_t k = 0; k < count; k++)
            if (cells[k].ring == burst->number)
                take_cell(bursts, first + k, &cells[k]);
    }
}

// A cell whose call is under way is sent empty, as is that of a lane with no call.
static void send_cells(struct bursts *bursts, uint32_t first, uint32_t end) {
    const struct ofl_request *cells = cells_of(bursts->execution) + OFL_MISS_CELLS;
    size_t bytes = (end - first) * sizeof *cells;
    struct ofl_request *staged = (struct ofl_request *)channel_stage(bursts->channel, bytes);
    for (uint32_t lane = first; lane < end; lane++)
        staged[lane - first] = cells[lane].answer ? cells[lane] : (struct ofl_request){0};
    channel_send_staged(bursts->channel, &bursts->execution->resources->mailbox,
                        offset_of_cell(OFL_MISS_CELLS + first), (char *)staged, bytes);
}

// Returns whether there were any.
static bool send_answers(struct bursts *bursts) {
    const struct ofl_request *cells = cells_of(bursts->execution) + OFL_MISS_CELLS;
    size_t waiting = 0;
    uint32_t first = 0;
    uint32_t end = 0;
    for (size_t k = 0; k < bursts->caller_count; k++) {
        uint32_t lane = bursts->callers[k];
        if (!cells[lane].answer) {
            bursts->callers[waiting++] = lane;
            continue;
        }
        bool is_near = lane >= end && lane - end <= LARGEST_GAP && lane - first < CELLS_A_TRANSFER;
        if (end && !is_near)
            send_cells(bursts, first, end);
        first = end && is_near ? first : lane;
        end = lane + 1;
    }
    bursts->caller_count = waiting;
    if (end) {
        send_cells(bursts, first, end);
        channel_check(bursts->channel, bursts->failure);
    }
    return end;
}

// The process is exiting in a host call, and the driver must not be called again.
static _Noreturn void park(struct execution *execution) {
    execution->has_parked = true;
    for (;;)
        pause();
}

// Lets the calls run until a burst is worth starting.
static void await_calls(struct bursts *bursts, bool has_ready_lanes) {
    struct execution *execution = bursts->execution;
    uint64_t before = execution->answers;
    int64_t last_work = clock_now();
    while (execution->answers - before < bursts->caller_count && !bursts->failure->code) {
        uint32_t signals = execution->resources->event.signals;
        if (execution->is_abandoned)
            park(execution);
        bool has_worked = calls_advance(execution->calls);
        int64_t now = clock_now();
        last_work = has_worked ? now : last_work;
        if (now - last_work > PATIENCE_FOR_CALLS && (has_ready_lanes || execution->answers != before))
            return;
        if (now - last_work > SPIN_FOR_CALLS)
            event_wait(&execution->resources->event, signals,
                       calls_are_waiting(execution->calls) ? 100 * MICROSECOND : 10 * MILLISECOND);
        else if (!has_worked)
            sched_yield();
    }
}

// Returns whether another burst is needed. After a failure, lanes go on only while some call is under way:
// that may be waiting for a lock which one of them holds.
static bool serve_lanes(struct bursts *bursts) {
    read_fault(bursts);
    serve_misses(bursts);
    collect_calls(bursts);
    if (bursts->failure->code || (bursts->is_halting && !bursts->caller_count))
        return false;
    bool has_ready_lanes = bursts->execution->launch->burst.outcome & OFL_BURST_HAS_READY_LANES;
    await_calls(bursts, has_ready_lanes);
    return (send_answers(bursts) || has_ready_lanes) && !bursts->failure->code;
}

static void attend_to_signals(const struct execution *execution) {
    if (view_admits_signals(execution->view))
        view_attend(execution->view, clock_now());
    else
        admit_signals();
}

static void describe_burst(struct bursts *bursts, uint32_t fuel, bool is_resumed) {
    struct execution *execution = bursts->execution;
    struct generic_resources *own = execution->resources->backend_state;
    struct ofl_burst *burst = &execution->launch->burst;
    const struct ofl_burst last = *burst;
    // 0 is what a word holds when it is free.
    own->bursts += own->bursts == UINT32_MAX ? 2 : 1;
    *burst = (struct ofl_burst){
        .number = own->bursts,
        .fuel = fuel,
        .is_resumed = is_resumed,
        .record_count = plan_records(&execution->plan),
        // A host call may have changed what they tell of.
        .memo_count = is_resumed && execution->answers == own->answers ? last.memo_count : 0,
        .stacks_address = last.stacks_address,
        .frames_address = last.frames_address,
        .first_caller = UINT32_MAX,
    };
    throttle_next_burst(&bursts->throttle, &last, burst);
    if (is_resumed && !bursts->throttle.lanes)
        solo_next_burst(&bursts->solo, execution->plan.group_size, &last, burst);
    own->answers = execution->answers;
}

void run_bursts(struct execution *execution) {
    struct bursts bursts = {.execution = execution,
                            .program = program_for_first_burst(execution),
                            .channel = &execution->resources->channel,
                            .failure = &execution->run->failure};
    uint32_t fuel = fuel_for_first_burst(execution);
    describe_burst(&bursts, fuel, false);
    for (int64_t start = clock_now(); run_burst(&bursts); start = clock_now()) {
        const struct ofl_burst *burst = &execution->launch->burst;
        int64_t nanoseconds = clock_now() - start;
        if (!burst->is_solo)
            fuel = fuel_for_next_burst(execution, nanoseconds);
        if (!burst->is_resumed)
            judge_first_burst(execution, bursts.program, nanoseconds);
        trace_counted_span("device", bursts.program->is_fast_path ? "fast burst" : "burst", start, "misses",
                           burst->misses);
        bursts.program = execution->run->program;
        attend_to_signals(execution);
        if (!serve_lanes(&bursts))
            break;
        describe_burst(&bursts, fuel, true);
    }
    if (!are_partials_early(execution) && !bursts.failure->code)
        read_part(&bursts, &execution->resources->partials, 0, partial_bytes(execution));
    // No group draws a ticket for a further chunk.
    execution->mailbox->ended = 1;
    free(bursts.callers);
}
