// The remaining overloads, and the awkward types that they must take. These launches stay on the host, which
// costs no builds: the other tests show the same templates on the device.
// test-flags: -std=c++17 -Ilibofl/include/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
// test-run: -O0 OFL_DEVICE=host
// test-run: -O0 OFL_DEVICE=host OFL_WORK_GROUPS=on
#include "standard.h"

#include <cmath>
#include <deque>
#include <string>

namespace {

constexpr size_t COUNT = 5000;

// Too large for a tile, and with no default constructor.
struct Large {
    Large(int key, uint64_t tag) : key(key), tags{tag} {}
    bool operator<(const Large &other) const { return key < other.key; }
    bool operator==(const Large &other) const { return key == other.key && tags[0] == other.tags[0]; }
    int key;
    uint64_t tags[12];
};

struct Bounds {
    bool operator==(const Bounds &other) const { return low == other.low && high == other.high; }
    int low = INT32_MAX;
    int high = INT32_MIN;
};

bool is_odd(int number) {
    return number % 2 != 0;
}

void check_numbers() {
    auto input = made(COUNT, [](uint64_t *state) { return static_cast<int>(random_below(state, 99)); });
    auto twice = [](int x) { return 2 * x; };
    auto join = [](Bounds a, Bounds b) { return Bounds{std::min(a.low, b.low), std::max(a.high, b.high)}; };
    ON_DEVICE(input, std::for_each_n(policy..., v.data(), 10U, [](int &x) { x++; }) - v.data());
    ON_DEVICE(input, std::copy_n(policy..., input.rbegin(), 100, v.begin()) - v.begin());
    ON_DEVICE(input, std::transform(policy..., ALL(v), v.begin(), twice) - v.begin());
    ON_DEVICE(input, std::count_if(policy..., ALL(v), is_odd));
    ON_DEVICE(input, std::reduce(policy..., ALL(v)));
    ON_DEVICE(input, std::transform_reduce(policy..., ALL(v), Bounds(), join, [](int x) {
                  return Bounds{x, x};
              }));
    ON_DEVICE(input,
              std::transform_reduce(policy..., ALL(v), input.rbegin(), 1, std::bit_xor<>(), std::minus<>()));
    ON_DEVICE(input, std::inclusive_scan(policy..., ALL(v), v.begin(), std::bit_xor<>()) - v.begin());
    ON_DEVICE(input, std::exclusive_scan(policy..., ALL(v), v.begin(), 7L, std::bit_xor<>()) - v.begin());
    ON_DEVICE(std::deque<int>(ALL(input)), std::sort(policy..., v.rbegin(), v.rend()), 0);
#ifdef __OFFLOAD__ // libstdc++ 12's own overloads take no temporary as the policy
    EXPECT(std::count(std::execution::parallel_policy(), ALL(input), 5) == std::count(ALL(input), 5));
#endif
}

void check_objects() {
    auto large =
        made(COUNT, [](uint64_t *state) { return Large(static_cast<int>(random_below(state, 40)), *state); });
    ON_DEVICE(large, std::stable_sort(policy..., ALL(v)), 0);
    ON_DEVICE(large, std::minmax_element(policy..., ALL(v)) == std::minmax_element(ALL(v)));
    auto words =
        made(COUNT, [](uint64_t *state) { return std::to_string(random_word(state) >> *state % 64); });
    auto is_long = [](const std::string &word) { return word.size() > 15; };
    ON_DEVICE(words, std::sort(policy..., ALL(v)), 0);
    ON_DEVICE(words, std::find(policy..., ALL(v), "1") - v.begin());
    ON_DEVICE(words, std::copy_if(policy..., ALL(words), v.begin(), is_long) - v.begin());
}

void check_moved_elements() {
    std::vector<std::string> letters(600, "a");
    std::vector<std::string> prefixes(letters.size());
    std::inclusive_scan(std::execution::par, std::make_move_iterator(letters.begin()),
                        std::make_move_iterator(letters.end()), prefixes.begin());
    for (size_t k = 0; k < prefixes.size(); k++)
        EXPECT(prefixes[k] == std::string(k + 1, 'a'));
}

} // namespace

int main() {
    check_numbers();
    check_objects();
    check_moved_elements();
    // The zeros are equal, so they keep their order.
    std::vector<float> zeros = {1, 0.0F, -0.0F, 0.0F};
    std::stable_sort(std::execution::par, ALL(zeros));
    EXPECT(!std::signbit(zeros[0]) && std::signbit(zeros[1]) && zeros[3] == 1);
}
