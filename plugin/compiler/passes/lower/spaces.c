// Infers the memory space of every pointer, and duplicates each function for the spaces that it is called
// with.
//
//   invoke add(%local, %outer)   =>   invoke add.local.outer(%local, %outer)
//
// Spaces flow forwards through values, arguments and results until nothing changes. An integer that is made
// from a local address carries IR_LOCAL too, so that a cast back is right. Memory is summed up coarsely: for
// each space and alias class, whether a local address may be stored there. What can be either is tested when
// the kernel runs.
//
// An argument for a parameter that is IR_LIKELY_LOCAL is taken to be local. If it need not be, the call is
// guarded, and has a *fallback*: a duplicate that is kept apart, with all that it calls, so that what it is
// given costs the usual ones nothing.
//
// Needs frames laid out and no recursion. Where the device shares the host's memory the spaces do not differ,
// so nothing is duplicated.
#include "plugin/compiler/passes/lower/local_guards.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

#include <string.h>

enum {
    MOST_DUPLICATES = 6, // past this, calls share a duplicate that tests all of its pointers
    // In instructions. In a large program, a long function has one duplicate that suits all of its calls.
    LARGE_PROGRAM = 3000,
    LONG_FUNCTION = 60,
};

struct duplicate {
    struct ir_function *original;
    uint8_t *parameters; // the space of each
    uint8_t *spaces;     // by value id
    uint8_t result;
    bool is_fallback;
    struct ir_function *function; // once it is known to be needed
};
typedef LIST(struct duplicate *) duplicate_list;

struct inference {
    struct module *module;
    duplicate_list *duplicates[2]; // by whether they are fallbacks, and by the original's id
    bool *is_shared;               // by the original's id
    duplicate_list all;
    uint32_t holds_local[IR_EITHER]; // for IR_OUTER and IR_LOCAL, a set of alias classes
    bool changed;
};

static uint8_t space_of(const struct duplicate *duplicate, const struct ir_value *value) {
    switch (value->opcode) {
    case IR_PARAMETER:
        return duplicate->parameters[value->index];
    case IR_SLOT:
        return IR_LOCAL; // an array, which has no address, but whose contents count as local memory's
    case IR_RELOCATION:
        return IR_OUTER;
    case IR_CONSTANT:
        return value->type == IR_PTR && value->bits[0] ? IR_OUTER : IR_NOWHERE;
    default:
        return duplicate->spaces[value->id];
    }
}

// A null pointer is nowhere, and an access through it must fail as an outer one does.
static uint8_t memory_at(const struct duplicate *duplicate, const struct ir_value *address) {
    uint8_t space = space_of(duplicate, address);
    return space ? space : IR_OUTER;
}

static bool may_hold_local(const struct inference *inference, uint8_t memory, enum ir_alias alias) {
    uint32_t classes = alias == IR_ALIAS_ANY ? UINT32_MAX : 1U << alias | 1U << IR_ALIAS_ANY;
    return (memory & IR_OUTER && inference->holds_local[IR_OUTER] & classes) ||
           (memory & IR_LOCAL && inference->holds_local[IR_LOCAL] & classes);
}

static void store_local(struct inference *inference, uint8_t memory, enum ir_alias alias) {
    for (int space = IR_OUTER; space <= IR_LOCAL; space++) {
        if (memory & space && !(inference->holds_local[space] >> alias & 1)) {
            inference->holds_local[space] |= 1U << alias;
            inference->changed = true;
        }
    }
}

static struct duplicate *find_duplicate(const duplicate_list *known, const uint8_t *parameters,
                                        uint32_t count) {
    for (uint32_t i = 0; i < known->count; i++)
        if (!memcmp(known->items[i]->parameters, parameters, count))
            return known->items[i];
    return NULL;
}

static struct duplicate *add_duplicate(struct inference *inference, struct ir_function *function,
                                       uint8_t *parameters, bool is_fallback) {
    struct arena *arena = inference->module->arena;
    struct duplicate *duplicate = ARENA_NEW(arena, struct duplicate, 1);
    duplicate->original = function;
    duplicate->parameters = parameters;
    duplicate->spaces = ARENA_NEW(arena, uint8_t, function->value_count);
    duplicate->is_fallback = is_fallback;
    LIST_PUSH(arena, inference->duplicates[is_fallback][function->id], duplicate);
    LIST_PUSH(arena, inference->all, duplicate);
    inference->changed = true;
    return duplicate;
}

static void grow_space(struct inference *inference, uint8_t *space, uint8_t more) {
    inference->changed |= more & ~*space;
    *space |= more;
}

static bool is_taken_as_local(const struct ir_value *call, uint32_t argument) {
    return call->callee->parameters.items[argument]->flags & IR_LIKELY_LOCAL;
}

static bool needs_guard(const struct duplicate *caller, const struct ir_value *call) {
    for (uint32_t i = 0; i < call->operand_count && !caller->is_fallback; i++)
        if (is_taken_as_local(call, i) && memory_at(caller, call->operands[i]) & IR_OUTER)
            return true;
    return false;
}

static struct duplicate *shared_duplicate(struct inference *inference, const struct duplicate *caller,
                                          const struct ir_value *call, bool is_fallback) {
    const duplicate_list *known = &inference->duplicates[is_fallback][call->callee->id];
    if (!known->count)
        add_duplicate(inference, call->callee,
                      ARENA_NEW(inference->module->arena, uint8_t, call->operand_count), is_fallback);
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct ir_value *operand = call->operands[i];
        bool is_null = operand->type == IR_PTR && operand->opcode == IR_CONSTANT;
        uint8_t space = is_null ? IR_OUTER : space_of(caller, operand);
        grow_space(inference, &known->items[0]->parameters[i],
                   !is_fallback && is_taken_as_local(call, i) ? IR_LOCAL : space);
    }
    return known->items[0];
}

static struct duplicate *duplicate_for(struct inference *inference, const struct duplicate *caller,
                                       const struct ir_value *call, bool is_fallback) {
    if (inference->is_shared[call->callee->id])
        return shared_duplicate(inference, caller, call, is_fallback);
    const duplicate_list *known = &inference->duplicates[is_fallback][call->callee->id];
    uint32_t count = call->operand_count;
    uint8_t *parameters = ARENA_NEW(inference->module->arena, uint8_t, count);
    for (uint32_t i = 0; i < count; i++) {
        bool is_pointer = call->operands[i]->type == IR_PTR;
        parameters[i] =
            is_pointer ? memory_at(caller, call->operands[i]) : space_of(caller, call->operands[i]);
        if (!is_fallback && is_taken_as_local(call, i))
            parameters[i] = IR_LOCAL;
    }
    struct duplicate *found = find_duplicate(known, parameters, count);
    if (!found && known->count >= MOST_DUPLICATES) {
        for (uint32_t i = 0; i + 1 < count; i++) // the last is the stack
            parameters[i] = call->operands[i]->type == IR_PTR ? IR_EITHER : IR_LOCAL;
        found = find_duplicate(known, parameters, count);
    }
    return found ? found : add_duplicate(inference, call->callee, parameters, is_fallback);
}

static uint8_t infer_call(struct inference *inference, const struct duplicate *caller,
                          const struct ir_value *call) {
    uint8_t result = duplicate_for(inference, caller, call, caller->is_fallback)->result;
    return needs_guard(caller, call) ? result | duplicate_for(inference, caller, call, true)->result : result;
}

static uint8_t join_operands(const struct duplicate *duplicate, const struct ir_value *value,
                             uint32_t first) {
    uint8_t space = IR_NOWHERE;
    for (uint32_t i = first; i < value->operand_count; i++)
        space |= space_of(duplicate, value->operands[i]);
    return space;
}

static uint8_t infer_runtime(struct inference *inference, const struct duplicate *duplicate,
                             const struct ir_value *value) {
    // The host may put a local address that it can see anywhere.
    if ((is_runtime(value, RUNTIME_HOST_CALL) || is_runtime(value, RUNTIME_HEAP_CALL)) &&
        may_hold_local(inference, IR_EITHER, IR_ALIAS_ANY))
        store_local(inference, IR_EITHER, IR_ALIAS_ANY);
    if (gives_stack_address(value))
        return IR_LOCAL;
    return is_runtime(value, RUNTIME_DOMAIN_FIND) ? IR_NOWHERE
                                                  : IR_OUTER | join_operands(duplicate, value, 0);
}

static uint8_t infer_access(struct inference *inference, const struct duplicate *duplicate,
                            const struct ir_value *access) {
    uint8_t memory = memory_at(duplicate, access->operands[0]);
    bool is_typed = access->opcode == IR_LOAD || access->opcode == IR_STORE;
    enum ir_alias alias = is_typed ? access->alias : IR_ALIAS_ANY;
    bool writes_local =
        access->opcode == IR_COPY
            ? may_hold_local(inference, memory_at(duplicate, access->operands[1]), IR_ALIAS_ANY)
            : join_operands(duplicate, access, 1) & IR_LOCAL;
    if (writes_local)
        store_local(inference, memory, alias);
    return may_hold_local(inference, memory, alias) ? IR_EITHER : IR_OUTER;
}

static uint8_t infer(struct inference *inference, const struct duplicate *duplicate,
                     const struct ir_value *value) {
    switch (value->opcode) {
    case IR_OFFSET: {
        // Null plus an address is an idiom for a cast.
        uint8_t base = space_of(duplicate, value->operands[0]);
        return value->operands[0]->opcode == IR_CONSTANT ? IR_OUTER | join_operands(duplicate, value, 1)
                                                         : base;
    }
    case IR_SELECT:
        return join_operands(duplicate, value, 1);
    case IR_PHI:
    case IR_RETURN:
        return join_operands(duplicate, value, 0);
    case IR_COMPARE:
    case IR_FILL:
        return IR_NOWHERE;
    case IR_LOAD:
    case IR_STORE:
    case IR_COPY:
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return infer_access(inference, duplicate, value);
    case IR_INVOKE:
        return infer_call(inference, duplicate, value);
    case IR_RUNTIME:
        return infer_runtime(inference, duplicate, value);
    default:
        return IR_OUTER | join_operands(duplicate, value, 0);
    }
}

static void infer_duplicate(struct inference *inference, struct duplicate *duplicate) {
    IR_FOR_ALL_INSTRUCTIONS (value, duplicate->original) {
        uint8_t space = infer(inference, duplicate, value);
        if (value->opcode == IR_RETURN)
            grow_space(inference, &duplicate->result, space);
        else if (value->type != IR_VOID)
            grow_space(inference, &duplicate->spaces[value->id],
                       value->type == IR_PTR ? space : space & IR_LOCAL);
    }
}

static bool suits(const struct duplicate *duplicate, const uint8_t *arguments) {
    for (uint32_t i = 0; i < duplicate->original->parameters.count; i++)
        if (arguments[i] & ~duplicate->parameters[i])
            return false;
    return true;
}

static struct ir_function *need(struct inference *inference, struct duplicate *duplicate,
                                duplicate_list *pending) {
    const duplicate_list *usual = &inference->duplicates[false][duplicate->original->id];
    for (uint32_t i = 0; i < usual->count && duplicate->is_fallback; i++)
        if (suits(usual->items[i], duplicate->parameters))
            duplicate = usual->items[i];
    if (!duplicate->function) {
        duplicate->function = ir_copy_function(duplicate->original);
        LIST_PUSH(inference->module->arena, *pending, duplicate);
    }
    return duplicate->function;
}

static void annotate(struct inference *inference, const struct duplicate *duplicate,
                     duplicate_list *pending) {
    struct ir_function *function = duplicate->function;
    for (uint32_t i = 0; i < function->parameters.count; i++)
        if (function->parameters.items[i]->type == IR_PTR)
            function->parameters.items[i]->space = memory_at(duplicate, function->parameters.items[i]);
    struct guarded {
        struct ir_value *copy;
        const struct ir_value *call;
    };
    LIST(struct guarded) guarded = {0};
    struct ir_block *block = function->first;
    IR_FOR_BLOCKS (original_block, duplicate->original) {
        struct ir_value *copy = block->first;
        IR_FOR_INSTRUCTIONS (value, original_block) {
            if (value->type == IR_PTR && value->space <= IR_EITHER)
                copy->space = memory_at(duplicate, value);
            if (value->opcode == IR_INVOKE)
                copy->callee = need(
                    inference, duplicate_for(inference, duplicate, value, duplicate->is_fallback), pending);
            if (value->opcode == IR_INVOKE && needs_guard(duplicate, value))
                LIST_PUSH(function->arena, guarded, {copy, value});
            copy = copy->next;
        }
        block = block->next;
    }
    for (uint32_t i = 0; i < guarded.count; i++) {
        const struct ir_value *call = guarded.items[i].call;
        guard_call(guarded.items[i].copy, call->callee,
                   need(inference, duplicate_for(inference, duplicate, call, true), pending));
    }
    if (guarded.count) {
        ir_apply_replacements(function);
        ir_analyse_flow(function);
    }
}

// With no frame, the kernel's own function can meet a local address only if that is another lane's. An outer
// access to one is slow, but right.
static void drop_space_tests(struct ir_function *kernel) {
    IR_FOR_ALL_INSTRUCTIONS (value, kernel)
        if (value->space == IR_EITHER)
            value->space = IR_OUTER;
}

void duplicate_by_space(struct module *module) {
    order_functions(module);
    if (module->options->shares_memory)
        return;
    struct inference inference = {.module = module};
    for (uint32_t i = 0; i < 2; i++)
        inference.duplicates[i] = ARENA_NEW(module->arena, duplicate_list, module->functions.count);
    inference.is_shared = ARENA_NEW(module->arena, bool, module->functions.count);
    uint64_t size = program_size(module);
    IR_FOR_FUNCTIONS (function, module)
        inference.is_shared[function->id] =
            size > LARGE_PROGRAM && ir_count_instructions(function) > LONG_FUNCTION;
    struct duplicate *root = add_duplicate(&inference, module->root, NULL, false);
    while (inference.changed) {
        inference.changed = false;
        for (uint32_t i = 0; i < inference.all.count; i++)
            infer_duplicate(&inference, inference.all.items[i]);
    }

    duplicate_list needed = {0};
    module->root = need(&inference, root, &needed);
    for (uint32_t i = 0; i < needed.count; i++)
        annotate(&inference, needed.items[i], &needed);
    module->functions.count = 0;
    for (uint32_t i = 0; i < needed.count; i++)
        add_function(module, needed.items[i]->function);
    order_functions(module);
    if (!module->kernel_has_frame)
        drop_space_tests(module->root);
}
