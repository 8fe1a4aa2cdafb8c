// Memory does not grow over 100,000 frames that allocate, launch and free.
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy
#include "expect.h"

#include <ofl.h>

enum { FRAMES = 100000, FRAMES_A_SAMPLE = 500, SLOTS = 16, MOST_GROWTH_PAGES = 256 };

static long pages_in_use(void) {
    char text[128];
    char *rest = NULL;
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fgets(text, sizeof text, file) && fclose(file) == 0 && strtol(text, &rest, 10) > 0);
    return strtol(rest, NULL, 10);
}

int main(void) {
    int *slots[SLOTS] = {NULL};
    // The count rises and falls by 2 MiB every 30,000 frames or so, and so the halves' peaks are compared.
    long peaks[2] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        long pages = frame % FRAMES_A_SAMPLE ? 0 : pages_in_use();
        long *peak = &peaks[frame >= FRAMES / 2];
        *peak = pages > *peak ? pages : *peak;
        free(slots[frame % SLOTS]);
        int *cell = slots[frame % SLOTS] = malloc(frame % 100 ? 4 + frame % 501 : 200000);
        *cell = frame;
        __blockingoffload {
            *cell += 1;
        }
        EXPECT(*cell == frame + 1);
    }
    EXPECT(peaks[1] - peaks[0] < MOST_GROWTH_PAGES);
}
