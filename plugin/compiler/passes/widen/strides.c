// Computes strided values in scalars, and sees to it that they are strided.
//
// Where the shapes assumed that the lanes stay within a row or do not wrap, this counts how many do. For an
// early value no more than that are started. For any other, the count becomes a guard.
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/widen/vectorise.h"
#include "plugin/compiler/passes/widen/vectors.h"
#include "plugin/compiler/utilities/demote.h"

#include <stdlib.h>

// Below this, sums of lanes and strides cannot overflow.
#define SAFE_LIMIT (UINT64_C(1) << 62)
#define LONGEST_BLOCK (UINT64_C(1) << 30)
enum { SHORTEST_ALIGNED_RUN = 12 * LANES };

static struct ir_value *number(const struct ir_builder *at, uint64_t value) {
    return ir_constant(at->block->function, IR_I64, value);
}

static struct ir_value *both(const struct ir_builder *at, struct ir_value *one, struct ir_value *other) {
    if (one && other)
        return ir_binary(at, IR_AND, one, other);
    return one ? one : other;
}

static struct ir_value *widened(const struct ir_builder *at, struct ir_value *value, bool is_signed) {
    return ir_type_bits(value->type) < 64 ? ir_unary(at, is_signed ? IR_SEXT : IR_ZEXT, IR_I64, value)
                                          : value;
}

// What the prologue has computed holds for the first vector, and moves on with each further one.
static struct progression as_seen_at(const struct vectorising *work, const struct ir_builder *at,
                                     struct progression progression, struct shape shape) {
    if (shape.is_early && shape.stride && at->block != work->prologue.block)
        progression.base =
            ir_binary(at, progression.base->type == IR_PTR ? IR_OFFSET : IR_ADD, progression.base,
                      ir_binary_constant(at, IR_MUL, work->lanes_done, (uint64_t)shape.stride));
    return progression;
}

struct progression scalar_form_of(const struct vectorising *work, const struct ir_builder *at,
                                  struct ir_value *value) {
    struct shape shape = shape_of(&work->shapes, value);
    if (is_uniform(shape))
        return (struct progression){widened(at, value, true), NULL};
    return as_seen_at(work, at, work->progressions[value->id], shape);
}

static struct ir_value *in_first_lane(const struct vectorising *work, const struct ir_builder *at,
                                      struct ir_value *value) {
    return ir_reinterpret(at, scalar_form_of(work, at, value).base, value->type);
}

// Only the first `fitting` lanes follow the progression.
static void require(struct vectorising *work, const struct ir_builder *at, struct progression *progression,
                    struct ir_value *fitting) {
    if (at->block == work->prologue.block)
        work->lane_count =
            ir_select(at, ir_compare(at, IR_ULT, fitting, work->lane_count), fitting, work->lane_count);
    else
        progression->guard = both(at, progression->guard, ir_compare(at, IR_UGE, fitting, number(at, LANES)));
}

void align_vectors(struct vectorising *work, const struct access_group *group) {
    const struct ir_builder *at = &work->prologue;
    uint64_t bytes = LANES * group->size < VECTOR_ALIGNMENT ? LANES * group->size : VECTOR_ALIGNMENT;
    struct ir_value *address = scalar_form_of(work, at, group->members.items[0].access->operands[0]).base;
    struct ir_value *gap = ir_binary(at, IR_SUB, number(at, 0), ir_reinterpret(at, address, IR_I64));
    struct ir_value *lanes =
        ir_binary_constant(at, IR_UDIV, ir_binary_constant(at, IR_AND, gap, bytes - 1), group->size);
    struct ir_value *pays = both(at, ir_compare(at, IR_NE, lanes, number(at, 0)),
                                 ir_compare(at, IR_UGE, work->lane_count, number(at, SHORTEST_ALIGNED_RUN)));
    work->lane_count = ir_select(at, pays, lanes, work->lane_count);
}

static struct progression extend(struct vectorising *work, const struct ir_builder *at,
                                 struct ir_value *value, bool is_signed) {
    struct shape shape = shape_of(&work->shapes, value);
    uint32_t bits = ir_type_bits(value->type);
    struct progression extension = scalar_form_of(work, at, value);
    extension.base = widened(at, in_first_lane(work, at, value), is_signed);
    if (!shape.stride)
        return extension;
    uint64_t lowest = is_signed ? -(UINT64_C(1) << (bits - 1)) : 0;
    uint64_t highest = lowest + (UINT64_C(1) << bits) - 1;
    struct ir_value *room = shape.stride > 0 ? ir_binary(at, IR_SUB, number(at, highest), extension.base)
                                             : ir_binary_constant(at, IR_SUB, extension.base, lowest);
    // A power of two that is no less than the stride saves a division, and errs on the safe side.
    uint64_t shift = llabs(shape.stride) > 1 ? 64 - __builtin_clzll(llabs(shape.stride) - 1) : 0;
    require(work, at, &extension,
            ir_binary_constant(at, IR_ADD, ir_binary_constant(at, IR_LSHR, room, shift), 1));
    return extension;
}

// The progression of the value's extension to 64 bits.
static struct progression extension_of(struct vectorising *work, const struct ir_builder *at,
                                       struct ir_value *value, bool is_signed) {
    struct shape shape = shape_of(&work->shapes, value);
    if (is_uniform(shape))
        return (struct progression){widened(at, value, is_signed), NULL};
    if (ir_type_bits(value->type) == 64 || (is_signed && shape.is_exact))
        return scalar_form_of(work, at, value);
    return as_seen_at(work, at, extend(work, shape.is_early ? &work->prologue : at, value, is_signed), shape);
}

// An operand as `user` needs it.
static struct progression operand_of(struct vectorising *work, const struct ir_builder *at,
                                     const struct ir_value *user, uint32_t operand) {
    if (shape_of(&work->shapes, user).is_exact)
        return extension_of(work, at, user->operands[operand], true);
    return scalar_form_of(work, at, user->operands[operand]);
}

static struct progression divide(struct vectorising *work, const struct ir_builder *at,
                                 const struct ir_value *value) {
    bool is_signed = value->opcode == IR_SDIV || value->opcode == IR_SREM;
    struct progression result = extension_of(work, at, value->operands[0], is_signed);
    struct ir_value *divisor = widened(at, value->operands[1], is_signed);
    struct ir_value *is_positive =
        ir_compare(at, IR_ULT, ir_binary_constant(at, IR_SUB, divisor, 1), number(at, SAFE_LIMIT));
    struct ir_value *is_plain =
        both(at, is_positive, ir_compare(at, IR_ULT, result.base, number(at, SAFE_LIMIT)));
    divisor = ir_select(at, is_positive, divisor, number(at, 1));
    struct ir_value *quotient = ir_binary(at, IR_UDIV, result.base, divisor);
    struct ir_value *remainder = ir_binary(at, IR_SUB, result.base, ir_binary(at, IR_MUL, quotient, divisor));
    require(work, at, &result,
            ir_select(at, is_plain, ir_binary(at, IR_SUB, divisor, remainder), number(at, 0)));
    result.base = value->opcode == IR_SDIV || value->opcode == IR_UDIV ? quotient : remainder;
    return result;
}

static struct progression combine_bits(struct vectorising *work, const struct ir_builder *at,
                                       const struct ir_value *value) {
    bool is_swapped = is_uniform(shape_of(&work->shapes, value->operands[0]));
    struct ir_value *uniform = value->operands[!is_swapped];
    struct progression result = scalar_form_of(work, at, value->operands[is_swapped]);

    struct ir_value *bits = widened(at, uniform, false);
    if (value->opcode == IR_LSHR || value->opcode == IR_ASHR)
        bits = ir_binary(at, IR_SHL, number(at, 1),
                         ir_binary_constant(at, IR_AND, bits, ir_type_bits(value->type) - 1));
    else if (keeps_low_bits(value, uniform))
        bits = ir_binary_constant(at, IR_XOR, bits, UINT64_MAX);
    bits = ir_binary_constant(at, IR_OR, bits, LONGEST_BLOCK);
    struct ir_value *block = ir_binary(at, IR_AND, bits, ir_binary(at, IR_SUB, number(at, 0), bits));
    struct ir_value *done = ir_binary(at, IR_AND, result.base, ir_binary_constant(at, IR_SUB, block, 1));
    require(work, at, &result, ir_binary(at, IR_SUB, block, done));
    struct ir_value *first = in_first_lane(work, at, value->operands[is_swapped]);
    result.base = widened(at, ir_binary(at, value->opcode, first, uniform), true);
    return result;
}

static struct ir_value *compare(struct vectorising *work, const struct ir_builder *at,
                                const struct ir_value *value) {
    struct ir_value *sides[2];
    for (uint32_t i = 0; i < 2; i++)
        sides[i] = value->index == IR_EQ || value->index == IR_NE
                       ? in_first_lane(work, at, value->operands[i])
                       : extension_of(work, at, value->operands[i], true).base;
    return ir_compare(at, value->index, sides[0], sides[1]);
}

static struct ir_value *no_lane(const struct ir_builder *at, struct ir_value *mask) {
    return ir_binary_constant(at, IR_XOR, any_lane(at, mask), 1);
}

static struct progression choose(struct vectorising *work, const struct ir_builder *at,
                                 const struct ir_value *value) {
    struct ir_value *condition = value->operands[0];
    struct progression first = operand_of(work, at, value, 1);
    struct progression second = operand_of(work, at, value, 2);
    struct ir_value *guard = both(at, first.guard, second.guard);
    if (!is_uniform(shape_of(&work->shapes, condition))) {
        struct ir_value *all_first = no_lane(at, ir_binary_constant(at, IR_XOR, condition, 1));
        struct ir_value *all_second = no_lane(at, condition);
        if (is_uniform(shape_of(&work->shapes, value->operands[1])))
            all_first = ir_constant(work->body, IR_I1, false);
        if (is_uniform(shape_of(&work->shapes, value->operands[2])))
            all_second = ir_constant(work->body, IR_I1, false);
        guard = both(at, guard, ir_binary(at, IR_OR, all_first, all_second));
        condition = all_first;
    }
    return (struct progression){ir_select(at, condition, first.base, second.base), guard};
}

static struct progression compute(struct vectorising *work, const struct ir_builder *at,
                                  struct ir_value *value) {
    struct progression result = {0};
    switch (value->opcode) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_SHL:
    case IR_OFFSET: {
        struct progression left = operand_of(work, at, value, 0);
        struct progression right = operand_of(work, at, value, 1);
        return (struct progression){ir_binary(at, value->opcode, left.base, right.base),
                                    both(at, left.guard, right.guard)};
    }
    case IR_SEXT:
    case IR_ZEXT:
        return extension_of(work, at, value->operands[0], value->opcode == IR_SEXT);
    case IR_TRUNC:
    case IR_BITCAST:
        result = scalar_form_of(work, at, value->operands[0]);
        result.base = ir_reinterpret(at, result.base, value->type == IR_PTR ? IR_PTR : IR_I64);
        return result;
    case IR_COMPARE:
        return (struct progression){compare(work, at, value), NULL};
    case IR_SELECT:
        return choose(work, at, value);
    case IR_INTRINSIC:
        return (struct progression){number(at, 0), NULL};
    default:
        return value->opcode <= IR_UREM ? divide(work, at, value) : combine_bits(work, at, value);
    }
}

static struct progression start_phi(const struct vectorising *work, const struct ir_value *phi) {
    bool is_guarded = shape_of(&work->shapes, phi).is_guarded;
    return (struct progression){ir_phi(phi->block, phi->type == IR_PTR ? IR_PTR : IR_I64),
                                is_guarded ? ir_phi(phi->block, IR_I1) : NULL};
}

static void finish_phi(struct vectorising *work, struct ir_value *phi) {
    struct progression merged = work->progressions[phi->id];
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        struct ir_builder at = place_of_use(phi, i);
        struct progression incoming = operand_of(work, &at, phi, i);
        ir_add_incoming(merged.base, phi->blocks[i], incoming.base);
        if (merged.guard)
            ir_add_incoming(merged.guard, phi->blocks[i],
                            incoming.guard ? incoming.guard : ir_constant(work->body, IR_I1, true));
    }
}

static void rewrite(struct vectorising *work, struct ir_value *value, struct shape shape) {
    struct ir_builder here = value->opcode == IR_PHI ? ir_after(value) : ir_before(value);
    const struct ir_builder *at = shape.is_early ? &work->prologue : &here;
    struct progression progression =
        value->opcode == IR_PHI ? start_phi(work, value) : compute(work, at, value);
    work->progressions[value->id] = progression;
    if (shape.is_guarded)
        return;
    if (shape.stride)
        ir_replace(value, make_ramp(&here, in_first_lane(work, &here, value), shape.stride));
    else
        ir_replace(value, value->type == IR_I1 ? progression.base
                                               : ir_reinterpret(at, progression.base, value->type));
}

void compute_progressions(struct vectorising *work, ir_value_list strided) {
    ir_value_list phis = {0};
    for (uint32_t i = 0; i < strided.count; i++) {
        struct ir_value *value = strided.items[i];
        struct shape shape = shape_of(&work->shapes, value);
        if (is_uniform(shape) &&
            (has_uniform_operands(&work->shapes, value) || value->opcode == IR_INTRINSIC)) {
            if (shape.is_early)
                move_instruction(value, work->prologue.before);
            continue;
        }
        if (value->opcode == IR_PHI)
            LIST_PUSH(work->body->arena, phis, value);
        rewrite(work, value, shape);
    }
    for (uint32_t i = 0; i < phis.count; i++)
        finish_phi(work, phis.items[i]);
}
