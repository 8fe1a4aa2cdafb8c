// Has the lanes of a warp take a loop's costly branches together.
//
//   loop { cheap; if (found) costly; }   =>   loop { do cheap; while (!found); costly; }
//
// In a search, each lane finds something in a different round, and the rest of its warp idles while it deals
// with that. Here the cheap ways round the loop are copied into an inner loop with one way out, where lanes
// wait for each other. Each lane still runs the same instructions in the same order.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"
#include "plugin/compiler/utilities/demote.h"

// Costs are in instructions.
enum {
    // A way round is cheap up to twice the cheapest, and so much more.
    CHEAP_MARGIN = 100,
    DEAREST_CHEAP_WAY = 2000,
    // The rest of the loop must cost so many times that.
    LEAST_RATIO = 3,
    // With more, as in an interpreter, lanes that have gathered would only part again.
    MOST_COSTLY_BRANCHES = 24,
};

struct gathering {
    struct ir_function *function;
    const uint32_t *function_costs; // by id
    bool is_large;
    struct loops loops;
    // The rest are by block id.
    bool *is_doomed;
    uint32_t *loop_costs; // at a loop's header
    uint32_t *before;     // the cheapest way from the header of the loop at hand, and to its latch
    uint32_t *after;
    const struct loop **cheap_in; // the loop that will have a copy of the block
};

static uint32_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

// The block itself, or the header of the loop directly inside `loop` that it belongs to.
static const struct ir_block *part_of(const struct gathering *work, const struct loop *loop,
                                      const struct ir_block *block) {
    for (const struct loop *inner = work->loops.innermost[block->id]; inner != loop; inner = inner->parent)
        block = inner->header;
    return block;
}

// An inner loop's whole cost is at its header.
static uint32_t block_cost(const struct gathering *work, const struct loop *loop,
                           const struct ir_block *block) {
    if (work->is_doomed[block->id] || part_of(work, loop, block) != block)
        return 0;
    if (work->loops.innermost[block->id] != loop)
        return work->loop_costs[block->id];
    return cost_of_block(block, work->function_costs, work->is_large);
}

static void find_cheapest_ways(const struct gathering *work, const struct loop *loop) {
    const ir_block_list *blocks = &loop->blocks;
    for (uint32_t i = 0; i < blocks->count; i++) {
        const struct ir_block *block = blocks->items[i];
        uint32_t cheapest = block == loop->header ? 0 : PROHIBITIVE;
        for (uint32_t k = 0; k < block->predecessors.count && cheapest; k++)
            if (block->predecessors.items[k]->order < block->order)
                cheapest = least(cheapest, work->before[block->predecessors.items[k]->id]);
        work->before[block->id] = sum_of_costs(cheapest, block_cost(work, loop, block));
    }
    for (uint32_t i = blocks->count; i-- > 0;) {
        const struct ir_block *block = blocks->items[i];
        uint32_t cheapest = block == loop->latch ? 0 : PROHIBITIVE;
        for (uint32_t k = 0; k < block->last->block_count; k++) {
            const struct ir_block *next = block->last->blocks[k];
            if (next->order > block->order && loop_contains(&work->loops, loop, next))
                cheapest = least(cheapest, sum_of_costs(block_cost(work, loop, next), work->after[next->id]));
        }
        work->after[block->id] = cheapest;
    }
}

static bool is_cheap(const struct gathering *work, const struct loop *loop, const struct ir_block *block,
                     uint32_t limit) {
    uint32_t id = part_of(work, loop, block)->id;
    return work->before[id] + work->after[id] <= limit;
}

// Inner loops come first. One that is chosen is never part of a cheap way round another.
static bool choose(const struct gathering *work, const struct loop *loop) {
    find_cheapest_ways(work, loop);
    uint32_t limit = 2 * work->before[loop->latch->id] + CHEAP_MARGIN;
    uint32_t total = 0;
    uint32_t costly = 0;
    uint32_t branches = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct ir_block *block = loop->blocks.items[i];
        uint32_t cost = block_cost(work, loop, block);
        total = sum_of_costs(total, cost);
        if (is_cheap(work, loop, block, limit))
            continue;
        costly = sum_of_costs(costly, cost);
        branches += block != loop->header && is_cheap(work, loop, block->dominator, limit);
    }
    bool is_chosen =
        limit <= DEAREST_CHEAP_WAY && costly >= LEAST_RATIO * limit && branches <= MOST_COSTLY_BRANCHES;
    work->loop_costs[loop->header->id] =
        sum_of_costs(ASSUMED_ROUNDS * total, is_chosen ? DEAREST_CHEAP_WAY : 0);
    for (uint32_t i = 0; i < loop->blocks.count && is_chosen; i++)
        if (is_cheap(work, loop, loop->blocks.items[i], limit))
            work->cheap_in[loop->blocks.items[i]->id] = loop;
    return is_chosen;
}

static bool is_from_cheap_block(const void *work, const struct ir_value *value, const struct ir_block *user) {
    (void)user;
    return ((const struct gathering *)work)->cheap_in[value->block->id];
}

// After this a cheap block's values stay inside it, so it can be copied on its own.
static void demote_cheap_blocks(const struct gathering *work) {
    IR_FOR_BLOCKS (block, work->function) {
        if (!work->cheap_in[block->id])
            continue;
        demote_phis(block);
        for (uint32_t k = 0; k < block->last->block_count; k++)
            demote_phis(block->last->blocks[k]);
    }
    ir_apply_replacements(work->function);
    demote_uses(work->function, is_from_cheap_block, work);
}

static struct ir_block *copy_block(struct ir_block *block, struct ir_value **copies) {
    struct ir_builder at = ir_at_end(ir_add_block(block->function), block->last->location);
    IR_FOR_INSTRUCTIONS (value, block) {
        struct ir_value *copy = copies[value->id] = ir_insert(&at, ir_copy_value(block->function, value));
        for (uint32_t i = 0; i < copy->operand_count; i++)
            if (copy->operands[i]->block == block)
                copy->operands[i] = copies[copy->operands[i]->id];
    }
    return at.block;
}

static bool reads(const struct ir_block *block, const struct ir_value *variable) {
    IR_FOR_INSTRUCTIONS (value, block)
        if (value->opcode == IR_LOAD && value->operands[0] == variable)
            return true;
    return false;
}

// Any way out now seems to lead to any target, so what a target uses would be kept from round to round. The
// header, which is the first of the blocks, reads the variables that do last.
static void end_lives(struct ir_block *header, const ir_block_list *cheap) {
    struct ir_builder at = ir_at_start(header);
    for (uint32_t i = 1; i < cheap->count; i++)
        IR_FOR_INSTRUCTIONS (value, cheap->items[i])
            if (value->opcode == IR_STORE && is_variable(value->operands[0]) &&
                !reads(header, value->operands[0]))
                write_variable(&at, value->operands[0],
                               ir_undefined(header->function, value->operands[1]->type));
}

// Leads to the block of `which` with the target's number, which is its place in `targets`.
static struct ir_block *way_out(struct ir_value *which, ir_block_list *targets, struct ir_block *target) {
    struct ir_block *way = way_to(which, targets->count);
    way->last->location = target->last->location;
    LIST_PUSH(target->function->arena, *targets, target);
    return way;
}

// A zero that the driver cannot see through keeps it from merging the two loops again, and from going
// straight from a way out to its target.
static void add_inner_loop(const struct gathering *work, const struct loop *loop, struct ir_value **values) {
    struct ir_function *function = work->function;
    struct ir_block **copies = ARENA_NEW(function->arena, struct ir_block *, function->block_count);
    ir_block_list cheap = {0};
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct ir_block *block = loop->blocks.items[i];
        if (work->cheap_in[block->id] == loop)
            LIST_PUSH(function->arena, cheap, copies[block->id] = copy_block(block, values));
    }
    end_lives(copies[loop->header->id], &cheap);
    struct ir_builder start = ir_at_end(ir_add_block(function), loop->header->last->location);
    struct ir_builder meeting = ir_at_end(ir_add_block(function), start.location);
    struct ir_value *zero = ir_runtime(&start, RUNTIME_HIDDEN_ZERO, NULL);
    struct ir_value *which = ir_phi(meeting.block, IR_I32);
    ir_jump(&start, copies[loop->header->id]);
    loop->preheader->last->blocks[0] = loop->latch->last->blocks[0] = start.block;

    ir_block_list targets = {0};
    for (uint32_t i = 0; i < cheap.count; i++) {
        struct ir_value *last = cheap.items[i]->last;
        for (struct ir_block **next = last->blocks; next < last->blocks + last->block_count; next++) {
            if (!copies[(*next)->id])
                copies[(*next)->id] = work->is_doomed[(*next)->id] ? *next : way_out(which, &targets, *next);
            *next = copies[(*next)->id];
        }
    }
    switch_by_number(&meeting, ir_binary(&meeting, IR_ADD, which, zero), &targets);
}

// Returns the function's cost.
static uint32_t gather_in(const struct module *module, struct ir_function *function,
                          const uint32_t *function_costs) {
    struct arena *arena = function->arena;
    struct gathering work = {function, function_costs, module->is_large, .loops = find_loops(function)};
    work.is_doomed = find_doomed_blocks(function);
    work.loop_costs = ARENA_NEW(arena, uint32_t, function->block_count);
    work.before = ARENA_NEW(arena, uint32_t, function->block_count);
    work.after = ARENA_NEW(arena, uint32_t, function->block_count);
    work.cheap_in = ARENA_NEW(arena, const struct loop *, function->block_count);
    LIST(struct loop *) chosen = {0};
    for (uint32_t i = 0; i < work.loops.all.count; i++)
        if (choose(&work, work.loops.all.items[i]))
            LIST_PUSH(arena, chosen, work.loops.all.items[i]);
    uint32_t cost = 0;
    IR_FOR_BLOCKS (block, function)
        cost = sum_of_costs(cost, block_cost(&work, NULL, block));
    if (!chosen.count)
        return cost;
    demote_cheap_blocks(&work);
    struct ir_value **values = ARENA_NEW(arena, struct ir_value *, function->value_count);
    for (uint32_t i = 0; i < chosen.count; i++)
        add_inner_loop(&work, chosen.items[i], values);
    promote_variables(function);
    mark_array_phis(function);
    return cost;
}

void gather_lanes(struct module *module) {
    if (!has_uneven_lanes(module))
        return;
    order_functions(module);
    uint32_t *costs = ARENA_NEW(module->arena, uint32_t, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        costs[function->id] = gather_in(module, function, costs);
}
