// Chooses how a loop uses its processors, from the times of its earlier launches.
#pragma once

#include "libofl/device/processors.h"

// A way to run a loop: on one processor alone, or shared among all.
struct sharing_plan {
    double cost; // nanoseconds an iteration
    uint32_t trials;
    double last_tried; // on the history's clock
};

// What earlier launches of a loop have shown. Guarded by LOCK_BLOCKS.
struct sharing_history {
    uint64_t iteration_count;      // of the launch that began it
    double clock;                  // nanoseconds spent in the loop
    double rates[MOST_PROCESSORS]; // iterations a nanosecond, while sharing; 0 if unknown
    uint32_t costly_slices;        // a bit for each processor that goes through a cache
    struct sharing_plan alone[MOST_PROCESSORS];
    struct sharing_plan together;
    struct sharing_plan finely;    // together too, in short slices
    bool has_ended_unevenly;       // in long slices, one processor has kept the others waiting
    struct sharing_plan *on_trial; // until the clock reaches trial_end
    double trial_end;
};

struct sharing_outcome {
    uint64_t iteration_count;
    double nanoseconds;
    double wait; // of the first processor to end, for the last
};

// Returns one of the history's own plans, for a launch on `count` processors.
struct sharing_plan *sharing_choose_plan(struct sharing_history *history, uint32_t count,
                                         uint64_t iteration_count);
void sharing_record(struct sharing_history *history, struct sharing_plan *plan,
                    struct sharing_outcome outcome);
