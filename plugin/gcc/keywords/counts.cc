// The arithmetic of a loop: how many iterations it has, and the counter of each.
//
// Distances are unsigned, so a loop may span its counter's whole range. An integer counter is compared in the
// type that C would compare it in. A pointer or an iterator counts from 0 to its distance from the bound.
#include "plugin/gcc/gcc.h"

#include "libofl/abi/abi.h"
#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/operators.h"

namespace {

tree folded(tree expression) {
    tree constant = constant_value(expression);
    return constant ? constant : expression;
}

tree compare(tree_code code, tree left, tree right) {
    return fold_build2(code, boolean_type_node, left, fold_convert(TREE_TYPE(left), right));
}

tree compute(tree_code code, tree left, tree right) {
    return fold_build2(code, TREE_TYPE(left), left, fold_convert(TREE_TYPE(left), right));
}

tree choose(tree condition, tree then, tree otherwise) {
    if (TREE_CODE(condition) == INTEGER_CST)
        return integer_zerop(condition) ? fold_convert(TREE_TYPE(then), otherwise) : then;
    return build3(COND_EXPR, TREE_TYPE(then), condition, then, fold_convert(TREE_TYPE(then), otherwise));
}

tree integer_type(unsigned precision, bool is_unsigned) {
    return lang_hooks.types.type_for_size(precision, is_unsigned);
}

tree promoted(tree type) {
    if (TYPE_PRECISION(type) < TYPE_PRECISION(integer_type_node))
        return integer_type_node;
    return integer_type(TYPE_PRECISION(type), TYPE_UNSIGNED(type));
}

tree common_type_of(tree first, tree second) {
    first = promoted(first);
    second = promoted(second);
    if (TYPE_PRECISION(first) != TYPE_PRECISION(second))
        return TYPE_PRECISION(first) > TYPE_PRECISION(second) ? first : second;
    return TYPE_UNSIGNED(first) ? first : second;
}

struct Loop {
    cpp_ttype test;
    tree start; // this and the bound have one integer type
    tree bound;
    tree step;
    tree wrapping_type; // the counter's, if it goes on from its largest value to its least
};

tree endless() {
    return build_int_cstu(long_unsigned_type_node, OFFLOAD_ENDLESS);
}

// to - from, modulo the range of `type`, in at least 64 bits.
tree distance(tree from, tree to, tree type) {
    tree modular = integer_type(TYPE_PRECISION(type), true);
    tree wide = common_type_of(modular, long_unsigned_type_node);
    return fold_convert(wide, compute(MINUS_EXPR, fold_convert(modular, to), from));
}

tree count_to_exact_bound(const Loop &loop) {
    tree rises = compare(GT_EXPR, loop.step, integer_zero_node);
    tree low = choose(rises, loop.start, loop.bound);
    tree high = choose(rises, loop.bound, loop.start);
    tree stride = choose(rises, loop.step, fold_build1(NEGATE_EXPR, long_integer_type_node, loop.step));
    tree length = distance(low, high, loop.wrapping_type ? loop.wrapping_type : TREE_TYPE(low));
    tree quotient = fold_convert(long_unsigned_type_node, compute(TRUNC_DIV_EXPR, length, stride));
    tree count = choose(compare(EQ_EXPR, compute(TRUNC_MOD_EXPR, length, stride), integer_zero_node),
                        quotient, endless());
    // As in `i != SIZE_MAX; i--`. The long way round 64 bits is a mistake.
    tree may_wrap = loop.wrapping_type ? compare(LE_EXPR, length, TYPE_MAX_VALUE(long_integer_type_node))
                                       : boolean_false_node;
    count = choose(choose(compare(LE_EXPR, low, high), boolean_true_node, may_wrap), count, endless());
    tree standing = choose(compare(NE_EXPR, low, high), endless(), integer_zero_node);
    return choose(compare(NE_EXPR, loop.step, integer_zero_node), count, standing);
}

bool rises(cpp_ttype test) {
    return test == CPP_LESS || test == CPP_LESS_EQ;
}

bool is_strict(cpp_ttype test) {
    return test == CPP_LESS || test == CPP_GREATER;
}

// Whether the plain loop would step over all the values that fail its test, wrap around, and end in some
// later round, as `for (uint8_t i = 0; i < 250; i += 100)` does. The values up to `length` from the start
// pass.
tree ends_after_wrapping(const Loop &loop, tree length, tree stride, tree count) {
    tree type = loop.wrapping_type;
    if (!type || TYPE_PRECISION(type) > 32 || integer_pow2p(stride))
        return boolean_false_node;
    tree start = fold_convert(type, loop.start);
    tree room = rises(loop.test) ? distance(start, TYPE_MAX_VALUE(type), type)
                                 : distance(TYPE_MIN_VALUE(type), start, type);
    tree after = distance(integer_zero_node, compute(MULT_EXPR, count, stride), type);
    tree goes_on = choose(compare(LE_EXPR, after, length), boolean_true_node, compare(GT_EXPR, after, room));
    tree grain = compute(BIT_AND_EXPR, stride, fold_build1(NEGATE_EXPR, TREE_TYPE(stride), stride));
    tree farthest = compute(BIT_AND_EXPR, room, fold_build1(NEGATE_EXPR, TREE_TYPE(grain), grain));
    return choose(goes_on, compare(GT_EXPR, farthest, length), boolean_false_node);
}

tree count_to_limit(const Loop &loop) {
    tree low = rises(loop.test) ? loop.start : loop.bound;
    tree high = rises(loop.test) ? loop.bound : loop.start;
    tree stride = rises(loop.test) ? loop.step : fold_build1(NEGATE_EXPR, long_integer_type_node, loop.step);
    tree length = distance(low, high, TREE_TYPE(low));
    if (is_strict(loop.test))
        length = compute(MINUS_EXPR, length, integer_one_node);
    tree count = compute(PLUS_EXPR, compute(TRUNC_DIV_EXPR, length, stride), integer_one_node);
    count = fold_convert(long_unsigned_type_node, count);
    count = choose(ends_after_wrapping(loop, length, stride, count), endless(), count);
    count = choose(compare(GT_EXPR, stride, integer_zero_node), count, endless());
    return choose(compare(is_strict(loop.test) ? LT_EXPR : LE_EXPR, low, high), count, integer_zero_node);
}

// The integer that an integer counter compares with as it does with `bound`.
tree round_bound(tree bound, cpp_ttype test) {
    tree whole = fold_build1(FIX_TRUNC_EXPR, long_integer_type_node, bound);
    const bool rounds_up = rises(test) == is_strict(test);
    tree is_inexact = compare(rounds_up ? GT_EXPR : LT_EXPR, bound, whole);
    return compute(rounds_up ? PLUS_EXPR : MINUS_EXPR, whole, is_inexact);
}

bool check_constant_step(location_t location, const Loop &loop) {
    if (TREE_CODE(loop.step) != INTEGER_CST)
        return true;
    const int sign = tree_int_cst_sgn(loop.step);
    if (sign == 0)
        error_at(location, "the step of the loop is zero");
    else if (loop.test != CPP_NOT_EQ && (sign > 0) != rises(loop.test))
        error_at(location, "the step of the loop leads away from its bound");
    else
        return true;
    return false;
}

std::optional<Loop> describe_loop(const BuiltinCall &call) {
    const auto test = static_cast<cpp_ttype>(tree_to_uhwi(constant_value(call[0])));
    tree counter_type = TREE_TYPE(call[1]);
    tree bound = folded(call[2]);
    tree step = folded(call[3]);
    if (POINTER_TYPE_P(counter_type) || RECORD_OR_UNION_TYPE_P(counter_type)) {
        if (INTEGRAL_TYPE_P(TREE_TYPE(call[4])))
            return Loop{test, build_zero_cst(long_integer_type_node),
                        save_expr(fold_convert(long_integer_type_node, call[4])), step, NULL_TREE};
    } else if (!INTEGRAL_TYPE_P(counter_type)) {
        // The test converts the counter, or adds a fraction to it.
        if (SCALAR_FLOAT_TYPE_P(TREE_TYPE(call[4])) && test != CPP_NOT_EQ)
            return Loop{test, build_zero_cst(long_integer_type_node), round_bound(save_expr(call[4]), test),
                        step, NULL_TREE};
    } else if (INTEGRAL_TYPE_P(TREE_TYPE(bound)) ||
               (SCALAR_FLOAT_TYPE_P(TREE_TYPE(bound)) && test != CPP_NOT_EQ)) {
        if (SCALAR_FLOAT_TYPE_P(TREE_TYPE(bound)))
            bound = round_bound(bound, test);
        tree type = common_type_of(counter_type, TREE_TYPE(bound));
        const bool wraps =
            TYPE_UNSIGNED(counter_type) || TYPE_PRECISION(counter_type) < TYPE_PRECISION(integer_type_node);
        return Loop{test, fold_convert(type, folded(call[1])), fold_convert(type, bound), step,
                    wraps ? TYPE_MAIN_VARIANT(counter_type) : NULL_TREE};
    }
    error_at(call.location, "a counter of type %qT cannot count to a bound of type %qT",
             TYPE_MAIN_VARIANT(counter_type), TYPE_MAIN_VARIANT(TREE_TYPE(bound)));
    return std::nullopt;
}

// Whether index * step lies between 0 and the counter, and so fits its type.
bool offset_fits(tree start, tree step, tree type) {
    return start && TREE_CODE(step) == INTEGER_CST && int_fits_type_p(step, type) &&
           tree_int_cst_sgn(start) * tree_int_cst_sgn(step) >= 0;
}

// A step that no value of the counter's type spans loses its high bits when it is added.
tree step_of_counter(tree written, tree counter_type) {
    tree step = fold_convert(long_integer_type_node, written);
    if (!INTEGRAL_TYPE_P(counter_type) || TYPE_PRECISION(counter_type) >= TYPE_PRECISION(TREE_TYPE(written)))
        return step;
    step = TREE_CODE(step) == INTEGER_CST ? step : save_expr(step);
    const unsigned precision = TYPE_PRECISION(counter_type);
    tree span = build_int_cstu(long_unsigned_type_node, (UINT64_C(1) << precision) - 1);
    tree fits = compare(LE_EXPR, compute(PLUS_EXPR, span, step), compute(PLUS_EXPR, span, span));
    return choose(fits, step, fold_convert(integer_type(precision, false), step));
}

} // namespace

tree resolve_is_constant(const BuiltinCall &call) {
    return constant_value(call[0]) ? integer_one_node : integer_zero_node;
}

// C sees the value of a const variable only if that was initialised with a number.
tree resolve_folded(const BuiltinCall &call) {
    return lang_GNU_CXX() ? cxx_result(call[0]) : fold_convert(TREE_TYPE(call[0]), folded(call[0]));
}

tree resolve_counter(const BuiltinCall &call) {
    tree type = TYPE_MAIN_VARIANT(TREE_TYPE(call[0]));
    if (lang_GNU_CXX() && RECORD_OR_UNION_TYPE_P(type))
        return check_iterator(call.location, type) ? cxx_result(call[0]) : error_mark_node;
    if (INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type))
        return resolve_folded(call);
    error_at(call.location, "the counter of a parallel loop must be an integer or a pointer, not %qT", type);
    // C would go on to call the variable undeclared.
    return lang_GNU_CXX() ? error_mark_node : integer_zero_node;
}

tree resolve_check_cast(const BuiltinCall &call) {
    tree to = TYPE_MAIN_VARIANT(TREE_TYPE(TREE_TYPE(call[0])));
    tree from = TYPE_MAIN_VARIANT(TREE_TYPE(TREE_TYPE(call[1])));
    const bool is_number = (INTEGRAL_TYPE_P(to) && TREE_CODE(to) != BOOLEAN_TYPE) || SCALAR_FLOAT_TYPE_P(to);
    const bool is_like_pointer = POINTER_TYPE_P(from) && POINTER_TYPE_P(to) &&
                                 int_size_in_bytes(TREE_TYPE(from)) == int_size_in_bytes(TREE_TYPE(to));
    if (to == from || is_like_pointer || (INTEGRAL_TYPE_P(from) && is_number))
        return build1(NOP_EXPR, void_type_node, integer_zero_node);
    if (FUNC_OR_METHOD_TYPE_P(POINTER_TYPE_P(to) ? TREE_TYPE(to) : to) || RECORD_OR_UNION_TYPE_P(to))
        error_at(call.location, "the header of a parallel loop cannot pass its counter to a function");
    else
        error_at(call.location, "the header of a parallel loop cannot convert a counter of type %qT to %qT",
                 from, to);
    return error_mark_node;
}

tree resolve_step(const BuiltinCall &call) {
    tree type = TREE_TYPE(call[0]);
    if (INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) <= 64)
        return step_of_counter(folded(call[0]), TREE_TYPE(TREE_TYPE(call[1])));
    error_at(call.location, "the step of a parallel loop must be an integer of at most 64 bits, not %qT",
             type);
    return build_one_cst(long_integer_type_node);
}

tree resolve_count(const BuiltinCall &call) {
    const std::optional<Loop> loop = describe_loop(call);
    if (!loop || !check_constant_step(call.location, *loop))
        return build_zero_cst(long_unsigned_type_node);
    return loop->test == CPP_NOT_EQ ? count_to_exact_bound(*loop) : count_to_limit(*loop);
}

// Signed arithmetic tells the later passes that the counter does not wrap, so it is used where it cannot
// overflow.
tree resolve_offset(const BuiltinCall &call) {
    tree step = folded(call[1]);
    tree type = long_integer_type_node;
    if (INTEGRAL_TYPE_P(TREE_TYPE(call[0]))) {
        type = promoted(TREE_TYPE(call[0]));
        if (!offset_fits(constant_value(call[0]), step, type))
            type = integer_type(TYPE_PRECISION(type), true);
    }
    return compute(MULT_EXPR, fold_convert(type, call[2]), step);
}
