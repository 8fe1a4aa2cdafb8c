// Folds constants, merges equal computations, straightens control flow and removes dead code.
//
// Afterwards equal leaves are one value, no replacement is pending, and the flow analysis is valid.
#include "plugin/compiler/passes/optimise/fold.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

enum { MOST_ROUNDS = 12 };

// An open-addressed set of pure instructions and leaves, by what they compute.
struct numbering {
    struct arena *arena;
    struct ir_value **entries;
    uint32_t capacity;
    uint32_t count;
};

static uint32_t hash_value(const struct ir_value *value) {
    uint64_t hash = value->opcode + 64 * (value->type + 16 * (uint64_t)value->index) + 31 * value->bits[0];
    for (uint32_t i = 0; i < value->operand_count; i++)
        hash = hash * 1000003 + value->operands[i]->id;
    return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static bool computes_same(const struct ir_value *one, const struct ir_value *other) {
    if (one->opcode != other->opcode || one->type != other->type || one->index != other->index ||
        one->flags != other->flags || one->lanes != other->lanes || one->bits[0] != other->bits[0] ||
        one->bits[1] != other->bits[1] || one->operand_count != other->operand_count)
        return false;
    for (uint32_t i = 0; i < one->operand_count; i++)
        if (one->operands[i] != other->operands[i])
            return false;
    return one->opcode != IR_INTRINSIC || !strcmp(one->name, other->name);
}

static struct ir_value **find_entry(const struct numbering *numbering, const struct ir_value *value) {
    uint32_t position = hash_value(value);
    for (;; position++) {
        struct ir_value **entry = &numbering->entries[position & (numbering->capacity - 1)];
        if (!*entry || computes_same(*entry, value))
            return entry;
    }
}

static void grow(struct numbering *numbering) {
    struct numbering old = *numbering;
    numbering->capacity = old.capacity ? 4 * old.capacity : 64;
    numbering->entries = ARENA_NEW(old.arena, struct ir_value *, numbering->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i])
            *find_entry(numbering, old.entries[i]) = old.entries[i];
}

// Returns an earlier value that can stand for this one, or else this one.
static struct ir_value *number(struct numbering *numbering, struct ir_value *value) {
    if (2 * numbering->count >= numbering->capacity)
        grow(numbering);
    struct ir_value **entry = find_entry(numbering, value);
    if (*entry && (ir_is_leaf(value) || ir_dominates((*entry)->block, value->block)))
        return *entry;
    numbering->count += !*entry;
    *entry = value;
    return value;
}

static void resolve_operands(struct numbering *numbering, struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        struct ir_value *operand = ir_resolve(value->operands[i]);
        bool is_shared = ir_is_leaf(operand) && operand->opcode != IR_SLOT && operand->opcode != IR_PARAMETER;
        value->operands[i] = is_shared ? number(numbering, operand) : operand;
    }
}

static bool simplify_instruction(struct numbering *numbering, struct ir_value *value) {
    struct ir_value *equal = value;
    while (equal == value) {
        resolve_operands(numbering, value);
        equal = fold(value);
    }
    if (!equal && ir_is_pure(value))
        equal = number(numbering, value);
    if (!equal || equal == value)
        return false;
    ir_replace(value, equal);
    return true;
}

static struct ir_block *switch_target(const struct ir_value *choice, uint64_t value) {
    for (uint32_t i = 1; i < choice->block_count; i++)
        if (choice->cases[i - 1].low <= value && value <= choice->cases[i - 1].high)
            return choice->blocks[i];
    return choice->blocks[0];
}

// The one successor that a terminator can take, if there is only one.
static struct ir_block *known_target(const struct ir_value *end) {
    if (end->opcode == IR_CATCH) {
        bool throws = end->previous && ir_is_call(end->previous) && !(end->previous->flags & IR_NO_THROW);
        return throws ? NULL : end->blocks[0];
    }
    if (end->opcode != IR_BRANCH && end->opcode != IR_SWITCH)
        return NULL;
    const struct ir_value *tested = end->operands[0];
    if (tested->opcode == IR_CONSTANT)
        return end->opcode == IR_BRANCH ? end->blocks[!tested->bits[0]] : switch_target(end, tested->bits[0]);
    for (uint32_t i = 1; i < end->block_count; i++)
        if (end->blocks[i] != end->blocks[0])
            return NULL;
    return end->blocks[0];
}

static void drop_negation(struct ir_value *branch) {
    const struct ir_value *tested = branch->operands[0];
    if (tested->opcode != IR_XOR || tested->operands[1]->opcode != IR_CONSTANT ||
        !tested->operands[1]->bits[0])
        return;
    struct ir_block *if_false = branch->blocks[0];
    branch->operands[0] = tested->operands[0];
    branch->blocks[0] = branch->blocks[1];
    branch->blocks[1] = if_false;
}

static bool simplify_terminator(struct ir_value *end) {
    if (end->opcode == IR_BRANCH)
        drop_negation(end);
    struct ir_block *target = known_target(end);
    if (!target)
        return false;
    for (uint32_t i = 0; i < end->block_count; i++)
        if (end->blocks[i] != target)
            ir_forget_predecessor(end->blocks[i], end->block);
    struct ir_builder at = ir_before(end);
    ir_jump(&at, target);
    ir_remove(end);
    return true;
}

static bool simplify_terminators(struct ir_function *function) {
    bool changed = false;
    IR_FOR_BLOCKS (block, function)
        changed |= simplify_terminator(block->last);
    return changed;
}

// Sends edges past a block that only jumps, where no phi can tell.
static bool skip_empty_blocks(struct ir_function *function) {
    bool changed = false;
    for (struct ir_block *block = function->last; block; block = block->previous) {
        for (uint32_t i = 0; i < block->last->block_count; i++) {
            const struct ir_block *middle = block->last->blocks[i];
            if (middle->first->opcode != IR_JUMP)
                continue;
            struct ir_block *target = middle->first->blocks[0];
            if (target->first->opcode != IR_PHI && target->order > middle->order) {
                block->last->blocks[i] = target;
                changed = true;
            }
        }
    }
    return changed;
}

static void absorb(struct ir_block *block, struct ir_block *successor) {
    struct ir_builder at = ir_at_end(block, block->last->location);
    ir_remove(block->last);
    IR_FOR_INSTRUCTIONS (value, successor) {
        if (value->opcode == IR_PHI) {
            ir_replace(value, value->operands[0]);
        } else {
            ir_remove(value);
            ir_insert(&at, value);
        }
    }
    for (uint32_t i = 0; i < block->last->block_count; i++)
        ir_rename_predecessor(block->last->blocks[i], successor, block);
    ir_remove_block(successor);
}

static bool merge_blocks(struct ir_function *function) {
    bool changed = false;
    for (struct ir_block *block = function->first; block; block = block->next) {
        while (block->last->opcode == IR_JUMP && block->last->blocks[0]->predecessors.count == 1) {
            absorb(block, block->last->blocks[0]);
            changed = true;
        }
    }
    return changed;
}

static void remove_dead_code(struct ir_function *function) {
    bool *is_live = ARENA_NEW(function->arena, bool, function->value_count);
    ir_value_list pending = {0};
    IR_FOR_ALL_INSTRUCTIONS (root, function) {
        if (is_live[root->id] || !ir_has_effect(root))
            continue;
        is_live[root->id] = true;
        LIST_PUSH(function->arena, pending, root);
        while (pending.count) {
            const struct ir_value *value = pending.items[--pending.count];
            for (uint32_t i = 0; i < value->operand_count; i++) {
                if (!is_live[value->operands[i]->id])
                    LIST_PUSH(function->arena, pending, value->operands[i]);
                is_live[value->operands[i]->id] = true;
            }
        }
    }
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (!is_live[value->id])
            ir_remove(value);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < function->slots.count; i++)
        if (is_live[function->slots.items[i]->id])
            function->slots.items[kept++] = function->slots.items[i];
    function->slots.count = kept;
}

static bool simplify_once(struct ir_function *function, struct numbering *numbering) {
    bool changed = false;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        changed |= simplify_instruction(numbering, value);
    ir_apply_replacements(function);
    if (simplify_terminators(function) | skip_empty_blocks(function)) {
        ir_analyse_flow(function);
        changed = true;
    }
    if (merge_blocks(function)) {
        ir_apply_replacements(function);
        ir_analyse_flow(function);
        changed = true;
    }
    return changed;
}

void simplify(struct ir_function *function) {
    // Before blocks merge, or an IR_CATCH that has lost its call could meet another.
    ir_apply_replacements(function);
    simplify_terminators(function);
    ir_analyse_flow(function);
    struct numbering numbering = {.arena = function->arena};
    for (int round = 0; round < MOST_ROUNDS && simplify_once(function, &numbering); round++) {
        if (numbering.count)
            memset(numbering.entries, 0, numbering.capacity * sizeof(struct ir_value *));
        numbering.count = 0;
    }
    remove_dead_code(function);
}

void optimise(struct ir_function *function) {
    simplify(function);
    for (int round = 0; round < MOST_ROUNDS && (promote_slots(function) || forward_loads(function)); round++)
        simplify(function);
}
