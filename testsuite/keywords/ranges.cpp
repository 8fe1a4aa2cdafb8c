// Range-for and iterators, over each way that a range can give its ends.
// test-run: -O0 OFL_DEVICE=serial
// test-flags: -std=c++20
// test-flags: -Wall -Wextra -Wshadow -Wpedantic -Werror -fplugin-arg-ofl-no-warn-shared-write
#include "expect.h"
#include <array>
#include <atomic>
#include <deque>
#include <span>
#include <vector>

namespace game {
struct Squad {
    int members[3];
};
int *begin(Squad &squad) {
    return squad.members;
}
int *end(Squad &squad) {
    return squad.members + 3;
}
} // namespace game

template <class Range>
static int sum_of(Range &&range) {
    int sum = 0;
    __offload_for (auto &&value : range)
        __reduce(+ : sum) sum += value;
    return sum;
}

template <class T>
static T sum_of_fixed_ranges() {
    T sum = 0;
    int array[] = {1, 2};
    const std::vector<int> vector = {10, 20};
    game::Squad squad = {{100, 200, 300}};
    __offload_for (int a : array)
        __offload_for (int v : vector)
            __offload_for (int s : squad)
                sum += a + v + s;
    return sum;
}

static void elements() {
    std::vector<std::pair<int, int>> pairs = {{1, 2}, {3, 4}};
    __offload_for (auto &[first, second] : pairs)
        first += second;
    __offload_for (auto copy : pairs)
        copy.first = copy.second;
    EXPECT(pairs[0].first == 3 && pairs[1].first == 7);

    std::vector<std::vector<int>> rows = {{1}, {}, {2, 3}};
    __offload_for (const int scale = 2; auto &row : rows)
        __offload_for (int &value : row)
            value *= scale;
    EXPECT(rows[0][0] == 2 && rows[2][1] == 6);

    int sum = 0;
    __offload_for (int value : {1, 2, 3})
        sum += value;
    EXPECT(sum == 6);
}

static void parameter_as_range() {
    std::array<int, 3> values = {1, 2, 3};
    int sum = 0;
    __offload_handle_t handle = __offload(values) {
        __offload_for (int &value : values)
            __reduce(+ : sum) sum += value++;
    };
    EXPECT(__offload_join(handle) == 0 && sum == 6 && values[0] == 1);
}

static void iterators_and_bounds() {
    std::deque<int> queue(1000, 1);
    const std::atomic<int> limit = 3;
    int sum = 0;
    __offload_for (auto position = queue.begin(); position != queue.end(); position += 10)
        sum += *position;
    __offload_for (int i = 0; i < limit; i++)
        sum += 1000;
    __offload_for (size_t i = 0; i < std::tuple_size<std::pair<int, int>>::value; i++)
        sum += 10000;
    __offload_for (int i = 0; static_cast<size_t>(i) + 999 < queue.size() + 0; i = int(i + 1))
        sum += 0 * i + 1000000;
    __offload_for (auto low = queue.begin(), high = queue.end(); low + 990 < high; ++low, --high)
        sum -= 200000 * *low;
    __offload_for (int i{1}; i < std::min<int>(limit, 2); i++)
        sum += 100000;
    EXPECT(sum == 123100);
}

int main() {
    int array[] = {1, 2, 3};
    EXPECT(sum_of(array) == 6);
    EXPECT(sum_of(std::vector<int>()) == 0);
    EXPECT(sum_of(std::vector<bool>{true, false, true}) == 2);
    EXPECT(sum_of(std::deque<int>(1000, 2)) == 2000);
    EXPECT(sum_of(game::Squad{{4, 5, 6}}) == 15);
    EXPECT(sum_of(std::span(array).first(2)) == 3);
    EXPECT(sum_of_fixed_ranges<long>() == 18 + 180 + 2400);
    elements();
    parameter_as_range();
    iterators_and_bounds();
}
