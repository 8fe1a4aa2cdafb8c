// Turns slots that are only accessed at constant offsets into SSA values.
//
//   store %pair + 4, %y        =>   %r = %y
//   %r = load %pair + 4
//
// A slot is cut into pieces wherever an access starts or ends, and each piece is a variable. An access that
// covers several, as through a union or a bit-field, joins or splits them with shifts. Needs the function
// simplified.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/optimise/copies.h"
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/utilities/ssa.h"

enum { LARGEST_SLOT = 4096, LARGEST_COPY = 256 };

struct candidate {
    const struct ir_value *slot;
    bool stays_in_memory;
    uint32_t lanes;
    uint8_t *types;   // for each byte, of an access that starts there
    bool *is_cut;     // before each byte, and after the last
    uint32_t *pieces; // for each byte that starts one, its position among the variables
};

struct promotion {
    struct ir_function *function;
    struct candidate **candidates; // by the slot's id
    LIST(struct variable) variables;
};

static struct candidate *candidate_at(const struct promotion *work, struct ir_value *address,
                                      int64_t *offset) {
    const struct ir_value *base = strip_offsets(address, offset);
    struct candidate *candidate = base->opcode == IR_SLOT ? work->candidates[base->id] : NULL;
    return candidate && !candidate->stays_in_memory ? candidate : NULL;
}

static const struct ir_value *accessed_value(const struct ir_value *access) {
    return access->opcode == IR_LOAD ? access : access->operands[1];
}

// The bytes that the instruction touches through this operand, or 0 if it is used in another way.
static uint64_t accessed_bytes(const struct ir_value *user, uint32_t operand) {
    if (user->flags & (IR_VOLATILE | IR_ATOMIC))
        return 0;
    if ((user->opcode == IR_LOAD || user->opcode == IR_STORE) && operand == 0)
        return ir_type_size(accessed_value(user)->type);
    bool is_bulk = user->opcode == IR_COPY || user->opcode == IR_FILL;
    if (is_bulk && user->operands[2]->opcode == IR_CONSTANT && user->operands[2]->bits[0] <= LARGEST_COPY)
        return user->operands[2]->bits[0];
    return 0;
}

static void note_access(struct candidate *candidate, const struct ir_value *access, int64_t offset) {
    const struct ir_value *value = accessed_value(access);
    // A vector is promoted only as the whole of its slot's life.
    uint32_t lanes = value->lanes > 1 ? value->lanes : 1;
    bool differs = offset || (candidate->types[0] && candidate->types[0] != value->type);
    if ((candidate->lanes && candidate->lanes != lanes) || (lanes > 1 && differs))
        candidate->stays_in_memory = true;
    candidate->lanes = lanes;
    if (!candidate->types[offset] || ir_type_size(value->type) < ir_type_size(candidate->types[offset]))
        candidate->types[offset] = (uint8_t)value->type;
    candidate->is_cut[offset] = true;
    candidate->is_cut[offset + ir_type_size(value->type)] = true;
}

static void note_use(struct promotion *work, const struct ir_value *user, uint32_t operand) {
    int64_t offset = 0;
    struct candidate *candidate = candidate_at(work, user->operands[operand], &offset);
    if (!candidate || (user->opcode == IR_OFFSET && user->operands[1]->opcode == IR_CONSTANT))
        return;
    uint64_t bytes = accessed_bytes(user, operand);
    if (!bytes || offset < 0 || (uint64_t)offset + bytes > candidate->slot->size) {
        candidate->stays_in_memory = true;
        return;
    }
    if (!candidate->types) {
        candidate->types = ARENA_NEW(work->function->arena, uint8_t, candidate->slot->size);
        candidate->is_cut = ARENA_NEW(work->function->arena, bool, candidate->slot->size + 1);
    }
    if (user->opcode == IR_LOAD || user->opcode == IR_STORE)
        note_access(candidate, user, offset);
}

static void note_uses(struct promotion *work) {
    IR_FOR_ALL_INSTRUCTIONS (value, work->function)
        for (uint32_t i = 0; i < value->operand_count; i++)
            if (value->operands[i]->type == IR_PTR)
                note_use(work, value, i);
}

static layout_hint hint_at(const struct promotion *work, struct ir_value *address) {
    int64_t offset = 0;
    const struct candidate *candidate = candidate_at(work, address, &offset);
    return candidate ? candidate->types + offset : NULL;
}

static bool split_copies(struct promotion *work) {
    bool changed = false;
    IR_FOR_ALL_INSTRUCTIONS (value, work->function) {
        if (value->opcode != IR_COPY && value->opcode != IR_FILL)
            continue;
        layout_hint to = hint_at(work, value->operands[0]);
        layout_hint from = hint_at(work, value->operands[1]);
        if (to || from) {
            split_copy(value, to, from);
            changed = true;
        }
    }
    return changed;
}

static enum ir_type piece_type(const struct candidate *candidate, uint64_t start) {
    uint32_t length = 1;
    while (start + length < candidate->slot->size && !candidate->is_cut[start + length] && length < 16)
        length++;
    if (ir_type_size(candidate->types[start]) == length)
        return candidate->types[start];
    while (!ir_integer_type(length))
        length--;
    return ir_integer_type(length);
}

static void make_pieces(struct promotion *work, struct candidate *candidate) {
    candidate->pieces = ARENA_NEW(work->function->arena, uint32_t, candidate->slot->size);
    for (uint64_t start = 0; start < candidate->slot->size;) {
        enum ir_type type = piece_type(candidate, start);
        candidate->pieces[start] = work->variables.count;
        LIST_PUSH(work->function->arena, work->variables,
                  {.type = type, .lanes = candidate->lanes > 1 ? candidate->lanes : 0});
        start += ir_type_size(type);
    }
}

static struct ir_value *shifted(const struct ir_builder *at, enum ir_opcode opcode, struct ir_value *value,
                                uint32_t bytes) {
    return bytes ? ir_binary_constant(at, opcode, value, 8 * (uint64_t)bytes) : value;
}

// Rewrites an access as one for each piece that it covers.
static void access_pieces(struct promotion *work, struct ir_value *access, struct variable *piece) {
    struct arena *arena = work->function->arena;
    enum ir_type type = accessed_value(access)->type;
    if (type == piece->type) {
        LIST_PUSH(arena, piece->accesses, access);
        return;
    }
    struct ir_builder at = ir_before(access);
    enum ir_type whole_type = type == IR_F80 ? IR_I128 : ir_integer_type(ir_type_size(type));
    struct ir_value *whole =
        access->opcode == IR_STORE ? ir_reinterpret(&at, access->operands[1], whole_type) : NULL;
    for (uint32_t done = 0; done < ir_type_size(type); done += ir_type_size(piece->type), piece++) {
        if (access->opcode == IR_STORE) {
            struct ir_value *part = ir_reinterpret(&at, shifted(&at, IR_LSHR, whole, done), piece->type);
            LIST_PUSH(arena, piece->accesses, ir_store(&at, access->operands[0], part, 1));
        } else {
            struct ir_value *part = ir_load(&at, piece->type, access->operands[0], 1);
            LIST_PUSH(arena, piece->accesses, part);
            part = shifted(&at, IR_SHL, ir_reinterpret(&at, part, whole_type), done);
            whole = whole ? ir_binary(&at, IR_OR, whole, part) : part;
        }
    }
    if (access->opcode == IR_STORE)
        ir_remove(access);
    else
        ir_replace(access, ir_reinterpret(&at, whole, type));
}

bool promote_slots(struct ir_function *function) {
    if (!function->slots.count)
        return false;
    struct promotion work = {.function = function};
    work.candidates = ARENA_NEW(function->arena, struct candidate *, function->value_count);
    struct candidate *all = ARENA_NEW(function->arena, struct candidate, function->slots.count);
    for (uint32_t i = 0; i < function->slots.count; i++) {
        all[i].slot = function->slots.items[i];
        all[i].stays_in_memory = all[i].slot->size > LARGEST_SLOT;
        work.candidates[all[i].slot->id] = &all[i];
    }
    note_uses(&work);
    bool changed = split_copies(&work);
    if (changed)
        note_uses(&work);

    for (uint32_t i = 0; i < function->slots.count; i++)
        if (!all[i].stays_in_memory && all[i].types)
            make_pieces(&work, &all[i]);
    if (!work.variables.count)
        return changed;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        int64_t offset = 0;
        bool is_access = value->opcode == IR_LOAD || value->opcode == IR_STORE;
        const struct candidate *candidate =
            is_access ? candidate_at(&work, value->operands[0], &offset) : NULL;
        if (candidate)
            access_pieces(&work, value, &work.variables.items[candidate->pieces[offset]]);
    }
    rewrite_in_ssa_form(function, work.variables.items, work.variables.count);
    return true;
}
