// A thread-local key and its value come back from one lane, so that they still agree. What lanes change
// apart from each other comes back from all.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-run: -O2 OFL_CACHE=paged OFL_WORK_GROUPS=on
// test-run: -O2 OFL_BACKEND=generic
// test-run: -O2 OFL_DEVICE=host
// test-run: -O2 OFL_DEVICE=cpu,host
#include "expect.h"

constexpr int COUNT = 1 << 15;
constexpr int SLOTS = 4;
constexpr int RARE = COUNT - 5;

struct Memo {
    int key;
    int value;

    __attribute__((noinline)) int parity(int number) {
        if (number != key) {
            key = number;
            value = number % 2;
        }
        return value;
    }
};

static thread_local int last_key = -1;
static thread_local int last_value;
static thread_local Memo memo;
static thread_local Memo table[SLOTS];
static thread_local int first_odd_one;
static thread_local Memo visits[COUNT / 4096];
static thread_local int row_key = -1;
static thread_local int row[SLOTS];
static thread_local int row_parity;
static thread_local int calls;
int row_length = SLOTS;

__attribute__((noinline)) static int parity(int number) {
    if (number != last_key) {
        last_key = number;
        last_value = number % 2;
        if (number == RARE && !first_odd_one)
            first_odd_one = number;
    }
    return last_value;
}

__attribute__((noinline)) static void set_parity() {
    row_parity = row_key % 2;
}

static bool has_right_row(int number) {
    if (number != row_key) {
        row_key = number;
        set_parity();
        for (int k = 0; k < row_length; k++)
            row[k] = k == number % SLOTS;
    }
    return row_parity == number % 2 && row[number % SLOTS] && !row[(number + 1) % SLOTS] &&
           !row[(number + 3) % SLOTS];
}

static int count_right(int number) {
    return (parity(number) == number % 2 && has_right_row(number)) + (memo.parity(number) == number % 2) +
           (table[number / 2 % SLOTS].parity(number) == number % 2);
}

static void visit(int part) {
    calls++;
    visits[part].value = visits[part].key + 2;
    visits[part].key = visits[part].value - 1;
}

int main() {
    static int results[COUNT];
    for (int round = 1; round <= 40; round++) {
        count_right(96 + round % 2);
        __offload_for (int i = 0; i < COUNT; i++) {
            results[i] = count_right(i < COUNT / 2 ? 0 : 1);
            if (i % 4096 == 0)
                visit(i / 4096);
        }
        EXPECT(count_right(round / 2 % 2) == 3);
        for (int result : results)
            EXPECT(result == 3);
        for (const Memo &visited : visits)
            EXPECT(visited.value == round + 1 && visited.key == round);
    }
    __offload_for (int i = 0; i < COUNT; i++)
        results[i] = parity(i);
    EXPECT(first_odd_one == RARE);
    EXPECT(last_value == last_key % 2);
}
