// The variables that step with a loop, and how many trips it has left.
#pragma once

#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/utilities/module.h"

struct induction {
    struct ir_value *phi; // in the header
    int64_t step;
};

// A loop that goes round while `counter + bias` has not come to `limit`.
struct counting {
    const struct loop *loop;
    struct induction counter; // its step is positive
    int64_t bias;
    struct ir_value *limit;
    enum ir_predicate predicate; // IR_NE, or one for "less"
    struct ir_value *branch;     // that makes the test, on every trip
    uint32_t exit;               // which of the branch's successors leaves the loop
};

// The step is 0 if the header's phi is no induction.
struct induction induction_of(const struct loop *loop, struct ir_value *phi);
// The induction's value `steps`, an IR_I64, later.
struct ir_value *advance(const struct ir_builder *at, struct induction induction, struct ir_value *steps);

// Returns false if the loop has no such test. The limit may vary in the loop.
bool find_counting(const struct loops *loops, const struct loop *loop, struct counting *counting);
// An IR_I64: at least this many trips go round, starting with the one in which the counter is `now`.
struct ir_value *trips_left(const struct ir_builder *at, const struct counting *counting,
                            struct ir_value *now);
