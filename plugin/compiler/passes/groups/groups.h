// The parts of share_nested_loops.
#pragma once

#include "plugin/compiler/utilities/module.h"

enum { MOST_WARPS = 32, GROUP_CELL_BYTES = 8 };

// Who runs a block.
enum role {
    ROLE_ALL,    // every lane, in step and with the same values
    ROLE_SHARED, // each lane for its own iterations of a shared loop
    ROLE_DOOMED, // one lane on its way to a failure
};

struct group {
    struct module *module;
    struct ir_function *function;
    bool may_synchronise;   // the function has something that could be a lock
    uint8_t *roles;         // by the id of a block that was there before the pass
    ir_value_list counters; // of the loops to share
    bool *is_own;           // by the id of a value below `value_count`
    uint32_t value_count;
    struct ir_value *lane;
    struct ir_value *size;
};

// Fills in the roles and the counters. Returns null, or why the function cannot be a work-group.
const char *plan_group(struct group *group);
// The `reduce_lanes` that takes this phi, if there is one.
struct ir_value *find_lane_reduction(const struct ir_value *phi);

void share_loop(struct group *group, struct ir_value *counter);
// Marks the pointers to what each lane has one of: accumulators, errno and the queue of transfers.
void find_own_pointers(struct group *group);
// Makes a ROLE_ALL block fit for all lanes to run.
void guard_effects(struct group *group, struct ir_block *block);

void emit_barrier(const struct ir_builder *at);
// Scratch-pad memory for passing values between lanes.
struct ir_value *new_cells(struct ir_function *function, uint32_t count);
void store_cell(const struct ir_builder *at, struct ir_value *cell, struct ir_value *value);
struct ir_value *load_cell(const struct ir_builder *at, enum ir_type type, struct ir_value *cell);
// if (condition) { ... } at the end of a block. The first returns where the two ways join.
struct ir_block *begin_if(struct ir_builder *at, struct ir_value *condition);
void end_if(struct ir_builder *at, struct ir_block *join);
