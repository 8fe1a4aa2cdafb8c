// GCC's operators and conversions on scalars.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

unsigned spare_bits(const ir_value *value, tree type) {
    return ir_is_integer(value->type) ? ir_type_bits(value->type) - TYPE_PRECISION(type) : 0;
}

ir_value *zero_extend_in_place(Body &body, ir_value *value, unsigned spare) {
    if (spare == 0)
        return value;
    if (value->type == IR_I128)
        return body.with_constant(IR_LSHR, body.with_constant(IR_SHL, value, spare), spare);
    return body.with_constant(IR_AND, value, (UINT64_C(1) << (ir_type_bits(value->type) - spare)) - 1);
}

ir_value *unknown_operator(Body &body, tree_code code, ir_value *operand) {
    body.refuse(body.keep(std::string("GCC's operation ") + get_tree_code_name(code)));
    return operand;
}

ir_value *flag_float(Body &body, ir_value *value) {
    value->flags = body.float_flags;
    return value;
}

ir_value *wrapping(Body &body, ir_opcode opcode, tree type, ir_value *left, ir_value *right) {
    ir_value *result = body.binary(opcode, left, right);
    // Unoptimised host code wraps, and the driver's compiler would not.
    if (optimize && INTEGRAL_TYPE_P(type) && TYPE_OVERFLOW_UNDEFINED(type) && spare_bits(result, type) == 0)
        result->flags = IR_NO_SIGNED_WRAP;
    return normalise(body, result, type);
}

ir_value *rotate_left(Body &body, tree type, ir_value *value, ir_value *count) {
    unsigned precision = TYPE_PRECISION(type);
    ir_value *bits = zero_extend_in_place(body, value, spare_bits(value, type));
    ir_value *rest = body.binary(IR_SUB, body.constant(count->type, precision), count);
    if (pow2p_hwi(precision)) {
        count = body.with_constant(IR_AND, count, precision - 1);
        rest = body.with_constant(IR_AND, rest, precision - 1);
    }
    ir_value *high = body.binary(IR_SHL, bits, count);
    return normalise(body, body.binary(IR_OR, high, body.binary(IR_LSHR, bits, rest)), type);
}

ir_value *compute_integer(Body &body, tree_code code, tree type, ir_value *left, ir_value *right) {
    bool is_signed = is_signed_integer(type);
    // The count of a shift has a type of its own.
    right = body.reinterpret(right, left->type);
    switch (code) {
    case PLUS_EXPR:
        return wrapping(body, IR_ADD, type, left, right);
    case MINUS_EXPR:
        return wrapping(body, IR_SUB, type, left, right);
    case MULT_EXPR:
        return wrapping(body, IR_MUL, type, left, right);
    case TRUNC_DIV_EXPR:
    case EXACT_DIV_EXPR:
        return normalise(body, body.binary(is_signed ? IR_SDIV : IR_UDIV, left, right), type);
    case TRUNC_MOD_EXPR:
        return body.binary(is_signed ? IR_SREM : IR_UREM, left, right);
    case BIT_AND_EXPR:
        return body.binary(IR_AND, left, right);
    case BIT_IOR_EXPR:
        return body.binary(IR_OR, left, right);
    case BIT_XOR_EXPR:
        return body.binary(IR_XOR, left, right);
    case LSHIFT_EXPR:
        return normalise(body, body.binary(IR_SHL, left, right), type);
    case RSHIFT_EXPR:
        return body.binary(is_signed ? IR_ASHR : IR_LSHR, left, right);
    case LROTATE_EXPR:
        return rotate_left(body, type, left, right);
    case RROTATE_EXPR:
        return rotate_left(body, type, left,
                           body.binary(IR_SUB, body.constant(left->type, TYPE_PRECISION(type)), right));
    default:
        return unknown_operator(body, code, left);
    }
}

ir_value *compute_float(Body &body, tree_code code, ir_value *left, ir_value *right) {
    switch (code) {
    case PLUS_EXPR:
        return flag_float(body, body.binary(IR_FADD, left, right));
    case MINUS_EXPR:
        return flag_float(body, body.binary(IR_FSUB, left, right));
    case MULT_EXPR:
        return flag_float(body, body.binary(IR_FMUL, left, right));
    case RDIV_EXPR:
        return flag_float(body, body.binary(IR_FDIV, left, right));
    default:
        return unknown_operator(body, code, left);
    }
}

ir_value *compare_floats(Body &body, tree_code code, ir_value *left, ir_value *right) {
    static const std::map<tree_code, ir_predicate> predicates = {
        {EQ_EXPR, IR_FEQ},
        {NE_EXPR, IR_FNE},
        {LT_EXPR, IR_FLT},
        {LE_EXPR, IR_FLE},
        {GT_EXPR, IR_FGT},
        {GE_EXPR, IR_FGE},
        {UNORDERED_EXPR, IR_UNORDERED},
    };
    static const std::map<tree_code, tree_code> opposites = {
        {UNLT_EXPR, GE_EXPR}, {UNLE_EXPR, GT_EXPR},   {UNGT_EXPR, LE_EXPR},
        {UNGE_EXPR, LT_EXPR}, {UNEQ_EXPR, LTGT_EXPR}, {ORDERED_EXPR, UNORDERED_EXPR},
    };
    if (code == LTGT_EXPR) {
        ir_value *is_less = body.compare(IR_FLT, left, right);
        return body.binary(IR_OR, is_less, body.compare(IR_FGT, left, right));
    }
    if (opposites.count(code))
        return body.invert(compare_floats(body, opposites.at(code), left, right));
    return flag_float(body, body.compare(predicates.at(code), left, right));
}

// As x86 does, converts through 32 bits at least.
ir_value *truncate_float(Body &body, ir_value *value, tree to) {
    ir_type target = type_of_elements(body, to);
    if (ir_type_bits(target) < 32)
        return body.unary(IR_TRUNC, target, body.unary(IR_FTOSI, IR_I32, value));
    return body.unary(is_signed_integer(to) ? IR_FTOSI : IR_FTOUI, target, value);
}

bool holds_every_value(tree to, tree from) {
    if (is_signed_integer(to) == is_signed_integer(from))
        return TYPE_PRECISION(to) >= TYPE_PRECISION(from);
    return is_signed_integer(to) && TYPE_PRECISION(to) > TYPE_PRECISION(from);
}

} // namespace

ir_value *normalise(Body &body, ir_value *value, tree type) {
    unsigned spare = body.refusal ? 0 : spare_bits(value, type);
    if (spare == 0 || !is_signed_integer(type))
        return zero_extend_in_place(body, value, spare);
    return body.with_constant(IR_ASHR, body.with_constant(IR_SHL, value, spare), spare);
}

ir_value *resize(Body &body, ir_value *value, ir_type type, bool is_signed) {
    ir_type integer = type == IR_PTR ? IR_I64 : type;
    if (is_signed && ir_type_bits(value->type) < ir_type_bits(integer))
        value = body.unary(IR_SEXT, integer, value);
    return body.reinterpret(value, type);
}

ir_value *convert_scalar(Body &body, ir_value *value, tree from, tree to) {
    if (is_half(from) || is_half(to))
        return convert_with_half(body, value, from, to);
    ir_type target = type_of_elements(body, to);
    if (ir_is_float(value->type) && ir_is_float(target))
        return value->type == target ? value : body.unary(IR_FCONVERT, target, value);
    if (ir_is_float(target))
        return body.unary(is_signed_integer(from) ? IR_SITOF : IR_UITOF, target, value);
    if (ir_is_float(value->type))
        return normalise(body, truncate_float(body, value, to), to);
    value = resize(body, value, target, is_signed_integer(from));
    return holds_every_value(to, from) ? value : normalise(body, value, to);
}

ir_value *sign_mask(Body &body, ir_type real) {
    if (real == IR_F80)
        return ir_wide_constant(body.function, IR_I128, 0, UINT64_C(1) << 15);
    return body.constant(ir_integer_type(ir_type_size(real)), UINT64_C(1) << (ir_type_bits(real) - 1));
}

ir_value *compute_unary(Body &body, tree_code code, tree type, ir_value *operand) {
    if (is_half(type))
        return compute_on_half(body, code, operand);
    bool is_float = ir_is_float(operand->type);
    if (code == NEGATE_EXPR && is_float)
        return flag_float(body, body.unary(IR_FNEG, operand->type, operand));
    if (code == ABS_EXPR && is_float) {
        ir_value *sign = sign_mask(body, operand->type);
        ir_value *rest = ir_wide_constant(body.function, sign->type, ~sign->bits[0], ~sign->bits[1]);
        return body.reinterpret(body.binary(IR_AND, body.reinterpret(operand, sign->type), rest),
                                operand->type);
    }
    switch (code) {
    case PAREN_EXPR:
        return operand;
    case NEGATE_EXPR:
        return wrapping(body, IR_SUB, type, body.constant(operand->type, 0), operand);
    case BIT_NOT_EXPR:
        return normalise(body, body.invert(operand), type);
    case ABS_EXPR:
    case ABSU_EXPR: {
        if (!is_signed_integer(type))
            return operand;
        ir_value *opposite = body.negate(operand);
        return body.select(body.compare_with_zero(IR_SLT, operand), opposite, operand);
    }
    default:
        return unknown_operator(body, code, operand);
    }
}

ir_value *compute_binary(Body &body, tree_code code, tree type, ir_value *left, ir_value *right) {
    if (code == MIN_EXPR || code == MAX_EXPR)
        return body.select(compare_scalars(body, code == MIN_EXPR ? LT_EXPR : GT_EXPR, type, left, right),
                           left, right);
    if (is_half(type)) {
        left = float_of_half(body, left);
        return half_of_float(body, compute_float(body, code, left, float_of_half(body, right)));
    }
    if (ir_is_float(left->type))
        return compute_float(body, code, left, right);
    if (left->type != IR_PTR)
        return compute_integer(body, code, type, left, right);
    if (code == POINTER_PLUS_EXPR)
        return body.binary(IR_OFFSET, left, body.reinterpret(right, IR_I64));
    tree_code on_bits = code == POINTER_DIFF_EXPR ? MINUS_EXPR : code;
    return compute_integer(body, on_bits, size_type_node, body.reinterpret(left, IR_I64), right);
}

ir_value *compare_scalars(Body &body, tree_code code, tree type, ir_value *left, ir_value *right) {
    if (is_half(type)) {
        left = float_of_half(body, left);
        right = float_of_half(body, right);
    }
    if (ir_is_float(left->type))
        return compare_floats(body, code, left, right);
    bool is_signed = is_signed_integer(type);
    right = body.reinterpret(right, left->type);
    switch (code) {
    case EQ_EXPR:
        return body.compare(IR_EQ, left, right);
    case NE_EXPR:
        return body.compare(IR_NE, left, right);
    case LT_EXPR:
        return body.compare(is_signed ? IR_SLT : IR_ULT, left, right);
    case LE_EXPR:
        return body.compare(is_signed ? IR_SLE : IR_ULE, left, right);
    case GT_EXPR:
        return body.compare(is_signed ? IR_SGT : IR_UGT, left, right);
    case GE_EXPR:
        return body.compare(is_signed ? IR_SGE : IR_UGE, left, right);
    default:
        return unknown_operator(body, code, body.undefined(IR_I1));
    }
}
