// Any number of kernels, or any number of blocking calls. The calls go first, since there are few.

#include "libofl/device/driver_lock.h"
#include "libofl/base/futex.h"
#include "libofl/device/backend.h"

// A kernel may itself be waiting for the blocking call, in a host call.
#define LONGEST_WAIT (2 * SECOND)

static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t count_fell = PTHREAD_COND_INITIALIZER;
static uint32_t kernels;
static uint32_t blocking_calls;

static void leave(const struct device *device, uint32_t *count) {
    if (!device_can(device, CALLS_AWAIT_KERNELS))
        return;
    pthread_mutex_lock(&counts_lock);
    if (--*count == 0)
        pthread_cond_broadcast(&count_fell);
    pthread_mutex_unlock(&counts_lock);
}

void driver_begin_kernel(const struct device *device, bool is_blocking_call) {
    if (!device_can(device, CALLS_AWAIT_KERNELS))
        return;
    pthread_mutex_lock(&counts_lock);
    while (blocking_calls && !is_blocking_call)
        pthread_cond_wait(&count_fell, &counts_lock);
    kernels++;
    pthread_mutex_unlock(&counts_lock);
}

void driver_end_kernel(const struct device *device) {
    leave(device, &kernels);
}

void driver_begin_blocking_call(const struct device *device) {
    if (!device_can(device, CALLS_AWAIT_KERNELS))
        return;
    int64_t deadline = clock_now() + LONGEST_WAIT;
    pthread_mutex_lock(&counts_lock);
    blocking_calls++;
    while (kernels && wait_until(&count_fell, &counts_lock, deadline))
        continue;
    pthread_mutex_unlock(&counts_lock);
}

void driver_end_blocking_call(const struct device *device) {
    leave(device, &blocking_calls);
}
