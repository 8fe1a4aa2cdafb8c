// A loop's body as a function of its own, which the steps of widening work on.
#pragma once

#include "plugin/compiler/passes/widen/counting.h"
#include "plugin/compiler/passes/widen/widen.h"
#include "plugin/compiler/utilities/reduction.h"

// Flags of loads and stores.
enum {
    ACCUMULATOR = 1 << 20, // of a reduction: the address is that of a whole vector
    INTERLEAVED = 1 << 21, // in a slot whose elements are vectors, so that idle lanes have room there too
};

// Intrinsics that stand for something until the body is vectorised.
#define STEPS_ON "vector_steps"        // an IR_I64: how many iterations the lane is past the first of its run
#define LANE_NUMBER "vector_lane"      // an IR_I64: its place in the vector
#define RUNNING_LANES "vector_running" // the mask of the lanes that have an iteration

// The first parameters of a body. Its accumulators follow, and then what it needs from outside the loop.
enum {
    MOST_LANES,  // how many iterations are left
    LEAST_LANES, // with fewer, the body does nothing and returns 0; else it returns how many it ran
    FIRST_ACCUMULATOR,
};

struct accumulator {
    struct ir_value *phi; // in the loop's header
    struct reduction reduction;
    ir_value_list totals; // the values that hold the total so far, and that code after the loop may use
};

// A loop that might be widened.
struct candidate {
    struct loops loops;
    const struct loop *loop;
    struct ir_location location;
    bool is_parallel; // else it is a plain loop, whose iterations may depend on each other
    struct counting counting;
    LIST(struct induction) inductions;
    LIST(struct accumulator) accumulators;
    struct ir_function *body;
    ir_value_list inputs; // the arguments after the accumulators
};

// Why a loop stays scalar, as words that follow "it". None if `reason` is null.
struct obstacle {
    const char *reason;
    struct ir_location location;
};

// Finds the loop with this header, and what it carries from one iteration to the next.
struct obstacle read_candidate(struct ir_block *header, struct candidate *candidate);
bool is_parallel_header(const struct ir_block *block);
bool is_invariant(const struct candidate *candidate, const struct ir_value *value);

// Builds an IR_I1 in a plain loop's preheader: whether the iterations that trips_left counts are independent.
// Returns null if that cannot be told in advance. What is left unused has no effect.
struct ir_value *test_independence(const struct candidate *candidate);

// Makes the candidate's body, and leaves the original as it is.
struct obstacle outline_body(struct candidate *candidate);
struct obstacle find_obstacle(struct ir_function *body);
// Multiplies the body's slots by the number of lanes.
void give_slots_to_lanes(struct ir_function *body);

// Leaves no switch and one return. Each way out of a loop or into a doomed block gets a block of its own, and
// a value that leaves a loop passes through a phi there.
void normalise_flow(struct ir_function *body);
