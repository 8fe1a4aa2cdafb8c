// Nothing here can fail a launch: without memory, or without the cache's file, more calls run on the host.
#include "libofl/launch/reached_calls.h"

#include "libofl/base/clock.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/trace.h"
#include "libofl/device/program_cache.h"
#include "libofl/link/blocks.h"
#include "plugin/compiler/dry_run/dry_run.h"
#include "plugin/compiler/ir/signature.h"

#include <stdlib.h>

enum { CELL_BYTES = 16 };

struct lesson {
    struct arena arena;
    const struct settings *settings;
    struct closure *closure;
    const struct launch_shape *shape;
    struct dry_run work;
    const char *signature; // of the call, if the work is one
    struct closure *result;
};

static bool load_calls(void *argument) {
    struct lesson *lesson = argument;
    struct stored_program stored;
    if (!program_cache_load(&lesson->arena, lesson->settings->program_cache, lesson->closure->hash, &stored))
        return false;
    lesson->result = block_add_calls(lesson->closure, stored.kernel,
                                     (uint32_t)(stored.kernel_size / sizeof(struct compile_edge)));
    return true;
}

static void store_calls(const struct settings *settings, const struct closure *closure) {
    struct stored_program stored = {closure->reached, closure->reached_count * sizeof *closure->reached, "",
                                    0};
    if (settings->program_cache)
        program_cache_store(settings->program_cache, closure->whole->hash, &stored);
}

static bool run_dry(void *argument) {
    struct lesson *lesson = argument;
    struct compile_request request = closure_program(lesson->closure);
    request.parameter_bytes = lesson->shape->parameter_bytes;
    request.reductions = lesson->shape->reductions;
    request.reduction_count = lesson->shape->reduction_count;
    request.options.is_loop = lesson->shape->flags & OFFLOAD_LOOP;
    compile_edge_list calls = {0};
    struct ir_signature signature;
    if (lesson->signature && ir_parse_signature(&lesson->arena, lesson->signature, &signature)) {
        lesson->work.operand_count = signature.result.is_aggregate + signature.arguments.count;
        LIST_PUSH(&lesson->arena, calls, {COMPILE_NONE, lesson->work.function});
    }
    if (dry_run(&lesson->arena, &request, &lesson->work, &calls))
        lesson->result = block_add_calls(lesson->closure, calls.items, calls.count);
    if (lesson->result)
        store_calls(lesson->settings, lesson->result);
    return true;
}

// Returns the new closure, or null.
static struct closure *learn(struct lesson *lesson, bool (*work)(void *)) {
    struct failure ignored;
    failure_clear(&ignored);
    int64_t start = clock_now();
    with_arenas(&lesson->arena, NULL, work, lesson, &ignored);
    arena_release(&lesson->arena);
    if (work == run_dry)
        trace_span("build", "dry run", start, &lesson->closure->location);
    return lesson->result;
}

static struct closure *replace(struct closure *old, struct closure *with) {
    if (!with)
        return old;
    closure_release(old);
    return with;
}

struct closure *recall_reached_calls(const struct settings *settings, struct closure *closure) {
    if (!closure->is_unsampled || !settings->program_cache)
        return closure;
    return replace(closure, learn(&(struct lesson){.settings = settings, .closure = closure}, load_calls));
}

static struct lesson lesson_of(const struct launch *launch) {
    return (struct lesson){
        .settings = launch->settings,
        .closure = launch->closure,
        .shape = &launch->shape,
        .work = {launch_relocations(launch), read_host, launch->parameters, (uintptr_t)launch->chain,
                 launch->counts},
    };
}

void sample_reached_calls(struct launch *launch) {
    if (!launch->closure || launch->settings->avoids_opencl || !launch->iteration_count)
        return;
    launch->closure = recall_reached_calls(launch->settings, launch->closure);
    if (!launch->closure->is_unsampled)
        return;
    struct lesson lesson = lesson_of(launch);
    struct closure *sampled = learn(&lesson, run_dry);
    launch->closure->is_unsampled = sampled != NULL;
    launch->closure = replace(launch->closure, sampled);
}

void notice_reached_call(const struct launch *launch, const struct kernel_host_call *call, void *target,
                         const void *area) {
    uint32_t function = closure_claim_function(launch->closure, target);
    if (function == COMPILE_NONE)
        return;
    struct lesson lesson = lesson_of(launch);
    lesson.work.function = function;
    lesson.work.operands = (const char *)area + CELL_BYTES;
    lesson.signature = call->signature;
    closure_release(learn(&lesson, run_dry));
}
