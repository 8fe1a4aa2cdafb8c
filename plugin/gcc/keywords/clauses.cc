// Checks the variables and functions that a launch names, and builds the call of __offload_launch.
#include "plugin/gcc/gcc.h"

#include "libofl/abi/abi.h"
#include "plugin/gcc/keywords/builtins.h"

namespace {

// The operand of a node that changes no value, or null.
tree wrapped_by(tree expression) {
    switch (TREE_CODE(expression)) {
    CASE_CONVERT:
    case NON_LVALUE_EXPR:
    case VIEW_CONVERT_EXPR:
#if BUILDING_GCC_MAJOR < 14
    case NON_DEPENDENT_EXPR:
#endif
        return TREE_OPERAND(expression, 0);
    case C_MAYBE_CONST_EXPR:
    case SCOPE_REF:
        return TREE_OPERAND(expression, 1);
    default:
        return NULL_TREE;
    }
}

tree unwrapped(tree expression) {
    while (tree inner = wrapped_by(expression))
        expression = inner;
    return expression;
}

tree pointee_of(tree address) {
    return TREE_TYPE(TREE_TYPE(address));
}

// What was named to get `address`. For a reference, that is the reference itself.
tree object_at(tree address) {
    tree object = unwrapped(address);
    if (TREE_CODE(object) == ADDR_EXPR || TREE_CODE(object) == ADDRESSOF_EXPR)
        object = unwrapped(TREE_OPERAND(object, 0));
    if (INDIRECT_REF_P(object))
        object = unwrapped(TREE_OPERAND(object, 0));
    if (TREE_CODE(object) == CALL_EXPR && get_callee_fndecl(object))
        if (tree variable = variable_wrapped_by(get_callee_fndecl(object)))
            return variable;
    return object;
}

tree static_variable_at(tree address) {
    tree object = object_at(address);
    return VAR_P(object) && is_global_var(object) ? object : NULL_TREE;
}

bool is_static_object(tree address) {
    tree variable = static_variable_at(address);
    return variable && !DECL_THREAD_LOCAL_P(variable) && COMPLETE_TYPE_P(pointee_of(address)) &&
           !is_trivially_copyable(pointee_of(address));
}

tree word(uint32_t value) {
    return build_int_cstu(unsigned_type_node, value);
}

tree as_pointer(tree address) {
    return build1(NOP_EXPR, ptr_type_node, address);
}

tree size_at(tree address) {
    tree size = VOID_TYPE_P(pointee_of(address)) ? NULL_TREE : TYPE_SIZE_UNIT(pointee_of(address));
    return size ? fold_convert(size_type_node, unshare_expr(size)) : build_zero_cst(size_type_node);
}

tree nothing() {
    return build1(NOP_EXPR, void_type_node, integer_zero_node);
}

// Through the front end, which has to know that the call may throw.
tree build_call(location_t location, tree function, const std::vector<tree> &arguments) {
    vec<tree, va_gc> *list = nullptr;
    for (tree argument : arguments)
        vec_safe_push(list, argument);
    return build_function_call_vec(location, vNULL, function, list, nullptr, NULL_TREE);
}

void check_copied_as_bytes(location_t location, tree type, const char *what) {
    if (FUNC_OR_METHOD_TYPE_P(type))
        error_at(location, "%s must be a variable, not a function", what);
    else if (!COMPLETE_TYPE_P(type) || TREE_CODE(TYPE_SIZE_UNIT(type)) != INTEGER_CST)
        error_at(location, "%s must have a constant size, and %qT has none", what, type);
    else if (!is_trivially_copyable(type))
        error_at(location, "%s must be trivially copyable, and %qT is not", what, type);
}

// With the static chain passed beside it, a nested function needs no trampoline, and so no executable stack.
tree entry_address(tree address) {
    tree bare = unwrapped(address);
    if (TREE_CODE(bare) == ADDR_EXPR)
        TREE_NO_TRAMPOLINE(bare) = 1;
    return as_pointer(address);
}

} // namespace

tree resolve_check_parameter(const BuiltinCall &call) {
    check_copied_as_bytes(call.location, pointee_of(call[0]), "a parameter of a block");
    return nothing();
}

// A function has had its error, and GCC would give another for a member of that type.
tree resolve_member_type(const BuiltinCall &call) {
    tree type = error_operand_p(call[0]) ? char_type_node : TREE_TYPE(TREE_TYPE(call[0]));
    return build_zero_cst(build_pointer_type(FUNC_OR_METHOD_TYPE_P(type) ? char_type_node : type));
}

tree resolve_check_private(const BuiltinCall &call) {
    tree type = pointee_of(call[0]);
    tree variable = static_variable_at(call[0]);
    if (variable && TREE_CODE(TREE_TYPE(variable)) == REFERENCE_TYPE)
        error_at(call.location, "the static reference %qD cannot be private; name what it refers to",
                 variable);
    else if (variable && DECL_THREAD_LOCAL_P(variable))
        check_copied_as_bytes(call.location, type, "a private thread-local variable");
    else if ((variable && !is_static_object(call[0])) || FUNC_OR_METHOD_TYPE_P(type))
        check_copied_as_bytes(call.location, type, "a private static variable");
    else if (!variable && !call.literal(2))
        error_at(call.location, "only a static variable can be private under a qualified name");
    else if (call.literal(1))
        check_copied_as_bytes(call.location, type, "a private variable of an asynchronous loop");
    return nothing();
}

tree resolve_private_tag(const BuiltinCall &call) {
    return tag_of_kind(!error_operand_p(call[0]) && is_static_object(call[0]) ? PRIVATE_IS_STATIC_OBJECT
                                                                              : PRIVATE_IS_OTHER);
}

tree resolve_private_kind(const BuiltinCall &call) {
    tree variable = static_variable_at(call[0]);
    // All copies of a constant would be alike, and its bytes cannot be written.
    if (!variable || TREE_READONLY(variable) || is_static_object(call[0]))
        return word(OFFLOAD_COPIED);
    return word(DECL_THREAD_LOCAL_P(variable) ? OFFLOAD_PRIVATE_THREAD_LOCAL : OFFLOAD_PRIVATE);
}

tree resolve_make_private(const BuiltinCall &call) {
    tree variable = static_variable_at(call[1]);
    if (!variable || TREE_READONLY(variable) || is_static_object(call[1]))
        return nothing();
    tree address = as_pointer(build_fold_addr_expr(variable));
    tree result = build_call(call.location, call[0], {address, size_at(call[1]), constant_value(call[2])});
    // A thread's initialiser must not run after the variable has been given its value.
    return TREE_SIDE_EFFECTS(call[1]) ? build2(COMPOUND_EXPR, void_type_node, call[1], result) : result;
}

// C would not declare a variable whose type comes from an error, and then complain of each use.
tree resolve_or_null(const BuiltinCall &call) {
    return error_operand_p(call[0]) ? build_zero_cst(build_pointer_type(integer_type_node)) : call[0];
}

tree resolve_address(const BuiltinCall &call) {
    return entry_address(call[0]);
}

tree resolve_function(const BuiltinCall &call) {
    for (tree value = call[0]; value; value = wrapped_by(value))
        if (POINTER_TYPE_P(TREE_TYPE(value)) && FUNC_OR_METHOD_TYPE_P(pointee_of(value)))
            return call[0];
    error_at(call.location, "a domain can list only functions");
    return null_pointer_node;
}

tree resolve_launch(const BuiltinCall &call) {
    constexpr unsigned first_clause = 7;
    std::vector<tree> clauses;
    for (unsigned index = first_clause; index + 1 < call.arguments.length(); index += 2) {
        tree clause_word = fold_convert(unsigned_type_node, constant_value(call[index]));
        if (!integer_zerop(clause_word))
            clauses.insert(clauses.end(),
                           {clause_word, as_pointer(call[index + 1]), size_at(call[index + 1])});
    }
    std::vector<tree> arguments = {call[1],
                                   entry_address(call[2]),
                                   null_pointer_node,
                                   as_pointer(call[3]),
                                   size_at(call[3]),
                                   call[4],
                                   call[5],
                                   call[6],
                                   word(clauses.size() / 3)};
    arguments.insert(arguments.end(), clauses.begin(), clauses.end());
    return build_call(call.location, call[0], arguments);
}
