// Follows the addresses of slots through values, arguments, results and the slots' own members, until nothing
// changes. Order and calling context are ignored.
#include "plugin/compiler/analysis/points_to.h"

#include "plugin/compiler/ir/runtime.h"

#define ANY_OFFSET INT64_MIN

enum { MOST_MEMBERS = 64 };

struct member {
    int64_t offset;
    struct guess content;
};

// A slot, or what an IR_ALLOCATE gives.
struct guess_object {
    LIST(struct member *) members;
    struct guess anywhere; // what was stored at no known offset
    struct guess all;
};

struct search {
    struct arena *arena;
    struct guess ***values;
    struct guess *results; // by function id
    bool has_stray_locals; // the address of one was stored through a vague pointer
    bool changed;
};

static const struct guess nothing = {0};
static const struct guess outer = {.space = IR_OUTER};
static const struct guess some_local = {.space = IR_LOCAL, .is_vague = true};

static void add_target(struct search *search, struct guess *to, struct guess_target target) {
    for (uint32_t i = 0; i < to->target_count; i++) {
        struct guess_target *known = &to->targets[i];
        if (known->object != target.object)
            continue;
        if (known->offset != target.offset && known->offset != ANY_OFFSET) {
            known->offset = ANY_OFFSET;
            search->changed = true;
        }
        return;
    }
    bool is_full = to->target_count == GUESS_MOST_TARGETS;
    search->changed |= !is_full || !to->is_vague;
    if (is_full)
        to->is_vague = true;
    else
        to->targets[to->target_count++] = target;
}

static void join_moved(struct search *search, struct guess *to, const struct guess *from, int64_t bytes) {
    search->changed |= from->space & ~to->space || from->is_vague > to->is_vague;
    to->space |= from->space;
    to->is_vague |= from->is_vague;
    for (uint32_t i = 0; i < from->target_count; i++) {
        struct guess_target target = from->targets[i];
        if (bytes == ANY_OFFSET || target.offset == ANY_OFFSET ||
            __builtin_add_overflow(target.offset, bytes, &target.offset))
            target.offset = ANY_OFFSET;
        add_target(search, to, target);
    }
}

static void join(struct search *search, struct guess *to, const struct guess *from) {
    join_moved(search, to, from, 0);
}

static const struct guess *guess_of(struct guess *const *values, const struct ir_value *value) {
    bool is_fixed = value->opcode == IR_CONSTANT && value->type == IR_PTR && value->bits[0];
    if (is_fixed || value->opcode == IR_RELOCATION)
        return &outer;
    return values[value->id] ? values[value->id] : &nothing;
}

static struct guess *find_member(const struct guess_target *target) {
    for (uint32_t i = 0; i < target->object->members.count; i++)
        if (target->object->members.items[i]->offset == target->offset)
            return &target->object->members.items[i]->content;
    return NULL;
}

static void store(struct search *search, const struct guess *address, const struct guess *content) {
    if (!content->space)
        return;
    bool strays = address->is_vague && content->space & IR_LOCAL;
    search->changed |= strays && !search->has_stray_locals;
    search->has_stray_locals |= strays;
    for (uint32_t i = 0; i < address->target_count; i++) {
        const struct guess_target *target = &address->targets[i];
        struct guess_object *object = target->object;
        struct guess *known = find_member(target);
        if (!known && target->offset != ANY_OFFSET && object->members.count < MOST_MEMBERS) {
            struct member *member = ARENA_NEW(search->arena, struct member, 1);
            member->offset = target->offset;
            LIST_PUSH(search->arena, object->members, member);
            known = &member->content;
        }
        join(search, known ? known : &object->anywhere, content);
        join(search, &object->all, content);
    }
}

static void load(struct search *search, struct guess *to, const struct guess *address) {
    if (address->space & IR_OUTER || address->is_vague)
        join(search, to, &outer);
    if (address->is_vague || (address->target_count && search->has_stray_locals))
        join(search, to, &some_local);
    for (uint32_t i = 0; i < address->target_count; i++) {
        const struct guess_target *target = &address->targets[i];
        const struct guess *known = find_member(target);
        join(search, to, target->offset == ANY_OFFSET ? &target->object->all : &target->object->anywhere);
        join(search, to, known ? known : &nothing);
    }
}

// What a pointer could reach at any offset.
static struct guess widened(const struct guess *pointer) {
    struct guess copy = *pointer;
    for (uint32_t i = 0; i < copy.target_count; i++)
        copy.targets[i].offset = ANY_OFFSET;
    return copy;
}

static void follow_copy(struct search *search, struct guess *const *values, const struct ir_value *copy) {
    struct guess to = widened(guess_of(values, copy->operands[0]));
    struct guess from = widened(guess_of(values, copy->operands[1]));
    load(search, values[copy->id], &from);
    store(search, &to, values[copy->id]);
}

static void follow_call(struct search *search, struct guess *const *values, const struct ir_value *call) {
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct ir_value *argument = call->operands[i];
        struct guess *parameter = search->values[call->callee->id][call->callee->parameters.items[i]->id];
        bool is_null = argument->opcode == IR_CONSTANT && argument->type == IR_PTR;
        if (parameter)
            join(search, parameter, is_null ? &outer : guess_of(values, argument));
    }
    if (values[call->id])
        join(search, values[call->id], &search->results[call->callee->id]);
}

static void follow_value(struct search *search, struct guess *const *values, const struct ir_value *value) {
    struct guess *own = values[value->id];
    struct ir_value *const *operands = value->operands;
    if (value->opcode == IR_LOAD) {
        load(search, own, guess_of(values, operands[0]));
    } else if (value->opcode == IR_OFFSET && operands[0]->opcode != IR_CONSTANT) {
        join_moved(search, own, guess_of(values, operands[0]),
                   operands[1]->opcode == IR_CONSTANT ? ir_signed_value(operands[1]) : ANY_OFFSET);
    } else if (value->opcode == IR_PHI || (ir_is_pure(value) && value->opcode != IR_RUNTIME)) {
        bool is_same = value->opcode == IR_PHI || value->opcode == IR_SELECT || value->opcode == IR_BITCAST;
        for (uint32_t i = 0; i < value->operand_count; i++)
            join_moved(search, own, guess_of(values, operands[i]), is_same ? 0 : ANY_OFFSET);
    } else if (value->opcode != IR_ALLOCATE) {
        join(search, own, gives_stack_address(value) ? &some_local : &outer);
    }
}

static void follow_function(struct search *search, const struct ir_function *function) {
    struct guess *const *values = search->values[function->id];
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->opcode == IR_STORE)
            store(search, guess_of(values, value->operands[0]), guess_of(values, value->operands[1]));
        else if (value->opcode == IR_COPY)
            follow_copy(search, values, value);
        else if (value->opcode == IR_INVOKE)
            follow_call(search, values, value);
        else if (value->opcode == IR_RETURN && value->operand_count)
            join(search, &search->results[function->id], guess_of(values, value->operands[0]));
        else if (values[value->id])
            follow_value(search, values, value);
    }
}

// Copies move addresses as integers.
static void add_value(struct arena *arena, struct guess **values, const struct ir_value *value) {
    if (value->type != IR_PTR && value->type != IR_I64 && value->opcode != IR_COPY)
        return;
    values[value->id] = ARENA_NEW(arena, struct guess, 1);
    if (value->opcode == IR_SLOT || value->opcode == IR_ALLOCATE)
        *values[value->id] = (struct guess){
            .space = IR_LOCAL, .target_count = 1, .targets = {{ARENA_NEW(arena, struct guess_object, 1), 0}}};
}

struct guess *const *const *guess_pointers(struct arena *arena, const ir_function_list *functions) {
    struct search search = {.arena = arena, .changed = true};
    search.values = ARENA_NEW(arena, struct guess **, functions->count);
    search.results = ARENA_NEW(arena, struct guess, functions->count);
    for (uint32_t id = 0; id < functions->count; id++) {
        const struct ir_function *function = functions->items[id];
        struct guess **values = ARENA_NEW(arena, struct guess *, function->value_count);
        search.values[function->id] = values;
        for (uint32_t i = 0; i < function->parameters.count; i++)
            add_value(arena, values, function->parameters.items[i]);
        for (uint32_t i = 0; i < function->slots.count; i++)
            add_value(arena, values, function->slots.items[i]);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            add_value(arena, values, value);
    }
    while (search.changed) {
        search.changed = false;
        for (uint32_t id = functions->count; id-- > 0;)
            follow_function(&search, functions->items[id]);
    }
    return (struct guess *const *const *)search.values;
}
