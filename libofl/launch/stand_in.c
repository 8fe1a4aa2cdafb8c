// The function is linked as a loop's body would be. If it has no device code, its variables are unknown.
#include "libofl/launch/stand_in.h"

#include "libofl/link/blocks.h"

#include <stdlib.h>

static bool bind_variables(struct launch *launch, struct failure *failure) {
    size_t bytes = launch->closure->relocations.count * sizeof *launch->own_relocations;
    launch->own_relocations = calloc(1, bytes);
    launch->is_tied_to_thread = launch->closure->needs.host_reason;
    return launch->own_relocations && bind_thread_locals(launch, failure);
}

struct launch *stand_in_open(const void *function) {
    struct launch *launch = calloc(1, sizeof *launch);
    if (!launch)
        return NULL;
    atomic_init(&launch->references, 1);
    enter_launch(launch);
    struct failure ignored;
    failure_clear(&ignored);
    launch->closure = block_closure(&(struct closure_request){.entry = function, .is_loop = true}, &ignored);
    bool is_bound =
        !launch->closure || !launch->closure->thread_locals.count || bind_variables(launch, &ignored);
    leave_launch(launch);
    if (is_bound)
        return launch;
    launch_release(launch);
    return NULL;
}

void stand_in_close(struct launch *launch) {
    if (!launch)
        return;
    store_thread_locals(launch);
    launch_release(launch);
}
