// Which host calls become intrinsics, and which parts of the device's library those bring into a kernel.
#include "plugin/compiler/emit/library.h"
#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "tap.h"

#include <string.h>

// The function's text after the pass, or what is wrong with it.
static const char *after_math_pass(struct arena *arena, const char *call) {
    const char *source =
        arena_format(arena,
                     "function \"f\"(%%x: f64, %%p: ptr): f64 {\n"
                     "start:\n %%y: f64 = host_call ptr relocation 0, %s\n catch to end, thrown\n"
                     "thrown:\n jump to end\n"
                     "end:\n %%z: f64 = phi %%y, %%x from start, thrown\n return %%z\n}",
                     call);
    ir_function_list functions = {0};
    const char *error = ir_parse(arena, source, &functions);
    if (error)
        return error;
    replace_math_calls(functions.items[0]);
    struct text text = {0};
    ir_print(arena, &text, functions.items[0]);
    error = ir_verify(functions.items[0]);
    return error ? error : text.bytes;
}

static void expect_call(struct arena *arena, const char *call, const char *result, const char *name) {
    const char *text = after_math_pass(arena, call);
    tap_same_text(strstr(text, result) ? result : text, result, name);
}

static const char *library_for(struct arena *arena, const char *intrinsic) {
    struct text text = {0};
    emit_library(arena, &text, &(ir_string_list){&intrinsic, 1, 1});
    return text.bytes;
}

int main(void) {
    struct arena arena = {0};
    expect_call(&arena, "%x name=\"sin\" signature=\"d(d)\" fast_math",
                "intrinsic %0 name=\"sin_f64\" fast_math\n    jump",
                "the flag stays and the unwind edge goes");
    expect_call(&arena, "%x name=\"__exp_finite\" signature=\"d(d)\"", "\"exp_f64\"", "a finite form");
    expect_call(&arena, "%x, %p name=\"lgamma_r\" signature=\"d(dp)\"",
                "\"gamma_sign_f64\"\n    store %1, %2", "a pointer argument becomes a store");
    expect_call(&arena, "%p name=\"round\" signature=\"d(p)\"", "host_call", "another signature stays");
    expect_call(&arena, "%x name=\"sinf\" signature=\"d(d)\"", "host_call", "another precision stays");
    expect_call(&arena, "%x name=\"sin\" signature=\"d(d)\" volatile", "host_call", "an __outer_call stays");

    tap_same_text(library_for(&arena, "sin_f32"), "#define ofl_sin_f32 sin\n", "OpenCL's own needs one line");
    const char *remainder = library_for(&arena, "urem_i128");
    tap_ok(strstr(remainder, "ulong2 ofl_udiv_i128(ulong2") && !strstr(remainder, "f80"),
           "a definition brings what it uses, and nothing else");
    tap_ok(intrinsic_takes_vectors("fmin_f32") && !intrinsic_takes_vectors("ldexp_f32"),
           "only macros and OpenCL's own functions take vectors");
    arena_release(&arena);
    return tap_done();
}
