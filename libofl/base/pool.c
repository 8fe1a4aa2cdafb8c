// One queue of jobs, first come first served, with a limit on their threads. Tasks go first and have none.
//
// Waking a thread costs more than all the rest of a short launch, and is wasted if the launcher comes for the
// job first. While that keeps happening, one thread watches the queue between naps, and nobody is woken.
#include "libofl/base/pool.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"

#include <fenv.h>
#include <sched.h>
#include <stdlib.h>

enum { SPARE_THREADS = 64 };

#define IDLE_TIME (2 * SECOND)
// About what it costs to sleep and be woken.
#define YIELDING_TIME (50 * MICROSECOND)
#define NAP (100 * MICROSECOND)
#define RETIRING_TIME SECOND

struct pool {
    struct job *first;
    struct job *last;
    uint32_t queued;
    uint32_t threads;
    uint32_t busy_threads;
    uint32_t tasks; // queued or running
    uint32_t queued_tasks;
    uint32_t program_jobs;
    uint32_t marked_threads;
    uint32_t retirements;
    uint32_t fork_depth;
    bool has_taken_back; // a job, since the last nap began
    bool is_watched;
    pthread_cond_t job_queued;
    pthread_cond_t job_done;
};

#define EMPTY_POOL .job_queued = PTHREAD_COND_INITIALIZER, .job_done = PTHREAD_COND_INITIALIZER

struct task {
    struct job job;
    void (*run)(void *argument);
    void *argument;
};

static struct pool pool = {EMPTY_POOL};

static _Thread_local bool is_in_pool;
static _Thread_local uint32_t own_program_jobs;
static _Thread_local bool is_marked;
static _Thread_local uint32_t retirements_at_mark;

uint32_t core_count(void) {
    static atomic_uint known;
    cpu_set_t cores;
    if (!known)
        known = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return known;
}

void process_signals(sigset_t *signals) {
    static const int of_one_thread[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPIPE, SIGPROF};
    sigfillset(signals);
    for (size_t i = 0; i < sizeof of_one_thread / sizeof *of_one_thread; i++)
        sigdelset(signals, of_one_thread[i]);
}

void block_process_signals(sigset_t *before) {
    sigset_t blocked;
    process_signals(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

static void take(struct job *job) {
    *(job->previous ? &job->previous->next : &pool.first) = job->next;
    *(job->next ? &job->next->previous : &pool.last) = job->previous;
    pool.queued--;
    job->state = JOB_RUNNING;
}

// Called and returns with the lock held. The job may be freed as soon as it is marked as done.
static void take_and_work(struct job *job) {
    take(job);
    bool is_task = job->is_task;
    pool.queued_tasks -= is_task;
    bool is_programs = !is_task && !job->is_internal;
    own_program_jobs += is_programs;
    unlock(LOCK_POOL);
    job->work(job);
    lock(LOCK_POOL);
    own_program_jobs -= is_programs;
    pool.program_jobs -= is_programs;
    pool.tasks -= is_task;
    if (is_task)
        return;
    job->state = JOB_DONE;
    pthread_cond_broadcast(&pool.job_done);
}

// Returns false if none has come for a long time, or the thread is to retire.
static bool await_job(void) {
    while (!pool.first && !(is_marked && retirements_at_mark != pool.retirements)) {
        if (pool.has_taken_back && !pool.is_watched) {
            pool.has_taken_back = false;
            pool.is_watched = true;
            lock_wait(LOCK_POOL, &pool.job_queued, clock_now() + NAP);
            pool.is_watched = false;
        } else if (!lock_wait(LOCK_POOL, &pool.job_queued, clock_now() + IDLE_TIME)) {
            break;
        }
    }
    return pool.first;
}

static void *serve(void *unused) {
    pthread_setname_np(pthread_self(), "ofl");
    is_in_pool = true;
    fesetenv(FE_DFL_ENV);
    lock(LOCK_POOL);
    while (await_job()) {
        // This thread may be the one that was to watch for the next job.
        if (pool.first->next)
            pthread_cond_signal(&pool.job_queued);
        pool.busy_threads++;
        take_and_work(pool.first);
        pool.busy_threads--;
    }
    pool.threads--;
    unlock(LOCK_POOL);
    return unused;
}

bool start_own_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                      void *argument) {
    sigset_t mask;
    block_process_signals(&mask);
    bool has_started = pthread_create(thread, attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return has_started;
}

static void add_thread(void) {
    pthread_t thread;
    if (start_own_thread(&thread, NULL, serve, NULL)) {
        pthread_setname_np(thread, "ofl");
        pthread_detach(thread);
        pool.threads++;
    }
}

static void lock_pool(void) {
    lock(LOCK_POOL);
    if (pool.fork_depth != fork_depth())
        pool = (struct pool){EMPTY_POOL, .fork_depth = fork_depth()};
}

static uint32_t idle_threads(void) {
    return pool.threads - pool.busy_threads;
}

static void enqueue(struct job *job, struct job *previous, struct job *next) {
    job->state = JOB_QUEUED;
    job->previous = previous;
    job->next = next;
    *(previous ? &previous->next : &pool.first) = job;
    *(next ? &next->previous : &pool.last) = job;
    pool.queued++;
}

static void queue(struct job *job, void (*work)(struct job *job), bool can_wait) {
    lock_pool();
    job->work = work;
    job->is_task = false;
    pool.program_jobs += !job->is_internal;
    enqueue(job, pool.last, NULL);
    if (pool.queued > idle_threads() && pool.threads < core_count() + SPARE_THREADS + pool.tasks)
        add_thread();
    if (pool.threads == 0)
        take_and_work(job);
    bool will_be_seen = can_wait && pool.is_watched && pool.queued == 1;
    unlock(LOCK_POOL);
    if (!will_be_seen)
        pthread_cond_signal(&pool.job_queued);
}

void pool_start(struct job *job, void (*work)(struct job *job)) {
    job->is_internal = false;
    queue(job, work, false);
}

void pool_start_internal(struct job *job, void (*work)(struct job *job)) {
    job->is_internal = true;
    queue(job, work, false);
}

void pool_start_soon(struct job *job, void (*work)(struct job *job)) {
    job->is_internal = false;
    queue(job, work, true);
}

bool pool_wait(struct job *job, int64_t deadline) {
    for (int64_t start = clock_now(), now = start; job->state != JOB_DONE; now = clock_now()) {
        if (now >= deadline)
            return false;
        if (now - start > YIELDING_TIME)
            break;
        sched_yield();
    }
    lock(LOCK_POOL);
    while (job->state != JOB_DONE && lock_wait(LOCK_POOL, &pool.job_done, deadline))
        continue;
    unlock(LOCK_POOL);
    return job->state == JOB_DONE;
}

// Even a job that is done is seen under the lock, which is how ThreadSanitizer learns the order.
void pool_finish(struct job *job) {
    lock(LOCK_POOL);
    if (job->state == JOB_QUEUED) {
        pool.has_taken_back = true;
        take_and_work(job);
    }
    bool is_done = job->state == JOB_DONE;
    unlock(LOCK_POOL);
    if (!is_done)
        pool_wait(job, NEVER);
}

uint32_t pool_program_jobs(void) {
    lock_pool();
    uint32_t count = pool.program_jobs;
    unlock(LOCK_POOL);
    return count;
}

bool pool_owns_thread(void) {
    return is_in_pool;
}

bool pool_is_in_job(void) {
    return own_program_jobs;
}

static void run_task(struct job *job) {
    struct task task = *(struct task *)job;
    free(job);
    task.run(task.argument);
}

bool start_task(void (*run)(void *), void *argument) {
    struct task *task = malloc(sizeof *task);
    if (!task)
        return false;
    *task = (struct task){{.work = run_task, .is_task = true}, run, argument};
    lock_pool();
    if (pool.queued >= idle_threads())
        add_thread();
    bool has_thread = pool.queued_tasks < idle_threads();
    if (has_thread) {
        enqueue(&task->job, NULL, pool.first);
        pool.tasks++;
        pool.queued_tasks++;
    }
    unlock(LOCK_POOL);
    if (has_thread)
        pthread_cond_signal(&pool.job_queued);
    else
        free(task);
    return has_thread;
}

uint32_t pool_thread_count(void) {
    lock_pool();
    uint32_t count = pool.threads;
    unlock(LOCK_POOL);
    return count;
}

static pthread_key_t mark;

// glibc destroys a thread's keys after its thread-local objects.
static void note_retirement(void *unused) {
    (void)unused;
    lock(LOCK_POOL);
    pool.marked_threads--;
    pthread_cond_broadcast(&pool.job_done);
    unlock(LOCK_POOL);
}

static void create_mark(void) {
    pthread_key_create(&mark, note_retirement);
}

void pool_mark_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_in_pool || is_marked)
        return;
    pthread_once(&once, create_mark);
    is_marked = pthread_setspecific(mark, &pool) == 0;
    lock(LOCK_POOL);
    pool.marked_threads += is_marked;
    retirements_at_mark = pool.retirements;
    unlock(LOCK_POOL);
}

void pool_retire_marked(void) {
    int64_t deadline = clock_now() + RETIRING_TIME;
    lock_pool();
    pool.retirements++;
    pthread_cond_broadcast(&pool.job_queued);
    while (!is_marked && pool.marked_threads > 0 && lock_wait(LOCK_POOL, &pool.job_done, deadline))
        continue;
    unlock(LOCK_POOL);
}
