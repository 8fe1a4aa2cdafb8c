// Imports can be redirected while another thread loads libraries.
#include "libofl/base/imports.h"
#include "tap.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { LOADS = 10000, THREADS = 4 };

static atomic_int failures;
static atomic_bool has_ended;

static void finalise(void *library);

// Every library has this one on a page that the dynamic linker seals once it has filled it in.
static struct import import = {.name = "__cxa_finalize", .replacement = finalise};

static void finalise(void *library) {
    ((void (*)(void *))import.original)(library);
}

static void *redirect(void *unused) {
    while (!has_ended)
        failures += !redirect_imports(&import, 1, NULL, &(uint64_t){0});
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    int started = 0;
    int loaded = 0;
    failures = !redirect_imports(&import, 1, NULL, &(uint64_t){0});
    while (started < THREADS && pthread_create(&threads[started], NULL, redirect, NULL) == 0)
        started++;
    for (int k = 0; k < LOADS; k++) {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        loaded += library && dlclose(library) == 0;
        usleep(1); // or the others would seldom get the linker's lock
    }
    has_ended = true;
    for (int k = 0; k < started; k++)
        pthread_join(threads[k], NULL);
    tap_ok(started == THREADS && !failures, "each redirection succeeds");
    tap_ok(loaded == LOADS, "and so does each load");
    return tap_done();
}
