// Decides where a launch runs when there is a choice: with no device named, or with a list of them.
#pragma once

#include "libofl/launch/history.h"

struct closure;
struct launch;
struct launch_shape;

// A decision, and what it has to be judged by.
struct placing {
    struct plan plan;
    struct situation situation;
    struct history *history; // null if the launch is not timed
};

// With no device named: whether the launch must have the first device all the same, and wait for its kernel.
bool placement_needs_device(struct launch *launch);
// Says that the program has waited for all of its kernels.
void placement_note_prepared(void);
// With no device named: whether any launch of the closure could go to this one of the processors.
bool placement_may_use(const struct closure *closure, const struct launch_shape *shape,
                       const struct processors *processors, uint32_t device);

// `first` is the processor to use if there turns out to be no choice.
void placement_choose(struct launch *launch, struct processors *processors, uint32_t first,
                      struct placing *placing);
void placement_record(struct launch *launch, const struct processors *processors,
                      const struct placing *placing, const struct outcome *outcome);
