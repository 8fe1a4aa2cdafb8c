// Short cuts for the system's malloc, free, new and delete under a software cache.
//
// An allocation reads nothing that the device wrote, and changes nothing that it may read but the new block.
// So it needs no release, and only that block is acquired: were it not, a store that happened to equal the
// stale twin would be lost. A block may be freed only once the device's writes to it have arrived, or they
// would land in the allocator's records. So the call is answered at once, and made after the next release.
#pragma once

#include "libofl/execute/call_batches.h"

enum { MOST_PUT_OFF = 4096 };

// Empty when zeroed.
struct allocator {
    struct put_off *put_off;
    uint32_t put_off_count;
    uint64_t put_off_bytes;
};

// Before a run. Gives its lanes a heap, if the kernel and the process's allocator suit one.
void allocator_start(struct execution *execution);
// Returns false if the call is none of these. Otherwise the result is in the request, and
// view_finish_renewals must come before the answer.
bool allocator_serve(struct allocator *allocator, struct execution *execution, struct ofl_request *request);
// Both make the calls that were put off, and must follow a release.
void allocator_flush(struct allocator *allocator, struct execution *execution);
void allocator_finish(struct allocator *allocator, struct execution *execution);
