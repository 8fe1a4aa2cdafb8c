// Callbacks may call virtual methods, allocate and use other algorithms, and elements may own memory. What
// the device does not take still compiles, with no oneTBB, and runs on the host.
// test-flags: -std=c++20 -Ilibofl/include/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
// test-run: -O0
// test-run: -O0 OFL_DEVICE=host OFL_WORK_GROUPS=on
#include "standard.h"

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <ranges>
#include <span>
#include <string>

namespace {

struct Shape {
    explicit Shape(int size) : size(size) {}
    virtual ~Shape() = default;
    virtual int area() const { return size; }
    int size;
};

struct Square : Shape {
    using Shape::Shape;
    int area() const override { return size * size; }
};

void check_owners() {
    auto shapes = made(3000, [](uint64_t *state) {
        int size = static_cast<int>(random_below(state, 40));
        return random_below(state, 2) ? std::make_unique<Shape>(size) : std::make_unique<Square>(size);
    });
    auto by_area = [](const auto &a, const auto &b) { return a->area() < b->area(); };
    std::vector<Shape *> expected;
    std::ranges::transform(shapes, std::back_inserter(expected), [](auto &shape) { return shape.get(); });
    std::stable_sort(ALL(expected), by_area);
    std::stable_sort(std::execution::par, ALL(shapes), by_area);
    EXPECT(std::ranges::equal(shapes, expected, [](auto &a, Shape *b) { return a.get() == b; }));
}

void check_strings() {
    auto words =
        made(600, [](uint64_t *state) { return std::string(random_below(state, 30), 'a' + *state % 26); });
    EXPECT(std::reduce(std::execution::par, ALL(words), std::string(">")) ==
           std::accumulate(ALL(words), std::string(">")));
}

// The predicate is asked once about each element.
void check_counting_iterators() {
#ifdef __clang__ // the linter's compiler cannot read libstdc++'s views
    std::vector<int> numbers;
#else
    auto numbers = std::views::iota(0, 5000);
#endif
    std::atomic<int> questions = 0;
    std::deque<int> chosen(5000);
    auto end = std::copy_if(std::execution::par, ALL(numbers), chosen.begin(), [&](int x) {
        questions.fetch_add(1, std::memory_order_relaxed);
        int digits[] = {x % 10, x / 10 % 10};
        return std::reduce(std::execution::par, digits, digits + 2) == 18;
    });
    EXPECT(questions == 5000 && end - chosen.begin() == 50 && chosen[0] == 99 && chosen[49] == 4999);
}

struct Unit {
    bool operator==(const Unit &other) const { return this == &other; }
    int health;
};

// No copy stands in for an object whose address matters.
void check_addresses() {
    std::vector<Unit> units(500);
    units[43].health = 1;
    EXPECT(std::find(std::execution::par, ALL(units), units[77]) == units.begin() + 77);

    std::vector<std::reference_wrapper<const Unit>> alive(1, units[0]);
    std::copy_if(std::execution::par, ALL(units), alive.begin(), [](Unit unit) { return unit.health > 0; });
    EXPECT(alive[0].get() == units[43]);

    const std::array<int, 4> levels = {1, 2, 3, 4};
    std::vector<std::span<const int>> views(500);
    std::fill(std::execution::par, ALL(views), levels);
    EXPECT(views[5].data() == levels.data());
}

void check_host() {
    auto input = made(500, [](uint64_t *state) { return static_cast<int>(random_below(state, 9)); });
    ON_HOST(std::list<int>(ALL(input)), std::reduce(policy..., ALL(v)));
    ON_HOST(std::vector<bool>(500), std::fill(policy..., ALL(v), true), 0);
    ON_HOST(input, std::reverse(policy..., ALL(v)), 0);
    uint64_t before = launches_so_far();
    std::sort(std::execution::seq, ALL(input));
    EXPECT(std::is_sorted(ALL(input)) && launches_so_far() == before);
}

} // namespace

int main() {
    check_owners();
    check_strings();
    check_counting_iterators();
    check_addresses();
    check_host();
}
