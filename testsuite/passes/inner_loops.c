// Inner loops of every shape give the host's answer on resident and ordinary arrays that are not preloaded.
// test-run: -O2 OFL_CACHE=paged OFL_RANGES=off
#include "expect.h"

#include <ofl.h>
#include <string.h>

enum { LENGTH = 20000, ROWS = 50, SHAPES = 5 };

struct point {
    short tag;
    int x;
    double y;
};

struct scene {
    int numbers[LENGTH];
    struct point points[LENGTH / 10];
    int copies[ROWS][40];
    long sums[ROWS][SHAPES];
};

static void walk(struct scene *scene, const int *ordinary, int row, int count) {
    long *sums = scene->sums[row];
    long sum = 0;
    for (int k = 0; k < count - row; k++)
        sum += (long)scene->numbers[row + k * 3] * ordinary[k % 7];
    sums[0] = sum;
    for (long k = LENGTH - 1; k >= LENGTH - 1 - row; k--)
        sum = sum / 2 + scene->numbers[k];
    sums[1] = sum;
    for (const struct point *point = scene->points + row; point != scene->points + LENGTH / 10; point++)
        sum += point->tag + point->x + (long)point->y;
    sums[2] = sum;
    // The index wraps around, so its range is not that of its first and last values.
    for (unsigned k = 0; k < (unsigned)count; k++)
        sum += scene->numbers[(k * 0x80000000U + k) % 1024U] + scene->numbers[(unsigned)(row - 60) + 60 + k];
    sums[3] = sum;
    // This one leaves long before its bound, which lies past the data.
    for (int k = 0; k < count * 100000; k++) {
        if (scene->numbers[k] == 3 * row)
            break;
        sum += k;
    }
    sums[4] = sum;
    for (int k = row; k <= 1000; k += count + 1)
        sums[4] += scene->numbers[k];
    for (int k = 0; k < count && k < 40; k++)
        scene->copies[row][k] += scene->points[k + row].x;
}

int main(void) {
    static struct scene device;
    static struct scene host;
    static const int ordinary[7] = {3, 1, 4, 1, 5, 9, 2};
    for (int i = 0; i < LENGTH; i++) {
        host.numbers[i] = 3 * i;
        host.points[i / 10] = (struct point){(short)i, -i, i * 0.5};
    }
    device = host;
    EXPECT(ofl_resident_begin(&device, sizeof device) == 0);
    for (int count = 0; count < 100; count += 33) {
        __offload_for (int row = 0; row < ROWS; row++)
            walk(&device, ordinary, row, count);
        for (int row = 0; row < ROWS; row++)
            walk(&host, ordinary, row, count);
        __offload_for (int i = 1; i < LENGTH; i += 2)
            device.numbers[i] += device.numbers[i - 1] % 2;
        for (int i = 1; i < LENGTH; i += 2)
            host.numbers[i] += host.numbers[i - 1] % 2;
        EXPECT(ofl_update_host(&device, sizeof device) == 0);
        EXPECT(memcmp(device.sums, host.sums, sizeof host.sums) == 0);
        EXPECT(memcmp(device.copies, host.copies, sizeof host.copies) == 0);
    }
    EXPECT(ofl_resident_end(&device) == 0);
}
