#include "plugin/compiler/passes/lower/local_guards.h"

// Every frame that is in use lies below the stack pointer that a call passes last.
static struct ir_value *is_own_local(const struct ir_builder *at, const struct ir_value *call,
                                     struct ir_value *address, uint32_t alignment) {
    struct ir_value *base = ir_runtime(at, RUNTIME_STACK_BASE, NULL);
    base->space = IR_LOCAL;
    base = ir_reinterpret(at, base, IR_I64);
    struct ir_value *top = ir_reinterpret(at, call->operands[call->operand_count - 1], IR_I64);
    struct ir_value *is_inside =
        ir_compare(at, IR_ULT, ir_binary(at, IR_SUB, address, base), ir_binary(at, IR_SUB, top, base));
    struct ir_value *stray = ir_binary_constant(at, IR_AND, address, alignment - 1);
    return ir_binary(at, IR_AND, is_inside,
                     ir_compare(at, IR_EQ, stray, ir_constant(at->block->function, IR_I64, 0)));
}

void guard_call(struct ir_value *call, const struct ir_function *original, struct ir_function *fallback) {
    struct ir_function *caller = call->block->function;
    struct ir_builder at = ir_at_end(call->block, call->location);
    struct ir_block *rest = ir_split_block(call);
    struct ir_value *calls[] = {ir_copy_value(caller, call), ir_copy_value(caller, call)};
    calls[1]->callee = fallback;
    struct ir_value *holds = NULL;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct ir_value *parameter = original->parameters.items[i];
        if (!(parameter->flags & IR_LIKELY_LOCAL) || call->operands[i]->space == IR_LOCAL)
            continue;
        struct ir_value *address = ir_reinterpret(&at, ir_resolve(call->operands[i]), IR_I64);
        struct ir_value *is_local = is_own_local(&at, call, address, parameter->alignment);
        holds = holds ? ir_binary(&at, IR_AND, holds, is_local) : is_local;
        // The mask shows aligned_locals what the test has found.
        address = ir_binary_constant(&at, IR_AND, address, -(uint64_t)parameter->alignment);
        calls[0]->operands[i] = ir_reinterpret(&at, address, IR_PTR);
        calls[0]->operands[i]->space = IR_LOCAL;
    }
    struct ir_builder arms[2];
    arms[0] = branch_off_if(&at, holds);
    arms[1] = at;
    struct ir_value *result = call->type == IR_VOID ? NULL : ir_phi(rest, call->type);
    for (uint32_t i = 0; i < 2; i++) {
        ir_insert(&arms[i], calls[i]);
        ir_jump(&arms[i], rest);
        if (result)
            ir_add_incoming(result, arms[i].block, calls[i]);
    }
    if (result) {
        result->space = call->space;
        ir_replace(call, result);
    } else {
        ir_remove(call);
    }
}
