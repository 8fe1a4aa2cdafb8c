// Mutexes that have an owner, as the lanes of a device take them.
#pragma once

#include <pthread.h>

enum mutex_operation { MUTEX_LOCK, MUTEX_TRY, MUTEX_UNLOCK };

// For a host call. Gives what the pthread function would. `deadline` may be null.
int use_mutex_as_lane(pthread_mutex_t *mutex, enum mutex_operation operation, clockid_t clock,
                      const struct timespec *deadline);

struct launch;

// Forgets the claims of lanes that ended with a mutex held. Its owner stays the launch's home thread.
void free_mutex_claims(struct launch *launch);
