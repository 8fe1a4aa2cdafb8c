// Decides where a launch runs when there is a choice: with no device named, or with a list of them.
#pragma once

#include "libofl/base/counters.h"
#include "libofl/launch/history.h"

struct closure;
struct launch;
struct launch_shape;

// A decision on the iterations from `begin` up to `end`, and what it has to be judged by.
struct placing {
    uint64_t begin;
    uint64_t end;
    enum { PART_REST, PART_PROBE, PART_STAGE } part; // of the launch
    struct plan plan;
    struct situation situation;
    struct history *history; // null if they are not timed
    uint64_t size;           // of the launches that the history is for
};

// With no device named: whether the launch must have the first device all the same, and wait for its kernel.
bool placement_needs_device(struct launch *launch);
// Says that the program has waited for all of its kernels.
void placement_note_prepared(void);
// With no device named: whether any launch of the closure could go to this one of the processors.
bool placement_may_use(const struct closure *closure, const struct launch_shape *shape,
                       const struct processors *processors, uint32_t device);
// A loop that has atomic updates in its text is shared only while its runs are seen to make none.
bool placement_watches_words(const struct launch *launch, uint64_t iterations);
void placement_note_words(const struct launch *launch, enum word_use use);

// Decides on the iterations from `placing->end` on, which is 0 at first: usually all of them. `first` is the
// processor to use if there turns out to be no choice.
void placement_choose(struct launch *launch, struct processors *processors, uint32_t first,
                      struct placing *placing);
void placement_record(struct launch *launch, const struct processors *processors, struct placing *placing,
                      struct outcome *outcome);
