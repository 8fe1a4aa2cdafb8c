// Copies one trip of a loop into a function, where each induction is `lane` steps further on.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/body.h"

struct outlining {
    struct candidate *candidate;
    struct ir_function *from;
    struct ir_function *to;
    struct ir_value **values; // the copies, by id
    struct ir_block **blocks;
    ir_block_list region;
};

// The loop's blocks, with those that it fails in.
static bool find_region(struct outlining *work) {
    const struct candidate *candidate = work->candidate;
    const struct counting *counting = &candidate->counting;
    const bool *is_doomed = find_doomed_blocks(work->from);
    ir_block_list pending = {0};
    LIST_PUSH(work->from->arena, pending, candidate->loop->header);
    while (pending.count) {
        struct ir_block *block = pending.items[--pending.count];
        if (work->blocks[block->id])
            continue;
        bool is_inside = loop_contains(&candidate->loops, candidate->loop, block);
        if (is_inside == is_doomed[block->id] || !(is_inside || candidate->is_parallel))
            return false;
        work->blocks[block->id] = ir_add_block(work->to);
        LIST_PUSH(work->from->arena, work->region, block);
        for (uint32_t i = 0; i < block->last->block_count; i++)
            if (block->last != counting->branch || i != counting->exit)
                LIST_PUSH(work->from->arena, pending, block->last->blocks[i]);
    }
    return true;
}

static struct ir_value *add_input(const struct outlining *work, struct ir_value *value) {
    LIST_PUSH(work->to->arena, work->candidate->inputs, value);
    return ir_add_parameter(work->to, value->type);
}

static struct ir_value *copy_of(struct outlining *work, struct ir_value *value) {
    struct ir_value **copy = &work->values[value->id];
    if (*copy)
        return *copy;
    bool is_own_slot =
        value->opcode == IR_SLOT && value->flags & IR_PER_ITERATION && work->candidate->is_parallel;
    if (value->block || value->opcode == IR_PARAMETER || (value->opcode == IR_SLOT && !is_own_slot))
        *copy = add_input(work, value);
    else
        *copy = ir_copy_value(work->to, value);
    if (is_own_slot)
        LIST_PUSH(work->to->arena, work->to->slots, *copy);
    return *copy;
}

static void connect_copy(struct outlining *work, struct ir_value *copy) {
    if (copy->opcode == IR_PHI) {
        uint32_t count = copy->block_count;
        copy->block_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (!work->blocks[copy->blocks[i]->id])
                continue;
            copy->operands[copy->block_count] = copy->operands[i];
            copy->blocks[copy->block_count++] = copy->blocks[i];
        }
        copy->operand_count = copy->block_count;
    }
    for (uint32_t i = 0; i < copy->operand_count; i++)
        copy->operands[i] = copy_of(work, copy->operands[i]);
    for (uint32_t i = 0; i < copy->block_count; i++)
        copy->blocks[i] = work->blocks[copy->blocks[i]->id];
}

// The test is known to pass in the trips that are widened.
static void copy_block(struct outlining *work, const struct ir_block *block) {
    const struct counting *counting = &work->candidate->counting;
    struct ir_builder at = ir_at_end(work->blocks[block->id], block->last->location);
    IR_FOR_INSTRUCTIONS (value, block) {
        if (value == counting->branch)
            ir_jump(&at, value->blocks[!counting->exit]);
        else if (!work->values[value->id])
            work->values[value->id] = ir_insert(&at, ir_copy_value(work->to, value));
    }
}

static void copy_region(struct outlining *work) {
    for (uint32_t i = 0; i < work->region.count; i++)
        copy_block(work, work->region.items[i]);
    for (uint32_t i = 0; i < work->region.count; i++)
        IR_FOR_INSTRUCTIONS (copy, work->blocks[work->region.items[i]->id])
            connect_copy(work, copy);
}

static void begin_body(struct outlining *work) {
    const struct candidate *candidate = work->candidate;
    struct ir_builder at = ir_at_end(work->to->first, candidate->location);
    for (uint32_t i = 0; i < FIRST_ACCUMULATOR; i++)
        ir_add_parameter(work->to, IR_I64);
    for (uint32_t i = 0; i < candidate->accumulators.count; i++) {
        const struct ir_value *phi = candidate->accumulators.items[i].phi;
        work->values[phi->id] = ir_load(&at, phi->type, ir_add_parameter(work->to, IR_PTR), 1);
        work->values[phi->id]->flags = ACCUMULATOR;
    }
    struct ir_value *lane = ir_intrinsic(&at, STEPS_ON, IR_I64, 0, NULL);
    for (uint32_t i = 0; i < candidate->inductions.count; i++) {
        struct induction induction = candidate->inductions.items[i];
        work->values[induction.phi->id] =
            advance(&at, (struct induction){add_input(work, induction.phi), induction.step}, lane);
    }
    ir_jump(&at, work->blocks[candidate->loop->header->id]);
}

// The latch returns, instead of going round.
static void end_body(struct outlining *work) {
    const struct candidate *candidate = work->candidate;
    struct ir_value *jump = work->blocks[candidate->loop->latch->id]->last;
    struct ir_builder at = ir_before(jump);
    for (uint32_t i = 0; i < candidate->accumulators.count; i++) {
        struct ir_value *total =
            copy_of(work, ir_incoming(candidate->accumulators.items[i].phi, candidate->loop->latch));
        ir_store(&at, work->to->parameters.items[FIRST_ACCUMULATOR + i], total, 1)->flags = ACCUMULATOR;
    }
    ir_return(&at, NULL);
    ir_remove(jump);
}

// IR_PER_ITERATION does not say which loop of several a slot belongs to.
static bool is_inside_parallel_loop(const struct loop *loop) {
    for (const struct loop *around = loop->parent; around; around = around->parent)
        if (is_parallel_header(around->header))
            return true;
    return false;
}

struct obstacle outline_body(struct candidate *candidate) {
    struct ir_function *from = candidate->loop->header->function;
    candidate->body = ir_new_function(from->arena, "widened", IR_VOID);
    candidate->body->location = candidate->location;
    ir_add_block(candidate->body);

    struct outlining work = {.candidate = candidate, .from = from, .to = candidate->body};
    work.values = ARENA_NEW(from->arena, struct ir_value *, from->value_count);
    work.blocks = ARENA_NEW(from->arena, struct ir_block *, from->block_count);
    if (!find_region(&work))
        return (struct obstacle){"may be left early", candidate->location};
    begin_body(&work);
    copy_region(&work);
    end_body(&work);
    simplify(candidate->body);
    if (candidate->body->slots.count && is_inside_parallel_loop(candidate->loop))
        return (struct obstacle){"has arrays and is nested two deep", candidate->location};
    return (struct obstacle){0};
}
