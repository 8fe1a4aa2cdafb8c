// The lanes' thread-local variables that last from one launch to the next. They belong to the launching
// thread, and are destroyed when it ends.
#pragma once

#include "libofl/launch/launch.h"

// This thread's, with a reference for the caller; or null if memory ran out.
struct lane_storage *lane_storage_of_thread(void);
// It may be null.
void lane_storage_release(struct lane_storage *storage);
// Notes that the calling thread's own variables serve as a lane's.
void lane_storage_use_thread(struct lane_storage *storage);

// Finds variables for the run's lanes that no other run is using, and gives it relocations that lead to them.
// Fails the run if it returns null.
struct lane_set *lane_set_take(const struct launch *launch, struct run *run);
void lane_set_return(struct lane_set *set);
