// Makes one branch of two tests in a row that leave a loop for the same place.
//
//   while (step < limit && error(x) > tolerance)   =>   while ((step < limit) & (error(x) > tolerance))
//
// A warp stalls at each branch, and a driver can turn no loop's exit into a predicate. The second test is
// made in vain at most once. The loop no longer looks counted, so this comes after all that bounds loops.
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"

enum { LONGEST_TEST = 8, FEW_TRIPS = 256 };

// Which way the block's branch leaves the loop, or -1 unless exactly one does.
static int leaving_side(const struct loops *loops, const struct loop *loop, const struct ir_block *block) {
    const struct ir_value *end = block->last;
    if (end->opcode != IR_BRANCH ||
        loop_contains(loops, loop, end->blocks[0]) == loop_contains(loops, loop, end->blocks[1]))
        return -1;
    return loop_contains(loops, loop, end->blocks[0]);
}

// A driver can unroll such a loop, and where lanes suspend it needs no fuel.
static bool counts_few_trips(const struct loops *loops, const struct loop *loop,
                             const struct ir_block *block) {
    struct loop_test test;
    return read_test(loops, loop, block, &test) && !ir_is_float(test.bound->type) &&
           test.bound->opcode == IR_CONSTANT && test.bound->bits[0] - 1 < FEW_TRIPS;
}

static bool leave_alike(const struct ir_block *first, const struct ir_block *second, struct ir_block *exit) {
    IR_FOR_PHIS (phi, exit)
        if (ir_incoming(phi, first) != ir_incoming(phi, second))
            return false;
    return true;
}

static struct ir_value *stays(struct ir_builder *at, struct ir_value *condition, int leaving) {
    return leaving ? condition : ir_binary_constant(at, IR_XOR, condition, 1);
}

// The second block's branch decides for both, and `simplify` joins the blocks.
static bool merge_with_next(const struct loops *loops, const struct loop *loop, struct ir_block *first) {
    int side = leaving_side(loops, loop, first);
    if (side < 0 || first->last->operands[0]->opcode == IR_CONSTANT || counts_few_trips(loops, loop, first))
        return false;
    struct ir_block *exit = first->last->blocks[side];
    struct ir_block *second = first->last->blocks[!side];
    int second_side = leaving_side(loops, loop, second);
    if (second_side < 0 || second->last->blocks[second_side] != exit || second->predecessors.count != 1 ||
        counts_few_trips(loops, loop, second) || !is_cheap_to_speculate(second, LONGEST_TEST) ||
        !leave_alike(first, second, exit))
        return false;
    struct ir_value *branch = second->last;
    struct ir_builder at = ir_before(branch);
    struct ir_value *passed = stays(&at, first->last->operands[0], side);
    // Unlike `and`, this is defined even if the second test overflows.
    branch->operands[0] = ir_select(&at, passed, stays(&at, branch->operands[0], second_side), passed);
    branch->blocks[0] = branch->blocks[!second_side];
    branch->blocks[1] = exit;
    first->last->operands[0] = ir_constant(first->function, IR_I1, side);
    return true;
}

void merge_exits(struct module *module) {
    if (!module->options->has_warps || module->is_large)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        struct loops loops = find_loops(function);
        IR_FOR_BLOCKS (block, function)
            if (loops.innermost[block->id])
                merge_with_next(&loops, loops.innermost[block->id], block);
        simplify(function);
    }
}
