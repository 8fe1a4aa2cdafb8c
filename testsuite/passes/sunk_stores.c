// A cell that an inner loop updates is kept in a value only where nothing else could tell.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=paged OFL_WORK_GROUPS=off
// test-run: -O2
#include "expect.h"

#include <string.h>
#include <sys/mman.h>

enum { ROWS = 64, CELLS = 12 };

struct node {
    struct node *next;
    unsigned weight;
};

struct row {
    unsigned cells[CELLS];
    float mean;
    struct node *cursor;
};

static struct node ring[3] = {{&ring[1], 3}, {&ring[2], 5}, {&ring[0], 7}};

// `other` is one of the row's own cells, and `fixed` cannot be written.
static void work(struct row *row, int trips, unsigned *other, unsigned *fixed) {
    unsigned *cells = row->cells;
    for (int k = 0; k < trips; k++) {
        cells[0] = cells[0] * 3 + k;
        cells[1] += cells[0];
        row->mean = row->mean * 0.5F + (float)k;
    }
    for (int k = 0; k < trips; k++)
        cells[2] = cells[2] * 5 + cells[k % CELLS];
    for (int k = 0; k < trips; k++) {
        cells[3] = cells[3] * 7 + 1;
        *other ^= k;
    }
    for (int k = 0; k < trips; k++) {
        cells[4] = cells[4] * 3 + 1;
        ((unsigned char *)&cells[4])[0] ^= 5;
    }
    for (int k = 0; k < trips; k++) {
        row->cursor = row->cursor->next;
        cells[5] = cells[5] * 3 + row->cursor->weight;
    }
    for (int k = 0; k < trips; k++) {
        cells[6] += 3;
        if (cells[6] % 7 == 0)
            cells[6] /= 7;
    }
    for (int k = 0; k < trips; k++)
        if (*fixed > (unsigned)k)
            *fixed = k;
    for (int k = 0; k < trips && cells[7] % 11 != 3; k++)
        cells[7] += k;
}

int main(void) {
    static struct row rows[ROWS];
    static struct row expected[ROWS];
    unsigned *fixed = mmap(NULL, sizeof *fixed, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(fixed != MAP_FAILED);
    for (int i = 0; i < ROWS; i++) {
        for (int k = 0; k < CELLS; k++)
            rows[i].cells[k] = i * k + 1;
        rows[i].cursor = &ring[i % 3];
        expected[i] = rows[i];
        work(&expected[i], i, &expected[i].cells[i % CELLS], fixed);
    }
    __offload_for (int i = 0; i < ROWS; i++)
        work(&rows[i], i, &rows[i].cells[i % CELLS], fixed);
    for (int i = 0; i < ROWS; i++) {
        EXPECT(memcmp(rows[i].cells, expected[i].cells, sizeof rows[i].cells) == 0);
        EXPECT(rows[i].mean == expected[i].mean && rows[i].cursor == expected[i].cursor);
    }
}
