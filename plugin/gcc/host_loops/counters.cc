// Gives a user's `int` counter an induction variable of its own. It is computed from the row's index in
// unsigned arithmetic, which GCC must take to wrap, and a loop over such addresses is not vectorised.
//
//   for (x = first;; x++) { i = (int)(start + 2u * x); ... }
//   =>
//   for (x = first, j = (int)(start + 2u * first);; x++, j += 2) { i = j; ... }
#include "plugin/gcc/host_loops/host_loops.h"

namespace {

constexpr int deepest_expression = 8;

// The row's index is the one value of its header that steps by 1 from the function's third parameter.
gphi *find_index(const class loop *row) {
    tree first = ssa_default_def(cfun, DECL_CHAIN(DECL_CHAIN(DECL_ARGUMENTS(cfun->decl))));
    for (gphi_iterator position = gsi_start_phis(row->header); !gsi_end_p(position); gsi_next(&position)) {
        tree start = PHI_ARG_DEF(position.phi(), 1 - loop_latch_edge(row)->dest_idx);
        gimple *source = TREE_CODE(start) == SSA_NAME ? SSA_NAME_DEF_STMT(start) : nullptr;
        if (start == first || (source && gimple_assign_cast_p(source) && gimple_assign_rhs1(source) == first))
            return position.phi();
    }
    return nullptr;
}

// Reads a value as a linear function of the index, in its low 32 bits.
class Line {
public:
    Line(const class loop *row, gphi *index) : row(row), index(index) {}

    std::optional<uint32_t> step_of(tree value, int depth) const {
        if (!INTEGRAL_TYPE_P(TREE_TYPE(value)) ||
            TYPE_PRECISION(TREE_TYPE(value)) < TYPE_PRECISION(integer_type_node))
            return {};
        if (value == gimple_phi_result(index) || is_outside(row, value))
            return value == gimple_phi_result(index);
        gimple *source = SSA_NAME_DEF_STMT(value);
        if (depth == 0 || !is_gimple_assign(source) || gimple_vuse(source))
            return {};
        const tree_code code = gimple_assign_rhs_code(source);
        const bool is_sum = code == PLUS_EXPR || code == MINUS_EXPR;
        if (!is_sum && code != MULT_EXPR && !CONVERT_EXPR_CODE_P(code))
            return {};
        const std::optional<uint32_t> first = step_of(gimple_assign_rhs1(source), depth - 1);
        if (!first || CONVERT_EXPR_CODE_P(code))
            return first;
        tree operand = gimple_assign_rhs2(source);
        if (!is_sum)
            return TREE_CODE(operand) == INTEGER_CST
                       ? std::optional<uint32_t>(*first * TREE_INT_CST_LOW(operand))
                       : std::nullopt;
        const std::optional<uint32_t> second = step_of(operand, depth - 1);
        if (!second)
            return {};
        return code == PLUS_EXPR ? *first + *second : *first - *second;
    }

    // For a value that has a step.
    tree first_value(tree value, basic_block before) const {
        if (value == gimple_phi_result(index))
            return PHI_ARG_DEF(index, 1 - loop_latch_edge(row)->dest_idx);
        if (is_outside(row, value))
            return value;
        gimple *source = SSA_NAME_DEF_STMT(value);
        tree first = first_value(gimple_assign_rhs1(source), before);
        tree second =
            gimple_assign_rhs2(source) ? first_value(gimple_assign_rhs2(source), before) : NULL_TREE;
        tree result = make_ssa_name(TREE_TYPE(value));
        append(before, gimple_build_assign(result, gimple_assign_rhs_code(source), first, second));
        return result;
    }

private:
    const class loop *row;
    gphi *index;
};

bool is_int_counter(tree name) {
    return SSA_NAME_VAR(name) && lookup_attribute("offload_counter", DECL_ATTRIBUTES(SSA_NAME_VAR(name))) &&
           useless_type_conversion_p(integer_type_node, TREE_TYPE(name));
}

} // namespace

// The user's own loop takes its step after the last iteration too, so this one cannot overflow.
bool give_counters_variables(const class loop *row, basic_block before) {
    gphi *index = find_index(row);
    const Line line(row, index);
    bool has_changed = false;
    for (unsigned number = 1, end = num_ssa_names; index && number < end; number++) {
        tree name = ssa_name(number);
        gimple *source = name && is_int_counter(name) ? SSA_NAME_DEF_STMT(name) : nullptr;
        if (!source || gimple_bb(source) != row->header || !is_gimple_assign(source))
            continue;
        const auto step = static_cast<int32_t>(line.step_of(name, deepest_expression).value_or(0));
        if (step == 0 || std::abs(int64_t{step}) > INT16_MAX)
            continue;
        tree counter = make_ssa_name(integer_type_node);
        tree next = make_ssa_name(integer_type_node);
        gphi *phi = create_phi_node(counter, row->header);
        add_phi_arg(phi, line.first_value(name, before), single_succ_edge(before), UNKNOWN_LOCATION);
        add_phi_arg(phi, next, loop_latch_edge(row), UNKNOWN_LOCATION);
        gimple_stmt_iterator position = gsi_for_stmt(source);
        gimple_assign_set_rhs_from_tree(&position, counter);
        update_stmt(gsi_stmt(position));
        gsi_insert_after(
            &position, gimple_build_assign(next, PLUS_EXPR, counter, build_int_cst(integer_type_node, step)),
            GSI_SAME_STMT);
        has_changed = true;
    }
    return has_changed;
}
