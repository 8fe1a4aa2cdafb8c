// The shapes of C++'s trees before GIMPLE. A file that includes this defines WITH_CXX_FRONT_END.
#pragma once

#include "plugin/gcc/streams/effects.h"
#include "plugin/gcc/streams/library.h"

inline bool is_conversion(tree expression) {
    const tree_code code = TREE_CODE(expression);
    return CONVERT_EXPR_CODE_P(code) || code == NON_LVALUE_EXPR || code == VIEW_CONVERT_EXPR ||
           code == SAVE_EXPR || code == PAREN_EXPR || code == CLEANUP_POINT_EXPR;
}

inline tree stripped(tree expression) {
    while (is_conversion(expression))
        expression = TREE_OPERAND(expression, 0);
    return expression;
}

// Not one of GCC's internal functions, such as a sanitizer's checks.
inline bool is_call(tree expression) {
    return (TREE_CODE(expression) == CALL_EXPR && CALL_EXPR_FN(expression)) ||
           TREE_CODE(expression) == AGGR_INIT_EXPR;
}

inline bool is_step(tree expression) {
    const tree_code code = TREE_CODE(expression);
    return code == PREINCREMENT_EXPR || code == PREDECREMENT_EXPR || code == POSTINCREMENT_EXPR ||
           code == POSTDECREMENT_EXPR;
}

inline bool is_closure(tree type) {
    return type && CLASS_TYPE_P(type) && LAMBDA_TYPE_P(type);
}

inline bool is_thread_local(tree root) {
    return VAR_P(root) && CP_DECL_THREAD_LOCAL_P(root);
}

struct Call {
    tree function = NULL_TREE; // null if it is called through a pointer, or is virtual
    tree type = NULL_TREE;
    std::vector<tree> arguments;

    explicit Call(tree call) {
        function = cp_get_callee_fndecl_nofold(call);
        tree callee = cp_get_callee(call);
        type = callee ? TREE_TYPE(TREE_TYPE(callee)) : NULL_TREE;
        for (int index = 3; index < VL_EXP_OPERAND_LENGTH(call); index++)
            arguments.push_back(TREE_OPERAND(call, index));
    }

    // The function whose statements tell what the call does, or null.
    tree body() const {
        if (!function || is_from_library(function) || is_of_slot() || DECL_COROUTINE_P(function))
            return NULL_TREE;
        tree whole = DECL_CLONED_FUNCTION_P(function) ? DECL_CLONED_FUNCTION(function) : function;
        return DECL_SAVED_TREE(whole) && whole != current_function_decl ? whole : NULL_TREE;
    }

    bool is_of_slot() const {
        return function && DECL_CLASS_SCOPE_P(function) &&
               is_stream_code(TYPE_NAME(DECL_CONTEXT(function)), "slot");
    }

    bool is_known() const { return function && type && is_from_library(function); }

    tree parameter_type(unsigned index) const {
        tree parameter =
            type && FUNC_OR_METHOD_TYPE_P(type) ? chain_index(index, TYPE_ARG_TYPES(type)) : NULL_TREE;
        return parameter && parameter != void_list_node ? TREE_VALUE(parameter) : TREE_TYPE(arguments[index]);
    }
};
