// The built-ins that find out how a variable of some type is reduced. reduction_code.cc writes the code that
// uses them.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "libofl/abi/abi.h"
#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/operators.h"

namespace {

struct OperatorRow {
    tree_code code;
    const char *needed; // of a class
};

// By offload_operator.
constexpr OperatorRow operator_rows[] = {
    {PLUS_EXPR, "'+=' or '+'"},
    {MULT_EXPR, "'*=' or '*'"},
    {BIT_AND_EXPR, "'&=' or '&'"},
    {BIT_IOR_EXPR, "'|=' or '|'"},
    {BIT_XOR_EXPR, "'^=' or '^'"},
    {LT_EXPR, "'<'"},
    {LT_EXPR, "'<'"},
    {TRUTH_ANDIF_EXPR, "'&&'"},
    {TRUTH_ORIF_EXPR, "'||'"},
};

bool is_extreme(offload_operator operation) {
    return operation == OFFLOAD_MIN || operation == OFFLOAD_MAX;
}

bool is_logical(offload_operator operation) {
    return operation == OFFLOAD_LOGICAL_AND || operation == OFFLOAD_LOGICAL_OR;
}

offload_type basic_type(tree type) {
    if (TREE_CODE(type) == BOOLEAN_TYPE)
        return OFFLOAD_BOOL;
    if (SCALAR_FLOAT_TYPE_P(type) && TYPE_MODE(type) == TYPE_MODE(float_type_node))
        return OFFLOAD_F32;
    if (SCALAR_FLOAT_TYPE_P(type) && TYPE_MODE(type) == TYPE_MODE(double_type_node))
        return OFFLOAD_F64;
    if (!INTEGRAL_TYPE_P(type) || TYPE_PRECISION(type) > 64)
        return OFFLOAD_OTHER;
    return static_cast<offload_type>(OFFLOAD_I8 + 2 * exact_log2(int_size_in_bytes(type)) +
                                     TYPE_UNSIGNED(type));
}

tree first_template_argument(tree type) {
    return TREE_VEC_ELT(CLASSTYPE_TI_ARGS(TYPE_MAIN_VARIANT(type)), 0);
}

bool has_part(tree type, bool (*is_wanted)(tree scalar)) {
    type = strip_array_types(type);
    if (!RECORD_OR_UNION_TYPE_P(type))
        return is_wanted(type);
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && has_part(TREE_TYPE(field), is_wanted))
            return true;
    return false;
}

// A std::pair or a vector with a copy constructor of its own is not trivially copyable. But with nothing to
// destroy and no pointer to itself, it does not mind where its bytes are.
bool moves_as_bytes(tree type) {
    type = strip_array_types(type);
    if (!lang_GNU_CXX() || !CLASS_TYPE_P(type))
        return true;
    return !TYPE_HAS_NONTRIVIAL_DESTRUCTOR(type) &&
           (!TYPE_HAS_COMPLEX_COPY_CTOR(type) ||
            !has_part(type, [](tree part) -> bool { return POINTER_TYPE_P(part); }));
}

// What a class owns elsewhere cannot be seen.
bool may_round(tree type) {
    return has_part(type, [](tree part) -> bool { return FLOAT_TYPE_P(part); }) ||
           (!moves_as_bytes(type) && !is_standard_class(type, "basic_string"));
}

// `into = into op from`, by whichever operators the class has.
tree combine(location_t location, offload_operator operation, tree into, tree from) {
    const tree_code code = operator_rows[operation].code;
    tree in_place = is_logical(operation) ? error_mark_node : cxx_assignment(location, into, code, from);
    return error_operand_p(in_place) ? cxx_assignment(location, into, NOP_EXPR,
                                                      cxx_binary(location, code, unshare_expr(into), from))
                                     : in_place;
}

class Description {
public:
    // (offload_operator, VariableUses, &variable)
    explicit Description(const BuiltinCall &call)
        : location_(call.location), operation_(static_cast<offload_operator>(call.literal(0))),
          uses_(call.literal(1)) {
        if (error_operand_p(call[2]))
            return;
        type_ = TREE_TYPE(TREE_TYPE(call[2]));
        if (lang_GNU_CXX())
            complete_type(type_);
        is_vector_ = is_split(type_, "vector") || is_split(type_, "valarray");
        element_ = is_vector_ ? first_template_argument(type_) : type_;
        bool is_constant = TYPE_READONLY(element_) || TYPE_READONLY(type_);
        for (; tree inner = part_of(element_); element_ = inner)
            is_constant |= TYPE_READONLY(inner);
        element_ = TYPE_MAIN_VARIANT(element_);
        if (lang_GNU_CXX())
            complete_type(element_);
        objection_ = is_constant ? "cannot reduce into a constant" : find_objection();
        if (objection_.empty())
            kind_ = find_kind();
    }

    unsigned kind() const { return kind_; }

    tree element() const {
        if (kind_ == KIND_IS_REFUSED)
            return char_type_node;
        return TREE_CODE(element_) == ENUMERAL_TYPE
                   ? lang_hooks.types.type_for_mode(TYPE_MODE(element_), TYPE_UNSIGNED(element_))
                   : element_;
    }

    uint32_t word() const {
        if (kind_ == KIND_IS_REFUSED)
            return 0;
        const bool is_ordered = RECORD_OR_UNION_TYPE_P(element_) && !is_standard_class(element_, "complex");
        const bool is_inexact =
            (operation_ == OFFLOAD_ADD || operation_ == OFFLOAD_MULTIPLY) && may_round(element_);
        return OFFLOAD_REDUCE | operation_ << 8 | basic_type(element_) << 16 |
               (kind_ != COPY_IS_SCALAR) * OFFLOAD_IS_OBJECT | !!(kind_ & COPY_IS_BOXED) * OFFLOAD_IS_BOXED |
               is_ordered * OFFLOAD_IS_ORDERED | is_inexact * OFFLOAD_IS_INEXACT;
    }

    void report() const {
        if (!objection_.empty())
            error_at(location_, objection_.c_str(), blames_whole_ ? type_ : element_,
                     operator_rows[operation_].needed);
    }

private:
    // A container has a `<` of its own, which is meant if the body assigns to all of it.
    bool is_split(tree type, const char *container) const {
        return is_standard_class(type, container) &&
               !(is_extreme(operation_) && uses_ & VARIABLE_IS_ASSIGNED);
    }

    tree part_of(tree type) const {
        if (TREE_CODE(type) == ARRAY_TYPE || VECTOR_TYPE_P(type))
            return TREE_TYPE(type);
        return is_split(type, "array") ? first_template_argument(type) : NULL_TREE;
    }

    bool compiles(const std::function<tree()> &build) const { return !error_operand_p(cxx_trial(build)); }

    const char *find_objection_to_class() const {
        if (!lang_GNU_CXX())
            return "cannot reduce a variable of type %qT; reduce each of its members";
        tree one = cxx_lvalue_of(element_);
        tree other = cxx_lvalue_of(element_);
        if (!compiles([&] {
                return is_extreme(operation_) ? cxx_binary(location_, LT_EXPR, one, other)
                                              : combine(location_, operation_, one, other);
            }))
            return "cannot reduce a variable of type %qT, which has no operator %s";
        if (!cxx_is_copyable(element_) ||
            !compiles([&] { return cxx_assignment(location_, one, NOP_EXPR, other); }))
            return "cannot reduce a variable of type %qT, which cannot be copied";
        if (operation_ == OFFLOAD_MULTIPLY &&
            !compiles([&] { return cxx_construction(location_, element_, integer_one_node); }))
            return "a product starts from %<T(1)%>, and %qT has no such constructor";
        if ((operation_ == OFFLOAD_ADD || operation_ == OFFLOAD_XOR) &&
            !compiles([&] { return cxx_construction(location_, element_, NULL_TREE); }))
            return "this reduction starts from %<T{}%>, and %qT has no such constructor";
        return "";
    }

    const char *find_objection_to_whole() const {
        if (!COMPLETE_TYPE_P(type_))
            return "cannot reduce a variable of type %qT, whose size is not known";
        if (lang_GNU_CXX() && TREE_CODE(TYPE_SIZE_UNIT(type_)) != INTEGER_CST)
            return "in C++, cannot reduce an array of variable length, such as %qT; use %<std::vector%>";
        if (is_vector_ && is_standard_class(type_, "vector") &&
            first_template_argument(type_) == boolean_type_node)
            return "cannot reduce %qT, whose elements have no addresses";
        return is_vector_ && uses_ & VARIABLE_IS_RESIZED
                   ? "%qT is reduced element by element, so the loop cannot change its size"
                   : "";
    }

    const char *find_objection() {
        blames_whole_ = *find_objection_to_whole();
        if (blames_whole_)
            return find_objection_to_whole();
        if (RECORD_OR_UNION_TYPE_P(element_))
            return find_objection_to_class();
        const bool is_real = INTEGRAL_TYPE_P(element_) || SCALAR_FLOAT_TYPE_P(element_);
        if (operation_ == OFFLOAD_ADD || operation_ == OFFLOAD_MULTIPLY)
            return is_real || TREE_CODE(element_) == COMPLEX_TYPE
                       ? ""
                       : "cannot reduce a variable of type %qT, which is no number or array";
        if (is_extreme(operation_))
            return is_real || POINTER_TYPE_P(element_)
                       ? ""
                       : "cannot reduce a variable of type %qT, which has no order";
        if (is_logical(operation_))
            return is_real ? "" : "a logical reduction needs a real number, not %qT";
        return INTEGRAL_TYPE_P(element_) ? "" : "a bitwise reduction needs an integer, not %qT";
    }

    unsigned find_kind() const {
        if (is_vector_)
            return COPY_IS_VECTOR;
        if (TREE_CODE(TYPE_SIZE_UNIT(type_)) != INTEGER_CST || !moves_as_bytes(type_))
            return COPY_IS_OWNER;
        const bool is_basic = TYPE_MAIN_VARIANT(type_) == element_ && basic_type(element_) != OFFLOAD_OTHER &&
                              !(is_logical(operation_) && SCALAR_FLOAT_TYPE_P(element_));
        return is_basic ? COPY_IS_SCALAR : COPY_IS_BYTES;
    }

    const location_t location_;
    const offload_operator operation_;
    const unsigned uses_;
    tree type_ = NULL_TREE;
    tree element_ = NULL_TREE;
    bool is_vector_ = false;
    std::string objection_; // a format, for a type and then the operator that a class lacks
    bool blames_whole_ = false;
    unsigned kind_ = KIND_IS_REFUSED;
};

} // namespace

tree resolve_reduction_kind(const BuiltinCall &call) {
    const Description description(call);
    description.report();
    return tag_of_kind(description.kind());
}

tree resolve_element_type(const BuiltinCall &call) {
    return build_zero_cst(build_pointer_type(Description(call).element()));
}

tree resolve_reduction(const BuiltinCall &call) {
    return build_int_cstu(unsigned_type_node, Description(call).word());
}

tree resolve_combine(const BuiltinCall &call) {
    return convert_to_void(
        combine(call.location, static_cast<offload_operator>(call.literal(0)), call[1], call[2]), ICV_CAST,
        tf_none);
}

tree resolve_is_nan(const BuiltinCall &call) {
    if (!SCALAR_FLOAT_TYPE_P(TREE_TYPE(TREE_TYPE(call[0]))))
        return integer_zero_node;
    tree value = save_expr(build_fold_indirect_ref(call[0]));
    return build2(UNORDERED_EXPR, integer_type_node, value, value);
}

tree resolve_is_member(const BuiltinCall &call) {
    tree name = call[0];
    while (TREE_CODE(name) != STRING_CST)
        name = TREE_OPERAND(name, 0);
    tree found = lookup_name(get_identifier(TREE_STRING_POINTER(name)));
    return tag_of_kind(found && TREE_CODE(found) == FIELD_DECL ? NAME_IS_MEMBER : NAME_IS_OTHER);
}
