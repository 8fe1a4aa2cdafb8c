// The standard algorithms on large arrays. This one source is built with ofl-stdpar, with libstdc++ on
// oneTBB, and with Thrust. It prints a line "workload seconds digest" for each.
//
//   PEER [--shrink BITS] [WORKLOAD...]        the arrays are 2^BITS times shorter
//
// A time is the best of several calls, each of which has ended when it returns. The data is on the device.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "examples/bench/algorithms/peer.h"
#include "examples/support/clock.h"

namespace {

constexpr size_t NUMBERS = size_t{32} << 20;
constexpr size_t STRUCTS = size_t{4} << 20;
constexpr double SECONDS_A_WORKLOAD = 0.5;
constexpr int LEAST_RUNS = 3; // the first builds the kernels
constexpr int MOST_RUNS = 30;

struct Draw {
    float depth;
    uint32_t material;
    uint32_t mesh;
    uint32_t object;
};

struct DrawsFirst {
    CALLBACK bool operator()(const Draw &a, const Draw &b) const {
        if (a.material != b.material)
            return a.material < b.material;
        return a.depth != b.depth ? a.depth < b.depth : a.object < b.object;
    }
};

struct IsEven {
    CALLBACK bool operator()(uint32_t number) const { return number % 2 == 0; }
};

struct Larger {
    CALLBACK uint32_t operator()(uint32_t a, uint32_t b) const { return a < b ? b : a; }
};

uint32_t scrambled(uint64_t index) {
    uint64_t word = (index + 1) * 0x9e3779b97f4a7c15U;
    word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
    return static_cast<uint32_t>(word >> 32);
}

std::set<std::string> wanted;

// `call` gets the input's ends and an output that starts as a copy of it, and returns a number.
template <class T, class Call>
void measure(const char *name, const std::vector<T> &items, Call call) {
    if (!wanted.empty() && !wanted.count(name))
        return;
    DeviceArray<T> input(items);
    DeviceArray<T> output(items);
    double best = 1e9;
    double total = 0;
    uint64_t digest = 0;
    for (int run = 0; run < LEAST_RUNS || (run < MOST_RUNS && total < SECONDS_A_WORKLOAD); run++) {
        algorithms::copy(POLICY, input.begin(), input.end(), output.begin());
        wait_for_device();
        double start = seconds_now();
        digest = call(input.begin(), input.end(), output.begin());
        wait_for_device();
        double seconds = seconds_now() - start;
        best = std::min(best, seconds);
        total += run ? seconds : 0;
    }
    const auto *words = reinterpret_cast<const uint32_t *>(output.on_host().data());
    for (size_t k = 0; k < items.size() * sizeof(T) / sizeof *words; k++)
        digest = digest * 0x100000001b3U + words[k];
    std::printf("%s %.9f %016llx\n", name, best, static_cast<unsigned long long>(digest));
    std::fflush(stdout);
}

} // namespace

int main(int count, char **arguments) {
    int shrinking = 0;
    for (int k = 1; k < count; k++) {
        if (arguments[k] == std::string("--shrink") && k + 1 < count)
            shrinking = std::clamp(std::atoi(arguments[++k]), 0, 20);
        else
            wanted.insert(arguments[k]);
    }
    std::vector<uint32_t> numbers(NUMBERS >> shrinking);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = scrambled(i);
    std::vector<Draw> draws(STRUCTS >> shrinking);
    for (uint32_t i = 0; i < draws.size(); i++)
        draws[i] = {static_cast<float>(numbers[2 * i] >> 8), numbers[2 * i + 1] % 64, numbers[2 * i + 1], i};

    measure("reduce", numbers,
            [](auto first, auto last, auto) { return algorithms::reduce(POLICY, first, last); });
    measure("reduce_by_callback", numbers, [](auto first, auto last, auto) {
        return algorithms::reduce(POLICY, first, last, 0U, Larger());
    });
    measure("scan", numbers, [](auto first, auto last, auto to) {
        return algorithms::inclusive_scan(POLICY, first, last, to) - to;
    });
    measure("copy_if", numbers, [](auto first, auto last, auto to) {
        return algorithms::copy_if(POLICY, first, last, to, IsEven()) - to;
    });
    measure("sort_numbers", numbers, [](auto first, auto last, auto to) {
        return algorithms::sort(POLICY, to, to + (last - first)), 0;
    });
    measure("sort_structs", draws, [](auto first, auto last, auto to) {
        return algorithms::sort(POLICY, to, to + (last - first), DrawsFirst()), 0;
    });
}
