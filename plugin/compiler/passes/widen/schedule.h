// The order in which the lanes go through a body's blocks, and where they part and meet.
#pragma once

#include "plugin/compiler/passes/widen/shapes.h"

#define NO_STEP UINT32_MAX

// A block, in its place in the order.
struct step {
    struct ir_block *block;
    uint64_t *waiting;   // a set of the later steps at which lanes may be waiting while this one runs
    bool is_waited_at;   // it is in such a set
    bool diverges;       // its branch may send lanes both ways
    bool may_be_empty;   // it may be reached with no lane
    bool is_skippable;   // and then it is passed over
    uint32_t same_lanes; // an earlier step that has the same mask, or NO_STEP
};

struct schedule {
    struct ir_function *body;
    struct loops loops;
    struct shapes shapes;
    // The blocks that can return; then the *gates*, through which a lane enters the doomed ones; then the
    // return.
    struct step *steps;
    uint32_t count;
    uint32_t *position; // by block id; NO_STEP for a doomed block behind a gate
    bool *is_blended;   // by block id: lanes may come to it when others are already waiting there
};

// The body's flow must be normal.
struct schedule make_schedule(struct ir_function *body);

bool may_wait_at(const struct step *step, uint32_t position);
// The first step at which lanes may be waiting, or NO_STEP.
uint32_t first_waiting(const struct schedule *schedule, const struct step *step);
// Which step runs after `step` has sent lanes to its successor number `edge`, or to both if it diverges.
uint32_t step_after(const struct schedule *schedule, const struct step *step, uint32_t edge);

// Replaces the branches on which lanes may differ with masks. Only the body remains valid.
void linearise(const struct schedule *schedule);
