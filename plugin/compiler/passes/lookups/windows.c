#include "plugin/compiler/passes/lookups/windows.h"

#include "plugin/compiler/analysis/aliases.h"

static struct window *window_at(struct windows *windows, struct ir_value *root) {
    const struct ir_value *source = root->opcode == IR_BITCAST ? root->operands[0] : root;
    bool is_fixed =
        source->opcode == IR_RELOCATION || is_runtime(source, RUNTIME_ARGUMENT) || source->flags & IR_PURE;
    if (!is_fixed || (root->block && root->block != root->block->function->first))
        return NULL;
    for (struct window *window = windows->items; window < windows->items + windows->count; window++)
        if (window->root == root || (root->opcode == IR_RELOCATION && window->root->opcode == IR_RELOCATION &&
                                     window->root->index == root->index))
            return window;
    if (windows->count == MOST_WINDOWS)
        return NULL;
    windows->items[windows->count] = (struct window){.root = root, .alignment = 1};
    return &windows->items[windows->count++];
}

struct window *window_for(struct windows *windows, struct ir_value *access, int64_t end) {
    struct address address = split_address(access->operands[0]);
    uint32_t alignment = mapped_alignment(access);
    uint64_t steps = (uint64_t)address.constant;
    for (uint32_t i = 0; i < address.term_count; i++)
        steps |= address.terms[i].scale;
    struct window *window = steps % alignment ? NULL : window_at(windows, address.root);
    if (!window)
        return NULL;
    window->alignment = alignment > window->alignment ? alignment : window->alignment;
    window->element_bytes = end > window->element_bytes ? end : window->element_bytes;
    return window;
}

void open_window(struct ir_function *kernel, struct window *window, bool for_writing) {
    struct ir_builder at = ir_before(kernel->first->last);
    struct ir_value *zero = ir_constant(kernel, IR_I64, 0);
    struct ir_value *start = ir_reinterpret(&at, window->root, IR_I64);
    struct ir_value *bytes = ir_runtime(&at, RUNTIME_RESIDENT_BYTES, &start);
    struct ir_value *operands[] = {start, ir_binary_constant(&at, IR_ADD, start, 1),
                                   ir_constant(kernel, IR_I32, for_writing)};
    struct ir_value *delta = ir_runtime(&at, RUNTIME_MAP_RANGE, operands);
    window->mapped = ir_binary(&at, IR_OFFSET, window->root, delta);
    window->limit = ir_binary_constant(&at, IR_SUB, bytes, (uint64_t)window->element_bytes);
    struct ir_value *stray = ir_binary_constant(&at, IR_AND, start, window->alignment - 1);
    window->is_usable = ir_binary(&at, IR_AND, ir_compare(&at, IR_SGE, window->limit, zero),
                                  ir_compare(&at, IR_EQ, stray, zero));
    if (for_writing)
        window->is_usable = ir_binary(&at, IR_AND, window->is_usable, ir_compare(&at, IR_NE, delta, zero));
}

struct ir_value *distance_in(const struct ir_builder *at, const struct window *window,
                             struct ir_value *element) {
    return ir_binary(at, IR_SUB, ir_reinterpret(at, element, IR_I64),
                     ir_reinterpret(at, window->root, IR_I64));
}
