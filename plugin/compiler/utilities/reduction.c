#include "plugin/compiler/utilities/reduction.h"

struct reduction describe_reduction(uint32_t clause_word) {
    static const enum ir_type types[] = {IR_I8,  IR_I8,  IR_I16, IR_I16, IR_I32, IR_I32,
                                         IR_I64, IR_I64, IR_F32, IR_F64, IR_I8};
    enum offload_type type = OFFLOAD_CLAUSE_TYPE(clause_word);
    enum offload_operator operation = OFFLOAD_CLAUSE_OPERATOR(clause_word);
    bool is_bool = type >= OFFLOAD_BOOL;
    bool is_logical = operation >= OFFLOAD_LOGICAL_AND;
    if (is_logical)
        operation = operation == OFFLOAD_LOGICAL_AND ? OFFLOAD_AND : OFFLOAD_OR;
    if (is_bool && (operation == OFFLOAD_ADD || operation == OFFLOAD_MAX))
        operation = OFFLOAD_OR;
    if (is_bool && (operation == OFFLOAD_MULTIPLY || operation == OFFLOAD_MIN))
        operation = OFFLOAD_AND;
    bool is_signed = type == OFFLOAD_I8 || type == OFFLOAD_I16 || type == OFFLOAD_I32 || type == OFFLOAD_I64;
    return (struct reduction){operation,  is_bool ? IR_I8 : types[type],
                              is_signed,  is_bool,
                              is_logical, (clause_word & OFFLOAD_STARTS_AS_NAN) != 0};
}

const char *reduction_operator_name(struct reduction reduction) {
    static const char *const names[] = {"add", "mul", "and", "or", "xor", "min", "max"};
    if (reduction.starts_as_nan)
        return reduction.operation == OFFLOAD_MIN ? "min_number" : "max_number";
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
    if (reduction.starts_as_nan)
        return infinity | infinity >> 1;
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

bool starts_from_variable(struct reduction reduction) {
    return ir_is_float(reduction.type) && reduction.operation >= OFFLOAD_MIN;
}

static struct ir_value *is_nan(const struct ir_builder *at, struct ir_value *value) {
    return ir_compare(at, IR_UNORDERED, value, value);
}

static struct ir_value *choose_extreme(const struct ir_builder *at, struct reduction reduction,
                                       struct ir_value *start, struct ir_value *left,
                                       struct ir_value *right) {
    enum ir_predicate less = reduction.is_signed ? IR_SLT : IR_ULT;
    if (ir_is_float(reduction.type))
        less = IR_FLT;
    struct ir_value *takes_right = reduction.operation == OFFLOAD_MIN ? ir_compare(at, less, right, left)
                                                                      : ir_compare(at, less, left, right);
    if (ir_is_float(reduction.type))
        takes_right =
            ir_binary(at, IR_OR, takes_right, is_nan(at, ir_select(at, is_nan(at, start), left, right)));
    return ir_select(at, takes_right, right, left);
}

struct ir_value *emit_reduction_step(const struct ir_builder *at, struct reduction reduction,
                                     struct ir_value *start, struct ir_value *left, struct ir_value *right) {
    static const enum ir_opcode opcodes[] = {IR_ADD, IR_MUL, IR_AND, IR_OR, IR_XOR};
    bool is_float = ir_is_float(reduction.type);
    if (reduction.operation >= OFFLOAD_MIN)
        return choose_extreme(at, reduction, start, left, right);
    if (is_float)
        return ir_binary(at, reduction.operation == OFFLOAD_ADD ? IR_FADD : IR_FMUL, left, right);
    return ir_binary(at, opcodes[reduction.operation], left, right);
}

struct ir_value *emit_reduction_finish(const struct ir_builder *at, struct reduction reduction,
                                       struct ir_value *before, struct ir_value *total) {
    if (starts_from_variable(reduction))
        return total;
    if (!reduction.is_logical || reduction.is_bool)
        return emit_reduction_step(at, reduction, NULL, before, total);
    struct ir_value *zero = ir_constant(at->block->function, reduction.type, 0);
    struct ir_value *truth =
        ir_binary(at, reduction.operation == OFFLOAD_AND ? IR_AND : IR_OR,
                  ir_compare(at, IR_NE, before, zero), ir_compare(at, IR_NE, total, zero));
    return ir_select(at, ir_compare(at, IR_EQ, total, reduction_identity(at->block->function, reduction)),
                     before, ir_unary(at, IR_ZEXT, reduction.type, truth));
}

struct ir_value *object_argument(const struct module *module, const struct ir_builder *at, uint32_t reduction,
                                 enum object_word word) {
    uint32_t position = module->request->parameter_bytes / sizeof(uint64_t) + word;
    for (uint32_t i = reduction; i < module->request->reduction_count; i++)
        position -= module->request->reductions[i] & OFFLOAD_IS_OBJECT ? 2 : 0;
    struct ir_value *index = ir_constant(at->block->function, IR_I32, position);
    return ir_runtime(at, RUNTIME_ARGUMENT, &index);
}

struct ir_value *invoke_entry(const struct ir_builder *at, struct ir_function *entry,
                              struct ir_value *const *arguments) {
    struct ir_value *fitted[ENTRY_ARGUMENTS];
    uint32_t count = entry->parameters.count < ENTRY_ARGUMENTS ? entry->parameters.count : ENTRY_ARGUMENTS;
    for (uint32_t i = 0; i < count; i++)
        fitted[i] = ir_reinterpret(at, arguments[i], entry->parameters.items[i]->type);
    return ir_invoke(at, entry, count, fitted);
}
