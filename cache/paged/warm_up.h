// Makes ahead of time what a kernel's first run through a device's pager would have to.
#pragma once

#include "cache/request.h"

// On a thread that has called background_enter.
bool pager_warm_up(struct device *device, const struct kernel *kernel, const struct run_settings *settings,
                   struct failure *failure);
