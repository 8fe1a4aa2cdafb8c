// Estimates the time of one scalar iteration and of one vector of them.
//
// The unit is a quarter of a cycle, on a processor between those with AVX2 and those with AVX-512. A scalar
// iteration takes one side of a branch, where a vector mostly takes both, and goes round a loop as often as
// its slowest lane does.
#include "plugin/compiler/passes/widen/cost.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/widen/access_groups.h"
#include "plugin/compiler/passes/widen/vectors.h"

#include <string.h>

enum {
    SCALAR_LOAD = 2,
    SCALAR_STORE = 3,
    SCALAR_CALL = 60,
    SCALAR_ATOMIC = 40,
    DEFERRED_SUM = 10,
    MISPREDICTION = 6, // on average, for a branch that differs between neighbouring iterations
    FLOAT_CHAIN = 5,   // more, for a trip of a scalar loop that waits for a sum
    // More, for a trip that must load from a node to know where the next node's address is. No prefetcher
    // follows that, and the lanes of a gather wait together.
    SEARCH_CHAIN = 90,

    VECTOR_OPERATION = 4,
    VECTOR_LOAD = 5,
    VECTOR_STORE = 10,
    GAPPED_STORE = 20, // more, for one that keeps later loads of its line waiting
    GATHER = 130,
    SCATTER = 150,
    MASK_TEST = 8,
    ONE_LANE = 8, // to take one lane's operands out of vectors, and put its result back

    TRIPS = 16,
};
#define SLOWEST_LANE 2.0 // its trips, over the mean
#define EITHER_SIDE 0.9  // how often a vector takes a given side of a branch that diverges

struct costing {
    const struct schedule *schedule;
    const struct shapes *shapes;
    double *scalar_runs; // by step: how often it runs for one iteration
    double *vector_runs;
    double scalar;
    double vector;
    double worst;
    struct estimate estimate;
};

static bool is_cheap_intrinsic(const char *name) {
    static const char *const cheap[] = {"fma_",      "fabs_",  "fmin_",  "fmax_",    "abs_", "copysign_",
                                        "floor_",    "ceil_",  "trunc_", "rint_",    "clz_", "ctz_",
                                        "popcount_", "bswap_", STEPS_ON, LANE_NUMBER};
    for (size_t i = 0; i < sizeof cheap / sizeof *cheap; i++)
        if (!strncmp(name, cheap[i], strlen(cheap[i])))
            return true;
    return false;
}

struct figures {
    double scalar;
    double vector;
};

// For vectors, the price is that of 32-bit lanes.
static struct figures price_of(const struct ir_value *value) {
    switch (value->opcode) {
    case IR_PHI:
    case IR_BITCAST:
    case IR_JUMP:
        return (struct figures){0, 0};
    case IR_OFFSET:
    case IR_TRUNC:
    case IR_ZEXT:
    case IR_SEXT:
        return (struct figures){0.25, VECTOR_OPERATION};
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM:
        return value->operands[1]->opcode == IR_CONSTANT ? (struct figures){4, 32}
                                                         : (struct figures){26, 110};
    case IR_FDIV:
        return (struct figures){12, 30};
    case IR_INTRINSIC:
        if (is_cheap_intrinsic(value->name))
            return (struct figures){2, VECTOR_OPERATION};
        return strncmp(value->name, "sqrt_", strlen("sqrt_")) ? (struct figures){70, 160}
                                                              : (struct figures){18, 40};
    case IR_LOAD:
        return (struct figures){SCALAR_LOAD, VECTOR_OPERATION};
    case IR_STORE:
    case IR_COPY:
    case IR_FILL:
        return (struct figures){SCALAR_STORE, VECTOR_STORE};
    case IR_ATOMIC_UPDATE:
        return (struct figures){value->flags & IR_DEFERRED ? DEFERRED_SUM : SCALAR_ATOMIC,
                                SCALAR_ATOMIC + 8 * VECTOR_OPERATION};
    case IR_INVOKE:
        return (struct figures){SCALAR_CALL + ir_count_instructions(value->callee), 0};
    default:
        return (struct figures){ir_is_float(value->type) ? 2 : 1, VECTOR_OPERATION};
    }
}

static void charge(struct costing *work, double cost, const struct ir_value *value, const char *reason) {
    work->vector += cost;
    if (reason && cost > work->worst) {
        work->worst = cost;
        work->estimate.worst = (struct obstacle){reason, value->location};
    }
}

static void charge_group(struct costing *work, const struct access_group *group, double runs) {
    double members = group->members.count;
    double windows = group->field_count * (group->size == 8 ? 2 : 1);
    const struct ir_value *first = group->members.items[0].access;
    if (group->layout == LAYOUT_SCATTERED) {
        work->estimate.scattered_accesses++;
        charge(work, runs * (group->is_store ? SCATTER : GATHER), first,
               group->is_store ? "stores to scattered addresses" : "loads from scattered addresses");
        return;
    }
    double permutations = group->field_count > 1 ? members * windows : 0;
    bool has_gaps = group->members.count < group->field_count;
    double cost = windows * (group->is_store ? VECTOR_STORE + has_gaps * GAPPED_STORE : VECTOR_LOAD) +
                  permutations * VECTOR_OPERATION;
    work->estimate.size += (uint32_t)(windows + permutations);
    charge(work, runs * (cost + (group->shape.is_guarded ? MASK_TEST : 0)), first,
           group->field_count > 1 ? "mostly moves the fields of structs" : NULL);
}

static bool has_wide_lanes(const struct ir_value *value) {
    return ir_type_bits(value->type) == 64 ||
           (value->operand_count && ir_type_bits(value->operands[0]->type) == 64);
}

static void charge_instruction(struct costing *work, const struct ir_value *value, double runs) {
    struct figures price = price_of(value);
    bool is_access = is_plain_access(value);
    if (is_access && !is_uniform(shape_of(work->shapes, value->operands[0])))
        return;
    work->estimate.size++;
    work->estimate.has_slow_functions |= value->opcode == IR_INTRINSIC && !is_cheap_intrinsic(value->name);
    if (shape_of(work->shapes, value).kind != SHAPE_VARYING || ir_is_terminator(value) ||
        is_runtime(value, RUNTIME_SET_ITERATION))
        charge(work, runs * price.scalar, value, NULL);
    else if (is_access || adds_to_one_counter(work->shapes, value))
        charge(work, runs * price.vector, value, NULL);
    else if (!has_vector_form(value))
        charge(work, runs * LANES * (price.scalar + ONE_LANE), value,
               "has a call or an operation for one lane at a time");
    else if (value->opcode == IR_PHI && work->schedule->is_blended[value->block->id])
        charge(work, runs * VECTOR_OPERATION * value->operand_count, value, NULL);
    else
        charge(work, runs * price.vector * (has_wide_lanes(value) ? 2 : 1), value, NULL);
}

static const struct loop *loop_of(const struct costing *work, const struct ir_block *block) {
    return work->schedule->loops.innermost[block->id];
}

static bool carries_float(const struct loop *loop) {
    IR_FOR_PHIS (phi, loop->header)
        if (ir_is_float(phi->type))
            return true;
    return false;
}

// The most loads from scattered addresses that one of the loop's variables passes through in a trip.
static uint32_t chained_loads(const struct costing *work, const struct loop *loop) {
    const struct ir_function *body = work->schedule->body;
    uint32_t most = 0;
    IR_FOR_PHIS (variable, loop->header) {
        // By value: 0 if it does not depend on the variable, else one more than the loads on the way.
        uint32_t *depths = ARENA_NEW(body->arena, uint32_t, body->value_count);
        depths[variable->id] = 1;
        for (uint32_t i = 0; i < loop->blocks.count; i++) {
            IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
                if (value->opcode == IR_PHI && value->block == loop->header)
                    continue;
                for (uint32_t k = 0; k < value->operand_count; k++)
                    if (depths[value->operands[k]->id] > depths[value->id])
                        depths[value->id] = depths[value->operands[k]->id];
                depths[value->id] += depths[value->id] && value->opcode == IR_LOAD;
            }
        }
        uint32_t depth = depths[ir_incoming(variable, loop->latch)->id];
        if (depth > most + 1 && shape_of(work->shapes, variable).kind == SHAPE_VARYING)
            most = depth - 1;
    }
    return most;
}

static void charge_step(struct costing *work, uint32_t position) {
    const struct step *step = &work->schedule->steps[position];
    const struct loop *loop = loop_of(work, step->block);
    double runs = work->vector_runs[position];
    double scalar = step->diverges ? MISPREDICTION : 0;
    IR_FOR_INSTRUCTIONS (value, step->block) {
        scalar += is_runtime(value, RUNTIME_SET_ITERATION) ? 0 : price_of(value).scalar;
        charge_instruction(work, value, runs);
    }
    if (loop && loop->header == step->block)
        scalar += FLOAT_CHAIN * carries_float(loop) + SEARCH_CHAIN * (chained_loads(work, loop) > 1);
    work->scalar += work->scalar_runs[position] * scalar;
    access_group_list groups = find_access_groups(work->shapes, step->block);
    for (uint32_t i = 0; i < groups.count; i++)
        charge_group(work, groups.items[i], runs);
    charge(work, runs * MASK_TEST * (step->diverges + step->is_skippable), step->block->last,
           "has branches that the lanes take apart");
}

static bool lanes_leave_apart(const struct costing *work, const struct loop *loop) {
    const struct step *latch = &work->schedule->steps[work->schedule->position[loop->latch->id]];
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        const struct ir_value *end = loop->blocks.items[i]->last;
        for (uint32_t k = 0; k < end->block_count; k++)
            if (!work->shapes->is_doomed[end->blocks[k]->id] &&
                may_wait_at(latch, work->schedule->position[end->blocks[k]->id]))
                return true;
    }
    return false;
}

static bool stays_in_loop(const struct costing *work, const struct ir_block *from,
                          const struct ir_block *to) {
    return !work->shapes->is_doomed[to->id] && loop_contains(&work->schedule->loops, loop_of(work, from), to);
}

// How often the step's predecessor number `which` leads to it.
static struct figures runs_from(const struct costing *work, const struct ir_block *block, uint32_t which) {
    const struct ir_block *from = block->predecessors.items[which];
    const struct loop *loop = loop_of(work, from);
    bool is_exit = !stays_in_loop(work, from, block);
    uint32_t position = work->schedule->position[(is_exit ? loop->preheader : from)->id];
    struct figures runs = {work->scalar_runs[position], work->vector_runs[position]};
    const struct ir_value *end = from->last;
    if (is_exit || end->block_count < 2 || !stays_in_loop(work, from, end->blocks[end->blocks[0] == block]))
        return runs;
    return (struct figures){runs.scalar / 2,
                            runs.vector * (work->schedule->steps[position].diverges ? EITHER_SIDE : 0.5)};
}

static double at_most(double value, double limit) {
    return value < limit ? value : limit;
}

static void count_runs(struct costing *work, uint32_t position) {
    const struct ir_block *block = work->schedule->steps[position].block;
    const struct loop *loop = loop_of(work, block);
    const struct ir_block *above = block->dominator;
    while (loop_of(work, above) != loop && above->dominator && !(loop && loop->header == block))
        above = above->dominator;
    struct figures runs = {work->scalar_runs[work->schedule->position[above->id]],
                           work->vector_runs[work->schedule->position[above->id]]};
    if (loop && loop->header == block) {
        runs.scalar *= TRIPS;
        runs.vector *= lanes_leave_apart(work, loop) ? TRIPS * SLOWEST_LANE : TRIPS;
    } else {
        struct figures sum = {0};
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            sum.scalar += runs_from(work, block, i).scalar;
            sum.vector += runs_from(work, block, i).vector;
        }
        runs = (struct figures){at_most(sum.scalar, runs.scalar), at_most(sum.vector, runs.vector)};
    }
    work->scalar_runs[position] = runs.scalar;
    work->vector_runs[position] = runs.vector;
}

struct estimate estimate_widening(const struct schedule *schedule) {
    struct costing work = {schedule, &schedule->shapes,
                           ARENA_NEW(schedule->body->arena, double, schedule->count),
                           ARENA_NEW(schedule->body->arena, double, schedule->count), .vector = MASK_TEST};
    work.scalar_runs[0] = 1;
    work.vector_runs[0] = 1;
    for (uint32_t i = 0; i < schedule->count; i++) {
        if (schedule->shapes.is_doomed[schedule->steps[i].block->id])
            continue;
        if (i > 0)
            count_runs(&work, i);
        charge_step(&work, i);
    }
    work.estimate.speedup = LANES * work.scalar / work.vector;
    return work.estimate;
}
