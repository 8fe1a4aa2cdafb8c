// Runs an algorithm with a policy and without, and compares.
#pragma once

#include "expect.h"
#include "seeded.h"

#include <algorithm>
#include <execution>
#include <numeric>
#include <ofl.h>
#include <vector>

// Around the sizes of runs, tiles and chunks.
inline constexpr size_t counts[] = {0, 1, 2, 17, 256, 257, 1280, 3841, 4097, 20011};

inline uint64_t launches_so_far() {
    ofl_stats stats;
    ofl_get_stats(&stats);
    return stats.launches + stats.host_launches;
}

template <class Make>
auto made(size_t count, Make make) {
    uint64_t state = count;
    std::vector<decltype(make(&state))> items;
    items.reserve(count);
    for (size_t i = 0; i < count; i++)
        items.push_back(make(&state));
    return items;
}

// `call` gets a copy of the input, and the policy or nothing. What it returns and what it leaves in the copy
// must be the same both ways.
template <class Input, class Call>
bool agrees(const Input &input, bool should_launch, Call call) {
    Input parallel = input;
    Input sequential = input;
    uint64_t before = launches_so_far();
    auto result = call(parallel, std::execution::par);
    bool has_launched = launches_so_far() > before;
    return result == call(sequential) && parallel == sequential &&
           (has_launched == should_launch || input.size() < 2);
}

// In the expression, `v` is the input and `policy...` the policy.
#define ON_DEVICE(input, ...) \
    EXPECT(agrees(input, true, [&](auto &v, auto... policy) { return __VA_ARGS__; }))
#define ON_HOST(input, ...) EXPECT(agrees(input, false, [&](auto &v, auto... policy) { return __VA_ARGS__; }))
#define ALL(v) (v).begin(), (v).end()
