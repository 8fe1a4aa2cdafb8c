// Finds what lanes cannot do in step with one another, or what would take too long to build.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/widen/body.h"

enum {
    MOST_INSTRUCTIONS = 4000,
    MOST_BLOCKS = 600,
    MOST_CASES = 64,
    MOST_SLOT_BYTES = 16384, // for one lane
};

// A lane that waits for another, as at a lock, would wait for ever if the two shared a vector.
static const char *describe_synchronisation(struct arena *arena, const struct ir_value *value) {
    if (value->opcode == IR_HOST_CALL)
        return value->name ? arena_format(arena, "calls '%s' on the host", value->name) : "calls the host";
    if (value->opcode == IR_STACK_RESTORE)
        return "allocates on the stack";
    if (value->lanes > 1)
        return "calls a function that has a widened loop";
    if (is_runtime(value, RUNTIME_SETTLE))
        return "may read back its own atomic additions";
    if (value->opcode == IR_RUNTIME)
        return "uses exceptions, errno or transfers";
    return value->flags & IR_VOLATILE ? "has a volatile access" : "has an atomic operation that may wait";
}

static bool is_too_wide(const struct ir_value *value) {
    return value->type == IR_I128 || value->type == IR_F80;
}

static const char *describe_instruction(const struct ir_value *value) {
    if (is_too_wide(value) || (value->opcode == IR_STORE && is_too_wide(value->operands[1])))
        return "uses 128-bit integers or long double";
    if (value->opcode == IR_ALLOCATE || value->opcode == IR_STACK_SAVE)
        return "allocates on the stack";
    if (value->opcode == IR_SWITCH && value->block_count > MOST_CASES)
        return "has a switch of too many cases";
    return NULL;
}

static const char *describe_whole(struct ir_function *body) {
    uint64_t slot_bytes = 0;
    for (uint32_t i = 0; i < body->slots.count; i++)
        slot_bytes += body->slots.items[i]->size;
    if (slot_bytes > MOST_SLOT_BYTES)
        return "has too many bytes of local arrays";
    if (ir_count_instructions(body) > MOST_INSTRUCTIONS || body->last->order > MOST_BLOCKS)
        return "is too large";
    return find_loops(body).is_irreducible ? "jumps into the middle of a loop" : NULL;
}

struct obstacle find_obstacle(struct ir_function *body) {
    const char *reason = describe_whole(body);
    if (reason)
        return (struct obstacle){reason, body->location};
    const struct ir_value *waits = find_effects(body, UINT32_MAX).synchronisation;
    if (waits)
        return (struct obstacle){describe_synchronisation(body->arena, waits), waits->location};
    const bool *is_doomed = find_doomed_blocks(body);
    IR_FOR_ALL_INSTRUCTIONS (value, body) {
        reason = is_doomed[value->block->id] ? NULL : describe_instruction(value);
        if (reason)
            return (struct obstacle){reason, value->location};
    }
    return (struct obstacle){0};
}
