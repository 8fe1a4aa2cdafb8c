// Numbers values and blocks in their order. It copes with malformed functions, so that they can be printed.
#include "plugin/compiler/ir/numbering.h"

#include <string.h>

static uint32_t *blank_numbers(struct arena *arena, uint32_t count) {
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, count + 1);
    memset(numbers, 0xff, count * sizeof *numbers);
    return numbers;
}

static void number_value(struct ir_numbering *numbering, const struct ir_value *value) {
    if (value->id < numbering->function->value_count)
        numbering->values[value->id] = numbering->value_count++;
}

struct ir_numbering ir_number(struct arena *arena, const struct ir_function *function) {
    struct ir_numbering numbering = {
        .function = function,
        .values = blank_numbers(arena, function->value_count),
        .blocks = blank_numbers(arena, function->block_count),
    };
    for (uint32_t i = 0; i < function->parameters.count; i++)
        number_value(&numbering, function->parameters.items[i]);
    for (uint32_t i = 0; i < function->slots.count; i++)
        number_value(&numbering, function->slots.items[i]);
    IR_FOR_BLOCKS (block, function) {
        if (block->id < function->block_count)
            numbering.blocks[block->id] = numbering.block_count++;
        IR_FOR_INSTRUCTIONS (value, block) {
            if (value->type != IR_VOID)
                number_value(&numbering, value);
        }
    }
    return numbering;
}

uint32_t ir_value_number(const struct ir_numbering *numbering, const struct ir_value *value) {
    if (!value || value->id >= numbering->function->value_count)
        return IR_NOT_NUMBERED;
    return numbering->values[value->id];
}

uint32_t ir_block_number(const struct ir_numbering *numbering, const struct ir_block *block) {
    if (!block || block->function != numbering->function || block->id >= numbering->function->block_count)
        return IR_NOT_NUMBERED;
    return numbering->blocks[block->id];
}

bool ir_is_literal(const struct ir_value *value) {
    return ir_is_leaf(value) && value->opcode != IR_PARAMETER && value->opcode != IR_SLOT;
}
