// Resident ranges that share lines and pages with each other and with ordinary data, under a mix of caches.
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=direct
// test-run: -O2 OFL_CACHE=paged OFL_BACKEND=generic
#include "expect.h"

#include <ofl.h>

enum { RANGES = 6, COUNT = 60000 };

// Each range is followed by one ordinary cell.
static const int starts[RANGES + 1] = {0, 3, 700, 1500, 21000, 21002, COUNT};
static int cells[COUNT];

static size_t range_bytes(int range) {
    return (starts[range + 1] - 1 - starts[range]) * sizeof *cells;
}

static void add_to_all(void) {
    __offload_for (int k = 0; k < COUNT; k++)
        __cache(paged) cells[k] += 1;
    __offload_for (int k = 0; k < COUNT; k++)
        cells[k] += 10;
}

int main(void) {
    for (int k = 0; k < RANGES; k++)
        EXPECT(ofl_resident_begin(&cells[starts[k * 5 % RANGES]], range_bytes(k * 5 % RANGES)) == OFL_OK);
    for (int round = 1; round <= RANGES; round++) {
        for (int k = 1; k <= RANGES; k++)
            cells[starts[k] - 1] += 100;
        add_to_all();
        for (int k = 1; k <= RANGES; k++)
            EXPECT(cells[starts[k] - 1] == 111 * round);
        EXPECT(ofl_resident_end(&cells[starts[round - 1]]) == OFL_OK);
        for (int k = 0, next = 1; k < starts[round]; k++, next += k == starts[next])
            EXPECT(cells[k] == (k == starts[next] - 1 ? 111 : 11) * round);
    }
}
