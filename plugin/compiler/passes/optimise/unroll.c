// Writes out the few trips of a loop whose count is a constant, such as one over x, y and z.
//
//   for (k = 0; k < 3; k++) p->at[k] += v[k]   =>   p->at[0] += v[0]; p->at[1] += v[1]; p->at[2] += v[2]
//
// A driver would do so too, but by then the accesses have a lookup or a range each. With constant offsets
// they share one, and a local array becomes values. Each round peels one trip off every innermost loop.
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/lookups/loop_versioning.h"
#include "plugin/compiler/passes/passes.h"

enum {
    MOST_TRIPS = 4,
    MOST_ROUNDS = 3 * (MOST_TRIPS + 1), // for three loops in a nest
    // In instructions.
    LARGEST_RESULT = 200,
    LARGEST_FUNCTION = 1200,
};

static bool is_small(const struct ir_value *value) {
    return value->opcode == IR_CONSTANT && ir_type_size(value->type) <= 8 &&
           ir_signed_value(value) == (int8_t)ir_signed_value(value);
}

static bool passes(const struct loop_test *test, int64_t counter) {
    int64_t bound = ir_signed_value(test->bound);
    if (test->predicate == IR_NE)
        return counter != bound;
    if (counter == bound)
        return test->predicate == IR_SLE || test->predicate == IR_SGE || test->predicate == IR_ULE ||
               test->predicate == IR_UGE;
    bool is_less = test->predicate >= IR_ULT ? (uint64_t)counter < (uint64_t)bound : counter < bound;
    return is_less == (test->predicate == IR_SLT || test->predicate == IR_SLE || test->predicate == IR_ULT ||
                       test->predicate == IR_ULE);
}

// How often the body runs, or more than MOST_TRIPS. It only guides the choice: peeling is always right.
static uint32_t count_trips(const struct loops *loops, const struct loop *loop) {
    struct loop_test test;
    struct induction induction;
    if (!find_counting_test(loops, loop, &test, &induction) || !is_small(induction.start) ||
        !is_small(induction.step) || !is_small(test.bound))
        return MOST_TRIPS + 1;
    int64_t step = ir_signed_value(induction.step) * (induction.next->opcode == IR_SUB ? -1 : 1);
    uint32_t trips = test.counter == induction.next;
    while (trips <= MOST_TRIPS && passes(&test, ir_signed_value(induction.start) + step * trips))
        trips++;
    return trips;
}

static bool is_worth_unrolling(const struct loops *loops, const struct loop *loop) {
    uint32_t size = 0;
    bool has_access = false;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        if (loops->innermost[loop->blocks.items[i]->id] != loop)
            return false;
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            bool is_access = value->opcode == IR_LOAD || value->opcode == IR_STORE;
            bool is_plain = (is_access && !(value->flags & (IR_VOLATILE | IR_ATOMIC))) || ir_is_pure(value) ||
                            value->opcode == IR_PHI || ir_is_terminator(value);
            if (!is_plain || value->flags & IR_INDEPENDENT)
                return false;
            has_access |= is_access;
            size++;
        }
    }
    uint32_t trips = count_trips(loops, loop);
    return has_access && trips <= MOST_TRIPS && trips * size <= LARGEST_RESULT;
}

// The copy goes on into the original, instead of round again.
static void make_first_trip(const struct versioning *work, const struct loop *loop,
                            const struct loop_copy *copy) {
    (void)work;
    struct ir_block *latch = copy->blocks[loop->latch->id];
    IR_FOR_PHIS (phi, loop->header)
        ir_add_incoming(phi, latch, ir_incoming(copy->values[phi->id], latch));
    ir_forget_predecessor(copy->blocks[loop->header->id], latch);
    latch->last->blocks[0] = loop->header;
}

static bool peel_loops(struct ir_function *function) {
    struct versioning work = begin_versioning(function);
    work.adapt = make_first_trip;
    bool has_chosen = false;
    for (uint32_t i = 0; i < work.loops.all.count && !work.loops.is_irreducible; i++) {
        const struct loop *loop = work.loops.all.items[i];
        if (!is_worth_unrolling(&work.loops, loop))
            continue;
        work.conditions[loop->header->id] = ir_constant(function, IR_I1, true);
        has_chosen = true;
    }
    finish_versioning(&work);
    return has_chosen;
}

void unroll_loops(struct module *module) {
    if (!module->options->maps_ranges || module->is_large)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        uint32_t rounds = 0;
        while (rounds < MOST_ROUNDS && ir_count_instructions(function) <= LARGEST_FUNCTION &&
               peel_loops(function))
            rounds++;
        if (rounds)
            optimise(function);
    }
}
