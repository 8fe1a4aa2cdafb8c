// What the instructions that touch no memory give in a dry run.
#pragma once

#include "plugin/compiler/ir/ir.h"

// The bits of any value, zero-extended.
typedef unsigned __int128 dry_value;

enum { MOST_DRY_OPERANDS = 3 };

// For an opcode from IR_ADD to IR_INTRINSIC. What is not known, or not defined, is 0.
dry_value dry_compute(const struct ir_value *instruction, const dry_value operands[MOST_DRY_OPERANDS]);
dry_value dry_update(enum ir_update update, dry_value old, dry_value operand);
