// Tells the driver roughly how often each block runs.
//
//   loop: ...                     loop: OFL_WEIGHT(512); ...
//         if (missed) stage  =>         if (missed) { OFL_WEIGHT(1); stage }
//         ...                           OFL_WEIGHT(512); ...
//
// Left to itself, an assembler takes a miss to be as likely as a hit. It then lays the miss out in the middle
// of the loop, and spills the loop's values so that the miss has registers. NVIDIA's moves a block out of the
// way only if its neighbours have weights too, and it is a detour that comes straight back. So the
// decision comes first, for `join_lookups` to give every miss that shape.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"

enum {
    // In instructions. With weights, the assembler's time grows much faster than the program.
    SHORTEST_PROGRAM = 400,
    LONGEST_PROGRAM = 7000,

    COLD_WEIGHT = 1,
    ENTRY_WEIGHT = 256,
    LOOP_FACTOR = 2,
    DEEPEST_WEIGHED_LOOP = 4,
};

static bool is_cold_call(const struct ir_value *value) {
    return is_runtime(value, RUNTIME_STAGE) || is_runtime(value, RUNTIME_COMMIT) ||
           is_runtime(value, RUNTIME_HOST_CALL);
}

// Whether the lane takes this edge only with an exception on its way.
static bool unwinds(const struct ir_block *from, const struct ir_block *to) {
    const struct ir_value *test = from->last->opcode == IR_BRANCH ? from->last->operands[0] : NULL;
    return test && test->opcode == IR_COMPARE && is_runtime(test->operands[0], RUNTIME_EXCEPTION) &&
           test->operands[1]->opcode == IR_CONSTANT && from->last->blocks[test->index == IR_EQ ? 0 : 1] != to;
}

static bool is_reached_seldom(const struct ir_block *block, const bool *is_cold) {
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const struct ir_block *before = block->predecessors.items[i];
        if (before->order < block->order && !is_cold[before->id] && !unwinds(before, block))
            return false;
    }
    return block->predecessors.count > 0;
}

// By block id.
static const uint32_t *find_weights(struct ir_function *function) {
    struct loops loops = find_loops(function);
    bool *is_cold = find_doomed_blocks(function);
    uint32_t *weights = ARENA_NEW(function->arena, uint32_t, function->block_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (value, block)
            is_cold[block->id] |= is_cold_call(value);
        is_cold[block->id] |= is_reached_seldom(block, is_cold);
        uint32_t weight = ENTRY_WEIGHT;
        const struct loop *loop = loops.innermost[block->id];
        for (uint32_t depth = 0; loop && depth < DEEPEST_WEIGHED_LOOP; loop = loop->parent, depth++)
            weight *= LOOP_FACTOR;
        weights[block->id] = is_cold[block->id] ? COLD_WEIGHT : weight;
    }
    return weights;
}

// An empty block that had a weight could not be merged with another.
static bool needs_weight(const struct ir_block *block, const uint32_t *weights) {
    bool is_hot = weights[block->id] != COLD_WEIGHT;
    for (uint32_t i = 0; i < block->last->block_count; i++)
        if (is_hot && weights[block->last->blocks[i]->id] == COLD_WEIGHT)
            return true;
    return !block->dominator || weights[block->id] != weights[block->dominator->id] ||
           (is_hot && block->first != block->last);
}

static void weigh_function(struct ir_function *function) {
    const uint32_t *weights = find_weights(function);
    IR_FOR_BLOCKS (block, function) {
        if (!needs_weight(block, weights))
            continue;
        struct ir_builder at = ir_at_start(block);
        struct ir_value *weight = ir_constant(function, IR_I32, weights[block->id]);
        ir_runtime(&at, RUNTIME_WEIGHT, &weight);
    }
}

void decide_on_weights(struct module *module) {
    struct kernel_traits *traits = &module->kernel->traits;
    uint64_t size = program_size(module);
    traits->has_weights = module->options->heeds_weights && !traits->is_lookup_free &&
                          size > SHORTEST_PROGRAM && size <= LONGEST_PROGRAM;
}

void weigh_blocks(struct module *module) {
    if (module->kernel->traits.has_weights)
        IR_FOR_FUNCTIONS (function, module)
            weigh_function(function);
}
