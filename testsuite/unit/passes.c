// The clean-up passes, from text to text.
#include "plugin/compiler/passes/passes.h"
#include "plugin/compiler/ir/forms.h"

#include "tap.h"

static struct arena arena;

static struct ir_function *parse(const char *text) {
    ir_function_list functions = {0};
    const char *error = ir_parse(&arena, text, &functions);
    if (error)
        fprintf(stderr, "# %s\n", error);
    return error ? NULL : functions.items[0];
}

static const char *print(const struct ir_function *function) {
    struct text text = {0};
    const char *error = ir_verify(function);
    ir_print(&arena, &text, function);
    return error ? error : text.bytes;
}

static void expect_result(const char *name, void (*pass)(struct ir_function *), const char *before,
                          const char *after) {
    struct ir_function *function = parse(before);
    struct ir_function *expected = parse(after);
    if (!function || !expected) {
        tap_ok(false, name);
        return;
    }
    pass(function);
    tap_same_text(print(function), print(expected), name);
}

static void test_simplify(void) {
    expect_result("a known branch folds, and equal sums merge", simplify,
                  "function \"f\"(%x: i32): i32 {\n"
                  "entry:\n"
                  "    %wide: i32 = zext i1 1\n"
                  "    %known: i1 = compare ne %wide, i32 0\n"
                  "    %a: i32 = add i32 3, %x\n"
                  "    branch %known to yes, no\n"
                  "yes:\n"
                  "    %b: i32 = add %x, i32 3\n"
                  "    jump to join\n"
                  "no:\n"
                  "    unsupported name=\"inline assembly\"\n"
                  "join:\n"
                  "    %r: i32 = mul %a, %b\n"
                  "    return %r\n"
                  "}\n",
                  "function \"f\"(%x: i32): i32 {\n"
                  "entry:\n"
                  "    %a: i32 = add %x, i32 3\n"
                  "    %r: i32 = mul %a, %a\n"
                  "    return %r\n"
                  "}\n");
    const char *traps = "function \"f\"(): i32 {\n"
                        "entry:\n"
                        "    %r: i32 = sdiv i32 -2147483648, i32 -1\n"
                        "    return %r\n"
                        "}\n";
    expect_result("a division that traps is not folded", simplify, traps, traps);
}

static void test_promotion(void) {
    expect_result("a copied struct becomes a phi for each member that is read", optimise,
                  "function \"f\"(%c: i32, %x: f32, %y: f32): f32 {\n"
                  "    %pair: ptr = slot size=8 alignment=4\n"
                  "    %copy: ptr = slot size=8 alignment=4\n"
                  "entry:\n"
                  "    %second: ptr = offset %pair, i64 4\n"
                  "    store %pair, %c alignment=4\n"
                  "    store %second, %x alignment=4\n"
                  "    %test: i1 = compare eq %c, i32 7\n"
                  "    branch %test to change, join\n"
                  "change:\n"
                  "    store %second, %y alignment=4\n"
                  "    jump to join\n"
                  "join:\n"
                  "    copy %copy, %pair, i64 8 alignment=4\n"
                  "    %member: ptr = offset %copy, i64 4\n"
                  "    %r: f32 = load %member alignment=4\n"
                  "    return %r\n"
                  "}\n",
                  "function \"f\"(%c: i32, %x: f32, %y: f32): f32 {\n"
                  "entry:\n"
                  "    %test: i1 = compare eq %c, i32 7\n"
                  "    branch %test to change, join\n"
                  "change:\n"
                  "    jump to join\n"
                  "join:\n"
                  "    %r: f32 = phi %x, %y from entry, change\n"
                  "    return %r\n"
                  "}\n");
}

static void test_forwarding(void) {
    expect_result("a load is reused past a store of another class, but not of its own", optimise,
                  "function \"f\"(%p: ptr, %q: ptr): i32 {\n"
                  "entry:\n"
                  "    %a: i32 = load %p alignment=4 alias=int\n"
                  "    %f: f32 = sitof %a\n"
                  "    store %q, %f alignment=4 alias=float\n"
                  "    %b: i32 = load %p alignment=4 alias=int\n"
                  "    store %q, %b alignment=4 alias=int\n"
                  "    %c: i32 = load %p alignment=4 alias=int\n"
                  "    return %c\n"
                  "}\n",
                  "function \"f\"(%p: ptr, %q: ptr): i32 {\n"
                  "entry:\n"
                  "    %a: i32 = load %p alignment=4 alias=int\n"
                  "    %f: f32 = sitof %a\n"
                  "    store %q, %f alignment=4 alias=float\n"
                  "    store %q, %a alignment=4 alias=int\n"
                  "    %c: i32 = load %p alignment=4 alias=int\n"
                  "    return %c\n"
                  "}\n");
}

static void test_fusing(void) {
    expect_result("only products that may contract are fused", fuse_products,
                  "function \"f\"(%a: f32, %b: f32): f32 {\n"
                  "entry:\n"
                  "    %loose: f32 = fmul %a, %b contract\n"
                  "    %fused: f32 = fsub %b, %loose contract\n"
                  "    %strict: f32 = fmul %fused, %a\n"
                  "    %r: f32 = fadd %strict, %b contract\n"
                  "    return %r\n"
                  "}\n",
                  "function \"f\"(%a: f32, %b: f32): f32 {\n"
                  "entry:\n"
                  "    %negated: f32 = fneg %a\n"
                  "    %fused: f32 = intrinsic %negated, %b, %b name=\"fma_f32\"\n"
                  "    %strict: f32 = fmul %fused, %a\n"
                  "    %r: f32 = fadd %strict, %b contract\n"
                  "    return %r\n"
                  "}\n");
}

int main(void) {
    test_simplify();
    test_promotion();
    test_forwarding();
    test_fusing();
    arena_release(&arena);
    return tap_done();
}
