// Data that stays on the device between launches.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether any range is resident, or is still being written back.
bool residency_is_in_use(void);
bool residency_overlaps(const void *start, size_t bytes);
// libofl's own accesses on behalf of a launch count as the device's, so the program reports none of them.
void residency_before_read(const void *start, size_t bytes);
void residency_after_write(const void *start, size_t bytes);
// For before and after a loop that other processors share in host memory.
void residency_step_aside(void);

// For libofl's own ranges. The first is ofl_resident_begin with no message. A parked range stays on the
// device, but nothing may touch it, and so it does not count as being in use. Only one that is not parked can
// end.
bool residency_try_to_begin(const void *start, size_t bytes);
void residency_park(const void *start);
bool residency_unpark(const void *start, size_t bytes);
