#include "plugin/compiler/analysis/escape.h"

static bool passes_pointer_on(const struct ir_value *user, uint32_t operand) {
    return user->opcode == IR_PHI || (user->opcode == IR_OFFSET && operand == 0) ||
           (user->opcode == IR_SELECT && operand > 0);
}

static void trace_origins(struct ir_function *function, struct ir_value **origins) {
    for (uint32_t i = 0; i < function->slots.count; i++)
        origins[function->slots.items[i]->id] = function->slots.items[i];
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            for (uint32_t i = 0; i < value->operand_count && !origins[value->id]; i++) {
                if (passes_pointer_on(value, i) && origins[value->operands[i]->id]) {
                    origins[value->id] = origins[value->operands[i]->id];
                    changed = true;
                }
            }
        }
    }
}

// A GPU faults on a misaligned access to an array, where the stack's accesses are checked.
static bool is_aligned_scalar(const struct ir_value *access, const struct ir_value *slot) {
    const struct ir_value *value = access->opcode == IR_LOAD ? access : access->operands[1];
    uint32_t needed = ir_type_size(value->type) < 8 ? ir_type_size(value->type) : 8;
    return value->lanes <= 1 && access->alignment >= needed && slot->alignment >= needed;
}

// These are the atomic operations that every device has for its scratch-pad.
static bool suits_scratch_pad(const struct ir_value *atomic, const struct ir_value *slot) {
    const struct ir_value *value = atomic->opcode == IR_LOAD ? atomic : atomic->operands[1];
    return slot->flags & IR_GROUP_SLOT && value->type == IR_I32 &&
           (atomic->opcode != IR_ATOMIC_UPDATE || atomic->index != IR_UPDATE_NAND);
}

static bool keeps_confined(const struct ir_value *user, uint32_t operand, struct ir_value *const *origins,
                           bool allows_atomics) {
    const struct ir_value *slot = origins[user->operands[operand]->id];
    if (user->lanes > 1)
        return false;
    switch (user->opcode) {
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return operand == 0 && is_aligned_scalar(user, slot) &&
               (!(user->flags & IR_ATOMIC) || allows_atomics || suits_scratch_pad(user, slot));
    case IR_FILL:
        return user->alignment <= slot->alignment || slot->alignment >= 8;
    case IR_COPY:
        return origins[user->operands[!operand]->id] != slot &&
               (user->alignment <= slot->alignment || slot->alignment >= 8);
    case IR_COMPARE:
        return origins[user->operands[!operand]->id] == slot;
    default:
        return passes_pointer_on(user, operand) && origins[user->id] == slot;
    }
}

static struct ir_value **find_origins(struct ir_function *function, bool allows_atomics) {
    struct ir_value **origins = ARENA_NEW(function->arena, struct ir_value *, function->value_count);
    bool *escapes = ARENA_NEW(function->arena, bool, function->value_count);
    trace_origins(function, origins);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            const struct ir_value *operand = value->operands[i];
            if (origins[operand->id] && !keeps_confined(value, i, origins, allows_atomics))
                escapes[origins[operand->id]->id] = true;
            bool mixes = origins[value->id] && passes_pointer_on(value, i) &&
                         operand->opcode != IR_UNDEFINED && origins[operand->id] != origins[value->id];
            if (mixes)
                escapes[origins[value->id]->id] = true;
        }
    }
    for (uint32_t id = 0; id < function->value_count; id++)
        if (origins[id] && escapes[origins[id]->id])
            origins[id] = NULL;
    return origins;
}

struct ir_value **find_confined_pointers(struct ir_function *function) {
    return find_origins(function, false);
}

struct ir_value **find_unshared_pointers(struct ir_function *function) {
    return find_origins(function, true);
}
