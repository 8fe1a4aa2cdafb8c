// Gives each iteration its own copy of the static variables that __private names.
//
//   body:  host_call __offload_private(@rng, 4)   =>   body(%original):  copy %own, %original, 4
//          invoke draw()                                                 invoke draw(%own)
//   draw:  load @rng                                   draw(%rng):       load %rng
//
// Every function that can reach a use of the variable takes its address as one more parameter. Needs the root
// to be `iteration`, which passes the real address.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

static bool is_relocation(const struct ir_value *value, uint32_t relocation) {
    return value->opcode == IR_RELOCATION && value->index == relocation;
}

static bool is_marker(const struct ir_value *value) {
    return is_named(value, IR_HOST_CALL, "__offload_private") && value->operand_count >= 3;
}

static bool needs_address(const struct ir_function *function, uint32_t relocation, const bool *needs) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->opcode == IR_INVOKE && needs[value->callee->id])
            return true;
        for (uint32_t i = 0; i < value->operand_count; i++)
            if (is_relocation(value->operands[i], relocation))
                return true;
    }
    return false;
}

static bool *find_users(const struct module *module, uint32_t relocation) {
    bool *needs = ARENA_NEW(module->arena, bool, module->functions.count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            if (!needs[function->id] && needs_address(function, relocation, needs)) {
                needs[function->id] = true;
                changed = true;
            }
        }
    }
    return needs;
}

// Returns the address that the function is to use: its own copy if it has the marker, else `given`.
static struct ir_value *make_copy(struct ir_function *function, uint32_t relocation, struct ir_value *given) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (!is_marker(value) || !is_relocation(value->operands[1], relocation))
            continue;
        uint64_t size = value->operands[2]->bits[0];
        uint32_t alignment = alignment_at(64, size);
        struct ir_value *own = ir_add_slot(function, size, alignment);
        own->name = value->operands[1]->name;
        struct ir_builder at = ir_at_start(function->first);
        ir_copy(&at, own, given, size, alignment < 4 ? alignment : 4);
        ir_remove(value);
        return own;
    }
    return given;
}

static bool is_root(const struct module *module, const struct ir_function *function) {
    for (uint32_t i = 0; i < module->other_roots.count; i++)
        if (module->other_roots.items[i] == function)
            return true;
    return function == module->root;
}

static void thread_variable(struct module *module, const struct ir_value *variable) {
    const bool *needs = find_users(module, variable->index);
    IR_FOR_FUNCTIONS (function, module) {
        if (!needs[function->id])
            continue;
        struct ir_value *given = is_root(module, function) ? ir_copy_value(function, variable)
                                                           : ir_add_parameter(function, IR_PTR);
        struct ir_value *address = make_copy(function, variable->index, given);
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            for (uint32_t i = 0; i < value->operand_count; i++)
                if (value->operands[i] != given && is_relocation(value->operands[i], variable->index))
                    value->operands[i] = address;
            if (value->opcode == IR_INVOKE && needs[value->callee->id])
                ir_add_operand(value, address);
        }
    }
}

// A marker is removed, so no IR_CATCH may belong to it.
static void drop_unwind_edges_of_markers(struct ir_function *function) {
    bool has_any = false;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (is_marker(value) && value->next->opcode == IR_CATCH) {
            value->flags |= IR_NO_THROW;
            has_any = true;
        }
    }
    if (has_any)
        simplify(function);
}

void thread_private_variables(struct module *module) {
    IR_FOR_FUNCTIONS (function, module)
        drop_unwind_edges_of_markers(function);
    order_functions(module);
    IR_FOR_FUNCTIONS (function, module) {
        ir_value_list calls = ir_collect(function, IR_HOST_CALL);
        for (uint32_t i = 0; i < calls.count; i++) {
            const struct ir_value *call = calls.items[i];
            if (!call->block || !is_marker(call))
                continue;
            if (call->operands[1]->opcode == IR_RELOCATION && call->operands[2]->opcode == IR_CONSTANT)
                thread_variable(module, call->operands[1]);
            else
                add_problem(module, call->location, "this private variable has no fixed address and size");
        }
    }
}
