// A stage may lock a recursive mutex that the loop's thread holds.
// test-run: -O2 OFL_DEVICE=host
#include "expect.h"

#include <mutex>

int main() {
    std::recursive_mutex mutex;
    const std::lock_guard<std::recursive_mutex> outer(mutex);
    int sum = 0;
    // clang-format off
    [[spar::ToStream]] for (int i = 0; i < 10; i++) {
        [[spar::Stage, spar::Input(i), spar::Replicate(2)]] {
            const std::lock_guard<std::recursive_mutex> inner(mutex);
            sum += i;
        }
    }
    // clang-format on
    EXPECT(sum == 45);
}
