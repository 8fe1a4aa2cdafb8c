// Where no iteration could tell, the host sums a row's atomic additions before it makes them, and loads
// captured variables once in spite of them.
// test-run: -O2 -fchecking OFL_DEVICE=host
// test-run: -O3 -fchecking OFL_DEVICE=serial
#include "expect.h"

#include <stdint.h>
#include <string.h>

enum { COUNT = 1 << 20, WIDE = 5000 };

#define ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)

static uint8_t bytes[COUNT];
static int counts[COUNT];
static int wanted[COUNT];

static void expect_counts(void) {
    EXPECT(memcmp(counts, wanted, sizeof counts) == 0);
    memset(counts, 0, sizeof counts);
    memset(wanted, 0, sizeof wanted);
}

static void short_table(int *bins) {
    __offload_for (int i = 0; i < COUNT; i++)
        ADD(&bins[bytes[i]], 1);
    for (int i = 0; i < COUNT; i++)
        wanted[bytes[i]]++;
    expect_counts();
}

static void offsets_on_both_sides_of_the_table(int *middle) {
    __offload_for (int i = 0; i < COUNT; i++)
        __atomic_fetch_sub(&middle[i % (2 * WIDE) - WIDE], i % 3, __ATOMIC_SEQ_CST);
    for (int i = 0; i < COUNT; i++)
        wanted[i % (2 * WIDE)] -= i % 3;
    expect_counts();
}

static void members_and_counters(void) {
    static struct {
        int count;
        int64_t total;
    } groups[4];
    int64_t odd = 0;
    __offload_for (int i = 0; i < COUNT; i++) {
        ADD(&groups[i & 3].count, 1);
        ADD(&groups[i & 3].total, INT64_C(1) << 33);
        if (i % 2)
            ADD(&odd, i);
    }
    for (int i = 0; i < 4; i++)
        EXPECT(groups[i].count == COUNT / 4 && groups[i].total == (int64_t)COUNT << 31);
    EXPECT(odd == (int64_t)COUNT * COUNT / 4);
}

static void a_base_for_each_row(void) {
    __offload_for (int y = 0; y < 100; y++)
        __offload_for (int x = 0; x < 1000; x++) {
            int *row = counts + 256L * y;
            ADD(&row[bytes[x]], y);
        }
    for (int i = 0; i < 100 * 1000; i++)
        wanted[i / 1000 * 256 + bytes[i % 1000]] += i / 1000;
    expect_counts();
}

static void a_base_for_each_iteration(void) {
    static int *halves[2] = {counts, counts + 256};
    __offload_for (int i = 0; i < COUNT; i++)
        ADD(&halves[i % 2][bytes[i]], 1);
    for (int i = 0; i < COUNT; i++)
        wanted[i % 2 * 256 + bytes[i]]++;
    expect_counts();
}

static void an_iteration_sees_its_own(int *words, const int *same) {
    __offload_for (int i = 0; i < COUNT; i++) {
        ADD(&words[i], 2);
        wanted[i] = same[i];
    }
    EXPECT(wanted[0] == 2);
    expect_counts();
}

static void a_base_that_is_never_loaded(int **nowhere) {
    __offload_for (int i = 0; i < COUNT; i++)
        if (counts[i])
            ADD(&(*nowhere)[bytes[i]], 1);
    expect_counts();
}

static void captured_variables(int *out) {
    int count = 0;
    int last = 0;
    int seen = 0;
    __offload_for (int i = 0; i < COUNT; i++) {
        if (i % 2)
            out[ADD(&count, 1)] = 1;
        if (i == COUNT - 1 && ADD(&last, 7) == 0)
            seen = last;
    }
    EXPECT(count == COUNT / 2 && seen == 7);
    for (int i = 0; i < count; i++)
        wanted[i] = 1;
    expect_counts();
}

int main(void) {
    for (uint32_t i = 0; i < COUNT; i++)
        bytes[i] = i * 2654435761U >> 24;
    short_table(counts);
    offsets_on_both_sides_of_the_table(counts + WIDE);
    members_and_counters();
    a_base_for_each_row();
    a_base_for_each_iteration();
    an_iteration_sees_its_own(counts, counts);
    a_base_that_is_never_loaded(NULL);
    captured_variables(counts);
}
