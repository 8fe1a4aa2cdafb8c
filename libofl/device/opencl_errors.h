// Failures of OpenCL.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/device/device.h"

#include <ofl.h>

// `doing` completes "OpenCL failed to ...". Returns whether all is well.
bool check_status(struct failure *failure, cl_int status, const char *doing);
