// Building vector code. plugin/compiler/emit/vectors.c gives the operations' meanings.
//
// Arithmetic is built as if it were scalar, and may mix scalars with vectors until spread_lanes has run.
#pragma once

#include "plugin/compiler/passes/widen/widen.h"
#include "plugin/compiler/utilities/reduction.h"

// `value` in every lane, unless it turns out to be a vector already.
struct ir_value *as_vector(const struct ir_builder *at, struct ir_value *value);
// first + lane * stride
struct ir_value *make_ramp(const struct ir_builder *at, struct ir_value *first, int64_t stride);
// Lane i is lane picks[i] of `one` followed by `other`.
struct ir_value *permute(const struct ir_builder *at, struct ir_value *one, struct ir_value *other,
                         const uint8_t picks[LANES]);
struct ir_value *any_lane(const struct ir_builder *at, struct ir_value *mask);
// An IR_I32. The mask must not be empty.
struct ir_value *first_lane(const struct ir_builder *at, struct ir_value *mask);
struct ir_value *extract_lane(const struct ir_builder *at, struct ir_value *vector, struct ir_value *lane);
// Combines the lanes in a fixed order.
struct ir_value *reduce_vector(const struct ir_builder *at, struct reduction reduction,
                               struct ir_value *start, struct ir_value *vector);

// Whether there is a vector form of a scalar instruction that is no access.
bool has_vector_form(const struct ir_value *value);
// Repeats the instruction for each lane of the mask in turn. Returns the IR_I32 that numbers the lane.
struct ir_value *run_lane_by_lane(struct ir_value *instruction, struct ir_value *mask);

// Makes a vector of all arithmetic and every phi that has a vector operand, and broadcasts its other
// operands.
void spread_lanes(struct ir_function *function);
