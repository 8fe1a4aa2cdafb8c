// A private or reduced variable is the iteration's copy by whatever route the iteration reaches it.
// test-run: -O0 OFL_CACHE=paged OFL_VERIFY=1
// test-run: -O2
// test-run: -O2 OFL_DEVICE=host
// test-flags: -Wall -Wextra -Wshadow -Werror
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include <algorithm>
#include <cstring>

enum { COUNT = 4000 };

namespace game {
long score = 5;
unsigned state = 3;
} // namespace game

static unsigned *const state_pointer = &game::state;
static unsigned results[COUNT];

__attribute__((noinline)) static void award(long points) {
    game::score += points;
}

__attribute__((noinline)) static unsigned draw(unsigned *state) {
    return *state = *state * 5 + 1;
}

static void statics(unsigned *state) {
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : game::score) __private(game::state) {
            using namespace game;
            score++;
            award(2);
            game::state += i;
            results[i] = draw(state);
        }
    EXPECT(game::score == 5 + 3 * COUNT && game::state == 3);
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == (3U + i) * 5 + 1);
}

// Not trivially copyable, and points into itself.
struct Stack {
    int items[4] = {};
    int *top = items;
    Stack() = default;
    Stack(const Stack &other) : top(items + (other.top - other.items)) {
        std::memcpy(items, other.items, sizeof items);
    }
};

namespace game {
Stack stack;
}

__attribute__((noinline)) static void push_move(int move) {
    *game::stack.top++ = move;
}

template <class Own>
static void static_objects() {
    static Own own;
    push_move(7);
    __offload_for (int i = 0; i < COUNT; i++)
        __private(game::stack, own) {
            push_move(i);
            *own.top++ = game::stack.top[-1] + game::stack.top[-2];
            results[i] = static_cast<unsigned>(own.items[0]);
        }
    EXPECT(game::stack.top == game::stack.items + 1 && own.top == own.items);
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == 7U + i);
}

template <class Count>
class Survey {
public:
    void run() {
        push(7);
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : tall_, bins_) __reduce(max : best_) __private(seed_, stack_) {
                seed_ += i;
                push(i);
                this->tall_++;
                this->bins_[i % 3]++;
                note(i % 3);
                best_ = std::max(best(), i * 7 % 1001);
                results[i] = next() + static_cast<unsigned>(stack_.top[-1] + stack_.top[-2]);
            }
        EXPECT(tall_ == 3 * COUNT && best_ == 994 && bins_[0] == 2668 && bins_[2] == 2666);
        EXPECT(seed_ == 1 && stack_.top == stack_.items + 1 && stack_.items[1] == 0);
        for (int i = 0; i < COUNT; i++)
            EXPECT(results[i] == (1U + i) * 3 + i + 7);
    }

    // The outer iterations share the members, of which each inner one has its own.
    void run_nested() {
        tall_ = 0;
        __offload_for (int row = 0; row < 40; row++)
            __reduce(+ : tall_) {
                results[row * 100] = 0;
                __offload_for (int column = 0; column < 100; column++)
                    __reduce(+ : tall_) __private(seed_) {
                        seed_ += column;
                        results[row * 100 + column] = next();
                        grow();
                    }
                grow();
            }
        EXPECT(tall_ == 2 * 40 * 101 && seed_ == 1);
        for (int i = 0; i < COUNT; i++)
            EXPECT(results[i] == (1U + i % 100) * 3);
    }

private:
    unsigned next() { return seed_ *= 3; }
    int best() const { return best_; }
    void push(int item) { *stack_.top++ = item; }
    void grow() { tall_ += 2; }

    __attribute__((noinline)) void note(int bin) {
        grow();
        bins_[bin]++;
    }

    Count tall_ = 0;
    int best_ = 0;
    int bins_[3] = {};
    unsigned seed_ = 1;
    Stack stack_;
};

static void locals(int batch) {
    int sum = 1;
    int scratch = 10;
    long totals[3] = {};
    int *alias = &sum;
    const auto add = [&](int amount) { sum += amount + scratch; };
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : sum, totals[batch]) __private(scratch) {
            scratch -= 9;
            add(1);
            *alias += 10;
            totals[batch] += 1;
            totals[i % 2 ? 1 : batch] += 1;
        }
    EXPECT(sum == 1 + 12 * COUNT && scratch == 10 && totals[0] == 0 && totals[1] == 2 * COUNT);
}

__attribute__((noipa)) static void add_to_both(long &first, long &second) {
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : first, second) {
            first += 1;
            second += 2;
        }
}

int main() {
    long both = 1;
    add_to_both(both, both);
    EXPECT(both == 1 + 3 * COUNT);
    statics(state_pointer);
    static_objects<Stack>();
    Survey<long> survey;
    survey.run();
    survey.run_nested();
    locals(1);
}
