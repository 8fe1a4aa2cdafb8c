// Puts the failures of OpenCL and of the device's runtime into words.

#include "libofl/device/opencl_errors.h"
#include "libofl/abi/layout.h"
#include "libofl/device/driver_isolation.h"

#include <stdarg.h>
#include <stdio.h>

bool record_failure(struct run_failure *failure, int code, const char *format, ...) {
    if (failure->code)
        return false;
    failure->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    return false;
}

bool check_status(struct run_failure *failure, cl_int status, const char *doing) {
    if (status == CL_SUCCESS)
        return true;
    int code = opencl_error_code(status, OFL_ERROR_DEVICE);
    const char *full =
        status == CL_OUT_OF_HOST_MEMORY ? "the host is out of memory: " : "the device is out of memory: ";
    return record_failure(failure, code, "%sOpenCL failed to %s: %s", code == OFL_ERROR_MEMORY ? full : "",
                          doing, opencl_error_name(status));
}

static int code_of_kernel_fault(enum kernel_fault fault) {
    switch (fault) {
    case KERNEL_FAULT_STACK_OVERFLOW:
        return OFL_ERROR_STACK;
    case KERNEL_FAULT_DOMAIN_MISS:
        return OFL_ERROR_DOMAIN;
    case KERNEL_FAULT_UNSUPPORTED:
        return OFL_ERROR_UNSUPPORTED;
    case KERNEL_FAULT_DMA_RACE:
        return OFL_ERROR_RACE;
    default:
        return OFL_ERROR_TRAP;
    }
}

static void describe_fault(struct run_failure *failure, uint32_t fault, uintmax_t address) {
    switch (fault) {
    case OFL_FAULT_READ:
        record_failure(failure, OFL_ERROR_ADDRESS, "read of the unmapped address 0x%jx", address);
        break;
    case OFL_FAULT_WRITE:
        record_failure(failure, OFL_ERROR_ADDRESS, "write to the unmapped address 0x%jx", address);
        break;
    case OFL_FAULT_READ_ONLY:
        record_failure(failure, OFL_ERROR_ADDRESS, "write to the read-only address 0x%jx", address);
        break;
    case OFL_FAULT_MISALIGNED_ATOMIC:
        record_failure(failure, OFL_ERROR_ADDRESS, "atomic operation on the misaligned address 0x%jx",
                       address);
        break;
    case OFL_FAULT_CACHE_FULL:
        record_failure(
            failure, OFL_ERROR_MEMORY,
            "the cache is full at address 0x%jx: the iterations that run at once touch more memory "
            "than it can hold; raise OFL_CACHE_SIZE",
            address);
        break;
    case OFL_FAULT_STALE:
        record_failure(failure, OFL_ERROR_RACE,
                       "race: read of stale data at 0x%jx, which the host changed without ofl_update_device",
                       address);
        break;
    case OFL_FAULT_NO_HOST:
        record_failure(failure, OFL_ERROR_DEVICE, "the device gave up waiting for the host");
        break;
    default:
        failure->code = code_of_kernel_fault(fault);
    }
}

bool check_fault(struct run_failure *failure, const struct ofl_mailbox *mailbox) {
    if (!mailbox->fault || failure->code)
        return !failure->code;
    failure->fault = mailbox->fault < KERNEL_FAULT_RUNTIME ? mailbox->fault : KERNEL_FAULT_RUNTIME;
    failure->site = mailbox->site;
    failure->detail = mailbox->detail;
    failure->iteration = mailbox->iteration;
    describe_fault(failure, mailbox->fault, mailbox->detail);
    return false;
}
