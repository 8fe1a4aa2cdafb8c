// The runtime's threads: for launches, the parts of a loop, host calls and transfers. They start on demand
// and leave when idle. Three kinds are outside the pool, since a thread with other work will not do:
//
// - A stream's stages need fresh thread-local variables, whose destructors have run once they are joined.
// - The two that serve held pages must never touch one, so they need arenas of their own in malloc.
// - The one that loads the drivers apart keeps their arena from all other threads.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum job_state { JOB_DONE, JOB_QUEUED, JOB_RUNNING };

// Make it the first member of the job's data. A zeroed job counts as done.
struct job {
    void (*work)(struct job *job);
    _Atomic enum job_state state;
    bool is_task;
    bool is_internal;
    struct job *previous;
    struct job *next;
};

void pool_start(struct job *job, void (*work)(struct job *job));
// For a job that runs none of the program's code.
void pool_start_internal(struct job *job, void (*work)(struct job *job));
// Cheaper, but just after pool_finish has done a job itself, this one may start some 150 microseconds late.
void pool_start_soon(struct job *job, void (*work)(struct job *job));
// Returns whether the job was done by `deadline`.
bool pool_wait(struct job *job, int64_t deadline);
// Does the job on this thread if no other has taken it, and else waits. So a full pool cannot deadlock.
void pool_finish(struct job *job);

// Runs the task at once, on an idle thread or a new one, so others may depend on it and it may block. Returns
// false if there is no thread.
bool start_task(void (*task)(void *), void *argument);

// Starts a thread outside the pool, with the process's signals blocked. `attributes` may be null.
bool start_own_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                      void *argument);

// How many jobs that are not internal are queued or running, and whether this thread is doing one.
uint32_t pool_program_jobs(void);
bool pool_is_in_job(void);
// Whether the calling thread is one of the pool's.
bool pool_owns_thread(void);

// Notes that this thread, if it is the pool's, may hold thread-local objects of the program's.
void pool_mark_thread(void);
// Ends the marked threads, which destroys those objects. One that stays busy ends after its job.
void pool_retire_marked(void);

uint32_t pool_thread_count(void);

// The cores that this process may run on.
uint32_t core_count(void);

// The signals that are sent to the whole process.
void process_signals(sigset_t *signals);
// Blocks them. Threads started meanwhile inherit the mask, and so
// leave those signals to the program's own threads.
void block_process_signals(sigset_t *before);
