// Decides which rank runs what.
#pragma once

#include "dataflow/mapper/map.h"

extern struct map placement;

// The model's graph must be built. Every rank comes to the same map, and stops the processes of the others.
// `path` names rank 0's map or profile, and may be null.
void place_model(const char *path);
// The rank that has the object's true state.
unsigned rank_of_object(const struct ofl_sc_object *object);
