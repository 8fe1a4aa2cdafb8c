// Waits on words of memory, through the kernel's futexes.
#include "libofl/base/futex.h"
#include "libofl/base/sizes.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    struct timespec limit = {deadline / SECOND, deadline % SECOND};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &limit) == 0;
}

void sleep_on_word(const void *word, uint32_t seen, int64_t nanoseconds) {
    struct timespec limit = {nanoseconds / SECOND, nanoseconds % SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, &limit, NULL, 0);
}

void wake_on_word(const void *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

bool spin_on_word(const void *word, uint32_t seen, int64_t nanoseconds) {
    int64_t end = clock_now() + nanoseconds;
    do {
        for (int k = 0; k < 8; k++) {
            if (__atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE) != seen)
                return true;
            __builtin_ia32_pause();
        }
    } while (clock_now() < end);
    return false;
}

bool watch_word(const void *word, uint32_t seen, int64_t nanoseconds) {
    int64_t deadline = clock_now() + nanoseconds;
    while (!spin_on_word(word, seen, smaller(nanoseconds, 5 * MICROSECOND))) {
        if (clock_now() >= deadline)
            return false;
        sched_yield();
    }
    return true;
}

void event_signal(struct event_count *event) {
    event->signals++;
    if (event->sleepers)
        wake_on_word(&event->signals);
}

void event_wait(struct event_count *event, uint32_t signals, int64_t nanoseconds) {
    event->sleepers++;
    sleep_on_word(&event->signals, signals, nanoseconds);
    event->sleepers--;
}
