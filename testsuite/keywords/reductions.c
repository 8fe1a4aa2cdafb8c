// Reductions of every kind of number, of arrays and of lvalues, against the plain loop.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2 OFL_VERIFY=1
// test-run: -O2 OFL_DEVICE=host
// test-flags: -Wall -Wextra -Wshadow -Werror
#include "expect.h"
#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { COUNT = 5000, BINS = 40 };

static double readings[COUNT];

struct results {
    long debt;
    bool all;
    int any;
    int still;
    int kept;
    __int128 wide;
    long double precise;
    double complex turn;
    unsigned bins[BINS];
    long weights[2][BINS];
    unsigned marks[BINS];
    float lows[3];
    const double *last;
};

static void add(struct results *to, int i, unsigned char *tallies, int width) {
    to->debt -= i;
    to->all = to->all && i < COUNT - 1;
    to->any = to->any || i == 77;
    if (i < 0)
        to->kept = 0;
    to->wide += (__int128)i << 70;
    to->precise += i * 0.25L;
    to->turn *= i % 1000 ? 1 : I;
    to->bins[i * 7 % BINS]++;
    to->weights[i % 2][i % BINS] -= (long)i << 22;
    to->marks[i % BINS] &= ~(1U << i / 200);
    to->lows[i % 2] = fminf(to->lows[i % 2], (float)readings[i]);
    to->last = readings + i > to->last ? readings + i : to->last;
    tallies[i % width] ^= (unsigned char)i;
}

static struct results first_results(void) {
    struct results first = {.debt = 9,
                            .all = true,
                            .still = 7,
                            .kept = 5,
                            .turn = 2,
                            .bins = {3},
                            .lows = {NAN, -50, NAN},
                            .last = readings};
    memset(first.marks, 0xff, sizeof first.marks);
    return first;
}

static void every_type(int width) {
    struct results plain = first_results();
    struct results got = first_results();
    struct results *at = &got;
    unsigned char plain_tallies[width];
    unsigned char tallies[width];
    memset(plain_tallies, 1, sizeof plain_tallies);
    memset(tallies, 1, sizeof tallies);
    for (int i = 0; i < COUNT; i++)
        add(&plain, i, plain_tallies, width);
    // clang-format off
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(-: got.debt, got.weights) __reduce(&&: got.all, at->kept) __reduce(||: got.any, got.still)
        __reduce(+: got.wide, got.precise, got.bins) __reduce(*: got.turn) __reduce(&: got.marks)
        __reduce(min: got.lows) __reduce(max: got.last) __reduce(^: tallies) {
            // clang-format on
            got.debt -= i;
            got.all = got.all && i < COUNT - 1;
            got.any = got.any || i == 77;
            got.still = got.still || i < 0;
            if (i < 0)
                at->kept = 0;
            got.wide += (__int128)i << 70;
            got.precise += i * 0.25L;
            got.turn *= i % 1000 ? 1 : I;
            got.bins[i * 7 % BINS]++;
            got.weights[i % 2][i % BINS] -= (long)i << 22;
            got.marks[i % BINS] &= ~(1U << i / 200);
            got.lows[i % 2] = fminf(got.lows[i % 2], (float)readings[i]);
            got.last = readings + i > got.last ? readings + i : got.last;
            tallies[i % sizeof tallies] ^= (unsigned char)i;
        }
    EXPECT(got.debt == plain.debt && !got.all && got.any == 1 && got.still == 1 && got.kept == 5);
    EXPECT(got.wide == plain.wide && got.precise == plain.precise && got.turn == plain.turn &&
           got.last == plain.last);
    EXPECT(memcmp(got.bins, plain.bins, sizeof got.bins) == 0 &&
           memcmp(got.marks, plain.marks, sizeof got.marks) == 0);
    EXPECT(memcmp(got.weights, plain.weights, sizeof got.weights) == 0 &&
           memcmp(tallies, plain_tallies, width) == 0);
    EXPECT(got.lows[0] == plain.lows[0] && got.lows[1] == -50 && isnan(got.lows[2]));
}

// Each way of writing a minimum has its own idea of NaN.
// clang-format off
#define EXTREMES(i)                                                            \
    {                                                                          \
        ignoring = fmin(ignoring, readings[i]);                                \
        comparing = readings[i] > comparing ? readings[i] : comparing;         \
        spreading = readings[i] < spreading || isnan(readings[i]) ? readings[i] : spreading; \
    }
// clang-format on

static void not_numbers(double start) {
    double ignoring = start;
    double comparing = start;
    double spreading = start;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(min : ignoring, spreading) __reduce(max : comparing) EXTREMES(i);
    EXPECT(ignoring == -40 && isnan(spreading) && (isnan(start) ? isnan(comparing) : comparing == 660));
}

static void nested_loops(void) {
    static double rows[2][3];
    int histogram[4] = {0};
    // It inherits the clause for the histogram.
    __offload_for (int row = 0; row < 2; row++) {
        double ignoring = row ? NAN : 0;
        double comparing = ignoring;
        double spreading = ignoring;
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(min : ignoring, spreading) __reduce(max : comparing) EXTREMES(i);
        memcpy(rows[row], (double[]){ignoring, comparing, spreading}, sizeof rows[row]);
        __offload_for (int i = 0; i < 100; i++)
            __reduce(+ : histogram) histogram[(i * i + row) % 4]++;
    }
    EXPECT(rows[0][0] == -40 && rows[0][1] == 660 && isnan(rows[0][2]));
    EXPECT(rows[1][0] == -40 && isnan(rows[1][1]) && isnan(rows[1][2]));
    EXPECT(histogram[0] == 50 && histogram[1] == 100 && histogram[2] == 50 && histogram[3] == 0);
}

int main(void) {
    for (int i = 0; i < COUNT; i++)
        readings[i] = i % 9 ? (double)(i % 701 - 40) : NAN;
    every_type(7);
    not_numbers(0);
    not_numbers(NAN);
    nested_loops();
}
