// Decides whether an iteration can be a work-group, and who runs each of its blocks.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/escape.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/groups/groups.h"

struct walk {
    bool *is_reached; // by block id
    ir_block_list pending;
};

static void reach(struct walk *walk, struct ir_block *block) {
    if (!walk->is_reached[block->id])
        LIST_PUSH(block->function->arena, walk->pending, block);
    walk->is_reached[block->id] = true;
}

static void walk_backwards(struct walk *walk) {
    while (walk->pending.count) {
        const struct ir_block *block = walk->pending.items[--walk->pending.count];
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            reach(walk, block->predecessors.items[i]);
    }
}

static struct walk new_walk(const struct ir_function *function) {
    return (struct walk){.is_reached = ARENA_NEW(function->arena, bool, function->block_count)};
}

static bool has_counted_form(const struct ir_value *counter) {
    const struct ir_value *branch = counter->block->last;
    if (branch->opcode != IR_BRANCH || counter->operand_count < 2)
        return false;
    const struct ir_value *test = branch->operands[0];
    if (test->opcode != IR_COMPARE || test->index != IR_ULT || test->operands[0] != counter ||
        test->next != branch || test->previous->opcode != IR_PHI)
        return false;
    uint32_t entries = 0;
    for (uint32_t i = 0; i < counter->operand_count; i++)
        entries += !ir_dominates(counter->block, counter->blocks[i]);
    return entries == 1;
}

// Each lane would have its own copy of such a variable, which is right only if one iteration uses it.
static bool carries_outer_variable(const struct ir_value *counter) {
    IR_FOR_PHIS (phi, counter->block) {
        if (phi == counter || find_lane_reduction(phi))
            continue;
        for (uint32_t i = 0; i < phi->operand_count; i++)
            if (!ir_dominates(phi->block, phi->blocks[i]) && phi->operands[i]->opcode != IR_UNDEFINED)
                return true;
    }
    return false;
}

static const char *claim_loop(struct group *group, struct ir_value *counter) {
    struct ir_block *header = counter->block;
    if (!has_counted_form(counter))
        return "an inner loop has lost its form";
    struct walk body = new_walk(group->function);
    body.is_reached[header->id] = true;
    for (uint32_t i = 0; i < counter->block_count; i++)
        if (ir_dominates(header, counter->blocks[i]))
            reach(&body, counter->blocks[i]);
    walk_backwards(&body);

    IR_FOR_BLOCKS (block, group->function) {
        if (!body.is_reached[block->id])
            continue;
        group->roles[block->id] = ROLE_SHARED;
        for (uint32_t i = 0; i < block->last->block_count && block != header; i++) {
            uint32_t successor = block->last->blocks[i]->id;
            if (!body.is_reached[successor] && group->roles[successor] != ROLE_DOOMED)
                return "an exception from an inner loop is caught outside it";
        }
    }
    IR_FOR_PHIS (phi, header)
        if (ir_type_size(phi->type) > GROUP_CELL_BYTES)
            return "an inner loop writes a long double or __int128 of the outer one";
    if (group->may_synchronise && carries_outer_variable(counter))
        return "an inner loop writes a variable of the outer one, perhaps under a lock";
    LIST_PUSH(group->function->arena, group->counters, counter);
    return NULL;
}

// Each lane that throws would run the outer iteration's destructors.
static bool cleans_up_after_exception(const struct group *group) {
    struct walk doomed = new_walk(group->function);
    IR_FOR_BLOCKS (block, group->function)
        for (uint32_t i = 0; i < block->last->block_count && group->roles[block->id] == ROLE_SHARED; i++)
            reach(&doomed, block->last->blocks[i]);
    bool *is_unwinding = ARENA_NEW(group->function->arena, bool, group->function->block_count);
    IR_FOR_BLOCKS (block, group->function) {
        if (group->roles[block->id] != ROLE_DOOMED || !doomed.is_reached[block->id])
            continue;
        IR_FOR_INSTRUCTIONS (value, block) {
            if (is_runtime(value, RUNTIME_SET_EXCEPTION))
                is_unwinding[block->id] = true;
            else if (is_unwinding[block->id] && (ir_is_call(value) || value->opcode == IR_STORE))
                return true;
        }
        for (uint32_t i = 0; i < block->last->block_count; i++) {
            reach(&doomed, block->last->blocks[i]);
            is_unwinding[block->last->blocks[i]->id] |= is_unwinding[block->id];
        }
    }
    return false;
}

struct ir_value *find_lane_reduction(const struct ir_value *phi) {
    IR_FOR_ALL_INSTRUCTIONS (value, phi->block->function)
        if (is_runtime(value, RUNTIME_REDUCE_LANES) && value->operands[0] == phi)
            return value;
    return NULL;
}

static const char *check_instruction(const struct group *group, const struct ir_value *value) {
    if (group->roles[value->block->id] != ROLE_ALL)
        return NULL;
    if (value->opcode == IR_ALLOCATE)
        return "it has a variable-length array";
    if (!is_runtime(value, RUNTIME_REDUCE_LANES))
        return NULL;
    const struct ir_value *total = value->operands[0];
    bool is_carried = total->opcode == IR_PHI && group->roles[total->block->id] == ROLE_SHARED;
    return is_carried || total->opcode == IR_CONSTANT ? NULL : "an inner reduction is kept in memory";
}

static bool has_host_call(const struct module *module) {
    IR_FOR_FUNCTIONS (function, module) {
        ir_analyse_flow(function);
        const bool *is_doomed = find_doomed_blocks(function);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            if (value->opcode == IR_HOST_CALL && !is_doomed[value->block->id])
                return true;
    }
    return false;
}

// A software cache brings a work-group's variables together with the host's copy of them only at host calls.
static bool may_share_atomic_with_host(const struct group *group) {
    if (group->module->options->shares_memory)
        return false;
    struct ir_value **unshared = find_unshared_pointers(group->function);
    bool has_atomic = false;
    IR_FOR_ALL_INSTRUCTIONS (value, group->function) {
        if (value->opcode != IR_ATOMIC_UPDATE && value->opcode != IR_COMPARE_EXCHANGE &&
            !((value->opcode == IR_LOAD || value->opcode == IR_STORE) && value->flags & IR_ATOMIC))
            continue;
        const struct ir_value *root = split_address(value->operands[0]).root;
        has_atomic |= root->opcode == IR_SLOT && !unshared[root->id];
    }
    return has_atomic && has_host_call(group->module);
}

const char *plan_group(struct group *group) {
    struct ir_function *function = group->function;
    group->roles = ARENA_NEW(function->arena, uint8_t, function->block_count);
    const bool *is_doomed = find_doomed_blocks(function);
    IR_FOR_BLOCKS (block, function)
        group->roles[block->id] = is_doomed[block->id] ? ROLE_DOOMED : ROLE_ALL;
    // Outer loops come first, and claim the loops inside them.
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block) {
            bool is_outermost = phi->flags & IR_INDEPENDENT && group->roles[block->id] == ROLE_ALL;
            const char *obstacle = is_outermost ? claim_loop(group, phi) : NULL;
            if (obstacle)
                return obstacle;
        }
    }
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        const char *obstacle = check_instruction(group, value);
        if (obstacle && group->counters.count)
            return obstacle;
    }
    if (group->counters.count && may_share_atomic_with_host(group))
        return "a host thread may use an atomic variable of it";
    return cleans_up_after_exception(group) ? "an exception from an inner loop would run destructors" : NULL;
}
