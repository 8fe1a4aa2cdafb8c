// Stops a lane from noting the number of an iteration that cannot fail.
//
//   loop: OFL_SET_ITERATION(i); mapped store y[i]   =>   loop: mapped store y[i]
//
// The number is for the error's message. A lean kernel keeps it in the lane's stack, where each lane's store
// costs as much as a scattered load. Needs the root to be the kernel, with all its failures in place.
#include "plugin/compiler/passes/passes.h"

static bool cannot_fail(const struct ir_value *value) {
    if (value->opcode == IR_LOAD || value->opcode == IR_STORE)
        return value->flags & IR_MAPPED || value->operands[0]->space == IR_PRIVATE;
    if (value->opcode == IR_RUNTIME)
        return runtime_rows[value->index].effect != RUNTIME_MAY_STOP;
    return ir_is_pure(value) || value->opcode == IR_PHI || value->opcode == IR_JUMP ||
           value->opcode == IR_BRANCH || value->opcode == IR_SWITCH || value->opcode == IR_RETURN;
}

// Whether a failure can come between it and the next.
static bool is_needed(const struct ir_value *note) {
    struct ir_function *kernel = note->block->function;
    bool *is_visited = ARENA_NEW(kernel->arena, bool, kernel->block_count);
    ir_value_list pending = {0};
    LIST_PUSH(kernel->arena, pending, note->next);
    while (pending.count) {
        const struct ir_value *value = pending.items[--pending.count];
        for (; value && !is_runtime(value, RUNTIME_SET_ITERATION); value = value->next) {
            if (!cannot_fail(value))
                return true;
            for (uint32_t i = 0; ir_is_terminator(value) && i < value->block_count; i++) {
                if (!is_visited[value->blocks[i]->id])
                    LIST_PUSH(kernel->arena, pending, value->blocks[i]->first);
                is_visited[value->blocks[i]->id] = true;
            }
        }
    }
    return false;
}

void drop_iteration_numbers(struct module *module) {
    if (!module->options->maps_ranges || module->options->suspends)
        return;
    ir_value_list needless = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, module->root)
        if (is_runtime(value, RUNTIME_SET_ITERATION) && !is_needed(value))
            LIST_PUSH(module->arena, needless, value);
    for (uint32_t i = 0; i < needless.count; i++)
        ir_remove(needless.items[i]);
}
