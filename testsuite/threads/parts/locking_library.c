// A library with one recursive mutex, which its callers may also hold from one call to another.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int total;

void library_lock(void) {
    pthread_mutex_lock(&mutex);
}

int library_unlock(void) {
    return pthread_mutex_unlock(&mutex);
}

int library_add(int amount) {
    library_lock();
    int sum = total + amount;
    sched_yield();
    total = sum;
    library_unlock();
    return sum;
}
