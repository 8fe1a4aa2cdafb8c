// The pthread locks that remember their owner: recursive and error-checking mutexes, and read-write locks.
//
// glibc names the owner by its thread, but one iteration's host calls may each be served by another thread,
// and one thread serves many iterations. So between calls the lock names the lane instead, and the serving
// thread stands in for the lane only while it is inside glibc.
#include "libofl/device_library/tables.h"
#include "libofl/execute/run.h"

#include <errno.h>
#include <limits.h>
#include <ofl/portable.h>
#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

// The low bits of a mutex's kind. They are 0 for the plain one, which needs no owner.
enum { MUTEX_TYPE_MASK = 3 };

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

#define MUTEX_FUNCTION(name, parameters, second, third)                                                \
    ON_HOST(name);                                                                                     \
    static int name parameters {                                                                       \
        if ((mutex->__data.__kind & MUTEX_TYPE_MASK) == 0)                                             \
            return host_##name(mutex, second, third);                                                  \
        return use_lock_as_lane(host_##name, mutex, second, third, &mutex->__data.__owner, lane_id()); \
    }

#define RWLOCK_FUNCTION(name, parameters, second, third)                                                  \
    ON_HOST(name);                                                                                        \
    static int name parameters {                                                                          \
        return use_lock_as_lane(host_##name, lock, second, third, &lock->__data.__cur_writer, lane_id()); \
    }

MUTEX_FUNCTION(mutex_lock, (pthread_mutex_t * mutex), 0, 0)
MUTEX_FUNCTION(mutex_trylock, (pthread_mutex_t * mutex), 0, 0)
MUTEX_FUNCTION(mutex_timedlock, (pthread_mutex_t * mutex, void *time), (uintptr_t)time, 0)
MUTEX_FUNCTION(mutex_clocklock, (pthread_mutex_t * mutex, int clock, void *time), clock, (uintptr_t)time)
MUTEX_FUNCTION(mutex_unlock, (pthread_mutex_t * mutex), 0, 0)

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
    {"pthread_rwlock_wrlock", rwlock_wrlock},
    {"pthread_rwlock_trywrlock", rwlock_trywrlock},
    {"pthread_rwlock_timedwrlock", rwlock_timedwrlock},
    {"pthread_rwlock_clockwrlock", rwlock_clockwrlock},
    {"pthread_rwlock_unlock", rwlock_unlock},
    {NULL, NULL},
};
