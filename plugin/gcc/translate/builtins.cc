// The builtins and internal functions for memory, the stack, and hints to the compiler.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

Place pointee(Body &body, gcall *call, unsigned position) {
    Place place;
    place.base = body.reinterpret(argument(body, call, position), IR_PTR);
    place.alignment = std::max(get_pointer_alignment(gimple_call_arg(call, position)) / 8, 1U);
    return place;
}

void copy_memory(Body &body, gcall *call, bool gives_end) {
    Place to = pointee(body, call, 0);
    Place from = pointee(body, call, 1);
    ir_value *bytes = size_of_operand(body, gimple_call_arg(call, 2));
    copy_bytes(body, to, from, bytes);
    give_result(body, call, gives_end ? body.binary(IR_OFFSET, to.base, bytes) : to.base);
}

void fill_memory(Body &body, gcall *call) {
    Place to = pointee(body, call, 0);
    ir_value *fill = body.emit(IR_FILL, IR_VOID,
                               {to.base, body.reinterpret(argument(body, call, 1), IR_I8),
                                size_of_operand(body, gimple_call_arg(call, 2))});
    fill->alignment = to.alignment;
    give_result(body, call, to.base);
}

void allocate(Body &body, gcall *call) {
    const unsigned plain_alignment = 16;
    ir_value *memory = body.unary(IR_ALLOCATE, IR_PTR, size_of_operand(body, gimple_call_arg(call, 0)));
    bool is_aligned = gimple_call_num_args(call) > 1;
    memory->alignment = is_aligned ? tree_to_uhwi(gimple_call_arg(call, 1)) / 8 : plain_alignment;
    give_result(body, call, memory);
}

// -ftrivial-auto-var-init
void clear_variable(Body &body, tree variable, tree size) {
    tree type = TREE_TYPE(variable);
    if (TREE_CODE(variable) == SSA_NAME)
        assign(body, variable, Values(element_count(type), body.constant(type_of_elements(body, type), 0)));
    else
        clear_bytes(body, place_of(body, variable), size_of_operand(body, size));
}

bool translate_memory_builtin(Body &body, gcall *call, combined_fn function) {
    switch (function) {
    case CFN_BUILT_IN_MEMCPY:
    case CFN_BUILT_IN_MEMCPY_CHK:
    case CFN_BUILT_IN_MEMMOVE:
    case CFN_BUILT_IN_MEMMOVE_CHK:
        copy_memory(body, call, false);
        return true;
    case CFN_BUILT_IN_MEMPCPY:
    case CFN_BUILT_IN_MEMPCPY_CHK:
        copy_memory(body, call, true);
        return true;
    case CFN_BUILT_IN_MEMSET:
    case CFN_BUILT_IN_MEMSET_CHK:
        fill_memory(body, call);
        return true;
    case CFN_BUILT_IN_ALLOCA:
    case CFN_BUILT_IN_ALLOCA_WITH_ALIGN:
    case CFN_BUILT_IN_ALLOCA_WITH_ALIGN_AND_MAX:
        allocate(body, call);
        return true;
    case CFN_BUILT_IN_STACK_SAVE:
        give_result(body, call, body.emit(IR_STACK_SAVE, IR_PTR));
        return true;
    case CFN_BUILT_IN_STACK_RESTORE:
        body.unary(IR_STACK_RESTORE, IR_VOID, argument(body, call, 0));
        return true;
    default:
        return false;
    }
}

// Kinds 0 and 1 ask for the most that the object could hold, and the others for the least.
ir_value *unknown_object_size(Body &body, gcall *call) {
    bool wants_least = (TREE_INT_CST_LOW(gimple_call_arg(call, 1)) & 2) != 0;
    return wants_least ? body.constant(IR_I64, 0) : body.all_ones(IR_I64);
}

bool is_only_for_profiler(const gimple *definition) {
    tree result = gimple_get_lhs(definition);
    if (!result || TREE_CODE(result) != SSA_NAME)
        return false;
    imm_use_iterator uses;
    use_operand_p use = nullptr;
    bool is_only = true;
    FOR_EACH_IMM_USE_FAST(use, uses, result) {
        const gimple *user = USE_STMT(use);
        is_only &= is_gimple_debug(user) || (gimple_assign_single_p(user) && is_only_for_profiler(user)) ||
                   gimple_call_builtin_p(user, BUILT_IN_PROFILE_FUNC_ENTER) ||
                   gimple_call_builtin_p(user, BUILT_IN_PROFILE_FUNC_EXIT);
    }
    return is_only;
}

bool translate_hint(Body &body, gcall *call, combined_fn function) {
    switch (function) {
    case CFN_BUILT_IN_EXPECT:
    case CFN_BUILT_IN_EXPECT_WITH_PROBABILITY:
    case CFN_BUILT_IN_ASSUME_ALIGNED:
    case CFN_BUILT_IN_SPECULATION_SAFE_VALUE_PTR ... CFN_BUILT_IN_SPECULATION_SAFE_VALUE_16:
    case CFN_BUILTIN_EXPECT:
    case CFN_LAUNDER:
        give_result(body, call, argument(body, call, 0));
        return true;
    // An `omp simd` loop has one lane until GCC vectorises it.
    case CFN_GOMP_SIMD_LANE:
    case CFN_BUILT_IN_CONSTANT_P:
        give_result(body, call, body.constant(IR_I32, 0));
        return true;
    case CFN_GOMP_SIMD_VF:
        give_result(body, call, body.constant(IR_I32, 1));
        return true;
    case CFN_GOMP_SIMD_LAST_LANE:
        give_result(body, call, argument(body, call, 1));
        return true;
    case CFN_BUILT_IN_OBJECT_SIZE:
        give_result(body, call, unknown_object_size(body, call));
        return true;
    case CFN_BUILT_IN_PREFETCH:
    case CFN_BUILT_IN_CLEAR_CACHE:
    case CFN_BUILT_IN_UNWIND_INIT:
    case CFN_BUILT_IN_UNREACHABLE: // its block has no successor
    case CFN_FALLTHROUGH:
    // The sanitizers check host code only, and -finstrument-functions reports on it alone.
    case CFN_BUILT_IN_PROFILE_FUNC_ENTER:
    case CFN_BUILT_IN_PROFILE_FUNC_EXIT:
    case CFN_ASAN_MARK:
    case CFN_ASAN_POISON:
    case CFN_ASAN_POISON_USE:
    case CFN_TSAN_FUNC_EXIT:
    case CFN_UBSAN_BOUNDS:
    case CFN_UBSAN_NULL:
    case CFN_UBSAN_OBJECT_SIZE:
    case CFN_UBSAN_PTR:
    case CFN_UBSAN_VPTR:
        return true;
    default:
        return false;
    }
}

// libofl keeps a block that names fegetenv on the host. GCC also wraps an assignment to an _Atomic float in
// these, beside instructions of the x87 that users have no name for.
void use_float_control(Body &body, gcall *call) {
    const unsigned default_control_word = 0x1f80;
    bool is_for_atomic = false;
    for (cgraph_edge *edge = cgraph_node::get(cfun->decl)->callees; edge; edge = edge->next_callee)
        is_for_atomic |= fndecl_built_in_p(edge->callee->decl, BUILT_IN_ATOMIC_FERAISEEXCEPT);
    if (!is_for_atomic)
        library_function(body, "fegetenv");
    give_result(body, call, body.constant(IR_I32, default_control_word));
}

// These go by name: only some releases or ports of GCC have them, or GCC calls them against their own types.
bool translate_named_builtin(Body &body, gcall *call) {
    // An assignment to an _Atomic float saves and restores the floating-point environment.
    static const std::set<std::string_view> without_effect = {
        "ASSUME",
        "__builtin_cpu_init", // libgcc has made this call before any other code runs
        "__cpu_indicator_init",
        "__builtin_observable_checkpoint",
        "__builtin_ia32_pause",
        "__builtin_ia32_fnclex",
        "__builtin_ia32_fnstenv",
        "__builtin_ia32_fldenv",
        "__atomic_feraiseexcept",
    };
    tree callee = gimple_call_fndecl(call);
    if (!gimple_call_internal_p(call) && !(callee && fndecl_built_in_p(callee)))
        return false;
    std::string_view name =
        callee ? IDENTIFIER_POINTER(DECL_NAME(callee)) : internal_fn_name(gimple_call_internal_fn(call));
    // Newer GCCs end a name with a space to keep it from users.
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    if (name == "__builtin_trap" || name == "__builtin_unreachable trap" || name == "TRAP")
        trap(body, "__builtin_trap was called");
    else if (name == "ACCESS_WITH_SIZE")
        give_result(body, call, argument(body, call, 0));
    else if (name == "DEFERRED_INIT" && gimple_call_lhs(call))
        clear_variable(body, gimple_call_lhs(call), gimple_call_arg(call, 0));
    else if (name == "__builtin_dynamic_object_size")
        give_result(body, call, unknown_object_size(body, call));
    // A nested function's parent stores the first for debuggers.
    else if (name == "__builtin_dwarf_cfa" ||
             (name == "__builtin_return_address" && is_only_for_profiler(call)))
        give_result(body, call, body.constant(IR_PTR, 0));
    else if (name == "__builtin_ia32_stmxcsr" || name == "__builtin_ia32_ldmxcsr")
        use_float_control(body, call);
    else if (name == "__builtin_ia32_fnstsw")
        give_result(body, call, body.constant(IR_I16, 0));
    else
        return without_effect.count(name) != 0;
    return true;
}

// Better words than the names of what GCC makes of these.
const char *objection_to(combined_fn function) {
    switch (function) {
    case CFN_BUILT_IN_INIT_TRAMPOLINE:
    case CFN_BUILT_IN_ADJUST_TRAMPOLINE:
        return "a pointer to a nested function";
    case CFN_BUILT_IN_NONLOCAL_GOTO:
        return "a goto out of a nested function";
    case CFN_BUILT_IN_SETJMP_SETUP:
        return "setjmp";
    default:
        return nullptr;
    }
}

} // namespace

bool translate_builtin(Body &body, gcall *call) {
    combined_fn function = gimple_call_combined_fn(call);
    if (const char *objection = objection_to(function)) {
        body.refuse(objection);
        return true;
    }
    return translate_memory_builtin(body, call, function) || translate_hint(body, call, function) ||
           translate_named_builtin(body, call);
}
