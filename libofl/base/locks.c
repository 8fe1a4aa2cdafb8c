// The locks around libofl's shared tables, and their passage through fork.
#include "libofl/base/locks.h"

#include "libofl/base/clock.h"

#include <errno.h>

// A line each, so that threads which take different locks do not slow each other.
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCK_COUNT] = {[0 ... LOCK_COUNT - 1] = {PTHREAD_MUTEX_INITIALIZER}};

static uint32_t forks;

void lock(enum lock which) {
    pthread_mutex_lock(&locks[which].mutex);
}

void unlock(enum lock which) {
    pthread_mutex_unlock(&locks[which].mutex);
}

bool lock_wait(enum lock which, pthread_cond_t *condition, int64_t deadline) {
    if (deadline == NEVER)
        return pthread_cond_wait(condition, &locks[which].mutex) == 0;
    struct timespec until = {.tv_sec = deadline / SECOND, .tv_nsec = deadline % SECOND};
    return pthread_cond_clockwait(condition, &locks[which].mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

uint32_t fork_depth(void) {
    return forks;
}

static void lock_all(void) {
    for (enum lock which = 0; which < LOCK_COUNT; which++)
        lock(which);
}

static void unlock_all(void) {
    for (enum lock which = 0; which < LOCK_COUNT; which++)
        unlock(which);
}

static void enter_child(void) {
    forks++;
    unlock_all();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_all, unlock_all, enter_child);
}
