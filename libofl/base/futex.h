// The means to wait for another thread without a lock.
#pragma once

#include "libofl/base/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Returns false once clock_now() has reached the deadline.
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

// Sleeps while *word is `seen`, for that long at most. It may return early.
void sleep_on_word(const void *word, uint32_t seen, int64_t nanoseconds);
void wake_on_word(const void *word);
// Watches *word for that long at most, and returns whether it changed from `seen`.
bool spin_on_word(const void *word, uint32_t seen, int64_t nanoseconds);
// The same for a longer wait. It yields between looks, in case another thread needs the core.
bool watch_word(const void *word, uint32_t seen, int64_t nanoseconds);

// Wakes threads that sleep for lack of work. A sleeper reads `signals` before it looks for work.
struct event_count {
    atomic_uint signals;
    atomic_uint sleepers;
};

void event_signal(struct event_count *event);
void event_wait(struct event_count *event, uint32_t signals, int64_t nanoseconds);
