// Templates have no bodies until the end of the file, and their overloads for what is not const look like
// changes, so the common ones are known by name.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/library.h"

namespace {

using Words = std::initializer_list<std::string_view>;

std::string_view text_of(tree identifier) {
    return identifier ? IDENTIFIER_POINTER(identifier) : "";
}

bool is_one_of(std::string_view name, Words words) {
    return std::find(words.begin(), words.end(), name) != words.end();
}

bool has_one_of(std::string_view name, Words words) {
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

bool is_iterator(tree type) {
    return RECORD_OR_UNION_TYPE_P(non_reference(type)) && is_pointer_like(non_reference(type));
}

// A map makes the element that it is asked for, and the bits of a vector<bool> share their words. A
// matrix gives a reference, where a generator of random numbers gives a value.
bool method_only_looks(tree method) {
    const std::string_view name = text_of(DECL_NAME(method));
    if (name == "operator[]" || name == "operator()")
        return !has_one_of(class_name(DECL_CONTEXT(method)), {"map"}) &&
               POINTER_TYPE_P(TREE_TYPE(TREE_TYPE(method)));
    return is_one_of(name, {"begin", "end", "rbegin", "rend", "data", "at", "front", "back", "top", "find",
                            "value", "lower_bound", "upper_bound", "equal_range", "operator*", "operator->"});
}

bool has_pointer_member(tree type) {
    type = strip_array_types(type);
    for (tree field = CLASS_TYPE_P(type) ? TYPE_FIELDS(type) : NULL_TREE; field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field) && has_pointer_member(TREE_TYPE(field)))
            return true;
    return POINTER_TYPE_P(type);
}

} // namespace

bool is_from_library(tree function) {
    return DECL_IN_SYSTEM_HEADER(function) ? !LAMBDA_FUNCTION_P(function) : fndecl_built_in_p(function);
}

std::string_view class_name(tree type) {
    return RECORD_OR_UNION_TYPE_P(type) ? text_of(TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type))) : "";
}

bool is_library_class(tree type) {
    return CLASS_TYPE_P(type) && TYPE_NAME(TYPE_MAIN_VARIANT(type)) &&
           DECL_IN_SYSTEM_HEADER(TYPE_NAME(TYPE_MAIN_VARIANT(type)));
}

// A function that is only for inlining has no address.
bool may_be_installed(tree function) {
    tree outermost = decl_namespace_context(function);
    while (outermost != global_namespace && CP_DECL_CONTEXT(outermost) != global_namespace)
        outermost = CP_DECL_CONTEXT(outermost);
    const std::string_view space = text_of(DECL_NAME(outermost));
    return space != "std" && space.rfind("__", 0) != 0 && !TREE_READONLY(function) &&
           !fndecl_built_in_p(function) && !DECL_IS_UNDECLARED_BUILTIN(function) &&
           !DECL_ARTIFICIAL(function) && !is_runtime_call(function) &&
           !lookup_attribute("gnu_inline", DECL_ATTRIBUTES(function)) &&
           !lookup_attribute("always_inline", DECL_ATTRIBUTES(function));
}

bool is_pointer_like(tree type) {
    return POINTER_TYPE_P(type) ||
           has_one_of(class_name(type), {"iterator", "string_view", "reference_wrapper"}) ||
           class_name(type) == "span";
}

bool is_lock(tree type) {
    return has_one_of(class_name(type), {"mutex", "rwlock", "semaphore", "atomic_flag"}) ||
           class_name(type) == "sem_t";
}

bool is_synchronised(tree type) {
    type = strip_array_types(type);
    if (TYPE_VOLATILE(type) || is_lock(type) || has_one_of(class_name(type), {"atomic", "pthread_"}))
        return true;
    if (RECORD_OR_UNION_TYPE_P(type))
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL && is_synchronised(TREE_TYPE(field)))
                return true;
    return false;
}

bool keeps_elements_when_moved(tree type) {
    return !TYPE_READONLY(type) &&
           has_one_of(class_name(type), {"vector", "deque", "list", "map", "set", "_ptr"});
}

bool calls_back(tree function) {
    return text_of(DECL_NAME(function)) == "operator()" &&
           has_one_of(class_name(DECL_CONTEXT(function)), {"function", "Bind"});
}

bool is_identity(tree function) {
    return is_one_of(text_of(DECL_NAME(function)),
                     {"move", "forward", "addressof", "ref", "cref", "as_const"}) &&
           POINTER_TYPE_P(TREE_VALUE(TYPE_ARG_TYPES(TREE_TYPE(function))));
}

bool only_looks(tree function, unsigned index, tree argument_type) {
    const std::string_view name = text_of(DECL_NAME(function));
    // A container reads the range that it is given.
    if (TREE_CODE(TREE_TYPE(function)) == METHOD_TYPE)
        return index == 0 ? method_only_looks(function)
                          : DECL_CONSTRUCTOR_P(function) || is_one_of(name, {"insert", "assign", "append"});
    if (name.substr(0, 8) == "operator")
        return is_iterator(argument_type);
    if (has_one_of(name, {"printf"}))
        return index > 0;
    return is_identity(function) || is_atomic_operation(function) ||
           is_one_of(name, {"begin",       "end",          "data",        "get",         "next",
                            "prev",        "distance",     "accumulate",  "reduce",      "inner_product",
                            "count",       "count_if",     "find",        "find_if",     "all_of",
                            "any_of",      "none_of",      "min_element", "max_element", "minmax_element",
                            "equal",       "mismatch",     "search",      "is_sorted",   "lower_bound",
                            "upper_bound", "binary_search"}) ||
           (index < 2 && is_one_of(name, {"copy", "copy_n", "copy_if", "transform", "partial_sum"}));
}

bool refers_elsewhere(tree type) {
    return is_pointer_like(type) ||
           has_one_of(class_name(type), {"shared_ptr", "weak_ptr", "initializer_list"});
}

bool is_library_handle(tree type) {
    return is_library_class(type) && COMPLETE_TYPE_P(type) && TYPE_HAS_TRIVIAL_DESTRUCTOR(type) &&
           CLASSTYPE_TEMPLATE_INFO(type) && !is_lock(type) && !refers_elsewhere(type) &&
           !has_one_of(class_name(type), {"pair", "array", "optional", "variant", "error_co"}) &&
           has_pointer_member(type);
}

bool has_unseen_members(tree type) {
    return CLASS_TYPE_P(type) && TYPE_NAME(type) && !is_library_class(type) &&
           (!COMPLETE_TYPE_P(type) || (TYPE_POLYMORPHIC_P(type) && !CLASSTYPE_FINAL(type)));
}

bool may_hold_pointers(tree type) {
    type = strip_array_types(type);
    if (refers_elsewhere(type) || is_library_handle(type) || (CLASS_TYPE_P(type) && LAMBDA_TYPE_P(type)))
        return true;
    if (!CLASS_TYPE_P(type) || !TYPE_NAME(TYPE_MAIN_VARIANT(type)) ||
        (is_library_class(type) && class_name(type) != "pair"))
        return false;
    if (has_unseen_members(type))
        return true;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field) && may_hold_pointers(TREE_TYPE(field)))
            return true;
    return false;
}

bool is_wide_enough_for_pointer(tree type) {
    return INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) >= POINTER_SIZE;
}

bool may_contain(tree whole, tree part) {
    whole = strip_array_types(whole);
    const auto is_any = [](tree type) { return !type || VOID_TYPE_P(type) || int_size_in_bytes(type) == 1; };
    if (is_any(whole) || is_any(part) || same_type_ignoring_top_level_qualifiers_p(whole, part) ||
        may_hold_pointers(whole))
        return true;
    if (!CLASS_TYPE_P(whole))
        return false;
    if (is_library_class(whole) || (CLASS_TYPE_P(part) && DERIVED_FROM_P(whole, part)))
        return true;
    for (tree field = TYPE_FIELDS(whole); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && may_contain(TREE_TYPE(field), part))
            return true;
    return false;
}

tree pointee_of(tree type) {
    if (POINTER_TYPE_P(type))
        return TREE_TYPE(type);
    if (!refers_elsewhere(type) || !CLASSTYPE_TEMPLATE_INFO(type))
        return NULL_TREE;
    tree first = TREE_VEC_ELT(INNERMOST_TEMPLATE_ARGS(CLASSTYPE_TI_ARGS(type)), 0);
    if (!TYPE_P(first))
        return NULL_TREE;
    if (has_one_of(class_name(type), {"string_view", "const_iterator"}))
        return cp_build_qualified_type(first, TYPE_QUAL_CONST);
    return has_one_of(class_name(type), {"iterator"}) && refers_elsewhere(first) ? pointee_of(first) : first;
}

MethodKind kind_of_pointer_method(tree method) {
    const std::string_view name = text_of(DECL_NAME(method));
    if (DECL_CONSTRUCTOR_P(method) || DECL_DESTRUCTOR_P(method) || is_one_of(name, {"operator=", "reset"}))
        return MethodKind::SETS;
    if (is_one_of(name, {"operator++", "operator--", "operator+=", "operator-=", "remove_prefix"}))
        return MethodKind::STEPS;
    const bool looks =
        has_one_of(class_name(DECL_CONTEXT(method)), {"string_view"}) &&
        !is_one_of(name, {"size", "length", "empty", "data", "begin", "end", "substr", "operator[]"});
    return looks ? MethodKind::OTHER : MethodKind::GIVES_FIRST;
}

MethodKind kind_of_container_method(tree method) {
    const std::string_view name = text_of(DECL_NAME(method));
    if (is_one_of(name, {"size", "length", "empty", "capacity", "begin", "cbegin", "data", "c_str", "front",
                         "value", "operator*", "operator->"}) ||
        (name == "get" && has_one_of(class_name(DECL_CONTEXT(method)), {"_ptr"})) ||
        (DECL_CONV_FN_P(method) && refers_elsewhere(DECL_CONV_FN_TYPE(method))))
        return MethodKind::GIVES_FIRST;
    return method_only_looks(method) || name == "cend" ? MethodKind::GIVES_ANY : MethodKind::OTHER;
}

bool reaches_through(tree function, tree type) {
    const std::string_view name = text_of(DECL_NAME(function));
    if (is_atomic_operation(function) || has_one_of(name, {"__builtin_launder", "__builtin_prefetch"}) ||
        (name.substr(0, 12) == "operator new"))
        return false;
    if (!TYPE_REF_P(type) && !is_iterator(type))
        return true;
    tree value = non_reference(type);
    if (POINTER_TYPE_P(value))
        return name == "swap";
    return !has_one_of(class_name(value), {"iterator"}) ||
           (name.substr(0, 8) != "operator" && !is_one_of(name, {"next", "prev", "distance"}));
}

bool keeps(tree method, tree type) {
    return !method || !is_from_library(method)
               ? method && DECL_CONSTRUCTOR_P(method)
               : TYPE_REF_P(type) || (DECL_CONSTRUCTOR_P(method) && is_plain_stream(DECL_CONTEXT(method))) ||
                     (CLASS_TYPE_P(type) && LAMBDA_TYPE_P(type));
}

bool is_generic_holder(tree function, tree result) {
    const std::string_view name = text_of(DECL_NAME(function));
    return !TYPE_REF_P(result) &&
           is_one_of(name, {"make_optional", "make_any", "make_pair", "make_tuple", "make_unique", "to_array",
                            "any_cast", "bit_cast", "value_or", "exchange"});
}

bool swaps(tree function) {
    return text_of(DECL_NAME(function)) == "swap";
}

Locking locking_by(tree function) {
    const std::string_view name = text_of(DECL_NAME(function));
    if (DECL_CONSTRUCTOR_P(function))
        return Locking::FOR_SCOPE;
    if (has_one_of(name, {"unlock", "Unlock", "release", "post", "clear"}))
        return Locking::GIVES_UP;
    return has_one_of(name, {"init", "destroy"}) || DECL_DESTRUCTOR_P(function) ? Locking::NEITHER
                                                                                : Locking::TAKES;
}

bool changes_through_handle(tree function) {
    const std::string_view name = text_of(DECL_NAME(function));
    if (!DECL_CLASS_SCOPE_P(function) || has_one_of(class_name(DECL_CONTEXT(function)), {"view"}))
        return false;
    return has_one_of(class_name(DECL_CONTEXT(function)), {"atomic_ref"})
               ? name != "load" && !DECL_CONV_FN_P(function)
               : name == "operator()" || name == "resume" ||
                     (name == "operator=" && class_name(DECL_CONTEXT(function)) == "tuple");
}

bool is_function_object(tree type) {
    return class_name(type) == "function";
}

bool is_plain_stream(tree type) {
    return is_one_of(class_name(type), {"basic_ostream", "basic_istream", "basic_iostream"});
}

bool is_inserter(tree type) {
    return has_one_of(class_name(type), {"insert_iterator", "ostream_iterator"});
}

bool is_placement_new(tree function) {
    tree second =
        DECL_IS_OPERATOR_NEW_P(function) ? TREE_CHAIN(TYPE_ARG_TYPES(TREE_TYPE(function))) : NULL_TREE;
    return second && TYPE_PTR_P(TREE_VALUE(second));
}

bool allocates(tree function) {
    // That one is the caller's buffer under another name.
    if (text_of(DECL_NAME(function)) == "fmemopen")
        return false;
    return DECL_IS_MALLOC(function) || (DECL_IS_OPERATOR_NEW_P(function) && !is_placement_new(function)) ||
           is_one_of(text_of(DECL_NAME(function)), {"make_shared", "fopen", "mmap"});
}

bool maps_file(tree function) {
    return is_one_of(text_of(DECL_NAME(function)), {"mmap", "mmap64"});
}

bool frees(tree function) {
    return DECL_IS_OPERATOR_DELETE_P(function) ||
           has_one_of(text_of(DECL_NAME(function)), {"free", "destroy", "delete", "release", "close"});
}

bool is_runtime_call(tree function) {
    return has_one_of(text_of(DECL_NAME(function)),
                      {"__offload_", "__cxa_", "__dynamic_cast", "__builtin_eh_"});
}

bool uses_descriptor(tree function) {
    return !DECL_CLASS_SCOPE_P(function) &&
           is_one_of(text_of(DECL_NAME(function)),
                     {"read", "write", "readv", "writev", "lseek", "dprintf", "pread", "pwrite"});
}

bool only_reads_state(tree function) {
    return is_one_of(text_of(DECL_NAME(function)), {"pread", "getenv"});
}

bool is_initializer_list(tree type) {
    return class_name(type) == "initializer_list";
}

bool copies_bytes(tree function) {
    return has_one_of(text_of(DECL_NAME(function)), {"memcpy", "memmove", "mempcpy"});
}

bool is_atomic_operation(tree function) {
    return has_one_of(text_of(DECL_NAME(function)), {"__atomic_", "__sync_"});
}

bool only_loads(tree function) {
    return has_one_of(text_of(DECL_NAME(function)), {"__atomic_load"});
}

bool locates_errno(tree function) {
    return text_of(DECL_NAME(function)) == "__errno_location";
}

bool reads_errno(tree function) {
    return is_one_of(text_of(DECL_NAME(function)), {"perror", "warn", "err"});
}

tree hidden_state_of(tree function) {
    const std::string_view name = text_of(DECL_NAME(function));
    if (DECL_CLASS_SCOPE_P(function))
        return NULL_TREE;
    if (is_one_of(name, {"printf", "vprintf", "puts", "putchar", "__printf_chk"}))
        return get_identifier("stdout");
    if (is_one_of(name, {"scanf", "getchar"}))
        return get_identifier("stdin");
    if (is_one_of(name, {"rand", "srand", "random", "srandom"}) || has_one_of(name, {"rand48"}))
        return get_identifier("rand");
    if (is_one_of(name, {"getenv", "setenv", "unsetenv", "putenv"}))
        return get_identifier("environ");
    const bool has_buffer = is_one_of(
        name, {"strtok", "localtime", "gmtime", "ctime", "asctime", "readdir", "inet_ntoa", "getpwent"});
    return has_buffer ? DECL_NAME(function) : NULL_TREE;
}

tree standard_stream_of(tree variable) {
    const std::string_view name = DECL_IN_SYSTEM_HEADER(variable) ? text_of(DECL_NAME(variable)) : "";
    if (is_one_of(name, {"stdout", "cout"}))
        return get_identifier("stdout");
    return is_one_of(name, {"stdin", "cin"}) ? get_identifier("stdin") : variable;
}

bool is_for_diagnostics(tree declaration) {
    return DECL_IN_SYSTEM_HEADER(declaration) &&
           is_one_of(text_of(DECL_NAME(declaration)), {"stderr", "cerr", "clog"});
}
