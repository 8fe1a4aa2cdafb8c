// The portable sine, cosine and tangent, and their inverses.
#include "libofl/device_library/portable_math/series.h"

// An angle as a number of quarter turns, and a rest of up to an eighth of a turn either way.
struct angle {
    struct pair rest;
    uint32_t quarters;
};

// Below this, the number of quarter turns has an exact product with 33 bits of pi / 2.
#define LARGE_ANGLE 0x1p20

// The 64 bits that start `shift` bits into `first`.
INLINE uint64_t window(uint64_t first, uint64_t second, int shift) {
    return first << shift | second >> 1 >> (63 - shift);
}

// A large angle is an integer m times 2^e. Of the bits of 2 / pi, those that multiply it to whole turns are
// skipped, and the next few give its quarter turns with a long fraction: Payne and Hanek's method.
INLINE struct angle reduce_large_float(double x) {
    const uint64_t first = 0xa2f9836e4e441529;
    const uint64_t second = 0xfc2757d1f534ddc0;
    const uint64_t third = 0xdb6295993c439041;
    uint64_t m = (bits_of(x) >> 29 & 0x7fffff) | 0x800000;
    int position = (int)(bits_of(x) >> 52 & 0x7ff) - (1023 + 23) + 62;
    uint64_t a = position < 64 ? 0 : position < 128 ? first : second;
    uint64_t b = position < 64 ? first : position < 128 ? second : third;
    uint64_t c = position < 64 ? second : position < 128 ? third : 0xfe5163abdebbc561;
    uint64_t turns = m * window(a, b, position & 63) + (m * (window(b, c, position & 63) >> 32) >> 32);
    turns = x < 0 ? -turns : turns;
    double rest = (double)(int64_t)(turns << 2) * (M_PI_2 * 0x1p-64);
    return (struct angle){{rest + (x - x), 0}, (uint32_t)((turns + (UINT64_C(1) << 61)) >> 62)};
}

// Only the high part of the rest is set. It is a NaN if x is not finite.
INLINE struct angle reduce_float(double x) {
    if (__builtin_expect(!(magnitude(x) < LARGE_ANGLE), 0))
        return reduce_large_float(x);
    int n = nearest_int(x * M_2_PI);
    return (struct angle){{x - n * 0x1.921fb544p0 - n * 0x1.0b4611a626331p-34, 0}, (uint32_t)n};
}

// The bits of 2 / pi, after a word of zeros. A switch would become a table.
INLINE uint64_t two_over_pi(int word) {
#define WORD(number, bits) (word == (number) ? UINT64_C(bits) : 0)
    return WORD(1, 0xa2f9836e4e441529) | WORD(2, 0xfc2757d1f534ddc0) | WORD(3, 0xdb6295993c439041) |
           WORD(4, 0xfe5163abdebbc561) | WORD(5, 0xb7246e3a424dd2e0) | WORD(6, 0x06492eea09d1921c) |
           WORD(7, 0xfe1deb1cb129a73e) | WORD(8, 0xe88235f52ebb4484) | WORD(9, 0xe99c7026b45f7e41) |
           WORD(10, 0x3991d639835339f4) | WORD(11, 0x9c845f8bbdf9283b) | WORD(12, 0x1ff897ffde05980f) |
           WORD(13, 0xef2f118b5a0a6d1f) | WORD(14, 0x6d367ecf27cb09b7) | WORD(15, 0x4f463f669e5fea2d) |
           WORD(16, 0x7527bac7ebe5f17b) | WORD(17, 0x3d0739f78a5292ea) | WORD(18, 0x6bfb5fb11f8d5d08) |
           WORD(19, 0x56033046fc7b6bab);
#undef WORD
}

// As for a float, but multiplying 32 bits at a time from the lowest. The last 128 bits of the product are
// kept.
static struct angle reduce_large_double(double x) {
    uint64_t m_low = (uint32_t)bits_of(x);
    uint64_t m_high = (bits_of(x) >> 32 & 0xfffff) | 0x100000;
    int position = (int)(bits_of(x) >> 52 & 0x7ff) - (1023 + 52) + 62;
    uint64_t carry = 0;
    uint64_t top = 0;
    uint64_t bottom = 0;
    for (int at = position + 160; at >= position; at -= 32) {
        uint64_t digit = window(two_over_pi(at >> 6), two_over_pi((at >> 6) + 1), at & 63) >> 32;
        uint64_t column = m_low * digit + (uint32_t)carry;
        carry = (carry >> 32) + (column >> 32) + m_high * digit;
        bottom = bottom >> 32 | top << 32;
        top = top >> 32 | column << 32;
    }
    struct pair fraction = sum((double)((int64_t)(top << 2) >> 11) * 0x1p-53,
                               (double)(window(top, bottom, 55) >> 11) * 0x1p-106);
    fraction = sum(fraction.high, fraction.low + (double)(bottom & 0xfffff) * 0x1p-126);
    uint32_t quarters = (uint32_t)((top + (UINT64_C(1) << 61)) >> 62);
    return (struct angle){times(multiply(fraction, HALF_PI), with_sign(1, x) + (x - x)),
                          x < 0 ? -quarters : quarters};
}

static struct angle reduce_double(double x) {
    if (__builtin_expect(!(magnitude(x) < LARGE_ANGLE), 0))
        return reduce_large_double(x);
    int n = nearest_int(x * M_2_PI);
    struct pair rough = sum(x - n * 0x1.921fb544p0, n * -0x1.0b4611a6p-34);
    struct pair fine = sum(rough.high, n * -0x1.3198a2ep-69);
    return (struct angle){PAIR(fine.high, rough.low + fine.low - n * 0x1.b839a252049c1p-104), (uint32_t)n};
}

// Both series are summed, so that lanes of a GPU do not part.
INLINE float float_sine(struct angle angle, uint32_t more_quarters) {
    uint32_t quarters = angle.quarters + more_quarters;
    double sine = short_sine(angle.rest.high);
    double cosine = short_cosine(angle.rest.high);
    return to_float(from_bits(bits_of(quarters & 1 ? cosine : sine) ^ (uint64_t)(quarters >> 1) << 63));
}

static double double_sine(struct angle angle, uint32_t more_quarters) {
    uint32_t quarters = angle.quarters + more_quarters;
    double result = quarters & 1 ? precise_cosine(angle.rest).high : precise_sine(angle.rest).high;
    return one_nan(quarters & 2 ? -result : result);
}

// Below this, each odd function here gives its argument. That keeps the sign of a zero, too.
#define TINY 0x1p-27

float PORTABLE_MATH(sinf)(float x) {
    return float_sine(reduce_float(x), 0);
}

float PORTABLE_MATH(cosf)(float x) {
    return float_sine(reduce_float(x), 1);
}

void PORTABLE_MATH(sincosf)(float x, float *sine, float *cosine) {
    struct angle angle = reduce_float(x);
    *sine = float_sine(angle, 0);
    *cosine = float_sine(angle, 1);
}

float PORTABLE_MATH(tanf)(float x) {
    struct angle angle = reduce_float(x);
    double sine = short_sine(angle.rest.high);
    double cosine = short_cosine(angle.rest.high);
    return to_float((angle.quarters & 1 ? -cosine : sine) / (angle.quarters & 1 ? sine : cosine));
}

double PORTABLE_MATH(sin)(double x) {
    return magnitude(x) < TINY ? x : double_sine(reduce_double(x), 0);
}

double PORTABLE_MATH(cos)(double x) {
    return double_sine(reduce_double(x), 1);
}

void PORTABLE_MATH(sincos)(double x, double *sine, double *cosine) {
    struct angle angle = reduce_double(x);
    *sine = magnitude(x) < TINY ? x : double_sine(angle, 0);
    *cosine = double_sine(angle, 1);
}

double PORTABLE_MATH(tan)(double x) {
    if (magnitude(x) < TINY)
        return x;
    struct angle angle = reduce_double(x);
    struct pair sine = precise_sine(angle.rest);
    struct pair cosine = precise_cosine(angle.rest);
    bool is_odd = angle.quarters & 1;
    return one_nan(divide(is_odd ? times(cosine, -1) : sine, is_odd ? sine : cosine).high);
}

// The angle of a point is found in the first eighth of a turn, where its smaller coordinate is the rise.
// There, atan(rise / run) = atan(c) + atan((rise - c run) / (run + c rise)) for a slope c that makes the last
// small.
INLINE float float_angle(double y, double x) {
    bool is_steep = magnitude(y) > magnitude(x);
    double rise = magnitude(is_steep ? x : y);
    double run = magnitude(is_steep ? y : x);
    if (run == INFINITY || run == 0) {
        rise = rise == INFINITY ? 1 : rise * 0;
        run = 1;
    }
    bool is_past = rise > (M_SQRT2 - 1) * run;
    double t = (is_past ? rise - run : rise) / (is_past ? rise + run : run);
    double z = t * t;
    double tail = quartic(z, 1. / 9, -1. / 11, 1. / 13, -1. / 15, 1. / 17);
    double angle = (is_past ? M_PI_4 : 0) + t * quartic(z, 1, -1. / 3, 1. / 5, -1. / 7, tail);
    angle = is_steep ? M_PI_2 - angle : angle;
    return to_float(with_sign(is_negative(x) ? M_PI - angle : angle, y));
}

// For coordinates that are not negative, and of which the larger is within a few hundred powers of two of 1.
static double double_angle(struct pair y, struct pair x, bool is_left) {
    bool is_steep = y.high > x.high;
    struct pair rise = is_steep ? x : y;
    struct pair run = is_steep ? y : x;
    double slope = rise.high < 0.25 * run.high ? 0 : rise.high < 0.72 * run.high ? 0.5 : 1;
    struct pair base =
        slope == 0.5 ? PAIR(0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56) : times(HALF_PI, slope / 2);
    struct pair t = divide(subtract(rise, times(run, slope)), add(run, times(rise, slope)));
    double z = t.high * t.high;
    double tail = quartic(z, -1. / 19, 1. / 21, -1. / 23, 1. / 25, -1. / 27);
    tail =
        quartic(z, -1. / 3, 1. / 5, -1. / 7, 1. / 9, quartic(z, -1. / 11, 1. / 13, -1. / 15, 1. / 17, tail));
    struct pair angle = add(base, PAIR(t.high, t.low + t.high * z * tail));
    double quarters = is_steep ? 1 : is_left ? 2 : 0;
    return add(times(HALF_PI, quarters), times(angle, is_steep == is_left ? 1 : -1)).high;
}

float PORTABLE_MATH(atan2f)(float y, float x) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    return float_angle(y, x);
}

float PORTABLE_MATH(atanf)(float x) {
    return float_angle(x, 1);
}

INLINE double float_leg(double x) {
    return magnitude(x) <= 1 ? __builtin_sqrt(1 - x * x) : NAN;
}

float PORTABLE_MATH(asinf)(float x) {
    return float_angle(x, float_leg(x));
}

float PORTABLE_MATH(acosf)(float x) {
    return float_angle(float_leg(x), x);
}

double PORTABLE_MATH(atan2)(double y,
                            double x) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    if (x != x || y != y)
        return NAN;
    double rise = magnitude(y);
    double run = magnitude(x);
    double larger = rise > run ? rise : run;
    if (larger == INFINITY || larger == 0) {
        rise = rise == INFINITY;
        run = run == larger;
    } else if (!is_negative(x) && rise < run * 0x1p-60) {
        return y / x;
    }
    double scale = larger == INFINITY || larger == 0 ? 1
                   : larger > 0x1p400                ? 0x1p-700
                   : larger < 0x1p-400               ? 0x1p700
                                                     : 1;
    return with_sign(double_angle(pair_of(rise * scale), pair_of(run * scale), is_negative(x)), y);
}

double PORTABLE_MATH(atan)(double x) {
    if (!(magnitude(x) >= TINY))
        return one_nan(x);
    return with_sign(
        double_angle(pair_of(magnitude(x) < 0x1p100 ? magnitude(x) : 0x1p100), pair_of(1), false), x);
}

INLINE struct pair double_leg(double x) {
    return square_root(multiply(sum(1, x), sum(1, -x)));
}

double PORTABLE_MATH(asin)(double x) {
    if (!(magnitude(x) <= 1))
        return NAN;
    return magnitude(x) < TINY ? x : with_sign(double_angle(pair_of(magnitude(x)), double_leg(x), false), x);
}

double PORTABLE_MATH(acos)(double x) {
    return magnitude(x) <= 1 ? double_angle(double_leg(x), pair_of(magnitude(x)), x < 0) : NAN;
}
