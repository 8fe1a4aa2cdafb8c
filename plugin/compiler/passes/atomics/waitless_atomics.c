// Flags the atomic operations of a loop that cannot be part of a wait for another iteration or the host.
//
//   for (k = 0; k < n; k++) old = compare_exchange(...) relaxed   =>   the same, never_waits
//
// Such a one is relaxed, and each loop around it runs to a bound that it has on entry. Or else its result is
// unused. It need not look whether the launch has failed, and on a resident word it needs nothing of the
// cache. Needs the root to be `iteration`, with its loops' bounds hoisted.
#include "plugin/compiler/passes/atomics/waitless_atomics.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/induction.h"
#include "plugin/compiler/passes/passes.h"

static bool is_repeated_boundedly(const struct loops *loops, const bool *is_doomed,
                                  const struct ir_value *atomic) {
    for (const struct loop *loop = loops->innermost[atomic->block->id]; loop; loop = loop->parent) {
        struct loop_test test;
        struct induction induction;
        if (count_exits(loops, loop, is_doomed) != 1 || !find_counting_test(loops, loop, &test, &induction))
            return false;
    }
    return true;
}

bool is_atomic_word(const struct module *module, const struct ir_value *value) {
    if (!(value->flags & IR_ATOMIC) || value->flags & IR_VOLATILE || value->opcode == IR_FENCE)
        return false;
    uint32_t bytes = ir_type_size(accessed_type(value));
    return bytes <= (module->options->lacks_wide_atomics ? 4 : 8) && value->alignment >= bytes;
}

void flag_waitless_atomics(struct module *module) {
    const struct compile_options *options = module->options;
    if (!options->maps_ranges || !options->is_loop || module->is_large)
        return;
    struct loops loops = find_loops(module->root);
    if (loops.is_irreducible)
        return;
    const bool *is_doomed = find_doomed_blocks(module->root);
    const bool *is_used = find_used_values(module->root);
    IR_FOR_ALL_INSTRUCTIONS (value, module->root) {
        if (is_atomic_word(module, value) &&
            ((value->opcode == IR_ATOMIC_UPDATE && !is_used[value->id]) ||
             (value->flags & IR_RELAXED && is_repeated_boundedly(&loops, is_doomed, value))))
            value->flags |= IR_NEVER_WAITS;
    }
}
