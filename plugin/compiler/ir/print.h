// One instruction as text, for messages about it.
#pragma once

#include "plugin/compiler/ir/numbering.h"

// Writes no indentation and no newline.
void ir_print_instruction(struct arena *arena, struct text *to, const struct ir_numbering *numbering,
                          const struct ir_value *value);
