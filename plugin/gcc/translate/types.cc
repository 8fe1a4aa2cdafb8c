// Maps GCC's types to the IR's. An aggregate's classes come from asking GCC where it would return one, so
// they cannot differ from the host's.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/types.h"

// clang-format off
#include "rtl.h"
#include "explow.h"
// clang-format on

namespace {

ir_type real_type(const_tree type) {
    switch (TYPE_MODE(type)) {
    case E_SFmode:
        return IR_F32;
    case E_DFmode:
        return IR_F64;
    case E_XFmode:
        return IR_F80;
    default:
        return IR_VOID;
    }
}

// Fills in the eightbytes that a register holds, from `offset` on.
void classify_register(std::string &classes, const_rtx holder, size_t offset) {
    bool is_sse = SSE_REGNO_P(REGNO(holder));
    size_t first = offset / 8;
    size_t end = (offset + GET_MODE_SIZE(GET_MODE(holder)).to_constant() + 7) / 8;
    for (size_t i = first; i < std::min(end, classes.size()); i++)
        classes[i] = !is_sse ? 'I' : i == first ? 'S' : 'U';
}

std::string classes_of(tree type, uint64_t size) {
    if (aggregate_value_p(type, NULL_TREE))
        return "M";
    if (size == 0 || TYPE_EMPTY_P(type))
        return "";
    int warned_of_abi = std::exchange(warn_psabi, 0);
    rtx location = hard_function_value(type, NULL_TREE, NULL_TREE, 0);
    warn_psabi = warned_of_abi;
    if (REG_P(location) && STACK_REGNO_P(REGNO(location)))
        return COMPLEX_MODE_P(GET_MODE(location)) ? "C" : "X";

    std::string classes(size > 8 ? 2 : 1, 'N');
    if (REG_P(location)) {
        classify_register(classes, location, 0);
        return classes;
    }
    for (int i = 0; i < XVECLEN(location, 0); i++) {
        rtx part = XVECEXP(location, 0, i);
        classify_register(classes, XEXP(part, 0), INTVAL(XEXP(part, 1)));
    }
    return classes;
}

} // namespace

ir_type scalar_type(const_tree type) {
    if (POINTER_TYPE_P(type) || TREE_CODE(type) == NULLPTR_TYPE)
        return IR_PTR;
    if (INTEGRAL_TYPE_P(type) || TREE_CODE(type) == OFFSET_TYPE)
        return ir_integer_type(int_size_in_bytes(type));
    return SCALAR_FLOAT_TYPE_P(type) ? real_type(type) : IR_VOID;
}

// GCC 11 has no such mode to name.
bool is_half(const_tree type) {
    return SCALAR_FLOAT_TYPE_P(type) && REAL_MODE_FORMAT(TYPE_MODE(type)) == &ieee_half_format;
}

ir_alias alias_class_of(const_tree type) {
    static const std::map<ir_type, ir_alias> classes = {
        {IR_I16, IR_ALIAS_SHORT}, {IR_I32, IR_ALIAS_INT},    {IR_I64, IR_ALIAS_LONG},
        {IR_F32, IR_ALIAS_FLOAT}, {IR_F64, IR_ALIAS_DOUBLE}, {IR_PTR, IR_ALIAS_POINTER},
    };
    const auto found = classes.find(scalar_type(type));
    return found == classes.end() ? IR_ALIAS_ANY : found->second;
}

bool is_signed_integer(const_tree type) {
    return (INTEGRAL_TYPE_P(type) || TREE_CODE(type) == OFFSET_TYPE) && !TYPE_UNSIGNED(type);
}

tree element_type(tree type) {
    return TREE_CODE(type) == COMPLEX_TYPE || VECTOR_TYPE_P(type) ? TREE_TYPE(type) : type;
}

unsigned element_count(const_tree type) {
    if (VECTOR_TYPE_P(type))
        return TYPE_VECTOR_SUBPARTS(type).to_constant();
    return TREE_CODE(type) == COMPLEX_TYPE ? 2 : 1;
}

std::string Passing::item() const {
    if (is_aggregate)
        return "{" + std::to_string(size) + "," + std::to_string(alignment) + "," + classes + "}";
    // In the order of ir_type.
    const char *letters = is_signed ? "v?bhilqfdep" : "v?BHilqfdep";
    return std::string(1, letters[type]);
}

Passing passing_of_result(tree type) {
    Passing passing;
    passing.type = scalar_type(type);
    passing.is_signed = is_signed_integer(type);
    if (VOID_TYPE_P(type))
        return passing;
    passing.size = std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 0);
    passing.alignment = std::max(TYPE_ALIGN_UNIT(TYPE_MAIN_VARIANT(type)), 1U);
    if (passing.type != IR_VOID)
        return passing;
    passing.type = IR_PTR;
    passing.is_aggregate = true;
    passing.classes = classes_of(type, passing.size);
    if (passing.classes.empty())
        passing.size = 0;
    return passing;
}

Passing passing_of_argument(tree type) {
    if (!TREE_ADDRESSABLE(type) && int_size_in_bytes(type) >= 0)
        return passing_of_result(type);
    Passing passing = passing_of_result(ptr_type_node);
    passing.is_by_reference = true;
    return passing;
}

std::vector<tree> prototype_of(tree function_type) {
    std::vector<tree> types;
    for (tree item = TYPE_ARG_TYPES(function_type); item && !VOID_TYPE_P(TREE_VALUE(item));
         item = TREE_CHAIN(item))
        types.push_back(TREE_VALUE(item));
    return types;
}

std::vector<tree> passed_types(tree function) {
    std::vector<tree> prototype = prototype_of(TREE_TYPE(function));
    std::vector<tree> types;
    for (tree parameter = DECL_ARGUMENTS(function); parameter; parameter = DECL_CHAIN(parameter)) {
        tree own = TREE_TYPE(parameter);
        tree passed = types.size() < prototype.size() ? prototype[types.size()] : DECL_ARG_TYPE(parameter);
        bool are_scalars = passed && scalar_type(passed) != IR_VOID && scalar_type(own) != IR_VOID;
        types.push_back(are_scalars ? passed : own);
    }
    return types;
}
