#include "plugin/compiler/passes/widen/access_groups.h"

#include "plugin/compiler/analysis/aliases.h"

enum { MOST_FIELDS = 16, FARTHEST_MEMBER = 256 };

struct grouping {
    const struct shapes *shapes;
    struct arena *arena;
    access_group_list groups;
};

static void choose_layout(struct access_group *group) {
    int64_t stride = group->shape.stride;
    int64_t size = group->size;
    group->layout = LAYOUT_SCATTERED;
    if (group->shape.kind == SHAPE_VARYING || stride % size)
        return;
    if (stride == 0 && !group->is_store)
        group->layout = LAYOUT_SHARED;
    else if (stride == -size)
        group->layout = LAYOUT_REVERSED;
    else if (stride > 0 && stride <= MOST_FIELDS * size)
        group->layout = LAYOUT_RECORDS;
    group->field_count = group->layout == LAYOUT_RECORDS ? (uint32_t)(stride / size) : 1;
}

static bool conflicts_with_group(const struct access_group *group, const struct ir_value *other) {
    for (uint32_t i = 0; i < group->members.count; i++)
        if (may_conflict(group->members.items[i].access, other))
            return true;
    return false;
}

static const struct ir_value *last_member(const struct access_group *group) {
    return group->members.items[group->members.count - 1].access;
}

// The stores of a group take place at its last, so a load that passes that one passes them all.
static bool can_rise_past(const struct grouping *work, const struct ir_value *load,
                          const struct ir_value *other) {
    for (uint32_t i = 0; i < work->groups.count && other->opcode == IR_STORE; i++)
        if (last_member(work->groups.items[i]) == other)
            return !conflicts_with_group(work->groups.items[i], load);
    return !may_conflict(load, other);
}

static bool can_meet(const struct grouping *work, const struct access_group *group,
                     const struct ir_value *access) {
    const struct ir_value *start = group->is_store ? last_member(group) : group->members.items[0].access;
    uint32_t distance = 0;
    for (const struct ir_value *other = start->next; other != access; other = other->next) {
        bool is_free =
            group->is_store ? !conflicts_with_group(group, other) : can_rise_past(work, access, other);
        if (!is_free || ++distance > FARTHEST_MEMBER)
            return false;
    }
    return true;
}

// Guarded addresses must share their guard, so they may differ only in a final offset.
static bool find_offset(const struct access_group *group, const struct ir_value *access, int64_t *offset) {
    struct ir_value *first = group->members.items[0].access->operands[0];
    struct address one = split_address(first);
    struct address other = split_address(access->operands[0]);
    *offset = (int64_t)((uint64_t)other.constant - (uint64_t)one.constant);
    int64_t unused = 0;
    return differ_by_constant(&one, &other) &&
           (!group->shape.is_guarded ||
            strip_offsets(first, &unused) == strip_offsets(access->operands[0], &unused));
}

static bool try_to_join(const struct grouping *work, struct access_group *group, struct ir_value *access) {
    struct shape shape = shape_of(work->shapes, access->operands[0]);
    int64_t offset = 0;
    if (group->field_count <= 1 || group->is_store != (access->opcode == IR_STORE) ||
        group->size != ir_type_size(accessed_type(access)) || shape.kind != SHAPE_STRIDED ||
        shape.stride != group->shape.stride || shape.is_guarded != group->shape.is_guarded ||
        !find_offset(group, access, &offset) || offset % (int64_t)group->size)
        return false;
    if (offset >= group->lowest + shape.stride || offset <= group->highest - shape.stride ||
        !can_meet(work, group, access))
        return false;
    group->lowest = offset < group->lowest ? offset : group->lowest;
    group->highest = offset > group->highest ? offset : group->highest;
    LIST_PUSH(work->arena, group->members, {access, offset});
    return true;
}

static void add_access(struct grouping *work, struct ir_value *access) {
    for (uint32_t i = work->groups.count; i-- > 0;)
        if (try_to_join(work, work->groups.items[i], access))
            return;
    struct access_group *group = ARENA_NEW(work->arena, struct access_group, 1);
    group->shape = shape_of(work->shapes, access->operands[0]);
    group->is_store = access->opcode == IR_STORE;
    group->size = ir_type_size(accessed_type(access));
    choose_layout(group);
    LIST_PUSH(work->arena, group->members, {access, 0});
    LIST_PUSH(work->arena, work->groups, group);
}

access_group_list find_access_groups(const struct shapes *shapes, struct ir_block *block) {
    struct grouping work = {.shapes = shapes, .arena = block->function->arena};
    IR_FOR_INSTRUCTIONS (value, block)
        if (is_plain_access(value) && !is_uniform(shape_of(shapes, value->operands[0])))
            add_access(&work, value);
    return work.groups;
}
