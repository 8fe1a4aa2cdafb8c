// Each standard algorithm on numbers gives what libstdc++'s sequential one gives.
// test-flags: -std=c++17 -Ilibofl/include/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
// test-run: -O1
// test-stats: !%{$stats->{host_calls}}
#include "standard.h"

static void check_loops(const std::vector<int> &input) {
    size_t half = input.size() / 2;
    int offset = 3;
    ON_DEVICE(input, std::for_each(policy..., ALL(v), [&](int &x) { x = x * 2 + offset; }), 0);
    ON_DEVICE(input,
              std::transform(policy..., ALL(v), input.rbegin(), v.begin(), std::minus<>()) - v.begin());
    ON_DEVICE(input, std::fill_n(policy..., v.begin(), half, offset) - v.begin());
    ON_DEVICE(input, std::fill(policy..., ALL(v), offset), 0);
    ON_DEVICE(input, std::copy(policy..., input.rbegin(), input.rend(), v.begin()) - v.begin());
    ON_DEVICE(input, std::count(policy..., ALL(v), 7));
    ON_DEVICE(input, std::reduce(policy..., ALL(v), 5L));
    ON_DEVICE(input, std::transform_reduce(policy..., ALL(v), input.rbegin(), 0.5));
    for (int limit : {-1000, 0, 498, 1000}) {
        auto is_above = [limit](int x) { return x > limit; };
        ON_DEVICE(input, std::find_if(policy..., ALL(v), is_above) - v.begin());
        ON_DEVICE(input, std::any_of(policy..., ALL(v), is_above));
        ON_DEVICE(input, std::none_of(policy..., ALL(v), is_above));
        ON_DEVICE(input, std::all_of(policy..., ALL(v), is_above));
        ON_DEVICE(input, std::find_if_not(policy..., ALL(v), is_above) - v.begin());
    }
}

static void check_scans(const std::vector<int> &input) {
    ON_DEVICE(input, std::inclusive_scan(policy..., ALL(v), v.begin()) - v.begin());
    ON_DEVICE(input, std::inclusive_scan(policy..., ALL(v), v.begin(), std::plus<>(), 9) - v.begin());
    ON_DEVICE(input, std::exclusive_scan(policy..., ALL(v), v.begin(), 9) - v.begin());
}

static void check_sorts(const std::vector<int> &input) {
    ON_DEVICE(input, std::sort(policy..., ALL(v)), 0);
    ON_DEVICE(input, std::stable_sort(policy..., ALL(v), std::greater<>()), 0);
}

// A CPU reads so many in several runs at once, and these counts leave some over.
static void check_long_arrays() {
    for (size_t count : {size_t{1} << 20, (size_t{1} << 20) + 1027}) {
        auto input =
            made(count, [](uint64_t *state) { return static_cast<int>(random_below(state, 1000)) - 500; });
        ON_DEVICE(input, std::reduce(policy..., ALL(v), 5L));
        ON_DEVICE(input, std::count(policy..., ALL(v), 7));
        ON_DEVICE(input, std::max_element(policy..., ALL(v)) - v.begin());
        check_scans(input);
    }
}

int main() {
    for (size_t count : counts) {
        auto input =
            made(count, [](uint64_t *state) { return static_cast<int>(random_below(state, 1000)) - 500; });
        check_loops(input);
        check_scans(input);
        check_sorts(input);
    }
    check_long_arrays();
    // A match beyond the first launch's reach.
    std::vector<int> zeros(100000);
    zeros[77777] = zeros[99999] = 1;
    EXPECT(std::find(std::execution::par_unseq, ALL(zeros), 1) - zeros.begin() == 77777);
    EXPECT(std::for_each_n(std::execution::par, zeros.begin(), -1, [](int) {}) == zeros.begin());
}
