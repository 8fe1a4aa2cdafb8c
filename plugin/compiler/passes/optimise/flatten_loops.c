// Lets a lane that has finished an inner loop start the next trip of the outer one, without waiting for its
// warp.
//
//   loop { start; do body; while (more); end; }   =>   loop { if (fresh) start; body; if (!more) end; }
//
// A warp then takes as long as the lane with the most trips in all, and not the sum of the most in each inner
// loop. The start and the end may run on every trip, for a few lanes, so they must be cheap beside the body.
// Each lane still runs the same instructions in the same order.
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"
#include "plugin/compiler/utilities/demote.h"

enum {
    LEAST_RATIO = 5,     // of the body's cost to the rest's
    CHEAPEST_BODY = 100, // the tests that are added must not count
};

struct flattening {
    struct ir_function *function;
    struct loops loops;
    // The rest are by block id.
    bool *is_doomed;
    uint32_t *trip_costs;         // at a loop's header, with the loops inside it
    const struct loop **start_of; // the inner loop that the block leads to, if that has been chosen
};

// Returns the function's cost.
static uint32_t find_costs(struct flattening *work, const uint32_t *function_costs) {
    uint32_t total = 0;
    IR_FOR_BLOCKS (block, work->function) {
        uint32_t cost = work->is_doomed[block->id] ? 0 : cost_of_block(block, function_costs, true);
        for (const struct loop *loop = work->loops.innermost[block->id]; loop; loop = loop->parent) {
            work->trip_costs[loop->header->id] = sum_of_costs(work->trip_costs[loop->header->id], cost);
            cost = sum_of_costs((uint64_t)ASSUMED_ROUNDS * cost, 0);
        }
        total = sum_of_costs(total, cost);
    }
    return total;
}

// One that only counts often has the same trips in all lanes, and a driver unrolls it.
static bool is_uneven(const struct flattening *work, const struct loop *loop) {
    struct loop_test test;
    struct induction induction;
    return count_exits(&work->loops, loop, work->is_doomed) > 1 ||
           !find_counting_test(&work->loops, loop, &test, &induction);
}

static bool is_worth_flattening(const struct flattening *work, const struct loop *inner) {
    uint32_t whole = work->trip_costs[inner->parent->header->id];
    uint32_t body = work->trip_costs[inner->header->id];
    return whole < PROHIBITIVE && body >= CHEAPEST_BODY &&
           (whole - ASSUMED_ROUNDS * body) * LEAST_RATIO <= body && is_uneven(work, inner);
}

static void mark_start(const struct flattening *work, const struct loop *inner) {
    ir_block_list pending = {0};
    LIST_PUSH(work->function->arena, pending, inner->preheader);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        if (work->start_of[block->id])
            continue;
        work->start_of[block->id] = inner;
        for (uint32_t i = 0; i < block->predecessors.count && block != inner->parent->header; i++)
            LIST_PUSH(work->function->arena, pending, block->predecessors.items[i]);
    }
}

static bool is_inside_chosen(const struct flattening *work, const struct loop *loop) {
    for (; loop; loop = loop->parent)
        if (work->start_of[loop->header->id])
            return true;
    return false;
}

static bool leaves_start(const struct flattening *work, const struct ir_block *from,
                         const struct ir_block *to) {
    const struct loop *inner = work->start_of[from->id];
    return inner && work->start_of[to->id] != inner && !work->is_doomed[to->id];
}

static bool outlives_start(const void *context, const struct ir_value *value, const struct ir_block *user) {
    const struct flattening *work = context;
    return work->start_of[value->block->id] && work->start_of[value->block->id] != work->start_of[user->id];
}

// The header's phis have become reads of variables. A lane that goes round by `latch` has no use for them,
// but that no longer shows in the flow.
static void end_lives(const struct ir_block *header, const struct ir_block *latch) {
    struct ir_builder at = ir_before(latch->last);
    IR_FOR_INSTRUCTIONS (value, header)
        if (value->opcode == IR_LOAD && is_variable(value->operands[0]))
            write_variable(&at, value->operands[0], ir_undefined(header->function, value->type));
}

static void demote_starts(const struct flattening *work) {
    IR_FOR_BLOCKS (block, work->function) {
        const struct loop *inner = work->start_of[block->id];
        if (inner && block == inner->parent->header)
            demote_phis(block);
        for (uint32_t k = 0; k < block->last->block_count; k++)
            if (leaves_start(work, block, block->last->blocks[k]))
                demote_phis(block->last->blocks[k]);
    }
    ir_apply_replacements(work->function);
    IR_FOR_BLOCKS (block, work->function) {
        const struct loop *inner = work->start_of[block->id];
        if (inner && block == inner->preheader) {
            end_lives(inner->header, inner->parent->latch);
            end_lives(inner->parent->header, inner->latch);
        }
    }
    demoted_list demoted = demote_uses(work->function, outlives_start, work);
    for (const struct demoted_value *each = demoted.items; each < demoted.items + demoted.count; each++) {
        struct ir_builder at = ir_before(work->start_of[each->value->block->id]->parent->latch->last);
        write_variable(&at, each->variable, ir_undefined(work->function, each->value->type));
    }
}

// All ways out of the start lead through one block, where its lanes meet the others.
static struct ir_value *gather_after_start(const struct flattening *work, const struct loop *inner,
                                           struct ir_value *zero) {
    struct ir_builder at = ir_at_end(ir_add_block(work->function), inner->header->last->location);
    struct ir_value *which = ir_phi(at.block, IR_I32);
    ir_block_list targets = {0};
    LIST_PUSH(work->function->arena, targets, inner->header);
    for (uint32_t i = 0; i < inner->parent->blocks.count; i++) {
        const struct ir_block *block = inner->parent->blocks.items[i];
        for (uint32_t k = 0; k < block->last->block_count; k++) {
            struct ir_block **next = &block->last->blocks[k];
            if (!leaves_start(work, block, *next))
                continue;
            if (*next != inner->header)
                LIST_PUSH(work->function->arena, targets, *next);
            *next = way_to(which, *next == inner->header ? 0 : targets.count - 1);
        }
    }
    if (targets.count == 1)
        ir_jump(&at, inner->header);
    else
        switch_by_number(&at, ir_binary(&at, IR_ADD, which, zero), &targets);
    return which;
}

// A zero that the driver cannot see through keeps it from parting the two loops again.
static void flatten(const struct flattening *work, const struct loop *inner) {
    struct ir_function *function = work->function;
    const struct loop *outer = inner->parent;
    struct ir_builder header = ir_at_end(ir_add_block(function), outer->header->last->location);
    struct ir_builder latch = ir_at_end(ir_add_block(function), header.location);
    struct ir_value *is_fresh = ir_phi(header.block, IR_I32);
    struct ir_value *has_ended = ir_phi(latch.block, IR_I32);
    struct ir_value *zero = ir_runtime(&header, RUNTIME_HIDDEN_ZERO, NULL);
    struct ir_value *which = gather_after_start(work, inner, zero);
    ir_branch(&header, ir_compare(&header, IR_NE, is_fresh, zero), outer->header, way_to(which, 0));
    outer->preheader->last->blocks[0] = way_to(is_fresh, 1);
    outer->latch->last->blocks[0] = way_to(has_ended, 1);
    inner->latch->last->blocks[0] = way_to(has_ended, 0);
    ir_add_incoming(is_fresh, latch.block,
                    ir_binary(&latch, IR_ADD, has_ended, ir_runtime(&latch, RUNTIME_HIDDEN_ZERO, NULL)));
    ir_jump(&latch, header.block);
}

// Returns the function's cost.
static uint32_t flatten_in(struct ir_function *function, const uint32_t *function_costs) {
    struct arena *arena = function->arena;
    struct flattening work = {.function = function, .loops = find_loops(function)};
    work.is_doomed = find_doomed_blocks(function);
    work.trip_costs = ARENA_NEW(arena, uint32_t, function->block_count);
    work.start_of = ARENA_NEW(arena, const struct loop *, function->block_count);
    uint32_t cost = find_costs(&work, function_costs);
    LIST(const struct loop *) chosen = {0};
    for (uint32_t i = work.loops.all.count; i-- > 0;) {
        const struct loop *inner = work.loops.all.items[i];
        if (inner->parent && !is_inside_chosen(&work, inner->parent) && is_worth_flattening(&work, inner)) {
            mark_start(&work, inner);
            LIST_PUSH(arena, chosen, inner);
        }
    }
    if (!chosen.count)
        return cost;
    demote_starts(&work);
    for (uint32_t i = 0; i < chosen.count; i++)
        flatten(&work, chosen.items[i]);
    promote_variables(function);
    mark_array_phis(function);
    return cost;
}

void flatten_loops(struct module *module) {
    if (!has_uneven_lanes(module) || !module->options->is_loop)
        return;
    order_functions(module);
    uint32_t *costs = ARENA_NEW(module->arena, uint32_t, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        costs[function->id] = flatten_in(function, costs);
}
