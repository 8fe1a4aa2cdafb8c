// Thread-local objects in a loop's callees: each lane constructs its own scratch once, on the device, and the
// launching thread's end destroys them all. What the callees only read is the launching thread's.
// test-run: -O0
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_DEVICE=host
// test-stats: !$stats->{host_calls}{__cxa_thread_atexit} && !($stats->{launches} && $stats->{host_launches})
#include "expect.h"

#include <atomic>
#include <thread>
#include <vector>

namespace {

constexpr int count = 5000;
constexpr int width = 32;

std::atomic<int> destroyed;
std::atomic<int> all_uses;

template <int number>
struct Counter {
    ~Counter() {
        destroyed++;
        all_uses += uses;
    }
    int uses = 0;
};

struct Settings {
    Settings() noexcept : scale(1), offset(&scale) {}
    int scale;
    int *offset;
};

Settings &settings() {
    static thread_local Settings own;
    return own;
}

thread_local std::vector<int> scratch(width);
thread_local std::vector<int> weights(2, 1);

template <int number>
void count_use() {
    static thread_local Counter<number> counter;
    counter.uses++;
}

int work(int i) {
    // More objects than a lane lists in place.
    count_use<0>();
    count_use<1>();
    count_use<2>();
    for (int k = 0; k < width; k++)
        scratch[k] = i + k;
    int sum = 0;
    for (int k = 0; k < width; k++)
        sum += scratch[k * 5 % width] * k;
    return sum * settings().scale + weights[i % 2];
}

constexpr int rounds = 3;

void launch() {
    static int results[count];
    settings().scale = 3;
    weights = {70, 80};
    for (int round = 0; round < rounds; round++) {
        __offload_for (int i = 0; i < count; i++)
            results[i] = work(i);
        for (int i = 0; i < count; i++)
            EXPECT(results[i] == work(i));
    }
    EXPECT(weights[0] == 70 && destroyed == 0);
}

int sum_in_scratch(int i) {
    static thread_local std::vector<int> items;
    count_use<3>();
    items.assign(i % 7, i);
    int sum = 0;
    for (int item : items)
        sum += item;
    return sum;
}

// Nothing ties this loop to its thread, so the host's threads can be lanes too.
void launch_anywhere() {
    long total = 0;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : total) total += sum_in_scratch(i) - i % 7 * i;
    EXPECT(total == 0);
}

// A block acts for its thread, which is to destroy what the block constructs.
void launch_block() {
    __blockingoffload {
        count_use<4>();
    }
    count_use<4>();
    EXPECT(destroyed == 0);
}

} // namespace

int main() {
    std::thread(launch).join();
    EXPECT(all_uses.exchange(0) == 2 * 3 * rounds * count);
    std::thread(launch_anywhere).join();
    EXPECT(all_uses.exchange(0) == count);
    destroyed = 0;
    std::thread(launch_block).join();
    EXPECT(all_uses == 2 && destroyed == 1);
}
