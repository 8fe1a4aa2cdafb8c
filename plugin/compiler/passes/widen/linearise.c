// Carries out a schedule. Values stay scalar here: a mask is an IR_I1 that differs from lane to lane.
//
// Each block and each phi gets a variable. An edge adds its lanes to the block's, and selects their values
// into the phis'. A block starts by taking both:
//
//   branch %c, then, join        =>   then.mask = %mask & %c; join.mask = %mask & !%c; join.r = %a
//   then: %b = ...; jump join         if any(then.mask) { %b = ...; join.r = select then.mask, %b, join.r }
//   join: %r = phi %a, %b             %r = join.r
//
// A doomed block keeps its branches, and runs for the first lane that passes a gate.
#include "plugin/compiler/passes/widen/schedule.h"
#include "plugin/compiler/utilities/demote.h"

struct linearising {
    const struct schedule *schedule;
    struct ir_function *body;
    struct ir_value *running;
    struct ir_value **masks;     // by step
    struct ir_value **arrivals;  // by step: the variable of its mask, if that is not known otherwise
    struct ir_value **variables; // by a phi's id
    struct ir_value *failing_lane;
};

static void take_mask(struct linearising *work, uint32_t position, const struct ir_builder *start) {
    const struct step *step = &work->schedule->steps[position];
    if (first_waiting(work->schedule, step) == NO_STEP) {
        work->masks[position] = work->running;
    } else if (step->same_lanes != NO_STEP) {
        work->masks[position] = work->masks[step->same_lanes];
    } else {
        struct ir_builder at = ir_at_start(step->block);
        work->arrivals[position] = new_variable(work->body);
        work->masks[position] = read_variable(&at, work->arrivals[position], IR_I1);
        if (step->is_waited_at) {
            write_variable(start, work->arrivals[position], ir_constant(work->body, IR_I1, false));
            write_variable(&at, work->arrivals[position], ir_constant(work->body, IR_I1, false));
        }
    }
}

static void send_lanes(const struct linearising *work, const struct ir_builder *at, const struct step *step,
                       struct ir_block *target, struct ir_value *mask) {
    uint32_t position = work->schedule->position[target->id];
    bool joins_others = may_wait_at(step, position);
    IR_FOR_PHIS (phi, target) {
        struct ir_value *variable = work->variables[phi->id];
        struct ir_value *value = ir_incoming(phi, step->block);
        if (value->opcode == IR_UNDEFINED)
            continue;
        if (joins_others)
            value = ir_select(at, mask, value, read_variable(at, variable, phi->type));
        write_variable(at, variable, value);
    }
    struct ir_value *arrivals = work->arrivals[position];
    if (arrivals)
        write_variable(at, arrivals,
                       joins_others ? ir_binary(at, IR_OR, mask, read_variable(at, arrivals, IR_I1)) : mask);
}

static struct ir_block *block_after(const struct linearising *work, const struct step *step, uint32_t edge) {
    return work->schedule->steps[step_after(work->schedule, step, edge)].block;
}

static void rewire(const struct linearising *work, const struct step *step, struct ir_value *mask) {
    struct ir_value *end = step->block->last;
    struct ir_builder at = ir_before(end);
    if (step->diverges) {
        struct ir_value *negated = ir_binary_constant(&at, IR_XOR, end->operands[0], 1);
        send_lanes(work, &at, step, end->blocks[0], ir_binary(&at, IR_AND, mask, end->operands[0]));
        send_lanes(work, &at, step, end->blocks[1], ir_binary(&at, IR_AND, mask, negated));
        ir_jump(&at, block_after(work, step, 0));
        ir_remove(end);
        return;
    }
    for (uint32_t i = 0; i < end->block_count; i++) {
        struct ir_builder edge = ir_at_end(ir_add_block(work->body), end->location);
        send_lanes(work, &edge, step, end->blocks[i], mask);
        ir_jump(&edge, block_after(work, step, i));
        end->blocks[i] = edge.block;
    }
}

// Reads the phis' variables, and leaves them undefined so that no loop carries their old values round.
static void take_values(const struct linearising *work, const struct ir_builder *at) {
    IR_FOR_PHIS (phi, at->block) {
        ir_replace(phi, read_variable(at, work->variables[phi->id], phi->type));
        write_variable(at, work->variables[phi->id], ir_undefined(work->body, phi->type));
    }
}

static void open_block(const struct linearising *work, uint32_t position, bool is_gate) {
    const struct step *step = &work->schedule->steps[position];
    struct ir_value *mask = work->masks[position];
    struct ir_builder at = ir_at_start(step->block);
    if (mask->block == step->block)
        at = ir_after(work->arrivals[position] && step->is_waited_at ? mask->next : mask);
    take_values(work, &at);
    struct ir_value *first = ir_runtime(&at, RUNTIME_VECTOR_UNDER, &mask);
    if (is_gate)
        write_variable(&at, work->failing_lane, ir_intrinsic(&at, "vector_first", IR_I32, 1, &mask));
    if (!step->is_skippable)
        return;
    at = ir_at_end(step->block, at.location);
    struct ir_block *rest = ir_split_block(first);
    ir_branch(&at, ir_intrinsic(&at, "vector_any", IR_I1, 1, &mask), rest,
              work->schedule->steps[first_waiting(work->schedule, step)].block);
}

static bool is_behind_gate(const struct schedule *schedule, const struct ir_block *block) {
    return schedule->position[block->id] == NO_STEP;
}

// Makes the doomed blocks take their operands from the failing lane.
static void extract_failing_lane(const struct linearising *work, struct ir_block *block) {
    IR_FOR_INSTRUCTIONS (user, block) {
        for (uint32_t i = 0; i < user->operand_count; i++) {
            struct ir_value *value = user->operands[i];
            if (!value->block || is_behind_gate(work->schedule, value->block))
                continue;
            struct ir_builder at = place_of_use(user, i);
            struct ir_value *operands[] = {value, read_variable(&at, work->failing_lane, IR_I32)};
            user->operands[i] = ir_intrinsic(&at, "vector_extract", value->type, 2, operands);
        }
    }
}

static bool is_not_dominated(const void *context, const struct ir_value *value, const struct ir_block *user) {
    (void)context;
    return !ir_dominates(value->block, user);
}

static void make_variables(struct linearising *work) {
    const struct schedule *schedule = work->schedule;
    struct arena *arena = work->body->arena;
    work->masks = ARENA_NEW(arena, struct ir_value *, schedule->count);
    work->arrivals = ARENA_NEW(arena, struct ir_value *, schedule->count);
    work->variables = ARENA_NEW(arena, struct ir_value *, work->body->value_count);
    work->failing_lane = new_variable(work->body);
    struct ir_builder start = ir_at_start(work->body->first);
    work->running = ir_intrinsic(&start, RUNNING_LANES, IR_I1, 0, NULL);
    for (uint32_t i = 0; i < schedule->count; i++) {
        take_mask(work, i, &start);
        IR_FOR_PHIS (phi, schedule->steps[i].block)
            work->variables[phi->id] = new_variable(work->body);
    }
}

void linearise(const struct schedule *schedule) {
    struct linearising work = {.schedule = schedule, .body = schedule->body};
    const bool *is_doomed = schedule->shapes.is_doomed;
    make_variables(&work);
    IR_FOR_BLOCKS (block, work.body)
        if (is_behind_gate(schedule, block))
            extract_failing_lane(&work, block);
    for (uint32_t i = 0; i < schedule->count; i++)
        if (!is_doomed[schedule->steps[i].block->id])
            rewire(&work, &schedule->steps[i], work.masks[i]);
    for (uint32_t i = 0; i < schedule->count; i++)
        open_block(&work, i, is_doomed[schedule->steps[i].block->id]);

    // A block that is skipped no longer dominates all that it did.
    ir_apply_replacements(work.body);
    ir_analyse_flow(work.body);
    demote_uses(work.body, is_not_dominated, NULL);
    promote_variables(work.body);
}
