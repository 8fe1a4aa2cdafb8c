// Makes one access of a lookup-free kernel out of two neighbours of four bytes, such as the parts of a
// complex number.
//
//   %re = load %a + 8 * %i           %both = load i64 %a + 8 * %i
//   %im = load %a + 8 * %i + 4  =>   %re = trunc %both; %im = trunc (%both >> 32)
//
// A GPU is limited by its number of accesses. The types promise too little alignment, but the host checks
// that of each kernel_access, and an array from malloc has it. Needs the function as find_ranges left it.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

enum { HALF_BYTES = 4, PAIR_BYTES = 8, FARTHEST_PARTNER = 40 };

static bool is_half(const struct ir_value *value) {
    return is_plain_access(value) && value->index && ir_type_size(accessed_type(value)) == HALF_BYTES &&
           value->alignment >= HALF_BYTES;
}

static bool is_likely_aligned(const struct address *address) {
    uint64_t bits = (uint64_t)address->constant;
    for (uint32_t i = 0; i < address->term_count; i++)
        bits |= address->terms[i].scale;
    return bits % PAIR_BYTES == 0 && address->root->opcode != IR_PHI && address->root->opcode != IR_SELECT;
}

// Whether the two are the low and the high half of a pair.
static bool are_pair(struct ir_value *low, struct ir_value *high) {
    struct address first = split_address(low->operands[0]);
    struct address second = split_address(high->operands[0]);
    return low->index == high->index && differ_by_constant(&first, &second) &&
           (uint64_t)second.constant - (uint64_t)first.constant == HALF_BYTES && is_likely_aligned(&first);
}

// A pair of loads is made where its first is, and a pair of stores where its second is.
static bool can_meet(const struct ir_value *first, const struct ir_value *second) {
    const struct ir_value *moved = first->opcode == IR_LOAD ? second : first;
    for (const struct ir_value *between = first->next; between != second; between = between->next)
        if (may_conflict(moved, between))
            return false;
    return true;
}

static struct ir_value *find_partner(struct ir_value *access) {
    struct ir_value *later = access->next;
    for (uint32_t distance = 0; later && distance < FARTHEST_PARTNER; later = later->next, distance++)
        if (later->opcode == access->opcode && is_half(later) &&
            (are_pair(access, later) || are_pair(later, access)))
            return can_meet(access, later) ? later : NULL;
    return NULL;
}

static void make_pair(struct ir_value *low, struct ir_value *high, struct ir_value *anchor) {
    struct ir_builder at = ir_before(anchor);
    struct ir_value *address = ir_offset(&at, anchor->operands[0], anchor == low ? 0 : -HALF_BYTES);
    if (anchor->opcode == IR_LOAD) {
        struct ir_value *pair = ir_load(&at, IR_I64, address, PAIR_BYTES);
        struct ir_value *upper = ir_reinterpret(&at, ir_binary_constant(&at, IR_LSHR, pair, 32), high->type);
        pair->index = low->index;
        ir_replace(low, ir_reinterpret(&at, pair, low->type));
        ir_replace(high, upper);
        return;
    }
    struct ir_value *upper =
        ir_binary_constant(&at, IR_SHL, ir_reinterpret(&at, high->operands[1], IR_I64), 32);
    struct ir_value *pair = ir_binary(&at, IR_OR, ir_reinterpret(&at, low->operands[1], IR_I64), upper);
    ir_store(&at, address, pair, PAIR_BYTES)->index = low->index;
    ir_remove(low);
    ir_remove(high);
}

void pair_accesses(struct module *module) {
    if (!module->kernel->traits.is_lookup_free)
        return;
    ir_value_list accesses = {0};
    struct kernel_access **described =
        ARENA_NEW(module->arena, struct kernel_access *, module->root->value_count);
    IR_FOR_ALL_INSTRUCTIONS (value, module->root) {
        if (is_plain_access(value) && value->index) {
            described[value->id] = &module->kernel->accesses.items[accesses.count];
            LIST_PUSH(module->arena, accesses, value);
        }
    }
    for (uint32_t i = 0; i < accesses.count; i++) {
        struct ir_value *first = accesses.items[i];
        struct ir_value *second = first->block && is_half(first) ? find_partner(first) : NULL;
        if (!second)
            continue;
        struct ir_value *low = are_pair(first, second) ? first : second;
        described[low->id]->bytes = described[low->id]->alignment = PAIR_BYTES;
        make_pair(low, low == first ? second : first, first->opcode == IR_LOAD ? first : second);
    }
    ir_apply_replacements(module->root);
}
