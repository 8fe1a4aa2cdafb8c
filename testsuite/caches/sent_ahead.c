// Dense ranges cross before their kernel starts, so it takes no miss. Others cost no more than their misses,
// and a range that the host lacks in part fails only the access that meets the hole.
//
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "observed.h"

#include <ofl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, INTS_A_PAGE = PAGE / sizeof(int), COUNT = 1 << 22, SIDE = 300, LITTLE = 1 << 20 };

static void add(int *to, const int *from, long count, long stride, long limit) {
    __offload_for (long k = 0; k < count; k++)
        if (k < limit)
            to[k * stride] += from ? from[k * stride] : 1;
    take_counts();
}

static void check_dense(int *ints) {
    add(ints, ints + COUNT / 2, COUNT / 2, 1, COUNT);
    EXPECT(misses == 0 && bytes_sent == COUNT * sizeof *ints && ints[7] == 7 + COUNT / 2 + 7);
    add(ints + COUNT - 1, NULL, COUNT / 4, -2, COUNT);
    EXPECT(misses == 0 && bytes_sent == 0 && ints[COUNT - 1] == COUNT);

    EXPECT(ofl_resident_begin(ints, COUNT * sizeof *ints) == OFL_OK);
    take_counts();
    for (int round = 0; round < 3; round++) {
        add(ints + COUNT - 1, NULL, 1000, -4001, COUNT);
        EXPECT(misses == 0 && bytes_sent == 0);
    }
    EXPECT(ofl_resident_end(ints) == OFL_OK && ints[COUNT - 1] == COUNT + 3);
}

static void check_triangle(int *matrix, const int *vector) {
    __offload_for (int row = 0; row < SIDE; row++)
        for (int column = row; column < SIDE; column++)
            matrix[row * SIDE + column] = vector[column - row < 9 ? column : row];
    take_counts();
    EXPECT(misses == 0 && matrix[SIDE * SIDE - 1] == vector[SIDE - 1] && matrix[20] == vector[0]);
}

// Gives the first `columns` of each row the value of a cell, plus `bias`. Row `broken` fails.
static void paint(int *to, const int *from, long rows, long pitch, long columns, long broken, long bias) {
    __offload_for (long row = 0; row < rows; row++)
        __offload_for (long column = 0; column < columns; column++) {
            if (row == broken)
                __builtin_trap();
            to[row * pitch + column] = from[column] + (int)bias;
        }
    take_counts();
}

static long count_equal(const int *ints, long count, int value) {
    long equal = 0;
    for (long k = 0; k < count; k++)
        equal += ints[k] == value;
    return equal;
}

// The frames hold what an earlier launch left there, which must not reach the host.
static void check_overwritten(int *ints) {
    enum { AREA = SIDE * SIDE, AROUND = AREA + 2000 };
    static const int zeros[SIDE];
    int *area = ints + 1001;
    memset(ints, 0, AROUND * sizeof *ints);
    paint(area, zeros, SIDE, SIDE, SIDE, -1, 1);
    EXPECT(misses == 0 && bytes_sent < AREA && count_equal(area, AREA, 1) == AREA);
    paint(area + AREA - SIDE, zeros, SIDE, -SIDE, SIDE, -1, 0);
    EXPECT(bytes_sent < AREA && count_equal(ints, AROUND, 0) == AROUND);

    // Gaps between the rows, a cell that is read first, and a failure.
    memset(ints, -1, AROUND * sizeof *ints);
    paint(area, zeros, SIDE, SIDE, SIDE - 1, -1, 2);
    EXPECT(count_equal(area, AREA, 2) == AREA - SIDE && count_equal(area, AREA, -1) == SIDE);
    memset(ints, -1, AROUND * sizeof *ints);
    paint(area, area, 1, 0, AREA, -1, 4);
    EXPECT(count_equal(area, AREA, 3) == AREA);
    memset(ints, -1, AROUND * sizeof *ints);
    paint(area, zeros, SIDE, SIDE, SIDE, SIDE / 2, 5);
    EXPECT(last_error == OFL_ERROR_TRAP && count_equal(area, AREA, -1) + count_equal(area, AREA, 5) == AREA);

    last_error = 0;
    EXPECT(mprotect(ints + 40 * INTS_A_PAGE, PAGE, PROT_READ) == 0);
    paint(area, zeros, SIDE, SIDE, SIDE, -1, 5);
    EXPECT(last_error == OFL_ERROR_ADDRESS &&
           count_equal(area, AREA, -1) + count_equal(area, AREA, 5) == AREA);
    EXPECT(mprotect(ints + 40 * INTS_A_PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    last_error = 0;
}

static void check_sparse(int *ints) {
    add(ints, NULL, 4, COUNT / 4, COUNT);
    EXPECT(misses > 0 && bytes_sent < LITTLE);
    add(ints, NULL, COUNT, 1, 10);
    EXPECT(bytes_sent < LITTLE);
    add(NULL, NULL, COUNT, 1, 0);
    EXPECT(misses == 0 && bytes_sent < LITTLE && !last_error);
}

static void check_conditional(int *ints) {
    int found[2];
    ints[5] = ints[COUNT / 2 + 9] = -1;
    __offload_for (int half = 0; half < 2; half++) {
        int k = 0;
        while (k < COUNT / 2 && ints[half * (COUNT / 2) + k] != -1)
            k++;
        found[half] = k;
    }
    take_counts();
    EXPECT(bytes_sent < LITTLE && found[0] == 5 && found[1] == 9);
}

static void check_holes(int *ints) {
    memset(ints, 0, 40 * PAGE);
    EXPECT(mprotect(ints + 20 * INTS_A_PAGE, PAGE, PROT_READ) == 0);
    add(ints, NULL, 20 * INTS_A_PAGE + 9, 1, 20 * INTS_A_PAGE);
    EXPECT(!last_error && ints[20 * INTS_A_PAGE - 1] == 1);
    add(ints, NULL, 40 * INTS_A_PAGE, 1, COUNT);
    EXPECT(last_error == OFL_ERROR_ADDRESS && ints[20 * INTS_A_PAGE] == 0);

    last_error = 0;
    EXPECT(munmap(ints + 20 * INTS_A_PAGE, PAGE) == 0);
    add(ints + 21 * INTS_A_PAGE, ints + 2 * INTS_A_PAGE, 18 * INTS_A_PAGE + 9, 1, 18 * INTS_A_PAGE);
    EXPECT(!last_error && ints[21 * INTS_A_PAGE] >= 1);
    add(ints + 21 * INTS_A_PAGE, ints + 2 * INTS_A_PAGE, 18 * INTS_A_PAGE + 9, 1, COUNT);
    EXPECT(last_error == OFL_ERROR_ADDRESS);
}

// The image lies between two holes, which only its conditions keep the loop out of.
static void check_edges(int *image, long width, long height) {
    long sum = 0;
    memset(image, 0, width * height * sizeof *image);
    image[0] = image[width * height - 1] = 1;
    EXPECT(mprotect(image - INTS_A_PAGE, PAGE, PROT_NONE) == 0);
    EXPECT(mprotect(image + width * height, PAGE, PROT_NONE) == 0);
    take_counts();
    __offload_for (long y = 0; y < height; y++)
        __reduce(+ : sum) {
            for (long x = 0; x < width; x++) {
                long at = y * width + x;
                sum += image[(y + 1 < height ? y + 1 : height - 1) * width + x];
                if (y > 0 && y != height - 1)
                    sum += image[at - width] + image[at + width];
            }
        }
    take_counts();
    EXPECT(sum == 4 && misses == 0);
}

// A host call can take a page away while the loop runs.
static void check_host_call(int *ints) {
    last_error = 0;
    __offload_for (int k = 0; k < 2; k++) {
        mprotect(ints + k * INTS_A_PAGE, PAGE, PROT_READ);
        ints[k * INTS_A_PAGE] = -1;
    }
    EXPECT(last_error == OFL_ERROR_ADDRESS && ints[0] != -1 && ints[INTS_A_PAGE] != -1);
}

int main(void) {
    int *ints = mmap(NULL, COUNT * sizeof *ints, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(ints != MAP_FAILED);
    for (int k = 0; k < COUNT; k++)
        ints[k] = k;
    ofl_set_error_handler(record);
    check_dense(ints);
    check_triangle(ints, ints + COUNT / 2);
    check_sparse(ints);
    check_conditional(ints);
    check_overwritten(ints);
    check_holes(ints);
    check_edges(ints + 51 * INTS_A_PAGE, 256, 64);
    check_host_call(ints);
}
