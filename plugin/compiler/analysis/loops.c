#include "plugin/compiler/analysis/loops.h"

#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/flow.h"

// The predecessors that the block dominates, or else the others.
static ir_block_list predecessors_of_kind(struct ir_block *block, bool dominated) {
    ir_block_list found = {0};
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        struct ir_block *predecessor = block->predecessors.items[i];
        if (ir_dominates(block, predecessor) == dominated)
            LIST_PUSH(block->function->arena, found, predecessor);
    }
    return found;
}

// Leads the edges from `sources` to `target` through one block that ends with a jump.
static void funnel_edges(ir_block_list sources, struct ir_block *target) {
    if (sources.count == 1) {
        if (sources.items[0]->last->opcode != IR_JUMP)
            ir_split_edge(sources.items[0], target);
        return;
    }
    struct ir_block *funnel = ir_add_block(target->function);
    struct ir_builder at = ir_at_end(funnel, target->last->location);
    ir_jump(&at, target);
    IR_FOR_PHIS (phi, target) {
        struct ir_value *merged = ir_phi(funnel, phi->type);
        merged->lanes = phi->lanes;
        for (uint32_t i = 0; i < sources.count; i++)
            ir_add_incoming(merged, sources.items[i], ir_incoming(phi, sources.items[i]));
        ir_add_incoming(phi, funnel, merged);
    }
    for (uint32_t i = 0; i < sources.count; i++) {
        struct ir_value *terminator = sources.items[i]->last;
        ir_forget_predecessor(target, sources.items[i]);
        for (uint32_t k = 0; k < terminator->block_count; k++)
            if (terminator->blocks[k] == target)
                terminator->blocks[k] = funnel;
    }
}

static void add_preheaders_and_latches(struct ir_function *function) {
    ir_analyse_flow(function);
    for (struct ir_block *block = function->last; block; block = block->previous) {
        ir_block_list inside = predecessors_of_kind(block, true);
        if (!inside.count)
            continue;
        funnel_edges(predecessors_of_kind(block, false), block);
        funnel_edges(inside, block);
    }
    ir_analyse_flow(function);
}

// Walks back from the latch. The loops inside have been found, and are passed over whole.
static void claim_blocks(struct loops *loops, struct loop *loop) {
    struct arena *arena = loop->header->function->arena;
    ir_block_list pending = {0};
    loops->innermost[loop->header->id] = loop;
    LIST_PUSH(arena, pending, loop->latch);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        struct loop *outermost = loops->innermost[block->id];
        while (outermost && outermost->parent)
            outermost = outermost->parent;
        if (!outermost) {
            loops->innermost[block->id] = loop;
            for (uint32_t i = 0; i < block->predecessors.count; i++)
                LIST_PUSH(arena, pending, block->predecessors.items[i]);
        } else if (outermost != loop) {
            outermost->parent = loop;
            LIST_PUSH(arena, pending, outermost->preheader);
        }
    }
}

static bool is_second_way_into_cycle(const struct ir_block *block) {
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const struct ir_block *predecessor = block->predecessors.items[i];
        if (predecessor->order > block->order && !ir_dominates(block, predecessor))
            return true;
    }
    return false;
}

struct loops find_loops(struct ir_function *function) {
    struct arena *arena = function->arena;
    add_preheaders_and_latches(function);
    struct loops loops = {.innermost = ARENA_NEW(arena, struct loop *, function->block_count)};
    for (struct ir_block *block = function->last; block; block = block->previous) {
        loops.is_irreducible |= is_second_way_into_cycle(block);
        ir_block_list inside = predecessors_of_kind(block, true);
        if (!inside.count)
            continue;
        struct loop *loop = ARENA_NEW(arena, struct loop, 1);
        *loop = (struct loop){.preheader = block->dominator, .header = block, .latch = inside.items[0]};
        claim_blocks(&loops, loop);
        LIST_PUSH(arena, loops.all, loop);
    }
    IR_FOR_BLOCKS (block, function)
        for (struct loop *loop = loops.innermost[block->id]; loop; loop = loop->parent)
            LIST_PUSH(arena, loop->blocks, block);
    return loops;
}

bool loop_is_within(const struct loop *inner, const struct loop *outer) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

bool loop_contains(const struct loops *loops, const struct loop *loop, const struct ir_block *block) {
    return loop_is_within(loops->innermost[block->id], loop);
}

bool *find_doomed_blocks(const struct ir_function *function) {
    bool *is_doomed = ARENA_NEW(function->arena, bool, function->block_count);
    ir_block_list pending = {0};
    IR_FOR_BLOCKS (block, function) {
        is_doomed[block->id] = true;
        if (block->last->opcode == IR_RETURN)
            LIST_PUSH(function->arena, pending, block);
    }
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        if (!is_doomed[block->id])
            continue;
        is_doomed[block->id] = false;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            LIST_PUSH(function->arena, pending, block->predecessors.items[i]);
    }
    return is_doomed;
}

uint32_t count_exits(const struct loops *loops, const struct loop *loop, const bool *is_doomed) {
    uint32_t exits = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct ir_value *end = loop->blocks.items[i]->last;
        for (uint32_t k = 0; k < end->block_count; k++)
            exits += !loop_contains(loops, loop, end->blocks[k]) && !is_doomed[end->blocks[k]->id];
    }
    return exits;
}

bool is_straight(const struct loop *loop) {
    uint32_t branches = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        branches += loop->blocks.items[i]->last->block_count > 1;
    return branches == 1;
}
