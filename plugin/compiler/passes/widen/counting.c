#include "plugin/compiler/passes/widen/counting.h"

enum { LONGEST_STEP = 1 << 16 };

// Returns the constant that `value` adds to `phi`, or 0.
static int64_t step_from(const struct ir_value *phi, const struct ir_value *value) {
    if ((value->opcode != IR_ADD && value->opcode != IR_OFFSET) || value->operands[0] != phi ||
        value->operands[1]->opcode != IR_CONSTANT || ir_type_bits(value->type) > 64)
        return 0;
    int64_t step = ir_signed_value(value->operands[1]);
    return step < -LONGEST_STEP || step > LONGEST_STEP ? 0 : step;
}

struct induction induction_of(const struct loop *loop, struct ir_value *phi) {
    bool is_in_header = phi->opcode == IR_PHI && phi->block == loop->header;
    return (struct induction){phi, is_in_header ? step_from(phi, ir_incoming(phi, loop->latch)) : 0};
}

static struct ir_value *add(const struct ir_builder *at, struct ir_value *value, struct ir_value *amount) {
    if (value->type == IR_PTR)
        return ir_binary(at, IR_OFFSET, value, amount);
    return ir_binary(at, IR_ADD, value, ir_reinterpret(at, amount, value->type));
}

struct ir_value *advance(const struct ir_builder *at, struct induction induction, struct ir_value *steps) {
    return add(at, induction.phi, ir_binary_constant(at, IR_MUL, steps, (uint64_t)induction.step));
}

static bool read_test(const struct ir_value *test, uint32_t side, struct counting *counting) {
    static const enum ir_predicate negated[] = {IR_NE,  IR_EQ,  IR_SGE, IR_SGT, IR_SLE,
                                                IR_SLT, IR_UGE, IR_UGT, IR_ULE, IR_ULT};
    static const enum ir_predicate swapped[] = {IR_EQ,  IR_NE,  IR_SGT, IR_SGE, IR_SLT,
                                                IR_SLE, IR_UGT, IR_UGE, IR_ULT, IR_ULE};
    enum ir_predicate predicate = counting->exit == 0 ? negated[test->index] : test->index;
    predicate = side ? swapped[predicate] : predicate;
    struct ir_value *tested = test->operands[side];
    struct ir_value *phi = tested->opcode == IR_PHI || !tested->operand_count ? tested : tested->operands[0];
    counting->counter = induction_of(counting->loop, phi);
    counting->bias = step_from(phi, tested);
    counting->limit = test->operands[!side];
    counting->predicate = predicate;
    bool is_less = predicate == IR_SLT || predicate == IR_SLE || predicate == IR_ULT || predicate == IR_ULE;
    return counting->counter.step > 0 && (phi == tested || counting->bias) && (is_less || predicate == IR_NE);
}

bool find_counting(const struct loops *loops, const struct loop *loop, struct counting *counting) {
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct ir_block *block = loop->blocks.items[i];
        struct ir_value *branch = block->last;
        if (branch->opcode != IR_BRANCH || !ir_dominates(block, loop->latch) ||
            loop_contains(loops, loop, branch->blocks[0]) == loop_contains(loops, loop, branch->blocks[1]))
            continue;
        const struct ir_value *test = branch->operands[0];
        *counting =
            (struct counting){loop, .branch = branch, .exit = loop_contains(loops, loop, branch->blocks[0])};
        if (test->opcode == IR_COMPARE && test->index < IR_FEQ &&
            (read_test(test, 0, counting) || read_test(test, 1, counting)))
            return true;
    }
    return false;
}

struct ir_value *trips_left(const struct ir_builder *at, const struct counting *counting,
                            struct ir_value *now) {
    struct ir_function *function = at->block->function;
    enum ir_type type = now->type == IR_PTR ? IR_I64 : now->type;
    struct ir_value *tested = add(at, now, ir_constant(function, IR_I64, (uint64_t)counting->bias));
    struct ir_value *distance =
        ir_binary(at, IR_SUB, ir_reinterpret(at, counting->limit, type), ir_reinterpret(at, tested, type));
    struct ir_value *trips = ir_binary_constant(at, IR_UDIV, ir_reinterpret(at, distance, IR_I64),
                                                (uint64_t)counting->counter.step);
    return ir_select(at, ir_compare(at, counting->predicate, tested, counting->limit), trips,
                     ir_constant(function, IR_I64, 0));
}
