// How a value differs from lane to lane.
#pragma once

#include "plugin/compiler/passes/widen/body.h"

enum shape_kind {
    SHAPE_UNKNOWN, // only during the analysis
    SHAPE_STRIDED, // base + lane * stride in the active lanes, wrapping as its type does
    SHAPE_VARYING,
};

struct shape {
    enum shape_kind kind;
    int64_t stride;
    // It is strided only if a test at run time says so, and is computed as a varying value besides.
    bool is_guarded;
    // A narrow integer that does not wrap: sign-extended, it equals its 64-bit base + lane * stride.
    bool is_exact;
    // Its base is known before the lanes start. It needs no guard, since fewer lanes can start instead.
    bool is_early;
};

struct shapes {
    struct shape *of;      // by value id
    bool *feeds_address;   // by value id
    const bool *is_used;   // by value id
    const bool *is_doomed; // by block id
};

// `is_blended` tells, by block id, where lanes that came different ways meet. It is null if there is no such
// block. The flow must be analysed.
struct shapes find_shapes(struct ir_function *body, const bool *is_blended);

struct shape shape_of(const struct shapes *shapes, const struct ir_value *value);
bool is_uniform(struct shape shape);
bool has_uniform_operands(const struct shapes *shapes, const struct ir_value *value);
// Whether every lane must do it, even with the same operands.
bool acts_for_each_lane(const struct ir_value *value);
// Whether it is an atomic sum to a uniform address, with a result that is not used.
bool adds_to_one_counter(const struct shapes *shapes, const struct ir_value *value);

// Bitwise operations and shifts treat each aligned block of a power of two alike. For one with a strided and
// a uniform operand, this says whether the blocks end at the lowest clear bit of the uniform one, as for `i &
// (n - 1)`, and not at its lowest set bit.
bool keeps_low_bits(const struct ir_value *operation, const struct ir_value *uniform);
