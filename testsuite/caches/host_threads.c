// Atomics, volatile accesses and locks work between lanes and the host's threads, calls and signal handlers.
//
// test-flags: -pthread -D_GNU_SOURCE
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "observed.h"

#include <ofl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 2000, FAR = 50000, PAGE = 4096 };

static atomic_bool is_over;

static pthread_t start(void *(*function)(void *), void *argument) {
    pthread_t thread;
    is_over = false;
    EXPECT(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static void finish(pthread_t thread) {
    is_over = true;
    EXPECT(pthread_join(thread, NULL) == 0);
}

// The first wraps around at nearly every addition, and must not carry into the second.
static unsigned balance[2];
static unsigned deposits;

static void *deposit(void *unused) {
    for (; !is_over; deposits++, usleep(10))
        __atomic_fetch_add(&balance[0], 0x90000001, __ATOMIC_RELAXED);
    return unused;
}

static void check_sums(void) {
    static int squares[COUNT];
    pthread_t thread = start(deposit, NULL);
    take_counts();
    for (int round = 0; round < 50; round++)
        __offload_for (int k = 0; k < COUNT; k++) {
            __atomic_fetch_add(&balance[0], 0x70000001, __ATOMIC_RELAXED);
            squares[k] = k * k + round;
        }
    take_counts();
    EXPECT(misses == 0 && squares[COUNT - 1] == (COUNT - 1) * (COUNT - 1) + 49);
    // The same with lookups.
    for (int round = 0; round < 50; round++)
        __offload_for (int k = 0; k < COUNT; k++)
            __atomic_fetch_add(&balance[squares[k] == 0 ? k : 0], 0x70000001, __ATOMIC_RELAXED);
    finish(thread);
    EXPECT(balance[0] == deposits * 0x90000001 + 100u * COUNT * 0x70000001 && balance[1] == 0);
}

static atomic_int *next_ticket;
static char *taken;

__outer_call static void take_ticket(void) {
    taken[(*next_ticket)++]++;
}

static void take_tickets(int every) {
    __offload_for (int k = 0; k < COUNT; k++)
        if (k % every == 1)
            take_ticket();
        else
            taken[(*next_ticket)++]++;
}

static void expect_each_taken_once(int count) {
    EXPECT(*next_ticket == count);
    for (int k = 0; k < count; k++)
        EXPECT(taken[k]-- == 1);
    *next_ticket = 0;
}

static void check_tickets(void) {
    taken = mmap(NULL, 2 * COUNT, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    next_ticket = mmap(NULL, sizeof *next_ticket, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    take_tickets(1);
    expect_each_taken_once(COUNT);
    pid_t child = fork();
    for (int k = 0; child == 0 && k < COUNT / 10; k++, usleep(20))
        take_ticket();
    if (child == 0)
        _exit(0);
    take_tickets(1);
    EXPECT(waitpid(child, NULL, 0) == child);
    expect_each_taken_once(COUNT + COUNT / 10);
}

static void check_host_calls(void) {
    static atomic_int ticket;
    static char marks[4 * COUNT];
    next_ticket = &ticket;
    taken = marks;
    take_tickets(50);
    expect_each_taken_once(COUNT);
}

// With the signals blocked that the runtime's own threads block, as a stream's stage has them.
static void *take_tickets_slowly(void *count) {
    static const int of_one_thread[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPIPE, SIGPROF};
    sigset_t mask;
    sigfillset(&mask);
    for (size_t k = 0; k < sizeof of_one_thread / sizeof *of_one_thread; k++)
        sigdelset(&mask, of_one_thread[k]);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (; !is_over && *(int *)count < COUNT; ++*(int *)count, usleep(10))
        take_ticket();
    return NULL;
}

static void check_thread(void) {
    int count = 0;
    pthread_t thread = start(take_tickets_slowly, &count);
    usleep(1000);
    for (int round = 0; round < 3; round++)
        take_tickets(1);
    finish(thread);
    expect_each_taken_once(3 * COUNT + count);
}

static sem_t woken;

static void *sleep_until_woken(void *unused) {
    sem_wait(&woken);
    return unused;
}

// A thread that only sleeps does not make the lanes ask the host, which would release at each batch.
static void check_sleeper(void) {
    sem_init(&woken, 0, 0);
    pthread_t thread = start(sleep_until_woken, NULL);
    for (int tries = 0; tries == 0 || bytes_returned > 32 * PAGE; tries++) {
        EXPECT(tries < 100);
        usleep(1000);
        take_counts();
        take_tickets(1);
        take_counts();
        expect_each_taken_once(COUNT);
    }
    sem_post(&woken);
    finish(thread);
}

static struct {
    int data[FAR];
    atomic_int turn;
    volatile int plain_turn;
} mail;

static void *answer_mail(void *unused) {
    for (int turn = 1; turn < 40; turn += 2) {
        while (turn < 20 ? mail.turn != turn : mail.plain_turn != turn)
            usleep(10);
        atomic_thread_fence(memory_order_acquire);
        mail.data[0] += 1;
        atomic_thread_fence(memory_order_release);
        mail.turn = mail.plain_turn = turn + 1;
    }
    return unused;
}

// The data is far from the flags, and was fetched before them.
static void check_mail(void) {
    pthread_t thread = start(answer_mail, NULL);
    __blockingoffload {
        for (int turn = 1; turn < 20; turn += 2) {
            mail.data[0] *= 2;
            mail.turn = turn;
            while (mail.turn != turn + 1)
                continue;
        }
        for (int turn = 21; turn < 40; turn += 2) {
            mail.data[0] *= 2;
            atomic_thread_fence(memory_order_release);
            mail.plain_turn = turn;
            while (mail.plain_turn != turn + 1)
                continue;
            atomic_thread_fence(memory_order_acquire);
        }
    }
    finish(thread);
    EXPECT(mail.data[0] == (1 << 20) - 1);
}

static volatile sig_atomic_t has_rung;

static void ring(int number) {
    has_rung = number;
}

static void check_signal(void) {
    int heard = 0;
    signal(SIGALRM, ring);
    for (int round = 0; round < 2; round++) {
        has_rung = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
        __blockingoffload {
            while (!has_rung)
                continue;
            heard += has_rung;
        }
    }
    EXPECT(heard == 2 * SIGALRM);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int table[FAR];
static atomic_int arrivals;

static void fill_table(void) {
    table[1] = table[FAR - 1] = 7;
}

static void *initialise(void *unused) {
    while (!arrivals)
        usleep(10);
    pthread_once(&once, fill_table);
    return unused;
}

static void check_once(void) {
    int sum = 0;
    pthread_t thread = start(initialise, NULL);
    __offload_for (int k = 0; k < COUNT; k++)
        __reduce(+ : sum) {
            if (table[0] + table[FAR - 2] == 0 && k % 500 == 0)
                atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
            pthread_once(&once, fill_table);
            sum += table[1] + table[FAR - 1];
        }
    finish(thread);
    EXPECT(sum == 14 * COUNT);
}

struct errand {
    int result;
    int other_result;
    atomic_bool is_done;
    sem_t has_written;
};

static struct errand *_Atomic errand;

static void *run_errand(void *unused) {
    while (!errand)
        usleep(10);
    errand->result = 42;
    errand->is_done = true;
    usleep(2000);
    errand->other_result = 43;
    sem_post(&errand->has_written);
    return unused;
}

static int have_errand_run(void) {
    struct errand own = {0};
    sem_init(&own.has_written, 0, 0);
    errand = &own;
    while (!own.is_done)
        continue;
    int sum = own.result;
    usleep(4000);
    sem_wait(&own.has_written);
    errand = NULL;
    return sum + own.other_result;
}

static void check_locals(void) {
    int sum = 0;
    pthread_t thread = start(run_errand, NULL);
    __blockingoffload {
        sum = have_errand_run();
    }
    finish(thread);
    thread = start(run_errand, NULL);
    __offload_for (int k = 0; k < 100; k++)
        __reduce(+ : sum) sum += k == 77 ? have_errand_run() : 0;
    finish(thread);
    EXPECT(sum == 2 * 85);
}

int main(void) {
    check_sums();
    check_host_calls();
    check_thread();
    check_sleeper();
    check_tickets();
    check_mail();
    check_once();
    check_locals();
    check_signal();
}
