// Lets every lane run the outer iteration's own code, with its effects happening once.
//
//   store %p, %x        =>   barrier; if (lane == 0) { store %p, %x; cell = invoke f() }; barrier
//   %r = invoke f()          %r = cell
//
// All lanes compute the same values, so they take the same branches and need no messages for those.
#include "plugin/compiler/passes/groups/groups.h"

static bool is_own(const struct group *group, const struct ir_value *pointer) {
    return pointer->opcode == IR_PARAMETER ||
           (pointer->id < group->value_count && group->is_own[pointer->id]);
}

void find_own_pointers(struct group *group) {
    group->value_count = group->function->value_count;
    group->is_own = ARENA_NEW(group->function->arena, bool, group->value_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_ALL_INSTRUCTIONS (value, group->function) {
            bool is_derived =
                value->opcode == IR_OFFSET || value->opcode == IR_PHI || value->opcode == IR_SELECT;
            bool found = is_runtime(value, RUNTIME_STACK_BASE) || is_runtime(value, RUNTIME_ERRNO_ADDRESS);
            for (uint32_t i = 0; i < value->operand_count && is_derived; i++)
                found |= value->operands[i]->type == IR_PTR && is_own(group, value->operands[i]);
            changed |= found && !group->is_own[value->id];
            group->is_own[value->id] = found;
        }
    }
}

// Of the memory that each lane has to itself, the outer iteration uses the first lane's. A volatile store
// there prepares it for the inner loops, so every lane makes it.
static bool is_for_first_lane(const struct group *group, const struct ir_value *value) {
    if (value->opcode == IR_LOAD && is_own(group, value->operands[0]))
        return true;
    if (value->opcode == IR_STORE && value->flags & IR_VOLATILE && is_own(group, value->operands[0]))
        return false;
    return ir_has_effect(value) && !ir_is_terminator(value);
}

struct region {
    struct ir_value *first;
    struct ir_value *last;
};

static struct region find_region(const struct group *group, const struct ir_block *block) {
    struct region region = {0};
    IR_FOR_INSTRUCTIONS (value, block) {
        if (is_for_first_lane(group, value)) {
            region.first = region.first ? region.first : value;
            region.last = value;
        }
    }
    return region;
}

// What needs nothing from the region moves before it, where all lanes compute it.
static void move_out_independent(struct ir_block *guarded, const struct ir_builder *before) {
    IR_FOR_INSTRUCTIONS (value, guarded) {
        bool is_independent = ir_is_pure(value);
        for (uint32_t i = 0; i < value->operand_count; i++)
            is_independent &= value->operands[i]->block != guarded;
        if (is_independent) {
            ir_remove(value);
            ir_insert(before, value);
        }
    }
}

static void broadcast_results(struct ir_block *guarded, struct ir_value *first_after) {
    struct ir_function *function = guarded->function;
    struct ir_builder inside = ir_before(guarded->last);
    struct ir_builder after = ir_before(first_after);
    struct ir_value **copies = ARENA_NEW(function->arena, struct ir_value *, function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (user, function) {
        for (uint32_t i = 0; i < user->operand_count && user->block != guarded; i++) {
            struct ir_value *value = user->operands[i];
            if (value->block != guarded)
                continue;
            if (!copies[value->id]) {
                struct ir_value *cell = new_cells(function, 2);
                store_cell(&inside, cell, value);
                copies[value->id] = load_cell(&after, value->type, cell);
            }
            user->operands[i] = copies[value->id];
        }
    }
}

void guard_effects(struct group *group, struct ir_block *block) {
    struct region region = find_region(group, block);
    if (!region.first)
        return;
    struct ir_value *first_after = region.last->next;
    struct ir_block *rest = ir_split_block(first_after);
    struct ir_builder guarded = ir_at_end(ir_split_block(region.first), region.first->location);
    struct ir_builder head = ir_at_end(block, region.first->location);
    move_out_independent(guarded.block, &head);
    emit_barrier(&head);
    struct ir_value *is_first =
        ir_compare(&head, IR_EQ, group->lane, ir_constant(group->function, IR_I64, 0));
    ir_branch(&head, is_first, guarded.block, rest);
    ir_jump(&guarded, rest);
    struct ir_builder after = ir_before(first_after);
    emit_barrier(&after);
    broadcast_results(guarded.block, first_after);
}
