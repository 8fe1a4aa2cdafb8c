// How much a lane may do in one burst, in about the units of one instruction. It is measured out so that a
// burst takes some tens of milliseconds: long enough that starting it costs little, and far from any
// watchdog.
#pragma once

#include "libofl/execute/generic/bursts.h"

uint32_t fuel_for_first_burst(const struct execution *execution);
// `nanoseconds` is how long the burst that `execution->launch` describes has taken.
uint32_t fuel_for_next_burst(const struct execution *execution, int64_t nanoseconds);
