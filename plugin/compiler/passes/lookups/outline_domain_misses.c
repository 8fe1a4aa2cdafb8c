// Lets an iteration start again, in a copy of itself, at a call outside its domain.
//
//   switch (ofl_domain_find(%f)) ..., else host_call %f(%ray)   =>   ..., else { invoke again(x, y, z);
//   return }
//
// Such a call is seldom made, but each local that it is given has to live on the stack, which a GPU reaches
// slowly. An iteration that has changed nothing so far can be run again with the same result. Needs the root
// to be `iteration`, with its calls inlined and exceptions lowered.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

// In instructions, since the copy doubles the time of the build.
enum { LARGEST_ITERATION = 3000, COORDINATES = 3 };

static bool is_domain_miss(const struct ir_value *value) {
    return value->opcode == IR_HOST_CALL && !value->name;
}

static bool is_in_slot(struct ir_value *pointer) {
    return pointer->type == IR_PTR && split_address(pointer).root->opcode == IR_SLOT;
}

static bool can_be_repeated(const struct ir_value *value) {
    bool writes = value->opcode == IR_STORE || value->opcode == IR_COPY || value->opcode == IR_FILL;
    if (writes && !(value->flags & (IR_VOLATILE | IR_ATOMIC)))
        return is_in_slot(value->operands[0]);
    return !ir_has_effect(value) || ir_is_terminator(value);
}

// The first instruction of the block that cannot be repeated, or null.
static struct ir_value *first_effect(const struct ir_block *block) {
    IR_FOR_INSTRUCTIONS (value, block)
        if (!can_be_repeated(value))
            return value;
    return NULL;
}

// By block id: whether some path to the block has an effect. A miss on a path with none ends that path.
static bool *find_tainted_blocks(struct ir_function *function) {
    bool *is_tainted = ARENA_NEW(function->arena, bool, function->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, function) {
            const struct ir_value *effect = first_effect(block);
            bool passes_on = is_tainted[block->id] || (effect && !is_domain_miss(effect));
            for (uint32_t i = 0; i < block->last->block_count && passes_on; i++) {
                changed |= !is_tainted[block->last->blocks[i]->id];
                is_tainted[block->last->blocks[i]->id] = true;
            }
        }
    }
    return is_tainted;
}

// Empty unless one of them is given a local.
static ir_value_list find_early_misses(struct ir_function *function) {
    const bool *is_tainted = find_tainted_blocks(function);
    ir_value_list misses = {0};
    bool has_local = false;
    IR_FOR_BLOCKS (block, function) {
        struct ir_value *effect = is_tainted[block->id] ? NULL : first_effect(block);
        if (!effect || !is_domain_miss(effect))
            continue;
        LIST_PUSH(function->arena, misses, effect);
        for (uint32_t i = 0; i < effect->operand_count; i++)
            has_local |= is_in_slot(effect->operands[i]);
    }
    return has_local ? misses : (ir_value_list){0};
}

static bool has_inner_parallel_loop(const struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->flags & IR_INDEPENDENT)
            return true;
    return false;
}

static struct ir_function *copy_iteration(struct module *module) {
    struct ir_function *again = new_function(module, "again", IR_VOID, module->root->location);
    struct ir_builder at = ir_at_end(again->first, again->location);
    for (uint32_t i = 0; i < COORDINATES; i++)
        ir_add_parameter(again, IR_I64);
    struct ir_value *call = ir_invoke(&at, module->root, COORDINATES, again->parameters.items);
    ir_return(&at, NULL);
    inline_call(call);
    simplify(again);
    return again;
}

void outline_domain_misses(struct module *module) {
    struct ir_function *iteration = module->root;
    if (module->options->shares_memory || module->is_large || !module->options->is_loop ||
        iteration->parameters.count > COORDINATES || ir_count_instructions(iteration) > LARGEST_ITERATION ||
        has_inner_parallel_loop(iteration))
        return;
    ir_value_list misses = find_early_misses(iteration);
    if (!misses.count)
        return;
    struct ir_function *again = copy_iteration(module);
    struct ir_builder restart = ir_at_end(ir_add_block(iteration), iteration->location);
    ir_invoke(&restart, again, COORDINATES, iteration->parameters.items);
    ir_return(&restart, NULL);
    for (uint32_t i = 0; i < misses.count; i++) {
        struct ir_builder at = ir_at_end(misses.items[i]->block, misses.items[i]->location);
        ir_split_block(misses.items[i]);
        ir_jump(&at, restart.block);
    }
    optimise(iteration);
}
