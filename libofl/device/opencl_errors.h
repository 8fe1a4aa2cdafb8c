// Failures of OpenCL.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/device/device.h"

#include <ofl.h>

// "CL_OUT_OF_RESOURCES", or the number of a driver's own status until the thread's next call.
const char *opencl_error_name(cl_int status);
// The code of <ofl.h> for a status: OFL_ERROR_MEMORY if something is full, else `otherwise`.
int opencl_error_code(cl_int status, int otherwise);

// `doing` completes "OpenCL failed to ...". Returns whether all is well.
bool check_status(struct failure *failure, cl_int status, const char *doing);
// The same for a call that makes a buffer, where some drivers have another word for a full device.
bool check_allocation(struct failure *failure, cl_int status, const char *doing);
