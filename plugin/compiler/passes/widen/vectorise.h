// The last step: from a linear body to vector code.
#pragma once

#include "plugin/compiler/passes/widen/access_groups.h"

// A strided value in scalars.
struct progression {
    // Lane 0's value, as an IR_PTR or else an IR_I64. Only in an exact one do the high bits count.
    struct ir_value *base;
    struct ir_value *guard; // whether the value is strided; null if it always is
};

struct vectorising {
    struct ir_function *body;
    struct shapes shapes;
    bool reads_ahead;
    struct ir_builder prologue;       // the end of the block before the lanes start
    struct ir_value *lane_count;      // how many may start, as far as the prologue has found
    struct ir_value *lanes_done;      // a phi: how many of them earlier vectors have run
    struct progression *progressions; // by value id
    struct ir_value **masks;          // by value id
    struct ir_value *first_iteration; // lane 0's number for errors, or null
};

// Computes the progression of each strided value, and rebuilds from it those that need no guard. The list is
// in the order of the blocks.
void compute_progressions(struct vectorising *work, ir_value_list strided);
struct progression scalar_form_of(const struct vectorising *work, const struct ir_builder *at,
                                  struct ir_value *value);
// Ends a long run early if that aligns the next one for a group of consecutive, early addresses.
void align_vectors(struct vectorising *work, const struct access_group *group);
void vectorise_group(const struct vectorising *work, const struct access_group *group);

// Returns false if a branch turns out not to be uniform. `aligns` allows align_vectors, and `reads_ahead`
// has consecutive loads ask for the memory that later vectors will need.
bool vectorise(struct ir_function *body, bool aligns, bool reads_ahead);
