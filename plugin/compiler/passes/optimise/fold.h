// The algebra that simplify knows.
#pragma once

#include "plugin/compiler/ir/ir.h"

// Returns a value that is equal to the instruction and dominates it, or null. It may instead rewrite the
// instruction in place, and then returns the instruction itself.
struct ir_value *fold(struct ir_value *instruction);
