// The back end for POCL's CPU devices, whose kernels are code in this process. A lane wakes the server and
// sleeps until its answer; under `direct` it makes its host calls itself, and needs no server.
#include "libofl/device/devices.h"
#include "libofl/execute/backends.h"
#include "libofl/execute/call_batches.h"
#include "libofl/execute/mailbox_server.h"
#include "libofl/execute/pocl/libm.h"
#include "libofl/execute/pocl/persistent_workers.h"
#include "libofl/kernel/group_size.h"

#include <string.h>
#include <unistd.h>

extern const char embedded_libofl_execute_pocl_primitives_cl[];
extern const char embedded_libofl_execute_pocl_persistent_workers_cl[];

static bool matches(const struct device_facts *facts) {
    return strstr(facts->platform_name, "Portable Computing Language") && facts->device.shares_memory;
}

static void write_primitives(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    prelude_define(arena, to, "PERSISTENT_WORKERS", suits_persistent_workers(variant));
    text_format(arena, to, "%s", embedded_libofl_execute_pocl_primitives_cl);
}

static void write_entries(struct arena *arena, struct text *to, const struct kernel_variant *variant) {
    (void)variant;
    text_format(arena, to, "%s", embedded_libofl_execute_pocl_persistent_workers_cl);
}

// What a native lane does about a request or an ofl_notice.
static void wait_in_lane(struct execution *execution, struct ofl_request *request) {
    if ((uintptr_t)request == OFL_NOTICE_WAITING) {
        usleep(1);
        return;
    }
    event_signal(&execution->resources->event);
    if ((uintptr_t)request == OFL_NOTICE_HINT)
        return;
    if (spin_on_word(&request->answer, OFL_ANSWER_NONE, NATIVE_SPIN))
        return;
    while (__atomic_load_n(&request->answer, __ATOMIC_ACQUIRE) == OFL_ANSWER_NONE)
        sleep_on_word(&request->answer, OFL_ANSWER_NONE, SECOND);
}

static void call_in_lane(struct execution *execution, struct ofl_request *request) {
    make_call(execution->calls, request);
    request->answer = OFL_ANSWER_DONE;
}

// POCL 3.1 makes a new record of a kernel for a grid that is wider than any before, but counts each launch
// that ends against the newest record, and aborts when that count runs out. So the first launch is the
// widest, and does nothing. Only a kernel with OFL_LANE_FUNCTION can be asked for that.
static cl_int show_widest_grid(struct execution *execution) {
    const struct program *program = execution->run->program;
    struct pocl_program *state = program->executor->backend_state;
    if (state->has_widest_grid || uses_groups(execution->device, &program->kernel.traits) ||
        cache_kind(program->cache)->scratch_lines)
        return CL_SUCCESS;
    struct ofl_launch *launch = execution->launch;
    uint32_t groups = launch->groups;
    launch->groups = 0;
    launch->notify = 0;
    const struct kernel_arguments arguments = {.buffers = {execution->resources->launch.memory}};
    cl_command_queue queue = execution->resources->queue;
    cl_int status = enqueue_kernel(program, queue, &arguments, execution->device->compute_units, 1, NULL);
    if (status == CL_SUCCESS)
        status = clFinish(queue);
    launch->groups = groups;
    if (status == CL_SUCCESS)
        state->has_widest_grid = true;
    return status;
}

static void run_slice(struct execution *execution) {
    execution->status = show_widest_grid(execution);
    if (execution->status != CL_SUCCESS)
        return;
    bool is_paged = execution->view || execution->footprint;
    execution->launch->notify = (uintptr_t)(is_paged ? wait_in_lane : call_in_lane);
    execution->launch->server = (uintptr_t)execution;
    execution->launch->libm = (uintptr_t)libm_functions;
    if (persistent_workers_try_slice(execution))
        return;
    if (is_paged) {
        run_beside_server(execution);
        return;
    }
    run_unserved(execution);
    persistent_workers_note_slice(execution);
}

// The next run waits before it touches the buffers that the kernel is reading in place.
static bool prepare_to_queue(struct execution *execution) {
    execution->launch->libm = (uintptr_t)libm_functions;
    return true;
}

const struct backend pocl_backend = {
    .name = "pocl",
    .matches = matches,
    .needs = CPU_NEEDS,
    .capabilities = LIVE_HOST_MEMORY | NATIVE_CODE,
    .tuning = CPU_TUNING,
    .create_buffer = buffer_create_in_host_memory,
    .write_primitives = write_primitives,
    .write_entries = write_entries,
    .device_state_bytes = sizeof(struct persistent_workers),
    .program_state_bytes = sizeof(struct pocl_program),
    .run_slice = run_slice,
    .prepare_to_queue = prepare_to_queue,
};
