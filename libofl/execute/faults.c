// Puts the faults of the device's runtime into words.
#include "libofl/base/sizes.h"
#include "libofl/execute/executor.h"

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

static void describe_fault(struct failure *failure, uint32_t fault, uintmax_t address) {
    switch (fault) {
    case OFL_FAULT_READ:
        fail(failure, OFL_ERROR_ADDRESS, "read of the unmapped address 0x%jx", address);
        break;
    case OFL_FAULT_WRITE:
        fail(failure, OFL_ERROR_ADDRESS, "write to the unmapped address 0x%jx", address);
        break;
    case OFL_FAULT_READ_ONLY:
        fail(failure, OFL_ERROR_ADDRESS, "write to the read-only address 0x%jx", address);
        break;
    case OFL_FAULT_MISALIGNED_ATOMIC:
        fail(failure, OFL_ERROR_ADDRESS, "atomic operation on the misaligned address 0x%jx", address);
        break;
    case OFL_FAULT_CACHE_FULL:
        fail(failure, OFL_ERROR_MEMORY,
             "the cache is full at address 0x%jx: the iterations that run at once touch more memory "
             "than it can hold; raise OFL_CACHE_SIZE",
             address);
        break;
    case OFL_FAULT_STALE:
        fail(failure, OFL_ERROR_RACE,
             "race: read of stale data at 0x%jx, which the host changed without ofl_update_device", address);
        break;
    case OFL_FAULT_NO_HOST:
        fail(failure, OFL_ERROR_DEVICE, "the device gave up waiting for the host");
        break;
    default:
        failure->code = code_of_kernel_fault(fault);
    }
}

bool check_fault(struct failure *failure, const struct ofl_mailbox *mailbox) {
    if (!mailbox->fault || failure->code)
        return !failure->code;
    failure->fault = smaller(mailbox->fault, KERNEL_FAULT_RUNTIME);
    failure->site = mailbox->site;
    failure->detail = mailbox->detail;
    failure->iteration = mailbox->iteration;
    describe_fault(failure, mailbox->fault, mailbox->detail);
    return false;
}
