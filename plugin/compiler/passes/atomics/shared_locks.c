// Has the lanes of a warp that want one spin lock take it once between them.
//
//   while (exchange(lock, 1));        if (is_first(peers)) while (exchange(lock, 1));
//   work;                        =>   for (each of the peers) { meet(peers); if (it is this lane) work; }
//   store(lock, 0);                   if (is_last(peers)) store(lock, 0);
//
// Handing a lock on through memory takes a GPU microseconds. This leaves out each release that the next
// lane's try would undo at once. So the work must not use the lock's word, nor wait for anybody.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

#include <string.h>

struct spin_lock {
    const struct loop *spin;
    struct ir_value *address;
    const struct ir_value *free; // the constant
    struct ir_block *taken;
    ir_block_list held; // the blocks that start with it held
    ir_value_list releases;
};

struct search {
    struct ir_function *function;
    const bool *may_wait; // by function id
    struct loops loops;
    const bool *is_doomed;
};

static bool are_same(const struct ir_value *a, const struct ir_value *b) {
    return a == b || (a->opcode == b->opcode && a->type == b->type &&
                      ((a->opcode == IR_CONSTANT && a->bits[0] == b->bits[0]) ||
                       (a->opcode == IR_RELOCATION && a->index == b->index)));
}

static bool may_wait(const bool *functions, const struct ir_value *value) {
    if (value->opcode == IR_HOST_CALL)
        return !heap_role_of(value) && !(value->name && strstr(value->name, "__throw_"));
    if (value->opcode == IR_INVOKE)
        return functions[value->callee->id];
    return value->opcode == IR_ATOMIC_UPDATE || value->opcode == IR_COMPARE_EXCHANGE ||
           value->flags & (IR_ATOMIC | IR_VOLATILE) || is_runtime(value, RUNTIME_NEXT_CHUNK);
}

static const bool *find_waiting_functions(const struct module *module) {
    bool *functions = ARENA_NEW(module->arena, bool, module->functions.count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_FUNCTIONS (function, module) {
            bool waited = functions[function->id];
            IR_FOR_ALL_INSTRUCTIONS (value, function)
                functions[function->id] |= may_wait(functions, value);
            changed |= functions[function->id] != waited;
        }
    }
    return functions;
}

// The header ends by leaving the loop if its try found the lock free. Returns the try, or null.
static const struct ir_value *match_try(const struct search *search, struct spin_lock *lock) {
    const struct ir_value *branch = lock->spin->header->last;
    const struct ir_value *test = branch->opcode == IR_BRANCH ? branch->operands[0] : NULL;
    if (!test || test->opcode != IR_COMPARE || (test->index != IR_EQ && test->index != IR_NE))
        return NULL;
    const struct ir_value *attempt = test->operands[0];
    lock->free = test->operands[1];
    bool is_try = attempt->opcode == IR_ATOMIC_UPDATE
                      ? attempt->index == IR_UPDATE_EXCHANGE
                      : attempt->opcode == IR_COMPARE_EXCHANGE && are_same(attempt->operands[1], lock->free);
    if (!is_try || attempt->block != branch->block || lock->free->opcode != IR_CONSTANT)
        return NULL;
    lock->address = attempt->operands[0];
    lock->taken = branch->blocks[test->index == IR_NE];
    bool is_fixed = !lock->address->block || !loop_contains(&search->loops, lock->spin, lock->address->block);
    return is_fixed && lock->taken->predecessors.count == 1 && lock->taken->first->opcode != IR_PHI &&
                   !loop_contains(&search->loops, lock->spin, lock->taken)
               ? attempt
               : NULL;
}

// A lane that skips the loop must miss nothing but the try.
static bool only_spins(const struct search *search, const struct spin_lock *lock,
                       const struct ir_value *attempt) {
    IR_FOR_ALL_INSTRUCTIONS (value, search->function) {
        bool is_inside = loop_contains(&search->loops, lock->spin, value->block);
        for (uint32_t i = 0; i < value->operand_count && !is_inside; i++)
            if (value->operands[i]->block &&
                loop_contains(&search->loops, lock->spin, value->operands[i]->block))
                return false;
        if (!is_inside || value == attempt || value->opcode == IR_LOAD || value->opcode == IR_FENCE)
            continue;
        for (uint32_t i = 0; i < value->block_count; i++)
            if (value->blocks[i] != lock->taken && ir_is_terminator(value) &&
                !loop_contains(&search->loops, lock->spin, value->blocks[i]))
                return false;
        if (ir_has_effect(value) && !ir_is_terminator(value))
            return false;
    }
    return true;
}

// Returns false unless the block either releases the lock, or passes it on to blocks that may.
static bool follow_block(const struct search *search, struct spin_lock *lock, struct ir_block *block,
                         bool *is_held_at_end) {
    IR_FOR_INSTRUCTIONS (value, block) {
        if (value->opcode == IR_STORE && value->flags & IR_ATOMIC &&
            are_same(value->operands[0], lock->address) && are_same(value->operands[1], lock->free)) {
            LIST_PUSH(search->function->arena, lock->releases, value);
            return true;
        }
        if (may_wait(search->may_wait, value) || value->opcode == IR_RETURN)
            return false;
    }
    is_held_at_end[block->id] = true;
    return true;
}

// Each way on from the lock must come to one release, and nothing else may come to those.
static bool find_releases(const struct search *search, struct spin_lock *lock) {
    struct arena *arena = search->function->arena;
    bool *is_reached = ARENA_NEW(arena, bool, search->function->block_count);
    bool *is_held_at_end = ARENA_NEW(arena, bool, search->function->block_count);
    LIST_PUSH(arena, lock->held, lock->taken);
    for (uint32_t i = 0; i < lock->held.count; i++) {
        struct ir_block *block = lock->held.items[i];
        if (!follow_block(search, lock, block, is_held_at_end))
            return false;
        for (uint32_t k = 0; k < block->last->block_count && is_held_at_end[block->id]; k++) {
            struct ir_block *next = block->last->blocks[k];
            if (!is_reached[next->id] && !(search->is_doomed[next->id] && !next->last->block_count))
                LIST_PUSH(arena, lock->held, next);
            is_reached[next->id] = true;
        }
    }
    for (uint32_t i = 1; i < lock->held.count; i++)
        for (uint32_t k = 0; k < lock->held.items[i]->predecessors.count; k++)
            if (!is_held_at_end[lock->held.items[i]->predecessors.items[k]->id])
                return false;
    return lock->releases.count;
}

static bool leaves_turn(const void *lock, const struct ir_value *value, const struct ir_block *user) {
    const ir_block_list *held = &((const struct spin_lock *)lock)->held;
    bool is_from_turn = false;
    bool is_in_turn = false;
    for (uint32_t i = 0; i < held->count; i++) {
        is_from_turn |= held->items[i] == value->block;
        is_in_turn |= held->items[i] == user;
    }
    return is_from_turn && !is_in_turn;
}

// Each release becomes a jump to `end`, and `onward` is left to go on from the one that the lane came to.
static void cut_at_releases(const struct spin_lock *lock, struct ir_block *end,
                            const struct ir_builder *onward) {
    struct ir_function *function = end->function;
    struct ir_value *which = new_variable(function);
    struct ir_value *choice =
        ir_switch(onward, read_variable(onward, which, IR_I32), end, lock->releases.count - 1);
    for (uint32_t i = 0; i < lock->releases.count; i++) {
        struct ir_value *release = lock->releases.items[i];
        struct ir_builder at = ir_at_end(release->block, release->location);
        choice->blocks[i] = ir_split_block(release->next);
        if (i)
            choice->cases[i - 1] = (struct ir_case){i, i};
        ir_remove(release);
        write_variable(&at, which, ir_constant(function, IR_I32, i));
        ir_jump(&at, end);
    }
}

static void share(const struct spin_lock *lock) {
    struct ir_function *function = lock->taken->function;
    struct ir_value *way_in = lock->spin->preheader->last;
    struct ir_value *release = lock->releases.items[0];
    struct ir_builder at = ir_before(way_in);
    struct ir_builder turn = ir_at_end(ir_add_block(function), at.location);
    struct ir_builder end = ir_at_end(ir_add_block(function), release->location);
    struct ir_builder after = ir_at_end(ir_add_block(function), release->location);
    struct ir_value *peers = ir_runtime(&at, RUNTIME_LOCK_PEERS, &lock->address);
    struct ir_value *waiting = new_variable(function);
    write_variable(&at, waiting, peers);
    ir_branch(&at, ir_runtime(&at, RUNTIME_IS_FIRST_PEER, &peers), lock->spin->header, turn.block);
    ir_remove(way_in);
    struct ir_value *way_out = lock->spin->header->last;
    way_out->blocks[way_out->blocks[1] == lock->taken] = turn.block;

    struct ir_value *left = read_variable(&turn, waiting, IR_I32);
    ir_runtime(&turn, RUNTIME_MEET_PEERS, &peers);
    struct ir_value *has_turn = ir_runtime(&turn, RUNTIME_IS_FIRST_PEER, &left);
    ir_branch(&turn, has_turn, lock->taken, end.block);
    struct ir_value *rest = ir_binary(&end, IR_AND, left, ir_binary_constant(&end, IR_SUB, left, 1));
    write_variable(&end, waiting, rest);
    ir_branch(&end, ir_compare(&end, IR_NE, rest, ir_constant(function, IR_I32, 0)), turn.block, after.block);

    struct ir_builder last = branch_off_if(&after, has_turn);
    cut_at_releases(lock, end.block, &after);
    ir_insert(&last, release);
    ir_jump(&last, after.block);
    demote_uses(function, leaves_turn, lock);
    promote_variables(function);
}

// Returns whether it has changed the function. A loop that has been shared leads to a block with other ways
// in.
static bool share_one_lock(struct ir_function *function, const bool *waiting_functions) {
    struct search search = {function, waiting_functions, .loops = find_loops(function)};
    search.is_doomed = find_doomed_blocks(function);
    for (uint32_t i = 0; i < search.loops.all.count; i++) {
        struct spin_lock lock = {.spin = search.loops.all.items[i]};
        const struct ir_value *attempt = match_try(&search, &lock);
        if (attempt && only_spins(&search, &lock, attempt) && find_releases(&search, &lock)) {
            share(&lock);
            return true;
        }
    }
    return false;
}

void share_locks(struct module *module) {
    const struct compile_options *options = module->options;
    if (!options->has_warps || options->suspends || !options->maps_ranges ||
        module->kernel->traits.is_grouped)
        return;
    const bool *waiting_functions = find_waiting_functions(module);
    IR_FOR_FUNCTIONS (function, module)
        while (waiting_functions[function->id] && share_one_lock(function, waiting_functions))
            continue;
}
