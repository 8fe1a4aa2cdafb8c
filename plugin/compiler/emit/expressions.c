// Arithmetic, comparisons and conversions, with the results that x86-64 gives.
#include "plugin/compiler/emit/emitter.h"

static const char *signed_type_name(enum ir_type type) {
    static const char *const names[IR_TYPE_COUNT] = {
        [IR_I8] = "char", [IR_I16] = "short", [IR_I32] = "int", [IR_I64] = "long", [IR_PTR] = "long"};
    return names[type];
}

static const char *as_signed(struct emitter *emitter, const struct ir_value *value) {
    const char *text = operand_text(emitter, value);
    if (value->type == IR_I1)
        return arena_format(emitter->arena, "(-(int)%s)", text);
    return arena_format(emitter->arena, "(%s)%s", signed_type_name(value->type), text);
}

// C would promote a narrow operand to a signed int, which may overflow.
static const char *as_unsigned(struct emitter *emitter, const struct ir_value *value) {
    const char *text = operand_text(emitter, value);
    if (value->type == IR_PTR)
        return arena_format(emitter->arena, "(ulong)%s", text);
    return value->type == IR_I8 || value->type == IR_I16 ? arena_format(emitter->arena, "(uint)%s", text)
                                                         : text;
}

static const char *infix(struct emitter *emitter, const struct ir_value *instruction, const char *symbol,
                         bool is_signed) {
    const char *(*convert)(struct emitter *, const struct ir_value *) = is_signed ? as_signed : as_unsigned;
    const char *left = convert(emitter, instruction->operands[0]);
    return arena_format(emitter->arena, "%s %s %s", left, symbol, convert(emitter, instruction->operands[1]));
}

const char *operator_symbol(enum ir_opcode opcode) {
    static const char *const symbols[IR_OPCODE_COUNT] = {
        [IR_ADD] = "+",  [IR_SUB] = "-",   [IR_MUL] = "*",   [IR_SDIV] = "/", [IR_UDIV] = "/",
        [IR_SREM] = "%", [IR_UREM] = "%",  [IR_AND] = "&",   [IR_OR] = "|",   [IR_XOR] = "^",
        [IR_SHL] = "<<", [IR_LSHR] = ">>", [IR_ASHR] = ">>", [IR_FADD] = "+", [IR_FSUB] = "-",
        [IR_FMUL] = "*", [IR_FDIV] = "/",
    };
    return symbols[opcode];
}

static const char *binary_text(struct emitter *emitter, const struct ir_value *instruction) {
    enum ir_opcode opcode = instruction->opcode;
    // Signed arithmetic tells the driver that it does not wrap, which lets it keep addresses as running sums.
    bool never_wraps = opcode <= IR_MUL && instruction->flags & IR_NO_SIGNED_WRAP;
    bool is_signed = opcode == IR_SDIV || opcode == IR_SREM || opcode == IR_ASHR || never_wraps;
    return infix(emitter, instruction, operator_symbol(opcode), is_signed);
}

const char *predicate_symbol(enum ir_predicate predicate) {
    static const char *const symbols[IR_PREDICATE_COUNT] = {
        "==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">=", "==", "!=", "<", "<=", ">", ">="};
    return symbols[predicate];
}

static const char *comparison_text(struct emitter *emitter, const struct ir_value *compare) {
    if (compare->index == IR_UNORDERED)
        return arena_format(emitter->arena, "isunordered(%s)", operand_list(emitter, compare, 0));
    return infix(emitter, compare, predicate_symbol(compare->index),
                 compare->index >= IR_SLT && compare->index <= IR_SGE);
}

static const char *bitcast_text(struct emitter *emitter, const struct ir_value *cast) {
    const struct ir_value *operand = cast->operands[0];
    const char *text = operand_text(emitter, operand);
    if (cast->type == IR_F80)
        return arena_format(emitter->arena, "%s & (ulong2)(~0ul, 0xfffful)", text);
    if (cast->type == IR_PTR)
        return arena_format(emitter->arena, "(ofl_pointer)as_ulong(%s)", text);
    return arena_format(emitter->arena, "as_%s(%s)", scalar_type_name(emitter, cast->type),
                        as_unsigned(emitter, operand));
}

const char *float_to_integer_macro(const struct ir_value *conversion) {
    if (conversion->opcode == IR_FTOUI && conversion->type == IR_I64)
        return "OFL_TO_ULONG";
    bool is_long =
        conversion->type == IR_I64 || (conversion->opcode == IR_FTOUI && conversion->type == IR_I32);
    return is_long ? "OFL_TO_LONG" : "OFL_TO_INT";
}

static const char *conversion_text(struct emitter *emitter, const struct ir_value *conversion) {
    const struct ir_value *operand = conversion->operands[0];
    const char *type = scalar_type_name(emitter, conversion->type);
    switch (conversion->opcode) {
    case IR_BITCAST:
        return bitcast_text(emitter, conversion);
    case IR_SEXT:
    case IR_SITOF:
        return arena_format(emitter->arena, "(%s)%s", type, as_signed(emitter, operand));
    case IR_FTOSI:
    case IR_FTOUI:
        return arena_format(emitter->arena, "(%s)%s(%s)", type, float_to_integer_macro(conversion),
                            operand_text(emitter, operand));
    default:
        if (conversion->type == IR_I1)
            return arena_format(emitter->arena, "%s & 1", operand_text(emitter, operand));
        return arena_format(emitter->arena, "(%s)%s", type, operand_text(emitter, operand));
    }
}

// The macro of prelude.cl for a select that takes the lesser or greater of the floats that it compares, or
// null.
static const char *extreme_macro(const struct ir_value *select) {
    const struct ir_value *test = select->operands[0];
    if (select->type != IR_F32 || test->opcode != IR_COMPARE ||
        (test->index != IR_FLT && test->index != IR_FGT))
        return NULL;
    bool is_swapped = test->operands[0] != select->operands[1];
    if (test->operands[is_swapped] != select->operands[1] ||
        test->operands[!is_swapped] != select->operands[2])
        return NULL;
    return (test->index == IR_FLT) != is_swapped ? "OFL_LESSER" : "OFL_GREATER";
}

static const char *select_text(struct emitter *emitter, const struct ir_value *select) {
    const struct compile_options *options = emitter->module->options;
    if (options->vector_lanes > 1 && options->is_loop && extreme_macro(select))
        return arena_format(emitter->arena, "%s(%s)", extreme_macro(select),
                            operand_list(emitter, select, 1));
    const char *texts[3];
    for (uint32_t i = 0; i < 3; i++) {
        const struct ir_value *operand = select->operands[i];
        texts[i] = i && operand->opcode == IR_UNDEFINED && select->type == IR_PTR
                       ? "0"
                       : operand_text(emitter, operand);
    }
    return arena_format(emitter->arena, "%s ? %s : %s", texts[0], texts[1], texts[2]);
}

static const char *intrinsic_text(struct emitter *emitter, const struct ir_value *intrinsic) {
    const char *native = native_math_text(emitter, intrinsic);
    if (native)
        return native;
    LIST_PUSH(emitter->arena, emitter->intrinsics, intrinsic->name);
    return arena_format(emitter->arena, "ofl_%s(%s)", intrinsic->name, operand_list(emitter, intrinsic, 0));
}

const char *expression_text(struct emitter *emitter, const struct ir_value *instruction) {
    switch (instruction->opcode) {
    case IR_FNEG:
        return arena_format(emitter->arena, "-%s", operand_text(emitter, instruction->operands[0]));
    case IR_COMPARE:
        return comparison_text(emitter, instruction);
    case IR_SELECT:
        return select_text(emitter, instruction);
    case IR_OFFSET: {
        const char *pointer = operand_text(emitter, instruction->operands[0]);
        return arena_format(emitter->arena, "%s + %s", pointer, as_signed(emitter, instruction->operands[1]));
    }
    case IR_INTRINSIC:
        return intrinsic_text(emitter, instruction);
    default:
        return instruction->opcode <= IR_FDIV ? binary_text(emitter, instruction)
                                              : conversion_text(emitter, instruction);
    }
}
