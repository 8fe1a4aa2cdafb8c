// Chooses the compiler's options for a launch on a device.
#pragma once

#include "libofl/build/builds.h"

// Returns false, with FAILURE_DECLINED, if the device has no room for the cache.
bool write_recipe(struct recipe *recipe, const struct build_request *request, struct failure *failure);
