// Keeps the places where a warp's lanes should meet: the head of each loop, its exits, and a shared return.
//
//   exit:  jump next   =>   exit:  OFL_JOIN(); jump next
//
// A driver removes a block that does nothing, and copies a short one into each way that leads to it. The
// lanes that would have met there then go on apart. Marking every other join too costs more than it gains.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/passes.h"

enum { SHORTEST_PROGRAM = 400 }; // in instructions

static bool is_meeting_place(const struct loops *loops, const struct ir_block *block) {
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        if (!loop_contains(loops, loops->innermost[block->predecessors.items[i]->id], block))
            return true;
    const struct loop *loop = loops->innermost[block->id];
    if (loop && block == loop->header)
        return !is_straight(loop);
    return block->predecessors.count > 1 && block->last->opcode == IR_RETURN;
}

// That does as well as a mark.
static bool has_probe(const struct ir_block *block) {
    IR_FOR_INSTRUCTIONS (value, block)
        if (is_runtime(value, RUNTIME_PROBE))
            return true;
    return false;
}

static void mark_function(struct ir_function *function) {
    struct loops loops = find_loops(function);
    const bool *is_doomed = find_doomed_blocks(function);
    IR_FOR_BLOCKS (block, function) {
        struct ir_builder at = ir_at_start(block);
        if (is_meeting_place(&loops, block) && !is_doomed[block->id] && !has_probe(block))
            ir_runtime(&at, RUNTIME_JOIN, NULL);
    }
}

void mark_joins(struct module *module) {
    if (!has_uneven_lanes(module) || program_size(module) <= SHORTEST_PROGRAM)
        return;
    IR_FOR_FUNCTIONS (function, module)
        mark_function(function);
}
