// Failures of OpenCL.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/device/device.h"

#include <ofl.h>

// `doing` completes "OpenCL failed to ...". Returns whether all is well.
bool check_status(struct failure *failure, cl_int status, const char *doing);
// The same for a call that makes a buffer, where some drivers have another word for a full device.
bool check_allocation(struct failure *failure, cl_int status, const char *doing);
