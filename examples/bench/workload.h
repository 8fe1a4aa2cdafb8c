// What a workload uses: arrays, the parallel loop, and `measure`, which times the loop and checks its output.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "examples/bench/parallel_for.h"
#include "examples/bench/peer.h"
#include "examples/support/random.h"

template <typename T>
class Array : public Range {
public:
    explicit Array(size_t count) : Range{nullptr, count * sizeof(T), nullptr}, elements(count) {
        host = elements.data();
        device = host;
    }
    Array(const Array &) = delete;
    Array &operator=(const Array &) = delete;

    T &operator[](size_t index) { return elements[index]; }
    T *for_loop() const { return static_cast<T *>(device); }

    std::vector<T> elements;
};

inline void fill_randomly(Array<float> &array, float low, float high, uint32_t seed) {
    uint32_t random = scramble(seed);
    for (float &element : array.elements)
        element = random_between(&random, low, high);
}

struct Measurement {
    std::vector<Range *> inputs; // may include the output
    Array<float> &output;
    std::function<void()> loop;
    // Peers round differently, which sends a few pixels of a chaotic picture far apart.
    double share_that_may_differ = 0;
    // The loop reads more than its arrays, so there is no resident run.
    bool follows_pointers = false;
    // Changes that other input. A second call undoes the first.
    std::function<void()> change = nullptr;
};

void measure(const Measurement &measurement);

// A static one of these adds a workload to the program.
struct Workload {
    Workload(const char *name, void (*run)());
};

#ifdef PEER_ispc
#include <algorithm>

#include "kernels.h"

// Shares the loop's first `count` iterations, or rows, among the cores.
template <typename Kernel, typename... Arguments>
void run_ispc(Kernel kernel, int count, Arguments... arguments) {
    int step = count > 4096 ? count / 256 : 4;
#pragma omp parallel for schedule(dynamic)
    for (int begin = 0; begin < count; begin += step)
        kernel(begin, std::min(begin + step, count), count, arguments...);
}

#define CALL_LOOP(name, ...) ((void)name, run_ispc(ispc::name, __VA_ARGS__))
#else
// Calls the function, or its twin in kernels.ispc.
#define CALL_LOOP(name, ...) name(__VA_ARGS__)
#endif
