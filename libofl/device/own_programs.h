// Builds the few kernels that are libofl's own, and belong to no block.
#pragma once

#include "libofl/device/device.h"

// Null on a failure. These must be called between driver_enter and driver_leave.
cl_program build_own_program(const struct device *device, const char *source, struct failure *failure);
// The same through the program cache, which spares a launch the start of a compiler.
cl_program load_own_program(const struct device *device, const char *source, struct failure *failure);
