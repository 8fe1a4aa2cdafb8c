// The portable exponentials, logarithms, powers and hyperbolic functions.
#include "libofl/device_library/portable_math/series.h"

// Past this, every float function here has overflowed or settled. A NaN passes.
INLINE double within_float_range(double x) {
    return x > 150 ? 150 : x < -150 ? -150 : x;
}

INLINE double float_exp(double x) {
    struct exponential e = short_exponential(within_float_range(x));
    return (1 + e.excess.high) * two_to(e.exponent);
}

INLINE double float_expm1(double x) {
    struct exponential e = short_exponential(within_float_range(x));
    return e.excess.high * two_to(e.exponent) + (two_to(e.exponent) - 1);
}

// For |x| below 700.
INLINE struct pair double_expm1(double x) {
    struct exponential e = precise_exponential(pair_of(x));
    return add(times(e.excess, two_to(e.exponent)), sum(two_to(e.exponent), -1));
}

// e^(x * factor), for a factor whose magnitude is 0, or from 2^-60 to 1000.
INLINE double exp_of_product(double x, struct pair factor) {
    if (x != x)
        return NAN;
    double rough = x * factor.high;
    if (magnitude(rough) > 800)
        return rough > 0 ? INFINITY : 0;
    struct exponential e = precise_exponential(multiply(pair_of(x), factor));
    return scaled(mantissa_of(e).high, e.exponent);
}

INLINE bool has_finite_log(double x) {
    return x > 0 && x < INFINITY;
}

INLINE double other_log(double x) {
    return x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
}

INLINE double float_log(double x) {
    return has_finite_log(x) ? short_log(x) : other_log(x);
}

INLINE double float_log1p(double x) {
    return magnitude(x) < 0x1p-16 ? x - x * x / 2 : float_log(1 + x);
}

// As precise_log, in a third of the time, with an error below 2^-53. Since 2s = f - f^2 / 2 + s f^2 / 2,
// where f = m - 1, most of the result is exact.
static struct pair double_log(double x) {
    bool is_tiny = x < 0x1p-1000;
    double normal = is_tiny ? x * 0x1p100 : x;
    int n = nearest_exponent(normal);
    double f = without_exponent(normal, n) - 1;
    double s = f / (2 + f);
    double z = s * s;
    double tail = quartic(z, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19 + z * (2. / 21));
    tail = z * quartic(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9, tail);
    n -= is_tiny ? 100 : 0;
    struct pair head = ordered_sum(n * LN_2_HEAD, f);
    return ordered_sum(head.high, head.low + n * LN_2_TAIL + s * (f * f / 2 + tail) - f * f / 2);
}

INLINE double log_times(double x, struct pair factor) {
    return has_finite_log(x) ? multiply(double_log(x), factor).high : other_log(x);
}

float PORTABLE_MATH(expf)(float x) {
    return to_float(float_exp(x));
}

float PORTABLE_MATH(exp2f)(float x) {
    return to_float(float_exp(x * M_LN2));
}

float PORTABLE_MATH(exp10f)(float x) {
    return to_float(float_exp(x * M_LN10));
}

float PORTABLE_MATH(expm1f)(float x) {
    return to_float(with_sign(float_expm1(x), x));
}

double PORTABLE_MATH(exp)(double x) {
    if (!(magnitude(x) < 800))
        return x > 0 ? INFINITY : x < 0 ? 0 : NAN;
    struct exponential e = precise_exponential(pair_of(x));
    return scaled(mantissa_of(e).high, e.exponent);
}

double PORTABLE_MATH(exp2)(double x) {
    return exp_of_product(x, LN_2);
}

double PORTABLE_MATH(exp10)(double x) {
    return exp_of_product(x, PAIR(0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53));
}

double PORTABLE_MATH(expm1)(double x) {
    return magnitude(x) < 50 ? with_sign(double_expm1(x).high, x) : x < 0 ? -1 : PORTABLE_MATH(exp)(x);
}

float PORTABLE_MATH(logf)(float x) {
    return to_float(float_log(x));
}

float PORTABLE_MATH(log2f)(float x) {
    return to_float(float_log(x) * M_LOG2E);
}

float PORTABLE_MATH(log10f)(float x) {
    return to_float(float_log(x) * M_LOG10E);
}

float PORTABLE_MATH(log1pf)(float x) {
    return to_float(float_log1p(x));
}

double PORTABLE_MATH(log)(double x) {
    return has_finite_log(x) ? double_log(x).high : other_log(x);
}

double PORTABLE_MATH(log2)(double x) {
    return log_times(x, PAIR(0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56));
}

double PORTABLE_MATH(log10)(double x) {
    return log_times(x, PAIR(0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57));
}

double PORTABLE_MATH(log1p)(double x) {
    if (magnitude(x) < 0x1p-54)
        return x;
    return has_finite_log(1 + x) ? precise_log(sum(1, x)).high : other_log(1 + x);
}

// The cases are those of C's annex F.
INLINE double power(double x, double y, bool is_precise) {
    double size = magnitude(x);
    bool is_huge = !(magnitude(y) < 0x1p53);
    int64_t whole = is_huge ? 0 : (int64_t)y;
    double sign = whole & 1 && (double)whole == y ? with_sign(1, x) : 1;
    if (y == 0 || x == 1)
        return 1;
    if (x != x || y != y || (has_finite_log(-x) && !is_huge && (double)whole != y))
        return NAN;
    if (size == 1)
        return sign;
    if (!has_finite_log(size))
        return sign * ((size == 0) == (y < 0) ? INFINITY : 0);
    return sign *
           (is_precise ? exp_of_product(y, precise_log(pair_of(size))) : float_exp(y * short_log(size)));
}

float PORTABLE_MATH(powf)(float x, float y) {
    return to_float(power(x, y, false));
}

double PORTABLE_MATH(pow)(double x, double y) {
    return power(x, y, true);
}

float PORTABLE_MATH(cbrtf)(float x) {
    return to_float(has_finite_log(magnitude(x)) ? with_sign(float_exp(short_log(magnitude(x)) * (1. / 3)), x)
                                                 : x);
}

double PORTABLE_MATH(cbrt)(double x) {
    if (!has_finite_log(magnitude(x)))
        return one_nan(x);
    struct pair third = PAIR(1. / 3, 0x1.5555555555555p-56);
    return with_sign(exp_of_product(1, multiply(precise_log(pair_of(magnitude(x))), third)), x);
}

float PORTABLE_MATH(hypotf)(float x, float y) {
    if (magnitude(x) == INFINITY || magnitude(y) == INFINITY)
        return INFINITY;
    return to_float(__builtin_sqrt((double)x * x + (double)y * y));
}

double PORTABLE_MATH(hypot)(double x, double y) {
    if (magnitude(x) == INFINITY || magnitude(y) == INFINITY)
        return INFINITY;
    double both = magnitude(x) + magnitude(y);
    int shift = both > 0x1p400 ? -700 : both < 0x1p-400 ? 700 : 0;
    x *= two_to(shift);
    y *= two_to(shift);
    return one_nan(square_root(add(product(x, x), product(y, y))).high * two_to(-shift));
}

float PORTABLE_MATH(sinhf)(float x) {
    double excess = float_expm1(magnitude(x));
    return to_float(with_sign((excess + excess / (excess + 1)) / 2, x));
}

float PORTABLE_MATH(coshf)(float x) {
    double growth = float_exp(magnitude(x));
    return to_float((growth + 1 / growth) / 2);
}

float PORTABLE_MATH(tanhf)(float x) {
    double excess = float_expm1(2 * magnitude(x));
    return to_float(with_sign(excess / (excess + 2), x));
}

// Past this, e^-x is nothing beside e^x.
#define ONE_SIDED 25

// (e^x + sign e^-x) / 2, for an x that is not negative.
static double half_sum(double x, double sign) {
    if (!(x < ONE_SIDED))
        return x == x ? scaled_exp(pair_of(x), pair_of(0.5)) : NAN;
    struct pair excess = double_expm1(x);
    struct pair shortfall = divide(excess, add(pair_of(1), excess));
    return add(pair_of(1 + sign), add(excess, times(shortfall, -sign))).high / 2;
}

double PORTABLE_MATH(sinh)(double x) {
    return one_nan(with_sign(half_sum(magnitude(x), -1), x));
}

double PORTABLE_MATH(cosh)(double x) {
    return half_sum(magnitude(x), 1);
}

double PORTABLE_MATH(tanh)(double x) {
    if (!(magnitude(x) < ONE_SIDED))
        return x == x ? with_sign(1, x) : NAN;
    struct pair excess = double_expm1(2 * magnitude(x));
    return with_sign(divide(excess, add(pair_of(2), excess)).high, x);
}

float PORTABLE_MATH(asinhf)(float x) {
    double size = magnitude(x);
    return to_float(size < 0x1p-13 ? x : with_sign(float_log(size + __builtin_sqrt(size * size + 1)), x));
}

float PORTABLE_MATH(acoshf)(float x) {
    return x >= 1 ? to_float(float_log(x + __builtin_sqrt((double)x * x - 1))) : NAN;
}

float PORTABLE_MATH(atanhf)(float x) {
    double size = magnitude(x);
    return to_float(size < 0x1p-13 ? x : with_sign(float_log((1 + size) / (1 - size)) / 2, x));
}

// ln(x + sqrt(x^2 + offset)), for a finite x above 0.
static double inverse_hyperbolic(double x, double offset) {
    bool is_large = x > 0x1p30;
    struct pair argument =
        is_large ? pair_of(x) : add(pair_of(x), square_root(add(product(x, x), pair_of(offset))));
    return add(precise_log(argument), times(LN_2, is_large)).high;
}

double PORTABLE_MATH(asinh)(double x) {
    double size = magnitude(x);
    return size > 0x1p-27 && size < INFINITY ? with_sign(inverse_hyperbolic(size, 1), x) : one_nan(x);
}

double PORTABLE_MATH(acosh)(double x) {
    return x == INFINITY ? x : x >= 1 ? inverse_hyperbolic(x, -1) : NAN;
}

double PORTABLE_MATH(atanh)(double x) {
    if (!(magnitude(x) < 1))
        return magnitude(x) == 1 ? x * INFINITY : NAN;
    return magnitude(x) < 0x1p-27 ? x : precise_log(divide(sum(1, x), sum(1, -x))).high / 2;
}
