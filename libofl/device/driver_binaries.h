// Gives a driver a program that it has compiled before, without trusting the files that it keeps.
#pragma once

#include "libofl/device/device.h"

// False if it is known to have been made from a damaged file of the driver's.
bool binary_is_whole(const void *binary, size_t size);

// Returns null if the driver does not take the binary, and also declines if the driver would abort on using
// it.
cl_program load_driver_binary(const struct device *device, const void *binary, size_t size,
                              const char *options, struct failure *failure);
