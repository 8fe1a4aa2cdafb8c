// Spin locks in the forms that the lanes of a warp share: several at once, and around an allocation.
// test-run: -O2 OFL_CACHE=paged
#include <atomic>
#include <mutex>
#include <vector>

#include "expect.h"

namespace {

constexpr int count = 20000;

struct SpinLock {
    void lock() {
        while (is_held.exchange(true, std::memory_order_acquire))
            while (is_held.load(std::memory_order_relaxed)) {
            }
    }
    void unlock() { is_held.store(false, std::memory_order_release); }
    std::atomic<bool> is_held{false};
};

struct Bucket {
    SpinLock lock;
    long total = 0;
};

} // namespace

int main() {
    std::vector<Bucket> buckets(5);
    std::vector<int> list;
    SpinLock list_lock;
    __offload_for (int i = 0; i < count; i++) {
        {
            const std::lock_guard<SpinLock> guard(buckets[i % 5].lock);
            buckets[i % 5].total += i;
        }
        if (i % 7 < 2) {
            const std::lock_guard<SpinLock> guard(list_lock);
            list.push_back(i);
        }
    }
    std::vector<int> seen(count);
    for (int i : list)
        seen[i]++;
    for (int i = 0; i < count; i++) {
        buckets[i % 5].total -= i;
        EXPECT(seen[i] == (i % 7 < 2));
    }
    for (const Bucket &bucket : buckets)
        EXPECT(bucket.total == 0 && !bucket.lock.is_held);
}
