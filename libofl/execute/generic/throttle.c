// Halves the lanes whenever the cache fills, and is slower each time to double them, so some always get on.
#include "libofl/execute/generic/throttle.h"

#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"

enum { FIRST_PATIENCE = 16 };

bool throttle_make_room(struct throttle *throttle, struct execution *execution) {
    if (!view_make_room(execution->view, execution->launch->preloaded_ranges))
        return false;
    uint32_t all = execution->launch->groups * execution->plan.group_size;
    throttle->lanes = larger((throttle->lanes ? smaller(throttle->lanes, all) : all) / 2, 1);
    throttle->roomy_bursts = 0;
    throttle->patience = larger(throttle->patience, FIRST_PATIENCE);
    return true;
}

void throttle_next_burst(struct throttle *throttle, const struct ofl_burst *last, struct ofl_burst *next) {
    next->end_of_runners = UINT32_MAX;
    next->first_ready = UINT32_MAX;
    if (!throttle->lanes)
        return;
    // Lanes that missed nothing may be waiting for one that is held back.
    bool has_lasted = ++throttle->roomy_bursts >= throttle->patience;
    if (has_lasted || !last->misses) {
        throttle->lanes = smaller(2 * (uint64_t)throttle->lanes, INT32_MAX);
        throttle->roomy_bursts = 0;
        throttle->patience += has_lasted ? FIRST_PATIENCE : 0;
    }
    next->end_of_runners = (last->first_ready == UINT32_MAX ? 0 : last->first_ready) + throttle->lanes;
}
