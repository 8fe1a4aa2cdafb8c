// Chooses the points at which a suspended lane goes on, for a device whose lanes cannot wait.
//
// A lane that misses need not go on from that very access. It may go back over anything that is harmless to
// do twice: stores, and then loads, but no store that follows a load. So many accesses share a point:
//
//   P1: store; load; load; store      a miss in any of these goes back to P1
//   P2: load; load                    going back to P1 could read what the last store wrote
//
// It never goes back round a loop, so the values that were live at the point are still intact at the miss.
// Must be the last pass, and changes nothing but the shape of loops. Needs callees first, no recursion, and
// reducible flow.
#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/suspend/suspension.h"

// How far back a lane can go from some place.
struct replay {
    struct resume_point *point; // null if it cannot
    bool has_read;              // since the point
};

struct planner {
    struct module *module;
    struct ir_function *function;
    struct suspension *plan;
    struct replay *at_ends; // by block id
};

static struct resume_scope *scope_around(const struct suspension *plan, const struct loop *loop) {
    return loop ? plan->scope_of[loop->header->id] : plan->scopes.items[0];
}

// A brief loop has no points, and nor have the loops inside it.
static void make_scopes(struct planner *planner) {
    struct arena *arena = planner->module->arena;
    struct suspension *plan = planner->plan;
    plan->scope_of = ARENA_NEW(arena, struct resume_scope *, planner->function->block_count);
    LIST_PUSH(arena, plan->scopes, ARENA_NEW(arena, struct resume_scope, 1));
    for (uint32_t i = plan->loops.all.count; i-- > 0;) {
        const struct loop *loop = plan->loops.all.items[i];
        if (!plan->trip_costs[loop->header->id])
            continue;
        struct resume_scope *scope = ARENA_NEW(arena, struct resume_scope, 1);
        scope->loop = loop;
        scope->parent = scope_around(plan, loop->parent);
        LIST_PUSH(arena, scope->parent->children, scope);
        LIST_PUSH(arena, plan->scopes, scope);
        plan->scope_of[loop->header->id] = scope;
    }
}

static struct resume_point *add_point(struct planner *planner, enum resume_place place,
                                      struct ir_value *instruction) {
    struct suspension *plan = planner->plan;
    struct resume_point *point = ARENA_NEW(planner->module->arena, struct resume_point, 1);
    point->number = plan->scopes.items[0]->points.count + 1;
    point->place = place;
    point->instruction = instruction;
    point->scope = scope_around(plan, plan->loops.innermost[instruction->block->id]);
    for (struct resume_scope *scope = point->scope; scope; scope = scope->parent)
        LIST_PUSH(planner->module->arena, scope->points, point);
    return point;
}

static struct ir_value *first_after_phis(const struct ir_block *block) {
    struct ir_value *value = block->first;
    while (value->opcode == IR_PHI)
        value = value->next;
    return value;
}

static struct replay replay_at_start(struct planner *planner, const struct ir_block *block) {
    struct suspension *plan = planner->plan;
    if (block == planner->function->first)
        return (struct replay){ARENA_NEW(planner->module->arena, struct resume_point, 1), false};
    if (plan->trip_costs[block->id]) {
        plan->may_suspend = plan->spends_fuel = true;
        return (struct replay){add_point(planner, RESUME_AT_HEADER, first_after_phis(block)), false};
    }
    // The latch of a brief loop has not been seen yet, and so has no point.
    struct replay merged = planner->at_ends[block->predecessors.items[0]->id];
    for (uint32_t i = 1; i < block->predecessors.count; i++) {
        struct replay other = planner->at_ends[block->predecessors.items[i]->id];
        merged.point = other.point == merged.point ? merged.point : NULL;
        merged.has_read |= other.has_read;
    }
    return merged;
}

// A miss at the start of one arm of a branch goes back to the branch. The other arm then has that point too,
// so it serves the code after their join.
static struct replay add_point_for_miss(struct planner *planner, struct ir_value *miss) {
    const struct ir_block *block = miss->block;
    const struct ir_block *before = block->predecessors.count == 1 ? block->predecessors.items[0] : NULL;
    const struct loop *const *innermost = (const struct loop *const *)planner->plan->loops.innermost;
    bool starts_arm =
        before && innermost[before->id] == innermost[block->id] && !planner->at_ends[before->id].point;
    for (const struct ir_value *value = miss->previous; value && starts_arm; value = value->previous)
        starts_arm = !suspension_effects(planner->module, value);
    struct replay replay = {add_point(planner, RESUME_BEFORE, starts_arm ? before->last : miss), false};
    if (starts_arm) {
        planner->plan->points_of[before->last->id] = replay.point;
        planner->at_ends[before->id] = replay;
    }
    return replay;
}

static struct replay pass_over(struct planner *planner, struct replay replay, struct ir_value *instruction) {
    struct suspension *plan = planner->plan;
    uint32_t effects = suspension_effects(planner->module, instruction);
    plan->may_suspend |= (effects & EFFECT_SUSPENDS) != 0;
    plan->writes |= (effects & EFFECT_WRITES) != 0;
    plan->spends_fuel |= (effects & EFFECT_SPENDS_FUEL) != 0;
    struct kernel_traits *traits = &planner->module->kernel->traits;
    traits->swaps |= is_runtime(instruction, RUNTIME_SWAP);
    traits->has_prompt_atomics |=
        instruction->flags & (IR_ATOMIC | IR_VOLATILE) && !(instruction->flags & IR_DEFERRED);
    plan->publishes |= (effects & EFFECT_PUBLISHES) != 0;
    plan->releases |=
        effects & EFFECT_RELEASES ||
        (instruction->opcode == IR_INVOKE && planner->module->suspensions[instruction->callee->id].releases);
    if (effects & (EFFECT_MEETS | EFFECT_RESUMES)) {
        struct resume_point *point =
            add_point(planner, effects & EFFECT_MEETS ? RESUME_AFTER : RESUME_BEFORE, instruction);
        plan->points_of[instruction->id] = point;
        return (struct replay){is_runtime(instruction, RUNTIME_BARRIER) ? point : NULL, false};
    }
    if (effects & EFFECT_MISSES) {
        if (!replay.point)
            replay = add_point_for_miss(planner, instruction);
        plan->points_of[instruction->id] = replay.point;
    }
    replay.has_read |= (effects & EFFECT_READS) != 0;
    return effects & EFFECT_WRITES && replay.has_read ? (struct replay){0} : replay;
}

// These give the same in every burst.
static bool is_fixed_for_slice(const struct ir_value *value) {
    return is_runtime(value, RUNTIME_FIRST_CHUNK) || is_runtime(value, RUNTIME_CHUNK_BEGIN) ||
           is_runtime(value, RUNTIME_CHUNK_END) || is_runtime(value, RUNTIME_MAP_RANGE);
}

static struct ir_value *find_first_effect(const struct ir_function *function) {
    struct ir_value *value = function->first->first;
    while ((ir_is_pure(value) && value->opcode != IR_LOAD) || is_fixed_for_slice(value))
        value = value->next;
    return value;
}

static void plan_function(struct module *module, struct ir_function *function) {
    struct suspension *plan = &module->suspensions[function->id];
    plan->loops = find_loops(function);
    if (plan->loops.is_irreducible)
        add_problem(module, function->location, "internal error: a cycle has two ways in");
    plan->first_effect = find_first_effect(function);
    plan->points_of = ARENA_NEW(module->arena, struct resume_point *, function->value_count);
    price_loops(module, function);
    struct planner planner = {module, function, plan,
                              ARENA_NEW(module->arena, struct replay, function->block_count)};
    make_scopes(&planner);
    IR_FOR_BLOCKS (block, function) {
        struct replay replay = replay_at_start(&planner, block);
        IR_FOR_INSTRUCTIONS (value, block)
            replay = pass_over(&planner, replay, value);
        planner.at_ends[block->id] = replay;
    }
    // The kernel needs a record even if a lane could only go back to its very start.
    if (function == module->root && plan->may_suspend && !has_resume_points(plan))
        plan->points_of[plan->first_effect->id] = add_point(&planner, RESUME_BEFORE, plan->first_effect);
    place_junctions(plan, function);
    struct liveness liveness = find_liveness(function);
    plan_ways_out(module, function, &liveness);
    choose_saved_values(module, function, &liveness);
}

void choose_resume_points(struct module *module) {
    if (!module->options->suspends)
        return;
    module->kernel->traits.leaves_by_joins = leaves_by_joins(module);
    module->suspensions = ARENA_NEW(module->arena, struct suspension, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        plan_function(module, function);
}
