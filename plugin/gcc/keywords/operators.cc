// The front end's functions for operators, whose parameters differ between releases of GCC.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/operators.h"

// The operators that a template could see where it was written; null looks them up again.
#if BUILDING_GCC_MAJOR >= 12
#define NO_LOOKUPS NULL_TREE,
#else
#define NO_LOOKUPS
#endif

tree cxx_binary(location_t location, tree_code code, tree left, tree right) {
    return build_x_binary_op(location, code, left, ERROR_MARK, right, ERROR_MARK, NO_LOOKUPS nullptr,
                             tf_none);
}

tree cxx_assignment(location_t location, tree left, tree_code code, tree right) {
    return error_operand_p(right)
               ? error_mark_node
               : build_x_modify_expr(location, left, code, right, NO_LOOKUPS tf_none).get_value();
}

tree cxx_dereference(location_t location, tree operand) {
    return build_x_indirect_ref(location, operand, RO_UNARY_STAR, NO_LOOKUPS tf_none);
}

tree cxx_construction(location_t location, tree type, tree argument) {
    return build_functional_cast(location, type, argument ? build_tree_list(NULL_TREE, argument) : NULL_TREE,
                                 tf_none);
}

tree cxx_method_call(tree object, const char *name) {
    vec<tree, va_gc> *arguments = nullptr;
    vec_alloc(arguments, 1);
    tree method = finish_class_member_access_expr(object, get_identifier(name), false, tf_none);
    return finish_call_expr(method, &arguments, false, false, tf_none);
}

tree cxx_lvalue_of(tree type) {
    return convert_from_reference(
        build1(CONVERT_EXPR, cp_build_reference_type(type, false), integer_one_node));
}

tree cxx_trial(const std::function<tree()> &build) {
    const processing_template_decl_sentinel outside_templates;
    const cp_unevaluated unevaluated;
    return build();
}

bool cxx_is_copyable(tree type) {
    return !error_operand_p(cxx_trial(
        [&] { return perform_implicit_conversion(cv_unqualified(type), cxx_lvalue_of(type), tf_none); }));
}

tree cxx_result(tree expression) {
    if (!is_parsing_template() || error_operand_p(expression))
        return expression;
    tree type = TREE_TYPE(expression);
    if (!glvalue_p(expression))
        return build1(NOP_EXPR, type, integer_zero_node);
    return build1(INDIRECT_REF, type,
                  build1(NOP_EXPR, cp_build_reference_type(type, xvalue_p(expression)), integer_zero_node));
}

bool is_standard_class(tree type, const char *name) {
    type = TYPE_MAIN_VARIANT(type);
    return lang_GNU_CXX() && CLASS_TYPE_P(type) && TYPE_IDENTIFIER(type) &&
           id_equal(TYPE_IDENTIFIER(type), name) && decl_in_std_namespace_p(TYPE_NAME(type));
}
