// Lists the statements that no device can run and that the block reaches by direct calls, each with the
// shortest chain of calls that leads to it.
//
// A function that always returns one constant counts as that constant, so a wrapper of ofl_on_device() hides
// host code as well as the real thing does.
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

static void fold_constant_results(struct module *module) {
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

void report_unsupported(struct module *module) {
    fold_constant_results(module);
    struct ir_value **reached_by = ARENA_NEW(module->arena, struct ir_value *, module->functions.count);
    ir_function_list queue = {0};
    LIST_PUSH(module->arena, queue, module->root);
    for (uint32_t i = 0; i < queue.count; i++) {
        IR_FOR_ALL_INSTRUCTIONS (value, queue.items[i]) {
            if (value->opcode == IR_UNSUPPORTED) {
                add_problem(module, value->location, value->name);
                add_chain(module, reached_by, queue.items[i]);
            } else if (value->opcode == IR_INVOKE && value->callee != module->root &&
                       !reached_by[value->callee->id]) {
                reached_by[value->callee->id] = value;
                LIST_PUSH(module->arena, queue, value->callee);
            }
        }
    }
}
