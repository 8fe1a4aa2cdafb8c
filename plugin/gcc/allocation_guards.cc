// Starts the host code of a program's own global operator new and operator delete with a call of libofl,
// which serves the OpenCL driver's requests itself (libofl/device/driver_heap.c):
//
//   if (&__offload_driver_new && (block = __offload_driver_new(bytes, alignment)))  return block;
//   if (&__offload_driver_delete && __offload_driver_delete(block))                 return;
//
// Runs after the export, so device code has neither.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/passes.h"

namespace {

bool take_prefix(std::string_view &text, std::string_view prefix) {
    bool has_it = text.substr(0, prefix.size()) == prefix;
    if (has_it)
        text.remove_prefix(prefix.size());
    return has_it;
}

struct Form {
    bool is_new = false;
    bool is_delete = false;
    bool has_alignment = false;
};

// A placement form of the program's own is neither new nor delete: the driver cannot call it.
Form form_of(std::string_view symbol) {
    Form form;
    form.is_new = take_prefix(symbol, "_Znwm") || take_prefix(symbol, "_Znam");
    form.is_delete = take_prefix(symbol, "_ZdlPv") || take_prefix(symbol, "_ZdaPv");
    if (form.is_delete)
        take_prefix(symbol, "m");
    form.has_alignment = take_prefix(symbol, "St11align_val_t");
    take_prefix(symbol, "RKSt9nothrow_t");
    return symbol.empty() ? form : Form{};
}

// Weak, so that the object still links without libofl.
tree weak_function(const char *name, tree type) {
    if (const cgraph_node *known = cgraph_node::get_for_asmname(get_identifier(name)))
        return known->decl;
    tree declaration = build_fn_decl(name, type);
    declare_weak(declaration);
    cgraph_node::get_create(declaration);
    return declaration;
}

void append(basic_block block, gimple *statement) {
    gimple_set_location(statement, DECL_SOURCE_LOCATION(current_function_decl));
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, statement, GSI_NEW_STMT);
}

// Ends `block`, which falls through, with a test. Returns an empty block that is reached if `value` is not 0.
basic_block branch_if(basic_block block, tree value) {
    append(block, gimple_build_cond(NE_EXPR, value, build_zero_cst(TREE_TYPE(value)), NULL_TREE, NULL_TREE));
    basic_block taken = create_empty_bb(block);
    add_bb_to_loop(taken, block->loop_father);
    edge otherwise = single_succ_edge(block);
    otherwise->flags = EDGE_FALSE_VALUE;
    otherwise->probability = profile_probability::even();
    edge entry = make_edge(block, taken, EDGE_TRUE_VALUE);
    entry->probability = profile_probability::even();
    taken->count = entry->count();
    return taken;
}

tree as_operand(basic_block block, tree parameter, tree type) {
    tree value = is_gimple_reg(parameter) ? get_or_create_ssa_default_def(cfun, parameter) : parameter;
    tree copy = make_ssa_name(TREE_TYPE(parameter));
    append(block, gimple_build_assign(copy, value));
    tree converted = make_ssa_name(type);
    append(block, gimple_build_assign(converted, NOP_EXPR, copy));
    return converted;
}

gcall *call_for(basic_block block, const Form &form, tree guard) {
    tree first = DECL_ARGUMENTS(current_function_decl);
    if (form.is_delete)
        return gimple_build_call(guard, 1, as_operand(block, first, ptr_type_node));
    tree alignment =
        form.has_alignment ? as_operand(block, DECL_CHAIN(first), size_type_node) : size_zero_node;
    return gimple_build_call(guard, 2, as_operand(block, first, size_type_node),
                             fold_convert(size_type_node, alignment));
}

void guard_current_function(const Form &form) {
    tree guard =
        form.is_new
            ? weak_function("__offload_driver_new", build_function_type_list(ptr_type_node, size_type_node,
                                                                             size_type_node, NULL_TREE))
            : weak_function("__offload_driver_delete",
                            build_function_type_list(integer_type_node, ptr_type_node, NULL_TREE));
    // The body gets a block before it, so that the new edges to it meet no phi.
    basic_block body = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)));
    basic_block start = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)));

    basic_block asking = branch_if(start, build_fold_addr_expr(guard));
    make_single_succ_edge(asking, body, EDGE_FALLTHRU);
    gcall *call = call_for(asking, form, guard);
    tree answer = make_ssa_name(TREE_TYPE(TREE_TYPE(guard)));
    gimple_call_set_lhs(call, answer);
    append(asking, call);

    basic_block served = branch_if(asking, answer);
    append(served, gimple_build_return(form.is_new ? answer : NULL_TREE));
    make_single_succ_edge(served, EXIT_BLOCK_PTR_FOR_FN(cfun), 0);

    free_dominance_info(CDI_DOMINATORS);
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa_only_virtuals);
    free_dominance_info(CDI_DOMINATORS);
    cgraph_edge::rebuild_edges();
}

void guard_operators() {
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        if (!DECL_IS_OPERATOR_NEW_P(node->decl) && !DECL_IS_OPERATOR_DELETE_P(node->decl))
            continue;
        Form form = form_of(node->asm_name());
        if (!form.is_new && !form.is_delete)
            continue;
        push_cfun(node->get_fun());
        guard_current_function(form);
        pop_cfun();
    }
}

} // namespace

void register_allocation_guards(const Options &options) {
    // This option promises to leave other host code as it is.
    if (options.export_marked)
        return;
    add_early_pass(options, "ofl_allocation", PASS_POS_INSERT_BEFORE, "remove_symbols", guard_operators);
}
