// Copies values, bodies and whole functions.
#include "plugin/compiler/ir/builder.h"

struct ir_value *ir_copy_value(struct ir_function *function, const struct ir_value *original) {
    struct arena *arena = function->arena;
    struct ir_value *copy = arena_copy(arena, original, sizeof *original);
    copy->id = function->value_count++;
    copy->operands =
        arena_copy(arena, original->operands, original->operand_count * sizeof(struct ir_value *));
    copy->blocks = arena_copy(arena, original->blocks, original->block_count * sizeof(struct ir_block *));
    copy->operand_capacity = 0;
    if (original->cases)
        copy->cases = arena_copy(arena, original->cases, (original->block_count - 1) * sizeof *copy->cases);
    copy->replacement = NULL;
    copy->block = NULL;
    copy->previous = NULL;
    copy->next = NULL;
    return copy;
}

struct ir_block *ir_copy_body(struct ir_function *to, const struct ir_function *from,
                              struct ir_value *const *arguments) {
    struct ir_value **values = ARENA_NEW(to->arena, struct ir_value *, from->value_count);
    struct ir_block **blocks = ARENA_NEW(to->arena, struct ir_block *, from->block_count);
    for (uint32_t i = 0; i < from->parameters.count; i++)
        values[from->parameters.items[i]->id] = arguments[i];
    for (uint32_t i = 0; i < from->slots.count; i++) {
        struct ir_value *slot = ir_copy_value(to, from->slots.items[i]);
        values[from->slots.items[i]->id] = slot;
        LIST_PUSH(to->arena, to->slots, slot);
    }
    IR_FOR_BLOCKS (block, from) {
        blocks[block->id] = ir_add_block(to);
        struct ir_builder at = ir_at_end(blocks[block->id], from->location);
        IR_FOR_INSTRUCTIONS (value, block)
            values[value->id] = ir_insert(&at, ir_copy_value(to, value));
    }
    IR_FOR_ALL_INSTRUCTIONS (value, from) {
        struct ir_value *copy = values[value->id];
        for (uint32_t i = 0; i < copy->operand_count; i++) {
            struct ir_value *operand = copy->operands[i];
            if (!values[operand->id])
                values[operand->id] = ir_copy_value(to, operand);
            copy->operands[i] = values[operand->id];
        }
        for (uint32_t i = 0; i < copy->block_count; i++)
            copy->blocks[i] = blocks[copy->blocks[i]->id];
    }
    return blocks[from->first->id];
}

struct ir_function *ir_copy_function(const struct ir_function *original) {
    struct ir_function *copy = ir_new_function(original->arena, original->name, original->result);
    copy->source_name = original->source_name;
    copy->signature = original->signature;
    copy->location = original->location;
    copy->flags = original->flags;
    for (uint32_t i = 0; i < original->symbols.count; i++)
        LIST_PUSH(copy->arena, copy->symbols, original->symbols.items[i]);
    for (uint32_t i = 0; i < original->parameters.count; i++) {
        const struct ir_value *parameter = original->parameters.items[i];
        ir_add_parameter(copy, parameter->type)->lanes = parameter->lanes;
    }
    ir_copy_body(copy, original, copy->parameters.items);
    return copy;
}
