// Each function of the portable <math.h> gives the same bits on the host, on the device and when GCC folds
// it, and is within 2 ulps of the C library's for long double.
// test-flags: -D_GNU_SOURCE -fplugin-arg-ofl-math=portable
// test-run: -O2 -march=native
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include "seeded.h"

#include <float.h>
#include <math.h>
#include <string.h>

// clang-format off
#define FUNCTIONS(X)                                                                                        \
    X(sin, x) X(cos, x) X(tan, x) X(asin, x) X(acos, x) X(atan, x) X(sinh, x) X(cosh, x) X(tanh, x)         \
    X(asinh, x) X(acosh, x) X(atanh, x) X(exp, x) X(exp2, x) X(exp10, x) X(expm1, x) X(cbrt, x) X(log, x)   \
    X(log2, x) X(log10, x) X(log1p, x) X(erf, x) X(erfc, x) X(tgamma, x) X(lgamma, x) X(atan2, x, y)        \
    X(pow, x, y) X(hypot, x, y)
// clang-format on

#define ENUMERATOR(name, ...) IS_##name,
enum { FUNCTIONS(ENUMERATOR) KINDS, COUNT = 4000 };

struct results {
    double wide[KINDS];
    float narrow[KINDS];
};

static const double edges[] = {0,
                               -0.,
                               1,
                               -1,
                               2,
                               -2,
                               .5,
                               -3,
                               10,
                               INFINITY,
                               -INFINITY,
                               NAN,
                               DBL_TRUE_MIN,
                               -DBL_MAX,
                               FLT_TRUE_MIN,
                               FLT_MAX,
                               710.4,
                               -745.1,
                               171.6,
                               -177.5,
                               0x1p52 + 1,
                               -0x1p52 - 1,
                               6381956970095103 * 0x1p797}; // the nearest to a multiple of pi / 2
enum { EDGES = sizeof edges / sizeof *edges };

static double xs[COUNT], ys[COUNT];
static struct results on_device[COUNT];

static double pick(uint64_t *state) {
    uint64_t bits = random_word(state);
    double unit = (double)(int64_t)random_word(state) * 0x1p-63;
    switch (bits % 6) {
    case 0:
        return ldexp(unit, (int)(bits >> 8 & 2047) - 1024);
    case 1:
        return ldexp(unit, (int)(bits >> 8 & 255) - 128);
    case 2:
        return (int)(bits >> 8 & 3) - 1 + ldexp(unit, -(int)(bits >> 16 & 63));
    case 3:
        return M_PI_2 * (double)(bits >> 40 >> (bits >> 8 & 15));
    default:
        return ldexp(unit, (int)(bits >> 8 & 7));
    }
}

static inline __attribute__((always_inline)) void compute(double x, double y, struct results *results) {
#define COMPUTE(name, ...)                        \
    results->wide[IS_##name] = name(__VA_ARGS__); \
    results->narrow[IS_##name] = name##f(__VA_ARGS__);
    FUNCTIONS(COMPUTE)
}

static void expect_close(const char *name, long double got, long double truth, int digits, int least_exponent,
                         long double rounded) {
    int exponent = isfinite(truth) && truth != 0 ? ilogbl(truth) + 1 : least_exponent;
    long double ulp = ldexpl(1, (exponent > least_exponent ? exponent : least_exponent) - digits);
    int is_right =
        isnan(truth) ? isnan(got) && !signbit(got)
                     : !signbit(got) == !signbit(truth) && (got == rounded || fabsl(got - truth) <= 2 * ulp);
    if (!is_right)
        fprintf(stderr, "%s gives %La, not %La\n", name, got, truth);
    EXPECT(is_right);
}

static void expect_accurate(double x, double y, const struct results *results) {
#define CHECK_WIDE(name, ...)                                      \
    truth = name##l(__VA_ARGS__);                                  \
    if (IS_##name != IS_lgamma || x > 0 || fabsl(truth) > 1. / 64) \
        expect_close(#name, results->wide[IS_##name], truth, DBL_MANT_DIG, DBL_MIN_EXP, (double)truth);
#define CHECK_NARROW(name, ...)   \
    truth = name##l(__VA_ARGS__); \
    expect_close(#name "f", results->narrow[IS_##name], truth, FLT_MANT_DIG, FLT_MIN_EXP, (float)truth);
    long double truth;
    FUNCTIONS(CHECK_WIDE)
    x = (float)x;
    y = (float)y;
    FUNCTIONS(CHECK_NARROW)
}

__attribute__((noipa)) static void compute_at_run_time(double x, double y, struct results *results) {
    compute(x, y, results);
}

// For these arguments the portable results are not the nearest, which GCC's own would be.
static void test_constants(void) {
    const double folded = sin(-0.83868297941707981);
    volatile double x = -0.83868297941707981;
    double (*volatile by_address)(double) = sin;
    EXPECT(sin(x) != (double)sinl(x));
    EXPECT(folded == sin(x) && by_address(x) == folded);

    struct results propagated;
    struct results computed;
    compute(0.78369270904011712, 1.5, &propagated);
    compute_at_run_time(0.78369270904011712, 1.5, &computed);
    EXPECT(memcmp(&propagated, &computed, sizeof computed) ==
           0); // NOLINT(bugprone-suspicious-memory-comparison)
}

static void test_second_results(void) {
    volatile double x = -2.5;
    double sine;
    double cosine;
    float narrow_sine;
    float narrow_cosine;
    int sign;
    sincos(x, &sine, &cosine);
    sincosf((float)x, &narrow_sine, &narrow_cosine);
    EXPECT(sine == sin(x) && cosine == cos(x) && narrow_sine == sinf(x) && narrow_cosine == cosf(x));
    EXPECT(lgamma_r(x, &sign) == lgamma(x) && sign == -1 && signgam == -1);
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++) {
        xs[i] = i < EDGES * EDGES ? edges[i % EDGES] : pick(&state);
        ys[i] = i < EDGES * EDGES ? edges[i / EDGES] : pick(&state);
    }
    __offload_for (int i = 0; i < COUNT; i++)
        compute(xs[i], ys[i], &on_device[i]);
    for (int i = 0; i < COUNT; i++) {
        struct results on_host;
        compute_at_run_time(xs[i], ys[i], &on_host);
        EXPECT(memcmp(&on_host, &on_device[i], sizeof on_host) ==
               0); // NOLINT(bugprone-suspicious-memory-comparison)
        expect_accurate(xs[i], ys[i], &on_host);
    }
    test_constants();
    test_second_results();
    return 0;
}
