// Gives each loop one block that all of its exits lead to, and that nothing else does.
//
//   loop {                   loop {
//       if (a) goto x;           if (a) { way = 0; break; }
//       if (b) goto y;   =>      if (b) { way = 1; break; }
//   }                        }
//                            switch (way) { case 0: goto x; case 1: goto y; }
//
// The lanes of a warp meet again there. NVIDIA's assembler can pick one among several exits by itself, but
// not once a lane that resumes has other ways to their targets.
#include "plugin/compiler/ir/flow.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/suspend/suspension.h"

// Each exit sets every phi of its landing, so these inputs can outgrow the program. A function may gain so
// many, for its inner loops first. A loop that would need more keeps its exits.
enum { FREE_INPUTS = 4096, INPUTS_AN_INSTRUCTION = 8 };

struct funnel {
    const struct loop *loop;
    uint32_t carried;                   // how many phis its landing needs for the program's values
    const struct ir_block *last_target; // whose phis have been counted
    struct ir_block *landing;           // null if the loop keeps its exits
    ir_block_list sources;              // of the exits
    ir_block_list ways;                 // from each of those to the landing
};

// The loops at one depth.
struct round {
    struct ir_function *function;
    uint32_t old_blocks;       // how many there were
    struct funnel **funnel_of; // by the id of an old block in one of those loops
    struct ir_value **landed;  // by the id of an old value: its phi in its loop's landing
};

static uint32_t depth_of(const struct loop *loop) {
    uint32_t depth = 0;
    for (; loop; loop = loop->parent)
        depth++;
    return depth;
}

static struct funnel *funnel_at(const struct round *round, const struct ir_block *block) {
    return block && block->id < round->old_blocks ? round->funnel_of[block->id] : NULL;
}

// That of the block in which the operand is read.
static struct funnel *funnel_of_use(const struct round *round, const struct ir_value *user,
                                    uint32_t operand) {
    return funnel_at(round, user->opcode == IR_PHI ? user->blocks[operand] : user->block);
}

// A landing carries the loop's values that are used after it, and the inputs of the phis at its exits.
static void count_carried(const struct round *round) {
    struct arena *arena = round->function->arena;
    bool *is_counted = ARENA_NEW(arena, bool, round->function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (user, round->function) {
        for (uint32_t i = 0; i < user->operand_count; i++) {
            const struct ir_value *operand = user->operands[i];
            struct funnel *funnel = funnel_at(round, operand->block);
            if (funnel && funnel != funnel_of_use(round, user, i) && !is_counted[operand->id]) {
                is_counted[operand->id] = true;
                funnel->carried++;
            }
        }
    }
    IR_FOR_BLOCKS (block, round->function) {
        uint32_t phis = 0;
        IR_FOR_PHIS (phi, block)
            phis++;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            struct funnel *funnel = funnel_at(round, block->predecessors.items[i]);
            if (!funnel || funnel == funnel_at(round, block) || funnel->last_target == block)
                continue;
            funnel->last_target = block;
            funnel->carried += phis;
        }
    }
}

static uint64_t inputs_needed(const struct round *round, const struct funnel *funnel) {
    uint64_t exits = 0;
    for (uint32_t i = 0; i < funnel->loop->blocks.count; i++) {
        const struct ir_value *end = funnel->loop->blocks.items[i]->last;
        for (uint32_t k = 0; k < end->block_count; k++)
            exits += funnel_at(round, end->blocks[k]) != funnel;
    }
    return exits * (funnel->carried + 1);
}

static uint32_t place_in(struct arena *arena, ir_block_list *list, struct ir_block *block) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == block)
            return i;
    LIST_PUSH(arena, *list, block);
    return list->count - 1;
}

// Its phis take one value from `edge`, in place of those from the loop. `numbers` has each way's target.
static void move_inputs(const struct funnel *funnel, const struct ir_value *numbers, uint32_t number,
                        struct ir_block *target, struct ir_block *edge) {
    IR_FOR_PHIS (phi, target) {
        struct ir_value *merged = ir_phi(funnel->landing, phi->type);
        for (uint32_t i = 0; i < funnel->ways.count; i++) {
            bool is_its_way = numbers->operands[i]->bits[0] == number;
            ir_add_incoming(merged, funnel->ways.items[i],
                            is_its_way ? ir_incoming(phi, funnel->sources.items[i])
                                       : ir_undefined(target->function, phi->type));
        }
        ir_add_incoming(phi, edge, merged);
    }
    for (uint32_t i = 0; i < funnel->sources.count; i++)
        ir_forget_predecessor(target, funnel->sources.items[i]);
}

// A zero that the driver cannot see through keeps it from going straight from an exit to its target.
static void redirect_exits(const struct round *round, struct funnel *funnel) {
    struct ir_function *function = round->function;
    struct ir_builder at = ir_at_end(funnel->landing, funnel->loop->header->last->location);
    struct ir_value *numbers = ir_phi(funnel->landing, IR_I32);
    ir_block_list targets = {0};
    for (uint32_t i = 0; i < funnel->loop->blocks.count; i++) {
        struct ir_block *block = funnel->loop->blocks.items[i];
        struct ir_block **end = block->last->blocks + block->last->block_count;
        for (struct ir_block **next = block->last->blocks; next < end; next++) {
            if (funnel_at(round, *next) == funnel)
                continue;
            *next = way_to(numbers, place_in(function->arena, &targets, *next));
            LIST_PUSH(function->arena, funnel->sources, block);
            LIST_PUSH(function->arena, funnel->ways, *next);
        }
    }
    for (uint32_t i = 0; i < targets.count; i++) {
        struct ir_builder edge = ir_at_end(ir_add_block(function), at.location);
        move_inputs(funnel, numbers, i, targets.items[i], edge.block);
        ir_jump(&edge, targets.items[i]);
        targets.items[i] = edge.block;
    }
    if (targets.count > 1)
        switch_by_number(&at, ir_binary(&at, IR_ADD, numbers, ir_runtime(&at, RUNTIME_HIDDEN_ZERO, NULL)),
                         &targets);
    else if (targets.count)
        ir_jump(&at, targets.items[0]);
    else
        ir_emit(&at, IR_UNREACHABLE, IR_VOID, 0, NULL);
}

static struct ir_value *landed_value(const struct round *round, const struct funnel *funnel,
                                     struct ir_value *value) {
    struct ir_value **phi = &round->landed[value->id];
    if (*phi)
        return *phi;
    *phi = ir_phi(funnel->landing, value->type);
    for (uint32_t i = 0; i < funnel->ways.count; i++)
        ir_add_incoming(*phi, funnel->ways.items[i],
                        ir_dominates(value->block, funnel->sources.items[i])
                            ? value
                            : ir_undefined(round->function, value->type));
    return *phi;
}

// A loop's values now reach the code after it by way of its landing.
static void land_values(const struct round *round) {
    IR_FOR_ALL_INSTRUCTIONS (user, round->function) {
        for (uint32_t i = 0; i < user->operand_count; i++) {
            const struct funnel *funnel = funnel_at(round, user->operands[i]->block);
            if (funnel && funnel->landing && funnel != funnel_of_use(round, user, i) &&
                user->block != funnel->landing)
                user->operands[i] = landed_value(round, funnel, user->operands[i]);
        }
    }
}

static void funnel_at_depth(struct ir_function *function, uint32_t depth, uint64_t *spare_inputs) {
    struct loops loops = find_loops(function);
    struct round round = {function, function->block_count,
                          ARENA_NEW(function->arena, struct funnel *, function->block_count),
                          ARENA_NEW(function->arena, struct ir_value *, function->value_count)};
    LIST(struct funnel *) funnels = {0};
    for (uint32_t i = 0; i < loops.all.count; i++) {
        const struct loop *loop = loops.all.items[i];
        if (depth_of(loop) != depth)
            continue;
        struct funnel *funnel = ARENA_NEW(function->arena, struct funnel, 1);
        funnel->loop = loop;
        for (uint32_t k = 0; k < loop->blocks.count; k++)
            round.funnel_of[loop->blocks.items[k]->id] = funnel;
        LIST_PUSH(function->arena, funnels, funnel);
    }
    count_carried(&round);
    for (uint32_t i = 0; i < funnels.count; i++) {
        uint64_t inputs = inputs_needed(&round, funnels.items[i]);
        if (inputs > *spare_inputs)
            continue;
        *spare_inputs -= inputs;
        funnels.items[i]->landing = ir_add_block(function);
        redirect_exits(&round, funnels.items[i]);
    }
    land_values(&round);
    ir_analyse_flow(function);
}

void funnel_loops(struct module *module) {
    if (!leaves_by_joins(module))
        return;
    IR_FOR_FUNCTIONS (function, module) {
        struct loops loops = find_loops(function);
        uint32_t deepest = 0;
        for (uint32_t i = 0; i < loops.all.count; i++)
            if (depth_of(loops.all.items[i]) > deepest)
                deepest = depth_of(loops.all.items[i]);
        uint64_t spare_inputs =
            FREE_INPUTS + (uint64_t)INPUTS_AN_INSTRUCTION * ir_count_instructions(function);
        for (uint32_t depth = deepest; depth > 0; depth--)
            funnel_at_depth(function, depth, &spare_inputs);
        mark_array_phis(function);
    }
}
