// Hides the product in a recurrence such as `hash = hash * hash + k` from the driver's compiler.
//
//   %square = mul %hash, %hash   =>   %square = xor (mul %hash, %hash), ofl_hidden_zero()
//
// NVIDIA's unrolls such a loop and then expands the result as a polynomial, whose degree doubles with each
// round. That never ends.
#include "plugin/compiler/passes/passes.h"

enum { LONGEST_RECURRENCE = 8 }; // in instructions

static bool is_polynomial(const struct ir_value *value) {
    enum ir_opcode opcode = value->opcode;
    return opcode == IR_ADD || opcode == IR_SUB || opcode == IR_MUL || opcode == IR_SHL ||
           opcode == IR_TRUNC || opcode == IR_ZEXT || opcode == IR_SEXT ||
           (opcode == IR_PHI && value->operand_count == 2);
}

static bool follows_from(const struct ir_value *value, const struct ir_value *source, uint32_t steps) {
    for (uint32_t i = 0; i < value->operand_count && steps && is_polynomial(value); i++)
        if (value->operands[i] == source || follows_from(value->operands[i], source, steps - 1))
            return true;
    return false;
}

// The instruction becomes the `xor`, so its uses stay as they are.
static void hide(struct ir_value *product) {
    struct ir_builder start = ir_at_start(product->block->function->first);
    struct ir_builder at = ir_before(product);
    product->operands[0] = ir_insert(&at, ir_copy_value(at.block->function, product));
    product->operands[1] =
        ir_reinterpret(&start, ir_runtime(&start, RUNTIME_HIDDEN_ZERO, NULL), product->type);
    product->opcode = IR_XOR;
    product->flags = 0;
}

void hide_powers(struct module *module) {
    if (!module->options->has_warps)
        return;
    IR_FOR_FUNCTIONS (function, module)
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            if (value->opcode == IR_MUL && follows_from(value->operands[0], value, LONGEST_RECURRENCE) &&
                follows_from(value->operands[1], value, LONGEST_RECURRENCE))
                hide(value);
}
