// One queue of jobs, first come first served.
//
// Waking a thread costs more than all the rest of a short launch, and is wasted if the launcher comes for the
// job first. While that keeps happening, one thread watches the queue between naps, and nobody is woken.
#include "libofl/base/pool.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"

#include <sched.h>

enum { SPARE_THREADS = 64 };

#define IDLE_TIME (2 * SECOND)
// About what it costs to sleep and be woken.
#define YIELDING_TIME (50 * MICROSECOND)
#define NAP (100 * MICROSECOND)

struct pool {
    struct job *first;
    struct job *last;
    uint32_t queued;
    uint32_t threads;
    uint32_t busy_threads;
    uint32_t fork_depth;
    bool has_taken_back; // a job, since the last nap began
    bool is_watched;
    pthread_cond_t job_queued;
    pthread_cond_t job_done;
};

#define EMPTY_POOL .job_queued = PTHREAD_COND_INITIALIZER, .job_done = PTHREAD_COND_INITIALIZER

static struct pool pool = {EMPTY_POOL};

uint32_t core_count(void) {
    static atomic_uint known;
    cpu_set_t cores;
    if (!known)
        known = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return known;
}

void block_process_signals(sigset_t *before) {
    static const int of_one_thread[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPIPE, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof of_one_thread / sizeof *of_one_thread; i++)
        sigdelset(&blocked, of_one_thread[i]);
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
    unlock(LOCK_POOL);
    job->work(job);
    lock(LOCK_POOL);
    job->state = JOB_DONE;
    pthread_cond_broadcast(&pool.job_done);
}

// Returns false if none has come for a long time.
static bool await_job(void) {
    while (!pool.first) {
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

static void add_thread(void) {
    sigset_t mask;
    block_process_signals(&mask);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL) == 0) {
        pthread_detach(thread);
        pool.threads++;
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void queue(struct job *job, void (*work)(struct job *job), bool can_wait) {
    lock(LOCK_POOL);
    if (pool.fork_depth != fork_depth())
        pool = (struct pool){EMPTY_POOL, .fork_depth = fork_depth()};
    job->work = work;
    job->state = JOB_QUEUED;
    job->previous = pool.last;
    job->next = NULL;
    *(pool.last ? &pool.last->next : &pool.first) = job;
    pool.last = job;
    pool.queued++;
    if (pool.queued > pool.threads - pool.busy_threads && pool.threads < core_count() + SPARE_THREADS)
        add_thread();
    if (pool.threads == 0)
        take_and_work(job);
    bool will_be_seen = can_wait && pool.is_watched && pool.queued == 1;
    unlock(LOCK_POOL);
    if (!will_be_seen)
        pthread_cond_signal(&pool.job_queued);
}

void pool_start(struct job *job, void (*work)(struct job *job)) {
    queue(job, work, false);
}

void pool_start_soon(struct job *job, void (*work)(struct job *job)) {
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
