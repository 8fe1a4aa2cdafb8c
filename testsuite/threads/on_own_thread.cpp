// What no device can do for the launching thread runs on the host, and gives the plain loop's result.
// test-run: -O2 -frounding-math
// test-declined
// test-no-launch
#include "expect.h"

#include <cfenv>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <utility>
#include <xmmintrin.h>

namespace {

constexpr int count = 200;

volatile float three = 3;

void test_rounding_and_flags() {
    float thirds[count];
    std::fesetround(FE_DOWNWARD);
    __offload_for (int i = 0; i < count; i++)
        thirds[i] = static_cast<float>(i) / three;
    for (int i = 0; i < count; i++)
        EXPECT(thirds[i] == static_cast<float>(i) / three);
    float sum = 1;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : sum) sum += i == 150 ? -1e-10f : 0;
    EXPECT(sum < 1);
    std::feclearexcept(FE_ALL_EXCEPT);
    int inside = 0;
    __blockingoffload {
        thirds[0] = 1 / (three - 3);
        inside = std::fetestexcept(FE_DIVBYZERO | FE_INVALID);
        _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    }
    EXPECT(inside == FE_DIVBYZERO && std::fetestexcept(FE_DIVBYZERO) &&
           _MM_GET_ROUNDING_MODE() == _MM_ROUND_UP);
    std::fesetenv(FE_DFL_ENV);
    __offload_for (int i = 0; i < count; i++)
        thirds[i] = three / static_cast<float>(i - 150);
    EXPECT(std::fetestexcept(FE_DIVBYZERO | FE_INVALID) == FE_DIVBYZERO);
}

void test_handled_exception() {
    int caught = 0;
    try {
        throw std::range_error("far");
    } catch (...) {
        __offload_for (int i = 0; i < count; i++)
            __reduce(+ : caught) try { throw; } catch (const std::range_error &) {
                caught++;
            }
    }
    EXPECT(caught == count);
}

void test_keys() {
    pthread_key_t key;
    pthread_key_create(&key, nullptr);
    pthread_setspecific(key, &key);
    int same = 0;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : same) same += pthread_getspecific(key) == &key;
    EXPECT(same == count);
}

void test_locked_stream() {
    int flushed = 0;
    flockfile(stdout);
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : flushed) flushed += fflush(stdout) == 0;
    funlockfile(stdout);
    EXPECT(flushed == count);
}

thread_local std::string digits;

// Nothing tells whether the library reads the text or writes it.
long parse() {
    return strtol(digits.c_str(), nullptr, 10);
}

void test_object_in_host_call() {
    digits = "7";
    long sum = 0;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : sum) sum += parse();
    EXPECT(sum == 7L * count);
}

__thread bool is_ready;
__thread int *squares;

__attribute__((noipa)) bool test_and_set_ready() {
    return std::exchange(is_ready, true);
}

__attribute__((noipa)) int square(int number) {
    if (!test_and_set_ready()) {
        squares = new int[count];
        for (int i = 0; i < count; i++)
            squares[i] = i * i;
    }
    return squares[number];
}

void test_buffer_with_distant_flag() {
    int wrong = square(0);
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : wrong) wrong += square(i) != i * i;
    EXPECT(wrong == 0 && square(9) == 81);
}

} // namespace

int main() {
    test_rounding_and_flags();
    test_handled_exception();
    test_keys();
    test_buffer_with_distant_flag();
    test_locked_stream();
    test_object_in_host_call();
}
