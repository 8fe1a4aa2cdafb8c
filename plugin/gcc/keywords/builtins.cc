// Declares the names that need no header, and hands each call of a __builtin_offload_ function to its
// resolver.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/operators.h"
#include "plugin/gcc/streams/plan.h"

namespace {

struct Builtin {
    const char *name;
    tree (*resolve)(const BuiltinCall &call);
    unsigned least_arguments;
    // The type that the call has in a template, or null if it must be resolved there too.
    tree *template_type;
    // Its result has to have a type even after an error, or GCC would give many more.
    bool takes_errors = false;
};

const Builtin builtins[] = {
    {"__builtin_offload_is_constant", resolve_is_constant, 1, &integer_type_node},
    {"__builtin_offload_pick", resolve_pick, 4, nullptr},
    {"__builtin_offload_folded", resolve_folded, 1, nullptr},
    {"__builtin_offload_counter", resolve_counter, 1, nullptr},
    {"__builtin_offload_check_cast", resolve_check_cast, 2, &void_type_node},
    {"__builtin_offload_step", resolve_step, 2, &long_integer_type_node},
    {"__builtin_offload_count", resolve_count, 5, &long_unsigned_type_node},
    {"__builtin_offload_offset", resolve_offset, 3, &long_integer_type_node},
    {"__builtin_offload_check_parameter", resolve_check_parameter, 1, &void_type_node},
    {"__builtin_offload_member_type", resolve_member_type, 1, nullptr, true},
    {"__builtin_offload_check_private", resolve_check_private, 3, &void_type_node},
    {"__builtin_offload_private_tag", resolve_private_tag, 1, nullptr, true},
    {"__builtin_offload_private_kind", resolve_private_kind, 1, &unsigned_type_node},
    {"__builtin_offload_make_private", resolve_make_private, 3, &void_type_node},
    {"__builtin_offload_or_null", resolve_or_null, 1, nullptr, true},
    {"__builtin_offload_address", resolve_address, 1, &ptr_type_node},
    {"__builtin_offload_reduction_kind", resolve_reduction_kind, 3, nullptr, true},
    {"__builtin_offload_element_type", resolve_element_type, 3, nullptr, true},
    {"__builtin_offload_reduction", resolve_reduction, 3, &unsigned_type_node},
    {"__builtin_offload_combine", resolve_combine, 3, &void_type_node},
    {"__builtin_offload_is_nan", resolve_is_nan, 1, &integer_type_node},
    {"__builtin_offload_is_member", resolve_is_member, 1, nullptr},
    {"__builtin_offload_route_facts", resolve_route_facts, 2, &unsigned_type_node},
    {"__builtin_offload_function", resolve_function, 1, &ptr_type_node},
    {"__builtin_offload_launch", resolve_launch, 7, &ptr_type_node},
    {"__builtin_offload_range_kind", resolve_range_kind, 2, nullptr, true},
    {"__builtin_offload_iterator_kind", resolve_iterator_kind, 2, nullptr, true},
    {"__builtin_offload_begin", resolve_begin, 2, nullptr, true},
    {"__builtin_offload_end", resolve_end, 2, nullptr, true},
    {"__builtin_offload_bound", resolve_bound, 2, nullptr},
    {"__builtin_offload_check_range", resolve_check_range, 1, &void_type_node},
    {"__builtin_offload_load", resolve_load, 1, nullptr},
    {"__builtin_offload_check_reference", resolve_check_reference, 1, &void_type_node},
    {"__builtin_offload_copy_type", resolve_copy_type, 3, nullptr},
    {"__builtin_offload_plan", resolve_plan, 2, &void_type_node},
};

tree resolve(const Builtin &builtin, const BuiltinCall &call) {
    // An argument is missing or broken only after another error.
    if (call.arguments.length() < builtin.least_arguments)
        return error_mark_node;
    for (tree argument : call.arguments)
        if (error_operand_p(argument) && !builtin.takes_errors)
            return error_mark_node;
    if (builtin.template_type && is_parsing_template())
        return build1(NOP_EXPR, *builtin.template_type, integer_zero_node);
    return builtin.resolve(call);
}

// The target's hook for overloaded built-ins. Its last parameters differ between releases of GCC.
template <class... Rest>
struct Hook {
    static inline tree (*chained)(location_t, tree, void *, Rest...);

    static tree run(location_t location, tree function, void *arguments, Rest... rest) {
        for (const Builtin &builtin : builtins)
            if (id_equal(DECL_NAME(function), builtin.name))
                return arguments ? resolve(builtin, {location, *static_cast<vec<tree, va_gc> *>(arguments)})
                                 : error_mark_node;
        return chained ? chained(location, function, arguments, rest...) : NULL_TREE;
    }
};

template <class... Rest>
void install_hook(tree (*&hook)(location_t, tree, void *, Rest...)) {
    Hook<Rest...>::chained = hook;
    hook = Hook<Rest...>::run;
}

tree declare_function(const char *name, tree type, const char *link_name = nullptr) {
    return add_builtin_function_ext_scope(name, type, 0, NOT_BUILT_IN, link_name, NULL_TREE);
}

void declare_runtime() {
    tree pointer = ptr_type_node;
    tree count = long_unsigned_type_node;
    tree word = unsigned_type_node;
    add_builtin_type("__offload_handle_t", build_variant_type_copy(pointer));
    declare_function("__offload_launch",
                     build_varargs_function_type_list(pointer, word, pointer, pointer, pointer,
                                                      size_type_node, count, count, count, word, NULL_TREE));
    declare_function("__offload_join", build_function_type_list(integer_type_node, pointer, NULL_TREE));
    declare_function("__offload_wait",
                     build_function_type_list(integer_type_node, pointer, long_integer_type_node, NULL_TREE),
                     "ofl_wait");
    tree route = build_function_type_list(pointer, pointer, pointer, size_type_node, word, NULL_TREE);
    TREE_NOTHROW(declare_function("__offload_route_private", route)) = 1;
    TREE_NOTHROW(declare_function("__offload_route_reduction", route)) = 1;
    tree reducer = build_function_type_list(void_type_node, word, pointer, size_type_node, NULL_TREE);
    TREE_NOTHROW(declare_function("__offload_reducer", reducer)) = 1;
    declare_function("__offload_private",
                     build_function_type_list(void_type_node, pointer, size_type_node, word, NULL_TREE));
}

void declare_stream_runtime() {
    tree pointer = ptr_type_node;
    tree word = unsigned_type_node;
    tree text = build_pointer_type(build_qualified_type(char_type_node, TYPE_QUAL_CONST));
    declare_function("__offload_stream_open",
                     build_varargs_function_type_list(pointer, text, word, size_type_node, size_type_node,
                                                      pointer, long_integer_type_node, word, NULL_TREE));
    declare_function("__offload_stream_shares_globals",
                     build_varargs_function_type_list(integer_type_node, text, word, word, NULL_TREE));
    declare_function("__offload_stream_retire_with",
                     build_function_type_list(void_type_node, pointer, pointer, NULL_TREE));
    declare_function("__offload_stream_gather", build_function_type_list(void_type_node, const_ptr_type_node,
                                                                         pointer, pointer, NULL_TREE));
    declare_function("__offload_stream_reserve", build_function_type_list(pointer, pointer, NULL_TREE));
    declare_function("__offload_stream_commit", build_function_type_list(void_type_node, pointer, NULL_TREE));
    declare_function("__offload_stream_close", build_function_type_list(void_type_node, pointer, NULL_TREE));
}

void start_unit(void * /*event*/, void * /*data*/) {
    if (TYPE_PRECISION(ptr_type_node) != 64)
        fatal_error(UNKNOWN_LOCATION, "ofl needs 64-bit pointers; compile without %<-m32%> or %<-mx32%>, or "
                                      "without the plugin");
    declare_builtins();
}

} // namespace

unsigned BuiltinCall::literal(unsigned index) const {
    tree value = arguments[index];
    while (TREE_CODE(value) != INTEGER_CST)
        value = TREE_OPERAND(value, 0);
    return tree_to_uhwi(value);
}

tree tag_of_kind(unsigned kind) {
    return build_zero_cst(build_pointer_type(build_array_type_nelts(char_type_node, kind)));
}

unsigned kind_of(tree tag) {
    return int_size_in_bytes(TREE_TYPE(TREE_TYPE(tag)));
}

tree resolve_pick(const BuiltinCall &call) {
    const unsigned kind = kind_of(call[0]) & call.literal(1);
    return kind == KIND_IS_REFUSED ? error_mark_node : cxx_result(call[kind ? 2 : 3]);
}

Tokens call_builtin(const std::string &name, const Tokens &arguments, const Tokens &subject) {
    return quote(subject[0].src_loc, "__builtin_offload_" + name + "($0)", {arguments});
}

void declare_builtins() {
    declare_runtime();
    if (lang_GNU_CXX())
        declare_stream_runtime();
    for (const Builtin &builtin : builtins) {
        tree result = builtin.template_type ? *builtin.template_type : ptr_type_node;
        add_builtin_function_ext_scope(builtin.name, build_varargs_function_type_list(result, NULL_TREE), 0,
                                       BUILT_IN_MD, nullptr, NULL_TREE);
    }
}

void register_builtins(const Options &options) {
    install_hook(targetm.resolve_overloaded_builtin);
    register_callback(options.plugin_name, PLUGIN_START_UNIT, start_unit, nullptr);
}

tree constant_value(tree expression) {
    if (!INTEGRAL_TYPE_P(TREE_TYPE(expression)))
        return NULL_TREE;
    // As in an initialiser, so that C looks into a const variable even at -O0.
    bool is_constant_expression = true;
    tree value = c_fully_fold(expression, true, &is_constant_expression, false);
    STRIP_TYPE_NOPS(value);
    return TREE_CODE(value) == INTEGER_CST ? value : NULL_TREE;
}
