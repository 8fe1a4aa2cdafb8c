// The printer and the parser agree, and the parser says what is wrong with bad text.
#include "ir_sample.h"
#include "plugin/compiler/ir/forms.h"
#include "tap.h"

#include <string.h>

static const char made_by_passes[] =
    "function \"kernel\"(%0: ptr.outer, %1: i32<8>): void {\n"
    "    %2: ptr.private = slot size=4 alignment=4\n"
    "b0:\n"
    "    %3: i32<8> = add %1, i32<8> 1\n"
    "    %_: void<8> = store %0, %3 alignment=4\n"
    "    %4: f32 = invoke ptr.outer relocation 3 \"later\" callee=\"later\"\n"
    "    host_call ptr relocation 0 name=\"abort\" signature=\"v()\"\n"
    "    %5: i64 = runtime count i32 0\n"
    "    fail %5 name=\"too deep\" index=2\n"
    "}\n"
    "function \"later\"(%0: ptr.either): f32 no_inline {\n"
    "b0:\n"
    "    return f32 0x3fc00000\n"
    "}\n";

// The text as printed again, or the error.
static const char *reprint(struct arena *arena, const char *text) {
    ir_function_list functions = {0};
    const char *error = ir_parse(arena, text, &functions);
    struct text printed = {0};
    for (uint32_t i = 0; !error && i < functions.count; i++)
        ir_print(arena, &printed, functions.items[i]);
    return error ? error : printed.bytes;
}

static void test_error(struct arena *arena, const char *body, const char *error) {
    const char *text = arena_format(arena, "function \"f\"(%%a: i32): void {\nstart:\n%s\n}\n", body);
    tap_same_text(reprint(arena, text), error, error);
}

static bool refuses_every_prefix(struct arena *arena, const char *text) {
    bool refused = true;
    for (int length = 1; length < (int)strlen(text) - 1; length++) {
        ir_function_list functions = {0};
        refused &= ir_parse(arena, arena_format(arena, "%.*s", length, text), &functions) != NULL;
    }
    return refused;
}

int main(void) {
    struct arena arena = {0};
    tap_same_text(reprint(&arena, stored_sample), stored_sample, "stored forms survive");
    tap_same_text(reprint(&arena, made_by_passes), made_by_passes, "forms made by passes survive");
    tap_same_text(reprint(&arena, "// A comment.\nfunction \"f\"(%x: f32): f32 {\n\nstart:\n"
                                  "  %sum: f32 = fadd %x, f32 -1.5 // Another.\n  return %sum\n}"),
                  "function \"f\"(%0: f32): f32 {\nb0:\n"
                  "    %1: f32 = fadd %0, f32 0xbfc00000\n    return %1\n}\n",
                  "names, comments and decimal fractions");

    test_error(&arena, "leap", "3: `leap` is not an instruction");
    test_error(&arena, "return %b", "3: value `b` is not defined");
    test_error(&arena, "\njump to end", "4: block `end` is not defined");
    test_error(&arena, "invoke callee=\"g\"", "3: function `g` is not defined");
    test_error(&arena, "%a: i32 = on_device", "3: value `a` is defined twice");
    test_error(&arena, "%b: int = on_device", "3: expected a type");
    test_error(&arena, "return quickly", "3: expected a new line, but found `quickly`");
    test_error(&arena, "trap name=\"open", "3: expected `\"`, but found the end of the line");
    tap_ok(refuses_every_prefix(&arena, stored_sample), "text that is cut short is refused");
    arena_release(&arena);
    return tap_done();
}
