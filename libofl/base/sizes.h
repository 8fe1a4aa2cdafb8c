// Arithmetic on sizes.
#pragma once

#include <stdint.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static inline uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
    return larger(smaller(value, most), least);
}

static inline uint64_t divide_up(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

static inline uint64_t round_down(uint64_t value, uint64_t unit) {
    return value - value % unit;
}

// Both give 1 for 0.
static inline uint64_t power_of_two_below(uint64_t value) {
    return UINT64_C(1) << (63 - __builtin_clzll(value | 1));
}

static inline uint64_t power_of_two_above(uint64_t value) {
    return value <= 1 ? 1 : 2 * power_of_two_below(value - 1);
}
