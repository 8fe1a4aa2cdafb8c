// The text of types and values.
#include "plugin/compiler/emit/emitter.h"

#include <ctype.h>
#include <inttypes.h>

enum { LONGEST_IDENTIFIER = 48 };

const char *scalar_type_name(struct emitter *emitter, enum ir_type type) {
    static const char *const names[IR_TYPE_COUNT] = {
        [IR_VOID] = "void",  [IR_I1] = "bool",    [IR_I8] = "uchar",        [IR_I16] = "ushort",
        [IR_I32] = "uint",   [IR_I64] = "ulong",  [IR_I128] = "ulong2",     [IR_F32] = "float",
        [IR_F64] = "double", [IR_F80] = "ulong2", [IR_PTR] = "ofl_pointer",
    };
    emitter->module->kernel->traits.needs_double |= type == IR_F64;
    return names[type];
}

const char *type_name_of(struct emitter *emitter, const struct ir_value *value) {
    if (value->lanes > 1)
        return vector_type_name(value->type);
    if (value->space == IR_PRIVATE)
        return "ofl_private_pointer";
    if (value->space == IR_SCRATCH)
        return "ofl_scratch_pointer";
    return scalar_type_name(emitter, value->type);
}

const char *identifier_from(struct emitter *emitter, const char *text) {
    char *identifier = arena_allocate(emitter->arena, LONGEST_IDENTIFIER + 1);
    size_t length = 0;
    for (; text && *text && length < LONGEST_IDENTIFIER; text++) {
        bool is_plain = (unsigned char)*text < 0x80 && isalnum((unsigned char)*text);
        if (is_plain && (length || !isdigit((unsigned char)*text)))
            identifier[length++] = *text;
        else if (length && identifier[length - 1] != '_')
            identifier[length++] = '_';
    }
    if (length && identifier[length - 1] == '_')
        identifier[--length] = '\0';
    return length ? identifier : "unnamed";
}

// Floats are written as their bits, which no locale or rounding can change.
static const char *constant_text(struct emitter *emitter, const struct ir_value *constant) {
    struct arena *arena = emitter->arena;
    uint64_t low = constant->bits[0];
    switch (constant->type) {
    case IR_I1:
        return low ? "true" : "false";
    case IR_I32:
        return arena_format(arena, "%" PRIu64 "u", low);
    case IR_I64:
        return arena_format(arena, low >> 32 ? "0x%" PRIx64 "ul" : "%" PRIu64 "ul", low);
    case IR_F32:
        return arena_format(arena, "as_float(0x%" PRIx64 "u)", low);
    case IR_F64:
        return arena_format(arena, "as_%s(0x%" PRIx64 "ul)", scalar_type_name(emitter, IR_F64), low);
    case IR_I128:
    case IR_F80:
        return arena_format(arena, "((ulong2)(0x%" PRIx64 "ul, 0x%" PRIx64 "ul))", low, constant->bits[1]);
    default:
        return arena_format(arena, "((%s)%" PRIu64 "ul)", scalar_type_name(emitter, constant->type), low);
    }
}

static const char *relocation_text(struct emitter *emitter, const struct ir_value *relocation) {
    struct kernel *kernel = emitter->module->kernel;
    if (!emitter->slot_of_relocation[relocation->index]) {
        LIST_PUSH(emitter->arena, kernel->slots, relocation->index);
        emitter->slot_of_relocation[relocation->index] = kernel->slots.count;
    }
    if (emitter->relocation_used_in[relocation->index] != emitter->function->id + 1) {
        emitter->relocation_used_in[relocation->index] = emitter->function->id + 1;
        LIST_PUSH(emitter->arena, emitter->relocations, relocation);
    }
    return arena_format(emitter->arena, "relocation%u", emitter->slot_of_relocation[relocation->index] - 1);
}

const char *operand_text(struct emitter *emitter, const struct ir_value *value) {
    switch (value->opcode) {
    case IR_CONSTANT:
    case IR_UNDEFINED:
        return constant_text(emitter, value);
    case IR_RELOCATION:
        return relocation_text(emitter, value);
    default:
        return arena_format(emitter->arena, "v%u", value->id);
    }
}

const char *operand_list(struct emitter *emitter, const struct ir_value *instruction, uint32_t first) {
    struct text list = {0};
    for (uint32_t i = first; i < instruction->operand_count; i++)
        text_format(emitter->arena, &list, i == first ? "%s" : ", %s",
                    operand_text(emitter, instruction->operands[i]));
    return list.bytes ? list.bytes : "";
}
