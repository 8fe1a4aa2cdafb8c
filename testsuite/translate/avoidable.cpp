// What cannot be translated is no error where a test may avoid it. If it is reached, the result is the
// host's.
// test-run: -O2 OFL_CACHE=paged
// test-run: -O0
// test-declined
// test-stats: $stats->{host_launches} == 1 && $stats->{launches} == 3
#include "expect.h"

#include <csetjmp>
#include <immintrin.h>
#include <ofl.h>

namespace {

int doubled(int number) {
    asm("add %0, %0" : "+r"(number));
    return number;
}

// The host cannot be passed such a vector, so it runs the caller.
__attribute__((target("avx"), noinline)) __m256 unchanged(__m256 numbers) {
    asm("nop" : "+x"(numbers));
    return numbers;
}

__attribute__((target("avx"))) float through_vector(float number) {
    return unchanged(_mm256_set1_ps(number))[3];
}

// Its store must not be made twice.
void count_then_scale(int *count, double *number, bool is_precise) {
    ++*count;
    if (is_precise)
        *number = static_cast<double>(static_cast<__float128>(*number) * 3);
}

int recovered(int number) {
    std::jmp_buf context;
    if (setjmp(context))
        return -number;
    std::longjmp(context, 1);
}

// This one compiles only where it is inlined.
inline __attribute__((always_inline)) int plus(int number, const int constant) {
#ifdef __OPTIMIZE__
    asm("add %1, %0" : "+r"(number) : "i"(constant));
#else
    asm("add %1, %0" : "+r"(number) : "r"(constant));
#endif
    return number;
}

} // namespace

int main() {
    enum { COUNT = 64 };
    int results[COUNT] = {};
    int counts[COUNT] = {};
    double numbers[COUNT] = {};
    const bool has_avx = __builtin_cpu_supports("avx");
    __offload_for (int i = 0; i < COUNT; i++) {
        numbers[i] = i;
        results[i] = i;
        if (i % 8 == 1)
            results[i] += doubled(i);
        if (i % 8 == 2)
            results[i] += has_avx ? static_cast<int>(through_vector(static_cast<float>(2 * i))) : 2 * i;
        if (i % 8 == 3)
            results[i] -= 2 * recovered(i);
        if (i > COUNT)
            asm volatile("int3");
        count_then_scale(&counts[i], &numbers[i], i % 2);
    }
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == (i % 8 >= 1 && i % 8 <= 3 ? 3 * i : i) && counts[i] == 1 &&
               numbers[i] == (i % 2 ? 3 * i : i));

    // In the loop's own text, an iteration that has done nothing yet starts again on the host.
    long sum = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : sum) {
            sum += i == 5 ? plus(i, 1000) : i;
        }
    EXPECT(sum == COUNT * (COUNT - 1) / 2 + 1000);

    // After a store it cannot, so the host runs the whole loop.
    __offload_for (int i = 0; i < COUNT; i++) {
        counts[i]++;
        if (i == 5)
            asm("incl %0" : "+m"(counts[i]));
    }
    EXPECT(counts[4] == 2 && counts[5] == 3);

    auto is_on_device = [] { return ofl_on_device(); };
    __blockingoffload {
        counts[0] = 7;
        if (!is_on_device())
            asm("incl %0" : "+m"(counts[0]));
    }
    EXPECT(counts[0] == 7);
}
