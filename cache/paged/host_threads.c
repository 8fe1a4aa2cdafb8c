// Looks at each thread through /proc. Whatever cannot be told counts as running.

#include "cache/paged/host_threads.h"
#include "libofl/base/pool.h"
#include "libofl/base/prefixes.h"
#include "libofl/device/buffer.h"
#include "libofl/device/driver_quirks.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SLEEPERS = 256, TEXT_BYTES = 2048 };
// What a thread that waits for one of glibc's locks expects its word to be.
enum { CONTENDED = 2 };

static bool read_about(pid_t thread, const char *name, char *text) {
    snprintf(text, TEXT_BYTES, "/proc/self/task/%d/%s", thread, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = file < 0 ? -1 : read(file, text, TEXT_BYTES - 1);
    if (file >= 0)
        close(file);
    text[bytes < 0 ? 0 : bytes] = '\0';
    return bytes > 0;
}

static bool has_mask_of_pool(uint64_t mask) {
    sigset_t blocked;
    process_signals(&blocked);
    for (int number = 1; number < __SIGRTMIN; number++)
        if (number != SIGKILL && number != SIGSTOP &&
            sigismember(&blocked, number) != (int)(mask >> (number - 1) & 1))
            return false;
    return true;
}

// The name is followed by a newline and the rest of the status.
static const char *name_in(const char *status) {
    static const char label[] = "Name:\t";
    return strncmp(status, label, strlen(label)) == 0 ? status + strlen(label) : "";
}

// A thread that the program's code starts from one of ours inherits the name, and a stream's stage has the
// mask, so it takes both. Some drivers name their own threads. A main thread that has left stays in the
// list.
static bool runs_no_program_code(pid_t thread) {
    static const char label[] = "SigBlk:";
    static const char *const our_names[] = {"ofl\n", "ofl driver\n", "ofl pages\n", NULL};
    char text[TEXT_BYTES];
    const char *mask = read_about(thread, "status", text) ? strstr(text, label) : NULL;
    const char *name = name_in(text);
    bool has_our_name = starts_with_any(name, our_names);
    return is_driver_thread_name(name) || strstr(text, "State:\tZ") ||
           (has_our_name && mask && has_mask_of_pool(strtoull(mask + strlen(label), NULL, 16)));
}

// A futex that is not private could be woken by another process, unless it is that of pthread_join. A
// lock may be the runtime's, the driver's or malloc's, whose release closes no gate.
static bool sleeps_until_woken(pid_t thread) {
    char text[TEXT_BYTES];
    char *rest = text;
    if (!read_about(thread, "syscall", text) || strtol(text, &rest, 10) != SYS_futex)
        return false;
    uint64_t operands[4];
    for (int k = 0; k < 4; k++)
        operands[k] = strtoull(rest, &rest, 16);
    int operation = (int)operands[1] & FUTEX_CMD_MASK;
    if (operation == FUTEX_WAIT && (uint32_t)operands[2] == CONTENDED)
        return false;
    return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && operands[3] == 0 &&
           (operands[1] & FUTEX_PRIVATE_FLAG ||
            ((pid_t)operands[2] > 0 && tgkill(getpid(), (pid_t)operands[2], 0) == 0));
}

static uint64_t time_spent(const pid_t *threads, size_t count) {
    enum { THREAD_CLOCK = 6 }; // as in pthread_getcpuclockid
    uint64_t sum = 0;
    for (size_t k = 0; k < count; k++) {
        struct timespec time = {0};
        clock_gettime((clockid_t)(~(uint32_t)threads[k] << 3 | THREAD_CLOCK), &time);
        sum += time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
    }
    return sum;
}

// One could wake another that has been looked at, and go back to sleep before its own turn.
static bool sleep_all_at_once(const pid_t *threads, size_t count) {
    uint64_t before = time_spent(threads, count);
    for (size_t k = 0; k < count; k++)
        if (!sleeps_until_woken(threads[k]))
            return false;
    return time_spent(threads, count) == before;
}

static bool has_signal_handlers(void) {
    sigset_t sent;
    process_signals(&sent);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (sigismember(&sent, number) && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

// The list is made anew each time, so that it holds no number that another thread could come to have.
static bool is_ours(struct host_threads *threads, size_t *kept, pid_t thread) {
    size_t place = *kept;
    while (place < threads->our_count && threads->ours[place] != thread)
        place++;
    if (place == threads->our_count) {
        struct failure ignored = {0};
        if (!runs_no_program_code(thread) ||
            !grow_list(&threads->ours, place, &threads->our_capacity, sizeof thread, &ignored))
            return false;
        threads->our_count++;
    }
    if (place != *kept)
        threads->ours[place] = threads->ours[*kept];
    threads->ours[(*kept)++] = thread;
    return true;
}

// Linux lists threads in the order of their creation, after "." and "..". So if the last is still in its
// place, with none after it, none has come or gone. Making the whole list takes far longer.
static bool is_list_current(const struct host_threads *threads, DIR *folder) {
    if (!threads->count)
        return false;
    seekdir(folder, (long)threads->count + 1);
    const struct dirent *last = readdir(folder);
    return last && strtol(last->d_name, NULL, 10) == threads->all[threads->count - 1] && !readdir(folder);
}

static bool read_list(struct host_threads *threads, DIR *folder) {
    struct failure ignored = {0};
    rewinddir(folder);
    threads->count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!grow_list(&threads->all, threads->count, &threads->capacity, sizeof *threads->all, &ignored))
            return false;
        threads->all[threads->count] = (pid_t)strtol(entry->d_name, NULL, 10);
        threads->count += threads->all[threads->count] != 0;
    }
    return true;
}

static bool list_threads(struct host_threads *threads) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    bool is_listed = is_list_current(threads, folder) || read_list(threads, folder);
    closedir(folder);
    return is_listed;
}

bool are_threads_asleep(struct host_threads *threads, const struct waiting_thread *waiting, size_t count) {
    if (!list_threads(threads))
        return false;
    pid_t sleepers[MOST_SLEEPERS] = {0};
    size_t sleeper_count = 0;
    size_t kept = 0;
    bool takes_signals = false;
    for (size_t place = 0; place < threads->count && sleeper_count < MOST_SLEEPERS; place++) {
        pid_t thread = threads->all[place];
        size_t k = 0;
        while (k < count && waiting[k].id != thread)
            k++;
        if ((k < count && waiting[k].blocks_signals) || is_ours(threads, &kept, thread))
            continue;
        takes_signals = true;
        if (k == count)
            sleepers[sleeper_count++] = thread;
    }
    threads->our_count = kept;
    return sleeper_count < MOST_SLEEPERS && sleep_all_at_once(sleepers, sleeper_count) &&
           !(takes_signals && has_signal_handlers());
}
