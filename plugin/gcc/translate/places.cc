// Works out where a memory reference is, and what is known of it.
//
//   p->rows[i].flag   =>   base: offset p, i * 24   bytes: 16   bit: 3   bit_count: 1
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/check/variables.h"
#include "plugin/gcc/translate/body.h"

namespace {

void advance_bits(Place &place, uint64_t bits) {
    place.bytes += (place.bit + bits) / 8;
    place.bit = (place.bit + bits) % 8;
}

void advance(Body &body, Place &place, ir_value *count, ir_value *scale) {
    if (count->opcode == IR_CONSTANT && scale->opcode == IR_CONSTANT) {
        place.bytes += count->bits[0] * scale->bits[0];
        return;
    }
    bool is_unscaled = scale->opcode == IR_CONSTANT && scale->bits[0] == 1;
    place.base = body.binary(IR_OFFSET, place.base, is_unscaled ? count : body.binary(IR_MUL, count, scale));
}

ir_value *constant_size(Body &body, tree size) {
    if (size && TREE_CODE(size) == INTEGER_CST)
        return body.constant(IR_I64, wi::to_widest(size).to_uhwi());
    body.refuse("an object of unknown layout");
    return body.undefined(IR_I64);
}

// A member that follows one of variable size has its offset as an operand, in units of its alignment.
void select_member(Body &body, Place &place, tree reference) {
    tree field = TREE_OPERAND(reference, 1);
    if (tree units = TREE_OPERAND(reference, 2))
        advance(body, place, size_of_operand(body, units),
                body.constant(IR_I64, DECL_OFFSET_ALIGN(field) / 8));
    else
        advance(body, place, constant_size(body, DECL_FIELD_OFFSET(field)), body.constant(IR_I64, 1));
    advance_bits(place, tree_to_uhwi(DECL_FIELD_BIT_OFFSET(field)));
}

// Likewise, an element of variable size has that size as an operand.
void select_element(Body &body, Place &place, tree reference) {
    tree element = TREE_TYPE(TREE_TYPE(TREE_OPERAND(reference, 0)));
    tree units = TREE_OPERAND(reference, 3);
    ir_value *size = units
                         ? body.with_constant(IR_MUL, size_of_operand(body, units), TYPE_ALIGN_UNIT(element))
                         : constant_size(body, TYPE_SIZE_UNIT(element));
    tree index = TREE_OPERAND(reference, 1);
    ir_value *position =
        TREE_CODE(index) == INTEGER_CST ? constant_size(body, index) : size_of_operand(body, index);
    tree first = array_ref_low_bound(reference);
    if (!integer_zerop(first))
        position = body.binary(IR_SUB, position, constant_size(body, first));
    advance(body, place, position, size);
}

void select_component(Body &body, Place &place, tree reference) {
    switch (TREE_CODE(reference)) {
    case COMPONENT_REF:
        return select_member(body, place, reference);
    case ARRAY_REF:
    case ARRAY_RANGE_REF:
        return select_element(body, place, reference);
    case BIT_FIELD_REF:
        return advance_bits(place, tree_to_uhwi(TREE_OPERAND(reference, 2)));
    case IMAGPART_EXPR:
        return advance_bits(place, tree_to_uhwi(TYPE_SIZE(TREE_TYPE(reference))));
    default: // a real part or a view starts where the whole does
        return;
    }
}

bool is_value(tree operand) {
    return TREE_CODE(operand) == SSA_NAME || TREE_CODE(operand) == ADDR_EXPR ||
           (CONSTANT_CLASS_P(operand) && TREE_CODE(operand) != STRING_CST);
}

// Fills in only where the reference starts.
Place locate(Body &body, tree reference) {
    Place place;
    if (handled_component_p(reference)) {
        place = locate(body, TREE_OPERAND(reference, 0));
        select_component(body, place, reference);
    } else if (TREE_CODE(reference) == MEM_REF) {
        place.base = body.reinterpret(scalar_of(body, TREE_OPERAND(reference, 0)), IR_PTR);
        place.bytes = TREE_INT_CST_LOW(TREE_OPERAND(reference, 1));
    } else if (is_value(reference)) {
        place = temporary_place(body, TREE_TYPE(reference));
        store(body, place, TREE_TYPE(reference), values_of(body, reference));
    } else {
        place.base = address_of_object(body, reference);
    }
    if (!ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(reference))))
        body.refuse("an access relative to a segment register");
    return place;
}

tree size_in_bits(tree reference) {
    if (TREE_CODE(reference) == BIT_FIELD_REF)
        return TREE_OPERAND(reference, 1);
    if (TREE_CODE(reference) == COMPONENT_REF)
        return DECL_SIZE(TREE_OPERAND(reference, 1));
    return TYPE_SIZE(TREE_TYPE(reference));
}

bool may_pun(tree reference) {
    for (; handled_component_p(reference); reference = TREE_OPERAND(reference, 0)) {
        if (TREE_CODE(reference) == VIEW_CONVERT_EXPR || TREE_CODE(reference) == BIT_FIELD_REF ||
            TREE_CODE(TREE_TYPE(TREE_OPERAND(reference, 0))) == UNION_TYPE)
            return true;
    }
    return is_value(reference);
}

// Such as a variable that a C block uses in place. GCC gives it the set of the whole frame.
bool is_unaddressed_member(tree reference) {
    if (TREE_CODE(reference) != COMPONENT_REF)
        return false;
    tree field = TREE_OPERAND(reference, 1);
    return DECL_NONADDRESSABLE_P(field) && !DECL_BIT_FIELD_TYPE(field);
}

bool is_captured_scalar(tree reference) {
    return is_unaddressed_member(reference) && frame_field(reference) &&
           scalar_type(TREE_TYPE(reference)) != IR_VOID;
}

ir_alias alias_class(tree reference) {
    const ir_alias of_type = alias_class_of(TREE_TYPE(reference));
    if (!flag_strict_aliasing || of_type == IR_ALIAS_ANY || may_pun(reference))
        return IR_ALIAS_ANY;
    // The sets differ where GCC has turned a copy of something else into a scalar access.
    alias_set_type set = get_alias_set(reference);
    bool is_own_set = set == get_alias_set(TREE_TYPE(reference)) || is_unaddressed_member(reference);
    return set != 0 && is_own_set ? of_type : IR_ALIAS_ANY;
}

} // namespace

Place Place::after(uint64_t distance) const {
    Place next = *this;
    next.bytes += distance;
    next.misalignment = (misalignment + distance) % alignment;
    return next;
}

uint32_t Place::known_alignment() const {
    return misalignment ? least_bit_hwi(misalignment) : alignment;
}

Place place_of(Body &body, tree reference) {
    if (TREE_CODE(reference) == WITH_SIZE_EXPR)
        reference = TREE_OPERAND(reference, 0);
    Place place = locate(body, reference);
    tree bits = size_in_bits(reference);
    place.bit_count = tree_fits_uhwi_p(bits) ? tree_to_uhwi(bits) : 0;

    unsigned alignment = 0;
    unsigned HOST_WIDE_INT misalignment = 0;
    get_object_alignment_1(reference, &alignment, &misalignment);
    place.alignment = std::max(alignment / 8, 1U);
    place.misalignment = misalignment / 8;
    place.flags = TREE_THIS_VOLATILE(reference) ? IR_VOLATILE : 0;
    place.flags |= is_captured_scalar(reference) ? IR_CAPTURED : 0;
    place.alias = alias_class(reference);
    place.is_big_endian = reverse_storage_order_for_component_p(reference);
    return place;
}

Place place_at(ir_value *address, tree type) {
    Place place;
    place.base = address;
    place.bit_count = tree_fits_uhwi_p(TYPE_SIZE(type)) ? tree_to_uhwi(TYPE_SIZE(type)) : 0;
    place.alignment = std::max(TYPE_ALIGN_UNIT(TYPE_MAIN_VARIANT(type)), 1U);
    return place;
}

Place temporary_place(Body &body, tree type) {
    Place place = place_at(nullptr, type);
    if (int_size_in_bytes(type) < 0)
        body.refuse("a temporary of variable size");
    place.base = ir_add_slot(body.function, std::max<uint64_t>(place.bit_count / 8, 1), place.alignment);
    return place;
}

ir_value *address_of(Body &body, tree reference) {
    return locate(body, reference).address(body);
}
