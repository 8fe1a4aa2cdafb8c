// Gives the host's results on a device whose own division and square root of floats may differ in the last
// bits.
//
//   %q = fdiv %a, %b               =>   %q = intrinsic exact_divide_f32 %a, %b
//   %r = intrinsic sqrt_f32 %a     =>   %r = intrinsic exact_sqrt_f32 %a
//
// Under -ffast-math the device's own will do.
#include "plugin/compiler/passes/passes.h"

void round_exactly(struct module *module) {
    if (!module->options->rounds_loosely)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (value->type != IR_F32 || value->lanes > 1 || value->flags & IR_FAST_MATH)
                continue;
            if (value->opcode == IR_FDIV) {
                value->opcode = IR_INTRINSIC;
                value->name = "exact_divide_f32";
            } else if (is_named(value, IR_INTRINSIC, "sqrt_f32")) {
                value->name = "exact_sqrt_f32";
            }
        }
    }
}
