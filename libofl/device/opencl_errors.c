// Puts the failures of OpenCL into words.

#include "libofl/device/opencl_errors.h"

#include <stdio.h>

#define NAME(status) \
    case status:     \
        return #status

const char *opencl_error_name(cl_int status) {
    static _Thread_local char unknown[24];
    switch (status) {
        NAME(CL_DEVICE_NOT_FOUND);
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_MAP_FAILURE);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_BINARY);
        NAME(CL_INVALID_BUILD_OPTIONS);
        NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_BUFFER_SIZE);
    default:
        snprintf(unknown, sizeof unknown, "status %d", status);
        return unknown;
    }
}

int opencl_error_code(cl_int status, int otherwise) {
    bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    return is_full ? OFL_ERROR_MEMORY : otherwise;
}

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
