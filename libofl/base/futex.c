// A pool that grows when no thread is idle and shrinks when one has long been so.

#include "libofl/base/futex.h"
#include "libofl/base/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_IDLE (2 * SECOND)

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

struct worker {
    struct worker *next_idle;
    pthread_cond_t woken;
    void (*task)(void *);
    void *argument;
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker *idle_workers;

static void remove_idle(const struct worker *worker) {
    struct worker **link = &idle_workers;
    while (*link != worker)
        link = &(*link)->next_idle;
    *link = worker->next_idle;
}

static bool wait_for_task(struct worker *worker) {
    int64_t end = clock_now() + LONGEST_IDLE;
    pthread_mutex_lock(&pool_lock);
    worker->task = NULL;
    worker->next_idle = idle_workers;
    idle_workers = worker;
    while (!worker->task && wait_until(&worker->woken, &pool_lock, end))
        continue;
    bool has_task = worker->task;
    if (!has_task)
        remove_idle(worker);
    pthread_mutex_unlock(&pool_lock);
    return has_task;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    do
        worker->task(worker->argument);
    while (wait_for_task(worker));
    pthread_cond_destroy(&worker->woken);
    free(worker);
    return NULL;
}

static bool create_thread(struct worker *worker) {
    sigset_t before;
    block_process_signals(&before);
    pthread_t thread;
    bool created = pthread_create(&thread, NULL, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (created)
        pthread_detach(thread);
    return created;
}

bool start_task(void (*task)(void *), void *argument) {
    pthread_mutex_lock(&pool_lock);
    struct worker *worker = idle_workers;
    if (worker) {
        idle_workers = worker->next_idle;
        worker->task = task;
        worker->argument = argument;
        pthread_cond_signal(&worker->woken);
    }
    pthread_mutex_unlock(&pool_lock);
    if (worker)
        return true;

    worker = malloc(sizeof *worker);
    if (!worker)
        return false;
    *worker = (struct worker){.woken = PTHREAD_COND_INITIALIZER, .task = task, .argument = argument};
    if (create_thread(worker))
        return true;
    free(worker);
    return false;
}
