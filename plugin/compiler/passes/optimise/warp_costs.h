// What the passes that reshape loops for a warp have in common. Costs are in instructions.
#pragma once

#include "plugin/compiler/utilities/module.h"

enum {
    ASSUMED_ROUNDS = 4,
    PROHIBITIVE = 1 << 24, // the most that anything costs
};

uint32_t sum_of_costs(uint64_t a, uint64_t b);
// `function_costs` is by id.
uint32_t cost_of_block(const struct ir_block *block, const uint32_t *function_costs, bool is_large);

// Whether the module's lanes are a warp's, and each has an iteration of its own that may take long.
bool has_uneven_lanes(const struct module *module);
// A new block that leads to the block of the phi, which then has this number.
struct ir_block *way_to(struct ir_value *phi, uint32_t number);
// Goes to the target whose place in the list is `number`. There must be at least one.
void switch_by_number(const struct ir_builder *at, struct ir_value *number, const ir_block_list *targets);
// After promote_variables: the new phis of pointers into arrays must have their space.
void mark_array_phis(struct ir_function *function);
