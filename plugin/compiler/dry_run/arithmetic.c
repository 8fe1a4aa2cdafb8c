#include "plugin/compiler/dry_run/arithmetic.h"

#include <math.h>
#include <string.h>

static dry_value truncated(dry_value value, enum ir_type type) {
    uint32_t bits = ir_type_bits(type);
    return bits < 128 ? value & (((dry_value)1 << bits) - 1) : value;
}

static __int128 as_signed(dry_value value, enum ir_type type) {
    uint32_t shift = 128 - ir_type_bits(type);
    return (__int128)(value << shift) >> shift;
}

union number {
    dry_value bits;
    float single;
    double wide;
    long double extended;
};

static long double as_float(dry_value bits, enum ir_type type) {
    union number number = {bits};
    return type == IR_F32 ? number.single : type == IR_F64 ? number.wide : number.extended;
}

static dry_value from_float(long double value, enum ir_type type) {
    union number number = {0};
    if (type == IR_F32)
        number.single = (float)value;
    else if (type == IR_F64)
        number.wide = (double)value;
    else
        number.extended = value;
    return number.bits;
}

static dry_value divide(enum ir_opcode opcode, enum ir_type type, dry_value a, dry_value b) {
    if (!b)
        return 0;
    if (opcode == IR_UDIV || opcode == IR_UREM)
        return opcode == IR_UDIV ? a / b : a % b;
    __int128 divisor = as_signed(b, type);
    if (divisor == -1)
        return opcode == IR_SDIV ? -a : 0;
    return opcode == IR_SDIV ? as_signed(a, type) / divisor : as_signed(a, type) % divisor;
}

static bool compare(enum ir_predicate predicate, enum ir_type type, dry_value a, dry_value b) {
    enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
    static const uint8_t holds_for[IR_PREDICATE_COUNT] = {
        [IR_EQ] = EQUAL,
        [IR_NE] = LESS | GREATER,
        [IR_UNORDERED] = UNORDERED,
        [IR_FEQ] = EQUAL,
        [IR_FNE] = LESS | GREATER | UNORDERED,
        [IR_SLT] = LESS,
        [IR_SLE] = LESS | EQUAL,
        [IR_SGT] = GREATER,
        [IR_SGE] = GREATER | EQUAL,
        [IR_ULT] = LESS,
        [IR_ULE] = LESS | EQUAL,
        [IR_UGT] = GREATER,
        [IR_UGE] = GREATER | EQUAL,
        [IR_FLT] = LESS,
        [IR_FLE] = LESS | EQUAL,
        [IR_FGT] = GREATER,
        [IR_FGE] = GREATER | EQUAL,
    };
    if (predicate >= IR_FEQ) {
        long double x = as_float(a, type);
        long double y = as_float(b, type);
        return holds_for[predicate] & (x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED);
    }
    bool is_less = predicate <= IR_SGE ? as_signed(a, type) < as_signed(b, type) : a < b;
    return holds_for[predicate] & (a == b ? EQUAL : is_less ? LESS : GREATER);
}

// An intrinsic's name is its operation, an underscore and a type.
static bool is_operation(const struct ir_value *intrinsic, const char *operation) {
    size_t length = strlen(operation);
    return strncmp(intrinsic->name, operation, length) == 0 && intrinsic->name[length] == '_';
}

static dry_value compute_on_floats(const struct ir_value *intrinsic, const dry_value *operands) {
#define ONE(name) {#name, name, NULL},
#define TWO(name) {#name, NULL, name},
    // clang-format off
    static const struct {
        const char *name;
        double (*of_one)(double);
        double (*of_two)(double, double);
    } functions[] = {
        ONE(sqrt) ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(round) ONE(rint) ONE(sin) ONE(cos) ONE(tan)
        ONE(asin) ONE(acos) ONE(atan) ONE(tanh) ONE(exp) ONE(exp2) ONE(log) ONE(log2) ONE(log10) ONE(cbrt)
        TWO(fmin) TWO(fmax) TWO(copysign) TWO(atan2) TWO(pow) TWO(hypot) TWO(fmod) TWO(remainder)
    };
    // clang-format on
    enum ir_type type = intrinsic->operands[0]->type;
    double x = (double)as_float(operands[0], type);
    double y = (double)as_float(operands[1], type);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (is_operation(intrinsic, functions[i].name))
            return from_float(functions[i].of_one ? functions[i].of_one(x) : functions[i].of_two(x, y), type);
    if (is_operation(intrinsic, "fma"))
        return from_float(as_float(operands[2], type) + x * y, type);
    if (is_operation(intrinsic, "ldexp"))
        return from_float(ldexp(x, (int)operands[1]), type);
    return is_operation(intrinsic, "lrint") || is_operation(intrinsic, "lround") ? (dry_value)llrint(x) : 0;
}

static dry_value compute_on_bits(const struct ir_value *intrinsic, dry_value operand) {
    enum ir_type type = intrinsic->operands[0]->type;
    uint32_t bits = ir_type_bits(type);
    uint64_t x = (uint64_t)operand;
    if (!x || bits > 64)
        return 0;
    if (is_operation(intrinsic, "abs"))
        return as_signed(x, type) < 0 ? -x : x;
    if (is_operation(intrinsic, "bswap"))
        return __builtin_bswap64(x) >> (64 - bits);
    if (is_operation(intrinsic, "clz"))
        return (uint32_t)__builtin_clzll(x) - (64 - bits);
    if (is_operation(intrinsic, "ctz") || is_operation(intrinsic, "ffs"))
        return (uint32_t)__builtin_ctzll(x) + is_operation(intrinsic, "ffs");
    return is_operation(intrinsic, "popcount") || is_operation(intrinsic, "ones") ? __builtin_popcountll(x)
                                                                                  : 0;
}

static dry_value compute(const struct ir_value *instruction, const dry_value *operands) {
    enum ir_type type = instruction->type;
    enum ir_type from = instruction->operands[0]->type;
    dry_value a = operands[0];
    dry_value b = operands[1];
    uint32_t count = (uint32_t)b % (type == IR_I128 ? 128 : type == IR_I64 ? 64 : 32);
    // clang-format off
    switch (instruction->opcode) {
    case IR_ADD: case IR_OFFSET: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_SDIV: case IR_UDIV: case IR_SREM: case IR_UREM: return divide(instruction->opcode, type, a, b);
    case IR_AND: return a & b;
    case IR_OR: return a | b;
    case IR_XOR: return a ^ b;
    case IR_SHL: return a << count;
    case IR_LSHR: return a >> count;
    case IR_ASHR: return as_signed(a, type) >> count;
    case IR_FADD: return from_float(as_float(a, type) + as_float(b, type), type);
    case IR_FSUB: return from_float(as_float(a, type) - as_float(b, type), type);
    case IR_FMUL: return from_float(as_float(a, type) * as_float(b, type), type);
    case IR_FDIV: return from_float(as_float(a, type) / as_float(b, type), type);
    case IR_FNEG: return from_float(-as_float(a, type), type);
    case IR_COMPARE: return compare(instruction->index, from, a, b);
    case IR_SELECT: return a ? b : operands[2];
    case IR_SEXT: return as_signed(a, from);
    case IR_FCONVERT: return from_float(as_float(a, from), type);
    case IR_SITOF: return from_float((long double)as_signed(a, from), type);
    case IR_UITOF: return from_float((long double)a, type);
    case IR_FTOSI: case IR_FTOUI: return fabsl(as_float(a, from)) < 0x1p126L ? (__int128)as_float(a, from) : 0;
    case IR_INTRINSIC:
        return ir_is_float(from) ? compute_on_floats(instruction, operands) : compute_on_bits(instruction, a);
    default: return a;
    }
    // clang-format on
}

dry_value dry_compute(const struct ir_value *instruction, const dry_value operands[MOST_DRY_OPERANDS]) {
    return instruction->operand_count ? truncated(compute(instruction, operands), instruction->type) : 0;
}

dry_value dry_update(enum ir_update update, dry_value old, dry_value operand) {
    const dry_value results[IR_UPDATE_COUNT] = {operand,       old + operand, old - operand,   old & operand,
                                                old | operand, old ^ operand, ~(old & operand)};
    return results[update];
}
