// The control-flow graph: its analyses, and the edits that keep phis right.
#pragma once

#include "plugin/compiler/ir/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

// Removes unreachable blocks, puts the rest in reverse postorder, and sets their predecessors and dominators.
void ir_analyse_flow(struct ir_function *function);
// A block dominates itself.
bool ir_dominates(const struct ir_block *above, const struct ir_block *below);

// Moves `first` and all after it to a new block, which it returns. The old block is left with no terminator.
struct ir_block *ir_split_block(struct ir_value *first);
// Puts a new block, which it returns, on every edge from `from` to `to`.
struct ir_block *ir_split_edge(struct ir_block *from, struct ir_block *to);
void ir_remove_block(struct ir_block *block);

// These change the phis of `block` alone, for an edge that the caller has moved or removed.
void ir_rename_predecessor(struct ir_block *block, const struct ir_block *old, struct ir_block *with);
void ir_forget_predecessor(struct ir_block *block, const struct ir_block *old);

#ifdef __cplusplus
}
#endif
