// Units of time.
#pragma once

#include <ofl/systemc/scheduler.h>

// By sc_time_unit.
extern const double femtoseconds_of_unit[];

// `count` times ten to the `exponent`, in the largest unit that needs no fraction: "1500 ns".
void format_femtoseconds(uint64_t count, int exponent, char text[OFL_SC_TIME_TEXT_BYTES]);
bool is_power_of_ten(double value);
