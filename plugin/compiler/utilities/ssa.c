// The construction of Cytron et al., pruned: a phi goes where a store's dominance frontier meets the
// variable's life.
#include "plugin/compiler/utilities/ssa.h"

#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/flow.h"

// The marks hold a variable's number from 1, so that they need no clearing.
struct block_facts {
    ir_block_list frontier;
    uint32_t stores;
    uint32_t is_live_in;
    uint32_t was_reached;
};

struct construction {
    struct ir_function *function;
    struct variable *variables;
    struct block_facts *facts; // by order
    uint32_t *variable_of;     // by the id of an access: its variable's number, else 0
    uint32_t first_phi;        // the id from which values are new
    ir_block_list pending;
};

static void find_frontiers(struct construction *work) {
    IR_FOR_BLOCKS (block, work->function) {
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            for (struct ir_block *up = block->predecessors.items[i]; up != block->dominator;
                 up = up->dominator) {
                ir_block_list *frontier = &work->facts[up->order].frontier;
                if (frontier->count && frontier->items[frontier->count - 1] == block)
                    break;
                LIST_PUSH(work->function->arena, *frontier, block);
            }
        }
    }
}

static void mark_live_in(struct construction *work, struct ir_block *block, uint32_t number) {
    if (work->facts[block->order].is_live_in == number)
        return;
    work->facts[block->order].is_live_in = number;
    LIST_PUSH(work->function->arena, work->pending, block);
}

// Needs the accesses in the order of the text.
static void find_life(struct construction *work, uint32_t number) {
    const ir_value_list *accesses = &work->variables[number - 1].accesses;
    for (uint32_t i = 0; i < accesses->count; i++) {
        struct ir_block *block = accesses->items[i]->block;
        if (accesses->items[i]->opcode == IR_STORE)
            work->facts[block->order].stores = number;
        else if (work->facts[block->order].stores != number)
            mark_live_in(work, block, number);
    }
    while (work->pending.count) {
        const struct ir_block *block = work->pending.items[--work->pending.count];
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            if (work->facts[block->predecessors.items[i]->order].stores != number)
                mark_live_in(work, block->predecessors.items[i], number);
    }
}

static void place_phis(struct construction *work, uint32_t number) {
    const struct variable *variable = &work->variables[number - 1];
    for (uint32_t i = 0; i < variable->accesses.count; i++)
        if (variable->accesses.items[i]->opcode == IR_STORE)
            LIST_PUSH(work->function->arena, work->pending, variable->accesses.items[i]->block);
    while (work->pending.count) {
        const ir_block_list *frontier =
            &work->facts[work->pending.items[--work->pending.count]->order].frontier;
        for (uint32_t i = 0; i < frontier->count; i++) {
            struct block_facts *facts = &work->facts[frontier->items[i]->order];
            if (facts->was_reached == number || facts->is_live_in != number)
                continue;
            facts->was_reached = number;
            struct ir_value *phi = ir_phi(frontier->items[i], variable->type);
            phi->lanes = variable->lanes;
            phi->index = number; // until renaming ends
            LIST_PUSH(work->function->arena, work->pending, frontier->items[i]);
        }
    }
}

// A variable's value in the part of the dominator tree below `block`.
struct definition {
    struct ir_value *value;
    struct ir_block *block;
    struct definition *outer;
};

static struct ir_value *current_value(const struct construction *work, struct definition **current,
                                      uint32_t number, const struct ir_block *block) {
    while (current[number] && !ir_dominates(current[number]->block, block))
        current[number] = current[number]->outer;
    if (current[number])
        return current[number]->value;
    struct ir_value *undefined = ir_undefined(work->function, work->variables[number - 1].type);
    undefined->lanes = work->variables[number - 1].lanes;
    return undefined;
}

static void define(const struct construction *work, struct definition **current, uint32_t number,
                   struct ir_block *block, struct ir_value *value) {
    struct definition definition = {value, block, current[number]};
    current[number] = arena_copy(work->function->arena, &definition, sizeof definition);
}

static void rename_in_block(const struct construction *work, struct definition **current,
                            struct ir_block *block) {
    IR_FOR_INSTRUCTIONS (value, block) {
        uint32_t number = value->id >= work->first_phi ? value->index : work->variable_of[value->id];
        if (!number)
            continue;
        if (value->opcode == IR_LOAD) {
            ir_replace(value, current_value(work, current, number, block));
        } else if (value->opcode == IR_STORE) {
            define(work, current, number, block, value->operands[1]);
            ir_remove(value);
        } else {
            define(work, current, number, block, value);
        }
    }
    for (uint32_t i = 0; i < block->last->block_count; i++) {
        IR_FOR_PHIS (phi, block->last->blocks[i]) {
            bool is_filled = phi->block_count && phi->blocks[phi->block_count - 1] == block;
            if (phi->id >= work->first_phi && !is_filled)
                ir_add_incoming(phi, block, current_value(work, current, phi->index, block));
        }
    }
}

static void number_accesses(struct construction *work, uint32_t count) {
    for (uint32_t number = 1; number <= count; number++) {
        ir_value_list *accesses = &work->variables[number - 1].accesses;
        for (uint32_t i = 0; i < accesses->count; i++)
            work->variable_of[accesses->items[i]->id] = number;
        accesses->count = 0;
    }
    IR_FOR_ALL_INSTRUCTIONS (value, work->function)
        if (work->variable_of[value->id])
            LIST_PUSH(work->function->arena, work->variables[work->variable_of[value->id] - 1].accesses,
                      value);
}

void rewrite_in_ssa_form(struct ir_function *function, struct variable *variables, uint32_t count) {
    struct arena *arena = function->arena;
    uint32_t block_count = function->last->order + 1;
    struct construction work = {
        .function = function, .variables = variables, .first_phi = function->value_count};
    work.facts = ARENA_NEW(arena, struct block_facts, block_count);
    work.variable_of = ARENA_NEW(arena, uint32_t, function->value_count);
    number_accesses(&work, count);
    find_frontiers(&work);
    for (uint32_t number = 1; number <= count; number++) {
        find_life(&work, number);
        place_phis(&work, number);
    }

    struct ir_block **preorder = ARENA_NEW(arena, struct ir_block *, block_count);
    IR_FOR_BLOCKS (block, function)
        preorder[block->tree_position] = block;
    struct definition **current = ARENA_NEW(arena, struct definition *, count + 1);
    for (uint32_t i = 0; i < block_count; i++)
        rename_in_block(&work, current, preorder[i]);
    IR_FOR_BLOCKS (block, function)
        IR_FOR_PHIS (phi, block)
            if (phi->id >= work.first_phi)
                phi->index = 0;
}
