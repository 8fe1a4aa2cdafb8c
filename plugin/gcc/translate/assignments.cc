// Assignments: finds the operator, and applies it to each element of a vector or complex number.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

Values joined(Values first, const Values &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Values compare_elements(Body &body, tree_code code, tree left, tree right) {
    Values results = values_of(body, left);
    Values others = values_of(body, right);
    const bool signals = FLOAT_TYPE_P(TREE_TYPE(left)) && flag_trapping_math &&
                         (code == LT_EXPR || code == LE_EXPR || code == GT_EXPR || code == GE_EXPR);
    for (size_t i = 0; i < results.size(); i++) {
        results[i] = compare_scalars(body, code, element_type(TREE_TYPE(left)), results[i], others[i]);
        results[i]->flags |= signals && results[i]->opcode == IR_COMPARE ? IR_SIGNALS : 0;
    }
    return results;
}

// True is 1 in a scalar and all ones in a vector.
Values comparison(Body &body, gassign *statement, tree type) {
    tree_code code = gimple_assign_rhs_code(statement);
    tree left = gimple_assign_rhs1(statement);
    tree right = gimple_assign_rhs2(statement);
    bool is_vector = VECTOR_TYPE_P(type);
    Values results = is_vector ? compare_elements(body, code, left, right)
                               : Values{compare_operands(body, code, left, right)};
    bool is_minus_one = is_vector || (is_signed_integer(type) && TYPE_PRECISION(type) == 1);
    for (ir_value *&result : results)
        result = body.unary(is_minus_one ? IR_SEXT : IR_ZEXT, type_of_elements(body, type), result);
    return results;
}

Values choice(Body &body, gassign *statement) {
    tree test = gimple_assign_rhs1(statement);
    Values conditions =
        COMPARISON_CLASS_P(test)
            ? compare_elements(body, TREE_CODE(test), TREE_OPERAND(test, 0), TREE_OPERAND(test, 1))
            : values_of(body, test);
    if (!COMPARISON_CLASS_P(test)) {
        for (ir_value *&condition : conditions)
            condition = body.compare_with_zero(IR_NE, condition);
    } else if (!VECTOR_TYPE_P(TREE_TYPE(test)) && conditions.size() > 1) {
        conditions = {compare_operands(body, TREE_CODE(test), TREE_OPERAND(test, 0), TREE_OPERAND(test, 1))};
    }
    Values results = values_of(body, gimple_assign_rhs2(statement));
    Values others = values_of(body, gimple_assign_rhs3(statement));
    for (size_t i = 0; i < results.size(); i++)
        results[i] = body.select(conditions[i % conditions.size()], results[i], others[i]);
    return results;
}

Values permutation(Body &body, gassign *statement) {
    Values first = values_of(body, gimple_assign_rhs1(statement));
    Values pool = joined(first, values_of(body, gimple_assign_rhs2(statement)));
    Values results = values_of(body, gimple_assign_rhs3(statement));
    for (ir_value *&result : results)
        result = pick_element(body, pool, result);
    return results;
}

Values insertion(Body &body, gassign *statement, tree type) {
    Values whole = values_of(body, gimple_assign_rhs1(statement));
    tree piece = gimple_assign_rhs2(statement);
    tree piece_type = TREE_TYPE(piece);
    uint64_t position = tree_to_uhwi(gimple_assign_rhs3(statement));
    if (VECTOR_TYPE_P(type) && types_compatible_p(piece_type, TREE_TYPE(type))) {
        whole[position / vector_element_bits(type)] = scalar_of(body, piece);
        return whole;
    }
    Place spilled = temporary_place(body, type);
    store(body, spilled, type, whole);
    Place field = spilled.after(position / 8);
    field.bit = position % 8;
    field.bit_count =
        INTEGRAL_TYPE_P(piece_type) ? TYPE_PRECISION(piece_type) : tree_to_uhwi(TYPE_SIZE(piece_type));
    store(body, field, piece_type, values_of(body, piece));
    return load(body, spilled, type);
}

// Converts one half of a vector to elements twice as wide.
Values unpacked(Body &body, tree vector, tree type, bool is_upper_half) {
    Values values = values_of(body, vector);
    auto middle = values.begin() + values.size() / 2;
    values = is_upper_half ? Values(middle, values.end()) : Values(values.begin(), middle);
    return convert_values(body, values, TREE_TYPE(vector), type);
}

Values unary(Body &body, tree_code code, tree operand, tree type) {
    tree from = TREE_TYPE(operand);
    switch (code) {
    CASE_CONVERT:
    case FLOAT_EXPR:
    case FIX_TRUNC_EXPR:
        return convert_values(body, values_of(body, operand), from, type);
    case VEC_UNPACK_LO_EXPR:
    case VEC_UNPACK_FLOAT_LO_EXPR:
    case VEC_UNPACK_FIX_TRUNC_LO_EXPR:
        return unpacked(body, operand, type, false);
    case VEC_UNPACK_HI_EXPR:
    case VEC_UNPACK_FLOAT_HI_EXPR:
    case VEC_UNPACK_FIX_TRUNC_HI_EXPR:
        return unpacked(body, operand, type, true);
    case VEC_DUPLICATE_EXPR:
        return Values(element_count(type), scalar_of(body, operand));
    case CONJ_EXPR: {
        Values parts = values_of(body, operand);
        return {parts[0], compute_unary(body, NEGATE_EXPR, element_type(from), parts[1])};
    }
    default: {
        Values results = values_of(body, operand);
        for (ir_value *&result : results)
            result = compute_unary(body, code, element_type(from), result);
        return results;
    }
    }
}

Values binary(Body &body, gassign *statement, tree type) {
    tree_code code = gimple_assign_rhs_code(statement);
    tree from = TREE_TYPE(gimple_assign_rhs1(statement));
    Values left = values_of(body, gimple_assign_rhs1(statement));
    Values right = values_of(body, gimple_assign_rhs2(statement));
    if (body.refusal)
        return left;
    if (code == COMPLEX_EXPR)
        return joined(left, right);
    if (code == VEC_PACK_TRUNC_EXPR || code == VEC_PACK_FIX_TRUNC_EXPR || code == VEC_PACK_FLOAT_EXPR)
        return convert_values(body, joined(left, right), from, type);
    if (TREE_CODE(type) == COMPLEX_TYPE && code == MULT_EXPR)
        return multiply_complex(body, type, left, right);
    if (TREE_CODE(type) == COMPLEX_TYPE && code != PLUS_EXPR && code != MINUS_EXPR)
        return divide_complex(body, type, left, right);
    // A vector may be shifted by one count for all its elements.
    for (size_t i = 0; i < left.size(); i++)
        left[i] = compute_binary(body, code, element_type(from), left[i], right[i % right.size()]);
    return left;
}

Values right_side(Body &body, gassign *statement, tree type) {
    tree_code code = gimple_assign_rhs_code(statement);
    if (gimple_assign_single_p(statement))
        return values_of(body, gimple_assign_rhs1(statement));
    if (TREE_CODE_CLASS(code) == tcc_comparison)
        return comparison(body, statement, type);
    if (code == COND_EXPR || code == VEC_COND_EXPR)
        return choice(body, statement);
    if (code == VEC_PERM_EXPR)
        return permutation(body, statement);
    if (code == BIT_INSERT_EXPR)
        return insertion(body, statement, type);
    if (gimple_assign_rhs_class(statement) == GIMPLE_UNARY_RHS)
        return unary(body, code, gimple_assign_rhs1(statement), type);
    return binary(body, statement, type);
}

} // namespace

ir_value *pick_element(Body &body, const Values &elements, ir_value *position) {
    if (position->opcode == IR_CONSTANT)
        return elements[position->bits[0] % elements.size()];
    position = body.with_constant(IR_AND, position, elements.size() - 1);
    ir_value *picked = elements[0];
    for (size_t i = 1; i < elements.size(); i++)
        picked =
            body.select(body.compare(IR_EQ, position, body.constant(position->type, i)), elements[i], picked);
    return picked;
}

Values convert_values(Body &body, Values values, tree from, tree to) {
    for (ir_value *&value : values)
        value = convert_scalar(body, value, element_type(from), element_type(to));
    return values;
}

// Vectors and complex numbers are equal if all their elements are.
ir_value *compare_operands(Body &body, tree_code code, tree left, tree right) {
    Values results = compare_elements(body, code, left, right);
    ir_value *result = results.front();
    for (size_t i = 1; i < results.size(); i++)
        result = body.binary(code == NE_EXPR ? IR_OR : IR_AND, result, results[i]);
    return result;
}

void translate_assignment(Body &body, gassign *statement) {
    if (gimple_clobber_p(statement))
        return;
    tree destination = gimple_assign_lhs(statement);
    tree type = TREE_TYPE(destination);
    if (AGGREGATE_TYPE_P(type))
        return assign_aggregate(body, destination, gimple_assign_rhs1(statement));
    assign(body, destination, right_side(body, statement, type));
}
