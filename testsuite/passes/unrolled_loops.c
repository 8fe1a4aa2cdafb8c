// Short loops of each shape give the same values once their trips are written out.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "seeded.h"

#include <string.h>

enum { COUNT = 300, WIDTH = 9 };

static unsigned got[COUNT][WIDTH], wanted[COUNT][WIDTH];

static inline __attribute__((always_inline)) void mix(unsigned *row) {
    unsigned own[3];
    for (int k = 2; k >= 0; k--)
        own[k] = row[k] * 3 + row[k + 1];
    int stopped = 0;
    for (; stopped < 4 && row[stopped] % 3; stopped++)
        row[stopped + 4] ^= row[stopped];
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            if (row[4 + x] & 1)
                continue;
            row[4 + 3 * y + x] += own[y + 1] + stopped;
        }
    }
    for (unsigned char k = 254; k != 2; k++)
        row[k % WIDTH] += k;
    for (int j = 0; j < 3; j++)
        for (int k = j; k < 3; k++)
            row[j] = row[j] * 5 + row[k];
    size_t place = 1;
    do
        row[8] += row[place];
    while ((place += 2) < 6);
    row[0] += place;
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++)
        for (int k = 0; k < WIDTH; k++)
            got[i][k] = wanted[i][k] = (unsigned)random_below(&state, 1000);
    __offload_for (int i = 0; i < COUNT; i++)
        mix(got[i]);
    for (int i = 0; i < COUNT; i++)
        mix(wanted[i]);
    EXPECT(memcmp(got, wanted, sizeof got) == 0);
}
