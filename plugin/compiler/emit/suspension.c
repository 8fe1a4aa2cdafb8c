// The code by which a lane leaves a function and comes back to it, as passes/suspend/suspension.h plans.
//
//       if (ofl_point) goto enter0;     enter0:  if (ofl_point == 2) { restore; goto b5; } ...
//   b5: if (ofl_point) goto enter5;     enter5:  if (ofl_point == 2) { restore; goto point2; }
//   point2:
//       OFL_LOAD(...);                  save2:   save; ofl_point = 2; goto leave5;
//                                       leave5:  save what the loop has from outside; goto leave0;
//
// OFL_CHECK() goes to the label OFL_EXIT, which is defined anew wherever it changes.
#include "plugin/compiler/passes/suspend/suspension.h"
#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/utilities/reduction.h"

// Null unless the device suspends its lanes.
static const struct suspension *plan_of(const struct emitter *emitter) {
    const struct suspension *plans = emitter->module->suspensions;
    return plans ? &plans[emitter->function->id] : NULL;
}

static bool is_root(const struct emitter *emitter) {
    return emitter->function == emitter->module->root;
}

static void emit_label(struct emitter *emitter, const char *name, uint32_t number) {
    text_format(emitter->arena, &emitter->body, "%s%u:;\n", name, number);
}

// Finding the record at each such label keeps its address out of the registers elsewhere.
static void emit_record_label(struct emitter *emitter, const char *name, uint32_t number) {
    emit_label(emitter, name, number);
    emit_line(emitter, "ofl_words = ofl_record(cx.lane);");
}

static uint32_t scope_number(const struct resume_scope *scope) {
    return scope->loop ? scope->loop->header->id + 1 : 0;
}

// Null for the label `stop`.
static void set_exit(struct emitter *emitter, const struct resume_point *point) {
    if (point == emitter->exit)
        return;
    emitter->exit = point;
    text_format(emitter->arena, &emitter->body, "#undef OFL_EXIT\n#define OFL_EXIT %s\n",
                point ? arena_format(emitter->arena, "save%u", point->number) : "stop");
}

static const char *word_text(struct emitter *emitter, uint32_t word) {
    if (is_root(emitter))
        return arena_format(emitter->arena, "OFL_HELD(%u)", word);
    return arena_format(emitter->arena, "OFL_WORD(%u)", plan_of(emitter)->first_word + word);
}

// What a pointer to an array is saved as an offset from, or null for any other value.
static const char *arrays_of(const struct ir_value *value) {
    if (value->space == IR_PRIVATE)
        return "ofl_arrays";
    return value->space == IR_SCRATCH ? "cx.arrays" : NULL;
}

static void save_values(struct emitter *emitter, ir_value_list values, uint32_t word) {
    for (uint32_t i = 0; i < values.count; word += saved_words_of(values.items[i++])) {
        const struct ir_value *value = values.items[i];
        const char *to = word_text(emitter, word);
        if (saved_words_of(value) == 2)
            emit_line(emitter, "%s = v%u.x, %s = v%u.y;", to, value->id, word_text(emitter, word + 1),
                      value->id);
        else if (arrays_of(value))
            emit_line(emitter, "%s = v%u - %s;", to, value->id, arrays_of(value));
        else if (ir_is_float(value->type))
            emit_line(emitter, "%s = as_%s(v%u);", to, value->type == IR_F32 ? "uint" : "ulong", value->id);
        else
            emit_line(emitter, "%s = (ulong)v%u;", to, value->id);
    }
}

// `suffix` is "_in" for the phis of a block that the lane has yet to enter.
static void restore_values(struct emitter *emitter, ir_value_list values, uint32_t word, const char *suffix) {
    for (uint32_t i = 0; i < values.count; word += saved_words_of(values.items[i++])) {
        const struct ir_value *value = values.items[i];
        const char *to = arena_format(emitter->arena, "v%u%s", value->id, suffix);
        const char *from = word_text(emitter, word);
        if (saved_words_of(value) == 2)
            emit_line(emitter, "%s = (ulong2)(%s, %s);", to, from, word_text(emitter, word + 1));
        else if (arrays_of(value))
            emit_line(emitter, "%s = %s + (long)%s;", to, arrays_of(value), from);
        else if (ir_is_float(value->type))
            emit_line(emitter, value->type == IR_F32 ? "%s = as_float((uint)%s);" : "%s = as_double(%s);", to,
                      from);
        else if (is_runtime(value, RUNTIME_HAS_MISSED)) // a hit holds only until the cache is emptied
            emit_line(emitter, "%s = %s || OFL_HAS_LOST_PLACES;", to, from);
        else
            emit_line(emitter, "%s = (%s)%s;", to, type_name_of(emitter, value), from);
    }
}

// For values that a lane passes over on its way in. If they had none, the driver would take them to be live
// from the function's start.
static void clear_values(struct emitter *emitter, ir_value_list values, const char *suffix) {
    for (uint32_t i = 0; i < values.count; i++)
        emit_line(emitter, "v%u%s = %s;", values.items[i]->id, suffix,
                  arrays_of(values.items[i]) ? arrays_of(values.items[i]) : "0");
}

bool write_resumable_slots(struct emitter *emitter) {
    const struct suspension *plan = plan_of(emitter);
    if (!plan || !has_resume_points(plan))
        return false;
    struct text *to = &emitter->functions;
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
    if (!has_resume_points(plan))
        return;
    if (is_root(emitter))
        find_counters(emitter, plan->first_effect);
    emit_line(emitter, "uint ofl_point = 0;");
    emit_line(emitter, "__global ulong *ofl_words;");
    emit_line(emitter, "if (OFL_UNLIKELY(%s)) goto enter0;", resumption_text(emitter));
    emit_label(emitter, "point", 0);
}

static void begin_trip(struct emitter *emitter, const struct suspension *plan,
                       const struct resume_scope *loop) {
    if (loop->points.count > 1)
        emit_line(emitter, "if (OFL_UNLIKELY(ofl_point)) goto enter%u;", scope_number(loop));
    emit_line(emitter, "OFL_SPEND(%u, save%u);", plan->trip_costs[loop->loop->header->id],
              loop->points.items[0]->number);
}

static void emit_meeting(struct emitter *emitter, const struct ir_value *meeting,
                         const struct resume_point *point) {
    bool is_swap = is_runtime(meeting, RUNTIME_SWAP);
    if (is_swap)
        emit_line(emitter, "OFL_OFFER(%s);", operand_list(emitter, meeting, 0));
    emit_line(emitter, "OFL_ARRIVE(save%u);", point->number);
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
    const struct resume_scope *loop = plan->scope_of[block->id];
    if (loop && loop->points.items[0]->instruction == instruction)
        begin_trip(emitter, plan, loop);

    if (instruction == block->last && plan->is_junction[block->id]) {
        emit_label(emitter, "junction", block->id);
        emit_line(emitter, "if (OFL_UNLIKELY(ofl_point)) goto beyond%u;", block->id);
    }

    const struct resume_point *point = plan->points_of[instruction->id];
    uint32_t effects = suspension_effects(emitter->module, instruction);
    if (effects & EFFECT_MEETS) {
        emit_meeting(emitter, instruction, point);
        return true;
    }
    if (point && point->place == RESUME_BEFORE && point->instruction == instruction)
        emit_label(emitter, "point", point->number);
    if (!ir_is_pure(instruction) && instruction->opcode != IR_JUMP && instruction->opcode != IR_BRANCH)
        set_exit(emitter, has_resume_points(plan) ? point : NULL);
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
    emit_line(emitter, "ofl_point = 0; goto point%u;", point->number);
}

static void enter_loop(struct emitter *emitter, const struct resume_scope *loop) {
    const struct resume_point *header = loop->points.items[0];
    emit_label(emitter, "restore", header->number);
    restore_values(emitter, loop->saved, loop->first_word, "");
    clear_values(emitter, header->saved, "_in");
    emit_line(emitter, "if (ofl_point != %u) goto b%u;", header->number, loop->loop->header->id);
    restore_values(emitter, header->saved, loop->end_word, "_in");
    emit_line(emitter, "ofl_point = 0; goto b%u;", loop->loop->header->id);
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
        emit_line(emitter, "if (!ofl_point) goto point0;");
    emit_choice(emitter, "ofl_point", cases.items, cases.count, NULL);
}

static void emit_ways_in(struct emitter *emitter, const struct resume_scope *scope) {
    const struct suspension *plan = plan_of(emitter);
    emit_record_label(emitter, "enter", scope_number(scope));
    if (!scope->loop) {
        if (plan->array_bytes)
            emit_line(emitter, "OFL_RESTORE_ARRAYS(%u, %s);", plan->first_array_word,
                      resumption_text(emitter));
        if (is_root(emitter))
            emit_line(emitter, "OFL_SET_ITERATION(%s);", word_text(emitter, ITERATION_WORD));
        emit_line(emitter, "ofl_point = %s; %s = 0;", word_text(emitter, POINT_WORD),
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

static void emit_ways_out(struct emitter *emitter, const struct suspension *plan) {
    const resume_point_list *points = &plan->scopes.items[0]->points;
    for (uint32_t i = 0; i < points->count; i++) {
        const struct resume_point *point = points->items[i];
        emit_record_label(emitter, "save", point->number);
        save_values(emitter, point->saved, point->scope->end_word);
        emit_line(emitter, "ofl_point = %u; goto leave%u;", point->number, scope_number(point->scope));
    }
    for (uint32_t i = 1; i < plan->scopes.count; i++) {
        const struct resume_scope *scope = plan->scopes.items[i];
        emit_record_label(emitter, "leave", scope_number(scope));
        save_values(emitter, scope->saved, scope->first_word);
        emit_line(emitter, "goto leave%u;", scope_number(scope->parent));
    }
    emit_label(emitter, "save", 0);
    emit_line(emitter, "ofl_point = 0;");
    emit_record_label(emitter, "leave", 0);
    emit_line(emitter, "%s = ofl_point;", word_text(emitter, POINT_WORD));
    if (is_root(emitter))
        emit_line(emitter, "%s = ofl_iteration(cx.lane);", word_text(emitter, ITERATION_WORD));
    if (plan->array_bytes)
        emit_line(emitter, "OFL_SAVE_ARRAYS(%u, %s);", plan->first_array_word,
                  is_root(emitter) ? "ofl_held->has_arrived" : "false");
}

void emit_suspension_at_end(struct emitter *emitter) {
    const struct suspension *plan = plan_of(emitter);
    if (!plan || !has_resume_points(plan))
        return;
    for (uint32_t i = 0; i < plan->scopes.count; i++)
        if (i == 0 || plan->scopes.items[i]->points.count > 1)
            emit_ways_in(emitter, plan->scopes.items[i]);
    emit_ways_out(emitter, plan);
    set_exit(emitter, NULL);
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
