// Makes each iteration that has inner __offload_for loops a work-group.
//
// The lanes share the inner loops (shared_loop.c), and all run the code around them (effects.c). The
// variables of that code are flagged IR_GROUP_SLOT, so that the frame has one of each for the whole group.
// Needs the root to be `iteration`, with the inner loops inlined and exceptions lowered.
#include "plugin/compiler/passes/groups/groups.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

void emit_barrier(const struct ir_builder *at) {
    ir_runtime(at, RUNTIME_BARRIER, NULL);
}

struct ir_value *new_cells(struct ir_function *function, uint32_t count) {
    struct ir_value *cells = ir_add_slot(function, (uint64_t)count * GROUP_CELL_BYTES, GROUP_CELL_BYTES);
    cells->flags = IR_GROUP_SLOT;
    cells->name = "cells";
    return cells;
}

static enum ir_type type_in_memory(enum ir_type type) {
    return type == IR_I1 ? IR_I8 : type;
}

// Volatile, or the cell would be promoted to a value of each lane's own.
void store_cell(const struct ir_builder *at, struct ir_value *cell, struct ir_value *value) {
    ir_store(at, cell, ir_reinterpret(at, value, type_in_memory(value->type)), GROUP_CELL_BYTES)->flags =
        IR_VOLATILE;
}

struct ir_value *load_cell(const struct ir_builder *at, enum ir_type type, struct ir_value *cell) {
    struct ir_value *load = ir_load(at, type_in_memory(type), cell, GROUP_CELL_BYTES);
    load->flags = IR_VOLATILE;
    return ir_reinterpret(at, load, type);
}

struct ir_block *begin_if(struct ir_builder *at, struct ir_value *condition) {
    struct ir_block *taken = ir_add_block(at->block->function);
    struct ir_block *join = ir_add_block(at->block->function);
    ir_branch(at, condition, taken, join);
    at->block = taken;
    return join;
}

void end_if(struct ir_builder *at, struct ir_block *join) {
    ir_jump(at, join);
    at->block = join;
}

// Where all lanes turn towards a failure, the first goes on alone.
static void dismiss_other_lanes(const struct group *group, struct ir_block *from, struct ir_block *doomed) {
    struct ir_block *turn = ir_split_edge(from, doomed);
    struct ir_builder at = ir_before(turn->last);
    struct ir_builder others = ir_at_end(ir_add_block(group->function), at.location);
    emit_failure(&others, KERNEL_FAULT_NONE, NULL, NULL);
    emit_barrier(&at);
    ir_branch(&at, ir_compare(&at, IR_EQ, group->lane, ir_constant(group->function, IR_I64, 0)), doomed,
              others.block);
    ir_remove(turn->last);
}

static void remove_idle_barriers(struct ir_function *function) {
    IR_FOR_BLOCKS (block, function) {
        bool is_idle = false;
        IR_FOR_INSTRUCTIONS (value, block) {
            bool is_barrier = is_runtime(value, RUNTIME_BARRIER);
            if (is_barrier && is_idle)
                ir_remove(value);
            else
                is_idle = is_barrier || (is_idle && ir_is_pure(value));
        }
    }
}

static void form_group(struct group *group) {
    struct ir_function *function = group->function;
    for (uint32_t i = 0; i < function->slots.count; i++)
        if (!(function->slots.items[i]->flags & IR_PER_ITERATION))
            function->slots.items[i]->flags |= IR_GROUP_SLOT;
    struct ir_builder at = ir_at_start(function->first);
    group->lane = ir_runtime(&at, RUNTIME_GROUP_LANE, NULL);
    group->size = ir_runtime(&at, RUNTIME_GROUP_SIZE, NULL);

    find_own_pointers(group);
    uint32_t planned = function->block_count;
    IR_FOR_BLOCKS (block, function) {
        for (uint32_t i = 0; block->id < planned && i < block->last->block_count; i++) {
            struct ir_block *next = block->last->blocks[i];
            bool leaves_step = group->roles[block->id] == ROLE_ALL;
            if (leaves_step && next->id < planned && group->roles[next->id] == ROLE_DOOMED)
                dismiss_other_lanes(group, block, next);
        }
    }
    IR_FOR_BLOCKS (block, function)
        if (block->id < planned && group->roles[block->id] == ROLE_ALL)
            guard_effects(group, block);
    for (uint32_t i = 0; i < group->counters.count; i++)
        share_loop(group, group->counters.items[i]);
    simplify(function);
    remove_idle_barriers(function);
}

void share_nested_loops(struct module *module) {
    if (!module->options->scratch_bytes)
        return;
    struct group group = {.module = module, .function = module->root};
    group.may_synchronise = find_effects(group.function, UINT32_MAX).synchronisation != NULL;
    simplify(group.function);
    const char *obstacle = plan_group(&group);
    if (obstacle) {
        add_report(module, group.function->location,
                   arena_format(module->arena, "inner loops run on one lane: %s", obstacle));
    } else if (group.counters.count) {
        form_group(&group);
        module->kernel->traits.is_grouped = true;
        module->kernel->traits.is_one_group = !module->options->is_loop;
        add_report(module, group.function->location, "each iteration is a work-group");
    }
}
