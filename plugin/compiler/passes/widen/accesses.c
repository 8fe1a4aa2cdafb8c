// Turns a group of loads or stores into vector accesses.
//
// Records are moved as whole vectors, called windows here, and their fields sorted in registers. Each window
// has a mask of its own, so that no idle lane's record is touched, and no field that the group does not
// store.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/widen/vectorise.h"
#include "plugin/compiler/passes/widen/vectors.h"

enum { MOST_SOURCES = 16, NOWHERE = -1 };

struct transfer {
    const struct access_group *group;
    struct ir_builder at;
    struct ir_value *mask;
    enum ir_type type;        // the integer of an element's size
    struct ir_value **values; // one for each member
};

static struct ir_value *access_memory(const struct transfer *transfer, enum runtime_operation operation,
                                      struct ir_value *address, struct ir_value *mask,
                                      struct ir_value *stored) {
    const struct ir_builder *at = &transfer->at;
    struct ir_value *operands[] = {address, as_vector(at, mask), stored ? as_vector(at, stored) : NULL};
    struct ir_value *access = ir_runtime(at, operation, operands);
    access->type = stored ? IR_VOID : transfer->type;
    access->lanes = LANES;
    return access;
}

// Idle lanes have room in an interleaved slot, and whole vectors pass from a store to a load faster.
static struct ir_value *access_window(const struct transfer *transfer, struct ir_value *address,
                                      struct ir_value *mask, struct ir_value *stored) {
    const struct access_group *group = transfer->group;
    if (!(group->members.items[0].access->flags & INTERLEAVED) || group->shape.stride != group->size)
        return access_memory(transfer, stored ? RUNTIME_VECTOR_STORE : RUNTIME_VECTOR_LOAD, address, mask,
                             stored);
    struct ir_value *all = ir_constant(transfer->at.block->function, IR_I1, true);
    struct ir_value *old = access_memory(transfer, RUNTIME_VECTOR_LOAD, address, all, NULL);
    return stored ? access_memory(transfer, RUNTIME_VECTOR_STORE, address, all,
                                  ir_select(&transfer->at, mask, stored, old))
                  : old;
}

// Lane i is element places[i] of the sources laid end to end, or anything if that is NOWHERE.
static struct ir_value *pick(const struct ir_builder *at, struct ir_value *const *sources,
                             const int places[LANES]) {
    struct ir_value *result = NULL;
    for (int source = 0; source < MOST_SOURCES; source++) {
        uint8_t picks[LANES];
        bool is_needed = false;
        for (int lane = 0; lane < LANES; lane++) {
            bool is_here = places[lane] != NOWHERE && places[lane] / LANES == source;
            picks[lane] = (uint8_t)(is_here ? LANES + places[lane] % LANES : lane);
            is_needed |= is_here;
        }
        if (is_needed)
            result = permute(at, result ? result : sources[source], sources[source], picks);
    }
    return result;
}

static int field_of(const struct access_group *group, uint32_t member) {
    return (int)((group->members.items[member].offset - group->lowest) / group->size);
}

// For each element of a window, where it is among the `fields`. Those that are null are not accessed.
static void find_places(const struct access_group *group, struct ir_value *const *fields, int window,
                        int places[LANES]) {
    int count = (int)group->field_count;
    for (int i = 0; i < LANES; i++) {
        int element = window * LANES + i;
        places[i] = fields[element % count] ? element % count * LANES + element / count : NOWHERE;
    }
}

static struct ir_value *window_mask(const struct transfer *transfer, const int places[LANES]) {
    uint8_t picks[LANES];
    for (int i = 0; i < LANES; i++)
        picks[i] = (uint8_t)(places[i] == NOWHERE ? LANES : places[i] % LANES);
    return permute(&transfer->at, transfer->mask, ir_constant(transfer->at.block->function, IR_I1, false),
                   picks);
}

static void move_records(const struct transfer *transfer, struct ir_value *base) {
    const struct access_group *group = transfer->group;
    const struct ir_builder *at = &transfer->at;
    struct ir_value *fields[MOST_SOURCES] = {0};
    struct ir_value *windows[MOST_SOURCES] = {0};
    for (uint32_t i = 0; i < group->members.count; i++)
        fields[field_of(group, i)] = group->is_store ? transfer->values[i] : base;
    int places[LANES];
    for (int i = 0; i < (int)group->field_count; i++) {
        find_places(group, fields, i, places);
        struct ir_value *address = ir_offset(at, base, group->lowest + (int64_t)i * LANES * group->size);
        windows[i] = access_window(transfer, address, window_mask(transfer, places),
                                   group->is_store ? pick(at, fields, places) : NULL);
    }
    for (uint32_t i = 0; i < group->members.count && !group->is_store; i++) {
        for (int lane = 0; lane < LANES; lane++)
            places[lane] = lane * (int)group->field_count + field_of(group, i);
        transfer->values[i] = pick(at, windows, places);
    }
}

static struct ir_value *reverse(const struct ir_builder *at, struct ir_value *vector) {
    uint8_t picks[LANES];
    for (int lane = 0; lane < LANES; lane++)
        picks[lane] = (uint8_t)(LANES - 1 - lane);
    return permute(at, vector, vector, picks);
}

static void move_strided(const struct transfer *transfer, struct ir_value *base) {
    const struct access_group *group = transfer->group;
    const struct ir_builder *at = &transfer->at;
    struct ir_value *stored = group->is_store ? transfer->values[0] : NULL;
    if (group->layout == LAYOUT_SHARED) {
        transfer->values[0] = ir_load(at, transfer->type, base, group->members.items[0].access->alignment);
    } else if (group->layout == LAYOUT_REVERSED) {
        struct ir_value *moved =
            access_window(transfer, ir_offset(at, base, (LANES - 1) * group->shape.stride),
                          reverse(at, transfer->mask), stored ? reverse(at, stored) : NULL);
        transfer->values[0] = stored ? stored : reverse(at, moved);
    } else if (group->field_count == 1) {
        struct ir_value *moved = access_window(transfer, base, transfer->mask, stored);
        transfer->values[0] = stored ? stored : moved;
    } else {
        move_records(transfer, base);
    }
}

static void move_scattered(const struct transfer *transfer) {
    const struct access_group *group = transfer->group;
    struct ir_value *first = group->members.items[0].access->operands[0];
    for (uint32_t i = 0; i < group->members.count; i++) {
        struct ir_value *addresses =
            as_vector(&transfer->at, ir_offset(&transfer->at, first, group->members.items[i].offset));
        if (group->is_store)
            access_memory(transfer, RUNTIME_VECTOR_SCATTER, addresses, transfer->mask, transfer->values[i]);
        else
            transfer->values[i] =
                access_memory(transfer, RUNTIME_VECTOR_GATHER, addresses, transfer->mask, NULL);
    }
}

static void move_under_guard(struct transfer *transfer, struct progression address) {
    struct ir_function *body = transfer->at.block->function;
    uint32_t count = transfer->group->members.count;
    struct ir_builder before = ir_at_end(transfer->at.block, transfer->at.location);
    struct ir_block *rest = ir_split_block(transfer->at.before);
    struct transfer ways[2] = {*transfer, *transfer};
    for (int i = 0; i < 2; i++) {
        ways[i].at = ir_at_end(ir_add_block(body), before.location);
        ways[i].values = arena_copy(body->arena, transfer->values, count * sizeof *transfer->values);
    }
    struct ir_value *is_likely = ir_intrinsic(&before, "vector_likely", IR_I1, 1, &address.guard);
    ir_branch(&before, is_likely, ways[0].at.block, ways[1].at.block);
    move_strided(&ways[0], address.base);
    move_scattered(&ways[1]);
    for (uint32_t i = 0; i < count && !transfer->group->is_store; i++) {
        transfer->values[i] = ir_phi(rest, transfer->type);
        ir_add_incoming(transfer->values[i], ways[0].at.block, ways[0].values[i]);
        ir_add_incoming(transfer->values[i], ways[1].at.block, ways[1].values[i]);
    }
    ir_jump(&ways[0].at, rest);
    ir_jump(&ways[1].at, rest);
    transfer->at.block = rest;
}

static bool is_stream(const struct access_group *group) {
    return !group->is_store && group->shape.stride == group->size &&
           !(group->members.items[0].access->flags & INTERLEAVED);
}

void vectorise_group(const struct vectorising *work, const struct access_group *group) {
    uint32_t count = group->members.count;
    struct ir_value *place = group->members.items[group->is_store ? count - 1 : 0].access;
    struct transfer transfer = {group, ir_before(place), work->masks[place->id], ir_integer_type(group->size),
                                ARENA_NEW(work->body->arena, struct ir_value *, count)};
    for (uint32_t i = 0; i < count && group->is_store; i++)
        transfer.values[i] =
            ir_reinterpret(&transfer.at, group->members.items[i].access->operands[1], transfer.type);

    struct ir_value *address = group->members.items[0].access->operands[0];
    if (group->layout == LAYOUT_SCATTERED) {
        move_scattered(&transfer);
    } else {
        struct progression strided = scalar_form_of(work, &transfer.at, address);
        if (work->reads_ahead && is_stream(group))
            ir_runtime(&transfer.at, RUNTIME_VECTOR_AHEAD, &strided.base);
        if (strided.guard)
            move_under_guard(&transfer, strided);
        else
            move_strided(&transfer, strided.base);
    }

    for (uint32_t i = count; i-- > 0 && !group->is_store;) {
        struct ir_value *load = group->members.items[i].access;
        ir_replace(load, ir_reinterpret(&transfer.at, transfer.values[i], load->type));
    }
    for (uint32_t i = 0; i < count && group->is_store; i++)
        ir_remove(group->members.items[i].access);
}
