// Atomic additions give the sequential result when they are deferred, combined, made private or kept in the
// scratch-pad.
// test-run: -O2
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_WORK_GROUPS=on
#include "expect.h"
#include "seeded.h"

#include <stdatomic.h>
#include <string.h>

#define ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)

// There are more bins than a table has rows.
enum { COUNT = 50000, BINS = 5000, ROW = 50, OWN_BINS = 16 };

struct totals {
    int bins[BINS];
    long sum;
    int own[COUNT / ROW];
    long own_wide[COUNT / ROW];
    int seen[COUNT / ROW];
    int grouped[OWN_BINS];
};

static unsigned short keys[COUNT];
static struct totals got, wanted;

// The row reads its own additions back, whole and by the byte, and then overwrites one.
static inline void count_row(struct totals *totals, int row) {
    for (int i = row * ROW; i < (row + 1) * ROW; i++) {
        ADD(&totals->bins[keys[i]], 1);
        __atomic_fetch_sub(&totals->sum, keys[i], __ATOMIC_RELAXED);
        ADD(&totals->own[row], keys[i]);
        ADD(&totals->own_wide[row], (long)keys[i] << 32);
    }
    totals->seen[row] = totals->own[row] + ((unsigned char *)&totals->own_wide[row])[5];
    ADD(&totals->own[row], 1);
    totals->own[row] = row;
}

static void test_deferred(void) {
    __offload_for (int row = 0; row < COUNT / ROW; row++)
        count_row(&got, row);
    for (int row = 0; row < COUNT / ROW; row++)
        count_row(&wanted, row);
}

static void test_ordered(void) {
    static atomic_int odd;
    int expected = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        if (keys[i] & 1)
            odd++;
    for (int i = 0; i < COUNT; i++)
        expected += keys[i] & 1;
    EXPECT(odd == expected);
}

static void test_own_array(void) {
    __offload_for (int row = 0; row < COUNT / ROW; row++) {
        int own[OWN_BINS];
        __offload_for (int i = 0; i < OWN_BINS; i++)
            own[i] = 0;
        __offload_for (int i = 0; i < ROW; i++) {
            int key = keys[row * ROW + i] % OWN_BINS;
            int unseen = 0;
            if (!__atomic_compare_exchange_n(&own[key], &unseen, 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
                ADD(&own[key], 2);
        }
        __offload_for (int i = 0; i < OWN_BINS; i++)
            ADD(&got.grouped[i], __atomic_load_n(&own[i], __ATOMIC_RELAXED));
    }
    for (int i = 0; i < COUNT; i++)
        wanted.grouped[keys[i] % OWN_BINS] += 2;
}

// Lanes take equal and unequal amounts from one counter, and what they get must tile it.
static void test_tickets(void) {
    static char taken[2][4 * COUNT];
    int narrow = 0;
    long wide = 0;
    __offload_for (int i = 0; i < COUNT; i++) {
        if (keys[i] % 3 == 0)
            continue;
        taken[0][ADD(&narrow, 1)] = 1;
        long first = ADD(&wide, keys[i] % 4);
        for (int k = 0; k < keys[i] % 4; k++)
            taken[1][first + k] = 1;
    }
    long counts[2] = {0, 0};
    for (int i = 0; i < COUNT; i++) {
        counts[0] += keys[i] % 3 != 0;
        counts[1] += keys[i] % 3 ? keys[i] % 4 : 0;
    }
    EXPECT(narrow == counts[0] && strlen(taken[0]) == (size_t)narrow);
    EXPECT(wide == counts[1] && strlen(taken[1]) == (size_t)wide);
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++)
        keys[i] = (unsigned short)random_below(&state, i % 2 ? BINS : 40);
    test_deferred();
    test_ordered();
    test_own_array();
    test_tickets();
    EXPECT(memcmp(&got, &wanted, sizeof got) == 0);
}
