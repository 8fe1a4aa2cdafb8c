// Gives each cycle one way in, which makes it a loop. Gotos and the removal of recursion leave others, and
// the compilers of some GPUs get those wrong. The rest find no place in them for a warp's lanes to meet.
//
//   a: ... jump to b          head: %which = phi; branch to a or b
//   b: ... jump to a    =>    a:    ... jump to head
//                             b:    ... jump to head
//
// The phis of the old ways in move to the head.
#include "plugin/compiler/passes/passes.h"

// The target of a backward edge that does not dominate its source, or null.
static struct ir_block *find_second_way_in(const struct ir_function *function) {
    IR_FOR_BLOCKS (block, function)
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            if (block->predecessors.items[i]->order > block->order &&
                !ir_dominates(block, block->predecessors.items[i]))
                return block;
    return NULL;
}

// By block id: those that can be reached from `start`, forwards or backwards, while staying below its
// dominator.
static bool *find_reached(struct ir_block *start, bool is_forwards) {
    struct arena *arena = start->function->arena;
    bool *is_reached = ARENA_NEW(arena, bool, start->function->block_count);
    ir_block_list pending = {0};
    LIST_PUSH(arena, pending, start);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        if (is_reached[block->id] || block == start->dominator || !ir_dominates(start->dominator, block))
            continue;
        is_reached[block->id] = true;
        uint32_t count = is_forwards ? block->last->block_count : block->predecessors.count;
        for (uint32_t i = 0; i < count; i++)
            LIST_PUSH(arena, pending, is_forwards ? block->last->blocks[i] : block->predecessors.items[i]);
    }
    return is_reached;
}

// Of the largest cycle through `start` that does not pass its dominator.
static ir_block_list find_ways_in(struct ir_block *start) {
    const bool *is_after = find_reached(start, true);
    const bool *is_before = find_reached(start, false);
    ir_block_list ways = {0};
    IR_FOR_BLOCKS (block, start->function) {
        bool is_entered = false;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            is_entered |=
                !is_after[block->predecessors.items[i]->id] || !is_before[block->predecessors.items[i]->id];
        if (is_entered && is_after[block->id] && is_before[block->id])
            LIST_PUSH(start->function->arena, ways, block);
    }
    return ways;
}

// An edge to one of the ways in, which has a block to itself.
struct arrival {
    struct ir_block *from;
    uint32_t way;
};

static void add_head(struct ir_function *function, struct ir_block *way_in) {
    ir_block_list ways = find_ways_in(way_in);
    LIST(struct arrival) arrivals = {0};
    for (uint32_t way = 0; way < ways.count; way++) {
        struct ir_block *block = ways.items[way];
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            LIST_PUSH(function->arena, arrivals,
                      ((struct arrival){ir_split_edge(block->predecessors.items[i], block), way}));
    }
    struct ir_builder at = ir_at_end(ir_add_block(function), way_in->last->location);
    struct ir_value *which = ir_phi(at.block, IR_I32);
    for (const struct arrival *arrival = arrivals.items; arrival < arrivals.items + arrivals.count;
         arrival++) {
        ir_add_incoming(which, arrival->from, ir_constant(function, IR_I32, arrival->way));
        arrival->from->last->blocks[0] = at.block;
    }
    for (uint32_t way = 0; way < ways.count; way++) {
        IR_FOR_PHIS (phi, ways.items[way]) {
            struct ir_value *moved = ir_phi(at.block, phi->type);
            moved->space = phi->space;
            for (const struct arrival *arrival = arrivals.items; arrival < arrivals.items + arrivals.count;
                 arrival++)
                ir_add_incoming(moved, arrival->from,
                                arrival->way == way ? ir_incoming(phi, arrival->from)
                                                    : ir_undefined(function, phi->type));
            ir_replace(phi, moved);
        }
    }
    for (uint32_t way = 0; way < ways.count; way++) {
        if (ways.items[way] == way_in)
            continue;
        struct ir_builder chosen =
            branch_off_if(&at, ir_compare(&at, IR_EQ, which, ir_constant(function, IR_I32, way)));
        ir_jump(&chosen, ways.items[way]);
    }
    ir_jump(&at, way_in);
    ir_apply_replacements(function);
}

void make_flow_reducible(struct module *module) {
    if (!module->options->suspends && !module->options->has_warps)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        for (;;) {
            ir_analyse_flow(function);
            struct ir_block *way_in = find_second_way_in(function);
            if (!way_in)
                break;
            add_head(function, way_in);
        }
    }
}
