// Makes floating-point arithmetic follow the launching thread's mode, as x86's would.
//
//   %r = fadd %a, %b   =>   %r = flush(fadd flush(%a), flush(%b))             for denormals
//                           fail if %r is not finite but %a and %b are        for traps
//
// Native code has the processor flush denormals instead. Traps are always tests, since later passes and the
// driver compute values that the source does not. -ffast-math promises no bits, and a program that is linked
// with it flushes denormals, so its functions stay as they are. Needs math calls to be intrinsics.
#include "plugin/compiler/passes/passes.h"

#include <string.h>

enum { DEFAULT_CONTROL_WORD = 0x1f80, FLUSHING = FLOAT_DENORMALS_ARE_ZERO | FLOAT_FLUSHES_TO_ZERO };

static bool is_intrinsic_among(const struct ir_value *value, const char *names) {
    if (value->opcode != IR_INTRINSIC)
        return false;
    const char *end = strrchr(value->name, '_');
    int length = end ? (int)(end - value->name) : 0;
    return strstr(names, arena_format(value->block->function->arena, " %.*s ", length, value->name));
}

// The others only move bits.
static bool computes(const struct ir_value *value) {
    if (value->opcode == IR_INTRINSIC)
        return !is_intrinsic_among(value, " fabs copysign nextafter ");
    return (value->opcode >= IR_FADD && value->opcode <= IR_FDIV) || value->opcode == IR_FCONVERT;
}

static bool can_flush(const struct ir_value *value) {
    return value->type == IR_F32 || value->type == IR_F64;
}

static struct ir_value *bits_of(const struct ir_builder *at, struct ir_value *value) {
    return ir_reinterpret(at, value, ir_integer_type(ir_type_size(value->type)));
}

// Gives a zero of the value's sign if the exponent of `measure` is at most `limit`, which is 0 or 1.
static struct ir_value *flush(const struct ir_builder *at, struct ir_value *value, struct ir_value *measure,
                              uint64_t limit) {
    uint64_t sign = UINT64_C(1) << (ir_type_bits(value->type) - 1);
    uint64_t least_exponent = UINT64_C(1) << (value->type == IR_F32 ? 23 : 52);
    struct ir_value *exponent =
        ir_binary_constant(at, IR_AND, bits_of(at, measure), sign - least_exponent * (limit + 1));
    struct ir_value *is_tiny =
        ir_compare(at, IR_EQ, exponent, ir_constant(at->block->function, exponent->type, 0));
    struct ir_value *zero =
        ir_reinterpret(at, ir_binary_constant(at, IR_AND, bits_of(at, value), sign), value->type);
    return ir_select(at, is_tiny, zero, value);
}

static struct ir_value *repeat(const struct ir_builder *at, const struct ir_value *operation) {
    struct ir_value *copy = ir_insert(at, ir_copy_value(at->block->function, operation));
    copy->flags &= ~IR_CONTRACT;
    return copy;
}

// x86 decides before a result is rounded to a denormal's precision, which can carry it up to the least normal
// number. Twice the result is rounded as x86 does.
static struct ir_value *flush_result(const struct ir_builder *at, struct ir_value *result) {
    if (result->opcode != IR_FMUL && result->opcode != IR_FDIV && result->opcode != IR_FCONVERT)
        return flush(at, result, result, 0);
    struct ir_value *doubled = ir_binary(at, IR_FADD, result->operands[0], result->operands[0]);
    struct ir_value *twice = repeat(at, result);
    twice->operands[0] = doubled;
    return flush(at, result, twice, 1);
}

static void flush_denormals(struct ir_function *function, uint32_t mode) {
    uint32_t first_new = function->value_count;
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        bool reads = computes(value) || value->opcode == IR_COMPARE;
        if (!reads)
            continue;
        struct ir_builder at = ir_before(value);
        for (uint32_t i = 0; i < value->operand_count; i++) {
            struct ir_value *operand = value->operands[i] = ir_resolve(value->operands[i]);
            bool is_flushed = operand->id >= first_new;
            if (mode & FLOAT_DENORMALS_ARE_ZERO && can_flush(operand) && !is_flushed && value->type != IR_F80)
                value->operands[i] = flush(&at, operand, operand, 0);
        }
        if (mode & FLOAT_FLUSHES_TO_ZERO && can_flush(value) && value->operands[0]->type != IR_F80)
            ir_replace(value, flush_result(&at, repeat(&at, value)));
    }
}

static struct ir_value *is_nan(const struct ir_builder *at, struct ir_value *value) {
    return ir_compare(at, IR_UNORDERED, value, value);
}

static struct ir_value *is_not_finite(const struct ir_builder *at, struct ir_value *value) {
    return is_nan(at, ir_binary(at, IR_FSUB, value, value));
}

static struct ir_value *both(const struct ir_builder *at, struct ir_value *holds, struct ir_value *does_not) {
    return ir_binary(at, IR_AND, holds, ir_binary_constant(at, IR_XOR, does_not, 1));
}

static struct ir_value *is_signalling(const struct ir_builder *at, struct ir_value *value) {
    if (!can_flush(value))
        return ir_constant(at->block->function, IR_I1, 0);
    struct ir_value *quiet =
        ir_binary_constant(at, IR_LSHR, bits_of(at, value), value->type == IR_F32 ? 22 : 51);
    return both(at, is_nan(at, value), ir_unary(at, IR_TRUNC, IR_I1, quiet));
}

// Whether an infinite result of finite operands is exact, and so a division by zero and not an overflow.
static struct ir_value *is_at_pole(const struct ir_builder *at, const struct ir_value *operation) {
    bool is_division = operation->opcode == IR_FDIV;
    if (!is_division && !is_intrinsic_among(operation, " pow tgamma "))
        return ir_constant(at->block->function, IR_I1,
                           is_intrinsic_among(operation, " log log2 log10 log1p logb atanh lgamma "));
    struct ir_value *operand = operation->operands[is_division];
    return ir_compare(at, IR_FEQ, operand, ir_constant(at->block->function, operand->type, 0));
}

static struct ir_value *trap_if(const struct ir_builder *at, struct ir_value *condition, uint32_t trap) {
    return ir_binary_constant(at, IR_MUL, ir_unary(at, IR_ZEXT, IR_I32, condition), trap);
}

// Gives the float_mode bits of the exceptions that the operation raised.
static struct ir_value *raised_by(const struct ir_builder *at, struct ir_value *operation) {
    struct ir_value *had_nan = ir_constant(at->block->function, IR_I1, 0);
    struct ir_value *had_infinity = had_nan;
    struct ir_value *signals = had_nan;
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        struct ir_value *operand = operation->operands[i];
        if (!ir_is_float(operand->type))
            continue;
        had_nan = ir_binary(at, IR_OR, had_nan, is_nan(at, operand));
        had_infinity = ir_binary(at, IR_OR, had_infinity, is_not_finite(at, operand));
        signals = ir_binary(at, IR_OR, signals, is_signalling(at, operand));
    }
    struct ir_value *is_invalid = ir_binary(at, IR_OR, signals, both(at, is_nan(at, operation), had_nan));
    struct ir_value *is_infinite =
        both(at, both(at, is_not_finite(at, operation), is_nan(at, operation)), had_infinity);
    struct ir_value *is_pole = is_at_pole(at, operation);
    struct ir_value *raised = trap_if(at, is_invalid, FLOAT_TRAPS_INVALID);
    raised = ir_binary(at, IR_OR, raised,
                       trap_if(at, ir_binary(at, IR_AND, is_infinite, is_pole), FLOAT_TRAPS_DIVISION));
    return ir_binary(at, IR_OR, raised, trap_if(at, both(at, is_infinite, is_pole), FLOAT_TRAPS_OVERFLOW));
}

// A conversion to an integer is invalid if the number does not fit the register that x86 uses for it.
static struct ir_value *raised_by_conversion(const struct ir_builder *at, const struct ir_value *conversion) {
    struct ir_function *function = at->block->function;
    struct ir_value *number = conversion->operands[0];
    bool is_unsigned = conversion->opcode == IR_FTOUI;
    bool is_narrow = ir_type_bits(conversion->type) + is_unsigned <= 32;
    uint64_t exponent = is_narrow ? 31 : 63 + is_unsigned;
    struct ir_value *limit = ir_constant(function, IR_F32, (127 + exponent) << 23);
    if (number->type != IR_F32)
        limit = ir_unary(at, IR_FCONVERT, number->type, limit);
    struct ir_value *fits =
        ir_binary(at, IR_AND, ir_compare(at, IR_FLT, number, limit),
                  ir_compare(at, IR_FGE, number, ir_unary(at, IR_FNEG, limit->type, limit)));
    return trap_if(at, ir_binary_constant(at, IR_XOR, fits, 1), FLOAT_TRAPS_INVALID);
}

static struct ir_value *raised_by_comparison(const struct ir_builder *at, const struct ir_value *comparison) {
    struct ir_value *const *sides = comparison->operands;
    struct ir_value *is_invalid =
        comparison->flags & IR_SIGNALS
            ? ir_compare(at, IR_UNORDERED, sides[0], sides[1])
            : ir_binary(at, IR_OR, is_signalling(at, sides[0]), is_signalling(at, sides[1]));
    return trap_if(at, is_invalid, FLOAT_TRAPS_INVALID);
}

static bool compares_floats(const struct ir_value *value) {
    return value->opcode == IR_COMPARE && ir_is_float(value->operands[0]->type);
}

static bool converts_to_integer(const struct ir_value *value) {
    return (value->opcode == IR_FTOSI || value->opcode == IR_FTOUI) && value->type != IR_I128;
}

static void test_for_traps(struct ir_function *function, uint32_t mode) {
    ir_value_list operations = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if ((computes(value) && ir_is_float(value->type)) || converts_to_integer(value) ||
            (compares_floats(value) && mode & FLOAT_TRAPS_INVALID))
            LIST_PUSH(function->arena, operations, value);
    for (uint32_t i = 0; i < operations.count; i++) {
        struct ir_value *operation = operations.items[i];
        struct ir_builder at = ir_after(operation);
        struct ir_value *raised = converts_to_integer(operation) ? raised_by_conversion(&at, operation)
                                  : compares_floats(operation)   ? raised_by_comparison(&at, operation)
                                                                 : raised_by(&at, operation);
        struct ir_value *trapped = ir_binary_constant(&at, IR_AND, raised, mode & FLOAT_TRAPS);
        struct ir_builder failed =
            branch_off_if(&at, ir_compare(&at, IR_NE, trapped, ir_constant(function, IR_I32, 0)));
        emit_failure(&failed, KERNEL_FAULT_TRAP, "a floating-point exception", trapped);
    }
}

static bool has_fast_math(const struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->flags & IR_FAST_MATH)
            return true;
    return false;
}

void follow_float_mode(struct module *module) {
    uint32_t mode = module->options->float_mode;
    IR_FOR_FUNCTIONS (function, module) {
        if (mode & FLOAT_TRAPS)
            test_for_traps(function, mode);
        IR_FOR_ALL_INSTRUCTIONS (value, function)
            value->flags &= ~(uint32_t)IR_SIGNALS;
        if (mode & FLUSHING && !module->options->runs_host_code && !has_fast_math(function)) {
            flush_denormals(function, mode);
            ir_apply_replacements(function);
        }
    }
}

// Every kernel sets the mode, since its thread may have run another that stopped anywhere.
void set_native_float_mode(struct module *module) {
    if (!module->options->runs_host_code)
        return;
    struct ir_builder at = ir_at_start(module->root->first);
    struct ir_value *word =
        ir_constant(module->root, IR_I32, DEFAULT_CONTROL_WORD | (module->options->float_mode & FLUSHING));
    ir_runtime(&at, RUNTIME_SET_FLOAT_MODE, &word);
}
