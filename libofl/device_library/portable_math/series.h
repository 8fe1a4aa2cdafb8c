// The exponential, logarithm, sine and cosine on the ranges where no special case arises. Each comes short,
// with an error near 2^-30 for a result in float, and precise, as a pair with an error below 2^-55.
#pragma once

#include "libofl/device_library/portable_math/pairs.h"

// Two parts of ln(2), of which the first has an exact product with any exponent.
#define LN_2_HEAD 0x1.62e42fefa2p-1
#define LN_2_TAIL 0x1.9ef35793c7673p-41

// e^x = (1 + excess) * 2^exponent, where the excess keeps its relative precision if the exponent is 0.
struct exponential {
    struct pair excess;
    int exponent;
};

// For |x| below 700.
INLINE struct exponential short_exponential(double x) {
    int n = nearest_int(x * M_LOG2E);
    double r = x - n * M_LN2;
    double tail = quadratic(r, 1. / 720, 1. / 5040, 1. / 40320);
    return (struct exponential){{r + r * r * quartic(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, tail), 0}, n};
}

// For |x| below 1400.
static inline struct exponential precise_exponential(struct pair x) {
    int n = nearest_int(x.high * M_LOG2E);
    struct pair r = sum(x.high - n * LN_2_HEAD, x.low - n * LN_2_TAIL);
    double h = r.high;
    double tail = quartic(h, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800, 1. / 87178291200);
    tail = quartic(h, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880, tail);
    tail = h * h * quartic(h, 1. / 2, 1. / 6, 1. / 24, 1. / 120, tail);
    return (struct exponential){ordered_sum(h, tail + r.low * (1 + h)), n};
}

INLINE struct pair mantissa_of(struct exponential e) {
    struct pair highs = ordered_sum(1, e.excess.high);
    return ordered_sum(highs.high, highs.low + e.excess.low);
}

// e^x * factor, for any x but a NaN and a factor within a few powers of two of 1.
INLINE double scaled_exp(struct pair x, struct pair factor) {
    if (!(magnitude(x.high) < 800))
        return factor.high * (x.high > 0 ? INFINITY : 0);
    struct exponential e = precise_exponential(x);
    return scaled(multiply(mantissa_of(e), factor).high, e.exponent);
}

// The n that puts a normal x * 2^-n between sqrt(1/2) and sqrt(2).
INLINE int nearest_exponent(double x) {
    return (int)((int64_t)(bits_of(x) - bits_of(M_SQRT1_2)) >> 52);
}

INLINE double without_exponent(double x, int n) {
    return from_bits(bits_of(x) - ((uint64_t)n << 52));
}

// ln(m) = 2 atanh(s), where s = (m - 1) / (m + 1). For a normal x above 0. The error is 2^-39, which pow
// needs.
INLINE double short_log(double x) {
    int n = nearest_exponent(x);
    double m = without_exponent(x, n);
    double s = (m - 1) / (m + 1);
    double z = s * s;
    return n * M_LN2 + s * quartic(z, 2, 2. / 3, 2. / 5, 2. / 7, quadratic(z, 2. / 9, 2. / 11, 2. / 13));
}

// The same for any finite x above 0, with an error near 2^-65.
static inline struct pair precise_log(struct pair x) {
    bool is_tiny = x.high < 0x1p-1000;
    double normal = is_tiny ? x.high * 0x1p100 : x.high;
    int n = nearest_exponent(normal);
    struct pair f = sum(without_exponent(normal, n) - 1, scaled(x.low, -n));
    struct pair s = divide(f, add(pair_of(2), f));
    struct pair square = multiply(s, s);
    double z = square.high;
    double tail = quadratic(z, 2. / 21, 2. / 23, 2. / 25);
    tail = quartic(z, 2. / 5, 2. / 7, 2. / 9, 2. / 11, quartic(z, 2. / 13, 2. / 15, 2. / 17, 2. / 19, tail));
    struct pair factor = ordered_sum(2. / 3, 0x1.5555555555555p-55 + z * tail);
    struct pair of_m = add(times(s, 2), multiply(multiply(s, square), factor));
    n -= is_tiny ? 100 : 0;
    return add(PAIR(n * LN_2_HEAD, n * LN_2_TAIL), of_m);
}

// The rest are for |x| up to pi / 4.

INLINE double short_sine(double x) {
    return x * quartic(x * x, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880);
}

INLINE double short_cosine(double x) {
    double z = x * x;
    return 1 + z * quartic(z, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800);
}

INLINE struct pair precise_sine(struct pair x) {
    double z = x.high * x.high;
    double tail = 1. / 6227020800 + z * (-1. / 1307674368000 + z * (1. / 355687428096000));
    tail = -1. / 6 + z * quartic(z, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800, tail);
    return ordered_sum(x.high, x.high * z * tail + x.low * (1 - z / 2));
}

INLINE struct pair precise_cosine(struct pair x) {
    double z = x.high * x.high;
    double tail = quadratic(z, 1. / 479001600, -1. / 87178291200, 1. / 20922789888000);
    tail = z * z * quartic(z, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800, tail);
    struct pair head = ordered_sum(1, -z / 2);
    return ordered_sum(head.high, head.low + (tail - x.high * x.low));
}
