#include "plugin/compiler/analysis/induction.h"

#include "plugin/compiler/ir/flow.h"

static struct ir_value *number(const struct ir_builder *at, enum ir_type type, uint64_t bits) {
    return ir_constant(at->block->function, type, bits);
}

struct ir_value *both(const struct ir_builder *at, struct ir_value *one, struct ir_value *other) {
    if (!one || !other)
        return one ? one : other;
    return ir_binary(at, IR_AND, one, other);
}

static struct ir_value *fits(const struct ir_builder *at, struct ir_value *value, enum ir_type type,
                             enum ir_opcode extension) {
    return ir_compare(at, IR_EQ, value, ir_unary(at, extension, IR_I64, ir_unary(at, IR_TRUNC, type, value)));
}

static struct ir_value *fits_signed(const struct ir_builder *at, struct ir_value *value, enum ir_type type) {
    return fits(at, value, type, IR_SEXT);
}

static bool is_outside(const struct loops *loops, const struct loop *loop, const struct ir_value *value) {
    return !value->block || !loop_contains(loops, loop, value->block);
}

static bool is_invariant(const struct loop_model *model, const struct ir_value *value) {
    return is_outside(model->loops, model->loop, value);
}

static bool is_countable(enum ir_type type) {
    return type == IR_I32 || type == IR_I64 || type == IR_PTR;
}

static struct ir_value *as_integer(const struct loop_model *model, struct ir_value *value) {
    return value->type == IR_PTR ? ir_reinterpret(&model->at, value, IR_I64) : value;
}

static struct progression progression_of(const struct loop_model *model, struct ir_value *value) {
    if (!is_invariant(model, value))
        return model->progressions[value->id];
    if (!is_countable(value->type))
        return (struct progression){0};
    struct ir_value *start = as_integer(model, value);
    return (struct progression){start, number(&model->at, start->type, 0)};
}

bool read_induction(const struct loops *loops, const struct loop *loop, const struct ir_value *phi,
                    struct induction *induction) {
    struct ir_value *next =
        phi->opcode == IR_PHI && phi->block == loop->header ? ir_incoming(phi, loop->latch) : NULL;
    bool adds = next && (next->opcode == IR_ADD || next->opcode == IR_OFFSET || next->opcode == IR_SUB);
    uint32_t side = adds && next->opcode == IR_ADD && next->operands[1] == phi;
    if (!adds || next->operands[side] != phi || !is_outside(loops, loop, next->operands[!side]))
        return false;
    *induction = (struct induction){ir_incoming(phi, loop->preheader), next->operands[!side], next};
    return true;
}

static struct progression induce(const struct loop_model *model, const struct ir_value *phi) {
    struct induction induction;
    if (!read_induction(model->loops, model->loop, phi, &induction))
        return (struct progression){0};
    struct ir_value *step = induction.step;
    if (induction.next->opcode == IR_SUB && step->opcode == IR_CONSTANT)
        step = number(&model->at, step->type, -step->bits[0]);
    else if (induction.next->opcode == IR_SUB)
        step = ir_binary(&model->at, IR_SUB, number(&model->at, step->type, 0), step);
    return (struct progression){as_integer(model, induction.start), step};
}

static struct progression combine(const struct loop_model *model, const struct ir_value *value,
                                  struct progression left, struct progression right) {
    const struct ir_builder *at = &model->at;
    enum ir_opcode opcode = value->opcode == IR_OFFSET ? IR_ADD : value->opcode;
    struct ir_value *step = NULL;
    if (opcode == IR_ADD || opcode == IR_SUB) {
        // A step that stays plainly constant tells which way a test with != counts.
        bool is_fixed = is_invariant(model, value->operands[1]);
        step = is_fixed ? left.step : ir_binary(at, opcode, left.step, right.step);
    } else if ((opcode == IR_MUL || opcode == IR_SHL) && is_invariant(model, value->operands[1])) {
        step = ir_binary(at, opcode, left.step, right.start);
    } else if (opcode == IR_MUL && is_invariant(model, value->operands[0])) {
        step = ir_binary(at, opcode, right.step, left.start);
    }
    return step ? (struct progression){ir_binary(at, opcode, left.start, right.start), step}
                : (struct progression){0};
}

static struct progression convert(const struct loop_model *model, const struct ir_value *value,
                                  struct progression from) {
    const struct ir_builder *at = &model->at;
    if (value->opcode == IR_BITCAST)
        return from;
    if (value->opcode == IR_TRUNC)
        return (struct progression){ir_unary(at, IR_TRUNC, IR_I32, from.start),
                                    ir_unary(at, IR_TRUNC, IR_I32, from.step)};
    return (struct progression){0};
}

static struct progression derive(const struct loop_model *model, const struct ir_value *value) {
    if (!is_countable(value->type))
        return (struct progression){0};
    if (value->opcode == IR_PHI)
        return induce(model, value);
    if (!ir_is_pure(value) || value->operand_count < 1 || value->operand_count > 2)
        return (struct progression){0};
    struct progression operands[2] = {0};
    for (uint32_t i = 0; i < value->operand_count; i++) {
        operands[i] = progression_of(model, value->operands[i]);
        if (!operands[i].start)
            return (struct progression){0};
    }
    return value->operand_count == 2 ? combine(model, value, operands[0], operands[1])
                                     : convert(model, value, operands[0]);
}

static void derive_all(struct loop_model *model) {
    for (uint32_t i = 0; i < model->loop->blocks.count; i++)
        IR_FOR_INSTRUCTIONS (value, model->loop->blocks.items[i])
            model->progressions[value->id] = derive(model, value);
}

bool read_test(const struct loops *loops, const struct loop *loop, const struct ir_block *block,
               struct loop_test *test) {
    static const enum ir_predicate negated[] = {IR_NE,  IR_EQ,  IR_SGE, IR_SGT, IR_SLE,
                                                IR_SLT, IR_UGE, IR_UGT, IR_ULE, IR_ULT};
    static const enum ir_predicate mirrored[] = {IR_EQ,  IR_NE,  IR_SGT, IR_SGE, IR_SLT,
                                                 IR_SLE, IR_UGT, IR_UGE, IR_ULT, IR_ULE};
    const struct ir_value *branch = block->last;
    if (branch->opcode != IR_BRANCH || !ir_dominates(block, loop->latch))
        return false;
    const struct ir_value *compare = branch->operands[0];
    bool stays_if_true = loop_contains(loops, loop, branch->blocks[0]);
    if (stays_if_true == loop_contains(loops, loop, branch->blocks[1]) || compare->opcode != IR_COMPARE ||
        compare->index >= IR_FEQ)
        return false;
    enum ir_predicate predicate = stays_if_true ? compare->index : negated[compare->index];
    bool is_mirrored = is_outside(loops, loop, compare->operands[0]);
    struct ir_block *stay = branch->blocks[!stays_if_true];
    *test = (struct loop_test){compare->operands[is_mirrored], is_mirrored ? mirrored[predicate] : predicate,
                               compare->operands[!is_mirrored], stay->predecessors.count == 1 ? stay : NULL};
    return predicate != IR_EQ && is_outside(loops, loop, test->bound);
}

bool find_counting_test(const struct loops *loops, const struct loop *loop, struct loop_test *test,
                        struct induction *induction) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        if (!read_test(loops, loop, loop->blocks.items[i], test))
            continue;
        if (test->counter->opcode == IR_SEXT || test->counter->opcode == IR_ZEXT)
            test->counter = test->counter->operands[0];
        IR_FOR_PHIS (phi, loop->header)
            if (read_induction(loops, loop, phi, induction) &&
                (test->counter == phi || test->counter == induction->next))
                return true;
    }
    return false;
}

static bool counts_upwards(enum ir_predicate predicate, const struct ir_value *step) {
    if (predicate == IR_NE)
        return step->opcode != IR_CONSTANT || ir_signed_value(step) > 0;
    return predicate == IR_SLT || predicate == IR_SLE || predicate == IR_ULT || predicate == IR_ULE;
}

static struct ir_value *widened(const struct loop_model *model, struct ir_value *value,
                                enum ir_opcode extension) {
    return value->type == IR_I32 ? ir_unary(&model->at, extension, IR_I64, value) : as_integer(model, value);
}

static bool count_passes(struct loop_model *model, struct loop_test test) {
    const struct ir_builder *at = &model->at;
    struct progression counter = progression_of(model, test.counter);
    if (!counter.start)
        return false;
    enum ir_opcode extension = test.predicate >= IR_ULT ? IR_ZEXT : IR_SEXT;
    struct ir_value *start = widened(model, counter.start, extension);
    struct ir_value *bound = widened(model, test.bound, extension);
    struct ir_value *step = widened(model, counter.step, IR_SEXT);
    struct ir_value *zero = number(at, IR_I64, 0);
    bool rises = counts_upwards(test.predicate, counter.step);
    struct ir_value *stride = rises ? step : ir_binary(at, IR_SUB, zero, step);
    struct ir_value *approaches =
        both(at, ir_compare(at, IR_SGT, stride, zero), fits_signed(at, stride, IR_I32));
    stride = ir_select(at, approaches, stride, number(at, IR_I64, 1));

    struct ir_value *distance = ir_binary(at, IR_SUB, rises ? bound : start, rises ? start : bound);
    bool is_inclusive = test.predicate == IR_SLE || test.predicate == IR_SGE || test.predicate == IR_ULE ||
                        test.predicate == IR_UGE;
    struct ir_value *reach =
        ir_binary_constant(at, IR_SUB, ir_binary(at, IR_ADD, distance, stride), !is_inclusive);
    reach = ir_select(at, ir_compare(at, IR_SLT, reach, zero), zero, reach);
    model->passes = ir_binary(at, IR_UDIV, reach, stride);

    // The counter must reach its bound without wrapping. Far from the ends of 64 bits, sign does not matter.
    struct ir_value *end = ir_binary(at, IR_ADD, start, ir_binary(at, IR_MUL, model->passes, step));
    struct ir_value *all = ir_binary(at, IR_OR, ir_binary(at, IR_OR, start, bound), end);
    struct ir_value *is_safe = test.counter->type == IR_I32
                                   ? fits(at, end, IR_I32, extension)
                                   : ir_compare(at, IR_ULT, all, number(at, IR_I64, UINT64_C(1) << 61));
    model->is_counted = both(at, both(at, approaches, is_safe), fits_signed(at, model->passes, IR_I32));
    if (test.predicate == IR_NE)
        model->is_counted = both(at, model->is_counted, ir_compare(at, IR_EQ, end, bound));
    return true;
}

static bool find_test(struct loop_model *model) {
    const struct loop *loop = model->loop;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct loop_test test;
        if (read_test(model->loops, loop, loop->blocks.items[i], &test) && count_passes(model, test))
            return true;
    }
    return false;
}

bool model_loop(struct loop_model *model, const struct loops *loops, const struct loop *loop) {
    const struct ir_function *function = loop->header->function;
    *model = (struct loop_model){.loops = loops, .loop = loop, .at = ir_before(loop->preheader->last)};
    model->progressions = ARENA_NEW(function->arena, struct progression, function->value_count);
    derive_all(model);
    return find_test(model);
}
