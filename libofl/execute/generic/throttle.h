// Lets a slice touch more memory than the cache holds. Between two bursts no lane is running, so a full cache
// can be emptied. But a lane needs several lines at once to get past its resume point, so each time fewer
// lanes are let go on, and more again while the cache lasts.
#pragma once

#include "libofl/execute/executor.h"

// Zero until the cache is first full.
struct throttle {
    uint32_t lanes;        // that may go on, from the lowest that is ready
    uint32_t roomy_bursts; // since `lanes` last changed
    uint32_t patience;     // how many of those it takes to double it
};

// For a miss that found the cache full. Returns false if nothing can be done about that.
bool throttle_make_room(struct throttle *throttle, struct execution *execution);
// Chooses the lanes of the next burst, from the report of the last.
void throttle_next_burst(struct throttle *throttle, const struct ofl_burst *last, struct ofl_burst *next);
