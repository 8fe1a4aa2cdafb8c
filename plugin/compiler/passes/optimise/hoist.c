// Moves invariant loads and arithmetic out of loops.
//
// GCC leaves captured variables and global array pointers as loads in the innermost loop. Under a software
// cache each is a lookup, and the widening pass cannot plan with a value that it does not have in advance.
//
// An address is *fixed* if it is the same throughout the launch. A load from one is *stable* if the value is
// too, which follows from either of two facts:
//
//   nothing in the kernel stores to its alias class;
//   either all iterations execute it or none does, so that a store would race with another iteration's load.
//
// A stable load that cannot fault is fixed itself. It is flagged IR_PURE and goes to the top of `iteration`,
// from where the driver takes it out of its own loops.
#include "plugin/compiler/passes/optimise/hoist.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

enum {
    FIRST_ACCUMULATOR = 3,
    // Past this many blocks, the walks below would cost more time than they save.
    MOST_BLOCKS = 2000,
    STABLE = 1 << 22, // a flag of loads, during this pass
};

// Which iterations of the launch reach a block.
enum reach {
    SOME,
    ALL_OR_NONE, // leaving aside those that fail
    ALL,
};

struct hoisting {
    struct module *module;
    struct ir_function *function;
    struct effects effects;
    const bool *is_doomed;
    bool *is_fixed;     // by value id
    enum reach *reach;  // by block id
    uint32_t *visitors; // by block id: the id of the last block whose walk came by
};

bool can_speculate(const struct ir_value *value) {
    if (value->opcode < IR_SDIV || value->opcode > IR_UREM)
        return ir_is_pure(value) && value->opcode != IR_RUNTIME;
    const struct ir_value *divisor = value->operands[1];
    return divisor->opcode == IR_CONSTANT && ir_signed_value(divisor) > 0;
}

bool is_cheap_to_speculate(const struct ir_block *block, uint32_t most) {
    uint32_t length = 0;
    for (const struct ir_value *value = block->first; value != block->last; value = value->next)
        if (!can_speculate(value) ||
            (value->opcode == IR_INTRINSIC && strncmp(value->name, "fma_", 4) != 0) ||
            value->opcode == IR_FDIV || ir_type_bits(value->type) > 64 || ++length > most)
            return false;
    return true;
}

void move_instruction(struct ir_value *instruction, struct ir_value *before) {
    struct ir_builder at = ir_before(before);
    ir_remove(instruction);
    ir_insert(&at, instruction);
}

static bool is_launch_value(const struct ir_value *value) {
    return is_runtime(value, RUNTIME_ARGUMENT) || is_runtime(value, RUNTIME_CHAIN) ||
           (value->opcode == IR_LOAD && value->flags & IR_PURE);
}

static bool is_fixed(const bool *fixed, const struct ir_value *value) {
    return value->opcode == IR_CONSTANT || value->opcode == IR_RELOCATION || fixed[value->id];
}

static bool has_fixed_operands(const bool *fixed, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++)
        if (!is_fixed(fixed, value->operands[i]))
            return false;
    return true;
}

static bool computes_fixed_value(const bool *fixed, const struct ir_value *value) {
    return (can_speculate(value) || is_launch_value(value)) && has_fixed_operands(fixed, value);
}

void move_fixed_values_to_entry(struct ir_function *function) {
    bool *fixed = ARENA_NEW(function->arena, bool, function->value_count);
    struct ir_value *last = NULL;
    ir_analyse_flow(function);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        fixed[value->id] = computes_fixed_value(fixed, value);
        if (!fixed[value->id])
            continue;
        struct ir_value *before = last ? last->next : function->first->first;
        if (before != value)
            move_instruction(value, before);
        last = value;
    }
}

// A lane that waits at an atomic operation is stopped if another fails.
static bool may_not_return(const struct hoisting *work, const struct ir_value *value) {
    return value->opcode == IR_INVOKE || (work->effects.synchronisation && value->flags & IR_ATOMIC);
}

// What the paths from the block's dominator do before they come to it.
static enum reach reach_from_dominator(const struct hoisting *work, const struct ir_block *block) {
    enum reach reach = ALL;
    ir_block_list pending = {0};
    LIST_PUSH(work->function->arena, pending, block->dominator);
    while (pending.count) {
        const struct ir_block *next = pending.items[--pending.count];
        if (next == block || work->visitors[next->id] == block->id + 1)
            continue;
        work->visitors[next->id] = block->id + 1;
        if (next->last->opcode == IR_RETURN)
            return SOME;
        if (work->is_doomed[next->id]) {
            reach = ALL_OR_NONE;
            continue;
        }
        IR_FOR_INSTRUCTIONS (value, next)
            if (may_not_return(work, value))
                reach = ALL_OR_NONE;
        for (uint32_t i = 0; i < next->last->block_count; i++)
            LIST_PUSH(work->function->arena, pending, next->last->blocks[i]);
    }
    return reach;
}

// A nested __offload_for counts from 0, so its count alone decides whether its body runs.
static bool enters_fixed_loop(const struct hoisting *work, const struct ir_value *way_in,
                              const struct ir_block *block) {
    const struct ir_value *test = way_in->opcode == IR_BRANCH ? way_in->operands[0] : NULL;
    return test && test->opcode == IR_COMPARE && test->index == IR_ULT && way_in->blocks[0] == block &&
           test->operands[0]->flags & IR_INDEPENDENT && test->operands[0]->block == way_in->block &&
           is_fixed(work->is_fixed, test->operands[1]);
}

static enum reach reach_of(const struct hoisting *work, const struct ir_block *block) {
    if (!block->dominator)
        return ALL;
    enum reach above = work->reach[block->dominator->id];
    if (above == SOME || work->is_doomed[block->id])
        return SOME;
    const struct ir_value *way_in = block->dominator->last;
    if (block->predecessors.count == 1 && way_in->opcode != IR_JUMP &&
        (has_fixed_operands(work->is_fixed, way_in) || enters_fixed_loop(work, way_in, block)))
        return ALL_OR_NONE;
    enum reach below = reach_from_dominator(work, block);
    return below < above ? below : above;
}

// Dead code may index past the end of a variable, or use a weak one that is not there.
static bool cannot_fault(const struct ir_value *load) {
    int64_t offset = 0;
    const struct ir_value *base = strip_offsets(load->operands[0], &offset);
    if (base->opcode == IR_RELOCATION)
        return offset >= 0 && (uint64_t)offset + ir_type_size(load->type) <= base->size;
    return is_runtime(base, RUNTIME_CHAIN);
}

static void judge_load(struct hoisting *work, struct ir_value *load, enum reach reach) {
    bool is_unwritten = !may_be_stored(&work->effects, load);
    // Programs do race in the load that a loop of compare-and-exchange starts with.
    bool may_race = work->effects.synchronisation;
    if (!is_unwritten && (may_race || reach == SOME || !may_assume(work->module, ASSUME_MANY_ITERATIONS)))
        return;
    if (!is_unwritten)
        work->module->kernel->traits.assumptions |= ASSUME_MANY_ITERATIONS;
    load->flags |= STABLE;
    if (reach == ALL || cannot_fault(load) || can_load_on_host(work->module, load))
        load->flags |= IR_PURE;
}

static void find_stable_loads(struct hoisting *work) {
    IR_FOR_BLOCKS (block, work->function) {
        enum reach reach = reach_of(work, block);
        work->reach[block->id] = reach;
        IR_FOR_INSTRUCTIONS (value, block) {
            if (may_not_return(work, value) && reach == ALL)
                reach = ALL_OR_NONE;
            if (value->opcode == IR_LOAD && !work->is_doomed[block->id] &&
                has_fixed_operands(work->is_fixed, value))
                judge_load(work, value, reach);
            work->is_fixed[value->id] = computes_fixed_value(work->is_fixed, value);
        }
    }
}

static void hoist_fixed_loads(struct module *module) {
    struct ir_function *iteration = module->root;
    struct hoisting work = {module, iteration, .effects = find_effects(iteration, FIRST_ACCUMULATOR)};
    if (work.effects.acquires)
        return;
    work.is_doomed = find_doomed_blocks(iteration);
    work.is_fixed = ARENA_NEW(module->arena, bool, iteration->value_count);
    work.reach = ARENA_NEW(module->arena, enum reach, iteration->block_count);
    work.visitors = ARENA_NEW(module->arena, uint32_t, iteration->block_count);
    find_stable_loads(&work);
    move_fixed_values_to_entry(iteration);
}

// What decides whether a load may leave a loop.
struct loop_facts {
    ir_value_list effects;
    ir_block_list exiting;
    bool only_accesses; // it has no call or the like, which might stop the lane before it comes to a load
};

static struct loop_facts gather_facts(const struct loops *loops, const struct loop *loop) {
    struct arena *arena = loop->header->function->arena;
    struct loop_facts facts = {.only_accesses = true};
    LIST_PUSH(arena, facts.exiting, loop->latch);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        struct ir_block *block = loop->blocks.items[i];
        for (uint32_t k = 0; k < block->last->block_count; k++)
            if (!loop_contains(loops, loop, block->last->blocks[k]))
                LIST_PUSH(arena, facts.exiting, block);
        IR_FOR_INSTRUCTIONS (value, block) {
            if (!ir_has_effect(value) || ir_is_terminator(value))
                continue;
            LIST_PUSH(arena, facts.effects, value);
            facts.only_accesses &= value->opcode >= IR_LOAD && value->opcode <= IR_COMPARE_EXCHANGE;
        }
    }
    return facts;
}

static bool runs_on_first_trip(const struct loop_facts *facts, const struct ir_value *value) {
    for (uint32_t i = 0; i < facts->exiting.count; i++)
        if (!ir_dominates(value->block, facts->exiting.items[i]))
            return false;
    return facts->only_accesses;
}

static bool is_overwritten(const struct loop_facts *facts, const struct ir_value *load) {
    for (uint32_t i = 0; i < facts->effects.count; i++)
        if (may_conflict(load, facts->effects.items[i]))
            return true;
    return false;
}

bool has_invariant_operands(const struct loops *loops, const struct loop *loop,
                            const struct ir_value *value) {
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct ir_value *operand = value->operands[i];
        if (operand->block ? loop_contains(loops, loop, operand->block) : operand->flags & IR_PER_ITERATION)
            return false;
    }
    return true;
}

static void hoist_from_loop(const struct loops *loops, const struct loop *loop) {
    struct loop_facts facts = gather_facts(loops, loop);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            if (!has_invariant_operands(loops, loop, value))
                continue;
            bool can_move = can_speculate(value);
            if (value->opcode == IR_LOAD && is_plain_access(value) && runs_on_first_trip(&facts, value))
                can_move = value->flags & STABLE || !is_overwritten(&facts, value);
            if (can_move)
                move_instruction(value, loop->preheader->last);
        }
    }
}

static void hoist_from_loops(struct ir_function *function) {
    struct loops loops = find_loops(function);
    for (uint32_t i = 0; i < loops.all.count; i++)
        hoist_from_loop(&loops, loops.all.items[i]);
    optimise(function);
}

void hoist_invariants(struct module *module) {
    IR_FOR_FUNCTIONS (function, module) {
        if (function->last->order > MOST_BLOCKS)
            continue;
        bool has_rotated = rotate_loops(function);
        if (function == module->root)
            hoist_fixed_loads(module);
        hoist_from_loops(function);
        // What a rotated test loads is invariant only once its two copies have met.
        if (has_rotated)
            hoist_from_loops(function);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            value->flags &= ~(uint32_t)STABLE;
    }
}
