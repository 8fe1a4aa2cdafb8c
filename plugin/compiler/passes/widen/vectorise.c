// Turns a linear body into vector code, which repeats for as many iterations as a prologue finds that it can
// run.
//
// Arithmetic needs nothing done: it becomes a vector when its operands do. This file deals with what an idle
// lane must not take part in.
#include "plugin/compiler/passes/widen/vectorise.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/lower/divisions.h"
#include "plugin/compiler/passes/optimise/hoist.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/vectors.h"

#include <string.h>

static bool has_uniform_branches(const struct vectorising *work) {
    IR_FOR_BLOCKS (block, work->body)
        if (!has_uniform_operands(&work->shapes, block->last))
            return false;
    return true;
}

static void find_masks(struct vectorising *work) {
    IR_FOR_BLOCKS (block, work->body) {
        struct ir_value *mask = NULL;
        IR_FOR_INSTRUCTIONS (value, block) {
            work->masks[value->id] = mask;
            if (is_runtime(value, RUNTIME_VECTOR_UNDER)) {
                mask = value->operands[0];
                ir_remove(value);
            }
        }
    }
}

static void begin_prologue(struct vectorising *work) {
    struct ir_function *body = work->body;
    struct ir_block *rest = ir_split_block(body->first->first);
    struct ir_builder end = ir_at_end(body->first, body->location);
    work->prologue = ir_before(ir_jump(&end, rest));
    work->lanes_done = ir_phi(rest, IR_I64);
    ir_add_incoming(work->lanes_done, body->first, ir_constant(body, IR_I64, 0));
    work->lane_count = body->parameters.items[MOST_LANES];
}

// Goes round until `count` lanes have run.
static void repeat_body(const struct vectorising *work, struct ir_value *count) {
    struct ir_value *end = ir_collect(work->body, IR_RETURN).items[0];
    struct ir_builder at = ir_before(end);
    struct ir_builder finished = ir_at_end(ir_add_block(work->body), end->location);
    struct ir_value *done = ir_binary_constant(&at, IR_ADD, work->lanes_done, LANES);
    ir_add_incoming(work->lanes_done, at.block, done);
    ir_branch(&at, ir_compare(&at, IR_ULT, done, count), work->lanes_done->block, finished.block);
    ir_remove(end);
    ir_return(&finished, count);
    work->body->result = IR_I64;
}

static void end_prologue(const struct vectorising *work, struct ir_value *running) {
    struct ir_function *body = work->body;
    const struct ir_builder *at = &work->prologue;
    struct ir_value *least = body->parameters.items[LEAST_LANES];
    struct ir_value *all = ir_constant(body, IR_I64, LANES);
    // This is a constant once the body is inlined, and lets every mask fold if it holds.
    struct ir_value *is_full = ir_compare(at, IR_EQ, least, all);
    struct ir_value *count = ir_select(
        at, is_full, ir_binary_constant(at, IR_AND, work->lane_count, -(uint64_t)LANES), work->lane_count);
    repeat_body(work, count);

    struct ir_builder start = ir_before(running);
    struct ir_value *left = ir_binary(&start, IR_SUB, count, work->lanes_done);
    left =
        ir_select(&start, is_full, all, ir_select(&start, ir_compare(&start, IR_ULT, left, all), left, all));
    ir_replace(running, ir_compare(&start, IR_SLT, make_ramp(&start, ir_constant(body, IR_I32, 0), 1),
                                   ir_unary(&start, IR_TRUNC, IR_I32, left)));
    struct ir_builder too_few = ir_at_end(ir_add_block(body), body->location);
    ir_return(&too_few, ir_constant(body, IR_I64, 0));
    ir_branch(at, ir_compare(at, IR_UGE, work->lane_count, least), at->before->blocks[0], too_few.block);
    ir_remove(at->before);
}

// Says whose fault a failure would be from here on.
static void blame_lane(const struct vectorising *work, const struct ir_builder *at, struct ir_value *lane) {
    if (!work->first_iteration)
        return;
    struct ir_value *number =
        ir_binary(at, IR_ADD, work->first_iteration, ir_unary(at, IR_ZEXT, IR_I64, lane));
    ir_runtime(at, RUNTIME_SET_ITERATION, &number);
}

static void fail_lanes(const struct vectorising *work, struct ir_value *division, struct ir_value *condition,
                       const char *message) {
    struct ir_builder at = ir_before(division);
    struct ir_value *failing = ir_binary(&at, IR_AND, condition, work->masks[division->id]);
    struct ir_block *before = at.block;
    emit_failure_if(&at, any_lane(&at, failing), KERNEL_FAULT_TRAP, message);
    struct ir_builder failure = ir_at_start(before->last->blocks[0]);
    blame_lane(work, &failure, first_lane(&failure, failing));
}

// The vector form of a division never traps.
static void check_division(const struct vectorising *work, struct ir_value *division) {
    struct ir_builder at = ir_before(division);
    struct ir_value *divisor = division->operands[1];
    if (divisor->opcode == IR_CONSTANT && divisor->bits[0])
        return;
    struct ir_value *is_zero = ir_compare(&at, IR_EQ, divisor, ir_constant(work->body, divisor->type, 0));
    struct ir_value *overflows = division_overflows(&at, division);
    fail_lanes(work, division, is_zero, DIVISION_BY_ZERO);
    if (overflows)
        fail_lanes(work, division, overflows, DIVISION_OVERFLOW);
}

// What an idle lane holds could send the whole vector down a function's slow path.
static void calm_idle_lanes(const struct vectorising *work, struct ir_value *call) {
    static const char *const with_slow_paths[] = {"sin_", "cos_", "tan_", "pow_", "fmod_", "remainder_"};
    struct ir_builder at = ir_before(call);
    for (size_t i = 0; i < sizeof with_slow_paths / sizeof *with_slow_paths; i++) {
        if (strncmp(call->name, with_slow_paths[i], strlen(with_slow_paths[i])) != 0)
            continue;
        struct ir_value *one = ir_unary(&at, IR_SITOF, call->type, ir_constant(work->body, IR_I32, 1));
        for (uint32_t k = 0; k < call->operand_count; k++)
            call->operands[k] = ir_select(&at, work->masks[call->id], call->operands[k], one);
    }
}

static void vectorise_accumulator(const struct vectorising *work, struct ir_value *access) {
    struct ir_builder at = ir_before(access);
    if (access->opcode == IR_LOAD) {
        access->lanes = LANES;
        return;
    }
    struct ir_value *old = ir_load(&at, accessed_type(access), access->operands[0], 1);
    old->lanes = LANES;
    access->operands[1] = ir_select(&at, work->masks[access->id], access->operands[1], old);
}

// The lanes add to one counter: one addition of their sum does as well.
static void combine_additions(const struct vectorising *work, struct ir_value *update) {
    struct ir_builder at = ir_before(update);
    struct ir_value *terms = ir_select(&at, work->masks[update->id], update->operands[1],
                                       ir_constant(work->body, update->type, 0));
    update->operands[1] =
        reduce_vector(&at, (struct reduction){.operation = OFFLOAD_ADD, update->type}, NULL, terms);
}

static void vectorise_instruction(struct vectorising *work, struct ir_value *value) {
    struct ir_builder at = ir_before(value);
    if (value->flags & ACCUMULATOR) {
        vectorise_accumulator(work, value);
    } else if (is_runtime(value, RUNTIME_SET_ITERATION)) {
        work->first_iteration = scalar_form_of(work, &at, value->operands[0]).base;
        value->operands[0] = work->first_iteration;
    } else if (value->opcode == IR_STORE) {
        value->operands[1] = extract_lane(&at, value->operands[1], first_lane(&at, work->masks[value->id]));
    } else if (adds_to_one_counter(&work->shapes, value)) {
        combine_additions(work, value);
    } else if (!has_vector_form(value)) {
        struct ir_value *lane = run_lane_by_lane(value, work->masks[value->id]);
        at = ir_after(lane);
        blame_lane(work, &at, lane);
    } else if (value->opcode >= IR_SDIV && value->opcode <= IR_UREM) {
        check_division(work, value);
    } else if (value->opcode == IR_INTRINSIC) {
        calm_idle_lanes(work, value);
    }
}

// What the lanes do apart, leaving out the accesses that are in groups.
static bool needs_attention(const struct shapes *shapes, const struct ir_value *value) {
    if (is_plain_access(value) && !is_uniform(shape_of(shapes, value->operands[0])))
        return false;
    // One division serves all lanes, but only a lane that makes it may be blamed.
    if (value->opcode >= IR_SDIV && value->opcode <= IR_UREM && has_uniform_operands(shapes, value))
        return !can_speculate(value) && !shapes->is_doomed[value->block->id];
    struct shape shape = shape_of(shapes, value);
    return shape.kind == SHAPE_VARYING || shape.is_guarded;
}

struct worklist {
    ir_value_list strided;
    ir_value_list instructions;
    access_group_list groups;
    ir_value_list mask_tests;
    struct ir_value *running;
};

static struct worklist list_work(const struct vectorising *work) {
    struct arena *arena = work->body->arena;
    struct worklist list = {0};
    IR_FOR_BLOCKS (block, work->body) {
        access_group_list groups = find_access_groups(&work->shapes, block);
        for (uint32_t i = 0; i < groups.count; i++)
            LIST_PUSH(arena, list.groups, groups.items[i]);
        IR_FOR_INSTRUCTIONS (value, block) {
            if (shape_of(&work->shapes, value).kind == SHAPE_STRIDED && value->type != IR_VOID)
                LIST_PUSH(arena, list.strided, value);
            if (is_named(value, IR_INTRINSIC, RUNNING_LANES))
                list.running = value;
            else if (is_named(value, IR_INTRINSIC, "vector_any") ||
                     is_named(value, IR_INTRINSIC, "vector_first"))
                LIST_PUSH(arena, list.mask_tests, value);
            else if (needs_attention(&work->shapes, value))
                LIST_PUSH(arena, list.instructions, value);
        }
    }
    return list;
}

static void finish_mask_test(const struct vectorising *work, struct ir_value *test) {
    struct ir_builder before = ir_before(test);
    struct ir_builder after = ir_after(test);
    test->operands[0] = as_vector(&before, test->operands[0]);
    if (test->type != IR_I1)
        blame_lane(work, &after, test);
}

// A store that spans two lines costs more than a load that does.
static const struct access_group *group_to_align(access_group_list groups) {
    const struct access_group *best = NULL;
    for (uint32_t i = 0; i < groups.count; i++) {
        const struct access_group *group = groups.items[i];
        if (group->shape.is_early && group->shape.stride == group->size &&
            (!best || group->is_store > best->is_store))
            best = group;
    }
    return best;
}

bool vectorise(struct ir_function *body, bool aligns, bool reads_ahead) {
    struct vectorising work = {.body = body, .shapes = find_shapes(body, NULL), .reads_ahead = reads_ahead};
    if (!has_uniform_branches(&work))
        return false;
    work.progressions = ARENA_NEW(body->arena, struct progression, body->value_count);
    work.masks = ARENA_NEW(body->arena, struct ir_value *, body->value_count);
    find_masks(&work);
    struct worklist list = list_work(&work);

    begin_prologue(&work);
    compute_progressions(&work, list.strided);
    if (aligns && group_to_align(list.groups))
        align_vectors(&work, group_to_align(list.groups));
    for (uint32_t i = 0; i < list.instructions.count; i++)
        vectorise_instruction(&work, list.instructions.items[i]);
    for (uint32_t i = 0; i < list.groups.count; i++)
        vectorise_group(&work, list.groups.items[i]);
    for (uint32_t i = 0; i < list.mask_tests.count; i++)
        finish_mask_test(&work, list.mask_tests.items[i]);
    end_prologue(&work, list.running);
    spread_lanes(body);
    simplify(body);
    return true;
}
