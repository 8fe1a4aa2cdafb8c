// Keeps in a value what an inner loop loads and stores at one address on every trip.
//
//   for (k...) *sum += a[k]   =>   value = *sum; for (k...) value += a[k]; *sum = value
//
// Captured variables and members are updated so, and GCC has not yet moved them when the IR is taken. No
// driver can, since under a software cache each of the two accesses may miss. Needs hoist to have run.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/demote.h"

// Each is compared with each.
enum { MOST_ACCESSES = 64 };

struct plain_loop {
    const struct loop *loop;
    struct ir_block *exiting;
    struct ir_block *exit;
    ir_value_list accesses; // in the order of the loop's blocks; null once an access is gone
};

// False unless the loop is serial and innermost, has one way out, and no effects but plain accesses.
static bool survey(struct plain_loop *plain, const struct loops *loops) {
    const struct loop *loop = plain->loop;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct ir_block *block = loop->blocks.items[i];
        if (loops->innermost[block->id] != loop)
            return false;
        IR_FOR_INSTRUCTIONS (value, block) {
            if (is_plain_access(value))
                LIST_PUSH(block->function->arena, plain->accesses, value);
            else if (value->flags & IR_INDEPENDENT || (ir_has_effect(value) && !ir_is_terminator(value)))
                return false;
        }
        for (uint32_t k = 0; k < block->last->block_count; k++) {
            if (loop_contains(loops, loop, block->last->blocks[k]))
                continue;
            if (plain->exit)
                return false;
            plain->exiting = block;
            plain->exit = block->last->blocks[k];
        }
    }
    return plain->exit && plain->accesses.count <= MOST_ACCESSES;
}

static bool is_same_cell(const struct ir_value *access, const struct ir_value *load) {
    return access && access->operands[0] == load->operands[0] && accessed_type(access) == load->type;
}

static bool meets_another_cell(const struct plain_loop *plain, const struct ir_value *access,
                               const struct ir_value *load) {
    for (uint32_t i = 0; i < plain->accesses.count; i++) {
        const struct ir_value *other = plain->accesses.items[i];
        if (other && !is_same_cell(other, load) && may_conflict(access, other))
            return true;
    }
    return false;
}

// The store that can stand for all those to the load's cell, or null. It is made on every way to the exit, so
// the cell is not written where the program leaves it alone.
static struct ir_value *find_store(const struct plain_loop *plain, const struct ir_value *load) {
    struct ir_value *store = NULL;
    for (uint32_t i = 0; i < plain->accesses.count; i++) {
        struct ir_value *access = plain->accesses.items[i];
        if (!is_same_cell(access, load))
            continue;
        if (access->alias != load->alias || meets_another_cell(plain, access, load))
            return NULL;
        if (access->opcode == IR_STORE && ir_dominates(access->block, plain->exiting))
            store = access;
    }
    return store;
}

static void keep_in_value(struct plain_loop *plain, const struct ir_value *load, const struct ir_value *store,
                          struct ir_block *after) {
    struct ir_function *function = after->function;
    struct ir_value *variable = new_variable(function);
    struct ir_builder before = ir_before(plain->loop->preheader->last);
    struct ir_value *first = ir_insert(&before, ir_copy_value(function, load));
    write_variable(&before, variable, first);
    struct ir_builder end = ir_before(after->last);
    struct ir_value *last = ir_copy_value(function, store);
    last->operands[1] = read_variable(&end, variable, load->type);
    ir_insert(&end, last);
    for (uint32_t i = 0; i < plain->accesses.count; i++) {
        struct ir_value *access = plain->accesses.items[i];
        if (!is_same_cell(access, first))
            continue;
        struct ir_builder at = ir_before(access);
        if (access->opcode == IR_LOAD) {
            ir_replace(access, read_variable(&at, variable, access->type));
        } else {
            write_variable(&at, variable, access->operands[1]);
            ir_remove(access);
        }
        plain->accesses.items[i] = NULL;
    }
}

// Returns whether it changed the loop.
static bool sink_from_loop(const struct loops *loops, const struct loop *loop) {
    struct plain_loop plain = {.loop = loop};
    if (!survey(&plain, loops))
        return false;
    struct ir_block *after = NULL;
    for (uint32_t i = 0; i < plain.accesses.count; i++) {
        const struct ir_value *load = plain.accesses.items[i];
        // An address that a cell held is gone from its block, but no more invariant for that.
        if (!load || load->opcode != IR_LOAD || load->operands[0]->replacement ||
            !has_invariant_operands(loops, loop, load))
            continue;
        const struct ir_value *store = find_store(&plain, load);
        if (!store)
            continue;
        after = after ? after : ir_split_edge(plain.exiting, plain.exit);
        keep_in_value(&plain, load, store, after);
    }
    return after;
}

void sink_stores(struct ir_function *function) {
    struct loops loops = find_loops(function);
    bool has_changed = false;
    for (uint32_t i = 0; i < loops.all.count && !loops.is_irreducible; i++)
        has_changed |= sink_from_loop(&loops, loops.all.items[i]);
    if (has_changed)
        promote_variables(function);
    simplify(function);
}
