// An iteration that starts again at a call outside its domain still does everything once.
// test-link-plain: host_probe.cpp
// test-run: -O2 OFL_CACHE=paged
// test-run: -O0 OFL_CACHE=paged
#include "expect.h"
#include "parts/probes.h"

namespace {

constexpr int COUNT = 90;

struct Near : Probe {
    const int *test(Sample &sample) const override {
        sample.position += offset;
        return &offset;
    }
    int offset = 2;
};

struct Far : Probe {
    const int *test(Sample &sample) const override {
        sample.strength *= 2;
        return &reach;
    }
    int reach = 9;
};

inline int measure(const Probe *const *probes, int k, int *visits) {
    Sample sample{k, 1};
    probes[k % 2]->test(sample);
    const int *result = probes[k % 3]->test(sample);
    sample.strength++;
    int first = *result;
    // What comes after this cannot start again.
    ++*visits;
    Sample other{first, 3};
    probes[k % 5 % 3]->test(other);
    return first + 7 * sample.position + 13 * sample.strength + other.position + other.strength;
}

} // namespace

int main() {
    static int results[COUNT];
    static int visits[COUNT];
    Near near;
    Far far;
    const Probe *probes[] = {&near, &far, host_probe()};
    __offload_for (int k = 0; k < COUNT; k++)
        results[k] = measure(probes, k, &visits[k]);
    int calls = host_probe_calls();
    for (int k = 0; k < COUNT; k++)
        EXPECT(visits[k] == 1 && results[k] == measure(probes, k, &visits[k]));
    EXPECT(calls > 0 && host_probe_calls() == 2 * calls);
}
