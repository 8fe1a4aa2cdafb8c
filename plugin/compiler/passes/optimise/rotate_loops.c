// Copies a loop's test in front of it, so that what the body does first is certain once the loop is entered.
//
//   while (test) body   =>   if (test) do body while (test)
//
// Only loops with a load that might then be hoisted are worth the copy.
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

enum { LARGEST_HEADER = 24 };

static bool has_small_test(const struct loops *loops, const struct loop *loop) {
    const struct ir_value *end = loop->header->last;
    if (end->opcode != IR_BRANCH ||
        loop_contains(loops, loop, end->blocks[0]) == loop_contains(loops, loop, end->blocks[1]))
        return false;
    if (loop->latch->first == loop->latch->last && loop->blocks.count == 2)
        return false;
    uint32_t size = 0;
    IR_FOR_INSTRUCTIONS (value, loop->header) {
        size += value->opcode != IR_PHI;
        if (value->flags & IR_INDEPENDENT || (ir_has_effect(value) && value != end))
            return false;
    }
    return size <= LARGEST_HEADER;
}

// `varies_in` gives, by value id, the last loop that a value was found to vary in.
static bool has_invariant_load(const struct loop *loop, const struct loop **varies_in) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            bool varies = !ir_is_pure(value) && value->opcode != IR_LOAD;
            for (uint32_t k = 0; k < value->operand_count; k++)
                varies |= varies_in[value->operands[k]->id] == loop;
            if (varies)
                varies_in[value->id] = loop;
            else if (value->opcode == IR_LOAD && value->block != loop->header)
                return true;
        }
    }
    return false;
}

static bool leaves_rotated_header(const void *is_rotated, const struct ir_value *value,
                                  const struct ir_block *user) {
    (void)user;
    return ((const bool *)is_rotated)[value->block->id];
}

// The header must share nothing with other blocks but variables.
static void copy_header(const struct loop *loop, struct ir_value **copies) {
    struct ir_builder at = ir_at_end(loop->preheader, loop->preheader->last->location);
    ir_remove(loop->preheader->last);
    IR_FOR_INSTRUCTIONS (value, loop->header) {
        struct ir_value *copy = ir_insert(&at, ir_copy_value(at.block->function, value));
        copies[value->id] = copy;
        for (uint32_t i = 0; i < copy->operand_count; i++)
            if (copy->operands[i]->block == loop->header)
                copy->operands[i] = copies[copy->operands[i]->id];
    }
}

bool rotate_loops(struct ir_function *function) {
    struct arena *arena = function->arena;
    struct loops loops = find_loops(function);
    const struct loop **varies_in = ARENA_NEW(arena, const struct loop *, function->value_count);
    bool *is_rotated = ARENA_NEW(arena, bool, function->block_count);
    LIST(struct loop *) chosen = {0};
    for (uint32_t i = 0; i < loops.all.count; i++)
        if (has_small_test(&loops, loops.all.items[i]) && has_invariant_load(loops.all.items[i], varies_in))
            LIST_PUSH(arena, chosen, loops.all.items[i]);
    if (!chosen.count)
        return false;

    for (uint32_t i = 0; i < chosen.count; i++) {
        struct ir_block *header = chosen.items[i]->header;
        is_rotated[header->id] = true;
        demote_phis(header);
        demote_phis(header->last->blocks[0]);
        demote_phis(header->last->blocks[1]);
    }
    ir_apply_replacements(function);
    demote_uses(function, leaves_rotated_header, is_rotated);
    struct ir_value **copies = ARENA_NEW(arena, struct ir_value *, function->value_count);
    for (uint32_t i = 0; i < chosen.count; i++)
        copy_header(chosen.items[i], copies);
    promote_variables(function);
    simplify(function);
    return true;
}
