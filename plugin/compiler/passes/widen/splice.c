#include "plugin/compiler/passes/widen/splice.h"

#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/vectors.h"
#include "plugin/compiler/utilities/demote.h"

struct splicing {
    const struct candidate *candidate;
    struct ir_function *function;
    ir_value_list arguments;
    ir_value_list calls;
};

static struct ir_value *start_of(const struct splicing *work, const struct accumulator *accumulator) {
    return starts_from_variable(accumulator->reduction)
               ? ir_incoming(accumulator->phi, work->candidate->loop->preheader)
               : reduction_identity(work->function, accumulator->reduction);
}

static void start_accumulators(struct splicing *work) {
    struct ir_builder at = ir_before(work->candidate->loop->preheader->last);
    for (uint32_t i = 0; i < work->candidate->accumulators.count; i++) {
        struct reduction reduction = work->candidate->accumulators.items[i].reduction;
        struct ir_value *slot =
            ir_add_slot(work->function, ir_type_size(reduction.type) * LANES, VECTOR_ALIGNMENT);
        ir_store(&at, slot, as_vector(&at, start_of(work, &work->candidate->accumulators.items[i])), 1);
        LIST_PUSH(work->function->arena, work->arguments, slot);
    }
}

static void replace_after(struct ir_block *exit, const struct ir_value *old, struct ir_value *with) {
    IR_FOR_ALL_INSTRUCTIONS (user, exit->function)
        for (uint32_t i = 0; i < user->operand_count && user->block != exit; i++)
            if (user->operands[i] == old && ir_dominates(exit, place_of_use(user, i).block))
                user->operands[i] = with;
}

// Adds the lanes' totals to the scalar one, for all that follows the loop.
static void finish_accumulator(const struct splicing *work, uint32_t number, struct ir_block *exit) {
    const struct accumulator *accumulator = &work->candidate->accumulators.items[number];
    struct reduction reduction = accumulator->reduction;
    struct ir_builder at = ir_before(exit->last);
    struct ir_value *lanes =
        ir_load(&at, reduction.type, work->arguments.items[FIRST_ACCUMULATOR + number], 1);
    lanes->lanes = LANES;
    struct ir_value *start = start_of(work, accumulator);
    struct ir_value *of_lanes =
        reduce_vector(&at, reduction, starts_from_variable(reduction) ? as_vector(&at, start) : NULL, lanes);
    for (uint32_t i = 0; i < accumulator->totals.count; i++) {
        struct ir_value *total = accumulator->totals.items[i];
        total->flags &= ~(uint32_t)IR_NO_SIGNED_WRAP;
        if (ir_dominates(total->block, exit))
            replace_after(exit, total, emit_reduction_step(&at, reduction, start, total, of_lanes));
    }
}

// The builder moves to where the body has declined.
static void try_body(struct splicing *work, struct ir_builder *at, uint32_t least_lanes) {
    const struct loop *loop = work->candidate->loop;
    struct ir_builder again = ir_at_end(ir_add_block(work->function), at->location);
    struct ir_block *declined = ir_add_block(work->function);
    work->arguments.items[LEAST_LANES] = ir_constant(work->function, IR_I64, least_lanes);
    struct ir_value *done =
        ir_invoke(at, work->candidate->body, work->arguments.count, work->arguments.items);
    LIST_PUSH(work->function->arena, work->calls, done);
    ir_branch(at, ir_compare(at, IR_NE, done, ir_constant(work->function, IR_I64, 0)), again.block, declined);
    IR_FOR_PHIS (phi, loop->header) {
        struct induction induction = induction_of(loop, phi);
        ir_add_incoming(phi, again.block, induction.step ? advance(&again, induction, done) : phi);
    }
    ir_jump(&again, loop->header);
    at->block = declined;
}

void splice(const struct candidate *candidate, struct splice_terms terms) {
    const struct counting *counting = &candidate->counting;
    struct ir_block *header = candidate->loop->header;
    struct splicing work = {.candidate = candidate, .function = header->function};
    for (uint32_t i = 0; i < FIRST_ACCUMULATOR; i++)
        LIST_PUSH(work.function->arena, work.arguments, NULL);
    start_accumulators(&work);
    for (uint32_t i = 0; i < candidate->inputs.count; i++)
        LIST_PUSH(work.function->arena, work.arguments, candidate->inputs.items[i]);

    struct ir_block *exit = ir_split_edge(counting->branch->block, counting->branch->blocks[counting->exit]);
    ir_analyse_flow(work.function);
    for (uint32_t i = 0; i < candidate->accumulators.count; i++)
        finish_accumulator(&work, i, exit);

    struct ir_block *scalar = ir_split_block(ir_at_start(header).before);
    struct ir_builder at = ir_at_end(header, candidate->location);
    work.arguments.items[MOST_LANES] =
        ir_select(&at, terms.condition, trips_left(&at, counting, counting->counter.phi),
                  ir_constant(work.function, IR_I64, 0));
    if (terms.has_full_version)
        try_body(&work, &at, LANES);
    try_body(&work, &at, terms.least_lanes);
    ir_jump(&at, scalar);
    for (uint32_t i = 0; i < work.calls.count; i++)
        inline_call(work.calls.items[i]);
    counting->counter.phi->flags &= ~(uint32_t)IR_INDEPENDENT;
    spread_lanes(work.function);
}
