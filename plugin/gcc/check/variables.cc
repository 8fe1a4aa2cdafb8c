// Recognises closures and frames, and maps their fields back to variables.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/check/variables.h"

namespace {

bool is_frame(const_tree type) {
    return TREE_CODE(type) == RECORD_TYPE && name_begins(TYPE_IDENTIFIER(type), "FRAME.");
}

tree field_of(tree reference, bool (*is_holder)(const_tree)) {
    if (TREE_CODE(reference) != COMPONENT_REF)
        return NULL_TREE;
    tree field = TREE_OPERAND(reference, 1);
    return is_holder(DECL_CONTEXT(field)) ? field : NULL_TREE;
}

// A constructor or the like that the compiler has defined.
bool is_implicit(tree function) {
    return lang_GNU_CXX() && DECL_ARTIFICIAL(function) && !is_lambda(function);
}

void visit_scope(tree scope, const std::function<void(tree variable, tree scope)> &visit) {
    for (tree variable = BLOCK_VARS(scope); variable; variable = DECL_CHAIN(variable))
        if (VAR_P(variable) && !DECL_ARTIFICIAL(variable))
            visit(variable, scope);
    for (tree inner = BLOCK_SUBBLOCKS(scope); inner; inner = BLOCK_CHAIN(inner))
        visit_scope(inner, visit);
}

} // namespace

bool is_closure(const_tree type) {
    return lang_GNU_CXX() && LAMBDA_TYPE_P(type);
}

bool is_generated(tree function) {
    return is_entry(function) || is_block_body(function);
}

bool is_lambda(tree function) {
    return has_name(function, "operator()") && is_closure(DECL_CONTEXT(function));
}

bool is_block_text(tree function) {
    if (function && is_implicit(function))
        return false;
    for (; function; function = decl_function_context(function))
        if (is_generated(function))
            return true;
    return false;
}

bool is_library(tree declaration) {
    tree function =
        TREE_CODE(declaration) == FUNCTION_DECL ? declaration : decl_function_context(declaration);
    if (!function)
        return DECL_IN_SYSTEM_HEADER(declaration);
    if (is_block_text(function))
        return false;
    for (tree scope = function; scope && TREE_CODE(scope) != TRANSLATION_UNIT_DECL;
         scope = TYPE_P(scope) ? TYPE_CONTEXT(scope) : DECL_CONTEXT(scope))
        if (TREE_CODE(scope) == NAMESPACE_DECL && (has_name(scope, "ofl") || has_name(scope, "liboffload")))
            return true;
    return DECL_IN_SYSTEM_HEADER(function) || is_implicit(function) || fndecl_built_in_p(function) ||
           name_begins(DECL_NAME(function), "ofl_") || name_begins(DECL_NAME(function), "__offload_");
}

bool name_begins(const_tree identifier, std::string_view prefix) {
    return identifier && std::string_view(IDENTIFIER_POINTER(identifier)).substr(0, prefix.size()) == prefix;
}

bool has_name(const_tree declaration, const char *name) {
    return declaration && DECL_NAME(declaration) && id_equal(DECL_NAME(declaration), name);
}

bool is_user_variable(const_tree declaration) {
    return declaration && (VAR_P(declaration) || TREE_CODE(declaration) == PARM_DECL) &&
           !DECL_ARTIFICIAL(declaration) && DECL_NAME(declaration) &&
           !name_begins(DECL_NAME(declaration), "__ofl_");
}

unsigned position_of(const_tree parameter) {
    unsigned position = 0;
    for (tree other = DECL_ARGUMENTS(DECL_CONTEXT(parameter)); other && other != parameter;
         other = DECL_CHAIN(other))
        position++;
    return position;
}

tree variable_of(tree operand) {
    return TREE_CODE(operand) == SSA_NAME ? SSA_NAME_VAR(operand) : NULL_TREE;
}

tree captured_field(tree reference) {
    return field_of(reference, is_closure);
}

tree frame_field(tree reference) {
    return field_of(reference, is_frame);
}

tree maker_of(tree field) {
    return decl_function_context(TYPE_NAME(DECL_CONTEXT(field)));
}

std::string name_of(tree declaration) {
    if (!DECL_NAME(declaration))
        return "";
    // G++ puts two underscores before the name of a capture.
    const bool is_capture = TREE_CODE(declaration) == FIELD_DECL && is_closure(DECL_CONTEXT(declaration));
    return identifier_to_locale(IDENTIFIER_POINTER(DECL_NAME(declaration)) + (is_capture ? 2 : 0));
}

void for_each_variable(tree function, const std::function<void(tree variable, tree scope)> &visit) {
    tree outermost = DECL_INITIAL(function);
    if (!outermost || TREE_CODE(outermost) != BLOCK)
        return;
    for (tree parameter = DECL_ARGUMENTS(function); parameter; parameter = DECL_CHAIN(parameter))
        visit(parameter, outermost);
    visit_scope(outermost, visit);
}

Captures::Captures() {
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY (node) {
        function *body = node->get_fun();
        if (!body || !body->cfg)
            continue;
        add_stores(*body);
        unsigned index = 0;
        tree variable = NULL_TREE;
        FOR_EACH_LOCAL_DECL(body, index, variable) {
            if (is_frame(TREE_TYPE(variable)))
                add_frame(node->decl, TREE_TYPE(variable));
        }
    }
}

// A frame's field has the name and the location of its variable, and no other link to it.
void Captures::add_frame(tree function, tree frame) {
    std::map<std::pair<tree, location_t>, tree> variables;
    for_each_variable(function, [&](tree variable, tree /*scope*/) {
        variables.emplace(std::pair(DECL_NAME(variable), DECL_SOURCE_LOCATION(variable)), variable);
    });
    for (tree field = TYPE_FIELDS(frame); field; field = DECL_CHAIN(field)) {
        const auto found = variables.find({DECL_NAME(field), DECL_SOURCE_LOCATION(field)});
        // The frame holds only the address of an aggregate parameter, or of an array of variable length.
        if (found != variables.end() && TREE_TYPE(found->second) == TREE_TYPE(field))
            frame_variables_[field] = found->second;
    }
}

void Captures::add_stores(function &body) {
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, &body) {
        for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
            const gimple *statement = gsi_stmt(position);
            if (!gimple_assign_single_p(statement))
                continue;
            tree target = gimple_assign_lhs(statement);
            tree field = captured_field(target) ? captured_field(target) : frame_field(target);
            if (field && DECL_P(get_base_address(target)))
                first_values_.emplace(field, gimple_assign_rhs1(statement));
        }
    }
}

tree Captures::first_value(tree field) const {
    const auto found = first_values_.find(field);
    if (found == first_values_.end())
        return NULL_TREE;
    tree value = found->second;
    while (TREE_CODE(value) == SSA_NAME && !SSA_NAME_VAR(value) &&
           gimple_assign_single_p(SSA_NAME_DEF_STMT(value)))
        value = gimple_assign_rhs1(SSA_NAME_DEF_STMT(value));
    return value;
}

tree Captures::variable_behind(tree field) const {
    if (const auto found = frame_variables_.find(field); found != frame_variables_.end())
        return found->second;
    tree address = TREE_CODE(TREE_TYPE(field)) == REFERENCE_TYPE ? first_value(field) : NULL_TREE;
    if (!address)
        return NULL_TREE;
    if (TREE_CODE(address) == ADDR_EXPR)
        return variable_at(TREE_OPERAND(address, 0));
    tree enclosing = captured_field(address);
    return enclosing && enclosing != field ? variable_behind(enclosing) : NULL_TREE;
}

tree Captures::variable_at(tree reference) const {
    if (VAR_P(reference) || TREE_CODE(reference) == PARM_DECL)
        return reference;
    if (tree field = frame_field(reference))
        return variable_behind(field);
    if (tree field = captured_field(reference))
        return field;
    if (TREE_CODE(reference) != MEM_REF || !integer_zerop(TREE_OPERAND(reference, 1)) ||
        TREE_CODE(TREE_OPERAND(reference, 0)) != SSA_NAME)
        return NULL_TREE;
    const gimple *definition = SSA_NAME_DEF_STMT(TREE_OPERAND(reference, 0));
    tree field =
        gimple_assign_single_p(definition) ? captured_field(gimple_assign_rhs1(definition)) : NULL_TREE;
    return field ? variable_behind(field) : NULL_TREE;
}
