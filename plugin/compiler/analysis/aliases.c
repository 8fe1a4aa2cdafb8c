#include "plugin/compiler/analysis/aliases.h"

#include "plugin/compiler/analysis/loops.h"

// Bounds the work on one address.
enum { EXPANSION_LIMIT = 32 };

static bool is_exact(const struct ir_value *value) {
    return value->type == IR_I64 || value->flags & IR_NO_SIGNED_WRAP;
}

static bool has_constant_right(const struct ir_value *value) {
    return value->operands[1]->opcode == IR_CONSTANT;
}

// Rewrites a term as a simpler one, or as two. Returns whether it could.
static bool expand_term(struct address *address, struct address_term *term) {
    const struct ir_value *value = term->value;
    switch (value->opcode) {
    case IR_SEXT:
        if (value->operands[0]->type == IR_I1)
            return false;
        break;
    case IR_ADD:
    case IR_SUB:
        if (!is_exact(value) || address->term_count == ADDRESS_TERM_LIMIT)
            return false;
        address->terms[address->term_count++] =
            (struct address_term){value->operands[1], value->opcode == IR_ADD ? term->scale : -term->scale};
        break;
    case IR_MUL:
        if (!is_exact(value) || !has_constant_right(value))
            return false;
        term->scale *= (uint64_t)ir_signed_value(value->operands[1]);
        break;
    case IR_SHL:
        if (!is_exact(value) || !has_constant_right(value) || value->operands[1]->bits[0] >= 31)
            return false;
        term->scale <<= value->operands[1]->bits[0];
        break;
    default:
        return false;
    }
    term->value = value->operands[0];
    return true;
}

struct ir_value *strip_offsets(struct ir_value *pointer, int64_t *offset) {
    uint64_t sum = 0;
    for (; pointer->opcode == IR_OFFSET && has_constant_right(pointer); pointer = pointer->operands[0])
        sum += pointer->operands[1]->bits[0];
    *offset = (int64_t)sum;
    return pointer;
}

const struct ir_value *object_of(const struct ir_value *pointer) {
    while (pointer->opcode == IR_OFFSET)
        pointer = pointer->operands[0];
    return pointer;
}

struct address split_address(struct ir_value *pointer) {
    struct address address = {.root = pointer};
    for (; address.root->opcode == IR_OFFSET && address.term_count < ADDRESS_TERM_LIMIT;
         address.root = address.root->operands[0])
        address.terms[address.term_count++] = (struct address_term){address.root->operands[1], 1};
    uint64_t constant = 0;
    for (uint32_t i = 0, expansions = 0; i < address.term_count;) {
        struct address_term *term = &address.terms[i];
        if (term->value->opcode == IR_CONSTANT) {
            constant += term->scale * (uint64_t)ir_signed_value(term->value);
            *term = address.terms[--address.term_count];
        } else if (expansions < EXPANSION_LIMIT && expand_term(&address, term)) {
            expansions++;
        } else {
            i++;
        }
    }
    address.constant = (int64_t)constant;
    return address;
}

static bool same_root(const struct ir_value *one, const struct ir_value *other) {
    return one == other ||
           (one->opcode == IR_RELOCATION && other->opcode == IR_RELOCATION && one->index == other->index);
}

static uint64_t scale_of(const struct address *address, const struct ir_value *value) {
    uint64_t scale = 0;
    for (uint32_t i = 0; i < address->term_count; i++)
        if (address->terms[i].value == value)
            scale += address->terms[i].scale;
    return scale;
}

static bool has_terms_of(const struct address *one, const struct address *other) {
    for (uint32_t i = 0; i < other->term_count; i++)
        if (scale_of(one, other->terms[i].value) != scale_of(other, other->terms[i].value))
            return false;
    return true;
}

bool differ_by_constant(const struct address *one, const struct address *other) {
    return same_root(one->root, other->root) && has_terms_of(one, other) && has_terms_of(other, one);
}

bool is_plain_access(const struct ir_value *value) {
    return (value->opcode == IR_LOAD || value->opcode == IR_STORE) &&
           !(value->flags & (IR_VOLATILE | IR_ATOMIC));
}

enum ir_type accessed_type(const struct ir_value *access) {
    return access->opcode == IR_LOAD ? access->type : access->operands[1]->type;
}

uint32_t mapped_alignment(const struct ir_value *access) {
    uint32_t size = ir_type_size(accessed_type(access));
    return access->alignment < size ? 1 : size;
}

static bool is_object(const struct ir_value *root) {
    return root->opcode == IR_SLOT || root->opcode == IR_RELOCATION;
}

bool are_in_different_objects(const struct address *one, const struct address *other) {
    return is_object(one->root) && is_object(other->root) && !same_root(one->root, other->root);
}

static bool may_overlap(const struct ir_value *one, const struct ir_value *other) {
    // A store may give memory a new type, so classes do not tell two stores apart.
    bool has_load = one->opcode == IR_LOAD || other->opcode == IR_LOAD;
    if (has_load && one->alias != other->alias && one->alias != IR_ALIAS_ANY && other->alias != IR_ALIAS_ANY)
        return false;
    struct address first = split_address(one->operands[0]);
    struct address second = split_address(other->operands[0]);
    if (are_in_different_objects(&first, &second))
        return false;
    if (!differ_by_constant(&first, &second))
        return true;
    uint64_t distance = (uint64_t)second.constant - (uint64_t)first.constant;
    return distance < ir_type_size(accessed_type(one)) || -distance < ir_type_size(accessed_type(other));
}

static bool has_other_effect(const struct ir_value *value) {
    return ir_has_effect(value) && !ir_is_terminator(value) && !is_runtime(value, RUNTIME_SET_ITERATION);
}

bool may_conflict(const struct ir_value *access, const struct ir_value *other) {
    if (!is_plain_access(other))
        return has_other_effect(other);
    return (access->opcode == IR_STORE || other->opcode == IR_STORE) && may_overlap(access, other);
}

bool *find_used_values(const struct ir_function *function) {
    bool *is_used = ARENA_NEW(function->arena, bool, function->value_count);
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        for (uint32_t i = 0; i < value->operand_count; i++)
            is_used[value->operands[i]->id] = true;
    return is_used;
}

// An update whose result is unused tells its iteration nothing, and so does a relaxed one that no loop
// repeats.
static bool synchronises(const struct ir_value *value, bool is_used, bool may_repeat) {
    switch (value->opcode) {
    case IR_LOAD:
    case IR_STORE:
    case IR_COPY:
    case IR_FILL:
        return value->flags & (IR_VOLATILE | IR_ATOMIC);
    case IR_ATOMIC_UPDATE:
        return is_used && (may_repeat || !(value->flags & IR_RELAXED));
    case IR_INVOKE:
        return false;
    case IR_RUNTIME:
        return has_other_effect(value) || is_runtime(value, RUNTIME_ERRNO_ADDRESS);
    default:
        return has_other_effect(value);
    }
}

static bool writes_shared_memory(const struct ir_value *value, uint32_t first_accumulator) {
    if (value->opcode < IR_STORE || value->opcode > IR_COMPARE_EXCHANGE)
        return false;
    const struct ir_value *root = split_address(value->operands[0]).root;
    return root->opcode != IR_SLOT && (root->opcode != IR_PARAMETER || root->index < first_accumulator);
}

// An atomic operation has no class. Programs exchange floats, and pairs of narrow members, as integers.
uint32_t classes_of_write(const struct ir_value *write) {
    if (!(write->flags & IR_ATOMIC))
        return write->alias == IR_ALIAS_ANY ? UINT32_MAX : 1U << write->alias | 1U << IR_ALIAS_ANY;
    bool adds =
        write->opcode == IR_ATOMIC_UPDATE && (write->index == IR_UPDATE_ADD || write->index == IR_UPDATE_SUB);
    uint32_t floats = 1U << IR_ALIAS_FLOAT | 1U << IR_ALIAS_DOUBLE;
    uint32_t wide = 1U << IR_ALIAS_LONG | 1U << IR_ALIAS_DOUBLE | 1U << IR_ALIAS_POINTER;
    return ~((adds ? floats : 0) | (ir_type_size(write->operands[1]->type) < 8 ? wide : 0));
}

// GCC may have turned the variable's name into a bare offset from the static chain.
static bool may_write_capture(const struct ir_value *store) {
    int64_t offset = 0;
    return store->flags & IR_CAPTURED ||
           is_runtime(strip_offsets(store->operands[0], &offset), RUNTIME_CHAIN);
}

static void add_callee(ir_function_list *functions, struct ir_function *callee) {
    for (uint32_t i = 0; i < functions->count; i++)
        if (functions->items[i] == callee)
            return;
    LIST_PUSH(callee->arena, *functions, callee);
}

static void add_effects(struct effects *effects, ir_function_list *functions, uint32_t position,
                        uint32_t first_accumulator) {
    struct ir_function *function = functions->items[position];
    struct loops loops = find_loops(function);
    const bool *is_doomed = find_doomed_blocks(function);
    const bool *is_used = find_used_values(function);
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (is_doomed[value->block->id])
            continue;
        bool may_repeat = position > 0 || loops.is_irreducible || loops.innermost[value->block->id];
        if (synchronises(value, is_used[value->id], may_repeat)) {
            effects->synchronisation = effects->synchronisation ? effects->synchronisation : value;
            effects->may_wait |= !(value->flags & IR_NEVER_WAITS);
            effects->acquires |= (value->flags & (IR_RELAXED | IR_VOLATILE)) != IR_RELAXED;
        }
        if (writes_shared_memory(value, position == 0 ? first_accumulator : UINT32_MAX)) {
            bool is_of_capture = !(value->flags & IR_ATOMIC) && (position > 0 || may_write_capture(value));
            effects->stored_classes |= classes_of_write(value);
            effects->captured_classes |= is_of_capture ? classes_of_write(value) : 0;
        }
        if (value->opcode == IR_INVOKE)
            add_callee(functions, value->callee);
    }
}

struct effects find_effects(struct ir_function *iteration, uint32_t first_accumulator) {
    struct effects effects = {0};
    ir_function_list functions = {0};
    add_callee(&functions, iteration);
    for (uint32_t i = 0; i < functions.count && !effects.acquires; i++)
        add_effects(&effects, &functions, i, first_accumulator);
    return effects;
}

bool may_be_stored(const struct effects *effects, const struct ir_value *load) {
    uint32_t classes = load->flags & IR_CAPTURED ? effects->captured_classes : effects->stored_classes;
    return effects->acquires || !is_plain_access(load) || classes & 1U << load->alias;
}
