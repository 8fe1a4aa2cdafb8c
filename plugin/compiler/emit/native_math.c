// <math.h> on one number at a time, for a device that runs native code in the program's own process. POCL's
// functions for that take 2 to 30 times as long as the C library's, which give the host's bits besides.
#include "plugin/compiler/emit/emitter.h"

#include <string.h>

// The stem that the intrinsic has, in either precision; or -1.
static int position_of(const char *intrinsic, const char *const stems[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(stems[i]);
        if (strncmp(intrinsic, stems[i], length) == 0 &&
            (strcmp(intrinsic + length, "_f32") == 0 || strcmp(intrinsic + length, "_f64") == 0))
            return (int)i;
    }
    return -1;
}

const char *native_math_text(struct emitter *emitter, const struct ir_value *intrinsic) {
#define STEM(name) #name,
    static const char *const in_libm[] = {KERNEL_LIBM_FUNCTIONS(STEM)};
    static const char *const roundings[] = {"floor", "ceil", "trunc", "rint"};
    if (!emitter->module->options->runs_host_code)
        return NULL;
    bool is_double = intrinsic->type == IR_F64;
    int rounding = position_of(intrinsic->name, roundings, sizeof roundings / sizeof *roundings);
    if (rounding >= 0) {
        LIST_PUSH(emitter->arena, emitter->intrinsics, "native_rounding");
        return arena_format(emitter->arena, "ofl_native_rounding(%s, %s, %s)", roundings[rounding],
                            is_double ? "" : "f", operand_text(emitter, intrinsic->operands[0]));
    }
    int function = position_of(intrinsic->name, in_libm, sizeof in_libm / sizeof *in_libm);
    if (function < 0)
        return NULL;
    const char *caller = is_double ? "call_libm_f64" : "call_libm_f32";
    LIST_PUSH(emitter->arena, emitter->intrinsics, caller);
    return arena_format(emitter->arena, "ofl_%s(ofl_libm(cx, %d /* %s */), %s%s)", caller,
                        2 * function + is_double, intrinsic->name, operand_list(emitter, intrinsic, 0),
                        intrinsic->operand_count == 1 ? ", 0" : "");
}
