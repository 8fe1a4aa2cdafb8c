// __offload_launch: takes what a launch needs from the launching thread, and sends it on its way.
#include "libofl/abi/public.h"

#include "libofl/base/exceptions.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device_library/launch_answers.h"
#include "libofl/launch/handles.h"
#include "libofl/launch/lane_mutexes.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/reached_calls.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/routes.h"
#include "libofl/launch/thread_locals.h"
#include "libofl/link/blocks.h"
#include "libofl/link/registry.h"
#include "libofl/report/statistics.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// Enough for any vector type in a parameter or a private variable.
enum { COPY_ALIGNMENT = 64 };

// Stands in for a failure that there was no memory to record.
static struct failure out_of_memory = {.code = OFL_ERROR_MEMORY, .message = "the host is out of memory"};

int ofl_on_device(void) {
    return 0;
}

void launch_fail(struct launch *launch, struct failure *failure) {
    if (launch->closure)
        failure_locate(failure, launch->closure->location.file, launch->closure->location.line);
    if (!launch->float_trap)
        end_if_unhandled(failure);
    lock(LOCK_HANDLES);
    if (!launch->failure) {
        struct failure *copy = malloc(sizeof *copy);
        launch->failure = copy ? memcpy(copy, failure, sizeof *copy) : &out_of_memory;
    }
    unlock(LOCK_HANDLES);
    launch->is_stopped = true;
}

void launch_fail_for_memory(struct launch *launch) {
    struct failure failure = {0};
    fail_for_memory(&failure);
    launch_fail(launch, &failure);
}

void launch_throw(struct launch *launch, void *exception, uint64_t iteration) {
    void *later = exception;
    lock(LOCK_HANDLES);
    if (!launch->exception || iteration < launch->exception_iteration) {
        later = launch->exception;
        launch->exception = exception;
        launch->exception_iteration = iteration;
    }
    unlock(LOCK_HANDLES);
    launch->is_stopped = true;
    exception_discard(later);
}

void launch_release(struct launch *launch) {
    if (--launch->references > 0)
        return;
    exception_discard(launch->exception);
    if (launch->failure != &out_of_memory)
        free(launch->failure);
    for (uint32_t i = 0; i < launch->clause_count; i++)
        free(launch->clauses[i].first_value);
    release_thread_locals(launch);
    free_mutex_claims(launch);
    closure_release(launch->closure);
    free(launch->own_relocations);
    free(launch);
}

int launch_conclude(struct launch *launch) {
    if (launch->failure) {
        // The handler may throw or jump, so the launch goes first.
        struct failure failure = *launch->failure;
        uint32_t float_trap = launch->float_trap;
        launch_release(launch);
        if (float_trap) {
            note("%s:%u: %s", failure.file, failure.line, failure.message);
            raise_float_trap(float_trap);
        }
        return report_fatal(&failure);
    }
    void *exception = launch->exception;
    int result = launch->is_cancelled ? OFL_CANCELLED : OFL_OK;
    launch->exception = NULL;
    launch_release(launch);
    if (exception)
        exception_rethrow(exception);
    return result;
}

// The launch, its arrays and its parameters are one allocation.
static struct launch *allocate_launch(uint32_t clause_count, size_t parameter_bytes) {
    size_t results_at = round_up(sizeof(struct launch), sizeof(struct cell));
    size_t clauses_at = results_at + clause_count * sizeof(struct cell);
    size_t reductions_at = clauses_at + clause_count * sizeof(struct clause);
    size_t parameters_at = reductions_at + clause_count * sizeof(uint32_t);
    char *memory = calloc(1, parameters_at + COPY_ALIGNMENT + round_up(parameter_bytes, sizeof(uint64_t)) +
                                 (size_t)clause_count * OBJECT_PARAMETER_BYTES);
    if (!memory)
        return NULL;
    struct launch *launch = (struct launch *)memory;
    atomic_init(&launch->references, 1);
    launch->results = (struct cell *)(memory + results_at);
    launch->clauses = (struct clause *)(memory + clauses_at);
    launch->clause_count = clause_count;
    launch->shape.reductions = (uint32_t *)(memory + reductions_at);
    launch->shape.parameter_bytes = (uint32_t)parameter_bytes;
    launch->parameters = (void *)round_up((uintptr_t)memory + parameters_at, COPY_ALIGNMENT);
    return launch;
}

static bool is_private(const struct clause *clause) {
    enum offload_clause kind = OFFLOAD_CLAUSE_KIND(clause->word);
    return kind == OFFLOAD_PRIVATE || kind == OFFLOAD_PRIVATE_THREAD_LOCAL;
}

static bool read_clauses(struct launch *launch, va_list arguments, struct failure *failure) {
    for (uint32_t i = 0; i < launch->clause_count; i++) {
        struct clause *clause = &launch->clauses[i];
        clause->word = va_arg(arguments, uint32_t);
        clause->address = va_arg(arguments, void *);
        clause->size = va_arg(arguments, size_t);
        if (OFFLOAD_CLAUSE_KIND(clause->word) == OFFLOAD_REDUCE)
            launch->shape.reductions[launch->shape.reduction_count++] = clause->word;
        if (!is_private(clause))
            continue;
        clause->first_value = aligned_alloc(COPY_ALIGNMENT, round_up(clause->size + 1, COPY_ALIGNMENT));
        if (!clause->first_value)
            return fail_for_memory(failure);
        memcpy(clause->first_value, clause->address, clause->size);
    }
    read_reductions(launch);
    return true;
}

static bool count_iterations(struct launch *launch, struct failure *failure) {
    const uint64_t *counts = launch->counts;
    for (int dimension = 2; dimension >= 0; dimension--) {
        if (counts[dimension] == OFFLOAD_ENDLESS)
            return fail(failure, OFL_ERROR_USAGE, "the step of the loop never reaches its bound");
        if (counts[dimension] == 0)
            return true;
    }
    uint64_t plane;
    if (__builtin_mul_overflow(counts[0], counts[1], &plane) ||
        __builtin_mul_overflow(plane, counts[2], &launch->iteration_count))
        return fail(failure, OFL_ERROR_USAGE, "the nested loops have more than 2^64 iterations");
    return true;
}

static struct closure *link_block(const struct launch *launch, struct failure *failure) {
    const void *listed[launch->clause_count + 1];
    struct closure_request request = {
        .entry = (const void *)launch->entry,
        .is_loop = launch->shape.flags & OFFLOAD_LOOP,
        .has_listed_domain = launch->shape.flags & OFFLOAD_LISTED_DOMAIN,
        .listed = listed,
    };
    for (uint32_t i = 0; i < launch->clause_count; i++)
        if (OFFLOAD_CLAUSE_KIND(launch->clauses[i].word) == OFFLOAD_DOMAIN)
            listed[request.listed_count++] = launch->clauses[i].address;
    return block_closure(&request, failure);
}

const struct clause *private_clause_at(const struct launch *launch, uint64_t address) {
    for (uint32_t i = 0; i < launch->clause_count; i++)
        if (is_private(&launch->clauses[i]) && (uintptr_t)launch->clauses[i].address == address)
            return &launch->clauses[i];
    return NULL;
}

static bool has_clause(const struct launch *launch, enum offload_clause kind) {
    for (uint32_t i = 0; i < launch->clause_count; i++)
        if (OFFLOAD_CLAUSE_KIND(launch->clauses[i].word) == kind)
            return true;
    return false;
}

// The host may change a private variable while an asynchronous loop runs, so its kernel reads the copy.
static void redirect_privates(struct launch *launch) {
    for (uint32_t relocation = 0; relocation < launch->closure->relocations.count; relocation++) {
        const struct clause *clause = private_clause_at(launch, launch->own_relocations[relocation]);
        if (clause) {
            launch->own_relocations[relocation] = (uintptr_t)clause->first_value;
            residency_after_write(clause->first_value, clause->size);
        }
    }
}

static bool bind_relocations(struct launch *launch, struct failure *failure) {
    const struct closure *closure = launch->closure;
    bool has_static_private = has_clause(launch, OFFLOAD_PRIVATE);
    bool has_nested_private = closure->loops_with_privates > has_clause(launch, OFFLOAD_PRIVATE_THREAD_LOCAL);
    launch->is_tied_to_thread = has_static_private || has_nested_private;
    bind_thread_state(launch);
    bind_routes(launch);
    if (closure->thread_locals.count == 0 && !has_static_private && !closure->answers_relocation)
        return true;
    size_t bytes = closure->relocations.count * sizeof *launch->own_relocations;
    launch->own_relocations = malloc(bytes + sizeof(struct launch_answers));
    if (!launch->own_relocations)
        return fail_for_memory(failure);
    memcpy(launch->own_relocations, closure->relocations.items, bytes);
    if (closure->answers_relocation) {
        struct launch_answers *answers =
            (struct launch_answers *)(launch->own_relocations + closure->relocations.count);
        ask_for_launch(answers);
        launch->own_relocations[closure->answers_relocation - 1] = (uintptr_t)answers;
    }
    if (!bind_thread_locals(launch, failure))
        return false;
    if (!(launch->shape.flags & OFFLOAD_BLOCKING))
        redirect_privates(launch);
    return true;
}

static bool bind(struct launch *launch, struct failure *failure) {
    launch->closure = link_block(launch, failure);
    launch->settings = settings_fix(failure);
    if (!launch->settings)
        return false;
    processors_configure(launch->settings);
    if (launch->closure)
        return bind_relocations(launch, failure);
    // Host code needs no record, but then nothing is known of the variables that it uses.
    launch->is_tied_to_thread = true;
    return launch->settings->avoids_opencl;
}

// Why no device can be used just now, or null.
static const char *device_obstacle(void) {
    // The driver's threads load each kernel as a library, and would wait for ever for this thread's dlopen.
    if (registry_is_loading())
        return "no device can run during dlopen, so a library's constructors run on the host";
    // Host code would not see what is resident, so then the device has to do.
    if (driver_has_ended() && !residency_is_in_use())
        return "exit has shut the OpenCL driver down, so the remaining launches run on the host";
    return NULL;
}

static bool must_run_inline(void) {
    static _Atomic(const char *) last_said;
    if (run_being_served || is_running_on_host())
        return true;
    const char *obstacle = device_obstacle();
    if (!obstacle)
        return false;
    if (atomic_exchange(&last_said, obstacle) != obstacle)
        note("%s", obstacle);
    statistics_count_launch(NULL, false);
    return true;
}

static void dispatch_job(struct job *job) {
    dispatch((struct launch *)job);
}

static void send_off(struct launch *launch) {
    sample_reached_calls(launch);
    if ((launch->shape.flags & OFFLOAD_BLOCKING) || must_dispatch_now(launch))
        dispatch(launch);
    else
        pool_start_soon(&launch->job, dispatch_job);
}

static void start(struct launch *launch, va_list clauses) {
    struct failure failure;
    failure_clear(&failure);
    bool is_inline = must_run_inline();
    if (!read_clauses(launch, clauses, &failure) || (!is_inline && !bind(launch, &failure)) ||
        !count_iterations(launch, &failure))
        launch_fail(launch, &failure);
    else if (is_inline)
        dispatch_inline(launch);
    else
        send_off(launch);
}

struct launch_call {
    struct launch *launch;
    va_list clauses;
    void *handle;
};

static void start_and_wait(void *argument) {
    struct launch_call *call = argument;
    struct launch *launch = call->launch;
    start(launch, call->clauses);
    call->handle = launch->shape.flags & OFFLOAD_BLOCKING ? NULL : handle_open(launch);
    if (!call->handle) {
        pool_finish(&launch->job);
        store_thread_locals(launch);
    }
}

EXPORT void *__offload_launch(uint32_t flags, void *entry, void *chain, void *parameters,
                              size_t parameter_bytes, uint64_t count_x, uint64_t count_y, uint64_t count_z,
                              uint32_t clause_count, ...) {
    int error_number = errno;
    struct launch *launch = allocate_launch(clause_count, parameter_bytes);
    if (!launch) {
        report_fatal(&out_of_memory);
        return NULL;
    }
    launch->shape.flags = flags;
    launch->entry = (offload_entry *)entry;
    launch->chain = chain;
    launch->counts[0] = count_x;
    launch->counts[1] = count_y;
    launch->counts[2] = count_z;
    if (parameter_bytes > 0)
        memcpy(launch->parameters, parameters, parameter_bytes);

    errno = error_number;
    enter_launch(launch);
    struct launch_call call = {.launch = launch};
    va_start(call.clauses, clause_count);
    call_on_large_stack(start_and_wait, &call);
    va_end(call.clauses);
    leave_launch(launch);
    if (!call.handle)
        launch_conclude(launch);
    return call.handle;
}
