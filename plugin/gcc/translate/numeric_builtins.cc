// The builtins and internal functions that compute a number and have no library function of their own name.
// Those that have one, like sinf, stay calls.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

// A builtin for each of its operand types.
#define CASE_INTEGER(NAME)          \
    case CFN_BUILT_IN_##NAME:       \
    case CFN_BUILT_IN_##NAME##L:    \
    case CFN_BUILT_IN_##NAME##LL:   \
    case CFN_BUILT_IN_##NAME##IMAX: \
    case CFN_##NAME
#define CASE_FLOAT(NAME)         \
    case CFN_BUILT_IN_##NAME:    \
    case CFN_BUILT_IN_##NAME##F: \
    case CFN_BUILT_IN_##NAME##L

namespace {

ir_value *intrinsic(Body &body, const char *operation, ir_value *operand) {
    const char *name = body.keep(std::string(operation) + "_" + ir_type_name(operand->type));
    return ir_intrinsic(&body.at, name, operand->type, 1, &operand);
}

ir_value *count_bits(Body &body, const char *operation, ir_value *operand) {
    if (operand->type != IR_I32 && operand->type != IR_I64)
        body.refuse("counting the bits of this type");
    return intrinsic(body, operation, operand);
}

ir_value *swap_bytes(Body &body, ir_value *operand) {
    if (operand->type != IR_I128)
        return intrinsic(body, "bswap", operand);
    ir_value *low = swap_bytes(body, body.reinterpret(operand, IR_I64));
    ir_value *high = swap_bytes(body, body.reinterpret(body.with_constant(IR_LSHR, operand, 64), IR_I64));
    ir_value *raised = body.with_constant(IR_SHL, body.reinterpret(low, IR_I128), 64);
    return body.binary(IR_OR, raised, body.reinterpret(high, IR_I128));
}

ir_value *first_set_bit(Body &body, ir_value *operand) {
    ir_value *position = body.with_constant(IR_ADD, count_bits(body, "ctz", operand), 1);
    return body.select(body.compare_with_zero(IR_NE, operand), position, operand);
}

ir_value *redundant_sign_bits(Body &body, ir_value *operand) {
    ir_value *sign = body.with_constant(IR_ASHR, operand, ir_type_bits(operand->type) - 1);
    ir_value *others = body.with_constant(IR_SHL, body.binary(IR_XOR, operand, sign), 1);
    return count_bits(body, "clz", body.with_constant(IR_OR, others, 1));
}

// Null if the function is not one of these.
ir_value *compute_on_bits(Body &body, combined_fn function, ir_value *operand) {
    switch (function) {
        CASE_INTEGER(CLZ) : return count_bits(body, "clz", operand);
        CASE_INTEGER(CTZ) : return count_bits(body, "ctz", operand);
        CASE_INTEGER(POPCOUNT) : return count_bits(body, "popcount", operand);
        CASE_INTEGER(PARITY) : return body.with_constant(IR_AND, count_bits(body, "popcount", operand), 1);
        CASE_INTEGER(FFS) : return first_set_bit(body, operand);
        CASE_INTEGER(CLRSB) : return redundant_sign_bits(body, operand);
    case CFN_BUILT_IN_BSWAP16:
        return swap_bytes(body, body.reinterpret(operand, IR_I16));
    case CFN_BUILT_IN_BSWAP32:
    case CFN_BUILT_IN_BSWAP64:
    case CFN_BUILT_IN_BSWAP128:
        return swap_bytes(body, operand);
    default:
        return nullptr;
    }
}

ir_value *sign_of(Body &body, ir_value *real) {
    ir_value *mask = sign_mask(body, real->type);
    return body.binary(IR_AND, body.reinterpret(real, mask->type), mask);
}

ir_value *copy_sign(Body &body, tree type, ir_value *size, ir_value *signed_value) {
    ir_value *sign = sign_of(body, signed_value);
    ir_value *bits = body.reinterpret(compute_unary(body, ABS_EXPR, type, size), sign->type);
    return body.reinterpret(body.binary(IR_OR, bits, sign), size->type);
}

// Squares and multiplies in libgcc's order.
ir_value *constant_power(Body &body, tree type, ir_value *base, HOST_WIDE_INT exponent) {
    ir_value *one = scalar_of(body, build_one_cst(type));
    unsigned HOST_WIDE_INT left = absu_hwi(exponent);
    ir_value *power = left % 2 ? base : one;
    while (left /= 2) {
        base = compute_binary(body, MULT_EXPR, type, base, base);
        if (left % 2)
            power = compute_binary(body, MULT_EXPR, type, power, base);
    }
    return exponent < 0 ? compute_binary(body, RDIV_EXPR, type, one, power) : power;
}

ir_value *integer_power(Body &body, gcall *call, tree type, ir_value *base) {
    tree exponent = gimple_call_arg(call, 1);
    if (tree_fits_shwi_p(exponent))
        return constant_power(body, type, base, tree_to_shwi(exponent));
    std::string item = passing_of_result(type).item();
    const char *name = base->type == IR_F32 ? "__powisf2" : base->type == IR_F64 ? "__powidf2" : "__powixf2";
    return call_library(body, name, item + "(" + item + "i)", {base, scalar_of(body, exponent)});
}

// GCC turns `(int)floor(x)` and its like into one builtin. Gives the rounding, or null.
const char *rounding_of(combined_fn function) {
    switch (function) {
        CASE_FLOAT(IFLOOR) : CASE_FLOAT(LFLOOR) : CASE_FLOAT(LLFLOOR) : return "floor";
        CASE_FLOAT(ICEIL) : CASE_FLOAT(LCEIL) : CASE_FLOAT(LLCEIL) : return "ceil";
        CASE_FLOAT(IRINT) : return "rint";
        CASE_FLOAT(IROUND) : return "round";
    default:
        return nullptr;
    }
}

// Null unless the call is of an internal function that <math.h> has too.
ir_value *call_internal_math(Body &body, gcall *call, tree type) {
    static const std::set<std::string> names = {"ceil", "floor", "fmax", "fmin", "nearbyint",
                                                "rint", "round", "sqrt", "trunc"};
    std::string name = internal_fn_name(gimple_call_internal_fn(call));
    std::transform(name.begin(), name.end(), name.begin(), [](char letter) { return TOLOWER(letter); });
    if (!names.count(name))
        return nullptr;
    Values operands;
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        operands.push_back(argument(body, call, i));
    return call_math(body, name, type, operands);
}

// Null if the function is not one of these.
ir_value *compute_on_float(Body &body, gcall *call, combined_fn function, ir_value *operand) {
    tree type = TREE_TYPE(gimple_call_arg(call, 0));
    if (const char *rounding = rounding_of(function))
        return body.unary(IR_FTOSI, type_of_elements(body, gimple_call_return_type(call)),
                          call_math(body, rounding, type, {operand}));
    switch (function) {
        CASE_FLOAT(FABS) : return compute_unary(body, ABS_EXPR, type, operand);
        CASE_FLOAT(COPYSIGN)
            : case CFN_COPYSIGN : return copy_sign(body, type, operand, argument(body, call, 1));
        CASE_FLOAT(SIGNBIT) : return body.compare_with_zero(IR_NE, sign_of(body, operand));
        CASE_FLOAT(POWI) : return integer_power(body, call, type, operand);
    default:
        return gimple_call_internal_p(call) ? call_internal_math(body, call, type) : nullptr;
    }
}

// Null if the function is not one of these. The library has no others for the type.
ir_value *compute_on_half_bits(Body &body, gcall *call, combined_fn function, ir_value *half) {
    ir_value *sign = body.constant(IR_I16, 0x8000);
    switch (function) {
    case CFN_BUILT_IN_FABSF16:
        return compute_on_half(body, ABS_EXPR, half);
    case CFN_BUILT_IN_COPYSIGNF16:
    case CFN_COPYSIGN: {
        ir_value *size = compute_on_half(body, ABS_EXPR, half);
        return body.binary(IR_OR, size, body.binary(IR_AND, argument(body, call, 1), sign));
    }
        CASE_FLOAT(SIGNBIT) : return body.compare(IR_UGE, half, sign);
    default:
        return nullptr;
    }
}

Values checked_arithmetic(Body &body, gcall *call, tree_code code, tree type) {
    return compute_with_overflow(body, code, element_type(type), gimple_call_arg(call, 0),
                                 gimple_call_arg(call, 1));
}

// What the undefined-behaviour sanitizer makes of signed arithmetic.
Values unchecked_arithmetic(Body &body, gcall *call, tree_code code, tree type) {
    Values results = values_of(body, gimple_call_arg(call, 0));
    Values right = values_of(body, gimple_call_arg(call, 1));
    for (size_t i = 0; i < results.size(); i++)
        results[i] = compute_binary(body, code, element_type(type), results[i], right[i]);
    return results;
}

Values fused_products(Body &body, gcall *call) {
    Values results = values_of(body, gimple_call_arg(call, 0));
    const Values factors = values_of(body, gimple_call_arg(call, 1));
    const Values addends = values_of(body, gimple_call_arg(call, 2));
    for (size_t i = 0; i < results.size(); i++) {
        const ir_type type = results[i]->type;
        if (type != IR_F32 && type != IR_F64)
            return {};
        ir_value *operands[] = {results[i], factors[i], addends[i]};
        results[i] = ir_intrinsic(&body.at, type == IR_F32 ? "fma_f32" : "fma_f64", type, 3, operands);
        results[i]->flags = body.float_flags & IR_FAST_MATH;
    }
    return results;
}

// Empty if the function is not one of these.
Values compute_several(Body &body, gcall *call, combined_fn function) {
    tree first = gimple_call_arg(call, 0);
    tree type = gimple_call_lhs(call) ? TREE_TYPE(gimple_call_lhs(call)) : TREE_TYPE(first);
    switch (function) {
    case CFN_ADD_OVERFLOW:
        return checked_arithmetic(body, call, PLUS_EXPR, type);
    case CFN_SUB_OVERFLOW:
        return checked_arithmetic(body, call, MINUS_EXPR, type);
    case CFN_MUL_OVERFLOW:
        return checked_arithmetic(body, call, MULT_EXPR, type);
    case CFN_UBSAN_CHECK_ADD:
        return unchecked_arithmetic(body, call, PLUS_EXPR, type);
    case CFN_UBSAN_CHECK_SUB:
        return unchecked_arithmetic(body, call, MINUS_EXPR, type);
    case CFN_UBSAN_CHECK_MUL:
        return unchecked_arithmetic(body, call, MULT_EXPR, type);
    case CFN_FMA:
        return fused_products(body, call);
    case CFN_VEC_CONVERT:
        return convert_values(body, values_of(body, first), TREE_TYPE(first), type);
        CASE_FLOAT(CEXPI)
            : return {call_math(body, "cos", TREE_TYPE(first), {scalar_of(body, first)}),
                      call_math(body, "sin", TREE_TYPE(first), {scalar_of(body, first)})};
    default:
        return {};
    }
}

Values compute(Body &body, gcall *call, combined_fn function) {
    Values results = compute_several(body, call, function);
    tree first = gimple_call_arg(call, 0);
    bool is_number = INTEGRAL_TYPE_P(TREE_TYPE(first)) || SCALAR_FLOAT_TYPE_P(TREE_TYPE(first));
    if (!results.empty() || !is_number)
        return results;
    ir_value *operand = scalar_of(body, first);
    if (is_half(TREE_TYPE(first))) {
        ir_value *result = compute_on_half_bits(body, call, function, operand);
        return result ? Values{result} : Values{};
    }
    ir_value *result = ir_is_float(operand->type) ? compute_on_float(body, call, function, operand)
                                                  : compute_on_bits(body, function, operand);
    // Since GCC 14, a count of zeros may have a second argument: its result for 0.
    if (result && (function == CFN_CLZ || function == CFN_CTZ) && gimple_call_num_args(call) > 1)
        result = body.select(body.compare_with_zero(IR_NE, operand), result,
                             body.reinterpret(argument(body, call, 1), result->type));
    return result ? Values{result} : Values{};
}

} // namespace

bool translate_numeric_builtin(Body &body, gcall *call) {
    combined_fn function = gimple_call_combined_fn(call);
    if (function == CFN_LAST || gimple_call_num_args(call) == 0)
        return false;
    Values results = compute(body, call, function);
    if (!results.empty() && gimple_call_lhs(call))
        assign(body, gimple_call_lhs(call), results);
    return !results.empty();
}
