// The algorithms that combine or compare keep the order of elements, in chunks and in work-groups: an
// operation need not commute, the first of equal elements is found, and sorts are stable.
// test-flags: -std=c++17 -Ilibofl/include/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
// test-run: -O1
// test-run: -O1 OFL_DEVICE=host OFL_WORK_GROUPS=on
// test-stats: !%{$stats->{host_calls}}
#include "standard.h"

// x * first + second. Composing these does not commute.
using Line = std::pair<uint32_t, uint32_t>;

static void check(size_t count) {
    auto lines =
        made(count, [](uint64_t *state) { return Line(random_word(state) | 1, random_below(state, 50)); });
    auto compose = [](Line a, Line b) { return Line(a.first * b.first, a.second * b.first + b.second); };
    auto swapped = [](Line line) { return Line(line.second | 1, line.first); };
    auto by_second = [](const Line &a, const Line &b) { return a.second < b.second; };
    const Line initial(3, 4);
    EXPECT(std::reduce(std::execution::par, ALL(lines), initial, compose) ==
           std::accumulate(ALL(lines), initial, compose));
    ON_DEVICE(lines,
              std::transform_inclusive_scan(policy..., ALL(v), v.begin(), compose, swapped) - v.begin());
    ON_DEVICE(lines, std::transform_inclusive_scan(policy..., ALL(v), v.begin(), compose, swapped, initial) -
                         v.begin());
    ON_DEVICE(lines, std::transform_exclusive_scan(policy..., ALL(v), v.begin(), initial, compose, swapped) -
                         v.begin());
    ON_DEVICE(lines, std::min_element(policy..., ALL(v), by_second) - v.begin());
    ON_DEVICE(lines, std::max_element(policy..., ALL(v), by_second) - v.begin());
    ON_DEVICE(lines, std::stable_sort(policy..., ALL(v), by_second), 0);

    const auto numbers = made(count, [](uint64_t *state) { return random_below(state, 100); });
    for (uint32_t limit : {0, 3, 50, 100})
        ON_DEVICE(std::vector<uint32_t>(count), std::copy_if(policy..., ALL(numbers), v.begin(),
                                                             [limit](uint32_t x) { return x < limit; }) -
                                                    v.begin());
}

int main() {
    for (size_t count : counts)
        check(count);
    // Enough for several tiles in each group.
    check(300007);

    // A comparison that is no order gives no sorted result, but must not reach outside the array.
    auto noise = made(30000, [](uint64_t *state) { return Line(random_word(state), 1); });
    std::sort(std::execution::par, noise.begin() + 1, noise.end() - 1,
              [](Line a, Line b) { return (a.first * 31 + b.first) % 3 == 0; });
    EXPECT(std::all_of(ALL(noise), [](Line line) { return line.second == 1; }));
}
