// The code by which a lane leaves a function, as passes/suspend/ways_out.c plans.
//
//       OFL_LOAD(...);                  save0:   save; OFL_BEGIN_LEAVING(); goto out7;
//   b7: if (OFL_IS_LEAVING) goto leave5;
//                                       out7:    clear the phis of b7; goto b7;
//                                       leave5:  save what the loop has from outside; goto leave0;
//
// OFL_CHECK() goes to the label OFL_EXIT, which is defined anew wherever it changes.
#include "plugin/compiler/emit/suspension.h"

struct exit {
    const struct resume_point *point;
    struct way_out way;
    const char *label;
};

static const char *way_label(struct emitter *emitter, struct way_out way) {
    if (way.join)
        return arena_format(emitter->arena, "out%u", way.join->id);
    return arena_format(emitter->arena, "leave%u", label_number(way.loop));
}

const char *exit_label(struct emitter *emitter, const struct resume_point *point,
                       const struct ir_block *block) {
    enum { MOST_COMPARED = 32 }; // those that are alike lie close together
    struct way_out way = plan_of(emitter)->ways_out[block->id];
    for (uint32_t i = emitter->exits.count; i-- > 0 && emitter->exits.count - i <= MOST_COMPARED;) {
        const struct exit *known = emitter->exits.items[i];
        if (known->point == point && known->way.loop == way.loop && known->way.join == way.join)
            return known->label;
    }
    struct exit exit = {point, way, arena_format(emitter->arena, "save%u", emitter->exits.count)};
    LIST_PUSH(emitter->arena, emitter->exits, arena_copy(emitter->arena, &exit, sizeof exit));
    return exit.label;
}

void set_exit(struct emitter *emitter, const char *label) {
    if (label != emitter->exit)
        text_format(emitter->arena, &emitter->body, "#undef OFL_EXIT\n#define OFL_EXIT %s\n",
                    label ? label : "stop");
    emitter->exit = label;
}

void pass_leaving_lanes(struct emitter *emitter, const struct ir_block *block) {
    const struct suspension *plan = plan_of(emitter);
    const struct loop *loop = plan->loops.innermost[block->id];
    if (plan->way_uses[block->id] && !(loop && loop->header == block))
        emit_line(emitter, "if (%sOFL_IS_LEAVING(%u)) goto %s;",
                  plan->way_uses[block->id] == WAY_OF_SLOW_WAYS ? "!OFL_IS_FAST_PATH && " : "",
                  emitter->way_tests++, way_label(emitter, plan->ways_out[block->id]));
}

// A lane may go back into a loop that it has left, and then its way out does not pass that loop's.
static void emit_exit(struct emitter *emitter, const struct exit *exit) {
    const struct resume_point *point = exit->point;
    text_format(emitter->arena, &emitter->body, "%s:;\n", exit->label);
    if (point)
        emit_line(emitter, "OFL_FIND_RECORD(); %s = %u;", narrow_word_text(emitter, POINT_WORD),
                  point->number);
    if (point && point->number) {
        save_values(emitter, point->saved, point->scope->end_word);
        for (const struct resume_scope *scope = point->scope; !loop_is_within(exit->way.loop, scope->loop);
             scope = scope->parent)
            save_values(emitter, scope->saved, scope->first_word);
    }
    emit_line(emitter, "OFL_BEGIN_LEAVING(); goto %s;", way_label(emitter, exit->way));
}

static void leave_loop(struct emitter *emitter, const struct loop *loop) {
    const struct suspension *plan = plan_of(emitter);
    const struct resume_scope *scope = plan->scope_of[loop->header->id];
    (scope ? emit_record_label : emit_label)(emitter, "leave", label_number(loop));
    if (scope)
        save_values(emitter, scope->saved, scope->first_word);
    clear_values(emitter, plan->passed_over_at_end[loop->header->id], "");
    emit_line(emitter, "goto %s;", way_label(emitter, way_after(plan, loop)));
}

static void pass_join(struct emitter *emitter, const struct ir_block *join) {
    ir_value_list phis = {0};
    IR_FOR_PHIS (phi, join)
        LIST_PUSH(emitter->arena, phis, phi);
    emit_label(emitter, "out", join->id);
    clear_values(emitter, phis, "_in");
    emit_line(emitter, "goto b%u;", join->id);
}

void emit_ways_out(struct emitter *emitter) {
    const struct suspension *plan = plan_of(emitter);
    for (uint32_t i = 0; i < emitter->exits.count; i++)
        emit_exit(emitter, emitter->exits.items[i]);
    emitter->exits.count = 0;
    IR_FOR_BLOCKS (block, emitter->function) {
        const struct loop *loop = plan->loops.innermost[block->id];
        if (plan->way_uses[block->id] && loop && loop->header == block)
            leave_loop(emitter, loop);
        else if (plan->way_uses[block->id])
            pass_join(emitter, block);
    }
    set_exit(emitter, NULL);
    (has_resume_points(plan) ? emit_record_label : emit_label)(emitter, "leave", 0);
    emit_line(emitter, "OFL_END_LEAVING();");
    if (!has_resume_points(plan))
        return;
    if (is_root(emitter))
        emit_line(emitter, "%s = ofl_iteration(cx.lane);", word_text(emitter, ITERATION_WORD));
    if (leaves_by_joins(emitter->module))
        emit_line(emitter, "OFL_SAVE_KEPT(%u);", plan->first_word);
    if (plan->array_bytes)
        emit_line(emitter, "OFL_SAVE_ARRAYS(%u, %s);", plan->first_array_word,
                  is_root(emitter) ? "ofl_held->has_arrived" : "false");
}
