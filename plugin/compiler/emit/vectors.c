// Vector instructions. A mask is an int16 of -1 and 0, and a vector of addresses is a ulong16.
//
// Arithmetic works on each lane. These intrinsics are spelt out here, and the other "vector_" operations are
// in library/vectors.cl:
//
//   vector_broadcast(scalar)
//   vector_lane()                  0, 1, 2...
//   vector_permute(one, other)     `bits` has a byte for each lane: its place in `one` followed by `other`
//   vector_extract(vector, lane)
//   vector_insert(vector, lane, scalar)
#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/emit/library.h"
#include "plugin/compiler/passes/widen/widen.h"

#include <string.h>

static const char *const unsigned_names[IR_TYPE_COUNT] = {
    [IR_I1] = "int16",    [IR_I8] = "uchar16",  [IR_I16] = "ushort16", [IR_I32] = "uint16",
    [IR_I64] = "ulong16", [IR_F32] = "float16", [IR_F64] = "double16", [IR_PTR] = "ulong16"};
// For a float, the result of a comparison.
static const char *const signed_names[IR_TYPE_COUNT] = {
    [IR_I1] = "int16",   [IR_I8] = "char16", [IR_I16] = "short16", [IR_I32] = "int16",
    [IR_I64] = "long16", [IR_F32] = "int16", [IR_F64] = "long16",  [IR_PTR] = "long16"};

const char *vector_type_name(enum ir_type type) {
    return unsigned_names[type];
}

bool is_vector_instruction(const struct ir_value *instruction) {
    return instruction->lanes > 1 ||
           (instruction->opcode == IR_INTRINSIC && !strncmp(instruction->name, "vector_", strlen("vector_")));
}

static const char *call(struct emitter *emitter, const char *name, const char *arguments) {
    LIST_PUSH(emitter->arena, emitter->intrinsics, name);
    return arena_format(emitter->arena, "ofl_%s(%s)", name, arguments);
}

static const char *convert(struct emitter *emitter, const char *type, const char *text) {
    return arena_format(emitter->arena, "OFL_CONVERT(%s, %s)", type, text);
}

static const char *reinterpret(struct emitter *emitter, const char *type, const char *text) {
    return arena_format(emitter->arena, "as_%s(%s)", type, text);
}

static const char *operand_as(struct emitter *emitter, const struct ir_value *instruction, uint32_t number,
                              bool is_signed) {
    const struct ir_value *operand = instruction->operands[number];
    const char *text = operand_text(emitter, operand);
    return is_signed ? reinterpret(emitter, signed_names[operand->type], text) : text;
}

static const char *infix(struct emitter *emitter, const char *left, const char *symbol, const char *right) {
    return arena_format(emitter->arena, "%s %s %s", left, symbol, right);
}

static bool is_constant_vector(const struct ir_value *value) {
    return is_named(value, IR_INTRINSIC, "vector_broadcast") && value->operands[0]->opcode == IR_CONSTANT &&
           value->operands[0]->bits[0];
}

static const char *binary_text(struct emitter *emitter, const struct ir_value *instruction) {
    enum ir_opcode opcode = instruction->opcode;
    bool is_signed = opcode == IR_SDIV || opcode == IR_SREM || opcode == IR_ASHR;
    const char *left = operand_as(emitter, instruction, 0, is_signed);
    const char *right = operand_as(emitter, instruction, 1, is_signed);
    const char *type = unsigned_names[instruction->type];
    const char *symbol = operator_symbol(opcode == IR_OFFSET ? IR_ADD : opcode);
    if (opcode >= IR_SDIV && opcode <= IR_UREM && !is_constant_vector(instruction->operands[1])) {
        const char *operands = operand_list(emitter, instruction, 0);
        const char *quotient =
            instruction->type == IR_I64
                ? call(emitter, "vector_quotient_i64",
                       arena_format(emitter->arena, "%s, %d", operands, is_signed))
                : arena_format(emitter->arena, "OFL_QUOTIENT(%s, %s, %s)", type, left, right);
        if (opcode == IR_SDIV || opcode == IR_UDIV)
            return quotient;
        return infix(emitter, operand_as(emitter, instruction, 0, false), "-",
                     infix(emitter, quotient, "*", operand_as(emitter, instruction, 1, false)));
    }
    // OpenCL takes a narrow shift's count modulo its own width.
    if (opcode >= IR_SHL && opcode <= IR_ASHR && ir_type_bits(instruction->type) < 32) {
        const char *wide = is_signed ? "int16" : "uint16";
        return convert(emitter, type,
                       infix(emitter, convert(emitter, wide, left), symbol, convert(emitter, wide, right)));
    }
    const char *text = infix(emitter, left, symbol, right);
    return is_signed ? reinterpret(emitter, type, text) : text;
}

static const char *comparison_text(struct emitter *emitter, const struct ir_value *compare) {
    bool is_signed = compare->index >= IR_SLT && compare->index <= IR_SGE;
    const char *left = operand_as(emitter, compare, 0, is_signed);
    const char *right = operand_as(emitter, compare, 1, is_signed);
    if (compare->index == IR_UNORDERED)
        return convert(emitter, "int16",
                       arena_format(emitter->arena, "(%s != %s) | (%s != %s)", left, left, right, right));
    // True is -1 here, as a signed condition is, but as an unsigned one it is the greater.
    if (compare->operands[0]->type == IR_I1 && !is_signed) {
        left = reinterpret(emitter, "uint16", left);
        right = reinterpret(emitter, "uint16", right);
    }
    return convert(emitter, "int16", infix(emitter, left, predicate_symbol(compare->index), right));
}

static const char *float_to_integer_text(struct emitter *emitter, const struct ir_value *conversion) {
    return convert(emitter, unsigned_names[conversion->type],
                   arena_format(emitter->arena, "%s_16(%s)", float_to_integer_macro(conversion),
                                operand_text(emitter, conversion->operands[0])));
}

static const char *conversion_text(struct emitter *emitter, const struct ir_value *conversion) {
    enum ir_opcode opcode = conversion->opcode;
    const char *type = unsigned_names[conversion->type];
    const char *text = operand_as(emitter, conversion, 0, opcode == IR_SEXT || opcode == IR_SITOF);
    if (opcode == IR_BITCAST)
        return reinterpret(emitter, type, text);
    if (conversion->type == IR_I1)
        return arena_format(emitter->arena, "(%s & 1) != 0", convert(emitter, "uint16", text));
    if (conversion->operands[0]->type == IR_I1 && (opcode == IR_ZEXT || opcode == IR_UITOF))
        text = arena_format(emitter->arena, "%s & 1", text);
    return convert(emitter, type, text);
}

static const char *select_text(struct emitter *emitter, const struct ir_value *select) {
    return arena_format(
        emitter->arena, "%s ? %s : %s",
        convert(emitter, signed_names[select->type], operand_text(emitter, select->operands[0])),
        operand_text(emitter, select->operands[1]), operand_text(emitter, select->operands[2]));
}

// A scalar as the element that stands for it.
static const char *element_text(struct emitter *emitter, const struct ir_value *scalar) {
    const char *cast = scalar->type == IR_I1 ? "-(int)" : scalar->type == IR_PTR ? "(ulong)" : "";
    return arena_format(emitter->arena, "%s%s", cast, operand_text(emitter, scalar));
}

static const char *permutation_text(struct emitter *emitter, const struct ir_value *permutation) {
    uint8_t picks[LANES];
    memcpy(picks, permutation->bits, sizeof picks);
    struct text text = {0};
    text_format(emitter->arena, &text, "OFL_PERMUTE(%s", operand_list(emitter, permutation, 0));
    for (int lane = 0; lane < LANES; lane++)
        text_format(emitter->arena, &text, ", %u", picks[lane]);
    text_format(emitter->arena, &text, ")");
    return text.bytes;
}

// The library may have a function of its own for vectors.
static const char *function_text(struct emitter *emitter, const struct ir_value *service) {
    const char *own = arena_format(emitter->arena, "vector_%s", service->name);
    return call(emitter, library_defines(own) ? own : service->name, operand_list(emitter, service, 0));
}

static const char *service_text(struct emitter *emitter, const struct ir_value *service) {
    const char *type = unsigned_names[service->type];
    struct ir_value *const *operands = service->operands;
    if (!strcmp(service->name, "vector_broadcast"))
        return arena_format(emitter->arena, "(%s)(%s)", type, element_text(emitter, operands[0]));
    if (!strcmp(service->name, "vector_lane"))
        return convert(emitter, type, "OFL_LANE_NUMBERS");
    if (!strcmp(service->name, "vector_permute"))
        return permutation_text(emitter, service);
    if (!strcmp(service->name, "vector_extract"))
        return arena_format(emitter->arena, "(%s)OFL_LANE(%s)", scalar_type_name(emitter, service->type),
                            operand_list(emitter, service, 0));
    return function_text(emitter, service);
}

static const char *access_text(struct emitter *emitter, const struct ir_value *access) {
    enum ir_type type = access->type == IR_VOID ? access->operands[2]->type : access->type;
    return call(emitter,
                arena_format(emitter->arena, "%s_%s", runtime_rows[access->index].name, ir_type_name(type)),
                operand_list(emitter, access, 0));
}

static const char *vector_text(struct emitter *emitter, const struct ir_value *instruction) {
    switch (instruction->opcode) {
    case IR_FNEG:
        return arena_format(emitter->arena, "-%s", operand_text(emitter, instruction->operands[0]));
    case IR_COMPARE:
        return comparison_text(emitter, instruction);
    case IR_SELECT:
        return select_text(emitter, instruction);
    case IR_FTOSI:
    case IR_FTOUI:
        return float_to_integer_text(emitter, instruction);
    case IR_INTRINSIC:
        return service_text(emitter, instruction);
    case IR_RUNTIME:
        return access_text(emitter, instruction);
    default:
        return instruction->opcode <= IR_OFFSET ? binary_text(emitter, instruction)
                                                : conversion_text(emitter, instruction);
    }
}

void emit_vector_instruction(struct emitter *emitter, const struct ir_value *instruction) {
    emitter->has_vectors = true;
    if (is_named(instruction, IR_INTRINSIC, "vector_insert")) {
        emit_line(emitter, "v%u = %s;", instruction->id, operand_text(emitter, instruction->operands[0]));
        emit_line(emitter, "OFL_LANE(v%u, %s) = %s;", instruction->id,
                  operand_text(emitter, instruction->operands[1]),
                  element_text(emitter, instruction->operands[2]));
    } else {
        emit_result(emitter, instruction, vector_text(emitter, instruction));
    }
}
