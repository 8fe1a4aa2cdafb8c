// Keeps kernels that wait for the host apart from driver calls that may wait for kernels.
//
// A driver with CALLS_AWAIT_KERNELS may wait for the GPU to be idle before it loads code or frees memory. If
// it holds its own lock meanwhile, the transfer that a running kernel needs cannot be made. On other devices
// these do nothing.
#pragma once

#include "libofl/device/device.h"

// These go around a driver call that loads code or frees memory, and so may wait for the kernels that are
// running.
void driver_begin_blocking_call(const struct device *device);
void driver_end_blocking_call(const struct device *device);
// These go around a slice. A kernel's first start is itself such a call, and does not wait for the others.
void driver_begin_kernel(const struct device *device, bool is_blocking_call);
void driver_end_kernel(const struct device *device);
