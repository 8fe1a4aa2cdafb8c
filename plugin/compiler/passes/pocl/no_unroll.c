// Keeps a CPU's driver from unrolling loops over the rows of a sparse structure.
//
//   for (...; k < ends[i]; k++) use(x[index[k]])   =>   for (...; opaque(k) < ends[i]; k++) use(x[index[k]])
//
// Such rows are short and differ in length, so each end of a loop is a branch that the processor mispredicts.
// Unrolling makes two loops, and gains nothing where the time goes in scattered loads.
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/passes.h"

// Whether the value is worked out, within the loop, from something that the loop loads.
static bool follows_load(const struct loops *loops, const struct loop *loop, struct ir_value *value) {
    enum { MOST_VISITS = 16 };
    struct ir_value *found[MOST_VISITS] = {value};
    for (uint32_t at = 0, count = 1; at < count; at++) {
        if (!found[at]->block || !loop_contains(loops, loop, found[at]->block))
            continue;
        if (found[at]->opcode == IR_LOAD)
            return true;
        for (uint32_t i = 0;
             found[at]->opcode != IR_PHI && i < found[at]->operand_count && count < MOST_VISITS; i++)
            found[count++] = found[at]->operands[i];
    }
    return false;
}

static bool loads_indirectly(const struct loops *loops, const struct loop *loop) {
    for (uint32_t i = 0; i < loop->blocks.count; i++)
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i])
            if (value->opcode == IR_LOAD && follows_load(loops, loop, value->operands[0]))
                return true;
    return false;
}

static void hide_counter(struct ir_value *branch, struct ir_value *counter) {
    struct ir_builder at = ir_before(branch);
    struct ir_value *word = ir_reinterpret(&at, counter, IR_I64);
    word = ir_reinterpret(&at, ir_runtime(&at, RUNTIME_OPAQUE, &word), counter->type);
    struct ir_value *test = ir_insert(&at, ir_copy_value(at.block->function, branch->operands[0]));
    test->operands[test->operands[1] == counter] = word;
    branch->operands[0] = test;
}

void prevent_unrolling(struct module *module) {
    if (!module->options->runs_host_code || module->options->vector_lanes <= 1)
        return;
    struct loops loops = find_loops(module->root);
    for (uint32_t i = 0; i < loops.all.count && !loops.is_irreducible; i++) {
        const struct loop *loop = loops.all.items[i];
        if (!loop->parent || !loads_indirectly(&loops, loop))
            continue;
        for (uint32_t k = 0; k < loop->blocks.count; k++) {
            struct loop_test test;
            if (read_test(&loops, loop, loop->blocks.items[k], &test) &&
                ir_type_size(test.counter->type) <= 8 && follows_load(&loops, loop->parent, test.bound))
                hide_counter(loop->blocks.items[k]->last, test.counter);
        }
    }
}
