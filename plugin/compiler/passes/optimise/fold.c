// Constant folding and identities for integers and pointers. Floating point is left as the user wrote it.
#include "plugin/compiler/passes/optimise/fold.h"

#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/ir/builder.h"

static bool is_constant(const struct ir_value *value) {
    return value->opcode == IR_CONSTANT && ir_type_bits(value->type) <= 64;
}

static bool is_number(const struct ir_value *value, int64_t number) {
    return is_constant(value) && ir_signed_value(value) == number;
}

static struct ir_value *constant_like(const struct ir_value *instruction, uint64_t bits) {
    return ir_constant(instruction->block->function, instruction->type, bits);
}

static struct ir_value *rewrite(struct ir_value *instruction, enum ir_opcode opcode, struct ir_value *left,
                                struct ir_value *right) {
    instruction->opcode = opcode;
    instruction->flags = 0;
    instruction->operands[0] = left;
    instruction->operand_count = right ? 2 : 1;
    if (right)
        instruction->operands[1] = right;
    return instruction;
}

static struct ir_value *evaluate(const struct ir_value *instruction) {
    uint64_t a = instruction->operands[0]->bits[0];
    uint64_t b = instruction->operands[1]->bits[0];
    int64_t signed_a = ir_signed_value(instruction->operands[0]);
    int64_t signed_b = ir_signed_value(instruction->operands[1]);
    uint64_t count = b & (ir_type_bits(instruction->type) == 64 ? 63 : 31);
    bool divides = signed_b != 0 && signed_b != -1;
    switch (instruction->opcode) {
    case IR_ADD:
    case IR_OFFSET:
        return constant_like(instruction, a + b);
    case IR_SUB:
        return constant_like(instruction, a - b);
    case IR_MUL:
        return constant_like(instruction, a * b);
    case IR_SDIV:
        return divides ? constant_like(instruction, (uint64_t)(signed_a / signed_b)) : NULL;
    case IR_SREM:
        return divides ? constant_like(instruction, (uint64_t)(signed_a % signed_b)) : NULL;
    case IR_UDIV:
        return b ? constant_like(instruction, a / b) : NULL;
    case IR_UREM:
        return b ? constant_like(instruction, a % b) : NULL;
    case IR_AND:
        return constant_like(instruction, a & b);
    case IR_OR:
        return constant_like(instruction, a | b);
    case IR_XOR:
        return constant_like(instruction, a ^ b);
    case IR_SHL:
        return constant_like(instruction, a << count);
    case IR_LSHR:
        return constant_like(instruction, a >> count);
    case IR_ASHR:
        return constant_like(instruction, (uint64_t)(signed_a >> count));
    default:
        return NULL;
    }
}

// Matches `zext low | zext high << bits of low`, which is how a promoted slot joins two pieces.
static bool is_pair(const struct ir_value *value, struct ir_value **low, struct ir_value **high) {
    if (value->opcode != IR_OR || value->operands[0]->opcode != IR_ZEXT ||
        value->operands[1]->opcode != IR_SHL)
        return false;
    const struct ir_value *shift = value->operands[1];
    *low = value->operands[0]->operands[0];
    *high = shift->operands[0];
    return (*high)->opcode == IR_ZEXT && is_number(shift->operands[1], ir_type_bits((*low)->type)) &&
           ir_type_bits((*low)->type) + ir_type_bits((*high)->operands[0]->type) <= ir_type_bits(value->type);
}

static struct ir_value *fold_with_constant(struct ir_value *instruction) {
    enum ir_opcode opcode = instruction->opcode;
    struct ir_value *left = instruction->operands[0];
    struct ir_value *right = instruction->operands[1];
    bool is_division = opcode >= IR_SDIV && opcode <= IR_UREM;
    if (is_number(right, 0) && !is_division)
        return opcode == IR_MUL || opcode == IR_AND ? right : left;
    if (is_number(right, 1) && (opcode == IR_MUL || opcode == IR_SDIV || opcode == IR_UDIV))
        return left;
    if (is_number(right, -1) && (opcode == IR_AND || opcode == IR_OR))
        return opcode == IR_AND ? left : right;
    if (opcode == left->opcode && (opcode == IR_OFFSET || opcode == IR_ADD || opcode == IR_XOR) &&
        is_constant(left->operands[1])) {
        uint64_t inner = left->operands[1]->bits[0];
        uint64_t both = opcode == IR_XOR ? inner ^ right->bits[0] : inner + right->bits[0];
        return rewrite(instruction, opcode, left->operands[0],
                       ir_constant(instruction->block->function, right->type, both));
    }
    struct ir_value *low = NULL;
    struct ir_value *high = NULL;
    if (opcode == IR_LSHR && is_pair(left, &low, &high) && right->bits[0] == ir_type_bits(low->type))
        return high;
    return NULL;
}

static struct ir_value *fold_binary(struct ir_value *instruction) {
    enum ir_opcode opcode = instruction->opcode;
    struct ir_value *left = instruction->operands[0];
    struct ir_value *right = instruction->operands[1];
    if (is_constant(left) && is_constant(right))
        return evaluate(instruction);
    bool commutes =
        opcode == IR_ADD || opcode == IR_MUL || opcode == IR_AND || opcode == IR_OR || opcode == IR_XOR;
    if (commutes && is_constant(left)) {
        instruction->operands[0] = right;
        instruction->operands[1] = left;
        return instruction;
    }
    if (left == right && (opcode == IR_SUB || opcode == IR_XOR))
        return constant_like(instruction, 0);
    if (left == right && (opcode == IR_AND || opcode == IR_OR))
        return left;
    return is_constant(right) ? fold_with_constant(instruction) : NULL;
}

static bool holds(enum ir_predicate predicate, int64_t a, int64_t b) {
    bool is_less = predicate >= IR_ULT ? (uint64_t)a < (uint64_t)b : a < b;
    switch (predicate) {
    case IR_EQ:
        return a == b;
    case IR_NE:
        return a != b;
    case IR_SLT:
    case IR_ULT:
        return is_less;
    case IR_SLE:
    case IR_ULE:
        return is_less || a == b;
    case IR_SGT:
    case IR_UGT:
        return !is_less && a != b;
    default:
        return !is_less;
    }
}

static struct ir_value *fold_equality(struct ir_value *compare) {
    struct ir_function *function = compare->block->function;
    struct ir_value *left = compare->operands[0];
    struct ir_value *right = compare->operands[1];
    bool wants_equal = compare->index == IR_EQ;
    int64_t left_offset = 0;
    int64_t right_offset = 0;
    struct ir_value *base = strip_offsets(left, &left_offset);
    if (base == strip_offsets(right, &right_offset))
        return constant_like(compare, (left_offset == right_offset) == wants_equal);
    if (!is_constant(right))
        return NULL;
    if (base->opcode == IR_SLOT && is_number(right, 0))
        return constant_like(compare, !wants_equal);
    if (left->type == IR_I1)
        return right->bits[0] == wants_equal ? left
                                             : rewrite(compare, IR_XOR, left, constant_like(compare, 1));
    if (left->opcode != IR_ZEXT)
        return NULL;
    struct ir_value *narrow = ir_constant(function, left->operands[0]->type, right->bits[0]);
    if (narrow->bits[0] != right->bits[0])
        return constant_like(compare, !wants_equal);
    return rewrite(compare, IR_COMPARE, left->operands[0], narrow);
}

static struct ir_value *fold_compare(struct ir_value *compare) {
    struct ir_value *left = compare->operands[0];
    struct ir_value *right = compare->operands[1];
    if (compare->index >= IR_FEQ)
        return NULL;
    if (is_constant(left) && is_constant(right))
        return constant_like(compare, holds(compare->index, ir_signed_value(left), ir_signed_value(right)));
    if (left == right)
        return constant_like(compare, holds(compare->index, 0, 0));
    return compare->index <= IR_NE ? fold_equality(compare) : NULL;
}

static struct ir_value *fold_conversion(struct ir_value *conversion) {
    enum ir_opcode opcode = conversion->opcode;
    struct ir_value *operand = conversion->operands[0];
    if (operand->type == conversion->type)
        return operand;
    if (operand->opcode == IR_UNDEFINED && (opcode == IR_BITCAST || opcode == IR_TRUNC))
        return ir_undefined(conversion->block->function, conversion->type);
    if (operand->opcode == IR_CONSTANT) {
        int64_t extended = ir_signed_value(operand);
        return ir_wide_constant(conversion->block->function, conversion->type,
                                opcode == IR_SEXT ? (uint64_t)extended : operand->bits[0],
                                opcode == IR_SEXT ? (uint64_t)(extended >> 63) : operand->bits[1]);
    }
    bool is_extended = operand->opcode == IR_ZEXT || operand->opcode == IR_SEXT;
    if (opcode == IR_TRUNC && is_extended) {
        struct ir_value *original = operand->operands[0];
        return rewrite(conversion, original->type < conversion->type ? operand->opcode : IR_TRUNC, original,
                       NULL);
    }
    // A long double has fewer bits than the integer that it was cast from.
    if (operand->type == IR_F80)
        return NULL;
    if (opcode == operand->opcode || (opcode == IR_SEXT && operand->opcode == IR_ZEXT))
        return rewrite(conversion, operand->opcode, operand->operands[0], NULL);
    struct ir_value *low = NULL;
    struct ir_value *high = NULL;
    if (opcode == IR_TRUNC && is_pair(operand, &low, &high) && conversion->type <= low->type)
        return rewrite(conversion, IR_TRUNC, low, NULL);
    return NULL;
}

static struct ir_value *fold_phi(const struct ir_value *phi) {
    struct ir_value *only = NULL;
    bool has_undefined = false;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        struct ir_value *operand = phi->operands[i];
        if (operand->opcode == IR_UNDEFINED)
            has_undefined = true;
        else if (operand != phi && only && operand != only)
            return NULL;
        else if (operand != phi)
            only = operand;
    }
    if (!only)
        return phi->lanes > 1 ? NULL : ir_undefined(phi->block->function, phi->type);
    // An instruction need not dominate the edges on which the phi is undefined.
    return has_undefined && !ir_is_leaf(only) ? NULL : only;
}

static bool is_scalar(const struct ir_value *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i]->lanes > 1)
            return false;
    return instruction->lanes <= 1;
}

struct ir_value *fold(struct ir_value *instruction) {
    enum ir_opcode opcode = instruction->opcode;
    if (opcode == IR_PHI) {
        struct ir_value *only = fold_phi(instruction);
        return only && (only->lanes > 1) == (instruction->lanes > 1) ? only : NULL;
    }
    if (!is_scalar(instruction))
        return NULL;
    if ((opcode >= IR_ADD && opcode <= IR_ASHR) || opcode == IR_OFFSET)
        return fold_binary(instruction);
    if (opcode == IR_COMPARE)
        return fold_compare(instruction);
    if ((opcode >= IR_TRUNC && opcode <= IR_SEXT) || opcode == IR_BITCAST)
        return fold_conversion(instruction);
    if (opcode == IR_SELECT && is_constant(instruction->operands[0]))
        return instruction->operands[instruction->operands[0]->bits[0] ? 1 : 2];
    if (opcode == IR_SELECT && instruction->operands[1] == instruction->operands[2])
        return instruction->operands[1];
    return NULL;
}
