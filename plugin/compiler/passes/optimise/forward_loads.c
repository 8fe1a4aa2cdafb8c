// Reuses a value that was just loaded from or stored to the same address.
//
// The driver's compiler cannot do this through a software cache, where each load is a lookup. What is known
// flows from a block to the successors that have no other predecessor. Needs the function simplified.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

enum { REMEMBERED = 24 };

struct content {
    const struct ir_value *base;
    int64_t offset;
    enum ir_alias alias;
    struct ir_value *value;
    bool may_be_retyped; // a store of another class has passed, so it holds only for a load of its own
};

struct knowledge {
    struct content contents[REMEMBERED];
    uint32_t count;
};

static bool may_overlap(const struct content *one, const struct content *other) {
    if (one->base == other->base) {
        uint64_t distance = (uint64_t)one->offset - (uint64_t)other->offset;
        return distance < ir_type_size(other->value->type) || -distance < ir_type_size(one->value->type);
    }
    const struct ir_value *first = object_of(one->base);
    const struct ir_value *second = object_of(other->base);
    bool has_slot = first->opcode == IR_SLOT || second->opcode == IR_SLOT;
    return !(has_slot && first != second && ir_is_leaf(first) && ir_is_leaf(second));
}

static bool survives(struct content *content, const struct content *stored) {
    if (!may_overlap(content, stored))
        return true;
    content->may_be_retyped = true;
    return content->base != stored->base && content->alias != stored->alias &&
           content->alias != IR_ALIAS_ANY && stored->alias != IR_ALIAS_ANY;
}

static void remember(struct knowledge *known, struct content content, bool is_store) {
    uint32_t kept = 0;
    for (uint32_t i = known->count == REMEMBERED; i < known->count; i++)
        if (!is_store || survives(&known->contents[i], &content))
            known->contents[kept++] = known->contents[i];
    known->contents[kept] = content;
    known->count = kept + 1;
}

static bool forward(struct knowledge *known, struct ir_value *access) {
    bool is_store = access->opcode == IR_STORE;
    struct content content = {.alias = access->alias, .value = is_store ? access->operands[1] : access};
    if (content.value->lanes > 1 || access->operands[0]->lanes > 1) {
        known->count = is_store ? 0 : known->count;
        return false;
    }
    content.base = strip_offsets(ir_resolve(access->operands[0]), &content.offset);
    for (uint32_t i = 0; i < known->count && !is_store; i++) {
        const struct content *earlier = &known->contents[i];
        if (earlier->base == content.base && earlier->offset == content.offset &&
            (!earlier->may_be_retyped || earlier->alias == content.alias) &&
            ir_type_size(earlier->value->type) == ir_type_size(access->type)) {
            struct ir_builder at = ir_before(access);
            ir_replace(access, ir_reinterpret(&at, earlier->value, access->type));
            return true;
        }
    }
    remember(known, content, is_store);
    return false;
}

bool forward_loads(struct ir_function *function) {
    bool changed = false;
    struct knowledge **at_end = ARENA_NEW(function->arena, struct knowledge *, function->last->order + 1);
    IR_FOR_BLOCKS (block, function) {
        struct knowledge known = {0};
        if (block->predecessors.count == 1 && at_end[block->predecessors.items[0]->order])
            known = *at_end[block->predecessors.items[0]->order];
        IR_FOR_INSTRUCTIONS (value, block) {
            bool is_access = value->opcode == IR_LOAD || value->opcode == IR_STORE;
            if (is_access && !(value->flags & (IR_VOLATILE | IR_ATOMIC)))
                changed |= forward(&known, value);
            else if (ir_has_effect(value) && !ir_is_terminator(value))
                known.count = 0;
        }
        if (known.count && block->last->block_count > 1)
            at_end[block->order] = arena_copy(function->arena, &known, sizeof known);
    }
    return changed;
}
