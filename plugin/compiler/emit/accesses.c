// Loads, stores, copies and atomics. Memory is untyped: each access moves an unsigned integer.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/emit/emitter.h"

// One access of up to eight bytes.
struct part {
    const char *address;
    enum ir_type type;
};

static bool is_array(const struct ir_value *address) {
    return address->space == IR_PRIVATE || address->space == IR_SCRATCH;
}

static const char *space_name(const struct emitter *emitter, const struct ir_value *access) {
    const struct ir_value *address = access->operands[0];
    if (access->flags & IR_MAPPED)
        return mapped_alignment(access) < ir_type_size(accessed_type(access)) ? "packed" : "mapped";
    if (address->space == IR_LOCAL)
        return access->flags & IR_ALIGNED ? "aligned" : "local";
    if (access->flags & IR_SELDOM_LOCAL)
        return "outer";
    return address->space == IR_EITHER || emitter->module->options->shares_memory ? "either" : "outer";
}

static const char *variant_suffix(const struct ir_value *access, const struct part *part) {
    if (access->alignment < ir_type_size(part->type))
        return "_UNALIGNED";
    if (access->flags & IR_ATOMIC && access->flags & IR_MAPPED)
        return "_RESIDENT";
    if (access->opcode == IR_LOAD && (access->flags & (IR_VOLATILE | IR_ATOMIC)) == IR_VOLATILE)
        return "_POLLED";
    return access->flags & (IR_VOLATILE | IR_ATOMIC) ? "_VOLATILE" : "";
}

// An access of the lane's own stack cannot fail, nor can any where the device shares the host's memory.
static uint32_t access_site(struct emitter *emitter, const struct ir_value *access) {
    if (access->operands[0]->space == IR_LOCAL || access->flags & IR_MAPPED)
        return 0;
    emitter->module->kernel->traits.outer_accesses++;
    return emitter->module->options->shares_memory ? 0 : stopping_site(emitter, access, NULL);
}

static const char *array_element(struct emitter *emitter, const struct ir_value *access,
                                 const struct part *part) {
    return arena_format(emitter->arena, "*(%s%sofl_any_%s *)(%s)",
                        access->flags & (IR_VOLATILE | IR_ATOMIC) ? "volatile " : "",
                        access->operands[0]->space == IR_SCRATCH ? "__local " : "",
                        scalar_type_name(emitter, part->type), part->address);
}

// A wait on a mapped word must end if another lane has failed. The macros of other accesses see to that.
static void emit_watched(struct emitter *emitter, const struct ir_value *access, const char *statement) {
    bool may_wait = (access->flags & (IR_ATOMIC | IR_MAPPED | IR_NEVER_WAITS)) == (IR_ATOMIC | IR_MAPPED) &&
                    emitter->is_used[access->id];
    if (may_wait)
        stopping_site(emitter, access, NULL);
    emit_line(emitter, may_wait ? "OFL_MAY_WAIT(true, %s);" : "%s;", statement);
}

// `data` is where a load puts the part, or what a store writes.
static void emit_part(struct emitter *emitter, const struct ir_value *access, struct part part,
                      const char *data) {
    const struct ir_value *address = access->operands[0];
    bool is_load = access->opcode == IR_LOAD;
    if (is_array(address)) {
        const char *element = array_element(emitter, access, &part);
        if (is_load && access->flags & IR_ATOMIC) {
            stopping_site(emitter, access, NULL);
            emit_line(emitter, "OFL_MAY_WAIT(true, %s = %s);", data, element);
        } else {
            emit_line(emitter, "%s = %s;", is_load ? data : element, is_load ? element : data);
        }
        return;
    }
    emit_watched(emitter, access,
                 arena_format(emitter->arena, "OFL_%s%s(%s, %u, %s, %s, %u)", is_load ? "LOAD" : "STORE",
                              variant_suffix(access, &part), space_name(emitter, access),
                              ir_type_bits(part.type), is_load ? data : part.address,
                              is_load ? part.address : data, access_site(emitter, access)));
}

static struct part whole_of(struct emitter *emitter, const struct ir_value *access, enum ir_type type) {
    return (struct part){address_text(emitter, access), ir_integer_type(ir_type_size(type))};
}

static void split_wide(struct emitter *emitter, const struct ir_value *access, enum ir_type type,
                       struct part *halves) {
    halves[0] = whole_of(emitter, access, IR_I64);
    halves[1].address = arena_format(emitter->arena, "%s + 8", halves[0].address);
    halves[1].type = type == IR_F80 ? IR_I16 : IR_I64;
}

static void emit_load(struct emitter *emitter, const struct ir_value *load) {
    const char *result = operand_text(emitter, load);
    if (ir_type_size(load->type) > 8) {
        struct part halves[2];
        split_wide(emitter, load, load->type, halves);
        const char *high = load->type == IR_F80 ? "bits16" : "bits64";
        emit_part(emitter, load, halves[0], "bits64");
        emit_line(emitter, "%s = (ulong2)(bits64);", result);
        emit_part(emitter, load, halves[1], high);
        emit_line(emitter, "%s.y = %s;", result, high);
    } else if (ir_is_integer(load->type)) {
        emit_part(emitter, load, whole_of(emitter, load, load->type), result);
    } else {
        const char *bits = load->type == IR_F32 ? "bits32" : "bits64";
        emit_part(emitter, load, whole_of(emitter, load, load->type), bits);
        emit_line(emitter, load->type == IR_PTR ? "%s = (%s)%s;" : "%s = as_%s(%s);", result,
                  scalar_type_name(emitter, load->type), bits);
    }
}

static const char *bits_of(struct emitter *emitter, const struct ir_value *value) {
    const char *text = operand_text(emitter, value);
    if (value->type == IR_PTR)
        return arena_format(emitter->arena, "(ulong)%s", text);
    if (ir_is_float(value->type))
        return arena_format(emitter->arena, "as_%s(%s)", value->type == IR_F32 ? "uint" : "ulong", text);
    return text;
}

static void emit_store(struct emitter *emitter, const struct ir_value *store) {
    const struct ir_value *value = store->operands[1];
    if (ir_type_size(value->type) <= 8) {
        emit_part(emitter, store, whole_of(emitter, store, value->type), bits_of(emitter, value));
        return;
    }
    struct part halves[2];
    split_wide(emitter, store, value->type, halves);
    const char *text = operand_text(emitter, value);
    emit_part(emitter, store, halves[0], arena_format(emitter->arena, "%s.x", text));
    emit_part(emitter, store, halves[1],
              arena_format(emitter->arena, "(%s)%s.y", scalar_type_name(emitter, halves[1].type), text));
}

static void emit_atomic(struct emitter *emitter, const struct ir_value *atomic) {
    static const char *const updates[IR_UPDATE_COUNT] = {"exchange", "add", "sub", "and",
                                                         "or",       "xor", "nand"};
    const char *old = atomic->type == IR_PTR ? "bits64" : operand_text(emitter, atomic);
    const char *address = address_text(emitter, atomic);
    const char *value = bits_of(emitter, atomic->operands[1]);
    uint32_t bits = ir_type_bits(atomic->type);
    uint32_t site = stopping_site(emitter, atomic, NULL);
    bool is_used = emitter->is_used[atomic->id];
    const char *use = !is_used ? "NONE" : atomic->flags & IR_NEVER_WAITS ? "VALUE" : "TO_WAIT";
    if (atomic->flags & IR_DEFERRED)
        emit_line(emitter, "OFL_DEFER(%u, %s, %s, %s%s, %u);", bits,
                  operand_text(emitter, split_address(atomic->operands[0]).root), address,
                  atomic->index == IR_UPDATE_SUB ? "-" : "", value, site);
    else if (atomic->flags & IR_MAPPED && atomic->opcode == IR_ATOMIC_UPDATE)
        emit_watched(emitter, atomic,
                     arena_format(emitter->arena, "OFL_MAPPED_ATOMIC(%s, %u, %s, %s, %s, 0)",
                                  updates[atomic->index], bits, old, address, value));
    else if (atomic->flags & IR_MAPPED)
        emit_watched(emitter, atomic,
                     arena_format(emitter->arena, "OFL_MAPPED_ATOMIC(compare, %u, %s, %s, %s, %s)", bits, old,
                                  address, bits_of(emitter, atomic->operands[2]), value));
    else if (is_array(atomic->operands[0]) && atomic->opcode == IR_ATOMIC_UPDATE)
        emit_line(emitter, "OFL_SCRATCH_ATOMIC(%s, %d, %s, %s, %s);", updates[atomic->index], is_used, old,
                  address, value);
    else if (is_array(atomic->operands[0]))
        emit_line(emitter, "OFL_SCRATCH_COMPARE_EXCHANGE(%s, %s, %s, %s);", old, address, value,
                  bits_of(emitter, atomic->operands[2]));
    else if (counter_of(emitter, atomic) >= 0)
        emit_line(emitter, "OFL_COUNT(%d, %s, OFL_USE_%s, %u, %s, %s, %s, %u);", counter_of(emitter, atomic),
                  updates[atomic->index], use, bits, old, address, value, site);
    else if (atomic->opcode == IR_ATOMIC_UPDATE)
        emit_line(emitter, "OFL_ATOMIC(%s, OFL_USE_%s, %u, %s, %s, %s, %u);", updates[atomic->index], use,
                  bits, old, address, value, site);
    else
        emit_line(emitter, "OFL_COMPARE_EXCHANGE(OFL_USE_%s, %u, %s, %s, %s, %s, %u);", use, bits, old,
                  address, value, bits_of(emitter, atomic->operands[2]), site);
    if (atomic->type == IR_PTR)
        emit_line(emitter, "%s = (ofl_pointer)bits64;", operand_text(emitter, atomic));
}

void emit_access(struct emitter *emitter, const struct ir_value *access) {
    bool is_update = access->opcode == IR_ATOMIC_UPDATE || access->opcode == IR_COMPARE_EXCHANGE;
    bool is_atomic = is_update || access->opcode == IR_FENCE || access->flags & IR_ATOMIC;
    bool is_ordered = is_atomic && !(access->flags & (IR_RELAXED | IR_DEFERRED));
    bool is_in_scratch_pad = access->opcode != IR_FENCE && is_array(access->operands[0]);
    const char *fence = is_in_scratch_pad            ? "OFL_GROUP_FENCE"
                        : access->opcode == IR_FENCE ? "OFL_THREAD_FENCE"
                                                     : "OFL_FENCE";
    note_sharing(emitter, access);
    emitter->module->kernel->traits.has_atomics |= is_atomic && !is_in_scratch_pad;
    if (is_ordered && access->opcode != IR_LOAD && access->opcode != IR_FENCE)
        emit_line(emitter, "%s();", fence);

    if (access->opcode == IR_LOAD) {
        emit_load(emitter, access);
    } else if (access->opcode == IR_STORE) {
        emit_store(emitter, access);
    } else if (is_update) {
        emit_atomic(emitter, access);
    } else if (access->opcode != IR_FENCE) {
        const char *operands = operand_list(emitter, access, 0);
        emit_line(emitter, "OFL_%s(%s, %u);", access->opcode == IR_COPY ? "COPY" : "FILL", operands,
                  stopping_site(emitter, access, NULL));
    }
    if (is_ordered)
        emit_line(emitter, "%s();", fence);
}
