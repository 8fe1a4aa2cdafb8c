// The OpenCL C behind IR_INTRINSIC. The intrinsic "pow_f64" is called as `ofl_pow_f64(operands)`, with
// integers unsigned, and IR_I128 and IR_F80 as `ulong2` (low, high).
#pragma once

#include "plugin/compiler/ir/ir.h"

// Appends the definitions that these intrinsics need, and no others. A name may be listed more than once.
void emit_library(struct arena *arena, struct text *to, const ir_string_list *intrinsics_used);

// Whether there is a part with just this name.
bool library_defines(const char *name);
// Whether the intrinsic also works on OpenCL vectors, lane by lane, when all its operands are vectors.
bool intrinsic_takes_vectors(const char *name);
