// Finds the values that are the same in all lanes, and those that step by a constant from lane to lane.
//
// `i / width` is the same in all lanes, and `i % width` steps by one, as long as the lanes stay within a row.
// Likewise an extension is strided as long as its operand does not wrap. The analysis assumes such things,
// and strides.c makes them true: by starting fewer lanes if it can tell in advance, and else with a guard.
#include "plugin/compiler/passes/widen/shapes.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/optimise/hoist.h"

#include <stdlib.h>

enum {
    LARGEST_STRIDE = 1 << 20,
    // Rows shorter than these would leave most lanes idle, or fail most guards.
    SHORTEST_EARLY_ROW = LANES / 2,
    SHORTEST_GUARDED_ROW = 4 * LANES,
    FEWEST_STEPS_A_WRAP = 8 * LANES,
};

static const struct shape varying = {.kind = SHAPE_VARYING};

struct shape shape_of(const struct shapes *shapes, const struct ir_value *value) {
    if (ir_is_leaf(value))
        return (struct shape){.kind = SHAPE_STRIDED, .is_exact = true, .is_early = true};
    return shapes->of[value->id];
}

bool is_uniform(struct shape shape) {
    return shape.kind != SHAPE_VARYING && !shape.stride && !shape.is_guarded;
}

bool has_uniform_operands(const struct shapes *shapes, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (!is_uniform(shape_of(shapes, value->operands[i])))
            return false;
    return true;
}

bool acts_for_each_lane(const struct ir_value *value) {
    return value->opcode == IR_INVOKE || value->opcode == IR_COPY || value->opcode == IR_ATOMIC_UPDATE;
}

bool adds_to_one_counter(const struct shapes *shapes, const struct ir_value *value) {
    return value->opcode == IR_ATOMIC_UPDATE &&
           (value->index == IR_UPDATE_ADD || value->index == IR_UPDATE_SUB) && !shapes->is_used[value->id] &&
           is_uniform(shape_of(shapes, value->operands[0]));
}

static bool is_narrow(const struct ir_value *value) {
    return ir_type_bits(value->type) < 64;
}

// Whether its sign extension is strided without a guard of its own.
static bool extends_freely(struct shape shape) {
    return shape.is_exact || shape.is_early || is_uniform(shape);
}

// The shape of an instruction that has this stride whenever its operands have theirs.
static struct shape derive(const struct shapes *shapes, const struct ir_value *value, int64_t stride) {
    struct shape shape = {SHAPE_STRIDED, stride, .is_exact = value->flags & IR_NO_SIGNED_WRAP,
                          .is_early = true};
    for (uint32_t i = 0; i < value->operand_count; i++) {
        struct shape operand = shape_of(shapes, value->operands[i]);
        shape.is_guarded |= operand.is_guarded;
        shape.is_exact &= extends_freely(operand);
        shape.is_early &= operand.is_early;
    }
    bool wraps_often =
        is_narrow(value) && llabs(stride) * FEWEST_STEPS_A_WRAP > 1LL << ir_type_bits(value->type);
    return llabs(stride) > LARGEST_STRIDE || (stride && wraps_often) ? varying : shape;
}

static struct shape scale(const struct shapes *shapes, const struct ir_value *value, struct shape left,
                          struct shape right) {
    const struct ir_value *factor = value->operands[1];
    if (value->opcode == IR_MUL && !left.stride && !right.stride)
        return derive(shapes, value, 0);
    if (factor->opcode != IR_CONSTANT || (value->opcode == IR_SHL && factor->bits[0] >= 31))
        return varying;
    int64_t times = value->opcode == IR_SHL ? 1LL << factor->bits[0] : ir_signed_value(factor);
    return times < -LARGEST_STRIDE || times > LARGEST_STRIDE ? varying
                                                             : derive(shapes, value, left.stride * times);
}

static struct shape extend(const struct shapes *shapes, const struct ir_value *value, struct shape operand) {
    struct shape shape = derive(shapes, value, operand.stride);
    bool is_free = value->opcode == IR_SEXT ? extends_freely(operand) : operand.is_early;
    shape.is_guarded |= !is_free;
    shape.is_exact = true;
    return shape;
}

// For an operation that has this stride within a row. `row` is the length of one, or 0 if that is not known.
static struct shape within_row(const struct shapes *shapes, const struct ir_value *value, int64_t stride,
                               uint64_t row) {
    struct shape shape = derive(shapes, value, stride);
    bool is_short = row && row < (shape.is_early ? SHORTEST_EARLY_ROW : SHORTEST_GUARDED_ROW);
    if (!shapes->feeds_address[value->id] || ir_type_bits(value->type) < 32 || is_short)
        return varying;
    shape.is_guarded = !shape.is_early;
    shape.is_exact = value->opcode == IR_SDIV || value->opcode == IR_SREM;
    return shape;
}

static struct shape divide(const struct shapes *shapes, const struct ir_value *value, struct shape left,
                           struct shape right) {
    const struct ir_value *divisor = value->operands[1];
    bool is_constant = divisor->opcode == IR_CONSTANT;
    if (left.stride != 1 || !is_uniform(right) || (is_constant && ir_signed_value(divisor) <= 0))
        return varying;
    bool is_remainder = value->opcode == IR_SREM || value->opcode == IR_UREM;
    return within_row(shapes, value, is_remainder, is_constant ? divisor->bits[0] : 0);
}

bool keeps_low_bits(const struct ir_value *operation, const struct ir_value *uniform) {
    if (operation->opcode != IR_AND)
        return false;
    if (uniform->opcode == IR_CONSTANT)
        return uniform->bits[0] & 1;
    bool is_negation = uniform->opcode == IR_SUB && uniform->operands[0]->opcode == IR_CONSTANT;
    return uniform->opcode != IR_XOR && uniform->opcode != IR_SHL && !is_negation;
}

static struct shape combine_bits(const struct shapes *shapes, const struct ir_value *value, struct shape left,
                                 struct shape right) {
    bool is_shift = value->opcode == IR_LSHR || value->opcode == IR_ASHR;
    bool is_swapped = is_uniform(left) && !is_shift;
    const struct ir_value *uniform = value->operands[!is_swapped];
    if ((is_swapped ? right : left).stride != 1 || !is_uniform(is_swapped ? left : right))
        return varying;
    bool keeps = keeps_low_bits(value, uniform);
    uint64_t bits = keeps ? ~uniform->bits[0] : uniform->bits[0];
    uint64_t row = is_shift ? UINT64_C(1) << (bits % 32) : bits & -bits;
    return within_row(shapes, value, !is_shift && (keeps || value->opcode != IR_AND),
                      uniform->opcode == IR_CONSTANT ? row : 0);
}

// Values that keep their distance compare alike in all lanes.
static struct shape compare(const struct shapes *shapes, const struct ir_value *value, struct shape left,
                            struct shape right) {
    bool is_equality = value->index == IR_EQ || value->index == IR_NE;
    bool is_signed = value->index >= IR_SLT && value->index <= IR_SGE && is_narrow(value->operands[0]) &&
                     extends_freely(left) && extends_freely(right);
    if (left.stride != right.stride || left.is_guarded || right.is_guarded || !(is_equality || is_signed))
        return varying;
    return derive(shapes, value, 0);
}

static struct shape meet(struct shape one, struct shape other) {
    if (one.kind == SHAPE_UNKNOWN || other.kind == SHAPE_UNKNOWN)
        return one.kind == SHAPE_UNKNOWN ? other : one;
    if (one.kind == SHAPE_VARYING || other.kind == SHAPE_VARYING || one.stride != other.stride)
        return varying;
    one.is_guarded |= other.is_guarded;
    one.is_exact &= other.is_exact;
    one.is_early &= other.is_early;
    return one;
}

// One of the operands from `first` on, the same one in all lanes.
static struct shape choose_together(const struct shapes *shapes, const struct ir_value *value,
                                    uint32_t first) {
    struct shape shape = {.kind = SHAPE_UNKNOWN};
    for (uint32_t i = first; i < value->operand_count; i++) {
        struct shape operand = shape_of(shapes, value->operands[i]);
        operand.is_exact = extends_freely(operand);
        if (value->operands[i]->opcode != IR_UNDEFINED)
            shape = meet(shape, operand);
    }
    shape.is_early = false;
    return shape;
}

// One that each lane chooses for itself. Where an index is clamped or wrapped, they mostly agree.
static struct shape choose_apart(const struct shapes *shapes, const struct ir_value *value, uint32_t first) {
    struct shape shape = {.kind = SHAPE_UNKNOWN};
    for (uint32_t i = first; i < value->operand_count; i++) {
        struct shape operand = shape_of(shapes, value->operands[i]);
        if (operand.kind == SHAPE_UNKNOWN)
            return varying;
        if (!is_uniform(operand))
            shape = meet(shape, operand);
    }
    if (!shape.stride || !shapes->feeds_address[value->id])
        return varying;
    return (struct shape){SHAPE_STRIDED, shape.stride, .is_guarded = true};
}

static struct shape shape_of_binary(const struct shapes *shapes, const struct ir_value *value) {
    struct shape left = shape_of(shapes, value->operands[0]);
    struct shape right = shape_of(shapes, value->operands[1]);
    if (left.kind == SHAPE_VARYING || right.kind == SHAPE_VARYING)
        return varying;
    switch (value->opcode) {
    case IR_ADD:
    case IR_OFFSET:
        return derive(shapes, value, left.stride + right.stride);
    case IR_SUB:
        return derive(shapes, value, left.stride - right.stride);
    case IR_MUL:
    case IR_SHL:
        return scale(shapes, value, left, right);
    case IR_COMPARE:
        return compare(shapes, value, left, right);
    default:
        return value->opcode <= IR_UREM ? divide(shapes, value, left, right)
                                        : combine_bits(shapes, value, left, right);
    }
}

static struct shape shape_of_conversion(const struct shapes *shapes, const struct ir_value *value) {
    struct shape operand = shape_of(shapes, value->operands[0]);
    if (operand.kind == SHAPE_VARYING || value->type == IR_I1 || ir_is_float(value->type))
        return varying;
    if (value->opcode == IR_SEXT || value->opcode == IR_ZEXT)
        return extend(shapes, value, operand);
    struct shape shape = derive(shapes, value, operand.stride);
    shape.is_exact = false;
    return shape;
}

static bool gives_scalar(const struct ir_value *value) {
    return is_named(value, IR_INTRINSIC, "vector_any") || is_named(value, IR_INTRINSIC, "vector_first") ||
           is_named(value, IR_INTRINSIC, "vector_extract");
}

static struct shape shape_of_instruction(const struct shapes *shapes, const struct ir_value *value) {
    if (is_named(value, IR_INTRINSIC, STEPS_ON) || is_named(value, IR_INTRINSIC, LANE_NUMBER))
        return (struct shape){SHAPE_STRIDED, 1, .is_early = is_named(value, IR_INTRINSIC, STEPS_ON)};
    if (is_named(value, IR_INTRINSIC, RUNNING_LANES) || value->flags & ACCUMULATOR ||
        (acts_for_each_lane(value) && !shapes->is_doomed[value->block->id]))
        return varying;
    if (gives_scalar(value))
        return (struct shape){.kind = SHAPE_STRIDED};
    if (has_uniform_operands(shapes, value)) {
        struct shape shape = derive(shapes, value, 0);
        shape.is_early &= can_speculate(value);
        return shape;
    }
    if (value->opcode == IR_SELECT)
        return is_uniform(shape_of(shapes, value->operands[0])) ? choose_together(shapes, value, 1)
                                                                : choose_apart(shapes, value, 1);
    if ((value->opcode >= IR_ADD && value->opcode <= IR_ASHR) || value->opcode == IR_COMPARE ||
        value->opcode == IR_OFFSET)
        return shape_of_binary(shapes, value);
    if ((value->opcode >= IR_TRUNC && value->opcode <= IR_SEXT) || value->opcode == IR_BITCAST)
        return shape_of_conversion(shapes, value);
    return varying;
}

// No stride comes through such a product, so rows before it would shorten the vectors for nothing.
static bool scrambles(const struct ir_value *value) {
    if (value->opcode != IR_MUL || value->operands[1]->opcode != IR_CONSTANT)
        return false;
    int64_t factor = ir_signed_value(value->operands[1]);
    return factor < -LARGEST_STRIDE || factor > LARGEST_STRIDE;
}

static bool *find_address_arithmetic(struct ir_function *body) {
    bool *feeds_address = ARENA_NEW(body->arena, bool, body->value_count);
    ir_value_list pending = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, body)
        if (is_plain_access(value))
            LIST_PUSH(body->arena, pending, value->operands[0]);
    while (pending.count) {
        const struct ir_value *value = pending.items[--pending.count];
        if (feeds_address[value->id] || ir_is_float(value->type) || value->type == IR_I1 || scrambles(value))
            continue;
        feeds_address[value->id] = true;
        for (uint32_t i = 0; i < value->operand_count; i++)
            LIST_PUSH(body->arena, pending, value->operands[i]);
    }
    return feeds_address;
}

static bool update(struct shapes *shapes, const struct ir_value *value, bool is_blended) {
    struct shape old = shapes->of[value->id];
    struct shape found = value->opcode != IR_PHI ? shape_of_instruction(shapes, value)
                         : is_blended            ? choose_apart(shapes, value, 0)
                                                 : choose_together(shapes, value, 0);
    struct shape now = meet(old, found);
    shapes->of[value->id] = now;
    return now.kind != old.kind || now.is_guarded != old.is_guarded || now.is_exact != old.is_exact ||
           now.is_early != old.is_early;
}

struct shapes find_shapes(struct ir_function *body, const bool *is_blended) {
    struct shapes shapes = {ARENA_NEW(body->arena, struct shape, body->value_count),
                            find_address_arithmetic(body), find_used_values(body), find_doomed_blocks(body)};
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, body)
            changed |= update(&shapes, value, is_blended && is_blended[value->block->id]);
    }
    return shapes;
}
