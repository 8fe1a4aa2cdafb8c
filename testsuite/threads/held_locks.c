// A loop may take the locks that its thread holds, even in a library that was built without the plugin, and
// they still keep its iterations apart.
// test-link-plain: parts/locking_library.c
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 -no-pie OFL_CACHE=paged
// test-run: -O0 OFL_DEVICE=host
// test-declined
#include "expect.h"

#include <sched.h>
#include <threads.h>

enum { COUNT = 200 };

void library_lock(void);
int library_unlock(void);
int library_add(int amount);

static mtx_t own_mutex;
static int own_total;
static int library_total;

static void count_slowly(int *total) {
    int before = *total;
    sched_yield();
    *total = before + 1;
}

static void count_under_both(void) {
    __offload_for (int i = 0; i < COUNT; i++) {
        library_add(1);
        library_lock();
        count_slowly(&library_total);
        library_unlock();
        mtx_lock(&own_mutex);
        count_slowly(&own_total);
        mtx_unlock(&own_mutex);
    }
}

static void test_mutexes(void) {
    mtx_init(&own_mutex, mtx_plain | mtx_recursive);
    count_under_both();
    library_lock();
    mtx_lock(&own_mutex);
    count_under_both();
    EXPECT(library_unlock() == 0 && mtx_unlock(&own_mutex) == thrd_success);
    EXPECT(library_unlock() != 0 && mtx_unlock(&own_mutex) == thrd_error);
    EXPECT(library_add(0) == 2 * COUNT && library_total == 2 * COUNT && own_total == 2 * COUNT);
}

static void test_stream(void) {
    FILE *file = tmpfile();
    flockfile(file);
    __offload_for (int i = 0; i < COUNT; i++)
        if (i % 2 && !sched_yield())
            fputc('a', file);
    funlockfile(file);
    EXPECT(ftell(file) == COUNT / 2 && fclose(file) == 0);
}

int main(void) {
    test_mutexes();
    test_stream();
}
