#include "plugin/compiler/passes/lookups/loop_versioning.h"

#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

struct versioning begin_versioning(struct ir_function *function) {
    struct versioning work = {.function = function, .loops = find_loops(function)};
    work.access_limit = function->value_count;
    work.deltas = ARENA_NEW(function->arena, struct ir_value *, function->value_count);
    work.conditions = ARENA_NEW(function->arena, struct ir_value *, function->block_count);
    return work;
}

const struct loop *versioned_loop_around(const struct versioning *work, const struct ir_block *block) {
    const struct loop *loop = work->loops.innermost[block->id];
    while (loop && !work->conditions[loop->header->id])
        loop = loop->parent;
    return loop;
}

static bool leaves_versioned_loop(const void *work, const struct ir_value *value,
                                  const struct ir_block *user) {
    const struct loop *loop = versioned_loop_around(work, value->block);
    return loop && versioned_loop_around(work, user) != loop;
}

static struct ir_value *copy_of(const struct loop_copy *copies, struct ir_value *value) {
    return copies->values[value->id] ? copies->values[value->id] : value;
}

static void connect_copy(const struct versioning *work, const struct loop_copy *copies,
                         const struct ir_value *original) {
    struct ir_value *copy = copies->values[original->id];
    for (uint32_t i = 0; i < copy->operand_count; i++)
        copy->operands[i] = copy_of(copies, copy->operands[i]);
    for (uint32_t i = 0; i < copy->block_count; i++) {
        if (copies->blocks[copy->blocks[i]->id]) {
            copy->blocks[i] = copies->blocks[copy->blocks[i]->id];
        } else if (ir_is_terminator(copy)) {
            IR_FOR_PHIS (phi, copy->blocks[i])
                if (!ir_incoming(phi, copy->block))
                    ir_add_incoming(phi, copy->block, copy_of(copies, ir_incoming(phi, original->block)));
        }
    }
    if (original->id < work->access_limit && work->deltas[original->id]) {
        struct ir_builder at = ir_before(copy);
        copy->operands[0] = ir_binary(&at, IR_OFFSET, copy->operands[0], work->deltas[original->id]);
        copy->flags |= IR_MAPPED;
    }
}

static void copy_loop(const struct versioning *work, const struct loop *loop) {
    struct ir_function *function = work->function;
    const ir_block_list *blocks = &loop->blocks;
    struct loop_copy copies = {ARENA_NEW(function->arena, struct ir_value *, function->value_count),
                               ARENA_NEW(function->arena, struct ir_block *, function->block_count)};
    for (uint32_t i = 0; i < blocks->count; i++) {
        struct ir_builder at = ir_at_end(ir_add_block(function), function->location);
        copies.blocks[blocks->items[i]->id] = at.block;
        IR_FOR_INSTRUCTIONS (value, blocks->items[i])
            copies.values[value->id] = ir_insert(&at, ir_copy_value(function, value));
    }
    for (uint32_t i = 0; i < blocks->count; i++)
        IR_FOR_INSTRUCTIONS (value, blocks->items[i])
            connect_copy(work, &copies, value);

    struct ir_value *way_in = loop->preheader->last;
    struct ir_builder at = ir_before(way_in);
    ir_branch(&at, work->conditions[loop->header->id], copies.blocks[loop->header->id], loop->header);
    ir_remove(way_in);
    if (work->adapt)
        work->adapt(work, loop, &copies);
}

void finish_versioning(const struct versioning *work) {
    LIST(struct loop *) mapped = {0};
    for (uint32_t i = 0; i < work->loops.all.count; i++)
        if (work->conditions[work->loops.all.items[i]->header->id])
            LIST_PUSH(work->function->arena, mapped, work->loops.all.items[i]);
    if (mapped.count) {
        demote_uses(work->function, leaves_versioned_loop, work);
        for (uint32_t i = 0; i < mapped.count; i++)
            copy_loop(work, mapped.items[i]);
        promote_variables(work->function);
    }
    simplify(work->function);
}
