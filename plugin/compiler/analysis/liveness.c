// Walks back from each use of a value to its definition, so the time is in proportion to the answer.
#include "plugin/compiler/analysis/liveness.h"

#include "plugin/compiler/ir/builder.h"

// By value id: the blocks that use it, other than its own. A phi uses its input at the end of a predecessor.
static ir_block_list *find_using_blocks(struct ir_function *function) {
    ir_block_list *users = ARENA_NEW(function->arena, ir_block_list, function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (user, function) {
        for (uint32_t i = 0; i < user->operand_count; i++) {
            const struct ir_value *value = user->operands[i];
            struct ir_block *block = user->opcode == IR_PHI ? user->blocks[i] : user->block;
            if (value->block && value->block != block)
                LIST_PUSH(function->arena, users[value->id], block);
        }
    }
    return users;
}

struct liveness find_liveness(struct ir_function *function) {
    struct arena *arena = function->arena;
    struct liveness liveness = {function, ARENA_NEW(arena, ir_value_list, function->block_count),
                                ARENA_NEW(arena, uint32_t, function->value_count), 0};
    ir_block_list *users = find_using_blocks(function);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        ir_block_list *pending = &users[value->id];
        while (pending->count) {
            const struct ir_block *block = pending->items[--pending->count];
            ir_value_list *live = &liveness.live_in[block->id];
            if (block == value->block || (live->count && live->items[live->count - 1] == value))
                continue;
            LIST_PUSH(arena, *live, value);
            for (uint32_t i = 0; i < block->predecessors.count; i++)
                LIST_PUSH(arena, *pending, block->predecessors.items[i]);
        }
    }
    return liveness;
}

static void add_once(struct liveness *liveness, ir_value_list *list, struct ir_value *value) {
    if (!value->block || liveness->marks[value->id] == liveness->last_mark)
        return;
    liveness->marks[value->id] = liveness->last_mark;
    LIST_PUSH(liveness->function->arena, *list, value);
}

ir_value_list live_before(struct liveness *liveness, const struct ir_value *instruction) {
    const struct ir_value *end = instruction->block->last;
    ir_value_list live = {0};
    liveness->last_mark++;
    for (const struct ir_value *later = instruction; later; later = later->next)
        liveness->marks[later->id] = liveness->last_mark;
    for (const struct ir_value *later = instruction; later; later = later->next)
        for (uint32_t i = 0; i < later->operand_count; i++)
            add_once(liveness, &live, later->operands[i]);
    for (uint32_t i = 0; i < end->block_count; i++) {
        const ir_value_list *next = &liveness->live_in[end->blocks[i]->id];
        for (uint32_t k = 0; k < next->count; k++)
            add_once(liveness, &live, next->items[k]);
        IR_FOR_PHIS (phi, end->blocks[i])
            add_once(liveness, &live, ir_incoming(phi, end->block));
    }
    return live;
}
