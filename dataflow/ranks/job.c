// Sends and receives parcels, and ends a job so that no rank waits for one that has gone.
//
// MPI moves a large message only while both ranks call it. So a second thread makes those calls while a
// process computes, and transfers overlap the work.
#include "dataflow/ranks/job.h"

#include "dataflow/base/failure.h"
#include "dataflow/ranks/transport.h"
#include "dataflow/scheduler/kernel.h"
#include "libofl/base/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// A rank that waits spins for this long, giving way to others on its core. Then it sleeps, by a part of the
// time that it has waited.
#define SPIN_TIME MILLISECOND
#define LONGEST_SLEEP (500 * MICROSECOND)
#define SLEEPS_OF_WAIT 32
#define HELPER_PERIOD MILLISECOND
#define HELPER_PERIOD_WHILE_BUSY (100 * MICROSECOND)
// How long a rank whose sc_main has failed waits for the others to fail too, before it ends them.
#define PATIENCE (2 * SECOND)

// A smaller parcel leaves with the call that sends it.
enum { LARGE_PARCEL_BYTES = 4000 };

struct parcel {
    struct parcel *next;
    char *data;
    size_t size;
};

struct mailbox {
    struct ofl_sc_bytes outgoing;
    struct parcel *first;
    struct parcel *last;
    bool has_left;
    bool has_same_failure;
};

struct goodbye {
    int status;
    bool is_from_process; // it has called exit
};

struct job job = {.size = 1, .step = NO_STEP};

static struct mailbox *mailboxes;
// For the transport and the incoming parcels.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_t helper;
static sem_t large_sends;
static atomic_bool is_closing;
static pid_t owner;
static char *failure;

static void sleep_for(int64_t nanoseconds) {
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

static void receive_all(void) {
    struct parcel received = {0};
    for (unsigned rank; (received.data = transport->receive(&rank, &received.size));) {
        struct parcel *parcel = memcpy(allocate(1, sizeof *parcel), &received, sizeof received);
        struct mailbox *mailbox = &mailboxes[rank];
        *(mailbox->first ? &mailbox->last->next : &mailbox->first) = parcel;
        mailbox->last = parcel;
    }
}

void job_poll(void) {
    pthread_mutex_lock(&lock);
    receive_all();
    pthread_mutex_unlock(&lock);
}

void job_wait(int64_t *since) {
    int64_t now = clock_now();
    if (!*since)
        *since = now;
    else if (now - *since < SPIN_TIME)
        sched_yield();
    else
        sleep_for((now - *since) / SLEEPS_OF_WAIT < LONGEST_SLEEP ? (now - *since) / SLEEPS_OF_WAIT
                                                                  : LONGEST_SLEEP);
    job_poll();
}

static void *help(void *unused) {
    while (!is_closing) {
        bool is_busy = false;
        if (pthread_mutex_trylock(&lock) == 0) {
            receive_all();
            is_busy = transport->is_busy();
            pthread_mutex_unlock(&lock);
        }
        int64_t deadline = clock_now() + (is_busy ? HELPER_PERIOD_WHILE_BUSY : HELPER_PERIOD);
        sem_clockwait(&large_sends, CLOCK_MONOTONIC,
                      &(struct timespec){deadline / SECOND, deadline % SECOND});
    }
    return unused;
}

struct ofl_sc_bytes *begin_record(unsigned rank, enum record record) {
    struct ofl_sc_bytes *bytes = &mailboxes[rank].outgoing;
    uint64_t step = record == RECORD_GOODBYE ? 0 : job.step;
    if (bytes->size == 0)
        PUT(bytes, step);
    PUT(bytes, record);
    return bytes;
}

void send_parcel(unsigned rank) {
    struct ofl_sc_bytes *bytes = &mailboxes[rank].outgoing;
    pthread_mutex_lock(&lock);
    transport->send(rank, bytes->data, bytes->size);
    pthread_mutex_unlock(&lock);
    if (bytes->size >= LARGE_PARCEL_BYTES && kernel.current)
        sem_post(&large_sends);
    *bytes = (struct ofl_sc_bytes){0};
}

void send_control(unsigned rank, enum record record, const void *data, size_t size) {
    ofl_sc_put(begin_record(rank, record), data, size);
    send_parcel(rank);
}

struct ofl_sc_cursor *take_parcel(unsigned rank, uint64_t step) {
    static char *taken;
    static struct ofl_sc_cursor cursor;
    pthread_mutex_lock(&lock);
    struct parcel *parcel = mailboxes[rank].first;
    uint64_t its_step = 0;
    if (parcel)
        memcpy(&its_step, parcel->data, sizeof its_step);
    if (parcel && its_step <= step)
        mailboxes[rank].first = parcel->next;
    pthread_mutex_unlock(&lock);
    if (!parcel || its_step > step)
        return NULL;
    free(taken);
    taken = parcel->data;
    cursor = (struct ofl_sc_cursor){parcel->data + sizeof its_step, parcel->data + parcel->size};
    free(parcel);
    return &cursor;
}

static enum record read_kind(struct ofl_sc_cursor *parcel) {
    enum record record = END_OF_PARCEL;
    if (parcel->at < parcel->end)
        GET(parcel, record);
    return record;
}

enum record next_record(unsigned rank, struct ofl_sc_cursor *parcel) {
    enum record record = read_kind(parcel);
    if (record != RECORD_GOODBYE)
        return record;
    struct goodbye goodbye;
    GET(parcel, goodbye);
    mailboxes[rank].has_left = true;
    // An exit in a process ends a model on one rank, and so it ends all of them.
    if (goodbye.is_from_process) {
        job_allow_output(job.rank == 0);
        kernel.current = NULL;
        mailboxes[job.rank].has_left = true;
        exit(goodbye.status);
    }
    fatal("rank %u has left with status %d, while this rank still simulates; sc_main has to make the same "
          "calls of "
          "sc_start on every rank%s%s",
          rank, goodbye.status, *parcel->at ? ". It failed with: " : "", parcel->at);
}

void job_allow_output(bool is_allowed) {
    static int real_output = -1;
    if (job.size == 1 || is_allowed == (real_output < 0))
        return;
    language->flush_output();
    fflush(stdout);
    int replacement = is_allowed ? real_output : open("/dev/null", O_WRONLY | O_CLOEXEC);
    real_output = is_allowed ? -1 : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(replacement, STDOUT_FILENO);
    close(replacement);
}

void job_note_failure(const char *what) {
    failure = copy_text(what);
}

// Drops all that comes before each rank's goodbye. Returns whether all have left, and all that was sent has
// gone.
static bool have_all_left(void) {
    bool have_left = true;
    for (unsigned rank = 0; rank < job.size; rank++) {
        struct mailbox *mailbox = &mailboxes[rank];
        for (struct ofl_sc_cursor *parcel; rank != job.rank && (parcel = take_parcel(rank, NO_STEP));) {
            if (read_kind(parcel) != RECORD_GOODBYE)
                continue;
            mailbox->has_left = true;
            mailbox->has_same_failure = failure && strcmp(parcel->at + sizeof(struct goodbye), failure) == 0;
        }
        have_left &= mailbox->has_left || rank == job.rank;
    }
    return have_left && !transport->is_busy();
}

static void leave(int status, void *unused) {
    (void)unused;
    if (getpid() != owner)
        return;
    is_closing = true;
    if (job.size > 1)
        pthread_join(helper, NULL);
    language->flush_output();
    fflush(stdout);
    struct goodbye goodbye = {status, kernel.current || mailboxes[job.rank].has_left};
    for (unsigned rank = 0; rank < job.size; rank++) {
        if (rank == job.rank)
            continue;
        mailboxes[rank].outgoing.size = 0;
        struct ofl_sc_bytes *bytes = begin_record(rank, RECORD_GOODBYE);
        PUT(bytes, goodbye);
        put_text(bytes, failure ? failure : "");
        send_parcel(rank);
    }
    for (int64_t since = 0; !have_all_left(); job_wait(&since))
        if (failure && since && clock_now() - since > PATIENCE)
            fatal("%s", failure);
    if (failure && job.rank > 0 && !mailboxes[0].has_same_failure)
        say("rank %u has failed: %s", job.rank, failure);
    job_allow_output(job.rank == 0);
    transport->close();
}

// If the helper does not give the transport up, the launcher ends the job when this rank has gone.
static void abort_job(int status) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_mutex_timedlock(&lock, &deadline) == 0)
        transport->abort(status);
}

void job_begin(void) {
    struct job_shape shape;
    if (!transport || !transport->open(&shape))
        return;
    job.rank = shape.rank;
    job.size = shape.size;
    job.rank_on_machine = shape.rank_on_machine;
    mailboxes = allocate(job.size, sizeof *mailboxes);
    owner = getpid();
    on_exit(leave, NULL);
    if (job.size == 1)
        return;
    failure_join_job(job.rank, abort_job);
    setvbuf(stdout, NULL, _IOLBF, 0);
    job_allow_output(job.rank == 0);

    sem_init(&large_sends, 0, 0);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&helper, NULL, help, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fatal("cannot start a thread: %s", strerror(error));
}
