// _Float16. Its values are their 16 bits, and each operation is made on float. That has more than twice the
// digits, so rounding twice gives what rounding once would. The conversions have no branch, and so can be
// widened.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

enum : uint32_t {
    HALF_SIGN = 0x8000,
    HALF_INFINITE = 0x7c00,
    HALF_QUIET = 0x0200,
    HALF_LEAST_NORMAL = 0x0400,
    FLOAT_INFINITE = 0x7f800000,
    DROPPED_BITS = 13,
    BIAS_DIFFERENCE = (127 - 15) << 23,
    FLOAT_OF_LEAST_HALF = 0x33800000, // 2^-24
    FLOAT_OF_ONE_HALF = 0x3f000000,   // 0.5, whose last digit is worth 2^-24
};

ir_value *is_below(Body &body, ir_value *value, uint32_t limit) {
    return body.compare(IR_ULT, value, body.constant(IR_I32, limit));
}

ir_value *float_constant(Body &body, uint32_t bits) {
    return body.constant(IR_F32, bits);
}

// Cuts a wider number to a float, and sets the last bit if that lost anything. A later rounding is then
// right.
ir_value *rounded_to_odd(Body &body, ir_value *wide, tree type) {
    ir_value *nearest = body.unary(IR_FCONVERT, IR_F32, wide);
    ir_value *size = compute_unary(body, ABS_EXPR, type, wide);
    ir_value *rounded_size =
        compute_unary(body, ABS_EXPR, type, body.unary(IR_FCONVERT, wide->type, nearest));
    ir_value *has_grown = body.unary(IR_ZEXT, IR_I32, body.compare(IR_FGT, rounded_size, size));
    ir_value *is_inexact = body.unary(IR_ZEXT, IR_I32, body.compare(IR_FNE, rounded_size, size));
    ir_value *cut = body.binary(IR_SUB, body.reinterpret(nearest, IR_I32), has_grown);
    return body.reinterpret(body.binary(IR_OR, cut, is_inexact), IR_F32);
}

} // namespace

ir_value *float_of_half(Body &body, ir_value *half) {
    ir_value *bits = body.reinterpret(half, IR_I32);
    ir_value *size = body.with_constant(IR_AND, bits, HALF_SIGN - 1);
    ir_value *raised = body.with_constant(IR_SHL, size, DROPPED_BITS);
    ir_value *tiny =
        body.binary(IR_FMUL, body.unary(IR_SITOF, IR_F32, size), float_constant(body, FLOAT_OF_LEAST_HALF));
    ir_value *tiny_bits = body.reinterpret(tiny, IR_I32);
    ir_value *normal = body.with_constant(IR_ADD, raised, BIAS_DIFFERENCE);
    ir_value *special = body.with_constant(IR_OR, raised, FLOAT_INFINITE);
    ir_value *result = body.select(is_below(body, size, HALF_INFINITE), normal, special);
    result = body.select(is_below(body, size, HALF_LEAST_NORMAL), tiny_bits, result);
    ir_value *sign = body.with_constant(IR_SHL, body.with_constant(IR_AND, bits, HALF_SIGN), 16);
    return body.reinterpret(body.binary(IR_OR, result, sign), IR_F32);
}

ir_value *half_of_float(Body &body, ir_value *real) {
    ir_value *bits = body.reinterpret(real, IR_I32);
    ir_value *size = body.with_constant(IR_AND, bits, INT32_MAX);
    ir_value *kept = body.with_constant(IR_LSHR, size, DROPPED_BITS);
    ir_value *nudged = body.with_constant(IR_ADD, size, (1 << (DROPPED_BITS - 1)) - 1 - BIAS_DIFFERENCE);
    ir_value *to_even = body.with_constant(IR_AND, kept, 1);
    ir_value *normal = body.with_constant(IR_LSHR, body.binary(IR_ADD, nudged, to_even), DROPPED_BITS);
    ir_value *result =
        body.select(is_below(body, normal, HALF_INFINITE), normal, body.constant(IR_I32, HALF_INFINITE));

    ir_value *sum =
        body.binary(IR_FADD, body.reinterpret(size, IR_F32), float_constant(body, FLOAT_OF_ONE_HALF));
    ir_value *tiny = body.with_constant(IR_SUB, body.reinterpret(sum, IR_I32), FLOAT_OF_ONE_HALF);
    result = body.select(is_below(body, size, BIAS_DIFFERENCE + (HALF_LEAST_NORMAL << DROPPED_BITS)), tiny,
                         result);

    ir_value *payload = body.with_constant(IR_AND, kept, HALF_LEAST_NORMAL - 1);
    ir_value *not_a_number = body.with_constant(IR_OR, payload, HALF_INFINITE | HALF_QUIET);
    result = body.select(is_below(body, size, FLOAT_INFINITE + 1), result, not_a_number);
    ir_value *sign = body.with_constant(IR_AND, body.with_constant(IR_LSHR, bits, 16), HALF_SIGN);
    return body.reinterpret(body.binary(IR_OR, result, sign), IR_I16);
}

// An integer that float cannot hold is infinite as a half either way.
ir_value *convert_with_half(Body &body, ir_value *value, tree from, tree to) {
    if (is_half(from))
        return is_half(to) ? value : convert_scalar(body, float_of_half(body, value), float_type_node, to);
    bool is_wider = ir_is_float(value->type) && value->type != IR_F32;
    return half_of_float(body, is_wider ? rounded_to_odd(body, value, from)
                                        : convert_scalar(body, value, from, float_type_node));
}

ir_value *compute_on_half(Body &body, tree_code code, ir_value *half) {
    if (code == NEGATE_EXPR)
        return body.with_constant(IR_XOR, half, HALF_SIGN);
    if (code == ABS_EXPR)
        return body.with_constant(IR_AND, half, HALF_SIGN - 1);
    return half_of_float(body, compute_unary(body, code, float_type_node, float_of_half(body, half)));
}
