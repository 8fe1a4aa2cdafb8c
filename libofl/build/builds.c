// Finds or makes the program for a request. A launch that waits makes its own, at once. Other builds stand in
// a queue, and a few of them run at a time.
#include "libofl/build/builds.h"

#include "libofl/base/clock.h"
#include "libofl/base/hash_table.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/base/trace.h"
#include "libofl/build/kernel_builder.h"
#include "libofl/build/recipe.h"
#include "libofl/device/background.h"
#include "libofl/link/blocks.h"
#include "plugin/compiler/ir/forms.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Enough for the buffers of a whole GPU's lanes. A large kernel's stacks take too much memory for that.
enum { WARM_UP_ITERATIONS = 1 << 22, LARGE_WARM_UP_ITERATIONS = 1 << 14 };

#define SILENT_BUILD_TIME (2 * SECOND)

// LOCK_BUILDS guards these, and the states of the builds.
static struct table builds;
static pthread_cond_t build_ended = PTHREAD_COND_INITIALIZER;
static struct build *first_queued;
static uint32_t running_count; // in the background

static _Atomic(struct build *) newest;
static atomic_uint pending_count; // queued, or running in the background
static atomic_uint ended_count;
static atomic_uint waiting_count;
static atomic_uint waited_at_depth;

struct build *builds_newest(void) {
    return newest;
}

bool builds_are_pending(void) {
    return pending_count > 0;
}

bool builds_are_awaited(void) {
    return waiting_count > 0 && waited_at_depth == fork_depth();
}

uint32_t builds_ended(void) {
    return ended_count;
}

// The build and its list of reductions are one allocation.
static struct build *create(const struct recipe *recipe) {
    const struct launch_shape *shape = &recipe->request.shape;
    struct closure *closure = recipe->request.closure;
    size_t reduction_bytes = shape->reduction_count * sizeof *shape->reductions;
    struct build *build = calloc(1, sizeof *build + reduction_bytes);
    if (!build)
        return NULL;
    build->recipe = *recipe;
    build->recipe.request.shape.reductions = (void *)(build + 1);
    if (reduction_bytes > 0)
        memcpy(build + 1, shape->reductions, reduction_bytes);
    build->block = closure->block;
    closure->references++;
    return build;
}

// Two devices of one kind share a stored binary, but each needs its own program.
static struct build *find_or_add(const struct recipe *recipe) {
    uint64_t key = recipe->key ^ (uintptr_t)recipe->request.facts;
    struct build *build = table_find(&builds, key);
    if (build)
        return build;
    build = create(recipe);
    if (!build || table_put(&builds, key, build))
        return build;
    closure_release(recipe->request.closure);
    free(build);
    return NULL;
}

static struct build **link_in_queue(const struct build *build) {
    struct build **link = &first_queued;
    while (*link != build)
        link = &(*link)->next_queued;
    return link;
}

static void enqueue(struct build *build) {
    build->state = BUILD_QUEUED;
    build->next_queued = NULL;
    *link_in_queue(NULL) = build;
    pending_count++;
}

// With no device named, no launch will wait for the build and meet its failure, so that declines too.
static void end(struct build *build, const struct failure *failure, bool is_background) {
    if (failure->code == FAILURE_DECLINED ||
        (failure->code && is_background && processors_are_automatic(build->recipe.request.settings)))
        build->refusal = strdup(failure->message);
    lock(LOCK_BUILDS);
    build->state = !failure->code ? BUILD_READY : build->refusal ? BUILD_DECLINED : BUILD_ABSENT;
    if (build->state == BUILD_READY) {
        build->next = newest;
        newest = build;
        if (build->recipe.owner)
            build->recipe.owner->fast_path = &build->program;
    }
    running_count -= is_background;
    pending_count -= is_background;
    ended_count++;
    pthread_cond_broadcast(&build_ended);
    unlock(LOCK_BUILDS);
}

// A trial must not pay for the device's first use.
static void warm_up(struct build *build, struct failure *failure) {
    const struct build_request *request = &build->recipe.request;
    uint64_t count = closure_is_large(request->closure) ? LARGE_WARM_UP_ITERATIONS : WARM_UP_ITERATIONS;
    struct run run = {
        .program = &build->program,
        .settings = &request->settings->run,
        .parameter_bytes = request->shape.parameter_bytes,
        .counts = {count, 1, 1},
        .end = count,
        .reductions = request->shape.reductions,
        .reduction_count = request->shape.reduction_count,
    };
    if (!processors_are_automatic(request->settings) || !background_enter())
        return;
    if (!executor_warm_up(&run))
        fail(failure, FAILURE_DECLINED, "%s", run.failure.message);
    background_leave();
}

static void make(struct build *build, bool is_background, struct failure *failure) {
    int64_t start = clock_now();
    if (build_kernel(build, is_background, failure) && is_background && !build->recipe.owner)
        warm_up(build, failure);
    build->nanoseconds = clock_now() - start;
    trace_span("build", build->was_stored ? "load kernel" : "build kernel", start,
               &(struct ir_location){.file = build->block->file, .line = build->block->line});
    end(build, failure, is_background);
}

static void start_queued(void);

static void make_in_background(struct job *job) {
    struct failure failure = {0};
    make((struct build *)((char *)job - offsetof(struct build, job)), true, &failure);
    start_queued();
}

// Oclgrind crashes if two threads load programs at once.
static uint32_t most_running(const struct build_request *request) {
    return request->facts->is_simulated ? 1 : larger(request->settings->build_processes, 1);
}

static void start_queued(void) {
    for (;;) {
        lock(LOCK_BUILDS);
        struct build *build = first_queued;
        if (build && running_count >= most_running(&build->recipe.request))
            build = NULL;
        if (build) {
            first_queued = build->next_queued;
            build->state = BUILD_UNDER_WAY;
            running_count++;
        }
        unlock(LOCK_BUILDS);
        if (!build)
            return;
        pool_start_internal(&build->job, make_in_background);
    }
}

// Tells a user at a terminal why nothing seems to happen.
struct slow_build_watch {
    struct job job;
    const struct build *build;
    int64_t deadline;
    pthread_t builder;
};

static void watch_build(struct job *job) {
    const struct slow_build_watch *watch = (struct slow_build_watch *)job;
    if (pthread_equal(watch->builder, pthread_self()))
        return;
    lock(LOCK_BUILDS);
    while (watch->build->state == BUILD_UNDER_WAY && lock_wait(LOCK_BUILDS, &build_ended, watch->deadline))
        continue;
    bool is_slow = watch->build->state == BUILD_UNDER_WAY;
    unlock(LOCK_BUILDS);
    if (is_slow)
        note("building the kernel of %s:%u for %s; later runs load it from the program cache",
             watch->build->block->file, watch->build->block->line,
             watch->build->recipe.request.facts->device.name);
}

static void make_here(struct build *build, struct failure *failure) {
    struct slow_build_watch watch = {
        .build = build, .deadline = clock_now() + SILENT_BUILD_TIME, .builder = pthread_self()};
    if (isatty(STDERR_FILENO))
        pool_start_internal(&watch.job, watch_build);
    make(build, false, failure);
    pool_finish(&watch.job);
}

// Called and returns with the lock held.
static void await(struct build *build, struct failure *failure) {
    waited_at_depth = fork_depth();
    waiting_count++;
    while (build->state == BUILD_UNDER_WAY)
        lock_wait(LOCK_BUILDS, &build_ended, NEVER);
    if (build->state == BUILD_QUEUED) {
        *link_in_queue(build) = build->next_queued;
        pending_count--;
    }
    if (build->state == BUILD_QUEUED || build->state == BUILD_ABSENT) {
        build->state = BUILD_UNDER_WAY;
        unlock(LOCK_BUILDS);
        make_here(build, failure);
        lock(LOCK_BUILDS);
    }
    waiting_count--;
}

struct build *build_for(const struct build_request *request, enum build_patience patience,
                        struct failure *failure) {
    struct recipe recipe;
    if (!write_recipe(&recipe, request, failure))
        return NULL;
    lock(LOCK_BUILDS);
    struct build *build = find_or_add(&recipe);
    bool is_new = build && patience == BUILD_IN_BACKGROUND && build->state == BUILD_ABSENT;
    if (!build)
        fail_for_memory(failure);
    else if (is_new)
        enqueue(build);
    else if (patience == BUILD_AND_WAIT && build->state != BUILD_READY)
        await(build, failure);
    if (build && build->state == BUILD_DECLINED)
        fail(failure, FAILURE_DECLINED, "%s", build->refusal);
    build = build && build->state == BUILD_READY && !failure->code ? build : NULL;
    unlock(LOCK_BUILDS);
    if (is_new)
        start_queued();
    return build;
}

// Returns as build_with_registers does.
static struct build *find_variant(struct build *build, const struct recipe *recipe) {
    lock(LOCK_BUILDS);
    struct build *variant = find_or_add(recipe);
    bool is_new = variant && variant->state == BUILD_ABSENT;
    if (is_new)
        enqueue(variant);
    if (!variant || variant->state == BUILD_DECLINED)
        variant = build;
    else if (variant->state != BUILD_READY)
        variant = NULL;
    unlock(LOCK_BUILDS);
    if (is_new)
        start_queued();
    return variant;
}

struct build *build_with_registers(struct build *build, uint32_t most_registers) {
    struct recipe recipe = build->recipe;
    recipe.most_registers = most_registers;
    recipe.key = ir_hash(recipe.key, &most_registers, sizeof most_registers);
    return find_variant(build, &recipe);
}

void build_fast_path(struct build *build) {
    struct recipe recipe = build->recipe;
    recipe.owner = build;
    recipe.key = ir_hash(recipe.key, "fast path", sizeof "fast path");
    find_variant(build, &recipe);
}

void builds_finish(void) {
    lock(LOCK_BUILDS);
    while (pending_count > 0)
        lock_wait(LOCK_BUILDS, &build_ended, NEVER);
    unlock(LOCK_BUILDS);
}
