// The passes that move arithmetic into the intrinsics of plugin/compiler/emit/library.
#pragma once

#include "plugin/compiler/ir/ir.h"

// Replaces host calls of <math.h>, and of libc's and libgcc's integer helpers, with intrinsics.
//
//   %f = host_call frexp(%x, %p)   =>   %f = intrinsic frexp_f64(%x)
//                                       store %p, intrinsic frexp_exponent_f64(%x)
//
// Needs calls resolved, and must come before spaces are inferred, since it adds stores.
void replace_math_calls(struct ir_function *function);

// Replaces arithmetic, comparisons and conversions of IR_I128 and IR_F80 with intrinsics. Values of these
// types are then only moved about: by phi, select, load, store, bitcast and calls.
void lower_wide_arithmetic(struct ir_function *function);

// Gives the result of a comparison by an intrinsic whose name has "feq", "flt", "fle" or "unordered" between
// these.
struct ir_value *compare_by_intrinsic(struct ir_value *value, const char *prefix, const char *suffix);
