// Mutexes that have an owner, as the lanes of a launch take them.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <threads.h>

struct host_call_state;
struct launch;

enum mutex_operation { MUTEX_LOCK, MUTEX_TRY, MUTEX_UNLOCK };

// glibc's kind of a mutex. Its next bits say that it is robust, inherits or has a ceiling.
enum { MUTEX_TYPE_MASK = 3, MUTEX_PROTOCOL_MASK = 0x70 };

static inline bool mutex_has_owner(const pthread_mutex_t *mutex) {
    int type = mutex->__data.__kind & MUTEX_TYPE_MASK;
    return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK ||
           mutex->__data.__kind & MUTEX_PROTOCOL_MASK;
}

static inline int mutex_owner(const pthread_mutex_t *mutex) {
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

// glibc's mtx_t is a pthread_mutex_t.
static inline int as_c11_result(int error) {
    if (error == EBUSY || error == ETIMEDOUT)
        return error == EBUSY ? thrd_busy : thrd_timedout;
    return error ? thrd_error : thrd_success;
}

struct mutex_request {
    struct launch *launch;
    struct host_call_state *lane;
    pthread_mutex_t *mutex;
    enum mutex_operation operation;
    clockid_t clock;
    const struct timespec *deadline; // may be null
    int result;
};

// A *claim* keeps the other lanes of the launch from a mutex. A lane may claim one again. This waits as the
// request says, and returns 0 or an error number.
int claim_mutex(const struct mutex_request *request);
void release_mutex_claim(const struct mutex_request *request, unsigned count);
// How many of the lane's claims are for locks that it has only borrowed; null if it has no claim.
unsigned *loans_of_mutex(const struct mutex_request *request);
bool has_time_left(const struct mutex_request *request);
// A millisecond from now, by CLOCK_REALTIME.
struct timespec near_deadline(void);

// For a host call of device code that locks or unlocks. Gives what the pthread function would.
int use_mutex_as_lane(pthread_mutex_t *mutex, enum mutex_operation operation, clockid_t clock,
                      const struct timespec *deadline);

// Forgets the claims of lanes that ended with a mutex held. Its owner stays the launch's home thread.
void free_mutex_claims(struct launch *launch);
