// A loop that speculates on its lookups gives the host's answer, hit or miss, and reports a bad address.
//
// test-run: -O2 OFL_CACHE=paged OFL_RANGES=off
// test-run: -O2 OFL_CACHE=paged OFL_RANGES=off OFL_CACHE_SIZE=300000
#include "expect.h"
#include "observed.h"

#include <ofl.h>
#include <string.h>

enum { ITEMS = 1 << 17, ROWS = 200, STEPS = 37 };

static int links[ITEMS];
static short weights[ITEMS];
static long sums[ROWS];

static inline long walk(const int *from, int row, int steps) {
    long sum = 0;
    int at = row * 500;
    for (int step = 0; step < steps; step++) {
        at = from[at];
        sum = sum * 3 + weights[at];
    }
    // Here a wrong guess would change the number of trips, and the address of a local.
    for (int step = 0; step < steps && from[at + step] % 5; step++)
        sum++;
    int counts[4] = {1, 2, row, steps};
    for (int step = 0; step < steps; step++)
        sum += counts[from[step] / (ITEMS / 4)];
    return sum + at;
}

static void run(const int *from, int steps) {
    __offload_for (int row = 0; row < ROWS; row++)
        sums[row] = walk(from, row, steps);
}

static void check(const int *from, int steps) {
    run(from, steps);
    for (int row = 0; row < ROWS; row++)
        EXPECT(sums[row] == walk(links, row, steps));
}

int main(void) {
    static char shifted[sizeof links + 1];
    for (int k = 0; k < ITEMS; k++) {
        links[k] = (int)(k * 2654435761U % (ITEMS - STEPS));
        weights[k] = (short)(k % 3 - 1);
    }
    memcpy(shifted + 1, links, sizeof links);
    ofl_set_error_handler(record);
    ofl_keep_begin();
    check(links, STEPS);
    check(links, STEPS);
    check(links, 0);
    check((const int *)(shifted + 1), 3);
    EXPECT(last_error == 0);
    run(NULL, 1 << 30);
    EXPECT(last_error == OFL_ERROR_ADDRESS);
    ofl_keep_end();
}
