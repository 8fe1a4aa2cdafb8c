// The portable error and gamma functions. They are seldom hot, so the forms for float round those for double.
#include "libofl/device_library/portable_math/series.h"

#include <ofl.h>

#define TWO_OVER_ROOT_PI PAIR(0x1.20dd750429b6dp+0, 0x1.1ae3a914fed8p-56)
// Up to here the error function's series cancels no more bits than a pair can spare.
#define END_OF_SERIES 3

static struct pair error_series(double x) {
    struct pair factor = times(product(x, x), -1);
    struct pair term = pair_of(x);
    struct pair total = term;
    for (int k = 1; magnitude(term.high) > magnitude(x) * 0x1p-72; k++) {
        term = divide(multiply(term, factor), pair_of(k));
        total = add(total, divide(term, pair_of(2 * k + 1)));
    }
    return multiply(total, TWO_OVER_ROOT_PI);
}

// erfc(x) = e^(-x^2) / sqrt(pi) / (x + 1/2 / (x + 2/2 / (x + 3/2 / ...))), which is Laplace's fraction.
static double error_fraction(double x) {
    if (x > 28)
        return 0;
    double rest = 0;
    for (int k = 44; k > 0; k--)
        rest = k * 0.5 / (x + rest);
    return scaled_exp(times(product(x, x), -1), divide(TWO_OVER_ROOT_PI, times(sum(x, rest), 2)));
}

double PORTABLE_MATH(erf)(double x) {
    if (!(magnitude(x) > 0x1p-900))
        return one_nan(x * TWO_OVER_ROOT_PI.high);
    return magnitude(x) < END_OF_SERIES ? error_series(x).high
                                        : with_sign(1 - error_fraction(magnitude(x)), x);
}

double PORTABLE_MATH(erfc)(double x) {
    if (x != x)
        return NAN;
    if (magnitude(x) < END_OF_SERIES)
        return subtract(pair_of(1), error_series(x)).high;
    double tail = error_fraction(magnitude(x));
    return x > 0 ? tail : 2 - tail;
}

float PORTABLE_MATH(erff)(float x) {
    return to_float(PORTABLE_MATH(erf)(x));
}

float PORTABLE_MATH(erfcf)(float x) {
    return to_float(PORTABLE_MATH(erfc)(x));
}

// Gamma(x) = e^exponent / divisor.
struct gamma {
    struct pair exponent;
    struct pair divisor;
};

// Stirling's series, for an x from 16 to 2^60.
static struct pair stirling(struct pair x) {
    double z = 1 / (x.high * x.high);
    double tail = quadratic(z, 1. / 1188, -691. / 360360, 1. / 156);
    tail = quartic(z, 1. / 12, -1. / 360, 1. / 1260, -1. / 1680, tail) / x.high;
    struct pair head = subtract(multiply(add(x, pair_of(-0.5)), precise_log(x)), x);
    return add(head, add(PAIR(0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55), pair_of(tail)));
}

// For |x| below 2^52.
INLINE struct pair sine_of_half_turns(double x) {
    int64_t quarters = (int64_t)(2 * x + with_sign(0.5, x));
    struct pair rest = multiply(pair_of(2 * x - (double)quarters), HALF_PI);
    return times(quarters & 1 ? precise_cosine(rest) : precise_sine(rest), quarters & 2 ? -1 : 1);
}

// For |x| from 2^-70 to 2^60, but not at a pole. Gamma(x) = Gamma(x + 1) / x brings x up to Stirling's range.
// From far below 0 it is reflected there: Gamma(x) = -pi / (x sin(pi x) Gamma(-x)).
static struct gamma find_gamma(double x) {
    bool is_reflected = x < -20;
    struct pair raised = pair_of(is_reflected ? -x : x);
    struct pair divisor = pair_of(1);
    if (is_reflected)
        divisor = divide(multiply(raised, sine_of_half_turns(x)), times(HALF_PI, 2));
    for (; raised.high < 16; raised = add(raised, pair_of(1)))
        divisor = multiply(divisor, raised);
    return (struct gamma){times(stirling(raised), is_reflected ? -1 : 1), divisor};
}

static struct pair log_of_gamma(struct gamma gamma) {
    return subtract(gamma.exponent, precise_log(times(gamma.divisor, with_sign(1, gamma.divisor.high))));
}

INLINE bool is_pole(double x) {
    return x <= 0 && (x < -0x1p52 || (double)(int64_t)x == x);
}

double PORTABLE_MATH(tgamma)(double x) {
    if (magnitude(x) < 0x1p-70)
        return 1 / x;
    if (x != x || is_pole(x))
        return NAN;
    if (x > 200)
        return INFINITY;
    struct gamma gamma = find_gamma(x);
    return scaled_exp(log_of_gamma(gamma), pair_of(with_sign(1, gamma.divisor.high)));
}

// ln(Gamma(2 + t)) for |t| up to 1/16. The coefficient of (-t)^k is (zeta(k) - 1) / k.
INLINE struct pair log_gamma_near_two(double t) {
    double tail = quadratic(-t, 9.945751278180853e-05, 4.492623673813314e-05, 2.050721277567069e-05);
    tail = quartic(-t, 0.0028905103307415234, 0.001192753911703261, 0.0005096695247430425,
                   0.00022315475845357939, tail);
    tail =
        quartic(-t, 0.3224670334241132, 0.0673523010531981, 0.020580808427784546, 0.007385551028673986, tail);
    return multiply(pair_of(t), ordered_sum(0x1.b0ee6072093cep-2, 0x1.6cb90701fbfabp-58 + t * tail));
}

double PORTABLE_MATH(lgamma_r)(double x, int *sign) {
    *sign = x == 0 && is_negative(x) ? -1 : 1;
    if (x != x || x == INFINITY || is_pole(x))
        return x == x ? INFINITY : NAN;
    if (magnitude(x) < 0x1p-70 || x > 0x1p60) {
        *sign = x < 0 ? -1 : 1;
        struct pair log = precise_log(pair_of(magnitude(x)));
        return x < 1 ? -log.high : x * add(log, pair_of(-1)).high;
    }
    if (magnitude(x - 2) < 1. / 16)
        return log_gamma_near_two(x - 2).high;
    if (magnitude(x - 1) < 1. / 16)
        return subtract(log_gamma_near_two(x - 1), precise_log(pair_of(x))).high;
    struct gamma gamma = find_gamma(x);
    *sign = gamma.divisor.high < 0 ? -1 : 1;
    return log_of_gamma(gamma).high;
}

// Iterations would race for signgam.
double PORTABLE_MATH(lgamma)(double x) {
    int sign;
    double result = PORTABLE_MATH(lgamma_r)(x, &sign);
    if (!ofl_on_device())
        signgam = sign;
    return result;
}

float PORTABLE_MATH(tgammaf)(float x) {
    return to_float(PORTABLE_MATH(tgamma)(x));
}

float PORTABLE_MATH(lgammaf_r)(float x, int *sign) {
    return to_float(PORTABLE_MATH(lgamma_r)(x, sign));
}

float PORTABLE_MATH(lgammaf)(float x) {
    return to_float(PORTABLE_MATH(lgamma)(x));
}
