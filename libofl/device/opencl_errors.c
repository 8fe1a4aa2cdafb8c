// Puts the failures of OpenCL into words.

#include "libofl/device/opencl_errors.h"
#include "libofl/device/driver_isolation.h"

bool check_status(struct failure *failure, cl_int status, const char *doing) {
    if (status == CL_SUCCESS)
        return true;
    int code = opencl_error_code(status, OFL_ERROR_DEVICE);
    const char *full =
        status == CL_OUT_OF_HOST_MEMORY ? "the host is out of memory: " : "the device is out of memory: ";
    return fail(failure, code, "%sOpenCL failed to %s: %s", code == OFL_ERROR_MEMORY ? full : "", doing,
                opencl_error_name(status));
}

bool check_allocation(struct failure *failure, cl_int status, const char *doing) {
    if (status != CL_OUT_OF_RESOURCES)
        return check_status(failure, status, doing);
    return fail(failure, OFL_ERROR_MEMORY, "the device is out of memory: OpenCL failed to %s: %s", doing,
                opencl_error_name(status));
}
