// Removes the __offload_route_* call of each private or reduced variable that an iteration can reach only by
// its name, as most locals.
//
//   route = __offload_route_reduction (&copy, original, ...);   =>   route = &copy;
//
// The calls that stay cost time on the host, and make the device's compiler look for the other routes. Runs
// on the whole file, as soon as it is in SSA form.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/check/launches.h"
#include "plugin/gcc/check/variables.h"
#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/passes.h"
#include "plugin/gcc/translate/types.h"

namespace {

enum Argument : unsigned { copy_at, variable_at, bytes_at, facts_at };

// Whether the operand is `source`, which is a pointer, or an address within `source` or what it points to.
bool points_by(tree operand, tree source) {
    if (!operand || TREE_CODE(operand) != ADDR_EXPR)
        return operand == source && TREE_CODE(source) == SSA_NAME;
    tree base = get_base_address(TREE_OPERAND(operand, 0));
    return base == source || (base && TREE_CODE(base) == MEM_REF && TREE_OPERAND(base, 0) == source);
}

// The launch's own ways of handing the address to its entry.
bool is_generated_place(tree target) {
    tree named = TREE_CODE(target) == COMPONENT_REF ? TREE_OPERAND(target, 1) : target;
    const std::string name = DECL_P(named) ? name_of(named) : "";
    return name.rfind("__ofl_original", 0) == 0 || name == "__ofl_copy";
}

// Follows a variable's address through the file, to see whether it is kept anywhere.
class EscapeSearch {
public:
    bool finds_escape(tree variable, cgraph_node &user) {
        function *body = user.get_fun();
        if (!body || !body->cfg)
            return true;
        basic_block block = nullptr;
        FOR_EACH_BB_FN (block, body) {
            for (gphi_iterator position = gsi_start_phis(block); !gsi_end_p(position); gsi_next(&position))
                visit(position.phi(), {variable, false});
            for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position);
                 gsi_next(&position))
                visit(gsi_stmt(position), {variable, false});
        }
        while (!pending_.empty() && !escapes_) {
            const Source source = pending_.back();
            pending_.pop_back();
            imm_use_iterator uses;
            use_operand_p use = nullptr;
            FOR_EACH_IMM_USE_FAST(use, uses, source.value)
            visit(USE_STMT(use), source);
        }
        return escapes_;
    }

private:
    struct Source {
        tree value;
        bool may_return; // it came as an argument, and the caller follows the result
    };

    void follow(tree result, bool may_return) {
        if (!result || !POINTER_TYPE_P(TREE_TYPE(result)))
            return;
        if (TREE_CODE(result) != SSA_NAME)
            escapes_ |= !is_generated_place(result);
        else if (seen_.insert({result, may_return}).second)
            pending_.push_back({result, may_return});
    }

    void follow_argument(const gcall *call, unsigned position) {
        tree callee = gimple_call_fndecl(call);
        if (has_name(callee, "__offload_launch") || is_route(callee) ||
            gimple_call_arg_flags(call, position) & EAF_UNUSED ||
            gimple_call_builtin_p(call, BUILT_IN_MEMCPY) || gimple_call_builtin_p(call, BUILT_IN_MEMMOVE) ||
            gimple_call_builtin_p(call, BUILT_IN_MEMSET) || gimple_call_builtin_p(call, BUILT_IN_MEMCMP))
            return;
        cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;
        availability available = AVAIL_NOT_AVAILABLE;
        function *body = node ? node->ultimate_alias_target(&available)->get_fun() : nullptr;
        tree parameter =
            body && body->cfg && available >= AVAIL_AVAILABLE ? DECL_ARGUMENTS(body->decl) : NULL_TREE;
        for (; parameter && position; position--)
            parameter = DECL_CHAIN(parameter);
        if (!parameter || !POINTER_TYPE_P(TREE_TYPE(parameter)) || !is_gimple_reg(parameter))
            escapes_ = true;
        else
            follow(ssa_default_def(body, parameter), true);
    }

    void visit(gimple *statement, const Source &source) {
        if (const auto *phi = dyn_cast<gphi *>(statement)) {
            for (unsigned index = 0; index < gimple_phi_num_args(phi); index++)
                if (points_by(gimple_phi_arg_def(phi, index), source.value))
                    follow(gimple_phi_result(phi), source.may_return);
        } else if (const auto *call = dyn_cast<gcall *>(statement)) {
            for (unsigned index = 0; index < gimple_call_num_args(call); index++)
                if (points_by(gimple_call_arg(call, index), source.value))
                    visit_call(call, index, source);
        } else if (!is_gimple_debug(statement) && !is_a<gcond *>(statement)) {
            for (unsigned index = is_gimple_assign(statement); index < gimple_num_ops(statement); index++) {
                tree operand = gimple_op(statement, index);
                if (points_by(operand && TREE_CODE(operand) == TREE_LIST ? TREE_VALUE(operand) : operand,
                              source.value))
                    visit_use(statement, source);
            }
        }
    }

    void visit_call(const gcall *call, unsigned position, const Source &source) {
        follow_argument(call, position);
        if (!has_name(gimple_call_fndecl(call), "__offload_launch"))
            follow(gimple_call_lhs(call), source.may_return);
    }

    void visit_use(gimple *statement, const Source &source) {
        if (!is_gimple_assign(statement)) {
            escapes_ |= !is_a<greturn *>(statement) || !source.may_return;
            return;
        }
        const tree_code code = gimple_assign_rhs_code(statement);
        tree result = gimple_assign_lhs(statement);
        escapes_ |= !POINTER_TYPE_P(TREE_TYPE(result)) && TREE_CODE_CLASS(code) != tcc_comparison &&
                    code != POINTER_DIFF_EXPR;
        follow(result, source.may_return);
    }

    std::vector<Source> pending_;
    std::set<std::pair<tree, bool>> seen_;
    bool escapes_ = false;
};

bool is_exposed(tree variable, cgraph_node &launcher) {
    EscapeSearch search;
    // C's nested functions reach what is in a frame without an address of its own.
    if (!is_global_var(variable))
        return (DECL_ARTIFICIAL(variable) && name_begins(DECL_NAME(variable), "FRAME.")) ||
               search.finds_escape(variable, launcher);
    varpool_node *node = varpool_node::get(variable);
    if (TREE_PUBLIC(variable) || !node)
        return true;
    std::set<symtab_node *> users;
    ipa_ref *reference = nullptr;
    for (unsigned index = 0; node->iterate_referring(index, reference); index++)
        if (reference->use != IPA_REF_LOAD && reference->use != IPA_REF_STORE &&
            users.insert(reference->referring).second) {
            auto *user = dyn_cast<cgraph_node *>(reference->referring);
            if (!user || search.finds_escape(variable, *user))
                return true;
        }
    return false;
}

// Returns whether the call has changed.
bool settle(const Launch &launch, gcall *call) {
    const unsigned facts = tree_to_uhwi(gimple_call_arg(call, facts_at));
    // That of a vector's elements, which any pointer of their type may lead to.
    if (facts & OFFLOAD_ROUTE_BY_POINTERS_ONLY)
        return false;
    const unsigned clause = facts >> OFFLOAD_ROUTE_CLAUSE_SHIFT;
    tree address = origin_of(launch.address_in_clause(clause));
    tree variable = TREE_CODE(address) == ADDR_EXPR ? get_base_address(TREE_OPERAND(address, 0)) : NULL_TREE;
    if (!variable || !(VAR_P(variable) || TREE_CODE(variable) == PARM_DECL))
        return false;
    // Other functions can name a static variable. They get the copy if libofl makes it.
    const offload_clause kind = launch.kind_of_clause(clause);
    const bool is_made_by_libofl = kind == OFFLOAD_PRIVATE || kind == OFFLOAD_PRIVATE_THREAD_LOCAL;
    const bool is_named_elsewhere = is_global_var(variable) && !is_made_by_libofl;
    if (TREE_READONLY(variable) || (!is_named_elsewhere && !is_exposed(variable, launch.launcher()))) {
        gimple_stmt_iterator position = gsi_for_stmt(call);
        replace_call_with_value(&position, gimple_call_arg(call, copy_at));
        return true;
    }
    unsigned learnt = TREE_OPERAND(address, 0) == variable ? OFFLOAD_ROUTE_IS_WHOLE : 0;
    if (is_named_elsewhere && is_gimple_min_invariant(address))
        gimple_call_set_arg(call, variable_at, unshare_expr(address));
    else if (is_global_var(variable) && is_made_by_libofl)
        learnt |= OFFLOAD_ROUTE_BY_POINTERS_ONLY;
    gimple_call_set_arg(call, facts_at, build_int_cstu(unsigned_type_node, facts | learnt));
    update_stmt(call);
    return true;
}

// `node` is the launch's entry, or a lambda that holds its body.
void settle_in(const Launch &launch, cgraph_node &node) {
    std::vector<gcall *> routes;
    for (const cgraph_edge *call = node.callees; call; call = call->next_callee) {
        if (is_route(call->callee->decl))
            routes.push_back(call->call_stmt);
        else if (is_block_body(call->callee->decl) && !is_entry(call->callee->decl))
            settle_in(launch, *call->callee);
    }
    if (routes.empty())
        return;
    push_cfun(node.get_fun());
    bool has_changed = false;
    for (gcall *route : routes)
        has_changed |= settle(launch, route);
    if (has_changed)
        cgraph_edge::rebuild_edges();
    pop_cfun();
}

// Outer loops come first, so an inner one sees that their copies are plain variables.
void settle_routes() {
    for (const Launch &launch : launches_in_file())
        if (cgraph_node *entry = cgraph_node::get(launch.entry()))
            settle_in(launch, *entry);
}

// A bit for each ir_alias that an access to part of the type can have, besides IR_ALIAS_ANY.
unsigned alias_classes_in(tree type) {
    if (TREE_CODE(type) == ARRAY_TYPE && int_size_in_bytes(TREE_TYPE(type)) == 1 && lang_GNU_CXX())
        return OFFLOAD_ROUTE_ALIAS_CLASSES; // it may be storage for anything
    if (TREE_CODE(type) == ARRAY_TYPE || TREE_CODE(type) == COMPLEX_TYPE || VECTOR_TYPE_P(type))
        return alias_classes_in(TREE_TYPE(type));
    if (!RECORD_OR_UNION_TYPE_P(type))
        return 1U << alias_class_of(type);
    unsigned classes = 0;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        classes |= TREE_CODE(field) == FIELD_DECL ? alias_classes_in(TREE_TYPE(field)) : 0;
    return classes;
}

// Whether the type, or a part at its start, has a pointer to its own type.
bool starts_with_node(tree type) {
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    if (!RECORD_OR_UNION_TYPE_P(type))
        return false;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) != FIELD_DECL)
            continue;
        tree part = TREE_TYPE(field);
        if ((POINTER_TYPE_P(part) && TYPE_MAIN_VARIANT(TREE_TYPE(part)) == type) ||
            (integer_zerop(bit_position(field)) && starts_with_node(part)))
            return true;
    }
    return false;
}

} // namespace

bool is_route(const_tree function) {
    return has_name(function, "__offload_route_private") || has_name(function, "__offload_route_reduction");
}

tree resolve_route_facts(const BuiltinCall &call) {
    tree type = TREE_TYPE(TREE_TYPE(call[0]));
    const unsigned facts = alias_classes_in(type) | (AGGREGATE_TYPE_P(type) ? OFFLOAD_ROUTE_HAS_PARTS : 0) |
                           (starts_with_node(type) ? OFFLOAD_ROUTE_STARTS_WITH_NODE : 0);
    return build_int_cstu(unsigned_type_node, facts | call.literal(1) << OFFLOAD_ROUTE_CLAUSE_SHIFT);
}

void register_route_pass(const Options &options) {
    add_early_pass(options, "ofl_routes", PASS_POS_INSERT_AFTER, "build_ssa_passes", settle_routes);
}
