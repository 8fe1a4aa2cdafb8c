// The functions of <complex.h> are near glibc's on seeded numbers, and have its infinities, NaNs and signs of
// zero.
// test-run: -O2
// test-flags: -D_GNU_SOURCE -fno-builtin
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include "seeded.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { EDGES = 26, CASES = EDGES * EDGES + 3000, FUNCTIONS = 19, MOST_ULPS = 16 };

// clang-format off
#define FOR_EACH_FUNCTION(X)                                                                                   \
    X(cexp) X(clog) X(clog10) X(csqrt) X(csin) X(ccos) X(ctan) X(csinh) X(ccosh) X(ctanh) X(casin) X(cacos) \
    X(catan) X(casinh) X(cacosh) X(catanh) X(conj) X(cproj)
// clang-format on

#define NAME(function) #function,
#define ON_DOUBLE(function) *to++ = function(z);
#define ON_FLOAT(function) *to++ = function##f(z);

static const char *const names[] = {FOR_EACH_FUNCTION (NAME) "cpow"};

static bool is_modest(double complex z) {
    return cabs(z) > 0.01 && cabs(z) < 100;
}

static void apply_double(double complex *to, double complex z) {
    FOR_EACH_FUNCTION (ON_DOUBLE)
        *to = is_modest(z) ? cpow(z, 0.75 - 0.5 * I) : 0;
}

static void apply_float(float complex *to, float complex z) {
    FOR_EACH_FUNCTION (ON_FLOAT)
        *to = is_modest(z) ? cpowf(z, 0.75F - 0.5F * I) : 0;
}

// Beside a NaN, or from an infinite or NaN operand, the standard leaves some signs open.
static bool is_near(double actual, double expected, bool has_sign, double size, bool is_float) {
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    if (has_sign && !signbit(actual) != !signbit(expected))
        return false;
    double ulp = is_float ? fmax(size * FLT_EPSILON, FLT_TRUE_MIN) : fmax(size * DBL_EPSILON, DBL_TRUE_MIN);
    return fabs(actual) == fabs(expected) ||
           (isfinite(expected) && fabs(fabs(actual) - fabs(expected)) <= MOST_ULPS * ulp);
}

static void expect_near(int function, double complex z, double complex actual, double complex expected,
                        bool is_float) {
    bool has_signs = !isnan(creal(expected) + cimag(expected)) && !isnan(creal(z)) && !isnan(cimag(z)) &&
                     !(isinf(creal(z)) && isinf(cimag(z)));
    // A power is as good as its magnitude. In the others, each part is as good as itself.
    bool is_power = function == FUNCTIONS - 1;
    if (is_near(creal(actual), creal(expected), has_signs, is_power ? cabs(expected) : fabs(creal(expected)),
                is_float) &&
        is_near(cimag(actual), cimag(expected), has_signs, is_power ? cabs(expected) : fabs(cimag(expected)),
                is_float))
        return;
    fprintf(stderr, "%s%s(%a, %a) is (%a, %a), not (%a, %a)\n", names[function], is_float ? "f" : "",
            creal(z), cimag(z), creal(actual), cimag(actual), creal(expected), cimag(expected));
    exit(EXIT_FAILURE);
}

static double part(int number, int edge, uint64_t *state, bool is_float) {
    const double edges[EDGES / 2] = {0,
                                     is_float ? FLT_TRUE_MIN * 8 : DBL_TRUE_MIN * 8,
                                     1e-20,
                                     0.6,
                                     0.8,
                                     1,
                                     2,
                                     30,
                                     is_float ? 89 : 710,
                                     1e18,
                                     is_float ? FLT_MAX : DBL_MAX,
                                     INFINITY,
                                     NAN};
    if (number < EDGES * EDGES)
        return edge % 2 ? -edges[edge / 2] : edges[edge / 2];
    return ldexp(random_below(state, 1 << 24) / 0x1p23 - 1, (int)random_below(state, 12) - 7);
}

int main(void) {
    static double complex doubles[CASES];
    static double complex from_doubles[CASES][FUNCTIONS];
    static float complex floats[CASES];
    static float complex from_floats[CASES][FUNCTIONS];
    uint64_t state = 5;
    for (int i = 0; i < CASES; i++) {
        doubles[i] = __builtin_complex(part(i, i / EDGES, &state, false), part(i, i % EDGES, &state, false));
        floats[i] = __builtin_complex(part(i, i / EDGES, &state, true), part(i, i % EDGES, &state, true));
    }
    __offload_for (int i = 0; i < CASES; i++) {
        apply_double(from_doubles[i], doubles[i]);
        apply_float(from_floats[i], floats[i]);
    }
    for (int i = 0; i < CASES; i++) {
        double complex expected[FUNCTIONS];
        float complex expected_floats[FUNCTIONS];
        apply_double(expected, doubles[i]);
        apply_float(expected_floats, floats[i]);
        for (int k = 0; k < FUNCTIONS; k++) {
            expect_near(k, doubles[i], from_doubles[i][k], expected[k], false);
            expect_near(k, floats[i], from_floats[i][k], expected_floats[k], true);
        }
    }
}
