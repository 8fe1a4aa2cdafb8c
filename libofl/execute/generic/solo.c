// The first turn goes to a group that holds the lock. If a group's lanes wait in vain, all run again to find
// which that now is. So they do if it does not finish, since it may be waiting for them in some other way.
#include "libofl/execute/generic/solo.h"

#include <stdbool.h>

// With more locks changing hands at once, or for a shorter while, all the groups together get more done.
enum { FEW_RELEASERS = 4, LASTING_CONTENTION = 8 };
// A group may need a few bursts for its misses and calls.
enum { MOST_REPEATS = 3 };

// UINT32_MAX if all groups should run.
static uint32_t lane_with_turn(struct solo *solo, const struct ofl_burst *last) {
    bool has_waited = last->outcome & OFL_BURST_HAS_POLLED_IN_VAIN;
    bool is_repeat =
        last->is_solo && last->first_ready >= last->first_runner && last->first_ready < last->end_of_runners;
    solo->repeats = is_repeat ? solo->repeats + 1 : 0;
    if (last->is_solo)
        return has_waited || solo->repeats > MOST_REPEATS ? UINT32_MAX : last->first_ready;
    if (last->releasers > FEW_RELEASERS)
        solo->contended_bursts = 0;
    bool is_contended = has_waited && last->releasers > 0 && last->releasers <= FEW_RELEASERS;
    return is_contended && ++solo->contended_bursts >= LASTING_CONTENTION ? last->last_releaser : UINT32_MAX;
}

void solo_next_burst(struct solo *solo, uint32_t group_size, const struct ofl_burst *last,
                     struct ofl_burst *next) {
    uint32_t lane = lane_with_turn(solo, last);
    if (lane == UINT32_MAX)
        return;
    next->is_solo = true;
    next->first_runner = lane - lane % group_size;
    next->end_of_runners = next->first_runner + group_size;
}
