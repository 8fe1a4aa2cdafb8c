// Flags the accesses that could be of a local, but are unlikely to be, so that a large kernel tests for that
// out of line.
//
// Once a program stores one local's address, `spaces` must allow that any pointer which it loads is one. But
// nearly all that are come from the stack's own address, or from one load of the stack. Needs spaces
// inferred.
#include "plugin/compiler/passes/passes.h"

// `likely` is by value id.
static bool is_likely_local(const bool *likely, const struct ir_value *value) {
    if (value->opcode == IR_LOAD)
        return value->operands[0]->space == IR_LOCAL || value->operands[0]->space == IR_PRIVATE;
    bool is_likely = value->space == IR_LOCAL;
    uint32_t sources = value->opcode == IR_OFFSET ? 1 : value->operand_count;
    for (uint32_t i = 0; i < sources; i++)
        is_likely |= likely[value->operands[i]->id];
    return is_likely && (value->type == IR_PTR || value->type == IR_I64);
}

static void flag_function(struct ir_function *function, bool *const *tables) {
    bool *likely = tables[function->id];
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (!likely[value->id] && value->space != IR_OUTER && is_likely_local(likely, value)) {
                likely[value->id] = true;
                changed = true;
            }
        }
    }
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; i < value->operand_count && value->opcode == IR_INVOKE; i++)
            tables[value->callee->id][value->callee->parameters.items[i]->id] |=
                likely[value->operands[i]->id];
        bool is_access = value->opcode == IR_LOAD || value->opcode == IR_STORE;
        if (is_access && value->operands[0]->space == IR_EITHER && !likely[value->operands[0]->id])
            value->flags |= IR_SELDOM_LOCAL;
    }
}

void flag_seldom_local(struct module *module) {
    if (!module->is_large || !module->options->maps_ranges)
        return;
    bool **tables = ARENA_NEW(module->arena, bool *, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        tables[function->id] = ARENA_NEW(module->arena, bool, function->value_count);
    for (uint32_t id = module->functions.count; id-- > 0;) // callers first
        flag_function(function_at(module, id), tables);
}
