// The locks that remember their owner: recursive, error-checking, robust and priority mutexes, and read-write
// locks.
//
// glibc names the owner by its thread, but one iteration's host calls may each be served by another thread,
// and one thread serves many iterations. So one thread takes such a mutex for all the lanes: see
// libofl/launch/lane_mutexes.c. A read-write lock names the lane between calls, and the serving thread stands
// in for the lane only while it is inside glibc.
#include "libofl/device_library/tables.h"
#include "libofl/execute/run.h"
#include "libofl/launch/lane_mutexes.h"

#include <errno.h>
#include <limits.h>
#include <ofl/portable.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

OFL_OUTER_CALL static int use_owned_mutex(pthread_mutex_t *mutex, enum mutex_operation operation, int clock,
                                          const struct timespec *deadline) {
    return use_mutex_as_lane(mutex, operation, clock, deadline);
}

// A pthread function whose first argument is the lock, and which has up to two more in integer registers.
typedef int lock_function(void *lock, uintptr_t second, uintptr_t third);

static void rename_owner(int *owner, int from, int to) {
    if (__atomic_load_n(owner, __ATOMIC_RELAXED) == from)
        __atomic_store_n(owner, to, __ATOMIC_RELAXED);
}

OFL_OUTER_CALL static int use_lock_as_lane(lock_function *function, void *lock, uintptr_t second,
                                           uintptr_t third, int *owner, int lane) {
    // A lane with a thread of its own may call host code that takes the same lock again.
    if (!executor_thread_is_shared())
        return function(lock, second, third);
    int thread = gettid();
    rename_owner(owner, lane, thread);
    int result = function(lock, second, third);
    rename_owner(owner, thread, lane);
    return result;
}

// Each running lane has an errno of its own, at least 64 bytes from the next. No thread's id is negative.
static int lane_id(void) {
    return (int)((uintptr_t)&errno / 64) | INT_MIN;
}

#define ON_HOST(name) extern lock_function host_##name __asm__("pthread_" #name) OFL_OUTER_CALL

#define MUTEX_FUNCTION(name, parameters, second, third, operation, clock, deadline)        \
    ON_HOST(name);                                                                         \
    static int name parameters {                                                           \
        return mutex_has_owner(mutex) ? use_owned_mutex(mutex, operation, clock, deadline) \
                                      : host_##name(mutex, second, third);                 \
    }

#define RWLOCK_FUNCTION(name, parameters, second, third)                                                  \
    ON_HOST(name);                                                                                        \
    static int name parameters {                                                                          \
        return use_lock_as_lane(host_##name, lock, second, third, &lock->__data.__cur_writer, lane_id()); \
    }

MUTEX_FUNCTION(mutex_lock, (pthread_mutex_t * mutex), 0, 0, MUTEX_LOCK, CLOCK_REALTIME, NULL)
MUTEX_FUNCTION(mutex_trylock, (pthread_mutex_t * mutex), 0, 0, MUTEX_TRY, CLOCK_REALTIME, NULL)
MUTEX_FUNCTION(mutex_timedlock, (pthread_mutex_t * mutex, void *time), (uintptr_t)time, 0, MUTEX_LOCK,
               CLOCK_REALTIME, time)
MUTEX_FUNCTION(mutex_clocklock, (pthread_mutex_t * mutex, int clock, void *time), clock, (uintptr_t)time,
               MUTEX_LOCK, clock, time)
MUTEX_FUNCTION(mutex_unlock, (pthread_mutex_t * mutex), 0, 0, MUTEX_UNLOCK, CLOCK_REALTIME, NULL)

static int c11_lock(pthread_mutex_t *mutex) {
    return as_c11_result(mutex_lock(mutex));
}

static int c11_trylock(pthread_mutex_t *mutex) {
    return as_c11_result(mutex_trylock(mutex));
}

static int c11_timedlock(pthread_mutex_t *mutex, void *time) {
    return as_c11_result(mutex_timedlock(mutex, time));
}

static int c11_unlock(pthread_mutex_t *mutex) {
    return as_c11_result(mutex_unlock(mutex));
}

RWLOCK_FUNCTION(rwlock_wrlock, (pthread_rwlock_t * lock), 0, 0)
RWLOCK_FUNCTION(rwlock_trywrlock, (pthread_rwlock_t * lock), 0, 0)
RWLOCK_FUNCTION(rwlock_timedwrlock, (pthread_rwlock_t * lock, void *time), (uintptr_t)time, 0)
RWLOCK_FUNCTION(rwlock_clockwrlock, (pthread_rwlock_t * lock, int clock, void *time), clock, (uintptr_t)time)
RWLOCK_FUNCTION(rwlock_unlock, (pthread_rwlock_t * lock), 0, 0)

const struct replacement lock_replacements[] = {
    {"pthread_mutex_lock", mutex_lock},
    {"pthread_mutex_trylock", mutex_trylock},
    {"pthread_mutex_timedlock", mutex_timedlock},
    {"pthread_mutex_clocklock", mutex_clocklock},
    {"pthread_mutex_unlock", mutex_unlock},
    {"mtx_lock", c11_lock},
    {"mtx_trylock", c11_trylock},
    {"mtx_timedlock", c11_timedlock},
    {"mtx_unlock", c11_unlock},
    {"pthread_rwlock_wrlock", rwlock_wrlock},
    {"pthread_rwlock_trywrlock", rwlock_trywrlock},
    {"pthread_rwlock_timedwrlock", rwlock_timedwrlock},
    {"pthread_rwlock_clockwrlock", rwlock_clockwrlock},
    {"pthread_rwlock_unlock", rwlock_unlock},
    {NULL, NULL},
};
