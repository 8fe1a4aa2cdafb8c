// Nothing signals the end of another's thread, so once the main thread has left a task counts them in /proc.
#include "libofl/device/last_thread.h"

#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/device/driver_quirks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_DRIVER_THREADS = 4096, MICROSECONDS_BETWEEN_COUNTS = 50000 };
enum { MAIN_HAS_LEFT = 1, DRIVER_HAS_STARTED = 2 };

// A new thread has its creator's name.
static const char inherited_name[] = "ofl driver";

static pid_t driver_threads[MOST_DRIVER_THREADS];
static atomic_uint driver_thread_count;
static atomic_uint events;

static void visit_threads(void (*visit)(pid_t thread, const char *name, void *context), void *context) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        char path[sizeof entry->d_name + sizeof "/comm"];
        snprintf(path, sizeof path, "%s/comm", entry->d_name);
        struct thread_name name = {0};
        int file = *entry->d_name == '.' ? -1 : openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
        if (file >= 0 && read(file, name.text, sizeof name.text - 1) < 0)
            *name.text = '\0';
        if (file >= 0)
            close(file);
        if (*entry->d_name != '.')
            visit((pid_t)strtol(entry->d_name, NULL, 10), name.text, context);
    }
    closedir(threads);
}

static void count_unless_drivers(pid_t thread, const char *name, void *count) {
    // A driver that names its own threads may start some of them later.
    bool is_drivers = is_driver_thread_name(name);
    for (uint32_t i = 0; i < driver_thread_count; i++)
        is_drivers |= driver_threads[i] == thread;
    *(uint32_t *)count += !is_drivers && thread != getpid();
}

static bool has_only_pool(void) {
    uint32_t before = pool_thread_count();
    uint32_t count = 0;
    visit_threads(count_unless_drivers, &count);
    return count == before && count == pool_thread_count();
}

// A thread that starts another and ends can slip past one count.
static void watch_threads(void *unused) {
    (void)unused;
    for (int empty_counts = 0; empty_counts < 3; empty_counts = has_only_pool() ? empty_counts + 1 : 0)
        usleep(MICROSECONDS_BETWEEN_COUNTS);
    exit(EXIT_SUCCESS);
}

static void note_event(unsigned event) {
    if (atomic_fetch_or(&events, event) == ((MAIN_HAS_LEFT | DRIVER_HAS_STARTED) & ~event))
        start_task(watch_threads, NULL);
}

// A key is destroyed at pthread_exit, and not at exit.
static void leave_main_thread(void *unused) {
    (void)unused;
    note_event(MAIN_HAS_LEFT);
}

__attribute__((constructor)) static void watch_main_thread(void) {
    pthread_key_t key;
    if (gettid() == getpid() && pthread_key_create(&key, leave_main_thread) == 0)
        pthread_setspecific(key, &events);
}

void expect_driver_threads(struct thread_name *own) {
    prctl(PR_GET_NAME, own->text);
    prctl(PR_SET_NAME, inherited_name);
}

static void note_if_drivers(pid_t thread, const char *name, void *unused) {
    (void)unused;
    if (strncmp(name, inherited_name, strlen(inherited_name)) == 0 &&
        driver_thread_count < MOST_DRIVER_THREADS)
        driver_threads[driver_thread_count++] = thread;
}

void note_driver_threads(const struct thread_name *own) {
    prctl(PR_SET_NAME, own->text);
    visit_threads(note_if_drivers, NULL);
    note_event(DRIVER_HAS_STARTED);
}
