// Inlines calls, callees first, to a budget.
//
// Inlining turns the structs that callees are given into scalars, and lets loops be widened, but it decides
// how long the driver takes to build a kernel. So a first round inlines only what cannot grow the program
// much, and a second takes the largest callees that keep it under the budget. Needs unwinding explicit.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

enum {
    TINY_CALLEE = 14,    // instructions; about the cost of the call
    SMALL_SELECTOR = 64, // of which a constant argument leaves one case, as in operator[]
    SMALL_HELPER = 40,   // that are left once the slots which it is given are values
    LARGEST_HELPER = 160,
    LARGE_CALLER = 3000,              // past this, the driver's passes slow down more than in proportion
    LARGE_CALLER_WITH_LOOKUPS = 1000, // which make it several times as long
    PROGRAM_BUDGET = 6000,
    LARGE_PROGRAM = 2000, // under a software cache
};

// Sends `exit`, a copy of a callee's terminator, to where the call itself went.
static void leave_to(struct ir_value *exit, struct ir_block *target, const struct ir_block *call_block,
                     struct ir_value *stack) {
    struct ir_builder at = ir_before(exit);
    if (stack)
        ir_unary(&at, IR_STACK_RESTORE, IR_VOID, stack);
    IR_FOR_PHIS (phi, target)
        if (call_block)
            ir_add_incoming(phi, exit->block, ir_incoming(phi, call_block));
    ir_jump(&at, target);
    ir_remove(exit);
}

// The calls are flagged too, since a later round may inline them and bring more slots into the loop.
static void mark_per_iteration(struct ir_function *function, uint32_t first_slot,
                               struct ir_block *first_block) {
    for (uint32_t i = first_slot; i < function->slots.count; i++)
        function->slots.items[i]->flags |= IR_PER_ITERATION;
    for (struct ir_block *block = first_block; block; block = block->next)
        IR_FOR_INSTRUCTIONS (value, block)
            if (value->opcode == IR_INVOKE)
                value->flags |= IR_PER_ITERATION;
}

void inline_call(struct ir_value *call) {
    struct ir_function *caller = call->block->function;
    struct ir_block *landing = call->next->opcode == IR_CATCH ? call->next->blocks[1] : NULL;
    // An IR_CATCH that moves to this block has no call before it, so simplify makes it a jump.
    struct ir_block *rest = ir_split_block(call->next);
    struct ir_builder at = ir_before(call);
    bool allocates = ir_collect(call->callee, IR_ALLOCATE).count;
    struct ir_value *stack = allocates ? ir_emit(&at, IR_STACK_SAVE, IR_PTR, 0, NULL) : NULL;

    uint32_t first_slot = caller->slots.count;
    struct ir_block *entry = ir_copy_body(caller, call->callee, call->operands);
    if (call->callee->flags & IR_FUNCTION_LOOP_BODY || call->flags & IR_PER_ITERATION)
        mark_per_iteration(caller, first_slot, entry);

    struct ir_value *result = call->type == IR_VOID ? NULL : ir_phi(rest, call->type);
    for (struct ir_block *block = entry; block; block = block->next) {
        struct ir_value *exit = block->last;
        if (exit->opcode == IR_RETURN) {
            if (result)
                ir_add_incoming(result, block, exit->operands[0]);
            leave_to(exit, rest, NULL, stack);
        } else if (exit->opcode == IR_RESUME && landing) {
            leave_to(exit, landing, rest, stack);
        } else if (exit->opcode == IR_RESUME) {
            exit->opcode = IR_UNREACHABLE;
        }
    }
    ir_jump(&at, entry);
    if (result)
        ir_replace(call, result);
    else
        ir_remove(call);
}

struct inliner {
    struct module *module;
    struct call_graph_node *nodes;
    uint32_t *sizes;
    uint32_t largest_caller;
    uint32_t largest_callee;
};

// Whether the call is on the way to a failure or a throw.
static bool is_cold(const struct ir_value *call) {
    const struct ir_value *end = call->block->last;
    if (end->opcode == IR_CATCH)
        end = end->blocks[0]->last;
    return end->opcode != IR_RETURN && !end->block_count;
}

static bool switches_on_constant(const struct ir_value *call) {
    IR_FOR_BLOCKS (block, call->callee) {
        const struct ir_value *tested = block->last->opcode == IR_SWITCH ? block->last->operands[0] : NULL;
        if (tested && tested->opcode == IR_PARAMETER && call->operands[tested->index]->opcode == IR_CONSTANT)
            return true;
    }
    return false;
}

static bool is_in_slot(struct ir_value *pointer) {
    int64_t offset = 0;
    return strip_offsets(ir_resolve(pointer), &offset)->opcode == IR_SLOT;
}

// A vector's operators are such helpers. Called, they keep each temporary on the stack, which a GPU reaches
// through its memory.
static bool is_helper_of_slots(const struct ir_value *call) {
    uint32_t saved = 0;
    uint32_t left = 0;
    IR_FOR_ALL_INSTRUCTIONS (value, call->callee) {
        if (value->opcode == IR_OFFSET && value->operands[1]->opcode == IR_CONSTANT)
            continue;
        int64_t offset = 0;
        bool is_copy = value->opcode == IR_COPY;
        const struct ir_value *base =
            is_plain_access(value) || is_copy ? strip_offsets(value->operands[0], &offset) : value;
        if (base->opcode == IR_PARAMETER && is_in_slot(call->operands[base->index]))
            saved++;
        else
            left += value->opcode == IR_INVOKE || is_copy ? TINY_CALLEE : 1;
    }
    return saved && left <= SMALL_HELPER;
}

static bool should_inline(const struct inliner *inliner, const struct ir_value *call, uint64_t caller_size,
                          uint64_t callee_size) {
    const struct ir_function *callee = call->callee;
    const struct call_graph_node *node = &inliner->nodes[callee->id];
    // A member of a cycle may be inlined only after it has been visited, and never into itself.
    if (callee->id >= call->block->function->id)
        return false;
    if (callee->flags & (IR_FUNCTION_GLUE | IR_FUNCTION_ENTRY) &&
        (node->call_count == 1 || !node->is_recursive))
        return true;
    // However large the domain, a call through it should cost one jump.
    if (callee->flags & IR_FUNCTION_DISPATCHER && node->call_count == 1)
        return true;
    if (callee->flags & IR_FUNCTION_NO_INLINE)
        return false;
    if (callee_size <= TINY_CALLEE || (callee_size <= SMALL_SELECTOR && switches_on_constant(call)))
        return true;
    if (!inliner->module->options->shares_memory && callee_size <= LARGEST_HELPER && !node->is_recursive &&
        !is_cold(call) && is_helper_of_slots(call))
        return true;
    if (caller_size + callee_size > inliner->largest_caller)
        return false;
    return node->call_count == 1 ||
           (callee_size <= inliner->largest_callee && !node->is_recursive && !is_cold(call));
}

static void inline_round(struct inliner *inliner) {
    IR_FOR_FUNCTIONS (function, inliner->module) {
        uint32_t size = ir_count_instructions(function);
        ir_value_list calls = ir_collect(function, IR_INVOKE);
        for (uint32_t i = 0; i < calls.count; i++) {
            uint32_t callee_size = inliner->sizes[calls.items[i]->callee->id];
            if (should_inline(inliner, calls.items[i], size, callee_size)) {
                inline_call(calls.items[i]);
                size += callee_size;
            }
        }
        do
            optimise(function);
        while (split_captures(function));
        inliner->sizes[function->id] = ir_count_instructions(function);
    }
}

struct prediction {
    uint64_t total;
    bool has_calls;
};

// The program after a round with the inliner's present limits.
static struct prediction predict_size(const struct inliner *inliner) {
    const struct module *module = inliner->module;
    uint64_t *sizes = ARENA_NEW(module->arena, uint64_t, module->functions.count);
    bool *is_called = ARENA_NEW(module->arena, bool, module->functions.count);
    IR_FOR_FUNCTIONS (function, module) {
        sizes[function->id] = ir_count_instructions(function);
        IR_FOR_ALL_INSTRUCTIONS (value, function) {
            if (value->opcode != IR_INVOKE)
                continue;
            if (should_inline(inliner, value, sizes[function->id], sizes[value->callee->id]))
                sizes[function->id] += sizes[value->callee->id];
            else
                is_called[value->callee->id] = true;
        }
    }
    uint64_t total = sizes[module->root->id];
    IR_FOR_FUNCTIONS (function, module)
        total += is_called[function->id] ? sizes[function->id] : 0;
    return (struct prediction){total, total > sizes[module->root->id]};
}

static struct inliner start_round(struct module *module, uint32_t largest_caller) {
    struct inliner inliner = {module, order_functions(module), .largest_caller = largest_caller};
    inliner.sizes = ARENA_NEW(module->arena, uint32_t, module->functions.count);
    return inliner;
}

static struct inliner plan_second_round(struct module *module, uint32_t largest_caller) {
    struct inliner inliner = start_round(module, largest_caller);
    uint64_t least = predict_size(&inliner).total;
    // Under a software cache a large program waits for its instructions, so it gains nothing by growing.
    uint64_t roomy = module->options->shares_memory ? least + least / 8 : least;
    uint64_t budget = roomy > PROGRAM_BUDGET ? roomy : PROGRAM_BUDGET;
    inliner.largest_callee = LARGE_CALLER;
    while (inliner.largest_callee > TINY_CALLEE && predict_size(&inliner).total > budget)
        inliner.largest_callee /= 2;
    return inliner;
}

void inline_calls(struct module *module) {
    uint32_t largest_caller = module->options->shares_memory ? LARGE_CALLER : LARGE_CALLER_WITH_LOOKUPS;
    struct inliner inliner = start_round(module, largest_caller);
    inline_round(&inliner);

    // A program with no calls left may need no lookups.
    inliner = plan_second_round(module, LARGE_CALLER);
    if (largest_caller != LARGE_CALLER && predict_size(&inliner).has_calls)
        inliner = plan_second_round(module, largest_caller);
    inline_round(&inliner);
    order_functions(module);
    module->is_large = !module->options->shares_memory && program_size(module) > LARGE_PROGRAM;
}
