// A kernel whose accesses are all in ranges runs with no cache, and with one when they cannot all be
// preloaded.
//
// test-run: -O2 OFL_CACHE=paged
// test-run: -O0 OFL_CACHE=paged
#include "expect.h"
#include "observed.h"

#include <ofl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { CELLS = 1 << 17, TABLE = 256, PAGE = 4096 };

struct pair {
    int low;
    int high;
};

static _Alignas(PAGE) int cells[CELLS];

static void add(int *to, const int *from, int count, int failing) {
    __offload_for (int k = 0; k < count; k++) {
        if (k == failing)
            __builtin_trap();
        to[k] += from[k];
    }
    take_counts();
}

static void number_cells(void) {
    for (int k = 0; k < CELLS; k++)
        cells[k] = k;
    take_counts();
}

static void check_bytes(void) {
    number_cells();
    add(cells + 3, cells + 5000, 10, -1);
    EXPECT(misses == 0 && bytes_sent == 2 * PAGE && bytes_returned == PAGE);
    EXPECT(cells[2] == 2 && cells[3] == 5003 && cells[12] == 12 + 5009 && cells[13] == 13);
    add(cells + 100, cells + 100, 9000, -1);
    EXPECT(bytes_sent < 9000 * sizeof(int) && cells[100] == 200 && cells[9099] == 2 * 9099);

    // What a failed launch did not reach is as it was.
    number_cells();
    add(cells, cells, CELLS, CELLS / 2);
    EXPECT(last_error == OFL_ERROR_TRAP && cells[CELLS / 2] == CELLS / 2);
    for (int k = 0; k < CELLS; k++)
        EXPECT(cells[k] == k || cells[k] == 2 * k);
}

static void check_resident(void) {
    number_cells();
    EXPECT(ofl_resident_begin(cells + 7, 50000 * sizeof(int)) == OFL_OK);
    take_counts();
    add(cells + 7, cells + 30000, 20000, -1);
    EXPECT(bytes_sent == 0 && bytes_returned == 0 && cells[7] == 7);
    add(cells + 60000, cells + 7, 5, -1);
    EXPECT(bytes_sent <= PAGE && cells[60000] == 60000 + 30007);
    // This one is only partly resident.
    add(cells + 50000, cells + 7, 20, -1);
    EXPECT(cells[50019] == 50019 + 26 + 30019 && cells[50000] == 50000);
    EXPECT(ofl_resident_end(cells + 7) == OFL_OK && cells[50000] == 50000 + 30007 && cells[8] == 30009);
}

static void check_range_that_ends_early(void) {
    number_cells();
    EXPECT(ofl_resident_begin(cells, sizeof cells) == OFL_OK);
    for (int round = 0; round < 2; round++) {
        __offload_handle_t handle = __offload {
            __offload_for (int k = 0; k < CELLS; k++) {
                unsigned churn = k;
                for (int step = 0; step < 500; step++)
                    churn = churn * 5 + 1;
                cells[k] += churn == 1 ? 2 : 1;
            }
        };
        ofl_wait(handle, 5000000);
        EXPECT(round == 0 || ofl_resident_end(cells) == OFL_OK);
        EXPECT(__offload_join(handle) == OFL_OK);
    }
    for (int k = 0; k < CELLS; k++)
        EXPECT(cells[k] == k + 2);
}

static void check_tiles(int planes, int rows, int columns) {
    int *numbers = cells;
    memset(cells, 0, sizeof cells);
    __offload_for (int plane = 0; plane < planes; plane++)
        __offload_for (int row = 0; row < rows; row++)
            __offload_for (int column = 0; column < columns; column++)
                numbers[(plane * rows + row) * columns + column] +=
                    plane << 24 | row << 12 | column | 1 << 30;
    for (int k = 0; k < planes * rows * columns; k++)
        EXPECT(cells[k] == (k / columns / rows << 24 | k / columns % rows << 12 | k % columns | 1 << 30));
    EXPECT(cells[planes * rows * columns] == 0);
}

// The indexes come from data. With no room between its ends, a clamp gives one of them.
static void check_clamps(int low, int high) {
    static int indexes[600];
    static int got[600];
    number_cells();
    for (int k = 0; k < 600; k++)
        indexes[k] = k % 2 ? 7 * k - 2000 : (k - 300) * 7000000;
    __offload_for (int k = 0; k < 600; k++) {
        int index = indexes[k];
        int above = index > low ? index : low;
        got[k] = cells[index < low    ? low
                       : index > high ? high
                                      : index] +
                 cells[CELLS / 2 + (above < high ? above : high)];
    }
    for (int k = 0; k < 600; k++) {
        int index = indexes[k];
        int above = index > low ? index : low;
        EXPECT(got[k] == (index < low    ? low
                          : index > high ? high
                                         : index) +
                             CELLS / 2 + (above < high ? above : high));
    }
}

static void check_table_and_strides(int size) {
    static uint8_t bytes[4000];
    static int sums[4000];
    number_cells();
    for (int k = 0; k < 4000; k++)
        bytes[k] = (uint8_t)(k * 7);
    __offload_for (int k = 0; k < 4000; k++) {
        int sum = cells[bytes[k]] + cells[TABLE + (cells[k] * 3 & 63)];
        for (int half = size / 2; half >= 1; half /= 2)
            sum += cells[half];
        for (int half = 1; half < size; half *= 2)
            sum += cells[half + (k & (half - 1))] / half;
        sums[k] = sum;
    }
    take_counts();
    EXPECT(misses == 0);
    for (int k = 0; k < 4000; k++)
        EXPECT(sums[k] == k * 7 % TABLE + TABLE + k * 3 % 64 + size - 1 + __builtin_ctz(size));
}

// The halves are moved as one if the array is aligned for that.
static void check_pairs(struct pair *pairs) {
    int first = (int)((int *)pairs - cells);
    number_cells();
    __offload_for (int k = 0; k < 1000; k++) {
        int low = pairs[k].low;
        pairs[k].low = pairs[k].high;
        pairs[k].high = low;
    }
    for (int k = 0; k < 2000; k++)
        EXPECT(cells[first + k] == first + (k ^ 1));
    EXPECT(cells[first - 1] == first - 1 && cells[first + 2000] == first + 2000);
}

static float sum_of(const float *numbers, int rows, int columns, int far) {
    float sum = 0;
    __offload_for (int row = 0; row < rows; row++)
        __reduce(+ : sum) __offload_for (int column = 0; column < columns; column++) {
            float number = numbers[row * columns + column];
            sum += number > 1000 ? numbers[far] : number;
        }
    return sum;
}

// A range that is not mapped, though no iteration reaches it, needs the kernel that has lookups.
static void check_bits_of_reduction(void) {
    enum { COUNT = 200 * 256 };
    float *numbers =
        mmap(NULL, 2 * COUNT * sizeof(float), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int k = 0; k < COUNT; k++)
        numbers[k] = (float)(k * 7919 % 1000) / 3 - 160;
    float with_no_lookups = sum_of(numbers, 200, 256, 0);
    EXPECT(munmap(numbers + COUNT, COUNT * sizeof(float)) == 0);
    EXPECT(sum_of(numbers, 200, 256, COUNT) == with_no_lookups);
}

int main(void) {
    ofl_set_error_handler(record);
    check_bytes();
    check_resident();
    check_range_that_ends_early();
    static const int shapes[][3] = {{1, 8, 32},  {1, 43, 100}, {3, 11, 33},
                                    {1, 500, 1}, {2, 9, 7},    {1, 1, 999}};
    for (int k = 0; k < 6; k++)
        check_tiles(shapes[k][0], shapes[k][1], shapes[k][2]);
    check_clamps(1000, 3000);
    check_clamps(5000, 10);
    check_table_and_strides(1024);
    check_bits_of_reduction();
    check_pairs((struct pair *)(cells + 2));
    check_pairs((struct pair *)(cells + 3));
}
