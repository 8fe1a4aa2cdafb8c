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
// Returns whether there were any. The list has those of their lanes whose locals a host thread may be using.
bool host_atomics_serve(struct host_atomics *atomics, struct execution *execution, struct call *with_stacks);
