// Takes loads out of a row where GCC does not see that it may: any atomic operation stops it, and so does a
// store of bytes, or of the type of any member of C's frame. Such loads keep a loop from being vectorised,
// and wait for their cache line if a busy counter shares it.
//
//   for (x ...) { p = chain->out; p[atomic_add(&chain->count, 1)] = ...; }
//   =>
//   p = chain->out; for (x ...) { p[atomic_add(&chain->count, 1)] = ...; }
//
// The row may call only relaxed atomic operations. It then does not synchronise, so another thread could
// change the variable only by a race.
#include "plugin/gcc/host_loops/host_loops.h"

namespace {

// The size of its word, or 0 if it is no relaxed atomic operation.
unsigned relaxed_atomic_bytes(const gimple *statement) {
    const bool is_internal = gimple_call_internal_p(statement, IFN_ATOMIC_COMPARE_EXCHANGE);
    if (!is_internal && !gimple_call_builtin_p(statement, BUILT_IN_NORMAL))
        return 0;
    const std::string_view name = is_internal ? "__atomic_compare_exchange"
                                              : IDENTIFIER_POINTER(DECL_NAME(gimple_call_fndecl(statement)));
    const unsigned count = gimple_call_num_args(statement);
    if (name.find("__atomic_") != 0 || count < 2 || !integer_zerop(gimple_call_arg(statement, count - 1)) ||
        (name.find("compare") != std::string_view::npos &&
         !integer_zerop(gimple_call_arg(statement, count - 2))))
        return 0;
    if (is_internal)
        return tree_to_uhwi(TYPE_SIZE_UNIT(TREE_TYPE(gimple_call_arg(statement, 2))));
    return std::strtoul(name.data() + name.rfind('_') + 1, nullptr, 10);
}

struct Body {
    std::vector<gimple *> loads; // each after those that dominate it
    std::vector<gimple *> stores;
    unsigned widest_atomic = 0;
};

// Empty if it does anything else to memory.
Body survey(const class loop *row) {
    Body body;
    const std::unique_ptr<basic_block[], void (*)(void *)> blocks(get_loop_body_in_dom_order(row), free);
    for (unsigned i = 0; i < row->num_nodes; i++) {
        for (gimple_stmt_iterator position = gsi_start_bb(blocks[i]); !gsi_end_p(position);
             gsi_next(&position)) {
            gimple *statement = gsi_stmt(position);
            if (is_plain(statement) && is_gimple_assign(statement) && gimple_vuse(statement))
                (gimple_vdef(statement) ? body.stores : body.loads).push_back(statement);
            if (is_plain(statement))
                continue;
            if (relaxed_atomic_bytes(statement) == 0)
                return {};
            body.widest_atomic = std::max(body.widest_atomic, relaxed_atomic_bytes(statement));
        }
    }
    return body;
}

// Whether the load cannot trap, and no atomic operation can reach it. C's variables are members of the
// chain's frame. C++'s are reached by references among the parameters.
bool is_of_captured_variable(gimple *load, const Body &body, basic_block before) {
    tree place = gimple_assign_rhs1(load);
    tree base = get_base_address(place);
    tree pointer = TREE_CODE(base) == MEM_REF ? TREE_OPERAND(base, 0) : NULL_TREE;
    if (!pointer || single_ssa_tree_operand(load, SSA_OP_USE) != pointer)
        return false;
    if (SSA_NAME_IS_DEFAULT_DEF(pointer))
        return SSA_NAME_VAR(pointer) == DECL_ARGUMENTS(cfun->decl) ||
               (SSA_NAME_VAR(pointer) == cfun->static_chain_decl && TREE_CODE(place) == COMPONENT_REF &&
                TREE_OPERAND(place, 0) == base && DECL_NONADDRESSABLE_P(TREE_OPERAND(place, 1)));
    gimple *source = SSA_NAME_DEF_STMT(pointer);
    tree member =
        gimple_bb(source) == before && gimple_assign_load_p(source) ? gimple_assign_rhs1(source) : NULL_TREE;
    return member && TREE_CODE(member) == COMPONENT_REF && TREE_CODE(TREE_TYPE(member)) == REFERENCE_TYPE &&
           POINTER_TYPE_P(TREE_TYPE(place)) && body.widest_atomic < POINTER_SIZE_UNITS &&
           single_ssa_tree_operand(source, SSA_OP_USE) == ssa_default_def(cfun, DECL_ARGUMENTS(cfun->decl));
}

// No pointer reaches a member whose address is never taken.
bool may_change(gimple *store, tree place) {
    const bool is_unaddressed =
        TREE_CODE(place) == COMPONENT_REF && DECL_NONADDRESSABLE_P(TREE_OPERAND(place, 1)) &&
        TREE_CODE(TREE_OPERAND(place, 0)) == MEM_REF && cfun->static_chain_decl &&
        TREE_OPERAND(TREE_OPERAND(place, 0), 0) == ssa_default_def(cfun, cfun->static_chain_decl);
    tree object = get_base_address(gimple_assign_lhs(store));
    if (is_unaddressed && TREE_CODE(object) == MEM_REF) {
        tree frame = TREE_TYPE(TREE_TYPE(cfun->static_chain_decl));
        if (TREE_TYPE(object) != frame && TREE_TYPE(TREE_TYPE(TREE_OPERAND(object, 0))) != frame)
            return false;
    }
    return stmt_may_clobber_ref_p(store, place);
}

bool has_same_base(tree first, tree second) {
    first = get_base_address(first);
    second = get_base_address(second);
    if (TREE_CODE(first) != MEM_REF || TREE_CODE(second) != MEM_REF)
        return first == second;
    return TREE_OPERAND(first, 0) == TREE_OPERAND(second, 0);
}

// If every iteration starts by reading a place that all threads share, a store to it would be a race. One
// that plainly is such a store is respected all the same.
bool is_read_first_by_all(gimple *load, const Body &body, const class loop *row) {
    tree place = gimple_assign_rhs1(load);
    tree base = get_base_address(place);
    if (DECL_P(base) && (!is_global_var(base) || (VAR_P(base) && DECL_THREAD_LOCAL_P(base))))
        return false;
    if (TREE_CODE(base) == MEM_REF && TREE_CODE(TREE_OPERAND(base, 0)) != SSA_NAME)
        return false;
    tree partials = ssa_default_def(cfun, DECL_CHAIN(DECL_ARGUMENTS(cfun->decl)));
    ssa_op_iter operands;
    tree operand = NULL_TREE;
    FOR_EACH_SSA_TREE_OPERAND(operand, load, operands, SSA_OP_USE)
    if (operand == partials || !is_outside(row, operand))
        return false;
    const gimple *memory = SSA_NAME_DEF_STMT(gimple_vuse(load));
    return gimple_code(memory) == GIMPLE_PHI && gimple_bb(memory) == row->header &&
           dominated_by_p(CDI_DOMINATORS, row->latch, gimple_bb(load)) &&
           std::none_of(body.stores.begin(), body.stores.end(), [&](gimple *store) {
               return has_same_base(gimple_assign_lhs(store), place) && may_change(store, place);
           });
}

} // namespace

bool hoist_invariants(const class loop *row, basic_block before) {
    const Body body = survey(row);
    bool has_hoisted = false;
    for (gimple *load : body.loads) {
        const auto clobbers = [&](gimple *store) { return may_change(store, gimple_assign_rhs1(load)); };
        const bool is_unchanged = is_of_captured_variable(load, body, before) &&
                                  std::none_of(body.stores.begin(), body.stores.end(), clobbers);
        if (!is_unchanged && !is_read_first_by_all(load, body, row))
            continue;
        gimple_stmt_iterator position = gsi_for_stmt(load);
        gsi_move_to_bb_end(&position, before);
        reset_flow_sensitive_info(gimple_assign_lhs(load));
        has_hoisted = true;
    }
    return has_hoisted;
}
