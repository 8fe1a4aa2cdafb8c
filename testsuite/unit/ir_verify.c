// The verifier accepts good functions, and names the fault in each bad one.
#include "ir_sample.h"
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/forms.h"
#include "tap.h"

#include <string.h>

static const char diamond[] = "branch %c to left, right\n"
                              "left:\n %l: i32 = add %a, %a\n jump to join\n"
                              "right:\n jump to join\n"
                              "dead:\n %d: i32 = add %l, %d\n jump to join\n"
                              "join:\n";

static const struct {
    const char *start;
    const char *rest;
    const char *problem; // null if there is none
} cases[] = {
    {diamond, "%p: i32 = phi %l, %a from left, right\n return %p", NULL},
    {diamond, "%p: i32 = phi %l, %a, %d from left, right, dead\n return %p", NULL},
    {"", "%v: i32<8> = add %a, i32<8> 1\n return %a", NULL},
    {diamond, "return %l", "b4: `return %2`: an operand does not dominate it"},
    {diamond, "return %d", "does not dominate"},
    {diamond, "%p: i32 = phi %l from left\n return %p", "lacks a value for a predecessor"},
    {diamond, "%p: i32 = phi %l, %l from left, right\n return %p", "does not dominate its edge"},
    {diamond, "%p: i32 = phi %a, %a, %a from left, right, start\n return %p", "no predecessor"},
    {diamond, "%p: i32 = phi %a, %a, %a from left, right, left\n return %p", "lists a block twice"},
    {diamond, "%p: i32 = phi %a, i64 0 from left, right\n return %p", "operand has the wrong type"},
    {diamond, "fence\n %p: i32 = phi %a, %a from left, right\n return %p", "phis must come first"},
    {"", "%x: i32 = add %y, %a\n %y: i32 = add %a, %a\n return %x", "does not dominate"},
    {"", "%x: i32 = add %x, %a\n return %x", "does not dominate"},
    {"", "jump to start", "entry cannot have a predecessor"},
    {"", "fence", "no terminator"},
    {"", "return %a\n return %a", "must end its block"},
    {"", "return %a\nempty:", "b1 is empty"},
    {"", "return", "another result"},
    {"", "%x: f32 = add %a, %a\n return %a", "result has the wrong type"},
    {"", "%x: i32 = add %a\n return %a", "wrong number of operands"},
    {"", "%x: i1 = compare flt %a, %a\n return %a", "predicate does not suit"},
    {"", "%x: i64 = trunc %a\n return %a", "does not narrow"},
    {"", "%x: f64 = bitcast %a\n return %a", "changes the size"},
    {"", "store ptr 0, %c\n return %a", "operand has the wrong type"},
    {"", "store ptr symbol 0, %a\n return %a", "symbol that the function lacks"},
    {"", "store ptr 0, %a alignment=3\n return %a", "power of two"},
    {"", "call ptr 0, %a signature=\"v(l)\"\n return %a", "argument differs from its signature"},
    {"", "%x: i32 = invoke %a callee=\"f\"\n return %x", "differs from the callee"},
    {"", "catch to end, end\nend:\n return %a", "does not follow a call"},
    {"", "switch i8 0 to end, end if 256\nend:\n return %a", "outside the type"},
};

static struct ir_function *parse(struct arena *arena, const char *text) {
    ir_function_list functions = {0};
    return ir_parse(arena, text, &functions) ? NULL : functions.items[0];
}

static void expect_verdict(const struct ir_function *function, const char *wanted) {
    const char *found = function ? ir_verify(function) : "it does not parse";
    if (!found)
        found = "accepted";
    if (!wanted)
        wanted = "accepted";
    tap_same_text(strstr(found, wanted) ? wanted : found, wanted, wanted);
}

int main(void) {
    struct arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *text = arena_format(&arena, "function \"f\"(%%a: i32, %%c: i1): i32 {\nstart:\n%s%s\n}",
                                        cases[i].start, cases[i].rest);
        expect_verdict(parse(&arena, text), cases[i].problem);
    }

    struct ir_function *sample = parse(&arena, stored_sample);
    expect_verdict(sample, NULL);
    if (sample) {
        ir_remove(sample->first->first);
        expect_verdict(sample, "an operand is not in the function");
    }
    arena_release(&arena);
    return tap_done();
}
