// A reduced list that a callee updates has the plain loop's items. Its nodes point back to its first byte.
// test-declined
// test-stats: $stats->{launches} == 2
#include "expect.h"

#include <list>
#include <numeric>
#include <vector>

namespace {

constexpr int COUNT = 300;

struct Log {
    std::list<int> lines;

    Log &operator+=(const Log &later) {
        lines.insert(lines.end(), later.lines.begin(), later.lines.end());
        return *this;
    }
};

Log events;

void note(int line) {
    events.lines.push_back(line);
}

struct Journal {
    Log log;
    Journal *last_writer = nullptr;

    void write(int line) {
        log.lines.push_back(line);
        if (line == 0)
            last_writer = this;
    }

    void fill() {
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : log) write(i);
    }
};

bool is_whole(const Log &log) {
    std::vector<int> expected(COUNT);
    std::iota(expected.begin(), expected.end(), 0);
    return std::vector<int>(log.lines.begin(), log.lines.end()) == expected;
}

} // namespace

int main() {
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : events) note(i);
    EXPECT(is_whole(events));

    Log own;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : own) own.lines.push_back(i);
    EXPECT(is_whole(own));

    Journal journal;
    journal.fill();
    EXPECT(is_whole(journal.log) && journal.last_writer == &journal);
}
