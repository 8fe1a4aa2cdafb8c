// One thread runs a loop on every core while others are still inside launches of it that have a single lane.
// test-run: -O2
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"

#include <ofl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { COUNT = 4096, THREADS = 3 };

static atomic_int started;
static atomic_int may_end;
static int narrow[THREADS];
static int wide[COUNT];

__attribute__((noipa)) static void fill(int *values, int count) {
    __offload_for (int i = 0; i < count; i++) {
        started += count == 1;
        while (count == 1 && !may_end) {
        }
        values[i] = i + ofl_on_device();
    }
}

static void *fill_one(void *value) {
    fill(value, 1);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, fill_one, &narrow[i]) == 0);
    while (started < THREADS)
        sched_yield();
    fill(wide, COUNT);
    may_end = 1;
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0 && narrow[i] == 1);
    for (int i = 0; i < COUNT; i++)
        EXPECT(wide[i] == i + 1);
}
