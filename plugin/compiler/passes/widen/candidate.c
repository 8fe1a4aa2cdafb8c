// Sorts what a loop carries from one iteration to the next into inductions and reductions.
//
// A parallel loop declares its reductions. In a plain loop, a sum is one if nothing in the loop looks at the
// total, and if its order does not matter: it is of integers, or was compiled with -ffast-math.
#include "plugin/compiler/passes/widen/body.h"

bool is_parallel_header(const struct ir_block *block) {
    IR_FOR_PHIS (phi, block)
        if (phi->flags & IR_INDEPENDENT)
            return true;
    return false;
}

bool is_invariant(const struct candidate *candidate, const struct ir_value *value) {
    return !value->block || !loop_contains(&candidate->loops, candidate->loop, value->block);
}

// Gives the clause word of each phi that is a declared reduction's running total, by id.
static uint32_t *find_clauses(struct ir_function *function) {
    uint32_t *words = ARENA_NEW(function->arena, uint32_t, function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (end, function) {
        ir_value_list pending = {0};
        if (is_runtime(end, RUNTIME_REDUCE_LANES))
            LIST_PUSH(function->arena, pending, end->operands[0]);
        while (pending.count) {
            const struct ir_value *phi = pending.items[--pending.count];
            if (phi->opcode != IR_PHI || words[phi->id])
                continue;
            words[phi->id] = (uint32_t)end->operands[1]->bits[0];
            for (uint32_t i = 0; i < phi->operand_count && !is_parallel_header(phi->block); i++)
                LIST_PUSH(function->arena, pending, phi->operands[i]);
        }
    }
    return words;
}

// A bit for each operand that is a total.
static uint32_t totals_among_operands(const struct ir_value *value, const bool *is_total) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < value->operand_count; i++)
        found |= (uint32_t)is_total[value->operands[i]->id] << (i < 31 ? i : 31);
    return found;
}

static bool only_adds(const struct ir_value *value, uint32_t totals) {
    bool is_exact = !ir_is_float(value->type) || value->flags & IR_FAST_MATH;
    switch (value->opcode) {
    case IR_ADD:
    case IR_FADD:
        return is_exact && (totals == 1 || totals == 2);
    case IR_SUB:
    case IR_FSUB:
        return is_exact && totals == 1;
    case IR_SELECT:
        return totals == 6;
    case IR_PHI:
        return value->operand_count < 31 && totals == (1U << value->operand_count) - 1;
    default:
        return is_exact && totals == 4 &&
               (is_named(value, IR_INTRINSIC, "fma_f32") || is_named(value, IR_INTRINSIC, "fma_f64"));
    }
}

static bool find_sum(const struct candidate *candidate, struct accumulator *sum) {
    const struct loop *loop = candidate->loop;
    struct arena *arena = loop->header->function->arena;
    bool *is_total = ARENA_NEW(arena, bool, loop->header->function->value_count);
    is_total[sum->phi->id] = true;
    for (uint32_t known = 0; known != sum->totals.count;) {
        known = sum->totals.count;
        for (uint32_t i = 0; i < loop->blocks.count; i++) {
            IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
                if (is_total[value->id] || !totals_among_operands(value, is_total))
                    continue;
                is_total[value->id] = true;
                LIST_PUSH(arena, sum->totals, value);
            }
        }
    }
    for (uint32_t i = 1; i < sum->totals.count; i++)
        if (!only_adds(sum->totals.items[i], totals_among_operands(sum->totals.items[i], is_total)))
            return false;
    sum->reduction = (struct reduction){.operation = OFFLOAD_ADD, .type = sum->phi->type};
    return is_total[ir_incoming(sum->phi, loop->latch)->id] && sum->phi->type != IR_PTR &&
           sum->phi->type != IR_I1;
}

static bool sort_phis(struct candidate *candidate) {
    struct ir_function *function = candidate->loop->header->function;
    const uint32_t *words = find_clauses(function);
    IR_FOR_PHIS (phi, candidate->loop->header) {
        struct induction induction = induction_of(candidate->loop, phi);
        struct accumulator accumulator = {.phi = phi};
        LIST_PUSH(function->arena, accumulator.totals, phi);
        if (induction.step) {
            LIST_PUSH(function->arena, candidate->inductions, induction);
            continue;
        }
        if (candidate->is_parallel && words[phi->id])
            accumulator.reduction = describe_reduction(words[phi->id]);
        else if (!find_sum(candidate, &accumulator))
            return false;
        LIST_PUSH(function->arena, candidate->accumulators, accumulator);
    }
    return true;
}

struct obstacle read_candidate(struct ir_block *header, struct candidate *candidate) {
    *candidate = (struct candidate){.loops = find_loops(header->function),
                                    .location = header->last->location,
                                    .is_parallel = is_parallel_header(header)};
    const struct loop *loop = candidate->loops.innermost[header->id];
    candidate->loop = loop;
    if (!loop || loop->header != header || !find_counting(&candidate->loops, loop, &candidate->counting) ||
        !is_invariant(candidate, candidate->counting.limit))
        return (struct obstacle){"has no count of iterations", candidate->location};
    candidate->location = candidate->counting.branch->location;
    if (!sort_phis(candidate))
        return (struct obstacle){"carries a variable from one iteration to the next", candidate->location};
    return (struct obstacle){0};
}
