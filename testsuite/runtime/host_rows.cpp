// The host runs many iterations with one call, and nested loops with no launch.
// test-run: -O2 -fchecking OFL_DEVICE=host
// test-run: -O3 -fchecking OFL_DEVICE=serial
#include "expect.h"

#include <alloca.h>
#include <atomic>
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
