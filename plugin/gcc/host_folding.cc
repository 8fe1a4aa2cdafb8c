// Folds ofl_on_device() to 0 in host code, after the device's copy of each function has been exported.
//
// It also removes the branches that this decides, even at -O0, so that the host need not link what only the
// device calls. The calls of __offload_reducer, which are for the device's compiler, go in the same way, and
// those of __offload_route_* give way to one that GCC can take out of a loop.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/passes.h"

namespace {

bool calls(const gimple *statement, const char *name) {
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return callee && DECL_NAME(callee) && id_equal(DECL_NAME(callee), name) && TREE_PUBLIC(callee);
}

// The constant that `statement` gives an SSA name, or null.
tree constant_from(gimple *statement) {
    tree target = gimple_get_lhs(statement);
    if (gimple_code(statement) == GIMPLE_PHI)
        target = gimple_phi_result(statement);
    if (!target || TREE_CODE(target) != SSA_NAME || has_zero_uses(target) ||
        SSA_NAME_OCCURS_IN_ABNORMAL_PHI(target))
        return NULL_TREE;
    tree value = NULL_TREE;
    if (auto *phi = dyn_cast<gphi *>(statement))
        value = degenerate_phi_result(phi);
    else if (gimple_assign_single_p(statement))
        value = gimple_assign_rhs1(statement);
    else if (gimple_call_builtin_p(statement, BUILT_IN_EXPECT))
        value = gimple_call_arg(statement, 0);
    return value && TREE_CODE(value) == INTEGER_CST ? value : NULL_TREE;
}

// Gives the users of each name in `pending` its value, if that is a constant, and so on with theirs.
void propagate(std::vector<tree> pending) {
    while (!pending.empty()) {
        tree name = pending.back();
        pending.pop_back();
        tree value = constant_from(SSA_NAME_DEF_STMT(name));
        if (!value)
            continue;
        imm_use_iterator uses;
        use_operand_p use = nullptr;
        FOR_EACH_IMM_USE_FAST(use, uses, name) {
            gimple *user = USE_STMT(use);
            tree result = gimple_code(user) == GIMPLE_PHI ? gimple_phi_result(user) : gimple_get_lhs(user);
            if (result && TREE_CODE(result) == SSA_NAME)
                pending.push_back(result);
        }
        replace_uses_by(name, value);
    }
}

void fold_calls(function *current, const char *name) {
    std::vector<tree> results;
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, current) {
        for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
            gimple *call = gsi_stmt(position);
            if (!calls(call, name))
                continue;
            tree result = gimple_call_lhs(call);
            replace_call_with_value(&position,
                                    build_zero_cst(result ? TREE_TYPE(result) : integer_type_node));
            if (result && TREE_CODE(result) == SSA_NAME)
                results.push_back(result);
        }
        gimple_purge_dead_eh_edges(block);
    }
    propagate(results);
    cleanup_tree_cfg(TODO_update_ssa);
    if (need_ssa_update_p(current))
        update_ssa(TODO_update_ssa);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
}

void choose_copy_or_variable(gimple_stmt_iterator &position) {
    gimple *route = gsi_stmt(position);
    const char *const name = "__offload_uses_variables";
    const cgraph_node *known = cgraph_node::get_for_asmname(get_identifier(name));
    tree query =
        known ? known->decl : build_fn_decl(name, build_function_type_list(integer_type_node, NULL_TREE));
    SET_DECL_ASSEMBLER_NAME(query, DECL_NAME(query));
    TREE_READONLY(query) = 1;
    gcall *call = gimple_build_call(query, 0);
    gimple_call_set_lhs(call, make_ssa_name(integer_type_node));
    gassign *test = gimple_build_assign(make_ssa_name(boolean_type_node), NE_EXPR, gimple_call_lhs(call),
                                        integer_zero_node);
    gassign *choice = gimple_build_assign(make_ssa_name(ptr_type_node), COND_EXPR, gimple_assign_lhs(test),
                                          gimple_call_arg(route, 1), gimple_call_arg(route, 0));
    for (gimple *statement : std::initializer_list<gimple *>{call, test, choice})
        gsi_insert_before(&position, statement, GSI_SAME_STMT);
    replace_call_with_value(&position, gimple_assign_lhs(choice));
}

void fold_routes(function *current, const char *name) {
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, current)
        for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position))
            if (calls(gsi_stmt(position), name))
                choose_copy_or_variable(position);
    cgraph_edge::rebuild_edges();
}

void fold_all_calls(const char *name, void (*fold)(function *, const char *)) {
    const cgraph_node *query = cgraph_node::get_for_asmname(get_identifier(name));
    if (!query)
        return;
    std::set<cgraph_node *> seen;
    std::vector<cgraph_node *> callers;
    for (const cgraph_edge *call = query->callers; call; call = call->next_caller)
        if (seen.insert(call->caller).second)
            callers.push_back(call->caller);
    for (const cgraph_node *caller : callers) {
        push_cfun(caller->get_fun());
        fold(cfun, name);
        pop_cfun();
    }
}

} // namespace

void register_host_folding(const Options &options) {
    add_early_pass(options, "ofl_host_folding", PASS_POS_INSERT_BEFORE, "remove_symbols", [] {
        fold_all_calls("ofl_on_device", fold_calls);
        fold_all_calls("__offload_reducer", fold_calls);
        fold_all_calls("__offload_route_private", fold_routes);
        fold_all_calls("__offload_route_reduction", fold_routes);
    });
}
