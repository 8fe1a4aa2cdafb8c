// GCC fuses late, after inlining and vectorising in ways that no device repeats. So where it would fuse, this
// does it before the two codes part, by GCC's own rule, and tells GCC to fuse nothing more.
//
//   p = a * b;  r = c - p;   =>   n = -a;  r = .FMA (n, b, c);
//
// A function whose flags let GCC reorder sums promises no bits, and is left alone.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/export/contraction.h"

namespace {

bool is_operation(const gimple *statement, tree_code code) {
    return is_gimple_assign(statement) && gimple_assign_rhs_code(statement) == code;
}

bool is_fusible_product(gimple *statement) {
    if (!is_operation(statement, MULT_EXPR) || stmt_could_throw_p(cfun, statement))
        return false;
    tree type = TREE_TYPE(gimple_assign_lhs(statement));
    const machine_mode element = TYPE_MODE(VECTOR_TYPE_P(type) ? TREE_TYPE(type) : type);
    return (element == SFmode || element == DFmode) &&
           direct_internal_fn_supported_p(IFN_FMA, type, OPTIMIZE_FOR_BOTH);
}

// Empty unless each use of the product is a sum in its own block.
std::vector<gimple *> sums_of(const gimple *product) {
    std::vector<gimple *> sums;
    imm_use_iterator uses;
    use_operand_p use = nullptr;
    FOR_EACH_IMM_USE_FAST(use, uses, gimple_assign_lhs(product)) {
        gimple *user = USE_STMT(use);
        if (is_gimple_debug(user))
            continue;
        if (gimple_bb(user) != gimple_bb(product) ||
            (!is_operation(user, PLUS_EXPR) && !is_operation(user, MINUS_EXPR)) ||
            gimple_assign_rhs1(user) == gimple_assign_rhs2(user))
            return {};
        sums.push_back(user);
    }
    return sums;
}

void fuse(const gimple *product, gimple *sum) {
    gimple_stmt_iterator position = gsi_for_stmt(sum);
    const bool is_first = gimple_assign_rhs1(sum) == gimple_assign_lhs(product);
    tree factor = gimple_assign_rhs1(product);
    tree addend = is_first ? gimple_assign_rhs2(sum) : gimple_assign_rhs1(sum);
    if (is_operation(sum, MINUS_EXPR)) {
        tree &negated = is_first ? addend : factor;
        gimple_seq negation = nullptr;
        negated = gimple_build(&negation, gimple_location(sum), NEGATE_EXPR, TREE_TYPE(negated), negated);
        gsi_insert_seq_before(&position, negation, GSI_SAME_STMT);
    }
    gcall *fused = gimple_build_call_internal(IFN_FMA, 3, factor, gimple_assign_rhs2(product), addend);
    gimple_call_set_lhs(fused, gimple_assign_lhs(sum));
    gimple_call_set_nothrow(fused, true);
    gsi_replace(&position, fused, true);
}

void contract_block(basic_block block) {
    for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);) {
        gimple *statement = gsi_stmt(position);
        const std::vector<gimple *> sums =
            is_fusible_product(statement) ? sums_of(statement) : std::vector<gimple *>();
        for (gimple *sum : sums)
            fuse(statement, sum);
        if (sums.empty()) {
            gsi_next(&position);
        } else {
            gsi_remove(&position, true);
            release_defs(statement);
        }
    }
}

} // namespace

void contract_products() {
    std::vector<std::pair<tree, tree>> settings;
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (!node->get_fun() || !gimple_in_ssa_p(node->get_fun()))
            continue;
        push_cfun(node->get_fun());
        if (flag_fp_contract_mode == FP_CONTRACT_FAST && flag_expensive_optimizations &&
            !flag_associative_math &&
            direct_internal_fn_supported_p(IFN_FMA, float_type_node, OPTIMIZE_FOR_BOTH)) {
            basic_block block = nullptr;
            FOR_EACH_BB_FN (block, cfun)
                contract_block(block);
            gcc_options unfused = global_options;
            unfused.x_flag_fp_contract_mode = FP_CONTRACT_OFF;
            settings.emplace_back(node->decl, build_optimization_node(&unfused, &global_options_set));
        }
        pop_cfun();
    }
    for (const auto &[function, options] : settings)
        DECL_FUNCTION_SPECIFIC_OPTIMIZATION(function) = options;
}
