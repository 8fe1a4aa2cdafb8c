// -fplugin-arg-ofl-math=portable: gives the file libofl's <math.h>, on the host and so on the device.
//
// GCC would work out sin(1.0) itself, to other bits than the same call has at run time. So these functions
// are declared as builtins of the target, of which GCC knows nothing and which constant expressions may still
// call. The plugin folds them with its own copy of libofl's code. Before any optimisation they become plain
// functions with libofl's names.
#include "plugin/gcc/gcc.h"

#include "libofl/abi/portable_math.h"
#include "plugin/gcc/passes.h"

namespace {

struct Function {
    const char *name;
    const char *portable_name;
    bool is_float;
    unsigned arity;
    double (*compute)(double x, double y); // null if it stores anything
};

template <auto function, typename Real, typename... Others>
Function describe(const char *name, const char *portable_name, Real (* /*type*/)(Real, Others...)) {
    Function result = {name, portable_name, sizeof(Real) == sizeof(float), 1 + sizeof...(Others), nullptr};
    if constexpr (sizeof...(Others) == 0)
        result.compute = [](double x, double /*none*/) -> double { return function(Real(x)); };
    else if constexpr ((std::is_same_v<Others, Real> && ...))
        result.compute = [](double x, double y) -> double { return function(Real(x), Real(y)); };
    // It sets signgam.
    if (strncmp(name, "lgamma", strlen("lgamma")) == 0)
        result.compute = nullptr;
    return result;
}

template <auto function, typename Real>
Function describe(const char *name, const char *portable_name, void (* /*type*/)(Real, Real *, Real *)) {
    return {name, portable_name, sizeof(Real) == sizeof(float), 3, nullptr};
}

const Function *find_by_name(tree declaration) {
#define ONE(name) describe<PORTABLE_MATH(name)>(#name, "__offload_math_" #name, PORTABLE_MATH(name)),
#define BOTH(name, ending, shape) ONE(name##ending) ONE(name##f##ending)
    static const Function functions[] = {PORTABLE_MATH_FUNCTIONS(BOTH)};
    std::string_view name = DECL_NAME(declaration) ? IDENTIFIER_POINTER(DECL_NAME(declaration)) : "";
    if (name.rfind("__builtin_", 0) == 0)
        name.remove_prefix(strlen("__builtin_"));
    for (const Function &function : functions)
        if (name == function.name)
            return &function;
    return nullptr;
}

tree real_type(const Function &function) {
    return function.is_float ? float_type_node : double_type_node;
}

// A program may have a `log` of its own, for messages.
const Function *find_function(tree declaration) {
    const Function *function = find_by_name(declaration);
    tree parameters = TYPE_ARG_TYPES(TREE_TYPE(declaration));
    return function && parameters && TYPE_MAIN_VARIANT(TREE_VALUE(parameters)) == real_type(*function)
               ? function
               : nullptr;
}

tree (*declare_for_language)(tree);

tree declare_builtin(tree declaration) {
    if (find_function(declaration))
        set_decl_built_in_function(declaration, BUILT_IN_MD, 0);
    return declare_for_language(declaration);
}

// Without this, -ffast-math would make new calls of them out of other expressions.
void forbid_implicit_calls(void * /*event*/, void * /*none*/) {
    for (int number = 1; number < END_BUILTINS; number++) {
        tree builtin = builtin_decl_explicit(built_in_function(number));
        if (builtin && find_function(builtin))
            set_builtin_decl_implicit_p(built_in_function(number), false);
    }
}

// GCC gives and takes the bits of a number 32 at a time.
double number_of(tree constant) {
    long words[2];
    real_to_target(words, TREE_REAL_CST_PTR(constant), DFmode);
    const uint32_t halves[] = {uint32_t(words[0]), uint32_t(words[1])};
    double number = 0;
    memcpy(&number, halves, sizeof number);
    return number;
}

tree constant_of(tree type, double number) {
    uint32_t halves[2];
    memcpy(halves, &number, sizeof halves);
    const long words[] = {halves[0], halves[1]};
    REAL_VALUE_TYPE value;
    real_from_target(&value, words, DFmode);
    return build_real(type, real_value_truncate(TYPE_MODE(type), value));
}

tree (*fold_for_target)(tree, int, tree *, bool);

tree fold_builtin(tree callee, int count, tree *arguments, bool is_ignored) {
    const Function *function = find_function(callee);
    if (!function)
        return fold_for_target(callee, count, arguments, is_ignored);
    if (!function->compute || unsigned(count) != function->arity || flag_rounding_math)
        return NULL_TREE;
    double numbers[2] = {};
    for (int i = 0; i < count; i++) {
        tree argument = tree_strip_nop_conversions(tree_strip_any_location_wrapper(arguments[i]));
        if (TREE_CODE(argument) != REAL_CST)
            return NULL_TREE;
        numbers[i] = number_of(argument);
    }
    return constant_of(real_type(*function), function->compute(numbers[0], numbers[1]));
}

// Returns whether it is the C library's function, and not an overload or the file's own.
bool redirect(tree declaration) {
    const Function *function = find_function(declaration);
    if (!function)
        return false;
    bool was_builtin = fndecl_built_in_p(declaration);
    set_decl_built_in_function(declaration, NOT_BUILT_IN, 0);
    const cgraph_node *node = cgraph_node::get(declaration);
    if ((node && node->definition) ||
        !(was_builtin || id_equal(DECL_ASSEMBLER_NAME(declaration), function->name)))
        return false;
    SET_DECL_RTL(declaration, nullptr);
    symtab->change_decl_assembler_name(declaration, get_identifier(function->portable_name));
    // These promise versions for vectors, which only glibc has.
    for (const char *attribute : {"simd", "omp declare simd"})
        DECL_ATTRIBUTES(declaration) = remove_attribute(attribute, DECL_ATTRIBUTES(declaration));
    if (function->compute && !flag_rounding_math) {
        TREE_READONLY(declaration) = 1;
        DECL_PURE_P(declaration) = 0;
    }
    return true;
}

// The link keeps one copy of an overload such as std::sin(float), perhaps that of a file without the option.
void inline_overloads(const cgraph_node *node) {
    for (const cgraph_edge *call = node->callers; call; call = call->next_caller) {
        tree caller = call->caller->decl;
        if (!DECL_COMDAT(caller) || !DECL_IN_SYSTEM_HEADER(caller) || !find_by_name(caller))
            continue;
        DECL_ATTRIBUTES(caller) =
            tree_cons(get_identifier("always_inline"), NULL_TREE, DECL_ATTRIBUTES(caller));
        DECL_DISREGARD_INLINE_LIMITS(caller) = 1;
        DECL_UNINLINABLE(caller) = 0;
    }
}

void redirect_all() {
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION (node) {
        if (redirect(node->decl))
            inline_overloads(node);
    }
    // GCC may yet call one that the file does not.
    for (int number = 1; number < END_BUILTINS; number++)
        if (tree builtin = builtin_decl_explicit(built_in_function(number)))
            redirect(builtin);
}

} // namespace

void register_portable_math(const Options &options) {
    if (!options.portable_math)
        return;
    // Host and device would fuse different products.
    if (!global_options_set.x_flag_fp_contract_mode)
        flag_fp_contract_mode = FP_CONTRACT_OFF;
    declare_for_language = std::exchange(lang_hooks.builtin_function, declare_builtin);
    fold_for_target = std::exchange(targetm.fold_builtin, fold_builtin);
    register_callback(options.plugin_name, PLUGIN_START_UNIT, forbid_implicit_calls, nullptr);
    add_early_pass(options, "ofl_portable_math", PASS_POS_INSERT_BEFORE, "opt_local_passes", redirect_all);
}
