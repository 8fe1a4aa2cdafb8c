// Flags the accesses that are unlikely to be of a local, and the parameters that are likely to be one's
// address.
//
// Once a program stores one local's address, `spaces` must allow that any pointer which it loads is one.
// These flags win back what that costs. An access that is IR_SELDOM_LOCAL tests for a local out of line. A
// parameter that is IR_LIKELY_LOCAL is tested once, by the caller, and its accesses need no lookup.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/points_to.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/call_graph.h"

enum {
    LEAST_USES = 16, // fewer accesses do not pay for a second copy of their function
    MOST_ALIGNMENT = 8,
};

// Of a parameter, by its function and those that that calls.
struct use {
    uint32_t accesses;  // up to LEAST_USES
    uint32_t alignment; // that they need of it
};

static void add_use(struct use *uses, struct ir_value *address, struct use use) {
    int64_t offset = 0;
    const struct ir_value *base = object_of(strip_offsets(address, &offset));
    if (base->opcode != IR_PARAMETER)
        return;
    struct use *own = &uses[base->index];
    uint32_t alignment = alignment_at(use.alignment, (uint64_t)offset | MOST_ALIGNMENT);
    own->accesses = own->accesses + use.accesses < LEAST_USES ? own->accesses + use.accesses : LEAST_USES;
    own->alignment = alignment > own->alignment ? alignment : own->alignment;
}

// `uses` is by function id and parameter, and is known for the callees.
static void flag_function(struct ir_function *function, struct guess *const *guesses,
                          struct use *const *uses) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        for (uint32_t i = 0; value->opcode == IR_INVOKE && i < value->operand_count; i++)
            if (uses[value->callee->id][i].accesses)
                add_use(uses[function->id], value->operands[i], uses[value->callee->id][i]);
        if (value->opcode != IR_LOAD && value->opcode != IR_STORE)
            continue;
        const struct guess *guess = guesses[value->operands[0]->id];
        if (guess && guess->space == IR_OUTER)
            value->flags |= IR_SELDOM_LOCAL;
        add_use(uses[function->id], value->operands[0], (struct use){1, mapped_alignment(value)});
    }
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        struct ir_value *parameter = function->parameters.items[i];
        if (uses[function->id][i].accesses >= LEAST_USES && guesses[parameter->id]->space == IR_LOCAL) {
            parameter->flags |= IR_LIKELY_LOCAL;
            parameter->alignment = uses[function->id][i].alignment;
        }
    }
}

void flag_likely_spaces(struct module *module) {
    if (!module->options->maps_ranges)
        return;
    order_functions(module);
    struct guess *const *const *guesses = guess_pointers(module->arena, &module->functions);
    struct use **uses = ARENA_NEW(module->arena, struct use *, module->functions.count);
    IR_FOR_FUNCTIONS (function, module)
        uses[function->id] = ARENA_NEW(module->arena, struct use, function->parameters.count);
    IR_FOR_FUNCTIONS (function, module)
        flag_function(function, guesses[function->id], uses);
}
