// Brings a body's control flow into the one form that the schedule understands.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/body.h"
#include "plugin/compiler/utilities/demote.h"

static struct ir_value *is_in_case(const struct ir_builder *at, struct ir_value *value,
                                   struct ir_case range) {
    struct ir_function *function = at->block->function;
    if (range.low == range.high)
        return ir_compare(at, IR_EQ, value, ir_constant(function, value->type, range.low));
    return ir_compare(at, IR_ULE, ir_binary_constant(at, IR_SUB, value, range.low),
                      ir_constant(function, value->type, range.high - range.low));
}

static void lower_switch(struct ir_value *choice) {
    struct ir_builder at = ir_at_end(choice->block, choice->location);
    for (uint32_t i = 0; i < choice->block_count; i++)
        demote_phis(choice->blocks[i]);
    ir_remove(choice);
    for (uint32_t i = 1; i < choice->block_count; i++) {
        struct ir_block *next = ir_add_block(at.block->function);
        ir_branch(&at, is_in_case(&at, choice->operands[0], choice->cases[i - 1]), choice->blocks[i], next);
        at.block = next;
    }
    ir_jump(&at, choice->blocks[0]);
}

static bool is_impossible(const struct ir_block *block) {
    return block->first->opcode == IR_UNREACHABLE;
}

static void drop_impossible_edges(struct ir_function *body) {
    IR_FOR_BLOCKS (block, body) {
        struct ir_value *end = block->last;
        if (end->opcode == IR_BRANCH && (is_impossible(end->blocks[0]) || is_impossible(end->blocks[1])))
            end->operands[0] = ir_constant(body, IR_I1, is_impossible(end->blocks[1]));
    }
}

// The body has one return already, but its block must be empty.
static void isolate_return(struct ir_function *body) {
    ir_value_list returns = ir_collect(body, IR_RETURN);
    for (uint32_t i = 0; i < returns.count; i++) {
        struct ir_builder at = ir_at_end(returns.items[i]->block, returns.items[i]->location);
        ir_jump(&at, ir_split_block(returns.items[i]));
    }
}

static void split_leaving_edges(struct ir_function *body) {
    struct loops loops = find_loops(body);
    const bool *is_doomed = find_doomed_blocks(body);
    for (struct ir_block *block = body->last; block; block = block->previous) {
        for (uint32_t i = 0; i < block->last->block_count && !is_doomed[block->id]; i++) {
            struct ir_block *target = block->last->blocks[i];
            if (is_doomed[target->id] || !loop_contains(&loops, loops.innermost[block->id], target))
                ir_split_edge(block, target);
        }
    }
}

static bool leaves_its_loop(const void *context, const struct ir_value *value, const struct ir_block *user) {
    const struct loops *loops = context;
    return !loop_contains(loops, loops->innermost[value->block->id], user);
}

// Lanes leave a loop at different times, each with the value that it had then.
static void add_exit_phis(struct ir_function *body) {
    struct loops loops = find_loops(body);
    demoted_list demoted = demote_uses(body, leaves_its_loop, &loops);
    IR_FOR_BLOCKS (exit, body) {
        struct ir_block *from = exit->predecessors.count == 1 ? exit->predecessors.items[0] : NULL;
        if (!from || loop_contains(&loops, loops.innermost[from->id], exit))
            continue;
        for (uint32_t i = 0; i < demoted.count; i++) {
            const struct ir_value *value = demoted.items[i].value;
            if (!ir_dominates(value->block, from))
                continue;
            struct ir_builder before = ir_before(from->last);
            struct ir_value *phi = ir_phi(exit, value->type);
            ir_add_incoming(phi, from, read_variable(&before, demoted.items[i].variable, value->type));
            struct ir_builder after = ir_at_start(exit);
            write_variable(&after, demoted.items[i].variable, phi);
        }
    }
    promote_variables(body);
}

void normalise_flow(struct ir_function *body) {
    ir_value_list switches = ir_collect(body, IR_SWITCH);
    for (uint32_t i = 0; i < switches.count; i++)
        lower_switch(switches.items[i]);
    promote_variables(body);
    drop_impossible_edges(body);
    simplify(body);
    isolate_return(body);
    split_leaving_edges(body);
    add_exit_phis(body);
}
