// Finds the values that each resume point needs, and gives them words of the lane's record.
//
// There is no recursion, so each function's words have a fixed place, above those of all that it calls. Its
// parameters are not among them: its caller keeps those, and calls it again. The record of a lane is
//
//   the runtime's own words | the reductions | callees | the kernel's arrays | the kernel's values
#include "plugin/compiler/passes/suspend/suspension.h"

uint32_t saved_words_of(const struct ir_value *value) {
    return ir_type_size(value->type) > sizeof(uint64_t) ? 2 : 1;
}

struct chooser {
    struct module *module;
    struct suspension *plan;
    const bool *is_recomputed; // by value id
};

// Keeps those of `live` that are computed in the scope, and returns the word after the last.
static uint32_t choose(const struct chooser *chooser, ir_value_list *saved, ir_value_list live,
                       const struct resume_scope *scope) {
    uint32_t word = scope->end_word;
    for (uint32_t i = 0; i < live.count; i++) {
        struct ir_value *value = live.items[i];
        if (chooser->is_recomputed[value->id] ||
            !loop_contains(&chooser->plan->loops, scope->loop, value->block))
            continue;
        LIST_PUSH(chooser->module->arena, *saved, value);
        word += saved_words_of(value);
    }
    return word;
}

// Returns how many words they take.
static uint32_t choose_values(struct module *module, struct ir_function *function,
                              struct liveness *liveness) {
    struct suspension *plan = &module->suspensions[function->id];
    bool *is_recomputed = ARENA_NEW(module->arena, bool, function->value_count);
    for (const struct ir_value *value = function->first->first; value != plan->first_effect;
         value = value->next)
        is_recomputed[value->id] = true;
    struct chooser chooser = {module, plan, is_recomputed};

    struct resume_scope *whole = plan->scopes.items[0];
    whole->end_word = (function == module->root ? ITERATION_WORD : POINT_WORD) + 1;
    for (uint32_t i = 1; i < plan->scopes.count; i++) {
        struct resume_scope *scope = plan->scopes.items[i];
        scope->first_word = scope->parent->end_word;
        scope->end_word =
            choose(&chooser, &scope->saved, liveness->live_in[scope->loop->header->id], scope->parent);
    }
    plan->passed_over = ARENA_NEW(module->arena, ir_value_list, function->block_count);
    for (uint32_t i = 0; i < plan->scopes.count; i++) {
        const struct resume_scope *scope = plan->scopes.items[i];
        for (uint32_t k = 0; k < scope->junctions.count; k++) {
            const struct ir_block *junction = scope->junctions.items[k];
            choose(&chooser, &plan->passed_over[junction->id], live_before(liveness, junction->last), scope);
        }
    }
    uint32_t words = 0;
    for (uint32_t i = 0; i < whole->points.count; i++) {
        struct resume_point *point = whole->points.items[i];
        uint32_t end =
            choose(&chooser, &point->saved, live_before(liveness, point->instruction), point->scope);
        words = end > words ? end : words;
    }
    return words;
}

// The arrays of a space are put in a row, so that they can be saved as one, and pointers to them as offsets.
static uint32_t lay_out_arrays(struct suspension *plan, const struct ir_function *function,
                               enum ir_space space) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < function->slots.count; i++) {
        const struct ir_value *slot = function->slots.items[i];
        if (slot->space != space)
            continue;
        // The driver can then load several elements as one.
        bytes = round_up(bytes,
                         slot->size >= 64 && slot->alignment < 16 ? 16 : alignment_at(slot->alignment, 64));
        plan->slot_offsets[slot->id] = (uint32_t)bytes;
        bytes += slot->size ? slot->size : 1;
    }
    return (uint32_t)round_up(bytes, sizeof(uint64_t));
}

void choose_saved_values(struct module *module, struct ir_function *function, struct liveness *liveness) {
    struct suspension *plan = &module->suspensions[function->id];
    plan->first_array_word = KERNEL_RUNTIME_WORDS + module->request->reduction_count;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == IR_INVOKE &&
            module->suspensions[value->callee->id].end_word > plan->first_array_word)
            plan->first_array_word = module->suspensions[value->callee->id].end_word;
    struct kernel_traits *traits = &module->kernel->traits;
    if (function == module->root) {
        traits->saved_words = plan->first_array_word;
        traits->releases = plan->releases;
    }
    if (!has_resume_points(plan))
        return;
    plan->slot_offsets = ARENA_NEW(module->arena, uint32_t, function->value_count);
    plan->array_bytes = lay_out_arrays(plan, function, IR_PRIVATE);
    plan->first_word = plan->first_array_word + plan->array_bytes / (uint32_t)sizeof(uint64_t);
    plan->end_word = plan->first_word + choose_values(module, function, liveness);
    if (function != module->root)
        return;
    traits->scratch_bytes = lay_out_arrays(plan, function, IR_SCRATCH);
    traits->saved_words = plan->end_word;
    traits->held_words = plan->end_word - plan->first_word;
}
