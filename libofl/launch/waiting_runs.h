// A device runs only so many kernels at once. If all of those wait for a launch that has not started, that
// one has to run elsewhere.
#pragma once

#include "libofl/launch/launch.h"

// Returns how many of the device's seats the run may hold while it waits. Declines the run if there has long
// been no seat for it.
uint32_t take_device_seats(const struct launch *launch, struct run *run);
void return_device_seats(const struct run *run, uint32_t seats);
