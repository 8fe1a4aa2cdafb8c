// The code by which a lane comes back to where it suspended.
//
//       if (resumes) goto enter0;              enter0:  if (OFL_POINT == 2) { restore; goto b5; } ...
//   b5: if (OFL_IS_RESUMING) goto enter5;      enter5:  if (OFL_POINT == 2) { restore; goto point2; }
//   point2:
//       OFL_LOAD(...);
#include "plugin/compiler/emit/suspension.h"
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/utilities/reduction.h"

bool write_resumable_slots(struct emitter *emitter) {
    const struct suspension *plan = plan_of(emitter);
    if (!plan || !has_resume_points(plan))
        return false;
    struct text *to = &emitter->functions;
    if (leaves_by_joins(emitter->module))
        text_format(emitter->arena, to, "    ulong ofl_kept[%u];\n", plan->end_word - plan->first_word);
    if (plan->array_bytes)
        text_format(emitter->arena, to, "    char ofl_arrays[%u] __attribute__((aligned(64)));\n",
                    plan->array_bytes);
    for (uint32_t i = 0; i < emitter->function->slots.count; i++) {
        const struct ir_value *slot = emitter->function->slots.items[i];
        text_format(emitter->arena, to, "    %s v%u = %s + %u; // %s\n", type_name_of(emitter, slot),
                    slot->id, arrays_of(slot), plan->slot_offsets[slot->id],
                    identifier_from(emitter, slot->name));
    }
    return true;
}

// Why the function is entered to go on from a point, or 0.
static const char *resumption_text(const struct emitter *emitter) {
    return is_root(emitter) ? "ofl_held->resumes" : "OFL_CALLEE_RESUMES";
}

static void begin_function(struct emitter *emitter, const struct suspension *plan) {
    emitter->can_stop[emitter->function->id] |= plan->may_suspend;
    if (plan->spends_fuel)
        emit_line(emitter, "int ofl_fuel = %s;", is_root(emitter) ? "ofl_held->fuel" : "OFL_FUEL");
    emit_line(emitter, "uint ofl_way = OFL_NO_WAY;");
    if (!has_resume_points(plan))
        return;
    if (is_root(emitter))
        find_counters(emitter, plan->first_effect);
    emit_line(emitter, "__global ulong *ofl_words;");
    emit_line(emitter, "if (OFL_RESUMES(%s)) goto enter0;", resumption_text(emitter));
    emit_label(emitter, "point", 0);
}

static void begin_trip(struct emitter *emitter, const struct suspension *plan,
                       const struct resume_scope *loop) {
    if (loop->points.count > 1)
        emit_line(emitter, "if (OFL_IS_RESUMING(%u)) goto enter%u;", emitter->way_tests++,
                  label_number(loop->loop));
    emit_line(emitter, "OFL_SPEND(%u, %s);", plan->trip_costs[loop->loop->header->id],
              exit_label(emitter, loop->points.items[0], loop->loop->header));
}

static void emit_meeting(struct emitter *emitter, const struct ir_value *meeting,
                         const struct resume_point *point) {
    bool is_swap = is_runtime(meeting, RUNTIME_SWAP);
    if (is_swap)
        emit_line(emitter, "OFL_OFFER(%s);", operand_list(emitter, meeting, 0));
    emit_line(emitter, "OFL_ARRIVE(%s);", exit_label(emitter, point, meeting->block));
    emit_label(emitter, "point", point->number);
    if (is_swap)
        emit_result(emitter, meeting, "OFL_SWAPPED");
}

bool emit_suspension_before(struct emitter *emitter, const struct ir_value *instruction) {
    const struct suspension *plan = plan_of(emitter);
    if (!plan)
        return false;
    const struct ir_block *block = instruction->block;
    if (instruction == plan->first_effect)
        begin_function(emitter, plan);
    if (!instruction->previous || instruction->previous->opcode == IR_PHI)
        pass_leaving_lanes(emitter, block);
    const struct resume_scope *loop = plan->scope_of[block->id];
    if (loop && loop->points.items[0]->instruction == instruction)
        begin_trip(emitter, plan, loop);

    if (instruction == block->last && plan->is_junction[block->id]) {
        emit_label(emitter, "junction", block->id);
        emit_line(emitter, "if (OFL_IS_RESUMING(%u)) goto beyond%u;", emitter->way_tests++, block->id);
    }

    const struct resume_point *point = plan->points_of[instruction->id];
    uint32_t effects = suspension_effects(emitter->module, instruction);
    if (effects & EFFECT_MEETS) {
        emit_meeting(emitter, instruction, point);
        return true;
    }
    if (point && point->place == RESUME_BEFORE && point->instruction == instruction)
        emit_label(emitter, "point", point->number);
    if (can_stop_at(emitter->module, instruction))
        set_exit(emitter, exit_label(emitter, has_resume_points(plan) ? point : NULL, block));
    else if (!ir_is_pure(instruction) && !ir_is_terminator(instruction))
        set_exit(emitter, NULL);
    if (is_runtime(instruction, RUNTIME_STAGE) || is_runtime(instruction, RUNTIME_STAGING))
        emit_line(emitter, "OFL_BEGIN_SLOW_WAY();");
    if (effects & EFFECT_RELEASES)
        emit_line(emitter, "OFL_RELEASE();");
    if (effects & EFFECT_SPENDS_FUEL || (instruction->opcode == IR_RETURN && plan->spends_fuel))
        emit_line(emitter, "OFL_FUEL = ofl_fuel;");
    if (instruction == block->last && plan->is_polling[block->id] && plan->spends_fuel)
        emit_line(emitter, "OFL_POLL();");
    return false;
}

static bool calls_resumable(const struct emitter *emitter, const struct ir_value *instruction) {
    return instruction->opcode == IR_INVOKE &&
           has_resume_points(&emitter->module->suspensions[instruction->callee->id]);
}

void emit_suspension_after(struct emitter *emitter, const struct ir_value *instruction) {
    if (!plan_of(emitter))
        return;
    uint32_t effects = suspension_effects(emitter->module, instruction);
    if (effects & EFFECT_SPENDS_FUEL)
        emit_line(emitter, "ofl_fuel = OFL_FUEL;");
    if (effects & EFFECT_PUBLISHES && plan_of(emitter)->releases)
        emit_line(emitter, "OFL_NOTE_STORE();");
}

static void enter_point(struct emitter *emitter, const struct resume_point *point) {
    emit_label(emitter, "restore", point->number);
    restore_values(emitter, point->saved, point->scope->end_word, "");
    if (point->place == RESUME_BEFORE && calls_resumable(emitter, point->instruction))
        emit_line(emitter, "OFL_CALLEE_RESUMES = OFL_AFTER_BURST;");
    emit_line(emitter, "OFL_END_RESUMING(); goto point%u;", point->number);
}

static void enter_loop(struct emitter *emitter, const struct resume_scope *loop) {
    const struct resume_point *header = loop->points.items[0];
    emit_label(emitter, "restore", header->number);
    restore_values(emitter, loop->saved, loop->first_word, "");
    clear_values(emitter, header->saved, "_in");
    emit_line(emitter, "if (OFL_POINT != %u) goto b%u;", header->number, loop->loop->header->id);
    restore_values(emitter, header->saved, loop->end_word, "_in");
    emit_line(emitter, "OFL_END_RESUMING(); goto b%u;", loop->loop->header->id);
}

static bool is_own_point(const struct resume_scope *scope, const struct resume_point *point) {
    return point->scope == scope && point->place != RESUME_AT_HEADER;
}

// Where a lane goes next on its way to the point, from a junction or the scope's head. Null if that is not on
// its way.
static const char *next_label(struct emitter *emitter, const struct resume_point *point,
                              const struct ir_block *from) {
    if (point->junction == from)
        return arena_format(emitter->arena, "restore%u", point->number);
    const struct ir_block *const *earlier = plan_of(emitter)->earlier_junctions;
    const struct ir_block *junction = point->junction;
    while (junction && earlier[junction->id] != from)
        junction = earlier[junction->id];
    return junction ? arena_format(emitter->arena, "toward%u", junction->id) : NULL;
}

// All the points of an inner loop go by way of its header.
static void choose_way_in(struct emitter *emitter, const struct resume_scope *scope,
                          const struct ir_block *from) {
    LIST(struct choice_case) cases = {0};
    for (uint32_t i = 0; i < scope->points.count; i++) {
        const struct resume_point *point = scope->points.items[i];
        const struct resume_point *goal = point;
        for (const struct resume_scope *inner = point->scope; inner != scope; inner = inner->parent)
            goal = inner->points.items[0];
        const char *label =
            point->scope != scope || is_own_point(scope, point) ? next_label(emitter, goal, from) : NULL;
        if (label)
            LIST_PUSH(emitter->arena, cases, {{point->number, point->number}, label});
    }
    if (!scope->loop && !from)
        emit_line(emitter, "if (!OFL_POINT) { OFL_END_RESUMING(); goto point0; }");
    emit_choice(emitter, "OFL_POINT", cases.items, cases.count, NULL);
}

static void emit_ways_in(struct emitter *emitter, const struct resume_scope *scope) {
    const struct suspension *plan = plan_of(emitter);
    emit_record_label(emitter, "enter", label_number(scope->loop));
    if (!scope->loop) {
        if (leaves_by_joins(emitter->module))
            emit_line(emitter, "OFL_RESTORE_KEPT(%u);", plan->first_word);
        if (plan->array_bytes)
            emit_line(emitter, "OFL_RESTORE_ARRAYS(%u, %s);", plan->first_array_word,
                      resumption_text(emitter));
        if (is_root(emitter))
            emit_line(emitter, "OFL_SET_ITERATION(%s);", word_text(emitter, ITERATION_WORD));
        emit_line(emitter, "OFL_BEGIN_RESUMING(%s); %s = 0;", narrow_word_text(emitter, POINT_WORD),
                  resumption_text(emitter));
    }
    choose_way_in(emitter, scope, NULL);
    for (uint32_t i = 0; i < scope->junctions.count; i++) {
        uint32_t junction = scope->junctions.items[i]->id;
        emit_label(emitter, "toward", junction);
        clear_values(emitter, plan->passed_over[junction], "");
        emit_line(emitter, "goto junction%u;", junction);
        emit_record_label(emitter, "beyond", junction);
        choose_way_in(emitter, scope, scope->junctions.items[i]);
    }
    for (uint32_t i = 0; i < scope->points.count; i++)
        if (is_own_point(scope, scope->points.items[i]))
            enter_point(emitter, scope->points.items[i]);
    for (uint32_t i = 0; i < scope->children.count; i++)
        enter_loop(emitter, scope->children.items[i]);
}

void emit_suspension_at_end(struct emitter *emitter) {
    const struct suspension *plan = plan_of(emitter);
    if (!plan)
        return;
    for (uint32_t i = 0; i < plan->scopes.count && has_resume_points(plan); i++)
        if (i == 0 || plan->scopes.items[i]->points.count > 1)
            emit_ways_in(emitter, plan->scopes.items[i]);
    emit_ways_out(emitter);
}

// The lanes of a group finish in different bursts, so each keeps its partial results, and the group combines
// them when a burst ends.
void write_partial_combination(struct emitter *emitter) {
    if (!plan_of(emitter))
        return;
    text_format(emitter->arena, &emitter->functions, "\nOFL_COMBINE_PARTIALS {\n");
    for (uint32_t i = 0; i < emitter->module->request->reduction_count; i++) {
        struct reduction reduction = describe_reduction(emitter->module->request->reductions[i]);
        const char *name = reduction_operator_name(reduction);
        if (reduction.type == IR_F32 && emitter->module->options->lacks_subnormals) {
            name = arena_format(emitter->arena, "full_%s", name);
            LIST_PUSH(emitter->arena, emitter->intrinsics, arena_format(emitter->arena, "combine_%s", name));
        }
        text_format(emitter->arena, &emitter->functions, "    OFL_COMBINE_PARTIAL(%s, %s, %u);\n", name,
                    reduction_type_name(reduction), i);
    }
    text_format(emitter->arena, &emitter->functions, "}\n");
}
