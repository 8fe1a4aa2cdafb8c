// Leads a lane back to its point by way of the branches around it.
//
//   head: if (resumed) goto point;          head:     if (resumed) goto junction;
//         if (c) { point: ... }       =>    junction: if (resumed) goto point;
//   join:                                             if (c) { point: ... }
//                                           join:
//
// A GPU has the lanes of a warp meet again at the join only if all ways to it pass the branch. A *junction*
// is at the end of a block, in the same scope as the points that it leads to.
#include "plugin/compiler/passes/suspend/suspension.h"

struct junction_search {
    struct suspension *plan;
    // By block id: the order of the last block that it dominates directly and where ways meet.
    uint32_t *last_joins;
};

// No lane may jump into an inner loop, so the junction for one of its blocks is before it.
static const struct ir_block *outside_inner_loops(const struct loops *loops, const struct loop *own,
                                                  const struct ir_block *block) {
    for (const struct loop *loop = loops->innermost[block->id]; loop != own; loop = loop->parent)
        block = loop->preheader;
    return block;
}

// The last on the way from the scope's head to the block, or null. Notes the ones before it too.
static const struct ir_block *find_junction(const struct junction_search *search, struct resume_scope *scope,
                                            const struct ir_block *block) {
    struct suspension *plan = search->plan;
    const struct ir_block *head = scope->loop ? scope->loop->header : block->function->first;
    while (block != head && search->last_joins[block->dominator->id] <= block->order)
        block = block->dominator;
    const struct ir_block *junction =
        block == head ? head : outside_inner_loops(&plan->loops, scope->loop, block->dominator);
    if (junction == head)
        return NULL;
    if (!plan->is_junction[junction->id]) {
        plan->is_junction[junction->id] = true;
        plan->earlier_junctions[junction->id] = find_junction(search, scope, junction);
        LIST_PUSH(junction->function->arena, scope->junctions, junction);
    }
    return junction;
}

void place_junctions(struct suspension *plan, const struct ir_function *function) {
    struct junction_search search = {plan, ARENA_NEW(function->arena, uint32_t, function->block_count)};
    plan->is_junction = ARENA_NEW(function->arena, bool, function->block_count);
    plan->earlier_junctions = ARENA_NEW(function->arena, const struct ir_block *, function->block_count);
    IR_FOR_BLOCKS (block, function)
        if (block->predecessors.count > 1)
            search.last_joins[block->dominator->id] = block->order;
    for (uint32_t i = 0; i < plan->scopes.items[0]->points.count; i++) {
        struct resume_point *point = plan->scopes.items[0]->points.items[i];
        struct resume_scope *scope = point->place == RESUME_AT_HEADER ? point->scope->parent : point->scope;
        point->junction = find_junction(&search, scope, point->instruction->block);
    }
}
