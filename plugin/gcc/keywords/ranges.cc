// The built-ins that find out how a loop can go over a C++ range or a pair of iterators. range_code.cc writes
// the code that uses them.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/operators.h"

namespace {

tree find_member(tree type, const char *name) {
    return CLASS_TYPE_P(type) ? lookup_member(complete_type(type), get_identifier(name), 2, false, tf_none)
                              : NULL_TREE;
}

// range.name() if the class has both `begin` and `end`, else name(range).
tree call_for_range(tree range, const char *name) {
    if (find_member(TREE_TYPE(range), "begin") && find_member(TREE_TYPE(range), "end"))
        return cxx_method_call(range, name);
    vec<tree, va_gc> *arguments = nullptr;
    vec_alloc(arguments, 1);
    arguments->quick_push(range);
    tree function = perform_koenig_lookup(get_identifier(name), arguments, tf_none).get_value();
    return identifier_p(function) ? error_mark_node
                                  : finish_call_expr(function, &arguments, false, true, tf_none);
}

bool is_array(tree range) {
    return TREE_CODE(TREE_TYPE(range)) == ARRAY_TYPE;
}

tree begin_of(tree range) {
    return is_array(range) ? decay_conversion(range, tf_none) : call_for_range(range, "begin");
}

tree end_of(tree range) {
    if (!is_array(range))
        return call_for_range(range, "end");
    tree begin = begin_of(range);
    return build2(POINTER_PLUS_EXPR, TREE_TYPE(begin), begin,
                  TYPE_SIZE_UNIT(complete_type(TREE_TYPE(range))));
}

tree resolve_limit(const BuiltinCall &call, tree (*limit_of)(tree range)) {
    if (kind_of(call[0]) == RANGE_IS_REFUSED)
        return build_zero_cst(build_pointer_type(char_type_node));
    if (!is_parsing_template())
        return limit_of(call[1]);
    return cxx_result(cxx_trial([&] { return limit_of(cxx_lvalue_of(TREE_TYPE(call[1]))); }));
}

bool derives_from(tree type, const char *name) {
    bool derives = is_standard_class(type, name);
    tree bases = CLASS_TYPE_P(type) ? TYPE_BINFO(complete_type(type)) : NULL_TREE;
    for (unsigned index = 0; bases && index < BINFO_N_BASE_BINFOS(bases); index++)
        derives |= derives_from(BINFO_TYPE(BINFO_BASE_BINFO(bases, index)), name);
    return derives;
}

enum class Category { untagged, input, forward, random_access };

// What an iterator says of itself.
Category category_of(tree iterator) {
    for (const char *name : {"iterator_concept", "iterator_category"}) {
        tree tag = find_member(iterator, name);
        if (!tag || TREE_CODE(tag) != TYPE_DECL)
            continue;
        if (derives_from(TREE_TYPE(tag), "random_access_iterator_tag"))
            return Category::random_access;
        return derives_from(TREE_TYPE(tag), "forward_iterator_tag") ? Category::forward : Category::input;
    }
    return Category::untagged;
}

// A wrapper may declare a `+` that compiles only around other iterators, so a tag goes first. But one whose
// `*` gives a value may have had to call itself an input iterator.
bool has_random_access(location_t location, tree iterator) {
    if (!CLASS_TYPE_P(iterator))
        return true;
    return category_of(iterator) != Category::forward && !error_operand_p(cxx_trial([&] {
               return cxx_binary(location, PLUS_EXPR,
                                 cxx_lvalue_of(cp_build_qualified_type(iterator, TYPE_QUAL_CONST)),
                                 build_one_cst(long_integer_type_node));
           }));
}

bool has_operator(location_t location, tree_code code, tree left, tree right) {
    return !error_operand_p(
        cxx_trial([&] { return cxx_binary(location, code, cxx_lvalue_of(left), cxx_lvalue_of(right)); }));
}

// Whether a copy of the iterator may lose its element when the original moves on.
bool is_single_pass(tree iterator) {
    for (tree field = TYPE_FIELDS(iterator); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && is_standard_class(TREE_TYPE(field), "coroutine_handle"))
            return true;
    return category_of(iterator) == Category::input || !cxx_is_copyable(iterator);
}

// Stored iterators leave the work of `*` to the iterations. Stored values are right even for a generator, but
// only if the loop cannot tell them from the elements.
unsigned what_to_store(location_t location, tree iterator, unsigned binding) {
    tree element = cxx_trial([&] { return cxx_dereference(location, cxx_lvalue_of(iterator)); });
    if (error_operand_p(element)) {
        error_at(location, "the iterator %qT of this range has no %<*%>", iterator);
        return RANGE_IS_REFUSED;
    }
    const bool is_transient = is_single_pass(iterator);
    if (!is_transient && (category_of(iterator) != Category::untagged || is_array(element)))
        return RANGE_OF_ITERATORS;
    const bool is_scalar = SCALAR_TYPE_P(TREE_TYPE(element));
    const bool is_copied = !(binding & ELEMENT_IS_REFERENCE) && (is_scalar || binding & ELEMENT_IS_AUTO);
    const bool is_only_read = binding & ELEMENT_IS_CONST || CP_TYPE_CONST_P(TREE_TYPE(element));
    if (!real_lvalue_p(element) || is_copied)
        return RANGE_OF_VALUES;
    if (!is_transient)
        return RANGE_OF_ITERATORS;
    if (is_only_read && cxx_is_copyable(TREE_TYPE(element)))
        return RANGE_OF_VALUES;
    error_at(location, "this range can be read only once, so a parallel loop has to copy its elements; "
                       "declare the element as %<auto%> or %<const auto &%>");
    return RANGE_IS_REFUSED;
}

// 0 if the host has to store something for each element.
unsigned kind_without_store(location_t location, tree first, tree last) {
    const bool can_add = has_random_access(location, TYPE_MAIN_VARIANT(first));
    if (can_add && has_operator(location, MINUS_EXPR, last, first))
        return RANGE_IS_INDEXED;
    if (has_operator(location, NE_EXPR, first, last))
        return can_add * RANGE_IS_COUNTED;
    error_at(location, "an iterator of type %qT cannot be compared with an end of type %qT",
             TYPE_MAIN_VARIANT(first), TYPE_MAIN_VARIANT(last));
    return RANGE_IS_REFUSED;
}

unsigned kind_of_range(location_t location, tree type, unsigned binding) {
    if (TREE_CODE(type) == ARRAY_TYPE) {
        if (TYPE_SIZE_UNIT(complete_type(type)))
            return RANGE_IS_INDEXED;
        error_at(location, "the size of this array is not known");
        return RANGE_IS_REFUSED;
    }
    tree first = cxx_trial([&] { return begin_of(cxx_lvalue_of(type)); });
    tree last = cxx_trial([&] { return end_of(cxx_lvalue_of(type)); });
    if (error_operand_p(first) || error_operand_p(last)) {
        error_at(location, "%qT is not a range: it needs a %<begin%> and an %<end%>", type);
        return RANGE_IS_REFUSED;
    }
    tree iterator = TYPE_MAIN_VARIANT(TREE_TYPE(first));
    const unsigned kind = kind_without_store(location, iterator, TYPE_MAIN_VARIANT(TREE_TYPE(last)));
    return kind ? kind : what_to_store(location, iterator, binding);
}

} // namespace

tree resolve_range_kind(const BuiltinCall &call) {
    if (error_operand_p(call[0]))
        return tag_of_kind(RANGE_IS_REFUSED);
    return tag_of_kind(kind_of_range(call.location, TREE_TYPE(call[0]), call.literal(1)));
}

tree resolve_iterator_kind(const BuiltinCall &call) {
    if (error_operand_p(call[0]) || error_operand_p(call[1]))
        return tag_of_kind(RANGE_IS_REFUSED);
    tree iterator = TYPE_MAIN_VARIANT(TREE_TYPE(call[0]));
    if (!CLASS_TYPE_P(iterator))
        return tag_of_kind(error_operand_p(resolve_counter(call)) ? RANGE_IS_REFUSED : RANGE_IS_INDEXED);
    const unsigned kind = kind_without_store(call.location, iterator, TREE_TYPE(call[1]));
    if (kind || !is_single_pass(iterator))
        return tag_of_kind(kind ? kind : RANGE_OF_ITERATORS);
    error_at(call.location,
             "%qT is an input iterator, which the iterations cannot each have a copy of; "
             "write %<(auto element : range)%>",
             iterator);
    return tag_of_kind(RANGE_IS_REFUSED);
}

bool check_iterator(location_t location, tree type) {
    if (has_random_access(location, type) && has_operator(location, MINUS_EXPR, type, type))
        return true;
    error_at(location,
             "the counter of type %qT has no random access, so its test must be %<!=%>, and its "
             "step %<++%> alone",
             type);
    return false;
}

tree resolve_begin(const BuiltinCall &call) {
    return resolve_limit(call, begin_of);
}

tree resolve_end(const BuiltinCall &call) {
    return resolve_limit(call, end_of);
}

tree resolve_bound(const BuiltinCall &call) {
    if (CLASS_TYPE_P(TREE_TYPE(call[0])))
        return cxx_result(call[1]);
    const auto add_zero = [&](tree bound) {
        return cxx_binary(call.location, PLUS_EXPR, bound, integer_zero_node);
    };
    tree sum = is_parsing_template() ? cxx_trial([&] { return add_zero(cxx_lvalue_of(TREE_TYPE(call[1]))); })
                                     : add_zero(call[1]);
    if (error_operand_p(sum))
        error_at(call.location, "a counter of type %qT cannot count to a bound of type %qT",
                 TYPE_MAIN_VARIANT(TREE_TYPE(call[0])), TYPE_MAIN_VARIANT(TREE_TYPE(call[1])));
    return cxx_result(sum);
}

tree resolve_check_range(const BuiltinCall &call) {
    if (!real_lvalue_p(call[0]))
        error_at(call.location,
                 "this temporary range would end before the asynchronous loop does; give it a name");
    return void_node;
}
