// For passes that turn a call into plain instructions.
#pragma once

#include "plugin/compiler/ir/ir.h"

// As ir_replace, and also removes the call's unwind edge. `result` is null for a call that gives none.
void replace_call(struct ir_value *call, struct ir_value *result);
