// Runs consecutive iterations of a parallel loop in the lanes of vectors. widen.c says how.
#pragma once

#include "plugin/compiler/utilities/module.h"

// The length of every vector.
enum { LANES = 16, VECTOR_ALIGNMENT = 64 };

// Widens a parallel loop, or else loops inside it, and says so in the report. Its counter is flagged
// IR_INDEPENDENT, and each reduction's total passes through a `reduce_lanes`. Returns whether the loop itself
// was widened. The function must be optimised afterwards in any case.
bool widen_loop(struct module *module, struct ir_block *header);
