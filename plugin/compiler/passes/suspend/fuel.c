// Gives each loop of a function a cost, about its count of instructions, which a lane pays from its fuel at
// each trip. A lane with none left suspends, so no kernel runs for long. A brief loop, whose few trips are
// known, is paid for by the code around it, and the driver can still unroll it.
//
// If nothing else in a kernel could suspend a lane, its loop over iterations is free, and so are a group's
// shared loops whose counts are known. The host gives each lane few enough iterations.
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/passes/suspend/suspension.h"

#include <string.h>

enum { LARGEST_BRIEF_LOOP = 8192, INTRINSIC_COST = 8 };
// Even a group of one lane is soon done with this.
enum { LARGEST_SHARED_WORK = 1 << 21 };

static uint32_t limited(uint64_t cost, uint32_t most) {
    return cost < most ? (uint32_t)cost : most;
}

static uint64_t block_cost(const struct module *module, const struct ir_block *block) {
    uint64_t cost = 0;
    IR_FOR_INSTRUCTIONS (value, block)
        cost += value->opcode == IR_INVOKE      ? 1 + module->suspensions[value->callee->id].cost
                : value->opcode == IR_INTRINSIC ? INTRINSIC_COST
                                                : 1;
    return cost;
}

static bool is_small_constant(const struct ir_value *value) {
    return value->opcode == IR_CONSTANT && value->bits[0] <= INT16_MAX;
}

// An upper bound, or 0 if the test gives none.
static uint64_t trips_by_test(const struct loops *loops, const struct loop *loop, struct loop_test test) {
    bool counts_up = test.predicate == IR_SLT || test.predicate == IR_ULT || test.predicate == IR_SLE ||
                     test.predicate == IR_ULE || test.predicate == IR_NE;
    IR_FOR_PHIS (phi, loop->header) {
        struct induction counter;
        if (!counts_up || ir_type_bits(phi->type) < 32 || !read_induction(loops, loop, phi, &counter) ||
            (test.counter != phi && test.counter != counter.next) || counter.next->opcode != IR_ADD ||
            !is_small_constant(counter.start) || !is_small_constant(counter.step) ||
            !is_small_constant(test.bound))
            continue;
        uint64_t step = counter.step->bits[0];
        uint64_t distance = test.bound->bits[0] - counter.start->bits[0];
        if (step && counter.start->bits[0] < test.bound->bits[0] &&
            (test.predicate != IR_NE || distance % step == 0))
            return distance / step + 1;
    }
    return 0;
}

static uint64_t known_trips(const struct loops *loops, const struct loop *loop) {
    uint64_t trips = 0;
    for (uint32_t i = 0; i < loop->blocks.count && !trips; i++) {
        struct loop_test test;
        if (read_test(loops, loop, loop->blocks.items[i], &test))
            trips = trips_by_test(loops, loop, test);
    }
    return trips;
}

static bool may_suspend(const struct module *module, const struct suspension *plan, const struct loop *loop) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        if (plan->trip_costs[loop->blocks.items[i]->id])
            return true;
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i])
            if (suspension_effects(module, value) & EFFECT_SUSPENDS)
                return true;
    }
    return false;
}

static bool is_fixed_address(const struct loops *loops, const struct loop *loop,
                             const struct ir_value *address) {
    while (address->opcode == IR_OFFSET && address->operands[1]->opcode == IR_CONSTANT)
        address = address->operands[0];
    return !address->block || !loop_contains(loops, loop, address->block);
}

// Whether it looks at one shared word again and again, and stores nothing else. What it waits for may be a
// lane that has suspended.
static bool polls(const struct module *module, const struct loops *loops, const struct loop *loop) {
    bool looks = false;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            uint32_t effects = suspension_effects(module, value);
            bool is_exchange = value->opcode == IR_COMPARE_EXCHANGE ||
                               (value->opcode == IR_ATOMIC_UPDATE &&
                                (value->index == IR_UPDATE_EXCHANGE || value->index == IR_UPDATE_OR));
            if (is_exchange || (value->opcode == IR_LOAD && effects & EFFECT_RESUMES))
                looks |= is_fixed_address(loops, loop, value->operands[0]);
            else if (effects & EFFECT_PUBLISHES || is_runtime(value, RUNTIME_SET_ITERATION))
                return false;
        }
    }
    return looks;
}

// Whether it is one of the kernel's own loops, and none of the program's.
static bool begins_iterations(const struct loop *loop) {
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i])
            if (is_runtime(value, RUNTIME_SET_ITERATION))
                return true;
    return false;
}

static bool is_group_size(const struct ir_value *value) {
    return is_runtime(value->opcode == IR_TRUNC ? value->operands[0] : value, RUNTIME_GROUP_SIZE);
}

// Takes each addition of the group's size off the value, and counts them.
static const struct ir_value *without_group_sizes(const struct ir_value *value, uint32_t *count) {
    for (*count = 0; value->opcode == IR_ADD && is_group_size(value->operands[1]); ++*count)
        value = value->operands[0];
    return value;
}

// For a loop that a group's lanes share: at most how many trips they pass between them. 0 if that is unknown.
static uint64_t shared_trips(const struct loops *loops, const struct loop *loop) {
    struct loop_test test;
    if (!read_test(loops, loop, loop->header, &test) || test.predicate != IR_ULT ||
        test.bound->opcode != IR_CONSTANT || test.bound->bits[0] > LARGEST_SHARED_WORK)
        return 0;
    uint32_t steps;
    const struct ir_value *phi = without_group_sizes(test.counter, &steps);
    bool counts = phi->opcode == IR_PHI && phi->block == loop->header &&
                  without_group_sizes(ir_incoming(phi, loop->latch), &steps) == phi && steps;
    return counts ? test.bound->bits[0] / steps + 1 : 0;
}

// Sets the kernel's costs of a round, if they have a bound. `costs` are those of trips.
static bool price_round(const struct module *module, const struct suspension *plan, const uint64_t *costs) {
    struct kernel_traits *traits = &module->kernel->traits;
    // The size of a chunk follows from that of its reduced objects.
    if (traits->object_words || traits->lane_object_bytes ||
        (traits->is_grouped && module->options->cuts_loops))
        return false;
    IR_FOR_ALL_INSTRUCTIONS (value, module->root)
        if (suspension_effects(module, value) & (EFFECT_MISSES | EFFECT_RESUMES))
            return false;
    uint64_t own = 1;
    uint64_t shared = 0;
    for (uint32_t i = 0; i < plan->loops.all.count; i++) {
        const struct loop *loop = plan->loops.all.items[i];
        if (!plan->trip_costs[loop->header->id])
            continue;
        bool is_outermost = !loop->parent || begins_iterations(loop->parent);
        uint64_t trips = is_outermost ? shared_trips(&plan->loops, loop) : 0;
        own += costs[loop->header->id];
        shared += trips * costs[loop->header->id];
        if (!(trips || begins_iterations(loop)) || own > LARGEST_BRIEF_LOOP || shared > LARGEST_SHARED_WORK)
            return false;
    }
    traits->round_cost = (uint32_t)own;
    traits->shared_round_cost = (uint32_t)shared;
    return true;
}

void price_loops(const struct module *module, struct ir_function *function) {
    struct suspension *plan = &module->suspensions[function->id];
    const struct loops *loops = &plan->loops;
    plan->trip_costs = ARENA_NEW(module->arena, uint32_t, function->block_count);
    plan->is_polling = ARENA_NEW(module->arena, bool, function->block_count);

    // By the id of a header, or of the entry: what one trip costs, with the brief loops inside it.
    uint64_t *costs = ARENA_NEW(module->arena, uint64_t, function->block_count);
    IR_FOR_BLOCKS (block, function) {
        const struct loop *loop = loops->innermost[block->id];
        costs[(loop ? loop->header : function->first)->id] += block_cost(module, block);
    }
    for (uint32_t i = 0; i < loops->all.count; i++) {
        const struct loop *loop = loops->all.items[i];
        uint64_t whole = costs[loop->header->id] * known_trips(loops, loop);
        if (whole && whole <= LARGEST_BRIEF_LOOP && !may_suspend(module, plan, loop)) {
            costs[(loop->parent ? loop->parent->header : function->first)->id] += whole;
            continue;
        }
        plan->trip_costs[loop->header->id] = limited(costs[loop->header->id], KERNEL_DEAREST_TRIP);
        plan->is_polling[loop->latch->id] = polls(module, loops, loop);
    }
    plan->cost = limited(costs[function->first->id], KERNEL_DEAREST_TRIP);
    // The loops around a barrier keep their points.
    if (function == module->root && price_round(module, plan, costs) && !module->kernel->traits.is_grouped)
        memset(plan->trip_costs, 0, function->block_count * sizeof *plan->trip_costs);
}
