// Keeps kernels that wait for the host apart from driver calls that may wait for kernels.
//
// NVIDIA's driver may wait for the GPU to be idle before it loads code or frees memory. If it holds its own
// lock meanwhile, the transfer that a running kernel needs cannot be made. On other devices these do nothing.
#pragma once

#include "libofl/execute/run.h"

// These go around a slice, as executor_begin_change and executor_end_change go around the driver calls. A
// kernel's first start is itself a change, and does not wait for the others.
void gate_begin_kernel(const struct device *device, bool is_change);
void gate_end_kernel(const struct device *device);
