// Chooses the lanes, chunks and stacks of a run.

#include "libofl/execute/geometry.h"
#include "libofl/abi/layout.h"
#include "libofl/base/sizes.h"
#include "libofl/execute/executor.h"
#include "libofl/kernel/group_size.h"

#include <math.h>

// What a host thread has, and what holds a path tracer 50 bounces deep several times over.
#define GENEROUS_STACK (8 * MIB)
// The lanes' own copies of reduced objects should fit a GPU's last cache, or come close.
#define MOST_BYTES_OF_OBJECTS (64 * MIB)
#define LEAST_STACK (64 * KIB)

enum {
    PROCESSOR_LINE_BYTES = 64,
    // In a chunk. Drawing one takes as long as several rounds of a small kernel.
    MOST_ROUNDS = 16,
    MOST_SMALL_ROUNDS = 64,
    MOST_REDUCED_ROUNDS = 256,
    // Starting a word of a reduced object, and merging it on the host, should be a small part of a chunk's
    // work.
    ITERATIONS_AN_OBJECT_WORD = 32,
    SMALL_OBJECT_WORDS = 8,
    GROUPS_A_UNIT_WITH_ARRAYS = 4,
    LANES_THAT_PUT_OBJECTS = 8192,
    // Lanes that start together touch this much between them, or more, before a slice can end.
    CACHE_BYTES_A_LANE = 512,
};

static uint64_t stack_budget(const struct device *device) {
    uint64_t share = device->is_gpu ? device->memory_bytes / 16 : device->memory_bytes;
    return smaller(share, device->largest_buffer_bytes);
}

static uint64_t lane_stack_bytes(const struct run *run, uint64_t lanes) {
    const struct device *device = run->program->device;
    const struct kernel_traits *traits = &run->program->kernel.traits;
    uint64_t bytes = traits->stack_bytes;
    if (traits->stack_is_unbounded && run->settings->stack_bytes) {
        bytes = larger(bytes, smaller(run->settings->stack_bytes, UINT64_C(1) << 46));
    } else if (traits->stack_is_unbounded) {
        uint64_t share = smaller(stack_budget(device) / 2, device->is_gpu ? 256 * MIB : UINT64_MAX) / lanes;
        // A device's frames may be larger than the host's. Those of a fixed size are counted already.
        uint64_t seen = run->host_stack_bytes > 4 * bytes ? 2 * run->host_stack_bytes : 0;
        bytes += larger(clamp(share, LEAST_STACK, GENEROUS_STACK), seen);
    }
    // A host call's first two operands are read whether or not it has them. Stacks of an odd number of cache
    // lines do not all fall in one set of the processor's cache.
    bytes += OFL_LANE_STATE_BYTES + (run->program->kernel.host_calls.count ? PROCESSOR_LINE_BYTES : 0);
    return (divide_up(bytes, PROCESSOR_LINE_BYTES) | 1) * PROCESSOR_LINE_BYTES;
}

static uint64_t most_lanes(const struct run *run, uint64_t lanes, uint64_t lane_stack_bytes) {
    uint64_t record_bytes = run->program->kernel.traits.saved_words * sizeof(uint64_t);
    lanes = smaller(lanes, stack_budget(run->program->device) / (lane_stack_bytes + record_bytes));
    // The cache holds each lane's thread-local variables, as well as all that they point to.
    uint64_t lasting_bytes = run->program->kernel.traits.lasting_bytes;
    if (lasting_bytes && run->program->device->is_gpu)
        lanes = smaller(lanes, stack_budget(run->program->device) / 16 / lasting_bytes);
    const struct kernel_traits *traits = &run->program->kernel.traits;
    if (traits->lane_object_bytes && run->program->device->is_gpu && !traits->is_grouped)
        lanes = smaller(lanes, MOST_BYTES_OF_OBJECTS / traits->lane_object_bytes);
    if (traits->puts_objects_of_each_lane && traits->lane_object_bytes)
        lanes = smaller(
            lanes, smaller(LANES_THAT_PUT_OBJECTS, MOST_BYTES_OF_OBJECTS / 16 / traits->lane_object_bytes));
    if (cache_kind(run->program->cache)->is_paged && run->settings->cache_bytes)
        lanes = smaller(lanes, run->settings->cache_bytes / CACHE_BYTES_A_LANE);
    return larger(lanes, 1);
}

// Drawing a chunk costs the same whatever its size, and the last one is time that other lanes spend idle. The
// square root of the count keeps both small.
static struct plan plan_single_lanes(const struct run *run, uint64_t count) {
    const struct device *device = run->program->device;
    uint64_t units = larger(device->compute_units, 1);
    // Part of a vector on each core beats whole vectors on a few.
    uint64_t width = clamp(divide_up(count, units), 1, run->program->kernel.traits.vector_lanes);
    uint64_t lanes = smaller(units, divide_up(count, width));
    struct plan plan = {.group_size = 1, .lane_stack_bytes = lane_stack_bytes(run, lanes)};
    plan.groups = most_lanes(run, lanes, plan.lane_stack_bytes);
    uint64_t size = smaller(larger(2 * (uint64_t)sqrt((double)count), count / plan.groups / 64),
                            count / plan.groups / 16);
    plan.chunk_size = round_up(clamp(size, 1, 1 << 16), width);
    return plan;
}

// What a lane may spend in one kernel when nothing is known of its speed.
static uint64_t safe_fuel(const struct device *device) {
    return smaller(most_fuel(device), 1 << 18);
}

// A short loop gets small groups, so that its iterations diverge in warps of their own.
static struct plan plan_groups(const struct run *run, uint64_t count) {
    const struct program *program = run->program;
    const struct kernel_traits *traits = &program->kernel.traits;
    const struct backend_tuning *tuning = &program->device->backend->tuning;
    uint64_t units = program->device->compute_units;
    uint64_t largest = largest_group(program->device, cache_kind(program->cache), traits);
    uint64_t size = largest;
    uint64_t a_scheduler = count / (units * tuning->warps_at_once);
    if (!traits->is_grouped)
        size =
            smaller(size, power_of_two_below(a_scheduler < tuning->warp_lanes ? a_scheduler : count / units));
    // Brief ones hardly diverge, and each group takes time to start and to end. But a reduction must have the
    // groups of its kernel with lookups, which is never brief.
    if (traits->is_brief && !run->reduction_count)
        size = larger(size, smaller(largest, tuning->warp_lanes * tuning->warps_at_once));
    // A group waits for its longest iteration after each chunk.
    if (has_uneven_iterations(traits))
        size = smaller(size, tuning->uneven_group);
    // Warps in different parts of so much code wait for their instructions, so few full ones are quicker.
    if (!traits->is_grouped && traits->is_large && size < tuning->warp_lanes)
        size = clamp(power_of_two_below(count / units), size, smaller(largest, tuning->warp_lanes));
    // A group that has a multiprocessor to itself may as well be large, unless its lanes share a budget.
    if (traits->is_grouped && size == tuning->usual_group && count <= units && !traits->stack_is_unbounded)
        size = tuning->lone_group;
    if (program->executor->largest_group)
        size = smaller(size, power_of_two_below(program->executor->largest_group));
    if (run->layout == LAYOUT_HALF_GROUPS)
        size = divide_up(size, 2);
    uint64_t iterations_a_round = traits->is_grouped ? 1 : size;
    uint64_t groups = units * smaller(tuning->lanes_a_unit / size, tuning->groups_a_unit);
    groups = smaller(groups, divide_up(count, iterations_a_round));

    struct plan plan = {.lane_stack_bytes = lane_stack_bytes(run, groups * size)};
    uint64_t lanes = most_lanes(run, groups * size, plan.lane_stack_bytes);
    plan.group_size = smaller(size, power_of_two_below(lanes));
    plan.groups = lanes / plan.group_size;

    // The host combines a partial result for each chunk, so a reduction wants few.
    iterations_a_round = smaller(iterations_a_round, plan.group_size);
    uint64_t rounds = divide_up(count, plan.groups * iterations_a_round);
    uint64_t most_rounds = traits->size == KERNEL_SMALL ? MOST_SMALL_ROUNDS : MOST_ROUNDS;
    // Where lanes suspend each chunk costs a kernel, so chunks are short only if the run can be cancelled.
    bool draws_seldom = (suspends_lanes(program->device) && run->is_blocking) || run->reduction_count ||
                        run->layout == LAYOUT_ONE_CHUNK ||
                        (traits->is_brief && run->layout != LAYOUT_SHORT_CHUNKS);
    if (draws_seldom)
        rounds = divide_up(rounds, divide_up(rounds, MOST_REDUCED_ROUNDS));
    else
        rounds = clamp(rounds / (run->layout == LAYOUT_SHORT_CHUNKS && !traits->is_brief ? 64 : 8), 1,
                       most_rounds);
    uint64_t round_cost = traits->round_cost + traits->shared_round_cost / plan.group_size;
    if (round_cost)
        rounds = clamp(safe_fuel(program->device) / round_cost, 1, rounds);
    plan.chunk_size = iterations_a_round * (run->settings->cache_bytes ? 1 : rounds);
    return plan;
}

// Each chunk costs a copy of each reduced object, so large ones get few.
static void plan_objects(const struct run *run, uint64_t count, struct plan *plan) {
    const struct kernel_traits *traits = &run->program->kernel.traits;
    uint64_t words =
        (uint64_t)traits->object_words * (traits->puts_objects_of_each_lane ? plan->group_size : 1);
    plan->partial_words = (uint32_t)(run->reduction_count + words);
    uint64_t work = larger(words, traits->lane_object_bytes / sizeof(uint64_t)) * ITERATIONS_AN_OBJECT_WORD;
    if (work <= SMALL_OBJECT_WORDS * ITERATIONS_AN_OBJECT_WORD || run->settings->cache_bytes)
        return;
    if (plan->group_size > 1)
        plan->groups = smaller(plan->groups, run->program->device->compute_units * GROUPS_A_UNIT_WITH_ARRAYS);
    uint64_t even = divide_up(count, plan->groups);
    uint64_t size = plan->group_size > 1 && !traits->is_grouped ? smaller(even, work * plan->group_size)
                                                                : smaller(even, work);
    plan->chunk_size = larger(plan->chunk_size, round_up(size, traits->is_grouped ? 1 : plan->group_size));
}

struct plan plan_run(const struct run *run) {
    uint64_t count = run->end - run->begin;
    bool has_groups = uses_groups(run->program->device, &run->program->kernel.traits);
    struct plan plan = has_groups ? plan_groups(run, count) : plan_single_lanes(run, count);
    plan_objects(run, count, &plan);
    plan.groups = smaller(plan.groups, divide_up(count, plan.chunk_size));
    plan.most_chunks = run->reduction_count ? 1 << 14 : 1 << 30;
    // Lanes that suspend cannot meet to draw their group's next chunk.
    if (suspends_lanes(run->program->device))
        plan.most_chunks = plan.groups;
    return plan;
}

uint32_t distinct_layouts(const struct run *run) {
    struct run other = {.program = run->program,
                        .settings = run->settings,
                        .begin = run->begin,
                        .end = run->end,
                        .reduction_count = run->reduction_count,
                        .is_blocking = run->is_blocking};
    struct plan plans[LAYOUT_COUNT];
    uint32_t layouts = 0;
    for (other.layout = 0; other.layout < LAYOUT_COUNT; other.layout++) {
        const struct plan *plan = &plans[other.layout];
        plans[other.layout] = plan_run(&other);
        const struct plan *same = plans;
        while (same->group_size != plan->group_size || same->chunk_size != plan->chunk_size)
            same++;
        layouts |= (uint32_t)(same == plan) << other.layout;
    }
    return layouts;
}

uint32_t plan_records(const struct plan *plan) {
    return round_up(plan_lanes(plan), OFL_RECORDS_A_ROW);
}

uint64_t plan_record_bytes(const struct plan *plan, const struct kernel_traits *traits) {
    if (!traits->held_words)
        return 0;
    return (uint64_t)plan_records(plan) * traits->saved_words * sizeof(uint64_t) +
           (uint64_t)plan->groups * traits->scratch_bytes;
}
