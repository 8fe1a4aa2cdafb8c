// The launch's home thread owns the mutex, so it is one that the launching thread may hold already, and the
// kernel sees a true owner for one that is robust. That does not keep the lanes from each other, so a lane
// first *claims* the mutex among those of its launch.
#include "libofl/launch/lane_mutexes.h"

#include "libofl/base/clock.h"
#include "libofl/launch/home_thread.h"
#include "libofl/launch/host_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct mutex_claim {
    pthread_mutex_t *mutex;
    struct host_call_state *lane;
    uint32_t depth;
    unsigned loans;
    struct mutex_claim *next;
};

static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t claim_ended = PTHREAD_COND_INITIALIZER;

// The link that holds the mutex's claim, or the null one at the end of the list.
static struct mutex_claim **find_claim(const struct mutex_request *request) {
    struct mutex_claim **link = &request->launch->mutex_claims;
    while (*link && (*link)->mutex != request->mutex)
        link = &(*link)->next;
    return link;
}

static int await_claim(const struct mutex_request *request) {
    if (request->operation != MUTEX_LOCK)
        return request->operation == MUTEX_TRY ? EBUSY : EPERM;
    return request->deadline
               ? pthread_cond_clockwait(&claim_ended, &claims_lock, request->clock, request->deadline)
               : pthread_cond_wait(&claim_ended, &claims_lock);
}

int claim_mutex(const struct mutex_request *request) {
    pthread_mutex_lock(&claims_lock);
    struct mutex_claim **link;
    int error = 0;
    while (*(link = find_claim(request)) && (*link)->lane != request->lane && !error)
        error = await_claim(request);
    if (!error && !*link && (*link = malloc(sizeof **link)))
        **link = (struct mutex_claim){request->mutex, request->lane, 0, 0, NULL};
    if (!error && *link) {
        (*link)->depth++;
        request->lane->mutex_claims++;
    } else if (!error) {
        error = EAGAIN;
    }
    pthread_mutex_unlock(&claims_lock);
    return error;
}

void release_mutex_claim(const struct mutex_request *request, unsigned count) {
    pthread_mutex_lock(&claims_lock);
    struct mutex_claim **link = find_claim(request);
    struct mutex_claim *held = *link;
    count = count < held->depth ? count : held->depth;
    held->depth -= count;
    request->lane->mutex_claims -= count;
    if (held->depth == 0) {
        *link = held->next;
        free(held);
        pthread_cond_broadcast(&claim_ended);
    }
    pthread_mutex_unlock(&claims_lock);
}

unsigned *loans_of_mutex(const struct mutex_request *request) {
    if (!request->lane->mutex_claims)
        return NULL;
    pthread_mutex_lock(&claims_lock);
    struct mutex_claim *held = *find_claim(request);
    unsigned *loans = held && held->lane == request->lane ? &held->loans : NULL;
    pthread_mutex_unlock(&claims_lock);
    return loans;
}

struct timespec near_deadline(void) {
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec += MILLISECOND;
    soon.tv_sec += soon.tv_nsec / SECOND;
    soon.tv_nsec %= SECOND;
    return soon;
}

static void operate(void *argument) {
    struct mutex_request *request = argument;
    if (request->operation != MUTEX_LOCK) {
        request->result = request->operation == MUTEX_TRY ? pthread_mutex_trylock(request->mutex)
                                                          : pthread_mutex_unlock(request->mutex);
        return;
    }
    // The mutex's holder may be waiting for another call of the home thread.
    struct timespec soon = near_deadline();
    request->result = pthread_mutex_timedlock(request->mutex, &soon);
}

bool has_time_left(const struct mutex_request *request) {
    const struct timespec *deadline = request->deadline;
    struct timespec now;
    clock_gettime(request->clock, &now);
    return !deadline || now.tv_sec < deadline->tv_sec ||
           (now.tv_sec == deadline->tv_sec && now.tv_nsec < deadline->tv_nsec);
}

int use_mutex_as_lane(pthread_mutex_t *mutex, enum mutex_operation operation, clockid_t clock,
                      const struct timespec *deadline) {
    struct mutex_request request = {
        run_being_served->launch, lane_being_served, mutex, operation, clock, deadline, 0};
    // Host code has locked it for this lane.
    if (!loans_of_mutex(&request) && mutex_owner(mutex) == gettid() &&
        !pthread_equal(request.launch->thread, pthread_self())) {
        operate(&request);
        return request.result;
    }
    int error = claim_mutex(&request);
    if (error)
        return error;
    do {
        if (request.launch->home)
            call_at_home(request.launch, operate, &request);
        else
            operate(&request);
    } while (request.result == ETIMEDOUT && has_time_left(&request));
    bool has_succeeded = request.result == 0 || request.result == EOWNERDEAD;
    if (operation == MUTEX_UNLOCK || !has_succeeded)
        release_mutex_claim(&request, 1 + has_succeeded);
    return request.result;
}

void free_mutex_claims(struct launch *launch) {
    while (launch->mutex_claims) {
        struct mutex_claim *held = launch->mutex_claims;
        launch->mutex_claims = held->next;
        free(held);
    }
}
