// The locks around libofl's shared tables. All are taken across a fork, so that the child finds the tables
// whole. None may be held while calling OpenCL, the dynamic linker or the user's code.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// A thread that holds one may take only later ones.
enum lock {
    LOCK_SETTINGS,
    LOCK_REGISTRY,
    LOCK_BLOCKS,
    LOCK_BUILDS,
    LOCK_HANDLES,
    LOCK_POOL,
    LOCK_RESIDENCY,
    LOCK_STATISTICS,
    LOCK_TRACE,
    LOCK_DRIVER_HEAP,
    LOCK_IMPORTS,
    LOCK_COUNT
};

void lock(enum lock which);
void unlock(enum lock which);

// Waits on `condition` with the lock held. Returns false once clock_now() has reached `deadline`.
bool lock_wait(enum lock which, pthread_cond_t *condition, int64_t deadline);

// How many forks lie between the process that loaded libofl and this one.
uint32_t fork_depth(void);
