// Ranges that end in a sentinel, or have no random access, so that the launching thread walks them first.
// test-run: -O0 OFL_DEVICE=serial
// test-run: -O2 OFL_CACHE=paged
// test-flags: -std=c++20 -Wall -Wextra -Wshadow -Wpedantic -Werror
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include <iterator>
#include <list>
#include <map>
#include <ranges>
#include <sstream>
#include <tuple>
#include <vector>

// An entity system's view: no tags, a `*` that is not const and gives a tuple, and an end of another type.
struct Movers {
    struct End {};
    struct Iterator {
        std::vector<int> *places;
        size_t entity;
        std::tuple<size_t, int &> operator*() { return {entity, (*places)[entity]}; }
        void operator++() { entity += 3; }
        bool operator!=(End /*end*/) const { return entity < places->size(); }
    };
    Iterator begin() { return {&places, 0}; }
    static End end() { return {}; }
    std::vector<int> places = std::vector<int>(300);
};

// Each copy of its iterator sees the latest element.
struct Countdown {
    struct Iterator {
        int *left;
        const int &operator*() const { return *left; }
        void operator++() const { --*left; }
        bool operator!=(const Iterator & /*end*/) const { return *left > 0; }
    };
    Iterator begin() { return {&left}; }
    Iterator end() { return {&left}; }
    int left = 100;
};

template <class Range>
static long sum_of(Range &&range) {
    long sum = 0;
    __offload_for (auto value : range)
        __reduce(+ : sum) sum += value;
    return sum;
}

static void views() {
    EXPECT(sum_of(Countdown()) == 5050);
#ifndef __clang__ // clang-tidy 14 cannot read libstdc++'s views
    const auto is_odd = [](int number) { return number % 2 != 0; };
    const auto square = [](int number) { return number * number; };
    EXPECT(sum_of(std::views::iota(0) | std::views::take(100)) == 4950);
    EXPECT(sum_of(std::views::iota(0, 200) | std::views::filter(is_odd) | std::views::transform(square)) ==
           1333300);
    std::istringstream text("1 20 300");
    EXPECT(sum_of(std::ranges::istream_view<int>(text)) == 321);
#endif
}

template <class Unused>
static void containers() {
    std::map<int, int> squares;
    for (int key = 0; key < 500; key++)
        squares[key] = 0;
    __offload_for (auto &[key, value] : squares)
        value = key * key;
    for (const auto &[key, value] : squares)
        EXPECT(value == key * key);

    Movers movers;
    __offload_handle_t handle = __offload {
        __offload_for (auto [entity, place] : movers)
            place = static_cast<int>(entity) + 1;
    };
    EXPECT(__offload_join(handle) == 0);
    for (int entity = 0; entity < 300; entity++)
        EXPECT(movers.places[entity] == (entity % 3 ? 0 : entity + 1));
}

static void iterators() {
    for (const size_t size : {0, 200}) {
        std::list<int> list(size, 1);
        std::list<int>::iterator position;
        __offload_for (position = list.begin(); position != list.end(); ++position)
            *position += 1;
        EXPECT(position == list.end() && list == std::list<int>(size, 2));
    }
}

int main() {
    views();
    containers<void>();
    iterators();
}
