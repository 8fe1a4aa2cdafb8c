// Floats at the bottom of their range, against the same code on the host. With the portable <math.h> every
// bit must agree, and otherwise all but the last few of the functions that are not exact.
#define _GNU_SOURCE
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "expect.h"

enum { COUNT = 160, MOST_RESULTS = 48 };

#ifdef PORTABLE
enum { LAST_BITS = 0 };
#else
enum { LAST_BITS = 24 };
#endif

static float numbers[COUNT] = {0,
                               -0.F,
                               1,
                               -1,
                               0.5F,
                               3,
                               INFINITY,
                               NAN,
                               0x1p-149F,
                               -0x3p-149F,
                               0x1p-126F,
                               0x1.fffffcp-127F,
                               0x1.fffffep-1F,
                               0x1p-100F,
                               0x1p127F,
                               -95.5F,
                               -140,
                               -41.25F,
                               9.25F,
                               -35.5F};
static float results[COUNT * COUNT][MOST_RESULTS];

// Returns how many of the results are exact. They come first.
static int compute(float x, float y, float z, float *to) {
    const float *start = to;
#ifndef PORTABLE
    int exponent = 0;
    *to++ = x + y;
    *to++ = x - y;
    *to++ = x * y;
    *to++ = x / y;
    *to++ = fmaf(x, y, z);
    *to++ = sqrtf(x);
    *to++ = (float)((x < y) + 2 * (x == y) + 4 * (x >= 0) + 8 * (x != y));
    *to++ = x == y ? 0 : fminf(x, y);
    *to++ = fdimf(x, y);
    *to++ = floorf(x) - 2 * ceilf(y);
    *to++ = ldexpf(x, ilogbf(y) % 300);
    *to++ = frexpf(x, &exponent);
    *to++ = isfinite(x) ? (float)exponent : 0;
    *to++ = logbf(x);
    *to++ = nextafterf(x, y);
    *to++ = fmodf(x, y);
    *to++ = fabsf(remainderf(x, y));
    *to++ = __builtin_powif(x, ilogbf(y) % 3);
#endif
    int exact = (int)(to - start);
    *to++ = sinf(x);
    *to++ = expf(x);
    *to++ = logf(x);
    *to++ = powf(x, y);
    *to++ = hypotf(x, y);
    *to++ = atan2f(x, y);
#ifdef PORTABLE
    *to++ = tanf(x * y * 0x1p120F);
    *to++ = acosf(x * 0x1p55F);
    *to++ = asinhf(y);
    *to++ = erfcf(x);
    *to++ = tgammaf(x);
    *to++ = lgammaf(y);
#else
    *to++ = exp2f(x);
    *to++ = log10f(x);
    *to++ = cbrtf(x);
    *to++ = erff(x);
    *to++ = erfcf(x);
    *to++ = fabsf(x) < 0x1p-100F || x == -35.5F ? tgammaf(x) : z;
#endif
    return exact;
}

static int64_t rank(float number) {
    int32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? -1 - (int64_t)(bits & INT32_MAX) : bits;
}

static bool agree(float one, float other, int64_t distance) {
    return isnan(one) || isnan(other)
               ? isnan(one) && isnan(other)
               : rank(one) - rank(other) <= distance && rank(other) - rank(one) <= distance;
}

// A third of them are subnormal, and a third have products that are.
static void choose_numbers(void) {
    uint32_t random = 1;
    for (int k = 20; k < COUNT; k++) {
        random = random * 1664525 + 1013904223;
        uint32_t exponent = k % 3 == 0 ? 0 : k % 3 == 1 ? 50 + random % 30 : random % 255;
        uint32_t bits =
            (random & 0x80000000) | exponent << 23 | (random >> 7 & 0x7fffff) >> (k % 6 ? 0 : k % 23);
        memcpy(&numbers[k], &bits, sizeof bits);
    }
}

int main(void) {
    choose_numbers();
    float total = 0;
    __offload_for (int i = 0; i < COUNT * COUNT; i++)
        __reduce(+ : total) {
            compute(numbers[i / COUNT], numbers[i % COUNT], numbers[i % 97], results[i]);
            total += numbers[8];
        }
    EXPECT(total == COUNT * COUNT * 0x1p-149F);
    int wrong = 0;
    for (int i = 0; i < COUNT * COUNT; i++) {
        float expected[MOST_RESULTS] = {0};
        int exact = compute(numbers[i / COUNT], numbers[i % COUNT], numbers[i % 97], expected);
        for (int k = 0; k < MOST_RESULTS; k++)
            if (!agree(results[i][k], expected[k], k < exact ? 0 : LAST_BITS) && wrong++ < 20)
                fprintf(stderr, "result %d of %a and %a is %a, not %a\n", k, numbers[i / COUNT],
                        numbers[i % COUNT], results[i][k], expected[k]);
    }
    EXPECT(wrong == 0);
    return 0;
}
