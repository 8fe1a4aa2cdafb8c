// Leads a lane that has stopped out of its function by way of the joins around it.
//
//   if (c) { if (missed) goto leave; ... }        if (c) { if (missed) goto join; ... }
//   join: ...                                =>   join: if (leaving) goto leave; ...
//
// A GPU has the lanes of a warp meet again at a join only if all ways from the branch pass it. Each step out
// goes to a later join in the same loop, or leaves that loop.
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/suspend/suspension.h"

struct way_search {
    const struct module *module;
    struct suspension *plan;
    const bool *is_doomed;
    ir_block_list *joins; // by block id: those that it dominates directly, in order
    const struct liveness *liveness;
};

// The arm for a lookup that has failed is so short that a driver copes with a way out of it.
static bool is_join(const struct way_search *search, const struct ir_block *block) {
    const struct loop *loop = search->plan->loops.innermost[block->id];
    if (block->predecessors.count < 2 || search->is_doomed[block->id] || (loop && loop->header == block))
        return false;
    const struct ir_value *branch = block->dominator->last;
    return branch->opcode != IR_BRANCH || !is_runtime(branch->operands[0], RUNTIME_HAS_MISSED);
}

// The first step after `place` in the loop, for a lane that has passed the branch of `above`. The ways of the
// blocks up to that are known.
static struct way_out way_below(const struct way_search *search, const struct ir_block *above,
                                const struct ir_block *place) {
    const struct suspension *plan = search->plan;
    const struct loop *loop = plan->loops.innermost[place->id];
    for (; above; above = above->dominator) {
        const ir_block_list *joins = &search->joins[above->id];
        for (uint32_t i = 0; i < joins->count; i++)
            if (plan->loops.innermost[joins->items[i]->id] == loop && joins->items[i]->order > place->order)
                return (struct way_out){loop, joins->items[i]};
        const struct way_out *known = &plan->ways_out[above->id];
        if (known->loop == loop && (!known->join || known->join->order > place->order))
            return *known;
    }
    return (struct way_out){.loop = loop};
}

static bool only_fails(const struct module *module, const struct ir_block *block) {
    IR_FOR_INSTRUCTIONS (value, block)
        if (can_stop_at(module, value) != (value == block->last))
            return false;
    return block->predecessors.count == 1;
}

// A failure is in no loop, since it never goes round. But it has nothing to save, so it can leave as if from
// its branch.
static struct way_out find_way(const struct way_search *search, const struct ir_block *block) {
    const struct loop *loop = search->plan->loops.innermost[block->id];
    if (loop && loop->header == block)
        return (struct way_out){.loop = loop};
    return way_below(search, block->dominator, only_fails(search->module, block) ? block->dominator : block);
}

// Where its exits have all come together.
static void find_loop_ends(const struct way_search *search, const struct ir_function *function) {
    const struct suspension *plan = search->plan;
    IR_FOR_BLOCKS (block, function) {
        const struct loop *left = block->dominator ? plan->loops.innermost[block->dominator->id] : NULL;
        while (left && left->parent != plan->loops.innermost[block->id])
            left = left->parent;
        if (left && !search->is_doomed[block->id] && !loop_contains(&plan->loops, left, block))
            plan->loop_ends[left->header->id] = block;
    }
}

struct way_out way_after(const struct suspension *plan, const struct loop *loop) {
    const struct ir_block *end = plan->loop_ends[loop->header->id];
    return end ? (struct way_out){loop->parent, end} : plan->ways_out[loop->preheader->id];
}

static void use_way(struct way_search *search, struct way_out way, enum way_use use) {
    struct suspension *plan = search->plan;
    while (way.join || way.loop) {
        const struct ir_block *block = way.join ? way.join : way.loop->header;
        enum way_use earlier = plan->way_uses[block->id];
        if (earlier >= use)
            return;
        plan->way_uses[block->id] = use;
        const struct ir_block *end = way.join || earlier ? NULL : plan->loop_ends[block->id];
        const ir_value_list *live = end ? &search->liveness->live_in[end->id] : &(ir_value_list){0};
        for (uint32_t i = 0; i < live->count; i++)
            if (loop_contains(&plan->loops, way.loop, live->items[i]->block))
                LIST_PUSH(block->function->arena, plan->passed_over_at_end[block->id], live->items[i]);
        way = way.join ? plan->ways_out[block->id] : way_after(plan, way.loop);
    }
}

// `tests` has, by value id, a block that ends in a branch on that lookup's failure.
static enum way_use use_from(const struct ir_block *block, const struct ir_block **tests) {
    const struct ir_block *before = block->predecessors.count == 1 ? block->predecessors.items[0] : NULL;
    if (!before || before->last->opcode != IR_BRANCH || before->last->blocks[0] != block ||
        !is_runtime(before->last->operands[0], RUNTIME_HAS_MISSED))
        return WAY_OF_ALL;
    const struct ir_block **test = &tests[before->last->operands[0]->id];
    if (*test && ir_dominates(*test, before))
        return WAY_OF_SLOW_WAYS;
    *test = before;
    return WAY_OF_ALL;
}

bool leaves_by_joins(const struct module *module) {
    return module->options->suspends && has_uneven_lanes(module);
}

bool can_stop_at(const struct module *module, const struct ir_value *instruction) {
    if (ir_is_terminator(instruction))
        return !instruction->block_count && instruction->opcode != IR_RETURN;
    return suspension_effects(module, instruction) & (EFFECT_SUSPENDS | EFFECT_RELEASES);
}

void plan_ways_out(const struct module *module, struct ir_function *function,
                   const struct liveness *liveness) {
    struct suspension *plan = &module->suspensions[function->id];
    struct arena *arena = module->arena;
    plan->ways_out = ARENA_NEW(arena, struct way_out, function->block_count);
    plan->loop_ends = ARENA_NEW(arena, const struct ir_block *, function->block_count);
    plan->way_uses = ARENA_NEW(arena, enum way_use, function->block_count);
    plan->passed_over_at_end = ARENA_NEW(arena, ir_value_list, function->block_count);
    struct way_search search = {module, plan, find_doomed_blocks(function),
                                ARENA_NEW(arena, ir_block_list, function->block_count), liveness};
    if (leaves_by_joins(module)) {
        IR_FOR_BLOCKS (block, function)
            if (is_join(&search, block))
                LIST_PUSH(arena, search.joins[block->dominator->id], block);
        find_loop_ends(&search, function);
    }
    IR_FOR_BLOCKS (block, function)
        plan->ways_out[block->id] = find_way(&search, block);
    const struct ir_block **tests = ARENA_NEW(arena, const struct ir_block *, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        enum way_use use = use_from(block, tests);
        IR_FOR_INSTRUCTIONS (value, block)
            if (plan->trip_costs[block->id] || can_stop_at(module, value))
                use_way(&search, plan->ways_out[block->id], use);
    }
}
