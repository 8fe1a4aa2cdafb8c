// Has the host go on with a recursion that would outgrow a lane's stack.
//
//   f(%x): ...   =>   f(%x): if (over half of the stack is used) return host_call f (%x); ...
//
// A block that moved to a GPU by itself must not fail where the host did not. One such test in each cycle of
// calls is enough, and the other half of the stack is for the frames between two of them.
#include "plugin/compiler/passes/link/host_versions.h"
#include "plugin/compiler/passes/passes.h"

static void add_guard(const struct host_versions *versions, struct ir_function *function) {
    struct ir_builder at = ir_at_end(function->first, function->location);
    struct ir_block *body = ir_split_block(function->first->first);
    struct ir_value *base = ir_reinterpret(&at, ir_runtime(&at, RUNTIME_STACK_BASE, NULL), IR_I64);
    struct ir_value *limit = ir_reinterpret(&at, ir_runtime(&at, RUNTIME_STACK_LIMIT, NULL), IR_I64);
    struct ir_value *top = ir_reinterpret(&at, ir_emit(&at, IR_STACK_SAVE, IR_PTR, 0, NULL), IR_I64);
    struct ir_value *is_deep =
        ir_compare(&at, IR_UGT, ir_binary(&at, IR_SUB, top, base), ir_binary(&at, IR_SUB, limit, top));
    struct ir_builder deep = ir_at_end(ir_add_block(function), function->location);
    ir_branch(&at, is_deep, deep.block, body);
    ir_jump(&deep, body);
    call_own_host_code(versions, deep.block->last, function->location);
    simplify(function);
}

// Whether the function may call itself by way of none that has a test.
static bool is_on_unguarded_cycle(const struct module *module, struct ir_function *function,
                                  const struct call_graph_node *nodes, const bool *is_guarded) {
    bool *is_seen = ARENA_NEW(module->arena, bool, module->functions.count);
    ir_function_list pending = {0};
    LIST_PUSH(module->arena, pending, function);
    while (pending.count && !is_seen[function->id]) {
        const struct ir_function *caller = pending.items[--pending.count];
        IR_FOR_ALL_INSTRUCTIONS (call, caller) {
            if (call->opcode != IR_INVOKE || nodes[call->callee->id].cycle != nodes[function->id].cycle ||
                is_guarded[call->callee->id] || is_seen[call->callee->id])
                continue;
            is_seen[call->callee->id] = true;
            LIST_PUSH(module->arena, pending, call->callee);
        }
    }
    return is_seen[function->id];
}

static bool has_recursion(struct module *module) {
    const struct call_graph_node *nodes = order_functions(module);
    IR_FOR_FUNCTIONS (function, module)
        if (nodes[function->id].is_recursive)
            return true;
    return false;
}

void leave_deep_calls_to_host(const struct linker *linker) {
    struct module *module = linker->module;
    if (!module->options->moves_deep_calls || module->result->problems.count || !has_recursion(module))
        return;
    struct host_versions versions = find_host_versions(linker);
    bool *is_guarded = ARENA_NEW(module->arena, bool, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        is_guarded[function->id] = versions.nodes[function->id].is_recursive &&
                                   host_can_run(&versions, function) &&
                                   is_on_unguarded_cycle(module, function, versions.nodes, is_guarded);
        if (is_guarded[function->id])
            add_guard(&versions, function);
    }
}
