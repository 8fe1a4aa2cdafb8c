// What a closure's own code shows about where it may run, before any kernel is built. Both take time that
// grows with the closure, so their answers should be kept.
#pragma once

#include "libofl/link/closure.h"

struct closure_survey {
    bool has_inner_loop; // it makes a launch of its own
    bool has_fast_math;  // the block's own file was compiled with -ffast-math
    char
        inexact_call[16]; // a function of <math.h> that it calls, whose bits differ between devices; or empty
};

// If memory runs out, each gives the answer that allows least.
struct closure_survey survey_closure(const struct closure *closure);
// Whether it has atomic updates or stores beyond those that guard static variables.
bool survey_atomics(const struct closure *closure);
