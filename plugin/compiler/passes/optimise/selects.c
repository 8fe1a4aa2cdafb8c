// Turns choices between values into selects.
//
// std::min and its kind choose between references, which keeps their arguments in memory. Loading before the
// choice lets them be promoted, and what remains of the branch is then too little to be worth one:
//
//   %p = phi %a, %b; %r = load %p   =>   %r = phi (load %a), (load %b)   =>   %r = select %c, %x, %y
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"

enum { MOST_ROUNDS = 4, LONGEST_ARM = 3, MOST_SELECTS = 4, MOST_INCOMING = 4 };

// By value id: whether a phi may give the address of a slot, and whether it passes that on to another phi or
// round a loop.
struct choice {
    bool has_slot;
    bool is_passed_on;
};

// The slot that the address is a constant offset into, or null.
static const struct ir_value *slot_at(struct ir_value *address) {
    int64_t offset = 0;
    const struct ir_value *base = strip_offsets(address, &offset);
    return base->opcode == IR_SLOT ? base : NULL;
}

static struct choice *find_choices(const struct ir_function *function) {
    struct choice *choices = ARENA_NEW(function->arena, struct choice, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block) {
            for (uint32_t i = 0; i < phi->operand_count; i++) {
                struct ir_value *operand = phi->operands[i];
                choices[phi->id].has_slot |= slot_at(operand) || choices[operand->id].has_slot;
                choices[operand->id].is_passed_on = true;
                choices[phi->id].is_passed_on |= phi->blocks[i]->order >= block->order;
            }
        }
    }
    return choices;
}

// Tells only a store to a slot apart from the others that a phi of slots chooses among.
static bool may_overwrite_choice(const struct ir_value *store, const struct ir_value *phi) {
    for (uint32_t i = 0; i < phi->operand_count; i++)
        if (!slot_at(phi->operands[i]) || slot_at(phi->operands[i]) == slot_at(store->operands[0]))
            return true;
    return !slot_at(store->operands[0]);
}

// Nothing before it in its block could change what it reads, or stop the lane first.
static bool can_start_block(const struct ir_value *load) {
    for (const struct ir_value *other = load->previous; other; other = other->previous)
        if (ir_has_effect(other) &&
            (!is_plain_access(other) || may_overwrite_choice(other, load->operands[0])))
            return false;
    return true;
}

static void load_in_predecessors(struct ir_value *load) {
    const struct ir_value *addresses = load->operands[0];
    struct ir_value *loaded = ir_phi(load->block, load->type);
    for (uint32_t i = 0; i < addresses->operand_count; i++) {
        if (addresses->blocks[i]->last->opcode != IR_JUMP)
            ir_split_edge(addresses->blocks[i], load->block);
        struct ir_builder at = ir_before(addresses->blocks[i]->last);
        struct ir_value *copy = ir_insert(&at, ir_copy_value(load->block->function, load));
        copy->operands[0] = addresses->operands[i];
        ir_add_incoming(loaded, at.block, copy);
    }
    ir_replace(load, loaded);
}

// The last choice of a chain goes first, so that its new loads meet those of the earlier ones.
static bool load_before_choices(struct ir_function *function) {
    const struct choice *choices = find_choices(function);
    ir_value_list loads = ir_collect(function, IR_LOAD);
    bool changed = false;
    for (uint32_t i = 0; i < loads.count; i++) {
        struct ir_value *load = loads.items[i];
        const struct ir_value *phi = load->operands[0];
        if (choices[phi->id].has_slot && !choices[phi->id].is_passed_on && phi->block == load->block &&
            phi->operand_count <= MOST_INCOMING && is_plain_access(load) && can_start_block(load)) {
            load_in_predecessors(load);
            changed = true;
        }
    }
    return changed;
}

static bool is_short_arm(const struct ir_block *arm, const struct ir_block *fork) {
    return arm->predecessors.count == 1 && arm->dominator == fork && arm->last->opcode == IR_JUMP &&
           is_cheap_to_speculate(arm, LONGEST_ARM);
}

// A choice of pointers stays a branch, so that each keeps its memory space and its slot.
static bool can_select(const struct ir_block *join) {
    uint32_t count = 0;
    IR_FOR_PHIS (phi, join)
        if (phi->type == IR_PTR || ir_type_bits(phi->type) > 64 || ++count > MOST_SELECTS)
            return false;
    return true;
}

static bool flatten_fork(struct ir_block *fork) {
    struct ir_value *branch = fork->last;
    struct ir_block *last[2];
    struct ir_block *joins[2];
    for (int i = 0; i < 2; i++) {
        bool is_arm = is_short_arm(branch->blocks[i], fork);
        last[i] = is_arm ? branch->blocks[i] : fork;
        joins[i] = is_arm ? branch->blocks[i]->last->blocks[0] : branch->blocks[i];
    }
    if (joins[0] != joins[1] || last[0] == last[1] || joins[0]->order <= fork->order || !can_select(joins[0]))
        return false;
    for (int i = 0; i < 2; i++)
        while (last[i] != fork && last[i]->first != last[i]->last)
            move_instruction(last[i]->first, branch);
    struct ir_builder at = ir_before(branch);
    IR_FOR_PHIS (phi, joins[0]) {
        struct ir_value *chosen =
            ir_select(&at, branch->operands[0], ir_incoming(phi, last[0]), ir_incoming(phi, last[1]));
        for (uint32_t i = 0; i < phi->operand_count; i++)
            if (phi->blocks[i] == last[0])
                phi->operands[i] = chosen;
    }
    branch->operands[0] = ir_constant(fork->function, IR_I1, true);
    return true;
}

void make_selects(struct ir_function *function) {
    for (int round = 0; round < MOST_ROUNDS && load_before_choices(function); round++)
        optimise(function);
    bool changed = true;
    for (int round = 0; round < MOST_ROUNDS && changed; round++) {
        changed = false;
        IR_FOR_BLOCKS (block, function)
            changed |= block->last->opcode == IR_BRANCH && flatten_fork(block);
        if (changed)
            simplify(function);
    }
}
