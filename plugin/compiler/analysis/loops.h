// Natural loops, and the blocks from which a function cannot return.
#pragma once

#include "plugin/compiler/ir/ir.h"

struct loop {
    struct ir_block *preheader; // the only way in; it ends with a jump
    struct ir_block *header;
    struct ir_block *latch; // the only way round; it ends with a jump
    struct loop *parent;
    ir_block_list blocks; // in reverse postorder, with those of the loops inside it
};

struct loops {
    LIST(struct loop *) all; // each comes before the loops around it
    struct loop **innermost; // by block id; null outside all loops
    bool is_irreducible;     // some cycle has two ways in, and so is no loop
};

// Adds a preheader and a latch to each loop that lacks them, and leaves the flow analysed.
struct loops find_loops(struct ir_function *function);

// A null loop stands for the whole function.
bool loop_is_within(const struct loop *inner, const struct loop *outer);
bool loop_contains(const struct loops *loops, const struct loop *loop, const struct ir_block *block);

// By block id: whether no path leads from the block to a return. The flow must be analysed.
bool *find_doomed_blocks(const struct ir_function *function);
// How many edges leave the loop, other than for such blocks.
uint32_t count_exits(const struct loops *loops, const struct loop *loop, const bool *is_doomed);
// Whether its only branch is its test. A driver overlaps the trips of such a loop, unless it has assembly.
bool is_straight(const struct loop *loop);
