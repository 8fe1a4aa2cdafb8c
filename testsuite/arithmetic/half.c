// _Float16 has the host's bits: every value converted, and seeded pairs through each operation, vectors and
// calls.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include "seeded.h"

#include <math.h>
#include <string.h>

// GCC 11 lacks the type, and clang-tidy's compiler has it only with AVX512-FP16.
#ifdef __FLT16_MAX__
enum { HALVES = 1 << 16 };

typedef _Float16 halves __attribute__((vector_size(8)));

static uint64_t bits_of(_Float16 half) {
    uint16_t bits = 0;
    memcpy(&bits, &half, sizeof bits);
    return half != half ? UINT16_MAX : bits;
}

static _Float16 half_of(uint16_t bits) {
    _Float16 half = 0;
    memcpy(&half, &bits, sizeof half);
    return half;
}

static __attribute__((noinline)) _Float16 lesser(_Float16 a, _Float16 b) {
    return a < b ? a : b;
}

static uint64_t digest_of(uint32_t number) {
    uint64_t state = number;
    uint64_t digest = 0;
    _Float16 a = half_of(number);
    _Float16 b = half_of(random_word(&state));
    float widened = a;
    uint32_t bits = 0;
    memcpy(&bits, &widened, sizeof bits);
    // The middle of two halves is a tie, and a double beside it is one only once rounded to float.
    double middle = ((double)a + half_of(number + 1)) / 2;
    halves vector = (halves){a, b, 3, -b} * (halves){b, b, b, b};
    const uint64_t results[] = {
        isnan(widened) ? 0 : bits,
        bits_of(a + b) | bits_of(a * b) << 16 | bits_of(a / b) << 32 | bits_of(-lesser(a, b)) << 48,
        bits_of((float)middle) | bits_of(middle * (1 + 0x1p-40)) << 16 |
            bits_of(middle * (1 - 0x1p-40)) << 32,
        bits_of((int)number * 3 - 70000) | bits_of(__builtin_copysignf16(a, b)) << 16 |
            bits_of(widened * 1e30F) << 32,
        bits_of(vector[0]) | bits_of(vector[3]) << 16,
        isfinite(widened) ? (int)a + (a == b) + 2 * (a >= b) + 4 * !!signbit(a) : 0,
    };
    for (size_t k = 0; k < sizeof results / sizeof *results; k++)
        digest_add(&digest, results[k]);
    return digest;
}

int main(void) {
    static uint64_t digests[HALVES];
    __offload_for (uint32_t i = 0; i < HALVES; i++)
        digests[i] = digest_of(i);
    for (uint32_t i = 0; i < HALVES; i++)
        EXPECT(digests[i] == digest_of(i));
}
#else
int main(void) {
    __blockingoffload {}
}
#endif
