#include "plugin/compiler/utilities/reduction.h"

struct reduction describe_reduction(uint32_t clause_word) {
    static const enum ir_type types[] = {IR_I8,  IR_I8,  IR_I16, IR_I16, IR_I32, IR_I32,
                                         IR_I64, IR_I64, IR_F32, IR_F64, IR_I8};
    enum offload_type type = OFFLOAD_CLAUSE_TYPE(clause_word);
    enum offload_operator operation = OFFLOAD_CLAUSE_OPERATOR(clause_word);
    bool is_bool = type >= OFFLOAD_BOOL;
    if (is_bool && (operation == OFFLOAD_ADD || operation == OFFLOAD_MAX))
        operation = OFFLOAD_OR;
    if (is_bool && (operation == OFFLOAD_MULTIPLY || operation == OFFLOAD_MIN))
        operation = OFFLOAD_AND;
    bool is_signed = type == OFFLOAD_I8 || type == OFFLOAD_I16 || type == OFFLOAD_I32 || type == OFFLOAD_I64;
    return (struct reduction){operation, is_bool ? IR_I8 : types[type], is_signed, is_bool};
}

const char *reduction_operator_name(struct reduction reduction) {
    static const char *const names[] = {"add", "mul", "and", "or", "xor", "min", "max"};
    return names[reduction.operation];
}

const char *reduction_type_name(struct reduction reduction) {
    static const char *const unsigned_names[] = {
        [IR_I8] = "u8", [IR_I16] = "u16", [IR_I32] = "u32", [IR_I64] = "u64"};
    bool is_unsigned = !reduction.is_signed && ir_is_integer(reduction.type);
    return is_unsigned ? unsigned_names[reduction.type] : ir_type_name(reduction.type);
}

static uint64_t float_identity(struct reduction reduction) {
    bool is_double = reduction.type == IR_F64;
    uint64_t sign = is_double ? UINT64_C(1) << 63 : UINT64_C(1) << 31;
    uint64_t one = is_double ? UINT64_C(0x3ff) << 52 : UINT64_C(0x7f) << 23;
    uint64_t infinity = is_double ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    switch (reduction.operation) {
    case OFFLOAD_MULTIPLY:
        return one;
    case OFFLOAD_MIN:
        return infinity;
    case OFFLOAD_MAX:
        return sign | infinity;
    default:
        return sign; // -0, since 0 + -0 would lose the sign
    }
}

static uint64_t integer_identity(struct reduction reduction) {
    uint64_t sign = reduction.is_signed ? UINT64_C(1) << (ir_type_bits(reduction.type) - 1) : 0;
    switch (reduction.operation) {
    case OFFLOAD_MULTIPLY:
        return 1;
    case OFFLOAD_AND:
        return reduction.is_bool ? 1 : UINT64_MAX;
    case OFFLOAD_MIN:
        return ~sign;
    case OFFLOAD_MAX:
        return sign;
    default:
        return 0;
    }
}

struct ir_value *reduction_identity(struct ir_function *function, struct reduction reduction) {
    uint64_t bits = ir_is_float(reduction.type) ? float_identity(reduction) : integer_identity(reduction);
    return ir_constant(function, reduction.type, bits);
}

struct ir_value *emit_reduction_step(const struct ir_builder *at, struct reduction reduction,
                                     struct ir_value *left, struct ir_value *right) {
    static const enum ir_opcode opcodes[] = {IR_ADD, IR_MUL, IR_AND, IR_OR, IR_XOR};
    bool is_float = ir_is_float(reduction.type);
    enum ir_predicate less = reduction.is_signed ? IR_SLT : IR_ULT;
    if (is_float)
        less = IR_FLT;
    if (reduction.operation == OFFLOAD_MIN)
        return ir_select(at, ir_compare(at, less, right, left), right, left);
    if (reduction.operation == OFFLOAD_MAX)
        return ir_select(at, ir_compare(at, less, left, right), right, left);
    if (is_float)
        return ir_binary(at, reduction.operation == OFFLOAD_ADD ? IR_FADD : IR_FMUL, left, right);
    return ir_binary(at, opcodes[reduction.operation], left, right);
}

struct ir_value *invoke_entry(const struct ir_builder *at, struct ir_function *entry,
                              struct ir_value *const *arguments) {
    struct ir_value *fitted[ENTRY_ARGUMENTS];
    uint32_t count = entry->parameters.count < ENTRY_ARGUMENTS ? entry->parameters.count : ENTRY_ARGUMENTS;
    for (uint32_t i = 0; i < count; i++)
        fitted[i] = ir_reinterpret(at, arguments[i], entry->parameters.items[i]->type);
    return ir_invoke(at, entry, count, fitted);
}
