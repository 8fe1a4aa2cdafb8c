// Numbers for a function's values and blocks that depend on their order alone, not on how they were made.
// The text, the bytes and the verifier's messages all use them.
#pragma once

#include "plugin/compiler/ir/ir.h"

#define IR_NOT_NUMBERED UINT32_MAX

// Parameters come first, then slots, then the instructions that have a result.
struct ir_numbering {
    const struct ir_function *function;
    uint32_t *values; // by id
    uint32_t *blocks; // by id
    uint32_t value_count;
    uint32_t block_count;
};

struct ir_numbering ir_number(struct arena *arena, const struct ir_function *function);
// Both give IR_NOT_NUMBERED for what is not in the function.
uint32_t ir_value_number(const struct ir_numbering *numbering, const struct ir_value *value);
uint32_t ir_block_number(const struct ir_numbering *numbering, const struct ir_block *block);
// Whether the value is a leaf that is written out in full at each use, and so has no number.
bool ir_is_literal(const struct ir_value *value);
