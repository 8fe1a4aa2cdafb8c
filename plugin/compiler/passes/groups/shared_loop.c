// Deals a loop's iterations out to the lanes.
//
//   for (x = 0; x < count; x++)   =>   barrier; for (x = lane; x < count; x += size); barrier
//
// Each lane ends with its own value of whatever else the loop carries. For a reduction those are combined.
// Anything else is a variable of the outer iteration that at most one inner iteration may write, so the lane
// in which it changed has the value.
#include "plugin/compiler/passes/groups/groups.h"
#include "plugin/compiler/utilities/reduction.h"

struct carried {
    struct ir_value *phi;
    struct ir_value *initial;
    struct ir_value *reduction; // may be null
};

static struct ir_value *combine_two(const struct ir_builder *at, const struct carried *carried,
                                    struct ir_value *own, struct ir_value *other) {
    if (carried->reduction)
        return emit_reduction_step(at, describe_reduction((uint32_t)carried->reduction->operands[1]->bits[0]),
                                   carried->initial, own, other);
    struct ir_value *is_unchanged = ir_compare(at, IR_EQ, ir_reinterpret(at, other, IR_I64),
                                               ir_reinterpret(at, carried->initial, IR_I64));
    return ir_select(at, is_unchanged, own, other);
}

static struct ir_value *cell_at(const struct ir_builder *at, struct ir_value *cells, struct ir_value *index) {
    return ir_binary(at, IR_OFFSET, cells, ir_binary_constant(at, IR_MUL, index, GROUP_CELL_BYTES));
}

// A phi of the loop that starts as `initial`. The builder must be where begin_counted_loop left it.
static struct ir_value *begin_total(struct counted_loop loop, struct ir_value *initial) {
    struct ir_value *total = ir_phi(loop.counter->block, initial->type);
    ir_add_incoming(total, loop.counter->blocks[0], initial);
    return total;
}

static struct ir_value *combine_warp(struct ir_builder *at, const struct carried *carried,
                                     struct ir_value *warp_bits) {
    struct counted_loop levels = begin_counted_loop(at, warp_bits);
    struct ir_value *total = begin_total(levels, carried->phi);
    struct ir_value *operands[] = {ir_reinterpret(at, total, IR_I64), levels.counter,
                                   ir_constant(at->block->function, IR_I32, ir_type_bits(total->type))};
    struct ir_value *other = ir_reinterpret(at, ir_runtime(at, RUNTIME_SWAP, operands), total->type);
    struct ir_value *next = combine_two(at, carried, total, other);
    ir_add_incoming(total, at->block, next);
    end_counted_loop(at, levels);
    return total;
}

// In a fixed order, so that a reduction's bits are the same on every run: a tree within each warp, and then
// one warp after the other.
static struct ir_value *combine_lanes(const struct group *group, struct ir_builder *at,
                                      const struct carried *carried) {
    enum ir_type type = carried->phi->type;
    struct ir_value *cells = new_cells(group->function, MOST_WARPS);
    struct ir_value *warp_bits = ir_runtime(at, RUNTIME_WARP_BITS, NULL);
    struct ir_value *own = combine_warp(at, carried, warp_bits);
    struct ir_value *warp = ir_binary(at, IR_LSHR, group->lane, warp_bits);
    struct ir_block *join =
        begin_if(at, ir_compare(at, IR_EQ, ir_binary(at, IR_SHL, warp, warp_bits), group->lane));
    store_cell(at, cell_at(at, cells, warp), own);
    end_if(at, join);
    emit_barrier(at);

    struct ir_value *first = load_cell(at, type, cells);
    struct ir_value *warps = ir_binary(at, IR_LSHR, group->size, warp_bits);
    struct counted_loop others = begin_counted_loop(at, ir_binary_constant(at, IR_SUB, warps, 1));
    struct ir_value *total = begin_total(others, first);
    struct ir_value *cell = ir_offset(at, cell_at(at, cells, others.counter), GROUP_CELL_BYTES);
    struct ir_value *next = combine_two(at, carried, total, load_cell(at, type, cell));
    ir_add_incoming(total, at->block, next);
    end_counted_loop(at, others);
    return total;
}

static bool is_inside(const struct ir_block *block, const struct ir_block *header) {
    return block == header || ir_dominates(header->last->blocks[0], block);
}

// The operands outside the loop that are this phi.
typedef LIST(struct ir_value **) use_list;

static use_list find_later_uses(const struct group *group, const struct ir_value *phi) {
    use_list uses = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, group->function) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            const struct ir_block *block = value->opcode == IR_PHI ? value->blocks[i] : value->block;
            if (value->operands[i] == phi && ir_dominates(phi->block->last->blocks[1], block))
                LIST_PUSH(group->function->arena, uses, &value->operands[i]);
        }
    }
    return uses;
}

// A GPU takes two instructions for each of 64 bits, and a driver cannot tell that the upper half is zero.
static bool can_be_narrowed(const struct group *group, const struct ir_value *counter) {
    enum { LONGEST = 1 << 30 };
    const struct ir_value *test = counter->block->last->operands[0];
    return test->operands[1]->opcode == IR_CONSTANT && test->operands[1]->bits[0] <= LONGEST &&
           test->block == counter->block && test->previous->opcode == IR_PHI &&
           test->next == counter->block->last && !find_later_uses(group, counter).count;
}

static struct ir_block *deal_iterations(const struct group *group, struct ir_value *counter) {
    struct ir_block *header = counter->block;
    enum ir_type type = can_be_narrowed(group, counter) ? IR_I32 : IR_I64;
    struct ir_value *dealt = ir_phi(header, type);
    struct ir_builder start = ir_after(group->size);
    struct ir_value *lane = ir_reinterpret(&start, group->lane, type);
    struct ir_value *size = ir_reinterpret(&start, group->size, type);
    struct ir_block *entry = NULL;
    dealt->location = counter->location;
    for (uint32_t i = 0; i < counter->operand_count; i++) {
        struct ir_value *value = lane;
        if (is_inside(counter->blocks[i], header)) {
            struct ir_builder at = ir_before(counter->blocks[i]->last);
            value = ir_binary(&at, IR_ADD, dealt, size);
            value->flags |= type == IR_I32 ? IR_NO_SIGNED_WRAP : 0;
        } else {
            entry = counter->blocks[i];
        }
        ir_add_incoming(dealt, counter->blocks[i], value);
    }
    struct ir_value *test = header->last->operands[0];
    if (type == IR_I32) {
        test->operands[0] = dealt;
        test->operands[1] = ir_constant(group->function, IR_I32, test->operands[1]->bits[0]);
    }
    struct ir_builder body = ir_at_start(header->last->blocks[0]);
    ir_replace(counter, ir_reinterpret(&body, dealt, IR_I64));
    ir_apply_replacements(group->function);
    return entry;
}

void share_loop(struct group *group, struct ir_value *counter) {
    struct ir_block *header = counter->block;
    struct ir_block *exit = ir_split_edge(header, header->last->blocks[1]);
    ir_analyse_flow(group->function);
    struct ir_block *entry = deal_iterations(group, counter);

    struct ir_block *after = ir_split_block(exit->last);
    struct ir_builder at = ir_at_end(exit, counter->location);
    emit_barrier(&at);
    IR_FOR_PHIS (phi, header) {
        use_list uses = find_later_uses(group, phi);
        if (!uses.count)
            continue;
        for (uint32_t i = 0; i < phi->operand_count; i++)
            if (phi->operands[i]->opcode == IR_UNDEFINED)
                phi->operands[i] = ir_constant(group->function, phi->type, 0);
        struct carried carried = {phi, ir_incoming(phi, entry), find_lane_reduction(phi)};
        struct ir_value *total = combine_lanes(group, &at, &carried);
        for (uint32_t i = 0; i < uses.count; i++)
            *uses.items[i] = total;
    }
    ir_jump(&at, after);

    at = ir_before(ir_split_edge(entry, header)->last);
    emit_barrier(&at);
}
