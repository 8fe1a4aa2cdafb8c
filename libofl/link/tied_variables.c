// Two places are tied if the code reads both, and some function that writes one always writes the other. A
// lane that finds the right value in one of them has not changed it, so changes alone would mix two lanes.
#include "libofl/link/tied_variables.h"

#include "plugin/compiler/ir/flow.h"

// Each takes a pass over its function. Any further write is tied to the first.
enum { MOST_FOLLOWED_WRITES = 64 };

struct place {
    struct thread_local_relocation *variable; // null if it is in none that is copied
    uint64_t offset;                          // without what is no constant
};

struct write {
    struct place place;
    const struct ir_block *block;
    bool is_of_several; // scalars, or may be
};

typedef LIST(struct write) write_list;

struct tying {
    const struct linked_code *code;
    bool *is_read;           // by the variable's position
    write_list *sure_writes; // by the closure's function: those that every call of it makes
};

static struct place place_of(const struct closure *closure, const struct member *member,
                             const struct ir_value *address) {
    struct place place = {0};
    for (; address->opcode == IR_OFFSET; address = address->operands[0])
        place.offset += address->operands[1]->opcode == IR_CONSTANT ? address->operands[1]->bits[0] : 0;
    for (uint32_t i = 0; address->opcode == IR_SYMBOL && i < closure->thread_locals.count; i++) {
        struct thread_local_relocation *variable = &closure->thread_locals.items[i];
        if (variable->kind == LOCAL_COPIED &&
            variable->relocation == member->symbols[address->index].relocation)
            place.variable = variable;
    }
    return place;
}

static bool writes_through(const struct ir_value *value, uint32_t operand) {
    return value->opcode == IR_STORE || value->opcode == IR_COPY || value->opcode == IR_FILL
               ? operand == 0
               : value->opcode == IR_CALL;
}

// By value id: whether it is only added to and stored again, as a count is.
static bool *find_counts(const struct linked_code *code, const struct member *member) {
    const struct ir_function *body = code->bodies[member->function];
    uint32_t *uses = ARENA_NEW(code->arena, uint32_t, body->value_count);
    bool *is_count = ARENA_NEW(code->arena, bool, body->value_count);
    IR_FOR_ALL_INSTRUCTIONS (value, body)
        for (uint32_t i = 0; i < value->operand_count; i++)
            uses[value->operands[i]->id]++;
    IR_FOR_ALL_INSTRUCTIONS (store, body) {
        const struct ir_value *sum = store->opcode == IR_STORE ? store->operands[1] : store;
        bool adds = sum->opcode == IR_ADD || sum->opcode == IR_FADD || sum->opcode == IR_OR;
        for (uint32_t i = 0; sum != store && adds && uses[sum->id] == 1 && i < 2; i++) {
            const struct ir_value *load = sum->operands[i];
            if (load->opcode != IR_LOAD || uses[load->id] != 1)
                continue;
            struct place from = place_of(code->closure, member, load->operands[0]);
            struct place to = place_of(code->closure, member, store->operands[0]);
            is_count[load->id] = from.variable == to.variable && from.offset == to.offset;
        }
    }
    return is_count;
}

// Whatever else is done with an address may end in a load.
static void note_reads(const struct tying *tying, const struct member *member) {
    const struct closure *closure = tying->code->closure;
    const struct ir_function *body = tying->code->bodies[member->function];
    const bool *is_count = find_counts(tying->code, member);
    IR_FOR_ALL_INSTRUCTIONS (value, body) {
        for (uint32_t i = 0; i < value->operand_count && value->opcode != IR_OFFSET && !is_count[value->id];
             i++) {
            struct place place = place_of(closure, member, value->operands[i]);
            if (place.variable && (value->opcode == IR_CALL || !writes_through(value, i)))
                tying->is_read[place.variable - closure->thread_locals.items] = true;
        }
    }
}

// By block id: whether the function can return from there without coming to `avoided`.
static bool *find_ways_round(struct arena *arena, const struct ir_block *avoided) {
    bool *returns = ARENA_NEW(arena, bool, avoided->function->block_count);
    ir_block_list pending = {0};
    IR_FOR_BLOCKS (block, avoided->function)
        if (block->last->opcode == IR_RETURN)
            LIST_PUSH(arena, pending, block);
    while (pending.count) {
        const struct ir_block *block = pending.items[--pending.count];
        if (block == avoided || returns[block->id])
            continue;
        returns[block->id] = true;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            LIST_PUSH(arena, pending, block->predecessors.items[i]);
    }
    return returns;
}

// A loop that fills an array counts as sure to run. This is the block that decides whether it does.
static const struct ir_block *before_loop(const struct ir_block *block) {
    for (const struct ir_block *header = block; header->dominator; header = header->dominator)
        for (uint32_t i = 0; i < header->predecessors.count; i++)
            if (header->predecessors.items[i]->order >= block->order &&
                ir_dominates(header, header->predecessors.items[i]) &&
                ir_dominates(block, header->predecessors.items[i]))
                return header->dominator;
    return block;
}

static void tie(struct closure *closure, struct thread_local_relocation *one,
                struct thread_local_relocation *other) {
    if (!one->claim_relocation)
        one->claim_relocation = closure_add_relocation(closure, NULL);
    uint32_t old = other->claim_relocation;
    other->claim_relocation = one->claim_relocation;
    for (uint32_t i = 0; i < closure->thread_locals.count && old; i++)
        if (closure->thread_locals.items[i].claim_relocation == old)
            closure->thread_locals.items[i].claim_relocation = one->claim_relocation;
}

static write_list find_writes(const struct tying *tying, const struct member *member) {
    const struct closure *closure = tying->code->closure;
    write_list writes = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, tying->code->bodies[member->function]) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            struct place place = place_of(closure, member, value->operands[i]);
            if (place.variable && writes_through(value, i) &&
                tying->is_read[place.variable - closure->thread_locals.items])
                LIST_PUSH(tying->code->arena, writes,
                          {place, before_loop(value->block), value->opcode != IR_STORE});
        }
        uint32_t callee = value->opcode == IR_CALL && value->operands[0]->opcode == IR_SYMBOL
                              ? member->symbols[value->operands[0]->index].function
                              : COMPILE_NONE;
        for (uint32_t i = 0; callee != COMPILE_NONE && i < tying->sure_writes[callee].count; i++)
            LIST_PUSH(tying->code->arena, writes,
                      {tying->sure_writes[callee].items[i].place, before_loop(value->block), false});
    }
    return writes;
}

static void tie_writes(const struct tying *tying, const struct member *member) {
    struct closure *closure = tying->code->closure;
    struct ir_function *body = tying->code->bodies[member->function];
    ir_analyse_flow(body);
    write_list writes = find_writes(tying, member);
    for (uint32_t later = 0; later < writes.count; later++) {
        const struct write *write = &writes.items[later];
        struct thread_local_relocation *variable = write->place.variable;
        if (write->is_of_several && variable->size > variable->grain)
            tie(closure, variable, variable);
        if (later >= MOST_FOLLOWED_WRITES) {
            tie(closure, writes.items[0].place.variable, variable);
            continue;
        }
        const bool *has_way_round = find_ways_round(tying->code->arena, write->block);
        if (!has_way_round[body->first->id])
            LIST_PUSH(tying->code->arena, tying->sure_writes[member->function], *write);
        for (const struct write *other = writes.items; other < writes.items + writes.count; other++)
            if ((other->place.variable != variable || other->place.offset != write->place.offset) &&
                ir_dominates(other->block, write->block) && !has_way_round[other->block->id])
                tie(closure, other->place.variable, variable);
    }
}

void tie_thread_locals(const struct linked_code *code) {
    bool has_copied = false;
    for (uint32_t i = 0; i < code->closure->thread_locals.count; i++)
        has_copied |= code->closure->thread_locals.items[i].kind == LOCAL_COPIED;
    if (!has_copied)
        return;
    struct tying tying = {code, ARENA_NEW(code->arena, bool, code->closure->thread_locals.count),
                          ARENA_NEW(code->arena, write_list, code->closure->functions.count)};
    for (uint32_t i = 0; i < code->members.count; i++)
        note_reads(&tying, code->members.items[i]);
    // Callees mostly come after their callers.
    for (uint32_t i = code->members.count; i-- > 0;)
        tie_writes(&tying, code->members.items[i]);
}
