// Lets one call of a loop's host code run a whole row of iterations, which GCC can then hoist from and
// vectorise as it would an OpenMP loop. The device's copy has been exported by now, and stays one iteration.
//
//   entry(parameters, partials, x, y, z) { S }
//   =>
//   entry(restrict parameters, restrict partials, first, y, z, row) {
//       for (x = first;; x++) { S  if (x == row->last) break; }  row->is_done = 1;
//   }
//
// If S uses only the low half of x, the counter is an int, so that GCC knows that the user's own cannot wrap.
#include "plugin/gcc/host_loops/host_loops.h"

#include "libofl/abi/abi.h"
#include "plugin/gcc/attributes.h"
#include "plugin/gcc/passes.h"

namespace {

constexpr unsigned restricted_parameters = 2;
constexpr unsigned index_parameter = 2;
constexpr const char *row_name = "__ofl_row";

std::vector<tree> parameters_of(tree function) {
    std::vector<tree> parameters;
    for (tree parameter = DECL_ARGUMENTS(function); parameter; parameter = DECL_CHAIN(parameter))
        parameters.push_back(parameter);
    return parameters;
}

// The stack that alloca takes would not be given back between iterations, and ThreadSanitizer has already
// marked where the function ends.
bool can_loop(function *entry, tree index) {
    return !(flag_sanitize & SANITIZE_THREAD) && !entry->calls_alloca && !entry->calls_setjmp &&
           !entry->has_nonlocal_label && index && !has_zero_uses(index) &&
           !SSA_NAME_OCCURS_IN_ABNORMAL_PHI(index) && EDGE_COUNT(EXIT_BLOCK_PTR_FOR_FN(entry)->preds) > 0;
}

// In C++ the entry passes the index on to a lambda.
bool is_only_truncated(tree index, int depth) {
    imm_use_iterator uses;
    use_operand_p use = nullptr;
    FOR_EACH_IMM_USE_FAST(use, uses, index) {
        gimple *user = USE_STMT(use);
        if (is_gimple_debug(user) ||
            (gimple_assign_cast_p(user) && INTEGRAL_TYPE_P(TREE_TYPE(gimple_assign_lhs(user))) &&
             TYPE_PRECISION(TREE_TYPE(gimple_assign_lhs(user))) <= TYPE_PRECISION(integer_type_node)))
            continue;
        tree callee = is_gimple_call(user) ? gimple_call_fndecl(user) : NULL_TREE;
        function *body =
            callee && depth > 0 && is_block_body(callee) ? DECL_STRUCT_FUNCTION(callee) : nullptr;
        if (!body || !gimple_in_ssa_p(body))
            return false;
        const std::vector<tree> parameters = parameters_of(callee);
        for (unsigned i = 0; i < gimple_call_num_args(user); i++) {
            if (gimple_call_arg(user, i) != index)
                continue;
            tree inner = i < parameters.size() ? ssa_default_def(body, parameters[i]) : NULL_TREE;
            if (!inner || !is_only_truncated(inner, depth - 1))
                return false;
        }
    }
    return true;
}

// The copied parameters and the partial results are libofl's memory, which the program has no other way to.
void restrict_parameter(function *entry, tree parameter) {
    TREE_TYPE(parameter) = build_qualified_type(TREE_TYPE(parameter), TYPE_QUAL_RESTRICT);
    unsigned number = 0;
    tree name = NULL_TREE;
    FOR_EACH_SSA_NAME(number, name, entry)
    if (SSA_NAME_VAR(name) == parameter)
        TREE_TYPE(name) = TREE_TYPE(parameter);
}

// Returns its value.
tree add_row_parameter(function *entry, const std::vector<tree> &parameters) {
    tree row = build_decl(DECL_SOURCE_LOCATION(entry->decl), PARM_DECL, get_identifier(row_name),
                          build_pointer_type(long_unsigned_type_node));
    DECL_ARG_TYPE(row) = TREE_TYPE(row);
    DECL_CONTEXT(row) = entry->decl;
    DECL_ARTIFICIAL(row) = DECL_IGNORED_P(row) = TREE_USED(row) = 1;
    DECL_CHAIN(parameters.back()) = row;
    std::vector<tree> types;
    for (tree parameter : parameters_of(entry->decl))
        types.push_back(TREE_TYPE(parameter));
    TREE_TYPE(entry->decl) =
        build_function_type_array(void_type_node, static_cast<int>(types.size()), types.data());
    TREE_READONLY(entry->decl) = DECL_PURE_P(entry->decl) = DECL_LOOPING_CONST_OR_PURE_P(entry->decl) = 0;
    return get_or_create_ssa_default_def(entry, row);
}

tree member_of(tree row, size_t offset) {
    return build2(MEM_REF, long_unsigned_type_node, row,
                  build_int_cst(TREE_TYPE(row), static_cast<long>(offset)));
}

basic_block add_block(function *entry, profile_count count) {
    basic_block block = create_empty_bb(EXIT_BLOCK_PTR_FOR_FN(entry)->prev_bb);
    add_bb_to_loop(block, entry->x_current_loops->tree_root);
    block->count = count;
    return block;
}

void redirect_returns(function *entry, basic_block to) {
    while (EDGE_COUNT(EXIT_BLOCK_PTR_FOR_FN(entry)->preds) > 0) {
        edge leaving = EDGE_PRED(EXIT_BLOCK_PTR_FOR_FN(entry), 0);
        gimple_stmt_iterator last = gsi_last_bb(leaving->src);
        gsi_remove(&last, true);
        redirect_edge_succ(leaving, to);
        leaving->flags = EDGE_FALLTHRU;
    }
}

void replace_index(tree index, tree replacement) {
    imm_use_iterator uses;
    gimple *user = nullptr;
    FOR_EACH_IMM_USE_STMT(user, uses, index) {
        use_operand_p use = nullptr;
        FOR_EACH_IMM_USE_ON_STMT(use, uses)
        SET_USE(use, replacement);
        update_stmt(user);
    }
}

void make_loop(function *entry, tree index, tree row) {
    const profile_count calls = ENTRY_BLOCK_PTR_FOR_FN(entry)->count;
    basic_block header = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(entry)));
    basic_block latch = add_block(entry, calls);
    redirect_returns(entry, latch);
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, entry)
        block->count = block->count.apply_scale(guessed_length, 1);
    basic_block before = split_edge(single_pred_edge(header));
    basic_block step = add_block(entry, latch->count);
    basic_block after = add_block(entry, calls);

    tree type = is_only_truncated(index, 1) && !flag_trapv ? integer_type_node : TREE_TYPE(index);
    tree first = make_ssa_name(type);
    tree wide_last = make_ssa_name(long_unsigned_type_node);
    tree last = make_ssa_name(type);
    tree counter = make_ssa_name(type);
    tree next = make_ssa_name(type);
    tree widened = make_ssa_name(TREE_TYPE(index));
    replace_index(index, widened);
    append(before, gimple_build_assign(first, NOP_EXPR, index));
    append(before, gimple_build_assign(wide_last, member_of(row, offsetof(offload_row, last))));
    append(before, gimple_build_assign(last, NOP_EXPR, wide_last));
    append(header, gimple_build_assign(widened, NOP_EXPR, counter));
    // GCC vectorises only a loop that does nothing after its test. The last step's result is never used.
    append(latch, gimple_build_assign(next, PLUS_EXPR, counter, build_one_cst(type)));
    append(latch, gimple_build_cond(NE_EXPR, counter, last, NULL_TREE, NULL_TREE));
    append(after, gimple_build_assign(member_of(row, offsetof(offload_row, is_done)),
                                      build_one_cst(long_unsigned_type_node)));
    append(after, gimple_build_return(NULL_TREE));

    edge again = make_edge(latch, step, EDGE_TRUE_VALUE);
    again->probability =
        profile_probability::guessed_always().apply_scale(guessed_length - 1, guessed_length);
    make_edge(latch, after, EDGE_FALSE_VALUE)->probability = again->probability.invert();
    make_single_succ_edge(after, EXIT_BLOCK_PTR_FOR_FN(entry), 0);
    edge back = make_single_succ_edge(step, header, EDGE_FALLTHRU);
    gphi *phi = create_phi_node(counter, header);
    add_phi_arg(phi, first, single_succ_edge(before), UNKNOWN_LOCATION);
    add_phi_arg(phi, next, back, UNKNOWN_LOCATION);
}

void make_row(function *entry) {
    const std::vector<tree> parameters = parameters_of(entry->decl);
    tree index = ssa_default_def(entry, parameters[index_parameter]);
    if (!can_loop(entry, index))
        return;
    free_dominance_info(CDI_DOMINATORS);
    for (unsigned i = 0; i < restricted_parameters; i++)
        restrict_parameter(entry, parameters[i]);
    make_loop(entry, index, add_row_parameter(entry, parameters));
    finish_new_loops(entry);
}

bool is_optimised_block(const cgraph_node *node) {
    return (is_entry(node->decl) || is_block_body(node->decl)) && opt_for_fn(node->decl, optimize) &&
           gimple_in_ssa_p(node->get_fun());
}

// Such an entry keeps its five parameters. The linker may give this file's copy to another's callers.
bool may_be_called_directly(const cgraph_node *entry) {
    tree outer = TREE_PUBLIC(entry->decl) ? decl_function_context(entry->decl) : NULL_TREE;
    return entry->callers || (outer && is_block_body(outer));
}

void make_all_rows() {
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (!is_optimised_block(node))
            continue;
        push_cfun(node->get_fun());
        if (expand_nested_launches(cfun))
            finish_new_loops(cfun);
        pop_cfun();
    }
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (!is_optimised_block(node) || !is_entry(node->decl) || may_be_called_directly(node))
            continue;
        push_cfun(node->get_fun());
        make_row(cfun);
        pop_cfun();
    }
}

// The loop that make_row made, which is all that the function does.
const class loop *find_row() {
    const class loop *row = row_parameter(cfun) ? current_loops->tree_root->inner : nullptr;
    if (!row || row->next || !row->latch || EDGE_COUNT(row->header->preds) != 2)
        return nullptr;
    calculate_dominance_info(CDI_DOMINATORS);
    basic_block before = EDGE_PRED(row->header, EDGE_PRED(row->header, 0)->src == row->latch)->src;
    const bool is_first = single_pred_p(before) && single_pred(before) == ENTRY_BLOCK_PTR_FOR_FN(cfun);
    return is_first && single_succ_p(before) && get_loop_exit_edges(row).length() == 1 ? row : nullptr;
}

void optimise_row() {
    const class loop *row = find_row();
    if (!row)
        return;
    basic_block before = single_succ(ENTRY_BLOCK_PTR_FOR_FN(cfun));
    bool has_changed = hoist_invariants(row, before);
    has_changed |= give_counters_variables(row, before);
    has_changed |= defer_sums(row, before);
    if (has_changed)
        finish_new_loops(cfun);
}

} // namespace

bool is_plain(gimple *statement) {
    if (stmt_could_throw_p(cfun, statement) ||
        (gimple_has_volatile_ops(statement) && !gimple_clobber_p(statement)))
        return false;
    return is_gimple_assign(statement) || (!gimple_vuse(statement) && !gimple_has_side_effects(statement));
}

bool is_outside(const class loop *row, tree value) {
    return TREE_CODE(value) != SSA_NAME || SSA_NAME_IS_DEFAULT_DEF(value) ||
           !flow_bb_inside_loop_p(row, gimple_bb(SSA_NAME_DEF_STMT(value)));
}

tree row_parameter(function *entry) {
    tree last = tree_last(DECL_ARGUMENTS(entry->decl));
    return last && DECL_NAME(last) && id_equal(DECL_NAME(last), row_name) ? last : NULL_TREE;
}

void append(basic_block block, gimple *statement) {
    gimple_stmt_iterator last = gsi_last_bb(block);
    gsi_insert_after(&last, statement, GSI_NEW_STMT);
}

void finish_new_loops(function *changed) {
    loops_state_set(LOOPS_NEED_FIXUP);
    mark_virtual_operands_for_renaming(changed);
    cleanup_tree_cfg(TODO_update_ssa);
    update_ssa(TODO_update_ssa);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
}

void register_host_rows(const Options &options) {
    add_early_pass(options, "ofl_host_rows", PASS_POS_INSERT_BEFORE, "remove_symbols", make_all_rows);
    // A C++ loop's body has been inlined by then, and no loop has been reshaped.
    add_function_pass(options, "ofl_optimise_rows", PASS_POS_INSERT_BEFORE, "cunrolli", optimise_row);
}
