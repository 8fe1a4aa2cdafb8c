// Reductions of classes and containers, and what an exception leaves in a reduction.
// test-run: -O2 OFL_VERIFY=1
// test-run: -O2 OFL_BACKEND=generic
// test-run: -O2 OFL_DEVICE=host
// test-flags: -std=c++11 -Wall -Wextra -Wshadow -Wpedantic -Werror
#include "expect.h"
#include <array>
#include <bitset>
#include <complex>
#include <string>
#include <vector>

enum { COUNT = 3000 };

// Its constructor does nothing, as in many engines.
struct Vector2 {
    float x, y;
    Vector2() {} // NOLINT(modernize-use-equals-default)
    Vector2(float across, float up) : x(across), y(up) {}
    void operator+=(const Vector2 &other) { x += other.x, y += other.y; }
};

// x -> scale * x + shift, whose products depend on their order.
struct Affine {
    unsigned scale, shift;
    explicit Affine(unsigned factor, unsigned offset = 0) : scale(factor), shift(offset) {}
};

static Affine operator*(Affine first, Affine second) {
    return Affine(first.scale * second.scale, first.shift * second.scale + second.shift);
}

struct Choice {
    int cost, index;
    bool operator<(const Choice &other) const { return cost < other.cost; }
};

template <class Real>
static void plain_classes() {
    Vector2 force(1, 2);
    std::complex<Real> overlap(1, 1);
    Affine map(3, 1);
    Affine plain_map = map;
    Choice best = {1000, -1};
    std::array<int, 2> least = {{1000, 0}};
    std::array<Real, 2> highs = {{0, 0}};
    std::bitset<100> seen;
    // clang-format off
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+: force, overlap) __reduce(*: map) __reduce(min: best, least) __reduce(max: highs) __reduce(|: seen) {
            // clang-format on
            decltype(force) push(1, i % 2);
            force += push;
            overlap += std::complex<Real>(i % 3, -1);
            map = map * Affine(2 * i + 1, i);
            if (Choice{(i + 50) % 700, i} < best)
                best = {(i + 50) % 700, i};
            least = std::min(least, std::array<int, 2>{{(i + 1) % 10, COUNT - i}});
            highs[i % 2] = std::max<Real>(highs[i % 2], i % 2 ? COUNT - i : i);
            seen[i % 50 * 2] = true;
        }
    for (int i = 0; i < COUNT; i++)
        plain_map = plain_map * Affine(2 * i + 1, i);
    EXPECT(force.x == 1 + COUNT && force.y == 1502 && overlap == std::complex<Real>(1 + COUNT, 1 - COUNT));
    EXPECT(map.scale == plain_map.scale && map.shift == plain_map.shift && best.index == 650);
    EXPECT(least[0] == 0 && least[1] == 1 && highs[0] == COUNT - 2 && highs[1] == COUNT - 1 &&
           seen.count() == 50);
}

static void owners() {
    std::string text = ">";
    std::string plain_text = text;
    std::vector<long> bins(5, 1);
    __offload_handle_t handle = __offload {
        __offload_for (int i = 0; i < 200; i++)
            __reduce(+ : text, bins) {
                text += static_cast<char>('a' + i % 26);
                bins[i * i % bins.size()]++;
            }
    };
    for (int i = 0; i < 200; i++)
        plain_text += static_cast<char>('a' + i % 26);
    EXPECT(__offload_join(handle) == 0 && text == plain_text && bins == std::vector<long>{41, 81, 1, 1, 81});
}

// The sums agree with the stores, whichever iterations have run.
static void exceptions() {
    static int done[COUNT];
    int count = 0;
    int inner = 0;
    int parities[2] = {};
    int caught = 0;
    try {
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : count, inner, parities) {
                done[i] = 1;
                count++;
                parities[i % 2]++;
                __offload_for (int k = 0; k < 40; k++)
                    __reduce(+ : inner) {
                        inner += k == 0;
                        if (k == 39 && i >= 2000 && i % 100 == 0)
                            throw i + 0;
                    }
            }
    } catch (int iteration) {
        caught = iteration;
    }
    int stored = 0;
    for (const int flag : done)
        stored += flag;
    EXPECT(caught == 2000 && stored > 2000 && count == stored && inner == stored &&
           parities[0] + parities[1] == stored);
}

int main() {
    plain_classes<double>();
    owners();
    exceptions();
}
