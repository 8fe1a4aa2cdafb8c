// Keeps a contended lock from costing a burst for each time that it changes hands. A release has to wait for
// the next burst only because other work-groups are running. So when most lanes are waiting for a few, the
// groups take turns to have a burst to themselves, in which nobody waits to release.
#pragma once

#include "libofl/abi/layout.h"

// Zero at the start of a slice.
struct solo {
    uint32_t contended_bursts;
};

// May narrow the next burst to one group, from the report of the last.
void solo_next_burst(struct solo *solo, uint32_t group_size, const struct ofl_burst *last,
                     struct ofl_burst *next);
