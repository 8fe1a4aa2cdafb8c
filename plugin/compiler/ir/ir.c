// What each type and opcode is, and which instructions a function has.
#include "plugin/compiler/ir/ir.h"

#include "plugin/compiler/ir/runtime.h"

static const struct {
    const char *name;
    uint32_t size;
    uint32_t bits;
} types[IR_TYPE_COUNT] = {
    [IR_VOID] = {"void", 0, 0},    [IR_I1] = {"i1", 1, 1},    [IR_I8] = {"i8", 1, 8},
    [IR_I16] = {"i16", 2, 16},     [IR_I32] = {"i32", 4, 32}, [IR_I64] = {"i64", 8, 64},
    [IR_I128] = {"i128", 16, 128}, [IR_F32] = {"f32", 4, 32}, [IR_F64] = {"f64", 8, 64},
    [IR_F80] = {"f80", 10, 80},    [IR_PTR] = {"ptr", 8, 64},
};

uint32_t ir_type_size(enum ir_type type) {
    return types[type].size;
}

uint32_t ir_type_bits(enum ir_type type) {
    return types[type].bits;
}

const char *ir_type_name(enum ir_type type) {
    return types[type].name;
}

enum ir_type ir_integer_type(uint64_t bytes) {
    for (enum ir_type type = IR_I8; type <= IR_I128; type++)
        if (types[type].size == bytes)
            return type;
    return IR_VOID;
}

bool ir_is_integer(enum ir_type type) {
    return type >= IR_I1 && type <= IR_I128;
}

bool ir_is_float(enum ir_type type) {
    return type >= IR_F32 && type <= IR_F80;
}

const char *ir_opcode_name(enum ir_opcode opcode) {
    static const char *const names[IR_OPCODE_COUNT] = {
        [IR_CONSTANT] = "constant",
        [IR_UNDEFINED] = "undefined",
        [IR_PARAMETER] = "parameter",
        [IR_SYMBOL] = "symbol",
        [IR_SLOT] = "slot",
        [IR_ADD] = "add",
        [IR_SUB] = "sub",
        [IR_MUL] = "mul",
        [IR_SDIV] = "sdiv",
        [IR_UDIV] = "udiv",
        [IR_SREM] = "srem",
        [IR_UREM] = "urem",
        [IR_AND] = "and",
        [IR_OR] = "or",
        [IR_XOR] = "xor",
        [IR_SHL] = "shl",
        [IR_LSHR] = "lshr",
        [IR_ASHR] = "ashr",
        [IR_FADD] = "fadd",
        [IR_FSUB] = "fsub",
        [IR_FMUL] = "fmul",
        [IR_FDIV] = "fdiv",
        [IR_FNEG] = "fneg",
        [IR_COMPARE] = "compare",
        [IR_SELECT] = "select",
        [IR_OFFSET] = "offset",
        [IR_TRUNC] = "trunc",
        [IR_ZEXT] = "zext",
        [IR_SEXT] = "sext",
        [IR_FCONVERT] = "fconvert",
        [IR_SITOF] = "sitof",
        [IR_UITOF] = "uitof",
        [IR_FTOSI] = "ftosi",
        [IR_FTOUI] = "ftoui",
        [IR_BITCAST] = "bitcast",
        [IR_INTRINSIC] = "intrinsic",
        [IR_LOAD] = "load",
        [IR_STORE] = "store",
        [IR_COPY] = "copy",
        [IR_FILL] = "fill",
        [IR_ATOMIC_UPDATE] = "atomic_update",
        [IR_COMPARE_EXCHANGE] = "compare_exchange",
        [IR_FENCE] = "fence",
        [IR_ALLOCATE] = "allocate",
        [IR_STACK_SAVE] = "stack_save",
        [IR_STACK_RESTORE] = "stack_restore",
        [IR_CALL] = "call",
        [IR_VARIADIC_AREA] = "variadic_area",
        [IR_ON_DEVICE] = "on_device",
        [IR_TAKE_EXCEPTION] = "take_exception",
        [IR_SET_EXCEPTION] = "set_exception",
        [IR_PHI] = "phi",
        [IR_JUMP] = "jump",
        [IR_BRANCH] = "branch",
        [IR_SWITCH] = "switch",
        [IR_CATCH] = "catch",
        [IR_RETURN] = "return",
        [IR_RESUME] = "resume",
        [IR_UNREACHABLE] = "unreachable",
        [IR_TRAP] = "trap",
        [IR_UNSUPPORTED] = "unsupported",
        [IR_RELOCATION] = "relocation",
        [IR_INVOKE] = "invoke",
        [IR_HOST_CALL] = "host_call",
        [IR_RUNTIME] = "runtime",
        [IR_FAIL] = "fail",
    };
    return names[opcode];
}

bool ir_is_leaf(const struct ir_value *value) {
    return value->opcode <= IR_SLOT || value->opcode == IR_RELOCATION;
}

bool ir_is_terminator(const struct ir_value *value) {
    return (value->opcode >= IR_JUMP && value->opcode <= IR_UNSUPPORTED) || value->opcode == IR_FAIL;
}

bool ir_is_call(const struct ir_value *value) {
    return value->opcode == IR_CALL || value->opcode == IR_INVOKE || value->opcode == IR_HOST_CALL;
}

bool ir_is_pure(const struct ir_value *value) {
    if (value->opcode == IR_RUNTIME)
        return runtime_rows[value->index].effect == RUNTIME_IS_PURE;
    return value->opcode >= IR_ADD && value->opcode <= IR_INTRINSIC;
}

bool ir_has_effect(const struct ir_value *value) {
    switch (value->opcode) {
    case IR_LOAD:
        return value->flags & (IR_VOLATILE | IR_ATOMIC);
    case IR_PHI:
    case IR_ALLOCATE:
    case IR_STACK_SAVE:
    case IR_VARIADIC_AREA:
    case IR_ON_DEVICE:
        return false;
    default:
        return !ir_is_leaf(value) && !ir_is_pure(value);
    }
}

int64_t ir_signed_value(const struct ir_value *constant) {
    uint32_t bits = ir_type_bits(constant->type);
    uint32_t unused = bits < 64 ? 64 - bits : 0;
    return (int64_t)(constant->bits[0] << unused) >> unused;
}

ir_value_list ir_collect(struct ir_function *function, enum ir_opcode opcode) {
    ir_value_list found = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == opcode)
            LIST_PUSH(function->arena, found, value);
    return found;
}

uint32_t ir_count_instructions(const struct ir_function *function) {
    uint32_t count = 0;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        count++;
    return count;
}
