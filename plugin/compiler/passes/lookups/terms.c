#include "plugin/compiler/passes/lookups/terms.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/utilities/module.h"

enum { DIMENSIONS = 3 };

// A loop's variable takes one value fewer in the blocks that `passed` dominates.
struct value_terms {
    uint32_t anywhere;
    uint32_t once_passed;
    const struct ir_block *passed;
};

static uint32_t add_term(struct terms *terms, struct kernel_term term) {
    LIST_PUSH(terms->arena, terms->all, term);
    return terms->all.count - 1;
}

static uint32_t add_leaf(struct terms *terms, uint32_t operation, uint32_t bits, int64_t number) {
    return add_term(terms, (struct kernel_term){.operation = operation, .bits = bits, .number = number});
}

uint32_t binary_term(struct terms *terms, enum ir_opcode opcode, uint32_t left, uint32_t right) {
    return add_term(terms,
                    (struct kernel_term){opcode, terms->all.items[right].bits, .operands = {left, right}});
}

static bool is_integral(enum ir_type type) {
    return type == IR_PTR || (type >= IR_I1 && type <= IR_I64);
}

static uint32_t leaf_term(struct terms *terms, const struct ir_value *leaf) {
    if (leaf->opcode == IR_CONSTANT)
        return add_leaf(terms, IR_CONSTANT, ir_type_bits(leaf->type), (int64_t)leaf->bits[0]);
    bool is_known =
        leaf->opcode == IR_RELOCATION || (leaf->opcode == IR_PARAMETER && leaf->index < DIMENSIONS);
    return is_known ? add_leaf(terms, leaf->opcode, 64, leaf->index) : NO_TERM;
}

uint32_t term_of(struct terms *terms, const struct ir_value *value, const struct ir_block *user) {
    struct value_terms *known = &terms->of_value[value->id];
    if (!known->anywhere && ir_is_leaf(value) && is_integral(value->type))
        known->anywhere = leaf_term(terms, value);
    return known->passed && ir_dominates(known->passed, user) ? known->once_passed : known->anywhere;
}

uint32_t condition_term(struct terms *terms, const struct ir_value *value, const struct ir_block *user) {
    uint32_t term = term_of(terms, value, user);
    return term ? term : TERM_MAYBE;
}

// A range that took in two objects would seldom be preloaded, and would cost its loop the other ranges too.
static bool mixes_objects(const struct ir_value *choice) {
    uint32_t first = choice->opcode == IR_SELECT;
    for (uint32_t i = first + 1; i < choice->operand_count && choice->type == IR_PTR; i++)
        if (split_address(choice->operands[i]).root != split_address(choice->operands[first]).root)
            return true;
    return false;
}

// Whether the result has few values even if nothing is known of this operand, as an index into a table has.
static bool bounds_operand(const struct ir_value *value, uint32_t operand) {
    if (value->opcode == IR_ZEXT || value->opcode == IR_SEXT)
        return value->operands[0]->type == IR_I8;
    if (value->opcode == IR_LSHR && value->operands[1]->opcode == IR_CONSTANT)
        return value->operands[1]->bits[0] + 16 >= ir_type_bits(value->type);
    if (value->opcode == IR_AND)
        return value->operands[!operand]->opcode != IR_CONSTANT ||
               ir_signed_value(value->operands[!operand]) >= 0;
    return value->opcode == IR_UREM && operand == 0;
}

// One end of a clamp: a choice between an unknown value and a known one, by a comparison of two such.
struct limit {
    const struct ir_value *choice;
    const struct ir_value *tested;
    const struct ir_value *kept;
    struct kernel_term comparison; // these two lack their unknown operands
    struct kernel_term selection;
    bool is_upper;
};

static bool read_limit(struct terms *terms, const struct ir_value *choice, struct limit *limit) {
    const struct ir_value *test = choice->opcode == IR_SELECT ? choice->operands[0] : NULL;
    if (!test || test->opcode != IR_COMPARE || test->index < IR_SLT || test->index > IR_SGE)
        return false;
    *limit = (struct limit){choice, .comparison = {IR_COMPARE, 1, test->index},
                            .selection = {IR_SELECT, ir_type_bits(choice->type)}};
    uint32_t *compared = limit->comparison.operands;
    uint32_t *arms = limit->selection.operands + 1;
    for (uint32_t i = 0; i < 2; i++) {
        compared[i] = term_of(terms, test->operands[i], choice->block);
        arms[i] = term_of(terms, choice->operands[1 + i], choice->block);
    }
    limit->tested = test->operands[compared[0] != NO_TERM];
    limit->kept = choice->operands[1 + (arms[0] != NO_TERM)];
    limit->is_upper = (test->index <= IR_SLE) ^ (compared[0] != NO_TERM) ^ (arms[0] != NO_TERM);
    return !compared[0] != !compared[1] && !arms[0] != !arms[1];
}

static uint32_t apply_limit(struct terms *terms, struct limit limit, uint32_t value) {
    limit.comparison.operands[limit.comparison.operands[0] != NO_TERM] = value;
    limit.selection.operands[1 + (limit.selection.operands[1] != NO_TERM)] = value;
    limit.selection.operands[0] = add_term(terms, limit.comparison);
    return add_term(terms, limit.selection);
}

// Adds the limit's known value to those of a term.
static uint32_t admit_end(struct terms *terms, struct limit limit, uint32_t value) {
    limit.selection.operands[1 + (limit.selection.operands[1] != NO_TERM)] = value;
    limit.selection.operands[0] = TERM_MAYBE;
    return add_term(terms, limit.selection);
}

// For min(max(v, low), high), or v < low ? low : v > high ? high : v. The result passes both tests or is an
// end.
static uint32_t clamp_term(struct terms *terms, const struct ir_value *value) {
    struct limit outer;
    struct limit inner;
    if (!terms->reads_clamps || !read_limit(terms, value, &outer) || !read_limit(terms, outer.kept, &inner) ||
        inner.kept != inner.tested || (outer.tested != inner.tested && outer.tested != inner.choice) ||
        outer.is_upper == inner.is_upper)
        return NO_TERM;
    terms->has_clamps = true;
    uint32_t unknown = add_leaf(terms, IR_UNDEFINED, ir_type_bits(value->type), 0);
    uint32_t passed = apply_limit(terms, outer, apply_limit(terms, inner, unknown));
    return admit_end(terms, outer, admit_end(terms, inner, passed));
}

static uint32_t instruction_term(struct terms *terms, const struct ir_value *value) {
    if (is_runtime(value, RUNTIME_CHAIN))
        return add_leaf(terms, KERNEL_CHAIN, 64, 0);
    if (is_runtime(value, RUNTIME_ARGUMENT) && value->operands[0]->opcode == IR_CONSTANT)
        return add_leaf(terms, KERNEL_ARGUMENT, 64, ir_signed_value(value->operands[0]));
    if (value->opcode == IR_BITCAST)
        return term_of(terms, value->operands[0], value->block);
    if (value->opcode < IR_ADD || value->opcode > IR_SEXT)
        return NO_TERM;
    struct kernel_term term = {value->opcode, ir_type_bits(value->type), .predicate = value->index};
    uint32_t unknowns = 0;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        term.operands[i] = (operand->type == IR_I1 ? condition_term : term_of)(terms, operand, value->block);
        if (!term.operands[i] && is_integral(operand->type) && bounds_operand(value, i) && !unknowns++)
            term.operands[i] = add_leaf(terms, IR_UNDEFINED, ir_type_bits(operand->type), 0);
        if (!term.operands[i])
            return clamp_term(terms, value);
    }
    bool is_unknown_choice = value->opcode == IR_SELECT && term.operands[0] == TERM_MAYBE;
    return is_unknown_choice && mixes_objects(value) ? NO_TERM : add_term(terms, term);
}

// For a phi where branches meet.
static uint32_t merged_term(struct terms *terms, const struct ir_value *phi) {
    uint32_t merged = mixes_objects(phi) ? NO_TERM : term_of(terms, phi->operands[0], phi->blocks[0]);
    for (uint32_t i = 1; i < phi->operand_count && merged; i++) {
        struct kernel_term either = {IR_SELECT, ir_type_bits(phi->type), .operands = {TERM_MAYBE, merged}};
        either.operands[2] = term_of(terms, phi->operands[i], phi->blocks[i]);
        merged = either.operands[2] ? add_term(terms, either) : NO_TERM;
    }
    return merged;
}

// Gives the first two operands of a KERNEL_COUNTER, or returns false.
static bool read_start_and_step(struct terms *terms, const struct loop *loop, const struct ir_value *phi,
                                uint32_t *operands) {
    struct induction induction;
    if (!is_integral(phi->type) || !read_induction(terms->loops, loop, phi, &induction))
        return false;
    operands[0] = term_of(terms, induction.start, loop->preheader);
    operands[1] = term_of(terms, induction.step, loop->preheader);
    if (operands[1] && induction.next->opcode == IR_SUB)
        operands[1] = binary_term(terms, IR_SUB, NO_TERM, operands[1]);
    return operands[0] && operands[1];
}

// Returns the phi that the test counts, or null.
static const struct ir_value *read_counter(struct terms *terms, const struct loop *loop,
                                           const struct loop_test *test, struct kernel_term *counter) {
    const struct ir_value *tested = test->counter;
    bool is_unsigned = test->predicate >= IR_ULT || tested->opcode == IR_ZEXT;
    if (tested->opcode == IR_ZEXT || tested->opcode == IR_SEXT)
        tested = tested->operands[0];
    IR_FOR_PHIS (phi, loop->header) {
        if (tested != phi && tested != ir_incoming(phi, loop->latch))
            continue;
        *counter = (struct kernel_term){KERNEL_COUNTER, ir_type_bits(phi->type), test->predicate,
                                        .number = terms->counter_count};
        counter->flags = (tested != phi ? KERNEL_TESTS_NEXT : 0) | (is_unsigned ? KERNEL_IS_UNSIGNED : 0);
        counter->operands[2] = term_of(terms, test->bound, loop->preheader);
        if (counter->operands[2] && read_start_and_step(terms, loop, phi, counter->operands))
            return phi;
    }
    return NULL;
}

// The value of a variable that steps beside the counter.
static uint32_t follow(struct terms *terms, uint32_t counter, const uint32_t *start_and_step) {
    const uint32_t *counted = terms->all.items[counter].operands;
    uint32_t trip =
        add_term(terms, (struct kernel_term){KERNEL_TRIP, 64, .operands = {counted[0], counted[1], counter}});
    return binary_term(terms, IR_ADD, start_and_step[0], binary_term(terms, IR_MUL, trip, start_and_step[1]));
}

static bool count_by_test(struct terms *terms, const struct loop *loop, const struct loop_test *test) {
    struct kernel_term counter;
    const struct ir_value *counted = read_counter(terms, loop, test, &counter);
    if (!counted)
        return false;
    terms->counter_count++;
    uint32_t anywhere = add_term(terms, counter);
    counter.flags |= KERNEL_HAS_PASSED;
    uint32_t once_passed = add_term(terms, counter);
    IR_FOR_PHIS (phi, loop->header) {
        uint32_t start_and_step[2];
        if (phi == counted)
            terms->of_value[phi->id] = (struct value_terms){anywhere, once_passed, test->passed};
        else if (read_start_and_step(terms, loop, phi, start_and_step))
            terms->of_value[phi->id] =
                (struct value_terms){follow(terms, anywhere, start_and_step),
                                     follow(terms, once_passed, start_and_step), test->passed};
    }
    return true;
}

// The instruction that takes a header's phi to its next value by a positive constant, or null.
static const struct ir_value *constant_step(const struct loop *loop, const struct ir_value *phi) {
    const struct ir_value *next = ir_incoming(phi, loop->latch);
    bool is_binary = next->opcode >= IR_ADD && next->opcode <= IR_ASHR;
    return is_binary && is_integral(phi->type) && next->operands[0] == phi &&
                   next->operands[1]->opcode == IR_CONSTANT && ir_signed_value(next->operands[1]) > 0
               ? next
               : NULL;
}

static void bound_shrinking(struct terms *terms, const struct loop *loop, const struct ir_value *phi) {
    const struct ir_value *next = constant_step(loop, phi);
    bool is_unsigned = next && (next->opcode == IR_UDIV || next->opcode == IR_LSHR);
    if (!is_unsigned && !(next && (next->opcode == IR_SDIV || next->opcode == IR_ASHR)))
        return;
    struct kernel_term term = {KERNEL_SHRINKING, ir_type_bits(phi->type),
                               .flags = is_unsigned ? KERNEL_IS_UNSIGNED : 0};
    term.operands[0] = term_of(terms, ir_incoming(phi, loop->preheader), loop->preheader);
    terms->of_value[phi->id].anywhere = term.operands[0] ? add_term(terms, term) : NO_TERM;
}

static void bound_growing(struct terms *terms, const struct loop *loop, const struct ir_value *phi,
                          const struct loop_test *test) {
    enum { LONGEST_SHIFT = 8 };
    const struct ir_value *next = constant_step(loop, phi);
    if (!next || (test->counter != phi && test->counter != next))
        return;
    int64_t number = ir_signed_value(next->operands[1]);
    if (next->opcode != IR_MUL && (next->opcode != IR_SHL || number > LONGEST_SHIFT))
        return;
    struct kernel_term term = {KERNEL_GROWING, ir_type_bits(phi->type), test->predicate,
                               .flags = test->counter == next ? KERNEL_TESTS_NEXT : 0};
    term.operands[0] = term_of(terms, ir_incoming(phi, loop->preheader), loop->preheader);
    term.operands[1] = add_leaf(terms, IR_CONSTANT, 64, next->opcode == IR_MUL ? number : 1 << number);
    term.operands[2] = term_of(terms, test->bound, loop->preheader);
    if (!term.operands[0] || !term.operands[2])
        return;
    uint32_t anywhere = add_term(terms, term);
    term.flags |= KERNEL_HAS_PASSED;
    terms->of_value[phi->id] = (struct value_terms){anywhere, add_term(terms, term), test->passed};
}

// Gives terms to the header's phis, and returns whether one of them counts the loop's trips.
static bool count_loop(struct terms *terms, const struct loop *loop) {
    IR_FOR_PHIS (phi, loop->header)
        bound_shrinking(terms, loop, phi);
    for (uint32_t i = 0; i < loop->blocks.count && terms->counter_count < KERNEL_MOST_COUNTERS; i++) {
        struct loop_test test;
        if (!read_test(terms->loops, loop, loop->blocks.items[i], &test))
            continue;
        if (count_by_test(terms, loop, &test))
            return true;
        IR_FOR_PHIS (phi, loop->header)
            bound_growing(terms, loop, phi, &test);
    }
    return false;
}

struct terms find_terms(struct ir_function *function, const struct loops *loops, bool reads_clamps) {
    struct terms terms = {function->arena, loops, .counter_count = DIMENSIONS, .reads_clamps = reads_clamps};
    terms.of_value = ARENA_NEW(function->arena, struct value_terms, function->value_count);
    terms.is_counted = ARENA_NEW(function->arena, bool, function->block_count);
    add_leaf(&terms, IR_CONSTANT, 64, 0);
    add_leaf(&terms, IR_CONSTANT, 1, 1);
    add_leaf(&terms, IR_UNDEFINED, 1, 0);
    IR_FOR_BLOCKS (block, function) {
        const struct loop *loop = loops->innermost[block->id];
        bool is_header = loop && loop->header == block;
        terms.is_counted[block->id] = is_header && count_loop(&terms, loop);
        IR_FOR_INSTRUCTIONS (value, block) {
            bool is_phi = value->opcode == IR_PHI;
            if (is_integral(value->type) && !(is_phi && is_header))
                terms.of_value[value->id].anywhere = (is_phi ? merged_term : instruction_term)(&terms, value);
        }
    }
    return terms;
}
