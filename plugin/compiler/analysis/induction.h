// Values that change by a fixed amount on each trip round a loop, worked out by code before the loop.
#pragma once

#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/ir/builder.h"

// A phi of a loop's header that `next` takes a step further. If that is an IR_SUB, the step is backwards.
struct induction {
    struct ir_value *start;
    struct ir_value *step;
    struct ir_value *next;
};

// A loop goes on only while `counter predicate bound`, where the bound does not change in it.
struct loop_test {
    struct ir_value *counter;
    enum ir_predicate predicate;
    struct ir_value *bound;
    struct ir_block *passed; // a block that only the trips which pass come to; may be null
};

// These two return false if the value, or the end of the block, is no such thing. They add no code.
bool read_induction(const struct loops *loops, const struct loop *loop, const struct ir_value *phi,
                    struct induction *induction);
bool read_test(const struct loops *loops, const struct loop *loop, const struct ir_block *block,
               struct loop_test *test);
// Finds a test of a phi of the loop's header, or of its next value. Returns false if there is none.
bool find_counting_test(const struct loops *loops, const struct loop *loop, struct loop_test *test,
                        struct induction *induction);

// start + trip * step, wrapping in the value's own type. A pointer counts as an IR_I64. Both are null for a
// value that is no progression.
struct progression {
    struct ir_value *start;
    struct ir_value *step;
};

struct loop_model {
    const struct loops *loops;
    const struct loop *loop;
    struct ir_builder at;             // in the preheader
    struct progression *progressions; // by value id
    struct ir_value *passes;     // an IR_I64 below 2^31: how many trips pass, unless the loop is left sooner
    struct ir_value *is_counted; // what must hold for that to be right
};

// Returns false unless the loop has a test that counts its trips. Unused code is left for simplify to remove.
bool model_loop(struct loop_model *model, const struct loops *loops, const struct loop *loop);
// Either may be null, for true.
struct ir_value *both(const struct ir_builder *at, struct ir_value *one, struct ir_value *other);
