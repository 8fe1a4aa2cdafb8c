// Atomic operations give the same results whether all, part or none of their array is resident.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "seeded.h"

#include <ofl.h>
#include <stdbool.h>
#include <string.h>

enum { COUNT = 20000, BINS = 256, OWNERS = 4000 };

static unsigned char bytes[COUNT];
static int indexes[COUNT];
static struct totals {
    int bins[BINS];
    long weights[BINS];
    int tickets[BINS];
    int owners[OWNERS];
    int visits[OWNERS];
} got, wanted;
static int seen[COUNT];

// The host can bound all the addresses of the first two loops, and not those of the last.
static void count(struct totals *totals) {
    __offload_for (int i = 0; i < COUNT; i++) {
        __atomic_fetch_add(&totals->bins[bytes[i]], 1, __ATOMIC_RELAXED);
        __atomic_fetch_sub(&totals->weights[bytes[i]], i, __ATOMIC_RELAXED);
        __atomic_fetch_add(&seen[i], 2, __ATOMIC_RELAXED);
        seen[i] *= 3;
    }
    __offload_for (int i = 0; i < COUNT; i++)
        seen[i] += __atomic_fetch_add(&totals->tickets[i % BINS], 1, __ATOMIC_RELAXED);
    int *middle = totals->owners + OWNERS / 2;
    __offload_for (int i = 0; i < COUNT; i += 8) {
        for (int k = i; k < i + 8; k++) {
            int *owner = &middle[indexes[k] - OWNERS / 2];
            int nobody = 0;
            if (!__atomic_load_n(owner, __ATOMIC_RELAXED) &&
                __atomic_compare_exchange_n(owner, &nobody, 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                __atomic_store_n(&totals->visits[indexes[k]], totals->visits[indexes[k]] + 1,
                                 __ATOMIC_RELAXED);
        }
    }
}

static void check(size_t resident_bytes) {
    memset(&got, 0, sizeof got);
    memset(seen, 0, sizeof seen);
    if (resident_bytes) {
        ofl_resident_begin(&got, resident_bytes);
        ofl_resident_begin(seen, sizeof seen);
        // A kernel stores straight to a range only once a launch has stored to it.
        count(&got);
        ofl_update_device(&got, resident_bytes);
        ofl_update_device(seen, sizeof seen);
        memset((char *)&got + resident_bytes, 0, sizeof got - resident_bytes);
    }
    count(&got);
    if (resident_bytes) {
        ofl_resident_end(seen);
        ofl_resident_end(&got);
    }
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += seen[i] - 6 - i / BINS;
    EXPECT(sum == 0 && memcmp(&got, &wanted, sizeof got) == 0);
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++) {
        bytes[i] = (unsigned char)random_below(&state, BINS);
        indexes[i] = (int)random_below(&state, OWNERS);
        wanted.bins[bytes[i]]++;
        wanted.weights[bytes[i]] -= i;
        wanted.tickets[i % BINS]++;
        wanted.owners[indexes[i]] = wanted.visits[indexes[i]] = 1;
    }
    check(0);
    check(sizeof got);
    check(offsetof(struct totals, owners[OWNERS * 3 / 4]) + 2);
    check(offsetof(struct totals, weights[BINS / 2]));
}
