// What each opcode demands of its operands, result and fields.
#pragma once

#include "plugin/compiler/ir/ir.h"

// Returns null, or what is wrong with an instruction of `function`. Its operands must not be null.
const char *ir_check_types(const struct ir_function *function, const struct ir_value *value);
// The type that a letter of a shape stands for, or IR_TYPE_COUNT if it allows several.
enum ir_type ir_type_of_letter(char letter);
