// The built-ins' questions that only the C++ front end can answer. In C its symbols are null.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"

// NOLINTNEXTLINE(readability-redundant-declaration): lets its address be tested
extern decltype(scope_chain) scope_chain FRONT_END_SYMBOL;

tree resolve_load(const BuiltinCall &call) {
    tree type = TREE_TYPE(call[0]);
    if (!TYPE_VOLATILE(type) && (INTEGRAL_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type) || TYPE_PTR_P(type)))
        return is_parsing_template() ? build1(NOP_EXPR, TYPE_MAIN_VARIANT(type), integer_zero_node)
                                     : rvalue(call[0]);
    if (!is_parsing_template())
        return call[0];
    // There only the type counts, and an lvalue is told by a reference.
    return build1(INDIRECT_REF, type,
                  build1(NOP_EXPR, cp_build_reference_type(type, false), integer_zero_node));
}

// GCC declares a temporary that a reference keeps alive straight after the reference, and gives it no name.
tree resolve_check_reference(const BuiltinCall &call) {
    tree reference =
        REFERENCE_REF_P(call[0]) ? tree_strip_any_location_wrapper(TREE_OPERAND(call[0], 0)) : call[0];
    for (const cp_binding_level *level = current_binding_level; level && level->kind != sk_function_parms;
         level = level->level_chain)
        for (tree next = level->names; next && DECL_P(next); next = DECL_CHAIN(next))
            if (DECL_CHAIN(next) == reference && VAR_P(next) && !DECL_NAME(next) &&
                !DECL_HAS_VALUE_EXPR_P(next))
                error_at(
                    call.location,
                    "%qD refers to a temporary that ends before the stage runs; declare it without %<&%>",
                    reference);
    return void_node;
}

bool is_parsing_template() {
    return &scope_chain && processing_template_decl;
}

bool is_coroutine(tree function) {
    return DECL_LANG_SPECIFIC(function) && DECL_COROUTINE_P(function);
}

bool is_trivially_copyable(const_tree type) {
    return !&scope_chain || trivially_copyable_p(type);
}

tree variable_wrapped_by(tree function) {
    // The Itanium ABI names the wrapper, and GCC keeps its variable in a field that it has no other use for.
    if (!&scope_chain || strncmp(IDENTIFIER_POINTER(DECL_NAME(function)), "_ZTW", 4) != 0)
        return NULL_TREE;
    return DECL_BEFRIENDING_CLASSES(function);
}
