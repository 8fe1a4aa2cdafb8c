// Gives each lane its own copy of the body's slots.
//
// Where a slot's address goes nowhere, the copies are interleaved element by element, so that lanes which use
// the same index make one vector access:
//
//   %slot + %offset   =>   %slots + lane * element + %offset * LANES
//
// Otherwise they lie one after another.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/escape.h"
#include "plugin/compiler/passes/optimise/copies.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/body.h"

enum { LARGEST_SPLIT_COPY = 128, LARGEST_ELEMENT = 8 };

// A copy would otherwise run lane by lane.
static void expand_copies(struct ir_function *body) {
    struct ir_value **origins = find_confined_pointers(body);
    ir_value_list long_copies = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, body) {
        if (value->opcode != IR_COPY && value->opcode != IR_FILL)
            continue;
        const struct ir_value *bytes = value->operands[2];
        if (bytes->opcode == IR_CONSTANT && bytes->bits[0] <= LARGEST_SPLIT_COPY)
            split_copy(value, NULL, NULL);
        else if (origins[value->operands[0]->id] || origins[value->operands[1]->id])
            LIST_PUSH(body->arena, long_copies, value);
    }
    for (uint32_t i = 0; i < long_copies.count; i++)
        expand_copy_as_loop(long_copies.items[i]);
    simplify(body);
}

static bool is_access(const struct ir_value *value) {
    return value->opcode == IR_LOAD || value->opcode == IR_STORE;
}

// By slot id: the size of the narrowest access, or 0 if the slot cannot be interleaved.
static uint32_t *choose_elements(struct ir_function *body, struct ir_value *const *origins) {
    uint32_t *elements = ARENA_NEW(body->arena, uint32_t, body->value_count);
    for (uint32_t i = 0; i < body->slots.count; i++)
        elements[body->slots.items[i]->id] = origins[body->slots.items[i]->id] ? LARGEST_ELEMENT : 0;
    IR_FOR_ALL_INSTRUCTIONS (value, body) {
        for (uint32_t i = 0; i < value->operand_count && (ir_has_effect(value) || is_access(value)); i++) {
            const struct ir_value *slot = origins[value->operands[i]->id];
            uint32_t size = is_access(value) ? ir_type_size(accessed_type(value)) : 0;
            if (slot && (size < elements[slot->id] || size > LARGEST_ELEMENT))
                elements[slot->id] = size > LARGEST_ELEMENT ? 0 : size;
        }
    }
    return elements;
}

// An access of several elements becomes one for each.
static void interleave_access(struct ir_value *access, uint32_t element) {
    uint32_t size = ir_type_size(accessed_type(access));
    access->flags |= INTERLEAVED;
    if (size == element)
        return;
    struct ir_builder at = ir_before(access);
    enum ir_type part_type = ir_integer_type(element);
    enum ir_type whole_type = ir_integer_type(size);
    bool is_store = access->opcode == IR_STORE;
    struct ir_value *whole = is_store ? ir_reinterpret(&at, access->operands[1], whole_type)
                                      : ir_constant(at.block->function, whole_type, 0);
    for (uint32_t done = 0; done < size; done += element) {
        struct ir_value *address = ir_offset(&at, access->operands[0], (int64_t)done * LANES);
        struct ir_value *part = NULL;
        if (is_store) {
            struct ir_value *bits = ir_binary_constant(&at, IR_LSHR, whole, 8 * (uint64_t)done);
            part = ir_store(&at, address, ir_reinterpret(&at, bits, part_type), element);
        } else {
            part = ir_load(&at, part_type, address, element);
            struct ir_value *bits = ir_reinterpret(&at, part, whole_type);
            whole = ir_binary(&at, IR_OR, whole, ir_binary_constant(&at, IR_SHL, bits, 8 * (uint64_t)done));
        }
        part->flags |= INTERLEAVED;
    }
    ir_replace(access, is_store ? NULL : ir_reinterpret(&at, whole, access->type));
}

static void interleave(struct ir_function *body, struct ir_value *const *origins, const uint32_t *elements) {
    IR_FOR_ALL_INSTRUCTIONS (value, body) {
        const struct ir_value *slot =
            value->opcode == IR_OFFSET || is_access(value) ? origins[value->operands[0]->id] : NULL;
        if (!slot || !elements[slot->id])
            continue;
        struct ir_builder at = ir_before(value);
        if (value->opcode == IR_OFFSET)
            value->operands[1] = ir_binary_constant(&at, IR_MUL, value->operands[1], LANES);
        else
            interleave_access(value, elements[slot->id]);
    }
}

void give_slots_to_lanes(struct ir_function *body) {
    expand_copies(body);
    struct ir_value **origins = find_confined_pointers(body);
    const uint32_t *elements = choose_elements(body, origins);
    interleave(body, origins, elements);

    struct ir_builder at = ir_at_start(body->first);
    struct ir_value *lane = ir_intrinsic(&at, LANE_NUMBER, IR_I64, 0, NULL);
    ir_value_list slots = body->slots;
    body->slots = (ir_value_list){0};
    for (uint32_t i = 0; i < slots.count; i++) {
        struct ir_value *slot = slots.items[i];
        uint64_t size = round_up(slot->size, slot->alignment ? slot->alignment : 1);
        struct ir_value *all = ir_add_slot(
            body, size * LANES, slot->alignment > VECTOR_ALIGNMENT ? slot->alignment : VECTOR_ALIGNMENT);
        all->name = slot->name;
        uint64_t stride = elements[slot->id] ? elements[slot->id] : size;
        ir_replace(slot, ir_binary(&at, IR_OFFSET, all, ir_binary_constant(&at, IR_MUL, lane, stride)));
    }
    simplify(body);
}
