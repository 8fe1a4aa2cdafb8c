#include "plugin/compiler/passes/optimise/warp_costs.h"

enum { ACCESS_COST = 3, CALL_COST = 10, ALLOCATION_COST = 100 };

uint32_t sum_of_costs(uint64_t a, uint64_t b) {
    return a + b < PROHIBITIVE ? a + b : PROHIBITIVE;
}

// A host call is taken to be on a path that is never run. Lanes must come to their own meetings in step.
// A lane of a large kernel seldom has a second iteration in its chunk.
static uint32_t instruction_cost(const struct ir_value *value, const uint32_t *function_costs,
                                 bool is_large) {
    if (is_runtime(value, RUNTIME_NEXT_CHUNK) || is_runtime(value, RUNTIME_MEET_PEERS) ||
        (is_large && is_runtime(value, RUNTIME_SET_ITERATION)))
        return PROHIBITIVE;
    if (is_runtime(value, RUNTIME_HEAP_CALL))
        return ALLOCATION_COST;
    if (value->opcode == IR_INVOKE)
        return CALL_COST + function_costs[value->callee->id];
    if (value->opcode == IR_INTRINSIC || value->opcode == IR_COPY || value->opcode == IR_FILL)
        return CALL_COST;
    return value->opcode == IR_LOAD || value->opcode == IR_STORE ? ACCESS_COST : value->opcode != IR_PHI;
}

uint32_t cost_of_block(const struct ir_block *block, const uint32_t *function_costs, bool is_large) {
    uint32_t cost = 0;
    IR_FOR_INSTRUCTIONS (value, block)
        cost = sum_of_costs(cost, instruction_cost(value, function_costs, is_large));
    return cost;
}

bool has_uneven_lanes(const struct module *module) {
    const struct kernel_traits *traits = &module->kernel->traits;
    return module->options->has_warps && !traits->is_grouped && !traits->is_lookup_free;
}

struct ir_block *way_to(struct ir_value *phi, uint32_t number) {
    struct ir_function *function = phi->block->function;
    struct ir_builder at = ir_at_end(ir_add_block(function), function->location);
    ir_add_incoming(phi, at.block, ir_constant(function, IR_I32, number));
    ir_jump(&at, phi->block);
    return at.block;
}

void switch_by_number(const struct ir_builder *at, struct ir_value *number, const ir_block_list *targets) {
    struct ir_value *choice = ir_switch(at, number, targets->items[0], targets->count - 1);
    for (uint32_t i = 1; i < targets->count; i++) {
        choice->cases[i - 1] = (struct ir_case){i, i};
        choice->blocks[i] = targets->items[i];
    }
}

void mark_array_phis(struct ir_function *function) {
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, function) {
            IR_FOR_PHIS (phi, block) {
                for (uint32_t i = 0; i < phi->operand_count && phi->space != IR_PRIVATE; i++) {
                    changed |= phi->operands[i]->space == IR_PRIVATE;
                    phi->space = phi->operands[i]->space == IR_PRIVATE ? IR_PRIVATE : phi->space;
                }
            }
        }
    }
}
