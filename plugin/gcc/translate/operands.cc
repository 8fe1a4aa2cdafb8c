// Reads and writes the operands of statements: SSA names, constants, and whatever is in memory.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

ir_value *scalar_constant(Body &body, tree constant) {
    ir_type type = type_of_elements(body, TREE_TYPE(constant));
    uint64_t halves[2] = {0, 0};
    if (TREE_CODE(constant) == INTEGER_CST) {
        halves[0] = wi::to_widest(constant).elt(0);
        halves[1] = wi::to_widest(constant).elt(1);
    } else if (!native_encode_expr(constant, reinterpret_cast<unsigned char *>(halves), sizeof halves)) {
        body.refuse("a constant of this kind");
    }
    return ir_wide_constant(body.function, type, halves[0], halves[1]);
}

Values vector_constant(Body &body, tree constant) {
    Values values;
    for (unsigned i = 0; i < element_count(TREE_TYPE(constant)); i++)
        values.push_back(scalar_constant(body, VECTOR_CST_ELT(constant, i)));
    return values;
}

// The parts are elements or shorter vectors, and those left out are zero.
Values constructed_vector(Body &body, tree constructor) {
    tree type = TREE_TYPE(constructor);
    Values values;
    for (unsigned i = 0; i < CONSTRUCTOR_NELTS(constructor); i++) {
        Values part = values_of(body, CONSTRUCTOR_ELT(constructor, i)->value);
        values.insert(values.end(), part.begin(), part.end());
    }
    values.resize(element_count(type), body.constant(type_of_elements(body, type), 0));
    return values;
}

bool is_in_registers(tree operand) {
    return TREE_CODE(operand) == SSA_NAME || (CONSTANT_CLASS_P(operand) && TREE_CODE(operand) != STRING_CST);
}

// Where a piece of a value, or a view of it, starts.
uint64_t first_bit(tree piece) {
    if (TREE_CODE(piece) == BIT_FIELD_REF)
        return tree_to_uhwi(TREE_OPERAND(piece, 2));
    return TREE_CODE(piece) == IMAGPART_EXPR ? tree_to_uhwi(TYPE_SIZE(TREE_TYPE(piece))) : 0;
}

// The elements that a piece of a value in registers is made of, or none if it cuts across elements.
Values whole_elements(Body &body, tree piece) {
    tree whole = TREE_OPERAND(piece, 0);
    tree element = element_type(TREE_TYPE(piece));
    uint64_t bits = tree_to_uhwi(TYPE_SIZE(element_type(TREE_TYPE(whole))));
    uint64_t count = element_count(TREE_TYPE(piece));
    bool is_narrow =
        TREE_CODE(piece) == BIT_FIELD_REF && tree_to_uhwi(TREE_OPERAND(piece, 1)) != bits * count;
    if (is_narrow || tree_to_uhwi(TYPE_SIZE(element)) != bits || first_bit(piece) % bits != 0)
        return {};
    Values all = values_of(body, whole);
    uint64_t first = first_bit(piece) / bits;
    if (first + count > all.size())
        return {};
    Values values;
    for (uint64_t i = first; i < first + count; i++)
        values.push_back(normalise(body, body.reinterpret(all[i], type_of_elements(body, element)), element));
    return values;
}

Values read_reference(Body &body, tree reference) {
    if (handled_component_p(reference) && is_in_registers(TREE_OPERAND(reference, 0))) {
        Values values = whole_elements(body, reference);
        if (!values.empty())
            return values;
    }
    tree folded = optimize ? fold_const_aggregate_ref(reference) : NULL_TREE;
    if (folded && (TREE_CODE(folded) == INTEGER_CST || TREE_CODE(folded) == REAL_CST) &&
        useless_type_conversion_p(TREE_TYPE(reference), TREE_TYPE(folded)))
        return {scalar_constant(body, folded)};
    return load(body, place_of(body, reference), TREE_TYPE(reference));
}

} // namespace

ir_type type_of_elements(Body &body, tree type) {
    tree element = element_type(type);
    ir_type result = is_half(element) ? IR_I16 : scalar_type(element);
    if (result != IR_VOID)
        return result;
    body.refuse(SCALAR_FLOAT_TYPE_P(element)
                    ? "a floating-point type other than _Float16, float, double and long double"
                    : "a value of this type");
    return IR_I8;
}

Values undefined_values(Body &body, tree type) {
    return Values(element_count(type), body.undefined(type_of_elements(body, type)));
}

Values values_of(Body &body, tree operand) {
    switch (TREE_CODE(operand)) {
    case SSA_NAME: {
        const Values &known = body.ssa_names[SSA_NAME_VERSION(operand)];
        return known.empty() ? undefined_values(body, TREE_TYPE(operand)) : known;
    }
    case INTEGER_CST:
    case REAL_CST:
        return {scalar_constant(body, operand)};
    case COMPLEX_CST:
        return {scalar_constant(body, TREE_REALPART(operand)), scalar_constant(body, TREE_IMAGPART(operand))};
    case VECTOR_CST:
        return vector_constant(body, operand);
    case CONSTRUCTOR:
        return constructed_vector(body, operand);
    case ADDR_EXPR:
        return {address_of(body, TREE_OPERAND(operand, 0))};
    case OBJ_TYPE_REF:
        return values_of(body, OBJ_TYPE_REF_EXPR(operand));
    default:
        return read_reference(body, operand);
    }
}

ir_value *scalar_of(Body &body, tree operand) {
    return values_of(body, operand).front();
}

ir_value *size_of_operand(Body &body, tree operand) {
    return resize(body, scalar_of(body, operand), IR_I64, is_signed_integer(TREE_TYPE(operand)));
}

void assign(Body &body, tree destination, Values values) {
    tree type = TREE_TYPE(destination);
    if (values.size() != element_count(type))
        return body.refuse("an assignment between these types");
    for (ir_value *&value : values)
        value = body.reinterpret(value, type_of_elements(body, type));
    if (TREE_CODE(destination) == SSA_NAME)
        body.ssa_names[SSA_NAME_VERSION(destination)] = std::move(values);
    else
        store(body, place_of(body, destination), type, values);
}
