// The first turn goes to a group that holds the lock. Each later group then has one, whether or not that
// finishes it, since it may be waiting for the others in some other way. If a group's lanes wait in vain, all
// run again to find who now holds the lock.
#include "libofl/execute/generic/solo.h"

#include "libofl/base/sizes.h"

#include <stdbool.h>

// With more locks changing hands at once, or for a shorter while, all the groups together get more done.
enum { FEW_RELEASERS = 4, LASTING_CONTENTION = 8 };
// Lanes that leave a lock one by one go on apart, so they had better wait for a burst of all.
enum { SOLO_FUEL = 1 << 14 };

// UINT32_MAX if all groups should run.
static uint32_t lane_with_turn(struct solo *solo, const struct ofl_burst *last) {
    bool has_waited = last->outcome & OFL_BURST_HAS_POLLED_IN_VAIN;
    if (last->is_solo)
        return has_waited ? UINT32_MAX : last->first_ready;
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
    next->fuel = smaller(next->fuel, SOLO_FUEL);
    next->first_runner = lane - lane % group_size;
    next->end_of_runners = next->first_runner + group_size;
}
