// Exit functions run newest first, and a driver adds its own as it goes. The main thread's destructors run
// before them all, so one of those is the first sign of exit. Other threads have no such sign, so calls of
// exit are led through here. atexit is left for those that the C library makes itself.
#include "libofl/device/background.h"

#include "libofl/base/clock.h"
#include "libofl/base/imports.h"
#include "libofl/base/locks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// The thread may need something that the exiting one holds, such as the dynamic linker's lock.
#define PATIENCE (10 * SECOND)
#define POLL MILLISECOND

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *library);
extern void *__dso_handle;

static atomic_bool is_exiting;
static atomic_bool is_demanded;
static atomic_uint inside;
static atomic_uint entered_at_depth;
static _Thread_local uint32_t depth; // of this thread's entries

static void begin_exit(void) {
    is_exiting = true;
    int64_t deadline = clock_now() + PATIENCE;
    while (inside > depth && entered_at_depth == fork_depth() && clock_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = POLL}, NULL);
}

static void leave_main_thread(void *unused) {
    (void)unused;
    begin_exit();
}

__attribute__((constructor)) static void watch_main_thread(void) {
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(leave_main_thread, NULL, &__dso_handle);
}

static void exit_when_safe(int status);

static struct import exit_import = {"exit", exit_when_safe, .spares_pointers = true};

static void exit_when_safe(int status) {
    begin_exit();
    ((void (*)(int))exit_import.original)(status);
}

static void watch_other_threads(void) {
    redirect_imports(&exit_import, 1, NULL, &(uint64_t){0});
}

bool background_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_other_threads);
    entered_at_depth = fork_depth();
    inside++;
    depth++;
    if (!is_exiting && atexit(begin_exit) == 0)
        return true;
    background_leave();
    return false;
}

void background_leave(void) {
    depth--;
    inside--;
}

void background_pause(void) {
    inside -= depth == 1;
}

void background_resume(void) {
    inside += depth == 1;
    if (depth != 1 || !is_exiting)
        return;
    inside--;
    while (!is_demanded)
        nanosleep(&(struct timespec){.tv_nsec = POLL}, NULL);
    inside++;
}

void background_demand(void) {
    if (depth == 0)
        is_demanded = true;
}
