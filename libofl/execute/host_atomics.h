// The accesses that lanes leave to the host while its threads may be using the same words.
#pragma once

#include "libofl/execute/call_batches.h"

// Empty when zeroed. The owner frees `requests`.
struct host_atomics {
    struct ofl_request **requests;
    size_t count;
    size_t capacity;
};

void host_atomics_add(struct host_atomics *atomics, struct execution *execution, struct ofl_request *request);
// Returns whether there were any. `lone_lane` is null unless the run is a block whose locals host threads may
// reach.
bool host_atomics_serve(struct host_atomics *atomics, struct execution *execution, struct call *lone_lane);
