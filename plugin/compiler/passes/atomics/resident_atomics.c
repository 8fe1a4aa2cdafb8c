// Makes an atomic operation straight on the device's copy, if its word is in a resident array.
//
//   old = atomic a[k]   =>   old = 4 * k < ofl_resident_bytes(a) ? mapped atomic a[k] : atomic a[k]
//
// No thread of the host shares such a word. The usual way looks it up and goes through the gate each
// time, and all of a GPU's lanes queue for that. Needs the root to be the kernel.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/atomics/waitless_atomics.h"
#include "plugin/compiler/passes/lookups/windows.h"
#include "plugin/compiler/passes/passes.h"

enum { MOST_ATOMICS = 24 };

struct indexed_atomic {
    struct ir_value *atomic;
    struct window *window;
};

static void add_short_way(struct ir_value *atomic, const struct window *window) {
    struct ir_function *kernel = atomic->block->function;
    struct ir_builder test = ir_at_end(atomic->block, atomic->location);
    struct ir_builder usual = ir_at_end(ir_split_block(atomic), atomic->location);
    struct ir_block *rest = ir_split_block(atomic->next);
    struct ir_builder quick = ir_at_end(ir_add_block(kernel), atomic->location);
    struct ir_value *distance = distance_in(&test, window, atomic->operands[0]);
    ir_branch(&test, ir_compare(&test, IR_ULT, distance, window->limit), quick.block, usual.block);

    struct ir_value *mapped = ir_copy_value(kernel, atomic);
    mapped->operands[0] = ir_binary(&quick, IR_OFFSET, window->mapped, distance);
    mapped->flags |= IR_MAPPED;
    ir_insert(&quick, mapped);
    ir_jump(&quick, rest);
    if (atomic->type != IR_VOID) {
        struct ir_value *old = ir_phi(rest, atomic->type);
        ir_add_incoming(old, quick.block, mapped);
        ir_add_incoming(old, usual.block, ir_insert(&usual, ir_copy_value(kernel, atomic)));
        ir_replace(atomic, old);
    }
    ir_jump(&usual, rest);
}

static bool may_lock(const struct ir_function *kernel) {
    IR_FOR_ALL_INSTRUCTIONS (value, kernel)
        if (value->opcode == IR_FENCE || (value->flags & (IR_ATOMIC | IR_RELAXED)) == IR_ATOMIC)
            return true;
    return false;
}

void index_resident_atomics(struct module *module) {
    struct windows windows = {0};
    LIST(struct indexed_atomic) chosen = {0};
    // A lock's loop must keep its shape for the passes that follow, and so must a poll that suspends.
    bool takes_waits = module->options->maps_ranges && !module->options->suspends && !module->is_large &&
                       !may_lock(module->root);
    IR_FOR_ALL_INSTRUCTIONS (value, module->root) {
        bool is_suitable = value->flags & IR_NEVER_WAITS || (takes_waits && is_atomic_word(module, value));
        if (!is_suitable || value->flags & (IR_MAPPED | IR_DEFERRED) || chosen.count == MOST_ATOMICS)
            continue;
        struct window *window = window_for(&windows, value, ir_type_size(accessed_type(value)));
        if (window)
            LIST_PUSH(module->arena, chosen, {value, window});
    }
    if (!chosen.count)
        return;
    for (struct window *window = windows.items; window < windows.items + windows.count; window++) {
        open_window(module->root, window, true);
        struct ir_builder at = ir_before(module->root->first->last);
        // One comparison then does for both tests.
        window->limit = ir_select(&at, window->is_usable, ir_binary_constant(&at, IR_ADD, window->limit, 1),
                                  ir_constant(module->root, IR_I64, 0));
    }
    add_report(module, chosen.items[0].atomic->location,
               "atomic operations skip the cache when their arrays are resident");
    for (uint32_t i = 0; i < chosen.count; i++)
        add_short_way(chosen.items[i].atomic, chosen.items[i].window);
    simplify(module->root);
}
