// Multiplies and divides complex numbers by the method that the host would use, so that the bits agree.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

// The values of flag_complex_method.
enum { LIMITED_RANGE = 0, STANDARD_C = 2 };

// Arithmetic on the parts of one complex type.
struct Parts {
    Body &body;
    tree type;

    ir_value *apply(tree_code code, ir_value *left, ir_value *right) const {
        return compute_binary(body, code, type, left, right);
    }
    ir_value *divide(ir_value *left, ir_value *right) const {
        return apply(SCALAR_FLOAT_TYPE_P(type) ? RDIV_EXPR : TRUNC_DIV_EXPR, left, right);
    }
    // a * b, plus or minus c * d
    ir_value *cross(ir_value *a, ir_value *b, tree_code code, ir_value *c, ir_value *d) const {
        ir_value *first = apply(MULT_EXPR, a, b);
        return apply(code, first, apply(MULT_EXPR, c, d));
    }
};

bool needs_library(tree type) {
    return flag_complex_method == STANDARD_C && SCALAR_FLOAT_TYPE_P(TREE_TYPE(type));
}

// `operation` is "mul" or "div", as in libgcc's __muldc3.
Values call_helper(Body &body, const char *operation, tree type, const Values &left, const Values &right) {
    if (is_half(TREE_TYPE(type)))
        body.refuse("this operation on a complex _Float16");
    ir_type part = left[0]->type;
    std::string name = std::string("__") + operation +
                       (part == IR_F32   ? "s"
                        : part == IR_F64 ? "d"
                                         : "x") +
                       "c3";
    std::string item = passing_of_argument(TREE_TYPE(type)).item();
    Place result = temporary_place(body, type);
    call_library(body, name.c_str(), passing_of_result(type).item() + "(" + item + item + item + item + ")",
                 {result.base, left[0], left[1], right[0], right[1]});
    return load(body, result, type);
}

// The helper recovers infinities, and changes the plain product only if both of its parts are NaN.
Values mend_product(Body &body, tree type, const Values &product, const Values &left, const Values &right) {
    ir_block *plain = body.at.block;
    ir_block *mending = ir_add_block(body.function);
    ir_block *done = ir_add_block(body.function);
    ir_branch(&body.at, compare_scalars(body, UNORDERED_EXPR, TREE_TYPE(type), product[0], product[1]),
              mending, done);
    body.at.block = mending;
    Values mended = call_helper(body, "mul", type, left, right);
    ir_jump(&body.at, done);
    body.at.block = done;
    for (size_t i = 0; i < mended.size(); i++) {
        ir_value *part = ir_phi(done, product[i]->type);
        ir_add_incoming(part, plain, product[i]);
        ir_add_incoming(part, mending, mended[i]);
        mended[i] = part;
    }
    return mended;
}

Values divide_plainly(const Parts &parts, const Values &left, const Values &right) {
    ir_value *norm = parts.cross(right[0], right[0], PLUS_EXPR, right[1], right[1]);
    return {parts.divide(parts.cross(left[0], right[0], PLUS_EXPR, left[1], right[1]), norm),
            parts.divide(parts.cross(left[1], right[0], MINUS_EXPR, left[0], right[1]), norm)};
}

// Smith's method, which scales by the divisor's larger part.
Values divide_by_ratio(const Parts &parts, const Values &left, const Values &right) {
    Body &body = parts.body;
    Values sizes = {compute_unary(body, ABS_EXPR, parts.type, right[0]),
                    compute_unary(body, ABS_EXPR, parts.type, right[1])};
    ir_value *is_steep = compare_scalars(body, LT_EXPR, parts.type, sizes[0], sizes[1]);
    ir_value *smaller = body.select(is_steep, right[0], right[1]);
    ir_value *larger = body.select(is_steep, right[1], right[0]);
    ir_value *ratio = parts.divide(smaller, larger);
    ir_value *divisor = parts.apply(PLUS_EXPR, parts.apply(MULT_EXPR, smaller, ratio), larger);

    Values scaled = {parts.apply(MULT_EXPR, left[0], ratio), parts.apply(MULT_EXPR, left[1], ratio)};
    Values steep = {parts.apply(PLUS_EXPR, scaled[0], left[1]), parts.apply(MINUS_EXPR, scaled[1], left[0])};
    Values flat = {parts.apply(PLUS_EXPR, scaled[1], left[0]), parts.apply(MINUS_EXPR, left[1], scaled[0])};
    return {parts.divide(body.select(is_steep, steep[0], flat[0]), divisor),
            parts.divide(body.select(is_steep, steep[1], flat[1]), divisor)};
}

} // namespace

Values multiply_complex(Body &body, tree type, const Values &left, const Values &right) {
    Parts parts{body, TREE_TYPE(type)};
    Values product = {parts.cross(left[0], right[0], MINUS_EXPR, left[1], right[1]),
                      parts.cross(left[0], right[1], PLUS_EXPR, left[1], right[0])};
    return needs_library(type) ? mend_product(body, type, product, left, right) : product;
}

Values divide_complex(Body &body, tree type, const Values &left, const Values &right) {
    if (needs_library(type))
        return call_helper(body, "div", type, left, right);
    Parts parts{body, TREE_TYPE(type)};
    return flag_complex_method == LIMITED_RANGE ? divide_plainly(parts, left, right)
                                                : divide_by_ratio(parts, left, right);
}
