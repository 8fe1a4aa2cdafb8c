// OpenCL has no 128-bit integer and no x87 format, so their operations become calls of int128.cl and
// float80.cl.
//
// The library converts only between i64 and i128, i128 and f80, and f80 and the other floats. Every other
// conversion is a chain of those, in which only one step rounds.
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/passes/lower/arithmetic.h"

// Each predicate is one of the library's tests, perhaps with the operands swapped or the result negated.
static const struct {
    const char *test;
    bool swaps;
    bool negates;
} comparisons[IR_PREDICATE_COUNT] = {
    [IR_EQ] = {"eq", false, false},
    [IR_NE] = {"eq", false, true},
    [IR_SLT] = {"slt", false, false},
    [IR_SLE] = {"slt", true, true},
    [IR_SGT] = {"slt", true, false},
    [IR_SGE] = {"slt", false, true},
    [IR_ULT] = {"ult", false, false},
    [IR_ULE] = {"ult", true, true},
    [IR_UGT] = {"ult", true, false},
    [IR_UGE] = {"ult", false, true},
    [IR_FEQ] = {"feq", false, false},
    [IR_FNE] = {"feq", false, true},
    [IR_FLT] = {"flt", false, false},
    [IR_FLE] = {"fle", false, false},
    [IR_FGT] = {"flt", true, false},
    [IR_FGE] = {"fle", true, false},
    [IR_UNORDERED] = {"unordered", false, false},
};

static bool is_wide(enum ir_type type) {
    return type == IR_I128 || type == IR_F80;
}

static const char *typed_name(const struct ir_builder *at, const char *stem, enum ir_type type) {
    return arena_format(at->block->function->arena, "%s_%s", stem, ir_type_name(type));
}

static struct ir_value *apply(const struct ir_builder *at, const char *name, enum ir_type type,
                              struct ir_value *operand) {
    return ir_intrinsic(at, name, type, 1, &operand);
}

static struct ir_value *to_i128(const struct ir_builder *at, struct ir_value *integer, bool is_signed) {
    if (integer->type == IR_I128)
        return integer;
    if (integer->type != IR_I64)
        integer = ir_unary(at, is_signed ? IR_SEXT : IR_ZEXT, IR_I64, integer);
    return apply(at, is_signed ? "sext_i128" : "zext_i128", IR_I128, integer);
}

static struct ir_value *from_i128(const struct ir_builder *at, struct ir_value *integer, enum ir_type type) {
    if (type == IR_I128)
        return integer;
    return ir_reinterpret(at, apply(at, "low_i128", IR_I64, integer), type);
}

static struct ir_value *to_f80(const struct ir_builder *at, struct ir_value *number) {
    return number->type == IR_F80 ? number
                                  : apply(at, typed_name(at, "extend", number->type), IR_F80, number);
}

static struct ir_value *from_f80(const struct ir_builder *at, struct ir_value *number, enum ir_type type) {
    return type == IR_F80 ? number : apply(at, typed_name(at, "narrow", type), type, number);
}

static struct ir_value *integer_to_float(const struct ir_builder *at, struct ir_value *integer,
                                         bool is_signed, enum ir_type type) {
    integer = to_i128(at, integer, is_signed);
    if (type != IR_F80)
        integer = apply(at, is_signed ? "keep_64_signed_bits_i128" : "keep_64_bits_i128", IR_I128, integer);
    return from_f80(at, apply(at, is_signed ? "sitof_f80" : "uitof_f80", IR_F80, integer), type);
}

struct ir_value *compare_by_intrinsic(struct ir_value *value, const char *prefix, const char *suffix) {
    struct ir_builder before = ir_before(value);
    const struct ir_builder *at = &before;
    bool swaps = comparisons[value->index].swaps;
    struct ir_value *operands[] = {value->operands[swaps], value->operands[!swaps]};
    const char *name =
        arena_format(at->block->function->arena, "%s%s%s", prefix, comparisons[value->index].test, suffix);
    struct ir_value *result = ir_intrinsic(at, name, IR_I1, 2, operands);
    return comparisons[value->index].negates ? ir_binary_constant(at, IR_XOR, result, 1) : result;
}

static struct ir_value *compute(const struct ir_builder *at, struct ir_value *value) {
    if (value->opcode == IR_SHL || value->opcode == IR_LSHR || value->opcode == IR_ASHR)
        value->operands[1] = from_i128(at, value->operands[1], IR_I32);
    const char *name = typed_name(at, ir_opcode_name(value->opcode), value->type);
    return ir_intrinsic(at, name, value->type, value->operand_count, value->operands);
}

// Returns null for an instruction that only moves the value.
static struct ir_value *lower(struct ir_value *value) {
    struct ir_builder before = ir_before(value);
    const struct ir_builder *at = &before;
    struct ir_value *first = value->operands[0];
    switch (value->opcode) {
    case IR_COMPARE:
        return compare_by_intrinsic(value, "", typed_name(at, "", first->type));
    case IR_TRUNC:
        return from_i128(at, first, value->type);
    case IR_ZEXT:
    case IR_SEXT:
        return to_i128(at, first, value->opcode == IR_SEXT);
    case IR_FCONVERT:
        return from_f80(at, to_f80(at, first), value->type);
    case IR_SITOF:
    case IR_UITOF:
        return integer_to_float(at, first, value->opcode == IR_SITOF, value->type);
    case IR_FTOSI:
    case IR_FTOUI:
        return from_i128(at, apply(at, "to_integer_f80", IR_I128, to_f80(at, first)), value->type);
    default:
        return value->opcode >= IR_ADD && value->opcode <= IR_FNEG ? compute(at, value) : NULL;
    }
}

void lower_wide_arithmetic(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->operand_count == 0 || !(is_wide(value->type) || is_wide(value->operands[0]->type)))
            continue;
        struct ir_value *lowered = lower(value);
        if (lowered)
            ir_replace(value, lowered);
    }
    ir_apply_replacements(function);
}
