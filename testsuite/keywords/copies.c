// Parameters, private variables and reductions in C.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-run: -O2 OFL_DEVICE=host
// test-flags: -Wall -Wextra -Wshadow -Wpedantic -Werror
#include "expect.h"
#include <stdbool.h>

enum { COUNT = 300 };

static int level = 4;
static int shared_state = 10;
static _Thread_local int thread_state = 20;
static int results[COUNT];

static int advance(int amount) {
    shared_state += amount;
    thread_state += 2 * amount;
    return shared_state + thread_state;
}

static void parameters(void) {
    const int primes[3] = {2, 3, 5};
    struct {
        char tag;
        double weight;
    } pair = {1, 0.5};
    int *out = results;
    __offload_handle_t handle = __offload(primes, pair, level, out) {
        level += pair.tag;
        *out = primes[2] * level + (int)(pair.weight * sizeof primes);
    };
    pair.tag = 0;
    level = 100;
    out = NULL;
    EXPECT(__offload_join(handle) == 0 && results[0] == 31 && level == 100);
}

static void private_variables(void) {
    int scratch[2] = {1, 2};
    int seed = 7;
    __offload_handle_t handle = __offload {
        __offload_for (int i = 0; i < COUNT; i++)
            __private(seed, shared_state, scratch, thread_state) {
                seed += i;
                scratch[i % 2] = 0;
                shared_state += 1;
                results[i] = advance(i) + seed + scratch[0] + scratch[1];
            }
    };
    seed = -1;
    EXPECT(__offload_join(handle) == 0);
    EXPECT(seed == -1 && scratch[0] == 1 && scratch[1] == 2 && shared_state == 10 && thread_state == 20);
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == 31 + 3 * i + 7 + i + 2 - i % 2);
}

static void reductions(void) {
    long sum = 5;
    unsigned char bits = 0;
    double product = 3;
    short low = 0;
    float high = -1;
    bool all = true;
    // clang-format off
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+: sum) __reduce(|: bits) __reduce(*: product) __reduce(min: low) __reduce(max: high)
        __reduce(&: all) {
            // clang-format on
            sum += i;
            if (i % 100)
                continue;
            bits |= 1 << i / 100;
            product *= 2;
            low = (short)(-i < low ? -i : low);
            high = (float)i > high ? (float)i : high;
            all &= i < 200;
        }
    EXPECT(sum == 5 + COUNT * (COUNT - 1) / 2 && bits == 7 && product == 24);
    EXPECT(low == -200 && high == 200 && !all);
}

int main(void) {
    parameters();
    private_variables();
    reductions();
}
