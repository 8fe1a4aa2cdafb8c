// Gives each loop one block that all of its exits lead to, and that nothing else does.
//
//   loop { if (a) goto x; if (b) goto y; }   =>   loop { if (a) { way = 0; break; } if (b) { way = 1; break;
//   } }
//                                                 switch (way) { case 0: goto x; case 1: goto y; }
//
// The lanes of a warp meet again there. NVIDIA's assembler can pick one among several exits by itself, but
// not once a lane that resumes has other ways to their targets.
#include "plugin/compiler/ir/flow.h"
#include "plugin/compiler/passes/optimise/warp_costs.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/passes/suspend/suspension.h"

struct funnel {
    const struct loop *loop;
    struct ir_block *landing;
    ir_block_list sources; // of the exits
    ir_block_list ways;    // from each of those to the landing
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
            const struct ir_block *place = user->opcode == IR_PHI ? user->blocks[i] : user->block;
            if (funnel && funnel != funnel_at(round, place) && user->block != funnel->landing)
                user->operands[i] = landed_value(round, funnel, user->operands[i]);
        }
    }
}

static void funnel_at_depth(struct ir_function *function, uint32_t depth) {
    struct loops loops = find_loops(function);
    struct round round = {function, function->block_count,
                          ARENA_NEW(function->arena, struct funnel *, function->block_count),
                          ARENA_NEW(function->arena, struct ir_value *, function->value_count)};
    for (uint32_t i = 0; i < loops.all.count; i++) {
        const struct loop *loop = loops.all.items[i];
        if (depth_of(loop) != depth)
            continue;
        struct funnel *funnel = ARENA_NEW(function->arena, struct funnel, 1);
        *funnel = (struct funnel){.loop = loop, .landing = ir_add_block(function)};
        for (uint32_t k = 0; k < loop->blocks.count; k++)
            round.funnel_of[loop->blocks.items[k]->id] = funnel;
        redirect_exits(&round, funnel);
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
        for (uint32_t depth = deepest; depth > 0; depth--)
            funnel_at_depth(function, depth);
        mark_array_phis(function);
    }
}
