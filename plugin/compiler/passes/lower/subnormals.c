// Gives the host's results on a device that may take subnormal floats for 0.
//
//   %r = fmul %a, %b             =>   %r = intrinsic full_fmul (%a, %b)
//   %r = intrinsic exp_f32 %a    =>   %r = intrinsic full_exp_f32 %a
//
// exact_rounding has done division and the square root. Under -ffast-math the device's own will do.
#include "plugin/compiler/emit/library.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/passes/passes.h"

// Any number that the device gets wrong is on the same side of this one as 0 is.
static bool is_normal_constant(const struct ir_value *value) {
    return value->opcode == IR_CONSTANT && value->bits[0] & 0x7f800000;
}

// Null if the instruction needs none.
static const char *intrinsic_for(struct arena *arena, const struct ir_value *value) {
    enum ir_type from = value->operands[0]->type;
    switch (value->opcode) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FNEG:
        return from == IR_F32 ? arena_format(arena, "full_%s", ir_opcode_name(value->opcode)) : NULL;
    case IR_FCONVERT:
        if (from == IR_F32 && value->type == IR_F64)
            return "full_widen";
        return from == IR_F64 && value->type == IR_F32 ? "full_narrow" : NULL;
    case IR_INTRINSIC: {
        const char *name = arena_format(arena, "full_%s", value->name);
        return from == IR_F32 && library_defines(name) ? name : NULL;
    }
    default:
        return NULL;
    }
}

static void keep_in_function(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (!value->operand_count || value->flags & IR_FAST_MATH)
            continue;
        const char *name = intrinsic_for(function->arena, value);
        if (name) {
            value->opcode = IR_INTRINSIC;
            value->name = name;
        } else if (value->opcode == IR_COMPARE && value->operands[0]->type == IR_F32 &&
                   !is_normal_constant(value->operands[0]) && !is_normal_constant(value->operands[1])) {
            ir_replace(value, compare_by_intrinsic(value, "full_", ""));
        }
    }
    ir_apply_replacements(function);
}

void keep_subnormals(struct module *module) {
    if (!module->options->lacks_subnormals)
        return;
    IR_FOR_FUNCTIONS (function, module)
        keep_in_function(function);
}
