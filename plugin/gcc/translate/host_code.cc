#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/host_code.h"

namespace {

bool needs_constant(gasm *statement) {
    for (unsigned i = 0; i < gimple_asm_ninputs(statement); i++) {
        tree input = gimple_asm_input_op(statement, i);
        const char *constraint = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(input)));
        bool is_immediate = constraint[strspn(constraint, "insEFGIJKLMNOCeZ%,")] == '\0';
        if (is_immediate && !is_gimple_min_invariant(TREE_VALUE(input)))
            return true;
    }
    return false;
}

// The immediates of the processor's builtins are their `int` operands.
bool needs_constant(gcall *call) {
    tree callee = gimple_call_fndecl(call);
    if (callee && (lookup_attribute("error", DECL_ATTRIBUTES(callee)) ||
                   lookup_attribute("warning", DECL_ATTRIBUTES(callee))))
        return true;
    if (!gimple_call_builtin_p(call, BUILT_IN_MD))
        return false;
    tree parameter = TYPE_ARG_TYPES(gimple_call_fntype(call));
    for (unsigned i = 0; i < gimple_call_num_args(call) && parameter;
         i++, parameter = TREE_CHAIN(parameter)) {
        bool is_int = TYPE_MAIN_VARIANT(TREE_VALUE(parameter)) == integer_type_node;
        if (i > 0 && is_int && TREE_CODE(gimple_call_arg(call, i)) != INTEGER_CST)
            return true;
    }
    return false;
}

} // namespace

bool can_stand_alone(cgraph_node *node) {
    if (DECL_EXTERNAL(node->decl) || lookup_attribute("always_inline", DECL_ATTRIBUTES(node->decl)))
        return false;
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, DECL_STRUCT_FUNCTION(node->decl)) {
        for (gimple_stmt_iterator each = gsi_start_bb(block); !gsi_end_p(each); gsi_next(&each)) {
            auto *assembly = dyn_cast<gasm *>(gsi_stmt(each));
            auto *call = dyn_cast<gcall *>(gsi_stmt(each));
            if ((assembly && needs_constant(assembly)) || (call && needs_constant(call)))
                return false;
        }
    }
    return true;
}
