// Lists the statements that no device can run and that the block cannot avoid, each with the shortest chain
// of direct calls that leads to it. untranslated.c deals with those that a test may avoid.
#include "plugin/compiler/passes/link/link.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

static struct ir_value *constant_result(struct ir_function *function) {
    struct ir_value *result = NULL;
    IR_FOR_BLOCKS (block, function) {
        if (block->last->opcode != IR_RETURN || !block->last->operand_count)
            continue;
        struct ir_value *value = block->last->operands[0];
        if (value->opcode != IR_CONSTANT || (result && result != value))
            return NULL;
        result = value;
    }
    return result;
}

void fold_constant_results(struct module *module) {
    order_functions(module);
    struct ir_value **results = ARENA_NEW(module->arena, struct ir_value *, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            for (uint32_t i = 0; i < value->operand_count; i++)
                if (value->operands[i]->opcode == IR_INVOKE && results[value->operands[i]->callee->id])
                    value->operands[i] = ir_copy_value(function, results[value->operands[i]->callee->id]);
        optimise(function);
        results[function->id] = constant_result(function);
    }
}

static void add_chain(struct module *module, struct ir_value *const *reached_by,
                      const struct ir_function *function) {
    struct compile_problem *problem = &module->result->problems.items[module->result->problems.count - 1];
    ir_value_list calls = {0};
    for (; function != module->root; function = reached_by[function->id]->block->function)
        LIST_PUSH(module->arena, calls, reached_by[function->id]);
    const char *caller = module->root->source_name;
    while (calls.count) {
        const struct ir_value *call = calls.items[--calls.count];
        if (call->callee->flags & (IR_FUNCTION_GLUE | IR_FUNCTION_ENTRY))
            continue;
        LIST_PUSH(module->arena, problem->chain, {call->location, caller, call->callee->source_name});
        caller = call->callee->source_name;
    }
}

static bool calls_any(const struct ir_block *block, const bool *functions) {
    IR_FOR_INSTRUCTIONS (value, block)
        if (value->opcode == IR_INVOKE && functions[value->callee->id])
            return true;
    return false;
}

// Whether every way through the function comes to such a statement, or to a call of a function that does. A
// call's exception is no way round it.
static bool cannot_avoid(const struct ir_function *function, const bool *is_doomed) {
    bool *is_reached = ARENA_NEW(function->arena, bool, function->block_count);
    bool is_stopped = false;
    ir_block_list pending = {0};
    LIST_PUSH(function->arena, pending, function->first);
    while (pending.count) {
        const struct ir_block *block = pending.items[--pending.count];
        const struct ir_value *end = block->last;
        if (end->opcode == IR_UNSUPPORTED || calls_any(block, is_doomed)) {
            is_stopped = true;
            continue;
        }
        if (!end->block_count)
            return false;
        for (uint32_t i = 0; i < (end->opcode == IR_CATCH ? 1 : end->block_count); i++) {
            if (!is_reached[end->blocks[i]->id])
                LIST_PUSH(function->arena, pending, end->blocks[i]);
            is_reached[end->blocks[i]->id] = true;
        }
    }
    return is_stopped;
}

void report_unsupported(struct module *module) {
    fold_constant_results(module);
    // Callees come first.
    bool *is_doomed = ARENA_NEW(module->arena, bool, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        is_doomed[function->id] = cannot_avoid(function, is_doomed);
    if (!is_doomed[module->root->id])
        return;
    struct ir_value **reached_by = ARENA_NEW(module->arena, struct ir_value *, module->functions.count);
    ir_function_list queue = {0};
    LIST_PUSH(module->arena, queue, module->root);
    for (uint32_t i = 0; i < queue.count; i++) {
        IR_FOR_ALL_INSTRUCTIONS (value, queue.items[i]) {
            if (value->opcode == IR_UNSUPPORTED) {
                add_problem(module, value->location, value->name);
                add_chain(module, reached_by, queue.items[i]);
            } else if (value->opcode == IR_INVOKE && is_doomed[value->callee->id] &&
                       value->callee != module->root && !reached_by[value->callee->id]) {
                reached_by[value->callee->id] = value;
                LIST_PUSH(module->arena, queue, value->callee);
            }
        }
    }
}
