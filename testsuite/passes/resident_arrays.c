// An iteration that indexes outside the resident part of an array starts again, and has its effects once.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "seeded.h"

#include <ofl.h>
#include <string.h>

enum { ROWS = 3000, LENGTH = 5, POINTS = 20000 };

struct point {
    int x;
    short y;
    long weight;
};

static struct point points[POINTS];
static int columns[ROWS * LENGTH];
static long got[ROWS], wanted[ROWS];

static inline long visit(const struct point *middle, int row, long *results) {
    long sum = 0;
    for (int k = 0; k < row % (LENGTH + 1); k++) {
        const struct point *point = &middle[columns[row * LENGTH + k]];
        sum += point->x % 2 ? point->weight : point->y;
    }
    // This loop has no branch, so its tests wait for its end.
    for (int k = 0; k < row % LENGTH; k++)
        sum += middle[columns[row * LENGTH + LENGTH - 1 - k]].x;
    results[row] += sum;
    return sum + middle[sum & 0x3ff].x;
}

// The loop's pointer is to the middle of the array, and one index in a hundred leaves the part that follows.
static void check(const struct point *middle) {
    long total = 0;
    __offload_for (int row = 0; row < ROWS; row++)
        __reduce(+ : total) total += visit(middle, row, got);
    for (int row = 0; row < ROWS; row++)
        total -= visit(middle, row, wanted);
    EXPECT(total == 0 && memcmp(got, wanted, sizeof got) == 0);
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < POINTS; i++)
        points[i] =
            (struct point){(int)random_below(&state, 99), (short)i, (long)random_below(&state, 1U << 30)};
    for (int i = 0; i < ROWS * LENGTH; i++)
        columns[i] =
            i % 100 ? (int)random_below(&state, POINTS / 4) : (int)random_below(&state, POINTS) - POINTS / 2;
    columns[LENGTH] = POINTS / 4;
    check(points + POINTS / 2);
    // The range ends between two members of a point.
    ofl_resident_begin(points + POINTS / 4, POINTS / 2 * sizeof *points + sizeof(int));
    check(points + POINTS / 2);
    ofl_resident_end(points + POINTS / 4);
}
