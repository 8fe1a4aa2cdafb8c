// A thread-local variable that only a loop's callees write is each lane's own. One that they only read, or
// that the loop's text names, is the launching thread's.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-run: -O2 OFL_BACKEND=generic
// test-run: -O2 OFL_DEVICE=cpu,host
#include "expect.h"

#include <errno.h>
#include <string.h>

enum { COUNT = 20000, WIDTH = 64 };

static _Thread_local int words[WIDTH];
static _Thread_local int bias = 1;
static _Thread_local struct {
    short seen;
    char marks[2];
} last;
static _Thread_local const int *table;
static _Thread_local int named[COUNT];

// The capacity must start afresh with the pointer, whatever the launching thread's is.
static _Thread_local int *buffer;
static _Thread_local int capacity;

static int checksum(int seed) {
    int sum = 0;
    for (int k = 0; k < WIDTH; k++)
        words[k] = seed + k;
    for (int k = 0; k < WIDTH; k++)
        sum += words[k * 7 % WIDTH] * k;
    return sum + table[seed % 2];
}

static int biased(int i) {
    if (i < 0)
        bias = 0;
    if (i == 777)
        last.seen = 777;
    if (i == 5 || i == COUNT - 5)
        last.marks[i == 5] = 'x';
    return i + bias;
}

static int grown(int i) {
    if (capacity < WIDTH) {
        capacity = WIDTH;
        buffer = realloc(buffer, WIDTH * sizeof *buffer);
    }
    int sum = 0;
    for (int k = 0; k < WIDTH; k++)
        buffer[k] = i ^ k;
    for (int k = 0; k < WIDTH; k++)
        sum += buffer[k * 5 % WIDTH] * k;
    return sum;
}

static void set_named(int i) {
    named[i] += 2;
}

static int results[COUNT];

static int work(int i) {
    return checksum(i) + biased(i) + grown(i);
}

static void test_loop(void) {
    for (int round = 0; round < 2; round++) {
        bias = 100 + round;
        memset(&last, 0, sizeof last);
        __offload_for (int i = 0; i < COUNT; i++)
            results[i] = work(i);
        EXPECT(last.seen == 777 && last.marks[0] == 'x' && last.marks[1] == 'x' && bias == 100 + round);
        for (int i = 0; i < COUNT; i++)
            EXPECT(results[i] == work(i));
    }
}

// The launching thread goes on using its own.
static void test_asynchronous_loop(void) {
    static int expected[COUNT];
    __offload_handle_t handle = __offload {
        __offload_for (int i = 0; i < COUNT; i++)
            results[i] = checksum(i);
    };
    for (int i = 0; i < COUNT; i++)
        expected[i] = checksum(i);
    __offload_join(handle);
    EXPECT(memcmp(results, expected, sizeof results) == 0);
}

static void test_named_and_errno(void) {
    errno = EDOM;
    __offload_for (int i = 0; i < COUNT; i++) {
        named[i] = i;
        set_named(i);
        if (i == 123)
            errno = errno == EDOM ? ERANGE : EINVAL;
    }
    EXPECT(errno == ERANGE);
    for (int i = 0; i < COUNT; i++)
        EXPECT(named[i] == i + 2);
}

int main(void) {
    table = (const int[]){10, 20};
    test_loop();
    test_asynchronous_loop();
    test_named_and_errno();
    free(buffer);
}
