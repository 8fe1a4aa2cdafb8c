// The host runs many iterations with one call, and nested loops with no launch.
// test-run: -O2 -fchecking OFL_DEVICE=host
// test-run: -O3 -fchecking OFL_DEVICE=serial
#include "expect.h"

#include <alloca.h>
#include <atomic>
#include <climits>
#include <ofl.h>
#include <string>
#include <thread>
#include <vector>

static void counters_of_each_width() {
    constexpr int count = 5003;
    std::vector<long> cells(count);
    __offload_for (int i = count - 1; i >= 0; i--)
        cells[i] = i;
    __offload_for (size_t i = 0; i < count; i++)
        cells[i] *= 3;
    __offload_for (unsigned i = 4000000000U; i < 4000000000U + count; i++)
        cells[i - 4000000000U] += i;
    __offload_for (long &cell : cells)
        cell -= 4000000000L;
    for (int i = 0; i < count; i++)
        EXPECT(cells[i] == 4L * i);
}

__attribute__((noipa)) static long sum_counters(int begin, int end) {
    long up = 0;
    long down = 0;
    __offload_for (int i = begin; i < end; i++)
        __reduce(+ : up) up += i;
    __offload_for (int i = end - 1; i >= begin + 3; i -= 3)
        __reduce(+ : down) down += end - 1L - i;
    return up + down;
}

static void counters_that_start_anywhere() {
    EXPECT(sum_counters(INT_MAX - 3000, INT_MAX) == 3000L * INT_MAX - 3000L * 3001 / 2 + 3L * 999 * 998 / 2);
    EXPECT(sum_counters(INT_MIN, INT_MIN + 3000) == 3000L * INT_MIN + 3000L * 2999 / 2 + 3L * 999 * 998 / 2);
}

// Each store may change any of the captured variables, as far as the compiler can tell.
__attribute__((noipa)) static int scale_bytes(unsigned char *to, const unsigned char *from, int &factor,
                                              int count) {
    int seen = 0;
    __offload_for (int i = 0; i < count; i++) {
        to[i] = from[i] * factor;
        if (i == 0)
            seen = factor;
    }
    return seen;
}

static void loads_that_stores_may_change() {
    std::vector<unsigned char> bytes(5000, 2);
    int factor = 3;
    EXPECT(scale_bytes(bytes.data(), bytes.data(), factor, 5000) == 3 && bytes[0] == 6 && bytes[4999] == 6);
    EXPECT(scale_bytes(reinterpret_cast<unsigned char *>(&factor), bytes.data(), factor, 1) == 18);
}

static void indices_beyond_an_int() {
    constexpr unsigned middle = 1U << 31;
    unsigned seen = 0;
    __offload_for (unsigned i = 0; i < middle + 2; i++)
        __reduce(| : seen) {
            if (i >= middle - 2)
                seen |= 1U << (i - (middle - 2));
        }
    EXPECT(seen == 15);
}

template <int Size>
inline void nested_loops(int rows) {
    std::vector<int> sums(64);
    __offload_for (int tile = 0; tile < 64; tile++) {
        int grid[Size][Size] = {};
        __offload_for (int y = 0; y < rows; y++)
            __offload_for (int x = 0; x < Size; x++)
                grid[y][x] = tile + y * x;
        for (const auto &row : grid)
            for (const int cell : row)
                sums[tile] += cell;
    }
    for (int tile = 0; tile < 64; tile++)
        EXPECT(sums[tile] == tile * rows * Size + rows * (rows - 1) / 2 * (Size * (Size - 1) / 2));
}

static void exceptions_from_nested_loops() {
    std::atomic<int> caught{0};
    try {
        __offload_for (int i = 0; i < 3000; i++) {
            const std::string text(40, 'x');
            try {
                __offload_for (int k = 0; k < 10; k++)
                    if (k == i % 20)
                        throw int{k};
            } catch (int k) {
                caught += i < 1000 && k == i % 20 && text[k] == 'x';
            }
            if (i >= 1000 && i % 7 == 0)
                throw long{i};
        }
    } catch (long first) {
        EXPECT(first == 1001 && caught == 500);
        return;
    }
    EXPECT(false);
}

static void stack_is_given_back() {
    long total = 0;
    __offload_for (int i = 0; i < 200000; i++)
        __reduce(+ : total) {
            auto *bytes = static_cast<volatile char *>(alloca(100000 + i % 2));
            bytes[0] = 1;
            total += bytes[0];
        }
    EXPECT(total == 200000);
}

static void iterations_wait_for_earlier_ones() {
    std::atomic<int> turn{0};
    __offload_for (int i = 0; i < 2000; i++) {
        while (turn != i)
            std::this_thread::yield();
        turn++;
    }
}

int main() {
    counters_of_each_width();
    counters_that_start_anywhere();
    loads_that_stores_may_change();
    indices_beyond_an_int();
    nested_loops<8>(0);
    nested_loops<8>(5);
    exceptions_from_nested_loops();
    stack_is_given_back();
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread(iterations_wait_for_earlier_ones);
    for (std::thread &thread : threads)
        thread.join();
}
