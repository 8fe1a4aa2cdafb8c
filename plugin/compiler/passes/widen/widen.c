// Runs consecutive iterations of a loop in the lanes of vectors, as ISPC does.
//
//   for (x = ...; x < count; x++)   =>   for (x = ...; x < count; x += done)
//       body(x)                              if (!(done = widened(x, count - x))) { body(x); done = 1; }
//
// The widened body runs as many iterations as suit it, LANES at a time, and declines if that is too few to
// pay. It is made in these steps, a file each:
//
//   candidate    finds the loop's inductions and reductions
//   outline      copies the body into a function
//   obstacles    finds what rules widening out
//   lane_slots   gives each lane its own arrays
//   normalise    brings the control flow into one form
//   shapes       finds the values that are uniform or strided
//   schedule     orders the blocks, and finds where lanes part and meet
//   cost         decides whether it pays
//   linearise    replaces divergent branches with masks
//   vectorise    makes the vectors, with `strides` for the scalar parts and `accesses` for memory
//   splice       puts the result in the loop
//
// Where a parallel loop gains little, typically because each iteration walks a row of its own, the plain
// loops inside it are widened instead, behind the test that `independence` makes.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/widen/cost.h"
#include "plugin/compiler/passes/widen/splice.h"
#include "plugin/compiler/passes/widen/vectorise.h"

#define LEAST_SPEEDUP 1.5
// Below this a parallel loop looks for plain loops that do better, and they must reach it.
#define GOOD_SPEEDUP 3.5
enum { LARGEST_TWICE = 250, MOST_PLAIN_LOOPS = 16 };

struct plan {
    struct candidate candidate;
    struct schedule schedule;
    struct estimate estimate;
    struct ir_value *condition;
    struct obstacle obstacle;
};

static bool is_shorter_than_vector(const struct candidate *candidate) {
    const struct counting *counting = &candidate->counting;
    const struct ir_value *first = ir_incoming(counting->counter.phi, candidate->loop->preheader);
    return first->opcode == IR_CONSTANT && counting->limit->opcode == IR_CONSTANT &&
           (uint64_t)ir_signed_value(counting->limit) - (uint64_t)ir_signed_value(first) <
               (uint64_t)(LANES * counting->counter.step);
}

static struct obstacle prepare(struct ir_block *header, struct plan *plan) {
    struct candidate *candidate = &plan->candidate;
    struct obstacle obstacle = read_candidate(header, candidate);
    if (obstacle.reason)
        return obstacle;
    if (is_shorter_than_vector(candidate))
        return (struct obstacle){"is shorter than a vector", candidate->location};
    plan->condition =
        candidate->is_parallel ? ir_constant(header->function, IR_I1, true) : test_independence(candidate);
    if (!plan->condition)
        return (struct obstacle){"has iterations that may depend on each other", candidate->location};
    obstacle = outline_body(candidate);
    return obstacle.reason ? obstacle : find_obstacle(candidate->body);
}

// Changes nothing that the loop does.
static struct plan make_plan(struct ir_block *header) {
    struct plan plan = {0};
    plan.obstacle = prepare(header, &plan);
    if (plan.obstacle.reason)
        return plan;
    struct ir_function *body = plan.candidate.body;
    give_slots_to_lanes(body);
    normalise_flow(body);
    plan.schedule = make_schedule(body);
    plan.estimate = estimate_widening(&plan.schedule);
    if (plan.estimate.speedup < LEAST_SPEEDUP) {
        plan.obstacle = plan.estimate.worst;
        plan.obstacle.reason = arena_format(body->arena, "would be no faster, since it %s",
                                            plan.obstacle.reason ? plan.obstacle.reason : "does so little");
    }
    return plan;
}

// Aligning makes it depend on addresses which iterations share a vector, and that must not show in a result.
static bool should_align(const struct plan *plan) {
    for (uint32_t i = 0; i < plan->candidate.accumulators.count; i++)
        if (ir_is_float(plan->candidate.accumulators.items[i].reduction.type))
            return false;
    return !plan->estimate.has_slow_functions && !plan->schedule.loops.all.count;
}

static bool carry_out(struct module *module, struct plan *plan) {
    const struct candidate *candidate = &plan->candidate;
    linearise(&plan->schedule);
    // Only a loop that does little with each element waits for memory.
    bool reads_ahead = candidate->is_parallel && !plan->schedule.loops.all.count;
    if (!vectorise(candidate->body, should_align(plan), reads_ahead)) {
        plan->obstacle = (struct obstacle){"has a branch that could not be masked", candidate->location};
        return false;
    }
    uint32_t least_lanes = (uint32_t)(LANES / plan->estimate.speedup) + 1;
    splice(candidate, (struct splice_terms){plan->condition, least_lanes < 2 ? 2 : least_lanes,
                                            plan->estimate.size <= LARGEST_TWICE});
    add_report(module, candidate->location,
               arena_format(module->arena, "%s is widened; estimated speedup: %.0f, scattered accesses: %u",
                            candidate->is_parallel ? "the loop" : "the plain loop", plan->estimate.speedup,
                            plan->estimate.scattered_accesses));
    return true;
}

// The headers of the plain loops inside the candidate, each before those inside it.
static ir_block_list list_plain_loops(const struct candidate *candidate) {
    ir_block_list headers = {0};
    for (uint32_t i = 1; candidate->loop && i < candidate->loop->blocks.count; i++) {
        struct ir_block *block = candidate->loop->blocks.items[i];
        if (candidate->loops.innermost[block->id]->header == block && !is_parallel_header(block))
            LIST_PUSH(block->function->arena, headers, block);
    }
    return headers;
}

static bool widen_plain_loops(struct module *module, const struct candidate *around) {
    ir_block_list headers = list_plain_loops(around);
    bool changed = false;
    for (uint32_t i = 0; i < headers.count && i < MOST_PLAIN_LOOPS; i++) {
        struct plan plan = make_plan(headers.items[i]);
        if (plan.obstacle.reason || plan.estimate.speedup < GOOD_SPEEDUP)
            continue;
        if (carry_out(module, &plan)) {
            changed = true;
            while (i + 1 < headers.count &&
                   loop_contains(&plan.candidate.loops, plan.candidate.loop, headers.items[i + 1]))
                i++;
        }
    }
    return changed;
}

static bool contains_vectors(const struct loop *loop) {
    for (uint32_t i = 0; loop && i < loop->blocks.count; i++)
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i])
            if (value->lanes > 1)
                return true;
    return false;
}

bool widen_loop(struct module *module, struct ir_block *header) {
    if (contains_vectors(find_loops(header->function).innermost[header->id]))
        return false;
    struct plan plan = make_plan(header);
    bool is_hampered = plan.obstacle.reason || plan.estimate.scattered_accesses;
    if (is_hampered && plan.estimate.speedup < GOOD_SPEEDUP && widen_plain_loops(module, &plan.candidate))
        return false;
    if (!plan.obstacle.reason && carry_out(module, &plan))
        return true;
    struct ir_location location = plan.candidate.location;
    add_report(module, plan.obstacle.location.file ? plan.obstacle.location : location,
               arena_format(module->arena, "the loop at line %u stays scalar: it %s", location.line,
                            plan.obstacle.reason));
    return false;
}

void widen_nested_loops(struct module *module) {
    if (module->options->vector_lanes <= 1)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        ir_analyse_flow(function);
        ir_value_list phis = ir_collect(function, IR_PHI);
        bool has_loops = false;
        for (uint32_t i = phis.count; i-- > 0;) {
            if (!(phis.items[i]->flags & IR_INDEPENDENT))
                continue;
            widen_loop(module, phis.items[i]->block);
            has_loops = true;
        }
        if (has_loops)
            optimise(function);
        finish_serial_reductions(function);
    }
}
