// Runs the loop that the argument names, and checks it. Neighbouring bytes belong to distant iterations.
#include "expect.h"

#include <ctype.h>
#include <ofl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 60001, FRAMES = 8, SCATTER = 7919 };

static unsigned char bytes[COUNT];

static unsigned char scramble(unsigned value) {
    for (int round = 0; round < 400; round++)
        value = (value ^ value >> 13) * 0x2545f491 + 1;
    return (unsigned char)(value >> 24);
}

static long fill(int frame) {
    long sum = 3;
    __offload_for (long i = 0; i < COUNT; i++)
        __reduce(+ : sum) sum += bytes[i * SCATTER % COUNT] = scramble(i + frame);
    return sum - 3;
}

static long fill_atomically(int frame) {
    long sum = 0;
    __offload_for (long i = 0; i < COUNT; i++)
        __atomic_fetch_add(&sum, bytes[i * SCATTER % COUNT] = scramble(i + frame), __ATOMIC_RELAXED);
    return sum;
}

static bool lock;
static long under_lock;

// Only the iterations that are a multiple of `period` apart take the lock, and none if that is 0.
static void count_under_lock(long period) {
    __offload_for (long i = 0; i < COUNT; i++) {
        bytes[i] = scramble(i + period);
        if (period && i % period == 0) {
            while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE))
                continue;
            under_lock++;
            __atomic_clear(&lock, __ATOMIC_RELEASE);
        }
    }
}

// `periods` has a digit for each frame, in thousands.
static void run_with_locks(const char *periods) {
    long expected = 0;
    for (; *periods; periods++) {
        long period = (*periods - '0') * 1000L;
        count_under_lock(period);
        expected += period ? (COUNT - 1) / period + 1 : 0;
        EXPECT(under_lock == expected);
        for (long i = 0; i < COUNT; i += 7)
            EXPECT(bytes[i] == scramble(i + period));
    }
}

// One device is held up by the first iteration, while the other does the rest.
static void run_uneven_loop(void) {
    for (int frame = 0; frame < 4; frame++)
        __offload_for (long i = 0; i < COUNT; i++) {
            if (i == 0)
                usleep(100000);
            bytes[i] += 1;
        }
    for (long i = 0; i < COUNT; i++)
        EXPECT(bytes[i] == 4);
}

// Enough data crosses in both directions to be shared among threads.
static void run_wide_loop(void) {
    enum { WIDTH = 256 };
    static unsigned char rows[COUNT][WIDTH];
    for (int frame = 0; frame < FRAMES; frame++) {
        for (long i = 0; i < COUNT; i++)
            rows[i][i % WIDTH] = (unsigned char)(frame + i);
        __offload_for (long i = 0; i < COUNT; i++)
            rows[i][(i + frame + 1) % WIDTH] = scramble(rows[i][i % WIDTH]);
        for (long i = 0; i < COUNT; i += 3)
            EXPECT(rows[i][(i + frame + 1) % WIDTH] == scramble((unsigned char)(frame + i)));
    }
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    if (strcmp(argv[1], "uneven") == 0) {
        run_uneven_loop();
        return 0;
    }
    if (strcmp(argv[1], "wide") == 0) {
        run_wide_loop();
        return 0;
    }
    if (isdigit(argv[1][0])) {
        run_with_locks(argv[1]);
        return 0;
    }
    static unsigned char expected[COUNT + FRAMES];
    for (unsigned i = 0; i < COUNT + FRAMES; i++)
        expected[i] = scramble(i);
    bool is_resident = strcmp(argv[1], "resident") == 0;
    EXPECT(!is_resident || ofl_resident_begin(bytes, sizeof bytes) == OFL_OK);
    for (int frame = 0; frame < FRAMES; frame++) {
        long sum = strcmp(argv[1], "atomic") == 0 ? fill_atomically(frame) : fill(frame);
        EXPECT(!is_resident || ofl_update_host(bytes, sizeof bytes) == OFL_OK);
        for (long i = 0; i < COUNT; i++) {
            EXPECT(bytes[i * SCATTER % COUNT] == expected[i + frame]);
            sum -= expected[i + frame];
        }
        EXPECT(sum == 0);
    }
    EXPECT(!is_resident || ofl_resident_end(bytes) == OFL_OK);
}
