#include "plugin/compiler/passes/optimise/copies.h"

#include "plugin/compiler/passes/passes.h"

enum { MOST_PIECES = 16 };

static enum ir_type hinted_type(layout_hint hint, uint64_t position) {
    return hint ? hint[position] : IR_VOID;
}

static enum ir_type next_piece(const struct ir_value *copy, layout_hint to, layout_hint from,
                               uint64_t position) {
    uint64_t left = copy->operands[2]->bits[0] - position;
    enum ir_type type = hinted_type(to, position) ? hinted_type(to, position) : hinted_type(from, position);
    if (type && ir_type_size(type) <= left)
        return type;
    uint32_t largest = alignment_at(copy->alignment == 4 ? 4 : 8, position);
    uint32_t clear = 1;
    while (clear < largest && clear < left && !hinted_type(to, position + clear) &&
           !hinted_type(from, position + clear))
        clear++;
    while (largest > clear)
        largest /= 2;
    return ir_integer_type(largest);
}

static struct ir_value *repeat_byte(const struct ir_builder *at, struct ir_value *byte, enum ir_type type) {
    const uint64_t ones = UINT64_MAX / 0xff;
    if (byte->opcode == IR_CONSTANT)
        return ir_wide_constant(at->block->function, type, byte->bits[0] * ones, byte->bits[0] * ones);
    struct ir_value *word = ir_binary_constant(at, IR_MUL, ir_reinterpret(at, byte, IR_I64), ones);
    if (ir_type_size(type) > 8) {
        word = ir_reinterpret(at, word, IR_I128);
        word = ir_binary(at, IR_OR, word, ir_binary_constant(at, IR_SHL, word, 64));
    }
    return ir_reinterpret(at, word, type);
}

static struct ir_value *read_piece(const struct ir_builder *at, const struct ir_value *copy,
                                   enum ir_type type, struct ir_value *offset, uint32_t alignment) {
    if (copy->opcode == IR_FILL)
        return repeat_byte(at, copy->operands[1], type);
    struct ir_value *load = ir_load(at, type, ir_binary(at, IR_OFFSET, copy->operands[1], offset), alignment);
    load->flags = copy->flags & IR_VOLATILE;
    return load;
}

static struct ir_value *write_piece(const struct ir_builder *at, const struct ir_value *copy,
                                    struct ir_value *piece, struct ir_value *offset, uint32_t alignment) {
    struct ir_value *store =
        ir_store(at, ir_binary(at, IR_OFFSET, copy->operands[0], offset), piece, alignment);
    store->flags = copy->flags & IR_VOLATILE;
    return store;
}

void split_copy(struct ir_value *copy, layout_hint to, layout_hint from) {
    // The ranges may overlap, so all the loads go before the copy, and all the stores after it.
    struct ir_builder loads = ir_before(copy);
    struct ir_builder stores = ir_after(copy);
    for (uint64_t position = 0; position < copy->operands[2]->bits[0];) {
        enum ir_type type = next_piece(copy, to, from, position);
        struct ir_value *offset = ir_constant(copy->block->function, IR_I64, position);
        uint32_t alignment = alignment_at(copy->alignment, position);
        write_piece(&stores, copy, read_piece(&loads, copy, type, offset, alignment), offset, alignment);
        position += ir_type_size(type);
    }
    ir_remove(copy);
}

void expand_copy_as_loop(struct ir_value *copy) {
    struct ir_value *bytes = copy->operands[2];
    uint32_t unit = bytes->opcode == IR_CONSTANT ? alignment_at(copy->alignment, bytes->bits[0] | 8) : 1;
    struct ir_builder at = ir_at_end(copy->block, copy->location);
    struct ir_block *rest = ir_split_block(copy);
    struct counted_loop loop = begin_counted_loop(&at, ir_binary_constant(&at, IR_UDIV, bytes, unit));
    struct ir_value *offset = ir_binary_constant(&at, IR_MUL, loop.counter, unit);
    write_piece(&at, copy, read_piece(&at, copy, ir_integer_type(unit), offset, unit), offset, unit);
    end_counted_loop(&at, loop);
    ir_jump(&at, rest);
    ir_remove(copy);
}

// A few loads and stores beat the runtime's general copy, and later passes understand them.
void split_small_copies(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if ((value->opcode != IR_COPY && value->opcode != IR_FILL) ||
            value->operands[2]->opcode != IR_CONSTANT)
            continue;
        uint64_t unit = value->alignment >= 8 ? 8 : 4;
        if (value->operands[2]->bits[0] <= MOST_PIECES * unit)
            split_copy(value, NULL, NULL);
    }
    simplify(function);
}
