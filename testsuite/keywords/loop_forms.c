// Every form of loop header visits what the same plain loop visits. The counts come from the plugin alone, so
// no device is needed.
// test-run: -O0 OFL_DEVICE=serial
// test-run: -O2 -fsanitize=undefined -fno-sanitize-recover=all OFL_DEVICE=serial
#include "expect.h"
#include <limits.h>
#include <stdint.h>

static uint64_t trace;

static void visit(uint64_t value) {
    trace = trace * 1000003 + value + 1;
}

// clang-format off
#define SAME_AS_PLAIN(value, ...)                              \
    do {                                                       \
        trace = 0;                                             \
        for (__VA_ARGS__) visit((uint64_t)(value));            \
        const uint64_t plain = trace;                          \
        trace = 0;                                             \
        __offload_for (__VA_ARGS__) visit((uint64_t)(value));  \
        EXPECT(trace == plain);                                \
    } while (0)

static void tests_and_steps(int low, int high, int step) {
    SAME_AS_PLAIN(i, int i = low; i < high; i++);
    SAME_AS_PLAIN(i, int i = low; i <= high; ++i);
    SAME_AS_PLAIN(i, int i = high; i > low; i--);
    SAME_AS_PLAIN(i, int i = high; i >= low; --i);
    SAME_AS_PLAIN(i, int i = low; i < high; i += step);
    SAME_AS_PLAIN(i, int i = low; i <= high; i -= -step);
    SAME_AS_PLAIN(i, long i = high; i > low; i -= step);
    SAME_AS_PLAIN(i, long i = high; i >= low; i += -step);
    SAME_AS_PLAIN(i, int i = low; high > i; i = i + 2 * step);
    SAME_AS_PLAIN(i, int i = high; (low) <= (i); (i) = (i) - 3);
    SAME_AS_PLAIN(i, int i = low; i != low + 4 * step; i += step);
    SAME_AS_PLAIN(i, int i = low; i != low - 4 * step; i += -step);
    SAME_AS_PLAIN(i, int i = low; i < high / 2.0; i++);
    SAME_AS_PLAIN(i, int i = low; i <= high / 2.0; i++);
    SAME_AS_PLAIN(i, int i = high; i > low / 2.0f; i--);
    SAME_AS_PLAIN(i, int i = high; i >= low / 2.0f; i--);
    SAME_AS_PLAIN(i + end, int i = low, end = high + 1; i < end; i++);
}

static void sums_and_casts(int low, int high, int step) {
    SAME_AS_PLAIN(i, int i = (low); ((i) < (high)); i = (1 + i));
    SAME_AS_PLAIN(i, int i = low; (long)i < high; i = (int)(step + (long)i - 1 + 2));
    SAME_AS_PLAIN(i, int i = low; (double)i < high / 3.0; (void)++i);
    SAME_AS_PLAIN(i, int i = low; i + 4 <= high; i += 4);
    SAME_AS_PLAIN(i, int i = low; high - i > step; i++);
    SAME_AS_PLAIN(i, int i = high; low <= (long)(i - 2) + 1; i = i - step);
    SAME_AS_PLAIN(i, int i = low; i + 0.5 < high; i++);
    SAME_AS_PLAIN(100 * i + j, int i = low, j = 5; i < high; i++, j -= step);
    SAME_AS_PLAIN(100 * i + j, int i = low, j = high; i < j; i += step, j--);
    SAME_AS_PLAIN(100 * i + j, int i = low, j = high; high > i + j; (j++, i++));
    SAME_AS_PLAIN(i, int i = high; i-- > low;);
    SAME_AS_PLAIN(i, int i = high; --i >= low;);
    SAME_AS_PLAIN(100 * i + j, int i = low, j = 0; high > i++; j += 3);
    SAME_AS_PLAIN(i, size_t i = step - 1; i-- > 0;);
    SAME_AS_PLAIN(i, unsigned i = step - 1; i--;);
    SAME_AS_PLAIN(i, int i = step; i; i--);
    SAME_AS_PLAIN(i, unsigned i = 0; i < 10; i += (1L << 32) + step);
    SAME_AS_PLAIN(i, int i = high; i > low; i += (1L << 33) - step);
    SAME_AS_PLAIN(i, uint8_t i = 0; i < 100; i += 512 + step);
    SAME_AS_PLAIN(i, uint8_t i = 0; i < 210; i += 70 + step % 3);
}

static void limits(void) {
    SAME_AS_PLAIN(i, int i = INT_MAX - 3; i < INT_MAX; i++);
    SAME_AS_PLAIN(i, int i = INT_MIN; i < INT_MAX - (1 << 28); i += 1 << 28);
    SAME_AS_PLAIN(i, int i = INT_MAX; i > INT_MIN + (1 << 28); i -= 1 << 28);
    SAME_AS_PLAIN(i, unsigned i = UINT_MAX; i > 1u << 29; i -= 1u << 29);
    SAME_AS_PLAIN(i, int64_t i = INT64_MIN; i < INT64_MAX / 2; i += INT64_MAX / 8);
    SAME_AS_PLAIN(i, uint64_t i = UINT64_MAX - 5; i != UINT64_MAX; i++);
    SAME_AS_PLAIN(i, signed char i = -128; i < 127; i++);
    SAME_AS_PLAIN(i, unsigned char i = 250; i != 4; i++);
    SAME_AS_PLAIN(i, size_t i = 5; i != SIZE_MAX; i--);
    SAME_AS_PLAIN(i, size_t i = SIZE_MAX - 3; i != 4; i += 2);
    SAME_AS_PLAIN(i, short i = 30000; i >= -30000; i -= 1000);
    SAME_AS_PLAIN(i >> 64, __int128 i = ((__int128)1 << 64) - 2; i < ((__int128)1 << 64) + 2; i++);

    // The plain loop would overflow after its last iteration.
    long count = 0;
    __offload_for (int i = INT_MAX - 9; i <= INT_MAX; i++) count += i == INT_MAX ? 100 : 1;
    EXPECT(count == 109);
}

static void pointers(void) {
    static struct { char bytes[3]; } items[10], *end = items + 10;
    SAME_AS_PLAIN(p - items, __typeof__(end) p = items; p < end; p++);
    SAME_AS_PLAIN(p - items, __typeof__(end) p = items + 1; p != end; p += 3);
    SAME_AS_PLAIN(p - items, __typeof__(end) p = end; p > items; p -= 2);
    SAME_AS_PLAIN(p - items, __typeof__(end) p = end; p <= items; ++p);
    SAME_AS_PLAIN(p - items, __typeof__(end) p = items; p + 2 < end; p = 2 + p);
    SAME_AS_PLAIN(p - items, __typeof__(end) p = end; p-- != items;);
    SAME_AS_PLAIN(20 * (p - items) + (q - items), __typeof__(end) p = items, q = end - 1; p < q; p++, q--);
}
// clang-format on

static int calls;

static int counted(int value) {
    calls++;
    return value;
}

static void headers_run_once(void) {
    int total = 0;
    __offload_for (int i = counted(1); i < counted(20); i += counted(2))
        total += i;
    EXPECT(calls == 3 && total == 100);
}

static void counters_declared_outside(void) {
    int i = 100;
    int j = 200;
    int total = 0;
    __offload_for (i = 0; i < 10; i += 4)
        total += i;
    EXPECT(i == 12 && total == 12);
    __offload_for (; i > 10; i--)
        total += i;
    EXPECT(i == 10 && total == 35);
    __offload_for (i = 0; i < 0; i++)
        __offload_for (j = counted(0); j < 3; j++)
            total++;
    EXPECT(i == 0 && j == 200 && calls == 3);
    __offload_for (i = 0; i < 2; i++)
        __offload_for (j = 0; j < 3; j++)
            total += 100 * i + j;
    EXPECT(i == 2 && j == 3 && total == 341);
    __offload_for (i = 4, j = 0; i-- > 0; j += 10)
        total += i + j;
    EXPECT(i == -1 && j == 40 && total == 407);
}

int main(void) {
    for (int low = -7; low <= 7; low += 7)
        for (int high = -7; high <= 20; high += 9)
            for (int step = 1; step < 40; step *= 3) {
                tests_and_steps(low, high, step);
                sums_and_casts(low, high, step);
            }
    limits();
    pointers();
    headers_run_once();
    counters_declared_outside();
}
