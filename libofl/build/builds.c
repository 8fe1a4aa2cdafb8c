// Chooses the options for a launch, and finds or makes the program that has them.
#include "libofl/build/builds.h"

#include "cache/caches.h"
#include "libofl/base/clock.h"
#include "libofl/base/hash_table.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/base/trace.h"
#include "libofl/build/kernel_builder.h"
#include "libofl/kernel/prelude.h"
#include "libofl/link/blocks.h"
#include "plugin/compiler/ir/forms.h"

#include <inttypes.h>
#include <ofl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CPU_VECTOR_LANES = 16,
    RUNTIME_SCRATCH_BYTES = 4096, // for reductions and the like
};

#define SILENT_BUILD_TIME (2 * SECOND)

static struct table builds;
static pthread_cond_t build_ended = PTHREAD_COND_INITIALIZER;
static _Atomic(struct build *) newest;

struct build *builds_newest(void) {
    return newest;
}

static enum offload_cache choose_cache(const struct build_request *request) {
    enum offload_cache wanted = request->shape->flags >> OFFLOAD_CACHE_SHIFT & 7;
    return cache_for_device(&request->facts->device, wanted ? wanted : request->settings->cache);
}

// The other caches keep their lines in the scratch-pad.
static uint32_t scratch_for_variables(const struct device *device, enum offload_cache cache) {
    bool is_free = cache == OFFLOAD_CACHE_DIRECT || cache == OFFLOAD_CACHE_PAGED;
    if (!is_free || device->scratch_bytes < RUNTIME_SCRATCH_BYTES)
        return 0;
    return (uint32_t)(device->scratch_bytes - RUNTIME_SCRATCH_BYTES);
}

static struct recipe write_recipe(const struct build_request *request) {
    const struct device *device = &request->facts->device;
    const struct settings *settings = request->settings;
    bool is_checked = settings->run.check_races || settings->check_dma;
    uint32_t flags = request->shape->flags;
    uint32_t dimensions = flags >> OFFLOAD_DIMENSIONS_SHIFT & 3;
    enum offload_cache cache = choose_cache(request);
    bool has_groups = settings->work_groups == WORK_GROUPS_DEFAULT ? device_can(device, FULL_GROUPS)
                                                                   : settings->work_groups == WORK_GROUPS_ON;
    bool has_vectors = cache == OFFLOAD_CACHE_DIRECT && !device->is_gpu && !has_groups;
    bool finds_ranges = cache == OFFLOAD_CACHE_PAGED && !is_checked && !settings->ignores_ranges;
    uint32_t assumptions = (flags & OFFLOAD_LOOP ? ASSUME_MANY_ITERATIONS : 0) |
                           (cache != OFFLOAD_CACHE_DIRECT && !is_checked ? ASSUME_HOST_LOADS : 0) |
                           (finds_ranges ? ASSUME_NO_LOOKUPS : 0);
    struct compile_options options = {
        .shares_memory = cache == OFFLOAD_CACHE_DIRECT,
        .has_warps = device->is_gpu,
        .has_persistent_kernel = device_can(device, PERSISTENT_KERNEL),
        .runs_host_code = runs_native_code(device),
        .vector_lanes = has_vectors ? CPU_VECTOR_LANES : 1,
        .scratch_bytes = has_groups ? scratch_for_variables(device, cache) : 0,
        .maps_ranges = cache == OFFLOAD_CACHE_PAGED && !settings->run.check_races &&
                       (device->is_gpu || request->has_resident_data),
        .finds_ranges = finds_ranges,
        // A lane that is suspended would lose its table, and the other caches need the scratch-pad.
        .defers_sums = device_can(device, LIVE_HOST_MEMORY) && !is_checked && !cache_scratch_bytes(cache),
        .assumptions = assumptions & ~request->ruled_out,
        .float_mode = request->float_mode,
        .listed_domain = (flags & OFFLOAD_LISTED_DOMAIN) != 0,
        .is_loop = (flags & OFFLOAD_LOOP) != 0,
        .dimensions = dimensions ? dimensions : 1,
        .check_dma = settings->check_dma,
        .verify = settings->verify,
        .disabled_passes = settings->disabled_passes,
    };
    return (struct recipe){.request = request, .cache = cache, .options = options};
}

static uint64_t recipe_key(const struct recipe *recipe) {
    const struct build_request *request = recipe->request;
    const struct launch_shape *shape = request->shape;
    const struct run_settings *run = &request->settings->run;
    const uint64_t parts[] = {
        request->facts->identity,
        recipe->cache,
        shape->parameter_bytes,
        run->stack_bytes,
        run->disabled,
        run->check_races,
        run->count_hits,
        prelude_key(&request->facts->device, recipe->cache, run),
    };
    uint64_t key = ir_hash(request->closure->hash, parts, sizeof parts);
    key = ir_hash(key, &recipe->options, sizeof recipe->options);
    if (shape->reduction_count > 0)
        key = ir_hash(key, shape->reductions, shape->reduction_count * sizeof *shape->reductions);
    return key;
}

// Returns the build ready or declined, or under way for the caller to make; or null if memory ran out.
static struct build *claim(uint64_t key, bool *is_made) {
    lock(LOCK_BUILDS);
    struct build *build = table_find(&builds, key);
    if (!build) {
        build = calloc(1, sizeof *build);
        if (build && !table_put(&builds, key, build)) {
            free(build);
            build = NULL;
        }
    }
    while (build && build->state == BUILD_UNDER_WAY)
        lock_wait(LOCK_BUILDS, &build_ended, NEVER);
    *is_made = build && build->state != BUILD_ABSENT;
    if (build && !*is_made)
        build->state = BUILD_UNDER_WAY;
    unlock(LOCK_BUILDS);
    return build;
}

static void end_claim(struct build *build, bool is_ready) {
    lock(LOCK_BUILDS);
    build->state = is_ready ? BUILD_READY : build->refusal ? BUILD_DECLINED : BUILD_ABSENT;
    if (is_ready) {
        build->next = newest;
        newest = build;
    }
    pthread_cond_broadcast(&build_ended);
    unlock(LOCK_BUILDS);
}

// Tells a user at a terminal why nothing seems to happen.
struct slow_build_watch {
    struct job job;
    const struct build *build;
    const struct block *block;
    const char *device;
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
             watch->block->file, watch->block->line, watch->device);
}

static bool make(struct build *build, const struct recipe *recipe, struct failure *failure) {
    int64_t start = clock_now();
    build->block = recipe->request->closure->block;
    struct slow_build_watch watch = {
        .build = build,
        .block = build->block,
        .device = recipe->request->facts->device.name,
        .deadline = start + SILENT_BUILD_TIME,
        .builder = pthread_self(),
    };
    if (isatty(STDERR_FILENO))
        pool_start(&watch.job, watch_build);
    bool made = build_kernel(build, recipe, failure);
    build->nanoseconds = clock_now() - start;
    trace_span("build", build->was_stored ? "load kernel" : "build kernel", start, build->block);
    if (failure->code == FAILURE_DECLINED)
        build->refusal = strdup(failure->message);
    end_claim(build, made);
    pool_finish(&watch.job);
    return made;
}

static struct build *find_or_make(struct recipe *recipe, struct failure *failure) {
    recipe->key = recipe_key(recipe);
    // Two devices of one kind share a stored binary, but each needs its own program.
    bool is_made;
    struct build *build = claim(recipe->key ^ (uintptr_t)recipe->request->facts, &is_made);
    if (!build) {
        fail_for_memory(failure);
        return NULL;
    }
    if (!is_made)
        return make(build, recipe, failure) ? build : NULL;
    return !build->refusal || fail(failure, FAILURE_DECLINED, "%s", build->refusal) ? build : NULL;
}

static bool fits_scratch_pad(const struct recipe *recipe, struct failure *failure) {
    uint64_t lines = cache_scratch_bytes(recipe->cache);
    uint64_t room = recipe->request->facts->device.scratch_bytes;
    return lines == 0 || lines + RUNTIME_SCRATCH_BYTES <= room ||
           fail(failure, FAILURE_DECLINED,
                "the %s cache needs %" PRIu64 " bytes of scratch-pad, but the device has %" PRIu64
                "; use paged",
                cache_name(recipe->cache), lines + RUNTIME_SCRATCH_BYTES, room);
}

struct build *build_for(const struct build_request *request, struct failure *failure) {
    struct recipe recipe = write_recipe(request);
    return fits_scratch_pad(&recipe, failure) ? find_or_make(&recipe, failure) : NULL;
}
