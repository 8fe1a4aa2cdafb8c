// What the portable <math.h> is made of. Start here.
//
// Its bits are the same everywhere because it uses only integers, and the + - * / and square root of doubles,
// which OpenCL and the host both round correctly. Nothing is fused. A function of floats works in doubles,
// and a function of doubles in *pairs*: sums of two doubles, which hold about 105 bits. The series are
// Taylor's. There are no tables, since a device would have to read them through its cache.
#pragma once

#include "libofl/abi/portable_math.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

struct pair {
    double high;
    double low;
};

#define PAIR(high, low) ((struct pair){high, low})
#define HALF_PI PAIR(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54)
#define LN_2 PAIR(0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56)

union double_bits {
    double number;
    uint64_t bits;
};

INLINE uint64_t bits_of(double x) {
    return (union double_bits){.number = x}.bits;
}

INLINE double from_bits(uint64_t bits) {
    return (union double_bits){.bits = bits}.number;
}

// The library is compiled without builtins, which would make calls of <math.h>'s names for these.
INLINE double magnitude(double x) {
    return __builtin_fabs(x);
}

INLINE double with_sign(double x, double sign) {
    return __builtin_copysign(x, sign);
}

INLINE bool is_negative(double x) {
    return bits_of(x) >> 63;
}

// Processors make different NaNs, so each result that could be one goes through one of these two.
INLINE double one_nan(double x) {
    return x == x ? x : NAN;
}

INLINE float to_float(double x) {
    return x == x ? (float)x : NAN;
}

INLINE int nearest_int(double x) {
    return (int)(x + with_sign(0.5, x));
}

// For n from -1022 to 1023.
INLINE double two_to(int n) {
    return from_bits((uint64_t)(n + 1023) << 52);
}

// x * 2^n, for twice that range, with overflow and gradual underflow.
INLINE double scaled(double x, int n) {
    return x * two_to(n >> 1) * two_to(n - (n >> 1));
}

INLINE double quadratic(double x, double a, double b, double c) {
    return a + x * (b + x * c);
}

INLINE double quartic(double x, double a, double b, double c, double d, double e) {
    return quadratic(x, a, b, quadratic(x, c, d, e));
}

// The next three are exact.

// The first must be 0 or have the larger exponent.
INLINE struct pair ordered_sum(double larger, double smaller) {
    double high = larger + smaller;
    return PAIR(high, smaller - (high - larger));
}

INLINE struct pair sum(double a, double b) {
    double high = a + b;
    double from_b = high - a;
    return PAIR(high, (a - (high - from_b)) + (b - from_b));
}

// Dekker's method, but for the last bit: a mask splits the factors, since that cannot overflow.
INLINE struct pair product(double a, double b) {
    double a_top = from_bits(bits_of(a) >> 27 << 27);
    double b_top = from_bits(bits_of(b) >> 27 << 27);
    double high = a * b;
    return PAIR(high,
                a_top * b_top - high + a_top * (b - b_top) + (a - a_top) * b_top + (a - a_top) * (b - b_top));
}

INLINE struct pair pair_of(double x) {
    return PAIR(x, 0);
}

// For a factor that is a power of two, or minus one.
INLINE struct pair times(struct pair a, double factor) {
    return PAIR(a.high * factor, a.low * factor);
}

INLINE struct pair add(struct pair a, struct pair b) {
    struct pair highs = sum(a.high, b.high);
    return ordered_sum(highs.high, highs.low + (a.low + b.low));
}

INLINE struct pair subtract(struct pair a, struct pair b) {
    return add(a, times(b, -1));
}

INLINE struct pair multiply(struct pair a, struct pair b) {
    struct pair highs = product(a.high, b.high);
    return ordered_sum(highs.high, highs.low + (a.high * b.low + a.low * b.high));
}

INLINE struct pair divide(struct pair a, struct pair b) {
    double reciprocal = 1 / b.high;
    double guess = a.high * reciprocal;
    struct pair back = product(guess, b.high);
    return ordered_sum(guess, (a.high - back.high - back.low + a.low - guess * b.low) * reciprocal);
}

INLINE struct pair square_root(struct pair a) {
    double guess = __builtin_sqrt(a.high);
    struct pair back = product(guess, guess);
    return ordered_sum(guess, guess == 0 ? 0 : (a.high - back.high - back.low + a.low) / (2 * guess));
}
