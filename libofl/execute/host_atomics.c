// Has the cache perform a batch of lanes' atomic and volatile accesses on the host, and answers them.

#include "libofl/execute/host_atomics.h"
#include "cache/paged/pager.h"
#include "libofl/execute/stack_copies.h"

#include <stdlib.h>

static int compare_addresses(const void *a, const void *b) {
    uint64_t first = (*(struct ofl_request *const *)a)->address;
    uint64_t second = (*(struct ofl_request *const *)b)->address;
    return (first > second) - (first < second);
}

void host_atomics_add(struct host_atomics *atomics, struct execution *execution,
                      struct ofl_request *request) {
    if (grow_list(&atomics->requests, atomics->count, &atomics->capacity, sizeof(struct ofl_request *),
                  &execution->run->failure))
        atomics->requests[atomics->count++] = request;
    else
        answer_request(execution, request, OFL_ANSWER_HALT);
}

bool host_atomics_serve(struct host_atomics *atomics, struct execution *execution, struct call *with_stacks) {
    size_t count = atomics->count;
    if (!count)
        return false;
    atomics->count = 0;
    qsort(atomics->requests, count, sizeof(struct ofl_request *), compare_addresses);
    stacks_to_host(execution, with_stacks);
    uint32_t answer =
        view_serve_words(execution->view, atomics->requests, count) ? OFL_ANSWER_VALUE : OFL_ANSWER_DONE;
    stacks_to_device(execution, with_stacks);
    for (size_t k = 0; k < count; k++)
        answer_request(execution, atomics->requests[k],
                       execution->run->failure.code ? OFL_ANSWER_HALT : answer);
    return true;
}
