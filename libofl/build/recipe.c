// The options follow from the device, the settings and the text of the launch, and the key from all of those.
#include "libofl/build/recipe.h"

#include "cache/caches.h"
#include "libofl/kernel/prelude.h"
#include "plugin/compiler/ir/forms.h"

#include <inttypes.h>

enum {
    CPU_VECTOR_LANES = 16,
    RUNTIME_SCRATCH_BYTES = 4096,    // for reductions and the like
    SWAP_SCRATCH_BYTES = 1024,       // more, where lanes suspend
    LARGE_CLOSURE_BYTES = 128 << 10, // of IR
};

bool closure_is_large(const struct closure *closure) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < closure->functions.count && bytes < LARGE_CLOSURE_BYTES; i++)
        bytes += closure->functions.items[i].code_size;
    return bytes >= LARGE_CLOSURE_BYTES;
}

uint32_t build_rule_out(uint32_t ruled_out, uint32_t broken) {
    return broken == ASSUME_NO_LOOKUPS ? ruled_out | broken : ALL_ASSUMPTIONS;
}

static enum offload_cache choose_cache(const struct build_request *request) {
    enum offload_cache wanted = request->shape.flags >> OFFLOAD_CACHE_SHIFT & 7;
    return cache_for_device(&request->facts->device, wanted ? wanted : request->settings->cache);
}

// The other caches keep their lines in the scratch-pad.
static uint32_t scratch_for_variables(const struct device *device, enum offload_cache cache) {
    bool is_free = cache == OFFLOAD_CACHE_DIRECT || cache == OFFLOAD_CACHE_PAGED;
    uint32_t taken = RUNTIME_SCRATCH_BYTES + (suspends_lanes(device) ? SWAP_SCRATCH_BYTES : 0);
    return is_free && device->scratch_bytes > taken ? (uint32_t)(device->scratch_bytes - taken) : 0;
}

static struct recipe choose_options(const struct build_request *request) {
    const struct device *device = &request->facts->device;
    const struct settings *settings = request->settings;
    bool is_checked = settings->run.check_races || settings->check_dma;
    uint32_t flags = request->shape.flags;
    uint32_t dimensions = flags >> OFFLOAD_DIMENSIONS_SHIFT & 3;
    enum offload_cache cache = choose_cache(request);
    bool has_groups = settings->work_groups == WORK_GROUPS_DEFAULT ? device_can(device, FULL_GROUPS)
                                                                   : settings->work_groups == WORK_GROUPS_ON;
    bool has_vectors =
        cache == OFFLOAD_CACHE_DIRECT && !device->is_gpu && !has_groups && request->facts->has_subnormals;
    bool finds_ranges = cache == OFFLOAD_CACHE_PAGED && !is_checked && !settings->ignores_ranges;
    // These save a few loads, which is not worth a second build of a large kernel.
    bool saves_loads = !closure_is_large(request->closure);
    uint32_t assumptions =
        (saves_loads && flags & OFFLOAD_LOOP ? ASSUME_MANY_ITERATIONS : 0) |
        (saves_loads && cache != OFFLOAD_CACHE_DIRECT && !is_checked ? ASSUME_HOST_LOADS : 0) |
        (finds_ranges ? ASSUME_NO_LOOKUPS : 0) | (request->has_resident_words ? ASSUME_RESIDENT_WORDS : 0);
    struct compile_options options = {
        .shares_memory = cache == OFFLOAD_CACHE_DIRECT,
        .suspends = suspends_lanes(device),
        .cuts_loops = device->longest_loop != 0,
        .lacks_double = !request->facts->has_double,
        .lacks_wide_atomics = !device_can(device, WIDE_ATOMICS),
        .lacks_subnormals = !request->facts->has_subnormals,
        .rounds_loosely = !request->facts->rounds_correctly || !request->facts->has_subnormals,
        .fills_groups = device_can(device, FULL_GROUPS),
        .has_warps = device->is_gpu,
        .has_persistent_kernel = device_can(device, PERSISTENT_KERNEL),
        .runs_host_code = runs_native_code(device),
        .vector_lanes = has_vectors ? CPU_VECTOR_LANES : 1,
        .scratch_bytes = has_groups ? scratch_for_variables(device, cache) : 0,
        .maps_ranges = cache == OFFLOAD_CACHE_PAGED && !settings->run.check_races,
        .has_probes = device_can(device, LIVE_HOST_MEMORY) && (device->is_gpu || settings->profile),
        .heeds_weights = device_can(device, BLOCK_WEIGHTS),
        .finds_ranges = finds_ranges,
        // The other caches need the scratch-pad.
        .defers_sums = !is_checked && !cache_scratch_bytes(cache),
        .assumptions = assumptions & ~request->ruled_out,
        .float_mode = request->float_mode,
        // A call that the host has been making must not fail once the block has moved.
        .listed_domain = flags & OFFLOAD_LISTED_DOMAIN && !processors_are_automatic(settings),
        .moves_deep_calls = device->is_gpu && processors_are_automatic(settings),
        .is_loop = (flags & OFFLOAD_LOOP) != 0,
        .dimensions = dimensions ? dimensions : 1,
        .check_dma = settings->check_dma,
        .verify = settings->verify,
        .disabled_passes = settings->disabled_passes,
    };
    return (struct recipe){.request = *request, .cache = cache, .options = options};
}

static uint64_t recipe_key(const struct recipe *recipe) {
    const struct build_request *request = &recipe->request;
    const struct launch_shape *shape = &request->shape;
    const struct run_settings *run = &request->settings->run;
    const uint64_t parts[] = {
        request->facts->identity,
        recipe->cache,
        shape->parameter_bytes,
        run->stack_bytes,
        run->disabled,
        run->check_races,
        prelude_key(&request->facts->device, recipe->cache, run),
    };
    uint64_t key = ir_hash(request->closure->hash, parts, sizeof parts);
    key = ir_hash(key, &recipe->options, sizeof recipe->options);
    if (shape->reduction_count > 0)
        key = ir_hash(key, shape->reductions, shape->reduction_count * sizeof *shape->reductions);
    return key;
}

static bool fits_scratch_pad(const struct recipe *recipe, struct failure *failure) {
    uint64_t lines = cache_scratch_bytes(recipe->cache);
    uint64_t room = recipe->request.facts->device.scratch_bytes;
    return lines == 0 || lines + RUNTIME_SCRATCH_BYTES <= room ||
           fail(failure, FAILURE_DECLINED,
                "the %s cache needs %" PRIu64 " bytes of scratch-pad, but the device has %" PRIu64
                "; use paged",
                cache_name(recipe->cache), lines + RUNTIME_SCRATCH_BYTES, room);
}

bool write_recipe(struct recipe *recipe, const struct build_request *request, struct failure *failure) {
    *recipe = choose_options(request);
    recipe->key = recipe_key(recipe);
    return fits_scratch_pad(recipe, failure);
}
