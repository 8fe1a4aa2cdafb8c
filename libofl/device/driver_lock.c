// Any number of kernels, or any number of changes. Changes go first, since there are few.

#include "libofl/device/driver_lock.h"
#include "libofl/base/futex.h"

// A kernel may itself be waiting for the change, in a host call.
#define LONGEST_WAIT (2 * SECOND)

static pthread_mutex_t gate_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t gate_moved = PTHREAD_COND_INITIALIZER;
static uint32_t kernels;
static uint32_t changes;

static void leave(const struct device *device, uint32_t *count) {
    if (!device->is_nvidia)
        return;
    pthread_mutex_lock(&gate_lock);
    if (--*count == 0)
        pthread_cond_broadcast(&gate_moved);
    pthread_mutex_unlock(&gate_lock);
}

void driver_begin_kernel(const struct device *device, bool is_change) {
    if (!device->is_nvidia)
        return;
    pthread_mutex_lock(&gate_lock);
    while (changes && !is_change)
        pthread_cond_wait(&gate_moved, &gate_lock);
    kernels++;
    pthread_mutex_unlock(&gate_lock);
}

void driver_end_kernel(const struct device *device) {
    leave(device, &kernels);
}

void driver_begin_blocking_call(const struct device *device) {
    if (!device->is_nvidia)
        return;
    int64_t deadline = clock_now() + LONGEST_WAIT;
    pthread_mutex_lock(&gate_lock);
    changes++;
    while (kernels && wait_until(&gate_moved, &gate_lock, deadline))
        continue;
    pthread_mutex_unlock(&gate_lock);
}

void driver_end_blocking_call(const struct device *device) {
    leave(device, &changes);
}
