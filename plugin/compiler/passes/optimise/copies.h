// IR_COPY and IR_FILL as loads and stores.
#pragma once

#include "plugin/compiler/ir/ir.h"

// For each byte of a range, the type of an access that is known to start there, or IR_VOID. May be null.
typedef const uint8_t *layout_hint;

// Needs a constant size. Pieces follow the first hint that has one, and then the alignment.
void split_copy(struct ir_value *copy, layout_hint to, layout_hint from);
// For ranges that do not overlap.
void expand_copy_as_loop(struct ir_value *copy);
