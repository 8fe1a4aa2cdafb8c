// The part of the verifier that looks at one instruction alone. It ignores lanes and spaces.
#include "plugin/compiler/ir/typing.h"

#include "plugin/compiler/ir/runtime.h"
#include "plugin/compiler/ir/signature.h"

#include <string.h>

// A shape has a letter for the result and then one for each operand. A final `*` allows any more operands.
//
//   v void   c condition   b i8   w i32   l i64   q i128   p pointer   = the result's type   ? anything
//   i integer   n integer but no condition   f float   x anything but void   m anything that memory can hold
struct rule {
    const char *shape;
    uint32_t block_count;
};

#define ANY_COUNT UINT32_MAX

static const struct rule rules[IR_OPCODE_COUNT] = {
    [IR_ADD] = {"n==", 0},
    [IR_SUB] = {"n==", 0},
    [IR_MUL] = {"n==", 0},
    [IR_SDIV] = {"n==", 0},
    [IR_UDIV] = {"n==", 0},
    [IR_SREM] = {"n==", 0},
    [IR_UREM] = {"n==", 0},
    [IR_AND] = {"i==", 0},
    [IR_OR] = {"i==", 0},
    [IR_XOR] = {"i==", 0},
    [IR_SHL] = {"n==", 0},
    [IR_LSHR] = {"n==", 0},
    [IR_ASHR] = {"n==", 0},
    [IR_FADD] = {"f==", 0},
    [IR_FSUB] = {"f==", 0},
    [IR_FMUL] = {"f==", 0},
    [IR_FDIV] = {"f==", 0},
    [IR_FNEG] = {"f=", 0},
    [IR_COMPARE] = {"cxx", 0},
    [IR_SELECT] = {"xc==", 0},
    [IR_OFFSET] = {"ppl", 0},
    [IR_TRUNC] = {"ii", 0},
    [IR_ZEXT] = {"ii", 0},
    [IR_SEXT] = {"ii", 0},
    [IR_FCONVERT] = {"ff", 0},
    [IR_SITOF] = {"fi", 0},
    [IR_UITOF] = {"fi", 0},
    [IR_FTOSI] = {"nf", 0},
    [IR_FTOUI] = {"nf", 0},
    [IR_BITCAST] = {"mm", 0},
    [IR_INTRINSIC] = {"x*", 0},
    [IR_LOAD] = {"mp", 0},
    [IR_STORE] = {"vpm", 0},
    [IR_COPY] = {"vppl", 0},
    [IR_FILL] = {"vpbl", 0},
    [IR_ATOMIC_UPDATE] = {"np=", 0},
    [IR_COMPARE_EXCHANGE] = {"mp==", 0},
    [IR_FENCE] = {"v", 0},
    [IR_ALLOCATE] = {"pl", 0},
    [IR_STACK_SAVE] = {"p", 0},
    [IR_STACK_RESTORE] = {"vp", 0},
    [IR_CALL] = {"?p*", 0},
    [IR_VARIADIC_AREA] = {"p", 0},
    [IR_ON_DEVICE] = {"w", 0},
    [IR_TAKE_EXCEPTION] = {"p", 0},
    [IR_SET_EXCEPTION] = {"vp", 0},
    [IR_PHI] = {"x*", ANY_COUNT},
    [IR_JUMP] = {"v", 1},
    [IR_BRANCH] = {"vc", 2},
    [IR_SWITCH] = {"vi", ANY_COUNT},
    [IR_CATCH] = {"v", 2},
    [IR_RETURN] = {"v*", 0},
    [IR_RESUME] = {"v", 0},
    [IR_UNREACHABLE] = {"v", 0},
    [IR_TRAP] = {"v", 0},
    [IR_UNSUPPORTED] = {"v", 0},
    [IR_INVOKE] = {"?*", 0},
    [IR_HOST_CALL] = {"?p*", 0},
    [IR_RUNTIME] = {"?*", 0},
    [IR_FAIL] = {"vl", 0},
};

enum ir_type ir_type_of_letter(char letter) {
    static const char letters[IR_TYPE_COUNT] = {
        [IR_VOID] = 'v', [IR_I1] = 'c',   [IR_I8] = 'b', [IR_I32] = 'w',
        [IR_I64] = 'l',  [IR_I128] = 'q', [IR_PTR] = 'p'};
    const char *found = memchr(letters, letter, sizeof letters);
    return found ? (enum ir_type)(found - letters) : IR_TYPE_COUNT;
}

static bool fits(char letter, enum ir_type type, enum ir_type result) {
    switch (letter) {
    case '=':
        return type == result;
    case '?':
        return true;
    case 'i':
        return ir_is_integer(type);
    case 'n':
        return ir_is_integer(type) && type != IR_I1;
    case 'f':
        return ir_is_float(type);
    case 'x':
        return type != IR_VOID;
    case 'm':
        return type != IR_VOID && type != IR_I1;
    default:
        return ir_type_of_letter(letter) == type;
    }
}

static const char *check_shape(const struct ir_value *value, const struct rule *rule) {
    uint32_t listed = (uint32_t)strcspn(rule->shape, "*") - 1;
    bool allows_more = rule->shape[listed + 1] == '*';
    if (value->operand_count < listed || (value->operand_count > listed && !allows_more))
        return "it has the wrong number of operands";
    if (rule->block_count != ANY_COUNT && value->block_count != rule->block_count)
        return "it has the wrong number of blocks";
    if (!fits(rule->shape[0], value->type, value->type))
        return "its result has the wrong type";
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const char *letter = i < listed ? &rule->shape[i + 1] : value->opcode == IR_PHI ? "=" : "x";
        if (!fits(*letter, value->operands[i]->type, value->type))
            return "an operand has the wrong type";
    }
    return NULL;
}

static const char *check_comparison(const struct ir_value *value) {
    enum ir_type type = value->operands[0]->type;
    if (type != value->operands[1]->type)
        return "it compares two types";
    if (value->index >= IR_PREDICATE_COUNT || (value->index >= IR_FEQ) != ir_is_float(type))
        return "its predicate does not suit its operands";
    return NULL;
}

static uint32_t bitcast_width(enum ir_type type) {
    return ir_type_bits(type == IR_F80 ? IR_I128 : type);
}

static const char *check_switch(const struct ir_value *value) {
    uint32_t bits = ir_type_bits(value->operands[0]->type);
    if (bits > 64)
        return "it switches on more than 64 bits";
    if (value->block_count == 0 || (value->block_count > 1 && !value->cases))
        return "it lacks a default or its cases";
    for (uint32_t i = 0; i + 1 < value->block_count; i++) {
        const struct ir_case *range = &value->cases[i];
        if (range->low > range->high || (bits < 64 && range->high >> bits != 0))
            return "a case is empty or outside the type";
    }
    return NULL;
}

static const char *check_return(const struct ir_function *function, const struct ir_value *value) {
    enum ir_type type = value->operand_count == 0 ? IR_VOID : value->operands[0]->type;
    return value->operand_count <= 1 && type == function->result ? NULL : "the function has another result";
}

static const char *check_signature(struct arena *arena, const struct ir_value *call) {
    struct ir_signature signature;
    if (!call->signature || !ir_parse_signature(arena, call->signature, &signature))
        return "its signature is missing or malformed";
    uint32_t first = signature.result.is_aggregate ? 2 : 1;
    if (call->type != (signature.result.is_aggregate ? IR_VOID : signature.result.type))
        return "its result differs from its signature";
    if (call->operand_count != first + signature.arguments.count)
        return "the number of its arguments differs from its signature";
    for (uint32_t i = 1; i < call->operand_count; i++) {
        if (call->operands[i]->type != (i < first ? IR_PTR : signature.arguments.items[i - first].type))
            return "an argument differs from its signature";
    }
    return NULL;
}

static const char *check_invoke(const struct ir_value *call) {
    if (!call->callee)
        return "it has no callee";
    const ir_value_list *parameters = &call->callee->parameters;
    if (call->type != call->callee->result || call->operand_count != parameters->count)
        return "its result or the number of its arguments differs from the callee's";
    for (uint32_t i = 0; i < call->operand_count; i++) {
        if (call->operands[i]->type != parameters->items[i]->type)
            return "an argument differs from the callee's parameter";
    }
    return NULL;
}

static const char *unless(bool condition, const char *problem) {
    return condition ? NULL : problem;
}

static const char *check_particulars(const struct ir_function *function, const struct ir_value *value) {
    enum ir_type first = value->operand_count == 0 ? IR_VOID : value->operands[0]->type;
    switch (value->opcode) {
    case IR_COMPARE:
        return check_comparison(value);
    case IR_TRUNC:
        return unless(ir_type_bits(value->type) < ir_type_bits(first), "it does not narrow");
    case IR_ZEXT:
    case IR_SEXT:
        return unless(ir_type_bits(value->type) > ir_type_bits(first), "it does not widen");
    case IR_BITCAST:
        return unless(bitcast_width(value->type) == bitcast_width(first), "it changes the size");
    case IR_INTRINSIC:
    case IR_TRAP:
    case IR_UNSUPPORTED:
        return unless(value->name != NULL, "it has no name");
    case IR_RUNTIME:
        if (value->index >= RUNTIME_OPERATION_COUNT)
            return "its operation is unknown";
        return check_shape(value, &(struct rule){runtime_rows[value->index].shape, 0});
    case IR_ATOMIC_UPDATE:
        return unless(value->index < IR_UPDATE_COUNT, "its update is unknown");
    case IR_PHI:
        return unless(value->block_count == value->operand_count, "its values and blocks do not pair up");
    case IR_SWITCH:
        return check_switch(value);
    case IR_CATCH:
        return unless(value->previous && ir_is_call(value->previous), "it does not follow a call");
    case IR_RETURN:
        return check_return(function, value);
    case IR_CALL:
    case IR_HOST_CALL:
        return check_signature(function->arena, value);
    case IR_INVOKE:
        return check_invoke(value);
    default:
        return NULL;
    }
}

const char *ir_check_types(const struct ir_function *function, const struct ir_value *value) {
    const struct rule *rule = &rules[value->opcode];
    if (!rule->shape)
        return "it cannot stand in a block";
    if ((value->alignment & (value->alignment - 1)) != 0)
        return "its alignment is not a power of two";
    const char *problem = check_shape(value, rule);
    return problem ? problem : check_particulars(function, value);
}
