// The thread that reads what Linux reports, the one that acts on it, and the queue between them.

#include "cache/paged/lazy/holder.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Faults come in bursts, and waking a thread takes longer than serving one.
#define SPIN (50 * MICROSECOND)
// The driver may be waiting for a thread that is waiting for a page.
enum { LONGEST_STALL_SECONDS = 60, THREAD_STACK_BYTES = 1 << 20 };

static struct holder *_Atomic current;

struct holder *current_holder(void) {
    struct holder *holder = current;
    return holder && holder->depth == fork_depth() ? holder : NULL;
}

// Not through stdio, whose buffers may be held.
_Noreturn void give_up_holding(const char *reason) {
    const char *parts[] = {"ofl: a page that OFL_WRITE_BACK=lazy left on the device is lost: ", reason, "\n"};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        syscall(SYS_write, STDERR_FILENO, parts[k], strlen(parts[k]));
    abort();
}

static bool is_change(const struct message *message) {
    return message->kind >= MESSAGE_UNMAPPED && message->kind <= MESSAGE_MOVED;
}

// Returns with the lock held, and the message counted. Whoever waits for the count waits for it too.
static struct message *begin_message(struct holder *holder) {
    pthread_mutex_lock(&holder->queue_lock);
    while (holder->posted - holder->done.signals == MOST_MESSAGES) {
        pthread_mutex_unlock(&holder->queue_lock);
        sched_yield();
        pthread_mutex_lock(&holder->queue_lock);
    }
    return &holder->messages[holder->posted++ % MOST_MESSAGES];
}

static void end_message(struct holder *holder, const struct message *message) {
    holder->changes += is_change(message);
    pthread_mutex_unlock(&holder->queue_lock);
    event_signal(&holder->asked);
}

static struct message message_of(const struct holder *holder, const struct uffd_msg *report) {
    uint64_t begin = report->arg.remove.start;
    switch (report->event) {
    case UFFD_EVENT_PAGEFAULT:
        return (struct message){MESSAGE_FAULT,
                                .begin = round_down(report->arg.pagefault.address, OFL_PAGE_BYTES)};
    case UFFD_EVENT_UNMAP:
        return (struct message){MESSAGE_UNMAPPED, begin, .end = report->arg.remove.end};
    case UFFD_EVENT_REMOVE:
        return (struct message){begin == (uintptr_t)holder->parking ? MESSAGE_NONE : MESSAGE_DROPPED, begin,
                                .end = report->arg.remove.end};
    case UFFD_EVENT_REMAP:
        return (struct message){MESSAGE_MOVED, report->arg.remap.from,
                                report->arg.remap.from + report->arg.remap.len, report->arg.remap.to};
    default:
        return (struct message){MESSAGE_NONE, .begin = 0};
    }
}

// The thread that caused a change goes on as soon as its report is read, so the message is counted first.
static void read_reports(struct holder *holder) {
    uint32_t done = 0;
    for (uint32_t stalled = 0;;) {
        struct pollfd file = {holder->faults, .events = POLLIN};
        bool has_report = poll(&file, 1, 1000) > 0;
        if (file.revents & POLLNVAL)
            give_up_holding("the program closed the runtime's userfaultfd");
        stalled = done == holder->done.signals && done != holder->posted ? stalled + !has_report : 0;
        done = holder->done.signals;
        if (stalled == LONGEST_STALL_SECONDS)
            give_up_holding("the driver does not answer");
        if (!has_report)
            continue;
        struct message *message = begin_message(holder);
        struct uffd_msg report = {0};
        syscall(SYS_read, holder->faults, &report, sizeof report);
        *message = message_of(holder, &report);
        end_message(holder, message);
    }
}

void lock_out_changes(struct holder *holder) {
    pthread_mutex_lock(&holder->queue_lock);
    for (uint32_t number = holder->done.signals; holder->changes; number++) {
        struct message *place = &holder->messages[number % MOST_MESSAGES];
        struct message message = *place;
        if (!is_change(&message))
            continue;
        place->kind = MESSAGE_NONE;
        holder->changes--;
        pthread_mutex_unlock(&holder->queue_lock);
        act_on_message(holder, &message);
        pthread_mutex_lock(&holder->queue_lock);
    }
}

static void *act_on_messages(void *argument) {
    struct holder *holder = argument;
    holder->own_blocks[1] = malloc(1);
    for (;;) {
        uint32_t signals = holder->asked.signals;
        if (holder->done.signals == holder->posted) {
            if (!spin_on_word(&holder->asked.signals, signals, holder->pager->device->is_gpu ? SPIN : 0))
                event_wait(&holder->asked, signals, 3600 * SECOND);
            continue;
        }
        lock_out_changes(holder);
        struct message message = holder->messages[holder->done.signals % MOST_MESSAGES];
        pthread_mutex_unlock(&holder->queue_lock);
        int64_t start = clock_now();
        act_on_message(holder, &message);
        holder->returning_time += message.kind == MESSAGE_FAULT ? (uint64_t)(clock_now() - start) : 0;
        event_signal(&holder->done);
    }
    return NULL;
}

static bool start_thread(void *(*function)(void *), struct holder *holder) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool has_started = start_own_thread(&thread, &attributes, function, holder);
    pthread_attr_destroy(&attributes);
    return has_started;
}

// What glibc allocates for a thread comes from the arena of the one that starts it, and this one's is its
// own.
static void *start_and_read(void *argument) {
    struct holder *holder = argument;
    pthread_setname_np(pthread_self(), "ofl pages");
    holder->own_blocks[0] = malloc(1);
    if (start_thread(act_on_messages, holder))
        current = holder;
    event_signal(&holder->asked);
    if (current)
        read_reports(holder);
    return NULL;
}

bool start_holder(struct holder *holder) {
    holder->depth = fork_depth();
    pthread_mutex_init(&holder->queue_lock, NULL);
    if (!start_thread(start_and_read, holder))
        return false;
    while (!holder->asked.signals)
        event_wait(&holder->asked, 0, SECOND);
    return current;
}

static void await_message(struct holder *holder, uint32_t count) {
    for (uint32_t done; (int32_t)(count - (done = holder->done.signals)) > 0;)
        if (!spin_on_word(&holder->done.signals, done, holder->pager->device->is_gpu ? SPIN : 0))
            event_wait(&holder->done, done, SECOND);
}

void await_holder(struct holder *holder) {
    await_message(holder, holder->posted);
}

// A signal handler that touched a held page would wait for the lock.
void ask_holder(struct holder *holder, struct message message) {
    sigset_t mask;
    block_process_signals(&mask);
    struct message *place = begin_message(holder);
    uint32_t count = holder->posted;
    *place = message;
    end_message(holder, place);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    await_message(holder, count);
}
