// A private or reduced object may point into itself, whichever route its address has come by.
// test-run: -O0 OFL_CACHE=paged OFL_VERIFY=1
// test-run: -O2 OFL_VERIFY=1
// test-run: -O2 OFL_DEVICE=host
// test-flags: -fplugin-arg-ofl-no-warn-host-call
#include "expect.h"

#include <list>
#include <map>
#include <string>

enum { COUNT = 60, DEPTH = 16 };

static int results[COUNT];

struct Labeller {
    std::string label = "a label that is too long to be kept in place";
    std::list<int> pending;
    std::map<int, int> sizes;
    int stack[DEPTH] = {};

    __attribute__((noinline)) int measure(int i) {
        const std::string old = std::move(label);
        label.clear();
        for (int k = 0; k < i; k++)
            label += 'a';
        label.append("bc");
        pending.clear();
        sizes.clear();
        for (int k = 0; k < i % 4; k++)
            pending.push_back(sizes[k] = 100);
        return static_cast<int>(label.size());
    }

    __attribute__((noinline)) int fill(int *top) {
        const int depth = static_cast<int>(top - stack);
        while (top != stack + DEPTH)
            *top++ = 1;
        return depth;
    }

    void run() {
        __offload_for (int i = 0; i < COUNT; i++)
            __private(label, pending, sizes, stack) {
                int total = measure(i) + fill(stack + i % DEPTH) + stack[DEPTH - 1];
                for (int size : pending)
                    total += size;
                for (const auto &entry : sizes)
                    total += entry.second;
                results[i] = total;
            }
    }
};

struct Tally {
    Tally &operator+=(const Tally &other) {
        for (const auto &entry : other.counts)
            counts[entry.first] += entry.second;
        return *this;
    }
    std::map<int, int> counts;
};

static std::string journal;
static Tally tally;

__attribute__((noinline)) static void note(int i) {
    journal += static_cast<char>('a' + i % 26);
    tally.counts[i % 5]++;
}

int main() {
    Labeller labeller;
    labeller.run();
    for (int i = 0; i < COUNT; i++)
        EXPECT(results[i] == i + 2 + i % DEPTH + 1 + i % 4 * 200);
    EXPECT(labeller.label.size() == 44 && labeller.pending.empty() && labeller.stack[DEPTH - 1] == 0);

    __offload_for (int i = 0; i < 50 * COUNT; i++)
        __reduce(+ : journal, tally) note(i);
    EXPECT(journal.size() == 50 * COUNT && tally.counts.size() == 5 && tally.counts[4] == 10 * COUNT);
    for (int i = 0; i < 50 * COUNT; i++)
        EXPECT(journal[i] == 'a' + i % 26);
}
