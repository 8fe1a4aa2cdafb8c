// Gives a GPU's approximate instructions to the floats of files that were compiled with -ffast-math.
//
//   %s = intrinsic sqrt_f32 %x     =>   %s = intrinsic native_rsqrt_f32 %x
//   %r = fdiv %a, %s fast_math          %r = fmul %a, %s
//
// They are what -cl-fast-relaxed-math would choose. That option is for a whole program, so it would also
// reach files without the flag, the portable <math.h>, and the tests for NaN in the emitter's own library.
#include "plugin/compiler/passes/passes.h"

#include <string.h>

static const struct {
    const char *exact;
    const char *quick;
} functions[] = {
    {"sqrt_f32", "native_sqrt_f32"},   {"sin_f32", "native_sin_f32"}, {"cos_f32", "native_cos_f32"},
    {"tan_f32", "native_tan_f32"},     {"exp_f32", "native_exp_f32"}, {"exp2_f32", "native_exp2_f32"},
    {"exp10_f32", "native_exp10_f32"}, {"log_f32", "native_log_f32"}, {"log2_f32", "native_log2_f32"},
    {"log10_f32", "native_log10_f32"}, {"pow_f32", "quick_pow_f32"},
};

static struct ir_value *quick_quotient(struct ir_value *division) {
    struct ir_builder at = ir_before(division);
    struct ir_value *divisor = division->operands[1];
    if (!is_named(divisor, IR_INTRINSIC, "native_sqrt_f32"))
        return ir_intrinsic(&at, "native_divide_f32", IR_F32, 2, division->operands);
    struct ir_value *reciprocal = ir_intrinsic(&at, "native_rsqrt_f32", IR_F32, 1, divisor->operands);
    return ir_binary(&at, IR_FMUL, division->operands[0], reciprocal);
}

static void approximate_function(struct ir_function *function) {
    ir_analyse_flow(function);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->type != IR_F32 || !(value->flags & IR_FAST_MATH))
            continue;
        if (value->opcode == IR_FDIV)
            ir_replace(value, quick_quotient(value));
        for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
            if (is_named(value, IR_INTRINSIC, functions[i].exact))
                value->name = functions[i].quick;
    }
    ir_apply_replacements(function);
}

void approximate_fast_math(struct module *module) {
    if (!module->options->has_warps)
        return;
    IR_FOR_FUNCTIONS (function, module)
        approximate_function(function);
}
