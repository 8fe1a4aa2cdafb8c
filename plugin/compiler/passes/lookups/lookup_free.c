// Drops all the lookups of a kernel that touches no outer memory but its ranges. It can then run only when
// the host has preloaded every range.
//
//   store %y, (load %x)   =>   mapped store %y + ofl_range_delta(1), (mapped load %x + ofl_range_delta(0))
//
// Whether the other accesses are all local is known only once spaces are inferred. So find_ranges guesses,
// and check_lookup_free may have the kernel compiled again.
#include "plugin/compiler/passes/lookups/lookup_free.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

// A driver may take them as parameters of the kernel, which have little room.
enum { MOST_VALUES = 256 };

// The only pointer parameters of `iteration` are its accumulators.
static bool may_be_local(struct ir_value *pointer) {
    enum ir_opcode root = split_address(pointer).root->opcode;
    return root == IR_SLOT || root == IR_PARAMETER || root == IR_PHI || root == IR_SELECT;
}

static bool may_need_no_lookup(const struct ir_value *value) {
    if (is_plain_access(value))
        return value->index || may_be_local(value->operands[0]);
    if (value->flags & IR_NEVER_WAITS && split_address(value->operands[0]).root->opcode != IR_SLOT)
        return true;
    if (value->opcode == IR_ATOMIC_UPDATE)
        return split_address(value->operands[0]).root->opcode == IR_SLOT;
    if (value->opcode == IR_COPY || value->opcode == IR_FILL)
        return may_be_local(value->operands[0]) &&
               (value->opcode == IR_FILL || may_be_local(value->operands[1]));
    return !ir_has_effect(value) || ir_is_terminator(value);
}

bool can_drop_lookups(const struct module *module) {
    IR_FOR_ALL_INSTRUCTIONS (value, module->root)
        if (!may_need_no_lookup(value))
            return false;
    return !module->kernel->domains.count &&
           argument_words(module) + module->request->relocation_count <= MOST_VALUES;
}

struct ir_value *mapped_address(struct ir_value *access, uint32_t range) {
    struct ir_builder at = ir_before(access);
    struct ir_value *number = ir_constant(access->block->function, IR_I32, range);
    return ir_binary(&at, IR_OFFSET, access->operands[0], ir_runtime(&at, RUNTIME_RANGE_DELTA, &number));
}

void drop_lookups(struct module *module) {
    if (!module->kernel->traits.is_lookup_free)
        return;
    module->kernel->traits.argument_words = argument_words(module);
    IR_FOR_ALL_INSTRUCTIONS (access, module->root) {
        if (!is_plain_access(access) || !access->index)
            continue;
        access->operands[0] = mapped_address(access, access->index - 1);
        access->flags |= IR_MAPPED;
    }
    simplify(module->root);
    if (module->kernel->accesses.count)
        add_report(module, module->root->location,
                   module->kernel->accesses.items[module->kernel->accesses.count - 1].is_atomic
                       ? "no access needs the cache when the atomic words are resident"
                       : "no access needs the cache when the ranges are preloaded");
}

static bool needs_no_lookup(const struct ir_value *value) {
    if (value->flags & IR_MAPPED)
        return true;
    if (value->opcode == IR_ATOMIC_UPDATE)
        return value->operands[0]->space == IR_SCRATCH;
    if (value->opcode != IR_LOAD && value->opcode != IR_STORE)
        return !ir_has_effect(value) || ir_is_terminator(value) || value->opcode == IR_RUNTIME;
    enum ir_space space = value->operands[0]->space;
    return space == IR_PRIVATE || space == IR_SCRATCH || (space == IR_LOCAL && is_plain_access(value));
}

void check_lookup_free(struct module *module) {
    if (!module->kernel->traits.is_lookup_free)
        return;
    bool is_broken = module->functions.count > 1;
    IR_FOR_ALL_INSTRUCTIONS (value, module->root)
        is_broken |= !needs_no_lookup(value);
    *(is_broken ? &module->broken_assumptions : &module->kernel->traits.assumptions) |= ASSUME_NO_LOOKUPS;
}
