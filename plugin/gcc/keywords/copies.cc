// The attributes on the variables that an entry declares in place of the user's.
//
// A handler runs before its declaration is visible, so the name still finds the original. By changing the
// name it can withdraw a declaration that turns out not to be wanted.
//
//   T x offload_copy(&source);     C: starts as the source, even if T is an array or const
//   T x offload_private(&source);  C: the same, unless x is static: then callees must see the same copy
//   T x offload_alias(&other);     C: another name for that, as a reference would be; withdrawn if x is
//   static T &x offload_unless_static     C++: withdrawn if the original is static T &x offload_stand_in =
//   ...;   C++: withdrawn if a lambda can capture the original T &x offload_member = ...;     C++: withdrawn
//   unless the original is a member of `this` T i offload_counter = ...;     a loop's counter; see entries.cc
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"

namespace {

tree original_of(tree variable) {
    tree original = lookup_name(DECL_NAME(variable));
    return original ? original : error_mark_node;
}

bool is_automatic(tree original) {
    return TREE_CODE(original) == PARM_DECL || (VAR_P(original) && !is_global_var(original));
}

void withdraw(tree variable) {
    DECL_NAME(variable) =
        get_identifier((std::string("__ofl_unused_") + IDENTIFIER_POINTER(DECL_NAME(variable))).c_str());
}

bool is_known_integer(tree original) {
    return VAR_P(original) && TREE_READONLY(original) && !TREE_THIS_VOLATILE(original) &&
           is_automatic(original) && DECL_INITIAL(original) &&
           TREE_CODE(DECL_INITIAL(original)) == INTEGER_CST;
}

tree handle_copy(tree *variable, tree /*name*/, tree arguments, int /*flags*/, bool *drop) {
    *drop = true;
    tree source = TREE_VALUE(arguments);
    if (!VAR_P(*variable) || error_operand_p(source) || !POINTER_TYPE_P(TREE_TYPE(source)))
        return NULL_TREE;
    tree original = original_of(*variable);
    DECL_INITIAL(*variable) =
        is_known_integer(original) ? DECL_INITIAL(original) : build_fold_indirect_ref(source);
    return NULL_TREE;
}

tree handle_private(tree *variable, tree name, tree arguments, int flags, bool *drop) {
    if (is_automatic(original_of(*variable)))
        return handle_copy(variable, name, arguments, flags, drop);
    *drop = true;
    withdraw(*variable);
    return NULL_TREE;
}

bool is_static(tree original) {
    return TREE_CODE(original) == FUNCTION_DECL || (VAR_P(original) && is_global_var(original));
}

tree handle_unless_static(tree *variable, tree /*name*/, tree /*arguments*/, int /*flags*/, bool *drop) {
    *drop = true;
    if (is_static(original_of(*variable)))
        withdraw(*variable);
    return NULL_TREE;
}

tree handle_alias(tree *variable, tree name, tree arguments, int flags, bool *drop) {
    tree address = TREE_VALUE(arguments);
    if (VAR_P(*variable) && !error_operand_p(address) && POINTER_TYPE_P(TREE_TYPE(address))) {
        SET_DECL_VALUE_EXPR(*variable, build_fold_indirect_ref(address));
        DECL_HAS_VALUE_EXPR_P(*variable) = 1;
    }
    return handle_unless_static(variable, name, arguments, flags, drop);
}

tree handle_stand_in(tree *variable, tree /*name*/, tree /*arguments*/, int /*flags*/, bool *drop) {
    *drop = true;
    if (is_automatic(original_of(*variable)))
        withdraw(*variable);
    return NULL_TREE;
}

tree handle_member(tree *variable, tree /*name*/, tree /*arguments*/, int /*flags*/, bool *drop) {
    *drop = true;
    tree original = original_of(*variable);
    if (VAR_P(original) || TREE_CODE(original) == PARM_DECL)
        withdraw(*variable);
    return NULL_TREE;
}

const attribute_spec specifications[] = {
    {"offload_copy", 1, 1, true, false, false, false, handle_copy, nullptr},
    {"offload_private", 1, 1, true, false, false, false, handle_private, nullptr},
    {"offload_alias", 1, 1, true, false, false, false, handle_alias, nullptr},
    {"offload_unless_static", 0, 0, true, false, false, false, handle_unless_static, nullptr},
    {"offload_stand_in", 0, 0, true, false, false, false, handle_stand_in, nullptr},
    {"offload_member", 0, 0, true, false, false, false, handle_member, nullptr},
    {"offload_counter", 0, 0, true, false, false, false, nullptr, nullptr},
};

void register_specifications(void * /*event*/, void * /*data*/) {
    for (const attribute_spec &specification : specifications)
        register_attribute(&specification);
}

} // namespace

void register_copy_attributes(const Options &options) {
    register_callback(options.plugin_name, PLUGIN_ATTRIBUTES, register_specifications, nullptr);
}
