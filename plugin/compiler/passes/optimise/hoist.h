// Moving work out of loops, and out of the loop over a launch's iterations.
#pragma once

#include "plugin/compiler/analysis/loops.h"

// Returns whether it changed anything.
bool rotate_loops(struct ir_function *function);

// Whether the instruction may run, to no effect, where the program would not have run it.
bool can_speculate(const struct ir_value *value);
// Whether all of the block may, and is no more than so many quick instructions before its last.
bool is_cheap_to_speculate(const struct ir_block *block, uint32_t most);

bool has_invariant_operands(const struct loops *loops, const struct loop *loop, const struct ir_value *value);

// Moves to the function's start all that has one value for the whole launch.
void move_fixed_values_to_entry(struct ir_function *function);

// Puts an instruction before `before`.
void move_instruction(struct ir_value *instruction, struct ir_value *before);
