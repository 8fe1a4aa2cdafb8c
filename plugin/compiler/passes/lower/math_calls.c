// Turns host calls of <math.h>, and of libc's and libgcc's integer helpers, into intrinsics.
//
// A call must match in both name and signature, so a program's own function called `round` or `logb` with
// other types is left alone. So is a call flagged IR_VOLATILE, whose function was declared __outer_call. No
// intrinsic sets errno.
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/utilities/replace_call.h"

#include <string.h>

enum precision { SINGLE, DOUBLE, EXTENDED, PRECISION_COUNT };

static const struct {
    const char *suffix;
    char letter; // in a signature
    enum ir_type type;
} precisions[PRECISION_COUNT] = {{"f", 'f', IR_F32}, {"", 'd', IR_F64}, {"l", 'e', IR_F80}};

// What a function stores through a pointer argument.
struct output {
    const char *stem;
    bool is_int; // else it has the function's own precision
};

// Functions that come in each precision, which `x` stands for in the signature.
struct family {
    const char *names; // between spaces; `#` marks the place of the suffix if that is not the end
    const char *signature;
    enum precision widest;
    const char *stem;         // of the intrinsic that gives the result, if it is not the function's name
    struct output outputs[2]; // for the last arguments
};

static const struct family families[] = {
    {"sqrt fabs floor ceil trunc round", "x(x)", .widest = EXTENDED},
    {"fmin fmax copysign", "x(xx)", .widest = EXTENDED},
    {"rint nearbyint", "x(x)", EXTENDED, .stem = "rint"},
    {"ldexp scalbn", "x(xi)", EXTENDED, .stem = "ldexp"},
    {"frexp", "x(xp)", EXTENDED, .outputs = {{"frexp_exponent", true}}},
    {"modf", "x(xp)", EXTENDED, .outputs = {{"trunc", false}}},

    {"sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", "x(x)", .widest = DOUBLE},
    {"exp exp2 exp10 expm1 log log2 log10 log1p logb cbrt erf erfc tgamma lgamma", "x(x)", .widest = DOUBLE},
    {"atan2 pow hypot fmod fdim nextafter", "x(xx)", .widest = DOUBLE},
    {"remainder drem", "x(xx)", DOUBLE, .stem = "remainder"},
    {"fma", "x(xxx)", .widest = DOUBLE},
    {"scalbln", "x(xl)", .widest = DOUBLE},
    {"ilogb", "i(x)", .widest = DOUBLE},
    {"lrint llrint", "l(x)", DOUBLE, .stem = "lrint"},
    {"lround llround", "l(x)", DOUBLE, .stem = "lround"},
    {"sincos", "v(xpp)", DOUBLE, .outputs = {{"sin", false}, {"cos", false}}},
    {"remquo", "x(xxp)", DOUBLE, "remainder", {{"remquo_quotient", true}}},
    {"lgamma#_r", "x(xp)", DOUBLE, "lgamma", {{"gamma_sign", true}}},
};

static const struct {
    const char *name;
    const char *signature;
    const char *intrinsic;
} helpers[] = {
    {"abs", "i(i)", "abs_i32"},
    {"labs", "l(l)", "abs_i64"},
    {"llabs", "l(l)", "abs_i64"},
    {"imaxabs", "l(l)", "abs_i64"},
    {"ffs", "i(i)", "ffs_i32"},
    {"ffsl", "i(l)", "ffs_i64"},
    {"ffsll", "i(l)", "ffs_i64"},
    {"htons", "H(H)", "bswap_i16"},
    {"ntohs", "H(H)", "bswap_i16"},
    {"htonl", "i(i)", "bswap_i32"},
    {"ntohl", "i(i)", "bswap_i32"},
    {"__ffsdi2", "i(l)", "ffs_i64"},
    {"__popcountdi2", "i(l)", "ones_i64"},
    {"__paritydi2", "i(l)", "parity_i64"},
    {"__clrsbdi2", "i(l)", "clrsb_i64"},
    {"__bswapsi2", "i(i)", "bswap_i32"},
    {"__bswapdi2", "l(l)", "bswap_i64"},
    {"__multi3", "q(qq)", "mul_i128"},
    {"__divti3", "q(qq)", "sdiv_i128"},
    {"__udivti3", "q(qq)", "udiv_i128"},
    {"__modti3", "q(qq)", "srem_i128"},
    {"__umodti3", "q(qq)", "urem_i128"},
    {"__powisf2", "f(fi)", "powi_f32"},
    {"__powidf2", "d(di)", "powi_f64"},
};

static bool has_signature(const struct ir_value *call, const char *pattern, enum precision precision) {
    const char *letter = call->signature;
    for (; *pattern; pattern++, letter++) {
        if (*letter != (*pattern == 'x' ? precisions[precision].letter : *pattern))
            return false;
    }
    return !*letter;
}

// Old glibc headers call "__powf_finite" for "powf" under -ffinite-math-only.
static const char *plain_name(struct arena *arena, const char *name) {
    const char *end = strrchr(name, '_');
    if (strncmp(name, "__", 2) != 0 || end < name + 2 || strcmp(end, "_finite") != 0)
        return name;
    return arena_format(arena, "%.*s", (int)(end - name - 2), name + 2);
}

// Returns the name without its suffix if the family has it, else null.
static const char *find_name(struct arena *arena, const struct family *family, const char *name,
                             const char *suffix) {
    size_t suffix_length = strlen(suffix);
    for (const char *word = family->names; *word; word += strspn(word, " ")) {
        size_t head = strcspn(word, " #");
        const char *tail = word + head + (word[head] == '#');
        size_t tail_length = strcspn(tail, " ");
        if (strlen(name) == head + suffix_length + tail_length && strncmp(name, word, head) == 0 &&
            strncmp(name + head, suffix, suffix_length) == 0 &&
            strncmp(name + head + suffix_length, tail, tail_length) == 0)
            return arena_format(arena, "%.*s", (int)head, word);
        word = tail + tail_length;
    }
    return NULL;
}

static struct ir_value *apply_to_arguments(struct ir_value *call, const char *name, enum ir_type type,
                                           uint32_t argument_count) {
    struct ir_builder at = ir_before(call);
    struct ir_value *result = ir_intrinsic(&at, name, type, argument_count, call->operands + 1);
    result->flags = call->flags & IR_FAST_MATH;
    return result;
}

static void replace_with_family(struct ir_value *call, const struct family *family, const char *stem,
                                enum ir_type type) {
    struct arena *arena = call->block->function->arena;
    uint32_t output_count = (family->outputs[0].stem != NULL) + (family->outputs[1].stem != NULL);
    uint32_t input_count = call->operand_count - 1 - output_count;
    for (uint32_t i = 0; i < output_count; i++) {
        const struct output *output = &family->outputs[i];
        const char *name = arena_format(arena, "%s_%s", output->stem, ir_type_name(type));
        struct ir_value *value = apply_to_arguments(call, name, output->is_int ? IR_I32 : type, input_count);
        struct ir_builder at = ir_before(call);
        uint32_t alignment = value->type == IR_F80 ? 16 : ir_type_size(value->type);
        ir_store(&at, call->operands[1 + input_count + i], value, alignment);
    }
    const char *name = arena_format(arena, "%s_%s", stem, ir_type_name(type));
    replace_call(call,
                 call->type == IR_VOID ? NULL : apply_to_arguments(call, name, call->type, input_count));
}

static bool try_family(struct ir_value *call, const struct family *family) {
    struct arena *arena = call->block->function->arena;
    for (enum precision precision = SINGLE; precision <= family->widest; precision++) {
        if (!has_signature(call, family->signature, precision))
            continue;
        const char *stem =
            find_name(arena, family, plain_name(arena, call->name), precisions[precision].suffix);
        if (stem)
            replace_with_family(call, family, family->stem ? family->stem : stem, precisions[precision].type);
        return stem != NULL;
    }
    return false;
}

static void try_names(struct ir_value *call) {
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        if (try_family(call, &families[i]))
            return;
    }
    for (size_t i = 0; i < sizeof helpers / sizeof *helpers; i++) {
        if (strcmp(call->name, helpers[i].name) == 0 && strcmp(call->signature, helpers[i].signature) == 0)
            replace_call(call,
                         apply_to_arguments(call, helpers[i].intrinsic, call->type, call->operand_count - 1));
    }
}

void replace_math_calls(struct ir_function *function) {
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        if (value->opcode == IR_HOST_CALL && value->name && !(value->flags & IR_VOLATILE))
            try_names(value);
    }
    ir_apply_replacements(function);
}
