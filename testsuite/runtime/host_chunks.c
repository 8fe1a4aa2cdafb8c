// The host runs each iteration once, however its loop divides into chunks, and whether it is brief or long.
// test-run: -O2 OFL_DEVICE=host
#include "expect.h"

#include <unistd.h>

enum { MOST = 70001 };

static int visits[MOST + 1];

static void visit(int count, unsigned microseconds) {
    __offload_for (int i = 0; i < count; i++) {
        if (microseconds && (i == 0 || i == count / 2))
            usleep(microseconds);
        __atomic_fetch_add(&visits[i], 1, __ATOMIC_RELAXED);
    }
    int wrong = 0;
    for (int i = 0; i <= MOST; i++) {
        wrong += visits[i] != (i < count);
        visits[i] = 0;
    }
    EXPECT(wrong == 0);
}

int main(void) {
    static const int counts[] = {2, 511, 512, 1023, 1024, 1537, 4095, 4096, 4097, MOST};
    for (unsigned k = 0; k < sizeof counts / sizeof *counts; k++) {
        visit(counts[k], 0);
        visit(counts[k], 6000);
    }
}
