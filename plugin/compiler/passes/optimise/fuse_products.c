// Fuses a product with the sum that uses it, where the source file's flags allow that.
//
//   %p = fmul %a, %b           =>   %r = intrinsic fma_f32 (%a, %b, %c)
//   %r = fadd %p, %c
//
// The kernel turns the driver's own contraction off, so this is the only source of fused operations.
#include "plugin/compiler/passes/passes.h"

static bool is_fusible(const struct ir_value *value, enum ir_opcode opcode) {
    return value->opcode == opcode && value->flags & IR_CONTRACT && value->type != IR_F80;
}

static void fuse(struct ir_value *sum, uint32_t side) {
    struct ir_builder at = ir_before(sum);
    const struct ir_value *product = ir_resolve(sum->operands[side]);
    struct ir_value *operands[] = {product->operands[0], product->operands[1], sum->operands[!side]};
    if (sum->opcode == IR_FSUB) {
        uint32_t negated = side == 0 ? 2 : 0;
        operands[negated] = ir_unary(&at, IR_FNEG, sum->type, operands[negated]);
    }
    struct ir_value *fused =
        ir_intrinsic(&at, sum->type == IR_F32 ? "fma_f32" : "fma_f64", sum->type, 3, operands);
    fused->flags = sum->flags & IR_FAST_MATH;
    ir_replace(sum, fused);
}

void fuse_products(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (!is_fusible(value, IR_FADD) && !is_fusible(value, IR_FSUB))
            continue;
        if (is_fusible(ir_resolve(value->operands[0]), IR_FMUL))
            fuse(value, 0);
        else if (is_fusible(ir_resolve(value->operands[1]), IR_FMUL))
            fuse(value, 1);
    }
    simplify(function);
}
