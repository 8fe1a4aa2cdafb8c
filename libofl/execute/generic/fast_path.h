// Whether a slice starts in its kernel's fast path, which fast_path.cl describes.
#pragma once

#include "libofl/execute/executor.h"

// The fast path, or else the run's own program.
const struct program *program_for_first_burst(const struct execution *execution);
// After that burst.
void judge_first_burst(const struct execution *execution, const struct program *program, int64_t nanoseconds);
