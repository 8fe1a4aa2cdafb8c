// The routes to a private or reduced variable that do not end at its own address in device code: a host call,
// a copy of the object around it, and a pointer to a vector's elements.
// test-run: -O2 OFL_VERIFY=1
// test-run: -O0 OFL_DEVICE=host
// test-flags: -Wall -Wextra -Wshadow -Werror -fplugin-arg-ofl-no-warn-host-call
// test-declined
#include "expect.h"

#include <cstring>
#include <sched.h>
#include <vector>

enum { COUNT = 400 };

static unsigned results[COUNT];

struct Emitter {
    long hits = 0;
    int scale = 3;
    unsigned seed = 1;
    int unused[40] = {};

    unsigned next() { return seed *= 3; }
    unsigned next_on_host() __outer_call;
    void count_on_host() __outer_call;

    void copy_whole(size_t bytes) {
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : hits) __private(seed) {
                seed += i;
                Emitter fork = *this;
                Emitter twin;
                std::memcpy(&twin, this, bytes);
                unsigned long both;
                std::memcpy(&both, reinterpret_cast<char *>(this) + sizeof hits, sizeof both);
                const int step = 2;
                [this, &step] { hits += step; }();
                results[i] = fork.next() + twin.next() + fork.scale + twin.scale + fork.unused[i % 40] +
                             (both >> 32) - seed;
            }
    }

    void call_host() {
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : hits) {
                hits++;
                count_on_host();
            }
        __offload_for (int i = 0; i < COUNT; i++)
            __private(seed) {
                seed += i;
                results[i] = next_on_host();
            }
    }
};

unsigned Emitter::next_on_host() {
    return next();
}

void Emitter::count_on_host() {
    const long before = hits;
    sched_yield();
    hits = before + 10;
}

static void test_elements() {
    std::vector<int> bins(4, 1);
    int *const volatile first = bins.data();
    int strays = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : bins, strays) {
            const int before = bins[i % 4];
            first[i % 4] += 2;
            strays += bins[i % 4] != before + 2;
        }
    EXPECT(strays == 0 && bins == std::vector<int>(4, 1 + COUNT / 2));
}

static int order;

static int compare(const void *one, const void *other) {
    return order * (*static_cast<const int *>(one) - *static_cast<const int *>(other));
}

__attribute__((noipa)) static void test_callback(int (*comparison)(const void *, const void *)) {
    __offload_for (int i = 0; i < COUNT; i++)
        __private(order) {
            int pair[] = {0, 1};
            order = i % 2 ? -1 : 1;
            if (i < 10)
                qsort(pair, 2, sizeof *pair, comparison);
            results[i] = pair[0];
        }
    EXPECT(results[8] == 0 && results[9] == 1 && order == 0);
}

int main() {
    Emitter emitter;
    emitter.copy_whole(sizeof emitter);
    EXPECT(emitter.hits == 2 * COUNT && emitter.seed == 1);
    for (unsigned i = 0; i < COUNT; i++)
        EXPECT(results[i] == (1 + i) * 6 + 6);
    emitter.call_host();
    EXPECT(emitter.hits == 13 * COUNT && emitter.seed == 1);
    for (unsigned i = 0; i < COUNT; i++)
        EXPECT(results[i] == (1 + i) * 3);
    test_elements();
    test_callback(compare);
}
