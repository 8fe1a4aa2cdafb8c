// Chooses a kernel's layout and registers by trial, on a device with work-groups. Neither changes a result.
#pragma once

#include "libofl/build/builds.h"

#include <stdio.h>

// How to make one run.
struct tuned_run {
    struct build *build; // the one that was asked for, or the same kernel with other registers
    enum run_layout layout;

    // The rest belongs to tuning.c.
    struct tuning *tuning;   // null if the run need not be timed
    struct contest *contest; // in which it is a turn, or null
    uint32_t entrant;
};

struct tuned_run tuning_choose(struct build *build, uint64_t iterations);
void tuning_record(const struct tuned_run *tuned, const struct run *run);
// At exit: puts the layouts that have won into the program cache.
void tuning_store_all(void);

// For the profile: a line for each trial that has ended.
void tuning_describe(FILE *file, const struct build *build);
