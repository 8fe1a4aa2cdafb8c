// Builds SSA form for variables that are read and written at known instructions.
#pragma once

#include "plugin/compiler/ir/ir.h"

struct variable {
    enum ir_type type;
    uint32_t lanes;
    ir_value_list accesses; // each an IR_LOAD or an IR_STORE of that type, whose address is ignored
};

// Removes the accesses, and leaves replacements pending. Needs the flow analysis.
void rewrite_in_ssa_form(struct ir_function *function, struct variable *variables, uint32_t count);
