// Complex products and quotients have the host's bits, by each of GCC's three methods.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2 -fcx-limited-range
// test-run: -O1 -fcx-fortran-rules
// test-stats: !%{$stats->{host_calls}} || run([compiler('a.c'), '-dumpversion'])->{stdout} =~ /^11/
#include "both_sides.h"

#include <math.h>

static OPAQUE void combine_reals(struct results *results, _Complex double left, _Complex double right) {
    _Complex double values[] = {left * right, left / right, ~left - right, -left + 2, (_Complex float)left};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        KEEP_REAL(__real__ values[i]);
        KEEP_REAL(__imag__ values[i]);
    }
    KEEP(left == right);
}

static OPAQUE void combine_integers(struct results *results, _Complex int left, _Complex int right) {
    _Complex int quotient = left / right;
    _Complex int product = left * right;
    KEEP(__real__ quotient);
    KEEP(__imag__ quotient);
    KEEP(__real__ product - __imag__ product);
    KEEP(left != right);
}

static void compute(struct results *results, int one) {
    const double parts[] = {0.1 * one, -3, 7e150, INFINITY};
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++)
            combine_reals(results, __builtin_complex(parts[i], parts[j]),
                          __builtin_complex(parts[j], 1.0 / 3));
    }
    for (int i = -3; i < 4; i++)
        combine_integers(results, 170 * one + 55i, i * 3 + 4i);
}
