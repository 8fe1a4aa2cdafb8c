// Nothing tells which mutexes a thread holds, but a mutex names its owner. So the process's calls that lock
// come here, and all but those of iterations, for mutexes with owners, go straight on.
#include "libofl/launch/host_mutexes.h"

#include "libofl/base/imports.h"
#include "libofl/base/locks.h"
#include "libofl/launch/lane_mutexes.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum {
    LOCK,
    TRY_LOCK,
    UNLOCK,
    TIMED_LOCK,
    CLOCK_LOCK,
    C11_LOCK,
    C11_TRY_LOCK,
    C11_UNLOCK,
    C11_TIMED_LOCK,
    IMPORTS
};
enum { MOST_KEPT = sizeof((struct host_call_state *)NULL)->kept_mutexes / sizeof(void *) };

// Any of them: those with fewer parameters ignore the rest.
typedef int mutex_function(pthread_mutex_t *mutex, uintptr_t second, uintptr_t third);

static struct import imports[IMPORTS];

static _Thread_local struct {
    struct launch *launch; // null outside the program's code
    struct host_call_state *lane;
    struct host_call_state own_lane; // of a thread that runs iterations itself
} acting;

static int call_original(unsigned import, pthread_mutex_t *mutex, uintptr_t second, uintptr_t third) {
    return ((mutex_function *)imports[import].original)(mutex, second, third);
}

static int operate(const struct mutex_request *request) {
    if (request->deadline)
        return call_original(CLOCK_LOCK, request->mutex, request->clock, (uintptr_t)request->deadline);
    unsigned import = request->operation == MUTEX_LOCK  ? LOCK
                      : request->operation == MUTEX_TRY ? TRY_LOCK
                                                        : UNLOCK;
    return call_original(import, request->mutex, 0, 0);
}

static void replace_kept(void *old, void *with) {
    for (unsigned i = 0; i < MOST_KEPT; i++) {
        if (acting.lane->kept_mutexes[i] == old) {
            acting.lane->kept_mutexes[i] = with;
            return;
        }
    }
}

// The lane's next call may be made by another thread. Linux itself knows the owner of a mutex with a
// protocol.
static int operate_and_keep(const struct mutex_request *request) {
    pthread_mutex_t *mutex = request->mutex;
    if (acting.lane == &acting.own_lane || mutex->__data.__kind & MUTEX_PROTOCOL_MASK)
        return operate(request);
    if (request->operation == MUTEX_UNLOCK && mutex_owner(mutex) == gettid() && mutex->__data.__count <= 1)
        replace_kept(mutex, NULL);
    int result = operate(request);
    if (request->operation != MUTEX_UNLOCK && result == 0 && mutex->__data.__count <= 1 &&
        executor_thread_is_shared())
        replace_kept(NULL, mutex);
    return result;
}

static bool is_lenders(const struct mutex_request *request) {
    return mutex_owner(request->mutex) == request->launch->lender;
}

// The launching thread may have locked it for an iteration of its own, and then wait for a condition.
static int claim_while_lenders(const struct mutex_request *request) {
    struct mutex_request brief = *request;
    struct timespec soon;
    brief.clock = CLOCK_REALTIME;
    brief.deadline = &soon;
    int error;
    do {
        soon = near_deadline();
        error = claim_mutex(&brief);
    } while (error == ETIMEDOUT && is_lenders(request) && has_time_left(request));
    return error;
}

// Whatever the launching thread locks for an iteration, it claims first. So a mutex that is still its own
// once it has been claimed was held before the launch, or is held for this very lane.
static int lock_or_borrow(const struct mutex_request *request) {
    bool is_lender = pthread_equal(request->launch->thread, pthread_self());
    if (!is_lender && !is_lenders(request))
        return operate_and_keep(request);
    int error = is_lender ? claim_mutex(request) : claim_while_lenders(request);
    if (error)
        return is_lenders(request) || is_lender ? error : operate_and_keep(request);
    if (!is_lender && !is_lenders(request)) {
        release_mutex_claim(request, 1);
        return operate_and_keep(request);
    }
    int result = 0;
    if (!is_lenders(request))
        result = operate(request);
    else if ((request->mutex->__data.__kind & MUTEX_TYPE_MASK) == PTHREAD_MUTEX_RECURSIVE)
        ++*loans_of_mutex(request);
    else
        result = request->operation == MUTEX_TRY ? EBUSY : EDEADLK;
    if (result != 0 && result != EOWNERDEAD)
        release_mutex_claim(request, 1);
    return result;
}

static int unlock_or_return(const struct mutex_request *request) {
    unsigned *loans = loans_of_mutex(request);
    if (!loans)
        return operate_and_keep(request);
    int result = *loans ? 0 : operate(request);
    *loans -= *loans > 0;
    release_mutex_claim(request, 1);
    return result;
}

static int use(pthread_mutex_t *mutex, enum mutex_operation operation, clockid_t clock,
               const struct timespec *deadline) {
    struct mutex_request request = {acting.launch, acting.lane, mutex, operation, clock, deadline, 0};
    if (!acting.launch->lender)
        return operate_and_keep(&request);
    return operation == MUTEX_UNLOCK ? unlock_or_return(&request) : lock_or_borrow(&request);
}

static int as_posix_result(int error) {
    return error;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define REPLACEMENT(name, import, as_result, operation, clock, deadline)          \
    static int name(pthread_mutex_t *mutex, uintptr_t second, uintptr_t third) {  \
        if (!mutex_has_owner(mutex) || !acting.launch)                            \
            return call_original(import, mutex, second, third);                   \
        return as_result(use(mutex, operation, clock, (const void *)(deadline))); \
    }
// NOLINTEND(bugprone-macro-parentheses)

REPLACEMENT(lock_mutex, LOCK, as_posix_result, MUTEX_LOCK, CLOCK_REALTIME, NULL)
REPLACEMENT(try_mutex, TRY_LOCK, as_posix_result, MUTEX_TRY, CLOCK_REALTIME, NULL)
REPLACEMENT(unlock_mutex, UNLOCK, as_posix_result, MUTEX_UNLOCK, CLOCK_REALTIME, NULL)
REPLACEMENT(lock_until, TIMED_LOCK, as_posix_result, MUTEX_LOCK, CLOCK_REALTIME, second)
REPLACEMENT(lock_by_clock, CLOCK_LOCK, as_posix_result, MUTEX_LOCK, (clockid_t)second, third)
REPLACEMENT(c11_lock, C11_LOCK, as_c11_result, MUTEX_LOCK, CLOCK_REALTIME, NULL)
REPLACEMENT(c11_try, C11_TRY_LOCK, as_c11_result, MUTEX_TRY, CLOCK_REALTIME, NULL)
REPLACEMENT(c11_unlock, C11_UNLOCK, as_c11_result, MUTEX_UNLOCK, CLOCK_REALTIME, NULL)
REPLACEMENT(c11_lock_until, C11_TIMED_LOCK, as_c11_result, MUTEX_LOCK, CLOCK_REALTIME, second)

static struct import imports[IMPORTS] = {
    [LOCK] = {"pthread_mutex_lock", lock_mutex, true, NULL},
    [TRY_LOCK] = {"pthread_mutex_trylock", try_mutex, true, NULL},
    [UNLOCK] = {"pthread_mutex_unlock", unlock_mutex, true, NULL},
    [TIMED_LOCK] = {"pthread_mutex_timedlock", lock_until, true, NULL},
    [CLOCK_LOCK] = {"pthread_mutex_clocklock", lock_by_clock, true, NULL},
    [C11_LOCK] = {"mtx_lock", c11_lock, true, NULL},
    [C11_TRY_LOCK] = {"mtx_trylock", c11_try, true, NULL},
    [C11_UNLOCK] = {"mtx_unlock", c11_unlock, true, NULL},
    [C11_TIMED_LOCK] = {"mtx_timedlock", c11_lock_until, true, NULL},
};

// Looking again waits for any dlopen, such as a driver's, which a mere call through a pointer is not worth.
static bool redirect_locking(bool is_sure_to_be_needed) {
    static _Atomic uint64_t loads_seen;
    uint64_t loads = loads_seen;
    if (loads && !is_sure_to_be_needed)
        return true;
    bool is_done = redirect_imports(imports, IMPORTS, NULL, &loads);
    loads_seen = loads;
    return is_done;
}

bool watch_host_mutexes(struct launch *launch) {
    static _Thread_local pid_t thread_id;
    static _Thread_local uint32_t depth;
    struct closure *closure = launch->closure;
    const struct thread_needs *needs = &closure->needs;
    bool locks = needs->takes_owned_locks || needs->host_takes_owned_locks || needs->calls_unseen_code;
    if (!locks && !needs->calls_indirectly)
        return true;
    if (!thread_id || depth != fork_depth()) {
        thread_id = gettid();
        depth = fork_depth();
    }
    if (launch->shape.flags & OFFLOAD_BLOCKING && launch->shape.flags & OFFLOAD_LOOP)
        launch->lender = thread_id;
    if (!closure->watches_mutexes)
        closure->watches_mutexes = redirect_locking(locks);
    return closure->watches_mutexes || !locks || !launch->lender;
}

// Between its calls a lane goes by a negative number, as no thread does.
static void name_owner_of_kept(bool is_this_thread) {
    for (unsigned i = 0; i < MOST_KEPT; i++) {
        pthread_mutex_t *mutex = acting.lane->kept_mutexes[i];
        if (mutex)
            __atomic_store_n(&mutex->__data.__owner, is_this_thread ? gettid() : INT_MIN, __ATOMIC_RELAXED);
    }
}

bool enter_host_code(struct launch *launch, struct host_call_state *lane) {
    if (acting.launch)
        return false;
    acting.launch = launch;
    acting.lane = lane ? lane : &acting.own_lane;
    acting.own_lane.mutex_claims = 0;
    name_owner_of_kept(true);
    return true;
}

void leave_host_code(bool is_outermost) {
    if (!is_outermost)
        return;
    name_owner_of_kept(false);
    acting.launch = NULL;
}

void set_host_code_launch(struct launch *launch) {
    acting.launch = launch;
}
