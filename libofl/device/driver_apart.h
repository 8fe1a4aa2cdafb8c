// Keeps a driver's memory out of the program's heap, so that pages of the heap can be left on the device. If
// the driver touched one, it could be holding a lock that the transfer of that page needs.
#pragma once

#include "libofl/device/devices.h"

// As devices_find. From then on, a driver with SELF_CONTAINED_DRIVER allocates from the driver's heap.
void devices_find_apart(struct device_list *list);
// Whether that has been done for this device's. Only between driver_enter and driver_leave may it then use
// the program's heap.
bool driver_is_apart(const struct device *device);
// An address in the library that implements the device.
const void *driver_code(const struct device *device);
// A block from the arena that has what the drivers allocated as they were loaded, or null.
const void *block_in_arena_of_driver(void);
