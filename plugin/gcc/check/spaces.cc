// Solves each duplicate when a call first asks for it, by going over its SSA form until nothing changes.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/check/slots.h"
#include "plugin/gcc/check/source.h"
#include "plugin/gcc/check/spaces.h"
#include "plugin/gcc/keywords/builtins.h"

namespace {

using Cause = Pointer::Cause;

constexpr size_t most_duplicates = 32;

// A function that only device code calls never launches: its blocks and loops run where it does.
bool may_run_on_host(cgraph_node &node, std::set<cgraph_node *> &seen) {
    if (is_block_text(node.decl) || !seen.insert(&node).second)
        return false;
    if (!node.callers || node.address_taken || (TREE_PUBLIC(node.decl) && !DECL_COMDAT(node.decl)) ||
        node.has_aliases_p())
        return true;
    for (cgraph_edge *call = node.callers; call; call = call->next_caller)
        if (may_run_on_host(*call->caller, seen))
            return true;
    return false;
}

bool is_pointer_variable(tree variable) {
    return variable && is_data_pointer(TREE_TYPE(variable));
}

// The result of a function that has no body here.
Pointer result_of_unseen(const gcall *call, const Pointer &first_argument) {
    tree callee = gimple_call_fndecl(call);
    if (gimple_alloca_call_p(call))
        return {Space::local, Cause::stack, true, NULL_TREE, gimple_location(call)};
    if (!callee || !is_library(callee))
        return callee && DECL_IS_OPERATOR_NEW_P(callee) && DECL_IS_MALLOC(callee)
                   ? outer_because(Cause::heap, NULL_TREE, gimple_location(call))
                   : anywhere;
    // An object's copy is wherever libofl has put it.
    if (is_route(callee))
        return first_argument.variable() ? first_argument : anywhere;
    if (DECL_IS_MALLOC(callee) || has_name(callee, "realloc"))
        return outer_because(Cause::heap, NULL_TREE, gimple_location(call));
    for (const char *name : {"memcpy", "memmove", "memset", "memchr", "strcpy", "strncpy", "strchr",
                             "strrchr", "strstr", "__builtin_assume_aligned"})
        if (has_name(callee, name))
            return first_argument;
    return anywhere;
}

} // namespace

Spaces::Spaces(const Options &options, Bodies &bodies, const std::vector<Launch> &launches)
    : options_(options), bodies_(bodies), targets_(launches) {
    std::vector<Launch> on_host;
    for (const Launch &launch : launches) {
        for (offload_clause kind : {OFFLOAD_PRIVATE, OFFLOAD_PRIVATE_THREAD_LOCAL})
            for (tree variable : launch.named_by(kind))
                private_in_.emplace(variable, launch.entry());
        std::set<cgraph_node *> seen;
        if (!may_run_on_host(launch.launcher(), seen))
            continue;
        targets_.add_addresses_in(launch.launcher());
        on_host.push_back(launch);
    }
    do
        solve_roots(on_host);
    while (has_grown_);
}

void Spaces::solve_roots(const std::vector<Launch> &launches) {
    has_grown_ = false;
    roots_.clear();
    duplicates_.clear();
    for (const Launch &launch : launches) {
        const LiveBody *entry = bodies_.of(launch.entry());
        if (!entry)
            continue;
        std::vector<Space> arguments(list_length(DECL_ARGUMENTS(launch.entry())) + 1, Space::none);
        arguments.front() = Space::outer;
        arguments.back() = DECL_STATIC_CHAIN(launch.entry()) ? Space::outer : Space::none;
        roots_.push_back({launch, &duplicate_for(*entry, arguments)});
    }
}

bool Spaces::is_strong(tree function) const {
    return is_block_text(function) || (options_.strict && !is_library(function));
}

bool Spaces::may_be_private(tree variable, tree function) const {
    const auto [first, last] = private_in_.equal_range(variable);
    if (first == last || !is_block_text(function))
        return first != last;
    // An entry and its body both have the location of their keyword.
    for (; function; function = decl_function_context(function))
        for (auto entry = first; entry != last; ++entry)
            if (get_pure_location(DECL_SOURCE_LOCATION(function)) ==
                get_pure_location(DECL_SOURCE_LOCATION(entry->second)))
                return true;
    return false;
}

Duplicate &Spaces::duplicate_for(const LiveBody &body, std::vector<Space> arguments) {
    auto &known = duplicates_[&body];
    if (known.size() >= most_duplicates && !known.count(arguments))
        std::fill(arguments.begin(), arguments.end(), Space::either);
    std::unique_ptr<Duplicate> &duplicate = known[arguments];
    if (!duplicate) {
        duplicate.reset(new Duplicate{
            body, arguments, std::vector<Pointer>(vec_safe_length(SSANAMES(&body.code()))), {}, false, {}});
        solve(*duplicate);
    }
    return *duplicate;
}

void Spaces::solve(Duplicate &duplicate) {
    has_grown_ |= targets_.add_addresses_in(duplicate.body.node());
    add_parameters(duplicate);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (gimple *statement : duplicate.body.statements())
            has_changed |= visit(duplicate, statement);
    }
    duplicate.is_solved = true;
}

void Spaces::add_parameters(Duplicate &duplicate) {
    function &code = duplicate.body.code();
    const auto define = [&](tree parameter, const Pointer &value) {
        if (tree name = is_gimple_reg(parameter) ? ssa_default_def(&code, parameter) : NULL_TREE)
            duplicate.names[SSA_NAME_VERSION(name)] = value;
    };
    size_t index = 0;
    for (tree parameter = DECL_ARGUMENTS(code.decl); parameter; parameter = DECL_CHAIN(parameter), index++) {
        const Pointer passed = {duplicate.arguments[index], Cause::parameter, true, parameter,
                                UNKNOWN_LOCATION};
        define(parameter, declared_value(slot_of_declaration(parameter)).value_or(passed));
        if (!is_pointer_variable(parameter) || is_gimple_reg(parameter))
            continue;
        record_stored_type(passed, TREE_TYPE(parameter));
        if (is_strong(code.decl))
            remember(parameter, passed);
    }
    if (code.static_chain_decl)
        define(code.static_chain_decl, {duplicate.arguments.back()});
    if (DECL_BY_REFERENCE(DECL_RESULT(code.decl)))
        define(DECL_RESULT(code.decl), anywhere);
    // The pointers that the host copied into a block's closure.
    if (is_block_body(code.decl) && !is_entry(code.decl) && duplicate.arguments.front() == Space::outer &&
        DECL_ARGUMENTS(code.decl))
        for (tree field = TYPE_FIELDS(DECL_CONTEXT(code.decl)); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL && TREE_CODE(TREE_TYPE(field)) == POINTER_TYPE)
                remember(field, outer_because(Cause::load, field, DECL_SOURCE_LOCATION(field)));
}

// Returns whether the statement's result has changed.
bool Spaces::visit(Duplicate &duplicate, gimple *statement) {
    if (auto *call = dyn_cast<gcall *>(statement); call && !gimple_call_internal_p(call))
        solve_callees(duplicate, call);
    if (gimple_assign_load_p(statement) && gimple_store_p(statement))
        record_escape(duplicate, address_of(duplicate, gimple_assign_rhs1(statement)),
                      gimple_assign_lhs(statement));
    Pointer value = computed_by(duplicate, statement);
    if (is_a<greturn *>(statement))
        duplicate.result.merge(declared_value(Slot(duplicate.body.declaration()).deeper()).value_or(value));
    tree target = is_a<gphi *>(statement) ? gimple_phi_result(statement) : gimple_get_lhs(statement);
    if (!target || !is_data_pointer(TREE_TYPE(target)) || gimple_clobber_p(statement))
        return false;
    if (TREE_CODE(target) != SSA_NAME) {
        record_store(duplicate, statement, value);
        return false;
    }
    // A wrong assignment is reported once, and the variable goes on as its type says.
    tree variable = SSA_NAME_VAR(target);
    if (is_user_variable(variable) || (variable && is_cast_temporary(variable))) {
        if (const std::optional<Pointer> declared = declared_value(slot_of_declaration(variable)))
            value = value.space == declared->space ? value : *declared;
        else if (const std::optional<Pointer> bound = bound_value(duplicate, variable);
                 bound && value.space != bound->space &&
                 statement != duplicate.body.initialisation_of(variable))
            value = as_bound(*bound, variable);
    }
    return duplicate.names[SSA_NAME_VERSION(target)].merge(value);
}

Pointer Spaces::computed_by(const Duplicate &duplicate, gimple *statement) const {
    if (auto *call = dyn_cast<gcall *>(statement))
        return result_of(duplicate, call);
    if (auto *exit = dyn_cast<greturn *>(statement))
        return gimple_return_retval(exit) ? value_of(duplicate, gimple_return_retval(exit)) : Pointer();
    Pointer value;
    if (auto *phi = dyn_cast<gphi *>(statement)) {
        for (unsigned index = 0; index < gimple_phi_num_args(phi); index++)
            if (duplicate.body.is_live(gimple_phi_arg_edge(phi, index)))
                value.merge(value_of(duplicate, gimple_phi_arg_def(phi, index)));
        return value;
    }
    if (!is_gimple_assign(statement) || !is_data_pointer(TREE_TYPE(gimple_assign_lhs(statement))))
        return value;
    if (gimple_assign_load_p(statement))
        return loaded_by(duplicate, statement);
    if (gimple_assign_rhs_code(statement) == COND_EXPR || gimple_assign_rhs_code(statement) == MIN_EXPR ||
        gimple_assign_rhs_code(statement) == MAX_EXPR) {
        for (unsigned index = gimple_num_ops(statement) - 2; index < gimple_num_ops(statement); index++)
            value.merge(value_of(duplicate, gimple_op(statement, index)));
        return value;
    }
    tree source = gimple_assign_rhs1(statement);
    return is_data_pointer(TREE_TYPE(source)) ? value_of(duplicate, source) : anywhere;
}

void Spaces::solve_callees(Duplicate &duplicate, gcall *call) {
    const std::optional<Launch> launch = Launch::at(call, duplicate.body.node());
    tree direct = launch ? launch->entry() : gimple_call_fndecl(call);
    tree chain = launch ? launch->chain() : gimple_call_chain(call);
    std::vector<Duplicate *> callees;
    for (tree callee : direct ? std::vector<tree>{direct} : targets_.of(call)) {
        const LiveBody *body = bodies_.of(callee);
        if (!body)
            continue;
        std::vector<Space> spaces;
        for (tree parameter = DECL_ARGUMENTS(body->declaration()); parameter;
             parameter = DECL_CHAIN(parameter)) {
            Pointer passed;
            if (launch)
                passed = spaces.empty() ? value_of(duplicate, launch->parameters()) : Pointer();
            else if (is_pointer_variable(parameter))
                passed = argument_of(duplicate, call, spaces.size());
            if (passed.space == Space::outer && passed.variable())
                has_grown_ |= passed_.insert(passed.variable()).second && !escapes_.empty();
            spaces.push_back(declared_value(slot_of_declaration(parameter)).value_or(passed).space);
        }
        const bool has_chain = DECL_STATIC_CHAIN(body->declaration());
        spaces.push_back(!has_chain ? Space::none : chain ? value_of(duplicate, chain).space : Space::either);
        callees.push_back(&duplicate_for(*body, spaces));
    }
    if (!direct || (callees.empty() && !fndecl_built_in_p(direct) && !is_route(direct)))
        record_unseen_call(duplicate, call);
    duplicate.callees[call] = callees;
}

Pointer Spaces::argument_of(const Duplicate &duplicate, const gcall *call, unsigned position) const {
    return position < gimple_call_num_args(call) ? value_of(duplicate, gimple_call_arg(call, position))
                                                 : anywhere;
}

Pointer Spaces::result_of(const Duplicate &duplicate, const gcall *call) const {
    if (const std::optional<Pointer> declared = declared_value(slot_of_result(call, captures())))
        return *declared;
    tree direct = gimple_call_fndecl(call);
    if (!direct)
        return anywhere;
    const std::vector<Duplicate *> &callees = duplicate.callees.at(call);
    if (callees.empty())
        return result_of_unseen(call, argument_of(duplicate, call, 0));
    const Duplicate &callee = *callees.front();
    if (!callee.is_solved)
        return anywhere;
    if (callee.result.cause != Cause::parameter || !callee.result.is_certain() ||
        DECL_CONTEXT(callee.result.subject) != callee.body.declaration())
        return callee.result;
    Pointer passed = argument_of(duplicate, call, position_of(callee.result.subject));
    passed.has_one_cause &= callee.result.has_one_cause;
    return passed;
}

std::optional<Pointer> Spaces::bound_value(const Duplicate &duplicate, tree variable) const {
    const LiveBody &body = duplicate.body;
    if (!is_pointer_variable(variable) || !is_strong(body.declaration()))
        return std::nullopt;
    Pointer start;
    if (const auto found = remembered_.find(variable); found != remembered_.end())
        start = found->second;
    else if (TREE_CODE(variable) == PARM_DECL && DECL_CONTEXT(variable) == body.declaration())
        start = {duplicate.arguments[position_of(variable)], Cause::parameter, true, variable,
                 UNKNOWN_LOCATION};
    else if (const gimple *initialisation = body.initialisation_of(variable))
        start = value_of(duplicate, gimple_get_lhs(initialisation));
    return start.is_certain() ? std::optional(start) : std::nullopt;
}

Pointer Spaces::as_passed(const Reached &reached, const Pointer &pointer) const {
    if (pointer.cause != Cause::parameter || !reached.caller || !is_user_variable(pointer.subject) ||
        DECL_CONTEXT(pointer.subject) != reached.body().declaration())
        return pointer;
    Pointer passed = argument_of(reached.caller->duplicate, reached.call, position_of(pointer.subject));
    passed.has_one_cause &= pointer.has_one_cause;
    return passed.space == pointer.space ? as_passed(*reached.caller, passed) : pointer;
}

Pointer Spaces::value_of(const Duplicate &duplicate, tree operand) const {
    if (!is_data_pointer(TREE_TYPE(operand)) || integer_zerop(operand))
        return {};
    if (TREE_CODE(operand) == ADDR_EXPR)
        return address_of(duplicate, TREE_OPERAND(operand, 0));
    return TREE_CODE(operand) == SSA_NAME ? duplicate.names[SSA_NAME_VERSION(operand)] : anywhere;
}

Pointer Spaces::address_of(const Duplicate &duplicate, tree reference) const {
    if (handled_component_p(reference)) {
        Pointer whole = address_of(duplicate, TREE_OPERAND(reference, 0));
        tree variable = TREE_CODE(reference) == COMPONENT_REF ? captures().variable_at(reference) : NULL_TREE;
        if (!variable || whole.space == Space::none)
            return whole;
        // What a launch copies belongs to the block, wherever the closure was made.
        const bool is_copy = whole.cause == Cause::parameter && is_block_body(DECL_CONTEXT(whole.subject)) &&
                             captured_field(reference) && position_of(whole.subject) == 0;
        return {is_copy ? Space::local : whole.space, Cause::variable, true, variable, UNKNOWN_LOCATION};
    }
    if (TREE_CODE(reference) == MEM_REF)
        return value_of(duplicate, TREE_OPERAND(reference, 0));
    if (VAR_P(reference) || TREE_CODE(reference) == PARM_DECL || TREE_CODE(reference) == RESULT_DECL)
        return address_of_variable(duplicate, reference);
    return CONSTANT_CLASS_P(reference) ? outer_because(Cause::constant, NULL_TREE, UNKNOWN_LOCATION)
                                       : anywhere;
}

Pointer Spaces::address_of_variable(const Duplicate &duplicate, tree variable) const {
    Space space = is_global_var(variable) ? Space::outer : Space::local;
    // An aggregate result may be built where the caller wants it.
    if (TREE_CODE(variable) == RESULT_DECL || may_be_private(variable, duplicate.body.declaration()))
        space = Space::either;
    return {space, Cause::variable, true, variable, UNKNOWN_LOCATION};
}
