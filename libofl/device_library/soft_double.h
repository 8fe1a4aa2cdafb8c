// The finite numbers of `double`, rounded to nearest, in integers. libgcc divides complex floats in double,
// and a device may lack the type. The exponent has no limit, which no quotient of floats would reach.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The compiler makes it a constant.
bool __offload_has_double(void);

enum { SOFT_BITS = 53 };

// fraction * 2^exponent, where the fraction is 0 or has SOFT_BITS bits.
struct soft_double {
    uint64_t fraction;
    int32_t exponent;
    bool is_negative;
};

// The lowest bit of the result is set if any that was dropped is.
static inline uint64_t shift_stickily(uint64_t bits, int32_t count) {
    return count < 64 ? bits >> count | (bits >> count << count != bits) : bits != 0;
}

// `count` is 2 or more.
static inline uint64_t shift_to_nearest(uint64_t bits, int32_t count) {
    uint64_t quarters = shift_stickily(bits, count - 2);
    return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
}

static inline struct soft_double soft_rounded(uint64_t bits, int32_t exponent, bool is_negative) {
    if (bits == 0)
        return (struct soft_double){.is_negative = is_negative};
    int32_t zeros = __builtin_clzll(bits);
    uint64_t fraction = shift_to_nearest(bits << zeros, 64 - SOFT_BITS);
    int32_t carry = (int32_t)(fraction >> SOFT_BITS);
    return (struct soft_double){fraction >> carry, exponent - zeros + 64 - SOFT_BITS + carry, is_negative};
}

static inline struct soft_double soft_of_float(float number) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, &number, sizeof bits);
    int32_t biased = (int32_t)(bits >> 23 & 0xff);
    return soft_rounded((bits & 0x7fffff) | (biased ? 0x800000 : 0), (biased ? biased : 1) - 150, bits >> 31);
}

static inline float float_of_soft(struct soft_double x) {
    const uint32_t infinity = 0x7f800000;
    int32_t biased = x.exponent + SOFT_BITS - 1 + 127;
    uint32_t bits = (uint32_t)shift_to_nearest(x.fraction, SOFT_BITS - 24 + (biased < 1 ? 1 - biased : 0));
    if (x.fraction != 0 && biased >= 1)
        bits = biased >= 0xff ? infinity : bits + ((uint32_t)(biased - 1) << 23);
    bits |= (uint32_t)x.is_negative << 31;
    float number = 0;
    __builtin_memcpy(&number, &bits, sizeof bits);
    return number;
}

static inline struct soft_double soft_product(struct soft_double a, struct soft_double b) {
    enum { DROPPED = 2 * SOFT_BITS - 64 };
    unsigned __int128 whole = (unsigned __int128)a.fraction * b.fraction;
    return soft_rounded((uint64_t)(whole >> DROPPED) | ((uint64_t)whole << (64 - DROPPED) != 0),
                        a.exponent + b.exponent + DROPPED, a.is_negative != b.is_negative);
}

static inline struct soft_double soft_sum(struct soft_double a, struct soft_double b) {
    enum { GUARD_BITS = 10 };
    if (a.fraction == 0 && b.fraction == 0)
        return (struct soft_double){.is_negative = a.is_negative && b.is_negative};
    if (a.fraction == 0 || b.fraction == 0)
        return a.fraction ? a : b;
    bool is_in_order = a.exponent != b.exponent ? a.exponent > b.exponent : a.fraction > b.fraction;
    struct soft_double large = is_in_order ? a : b;
    struct soft_double small = is_in_order ? b : a;
    uint64_t part = shift_stickily(small.fraction << GUARD_BITS, large.exponent - small.exponent);
    uint64_t sum = (large.fraction << GUARD_BITS) + (a.is_negative == b.is_negative ? part : -part);
    return soft_rounded(sum, large.exponent - GUARD_BITS, large.is_negative && sum != 0);
}

// `b` is not zero.
static inline struct soft_double soft_quotient(struct soft_double a, struct soft_double b) {
    enum { DIGITS = SOFT_BITS + 4 };
    uint64_t rest = a.fraction;
    uint64_t digits = 0;
    for (int k = 0; k < DIGITS; k++) {
        bool fits = rest >= b.fraction;
        digits = 2 * digits + fits;
        rest = 2 * (fits ? rest - b.fraction : rest);
    }
    return soft_rounded(digits | (rest != 0), a.exponent - b.exponent - (DIGITS - 1),
                        a.is_negative != b.is_negative);
}
