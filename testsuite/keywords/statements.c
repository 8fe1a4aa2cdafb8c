// A loop takes exactly one statement of any kind, and blocks and loops stand wherever a statement can.
// test-run: -O0 OFL_DEVICE=serial
// test-flags: -Wall -Wextra -Wshadow -Wpedantic -Werror -fplugin-arg-ofl-no-warn-shared-write
#include "expect.h"
#include <ofl.h>
#include <string.h>

// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define EACH(i, count) __offload_for (int i = 0; i < (count); i++)
#define SAME(statement) statement
#define FORWARD(statement) SAME(statement)
#define SKIP_IF(condition) if (condition) continue

static int bodies(void) {
    int total = 0;
    EACH(i, 4) if (i == 0) total += 1; else if (i == 1) total += 10; else total += 100;
    EACH(i, 4) if (i == 0) total += 1000;
    total *= 2;
    EACH(i, 2) for (int k = 0; k < 5; k++) { if (k == 2) break; total++; }
    EACH(i, 2) do { total++; } while (0);
    EACH(i, 3) switch (i) { case 0: break; case 1: continue; default: total += 10; }
    EACH(i, 2) again: while (total % 4) { total++; goto again; }
    EACH(i, 4) { SKIP_IF(i < 2); if (i == 2) continue; total += 10000; }
    EACH(i, 4) {
        ;
    }
    return total;
}

static int places(int choice) {
    int total = 0;
    if (choice) EACH(i, 2) total += 1; else __blockingoffload { total += 10; }
    if (choice) __blockingoffload { total += 100; } else total += 1000;
    switch (choice) { case 0: EACH(i, 2) total += 10000; break; default: break; }
    return total;
}

static int macros(void) {
    int total = 0;
    OFL_FOR (int i = 0; i < 2; i++) total += 1;
    FORWARD(__offload_for (int i = 0; i < 2; i++) { total += 10; })
    FORWARD(OFL_FOR (int i = 0; i < 2; i++)) total += 100;
    FORWARD(EXPECT(__offload_join(__offload { total += 1000; }) == 0));
    EACH(i, 1) {
#define STEP 10000
        total += STEP;
#undef STEP
#define STEP 100000
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++)
            total += STEP;
    }
    EACH(i, 1)
#pragma GCC unroll 2
        for (int k = 0; k < 2; k++)
            total += 1000000;
    return total;
}

static int directives(void) {
    int total = 0;
    if (!total)
#pragma GCC unroll 4
        __offload_for (int i = 0; i < 2; i++)
#pragma GCC ivdep
            __offload_for (int j = 0; j < i + 2; j++) __reduce(+: total) total++;
#ifdef __OFFLOAD__
    __offload_for
#else
    for
#endif
        (int i = 0; i < 2; i++) total += 10;
#ifdef __OFFLOAD__
    OFL_BLOCKING_OFFLOAD
#endif
    { total += 100; }
    return total;
}
// clang-format on

static void names(void) {
    const char *function = NULL;
    size_t size = 0;
    int line = 0;
    __blockingoffload {
        function = __func__;
        size = sizeof __func__;
        line = __LINE__;
    }
    EXPECT(line == __LINE__ - 2 && size == sizeof "names" && strcmp(function, "names") == 0);
}

int main(void) {
    EXPECT(bodies() == 12440);
    EXPECT(places(1) == 102 && places(0) == 21010);
    EXPECT(macros() == 2211222);
    EXPECT(directives() == 125);
    names();
}
