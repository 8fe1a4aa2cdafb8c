// Writes a choice among many labels as a tree of comparisons.
//
// Mesa makes a chain of `else if` of a switch, and its software device overruns a stack of 80 conditions. A
// tree is only as deep as the logarithm of its cases.
#include "plugin/compiler/emit/emitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int compare_cases(const void *a, const void *b) {
    uint64_t first = ((const struct choice_case *)a)->range.low;
    uint64_t second = ((const struct choice_case *)b)->range.low;
    return (first > second) - (first < second);
}

static void emit_tree(struct emitter *emitter, const char *value, const struct choice_case *cases,
                      uint32_t count, bool may_be_other) {
    if (count == 1 && may_be_other) {
        emit_line(emitter, "if (%s - %" PRIu64 "ul <= %" PRIu64 "ul) goto %s;", value, cases->range.low,
                  cases->range.high - cases->range.low, cases->label);
    } else if (count == 1) {
        emit_line(emitter, "goto %s;", cases->label);
    } else {
        emit_line(emitter, "if (%s < %" PRIu64 "ul) {", value, cases[count / 2].range.low);
        emit_tree(emitter, value, cases, count / 2, may_be_other);
        emit_line(emitter, "} else {");
        emit_tree(emitter, value, cases + count / 2, count - count / 2, may_be_other);
        emit_line(emitter, "}");
    }
}

void emit_choice(struct emitter *emitter, const char *value, struct choice_case *cases, uint32_t count,
                 const char *otherwise) {
    qsort(cases, count, sizeof *cases, compare_cases);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < count; i++) {
        struct choice_case *last = &cases[kept - 1];
        if (strcmp(cases[i].label, last->label) == 0 &&
            (!otherwise || cases[i].range.low == last->range.high + 1))
            last->range.high = cases[i].range.high;
        else
            cases[kept++] = cases[i];
    }
    emit_tree(emitter, value, cases, kept, otherwise);
    if (otherwise)
        emit_line(emitter, "goto %s;", otherwise);
}
