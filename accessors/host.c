// What accessors and transfers call in host code. In device code plugin/compiler/passes/lower/transfers.c
// replaces the calls.
#include "accessors/misuse.h"
#include "libofl/abi/public.h"
#include "libofl/base/errors.h"
#include "plugin/compiler/passes/lower/transfers.h"

#include <stdlib.h>

bool check_tag(int tag) {
    if (tag >= 0 && tag < OFL_DMA_TAGS)
        return true;
    struct failure failure;
    failure_clear(&failure);
    fail(&failure, OFL_ERROR_TRAP, "a DMA tag must be from 0 to 31, not %d", tag);
    report_fatal(&failure);
    return false;
}

// The accessor cannot be made, so there is nowhere to return to even if there is a handler.
EXPORT void __offload_accessor_overflow(void) {
    struct failure failure;
    failure_clear(&failure);
    fail(&failure, OFL_ERROR_TRAP, "an accessor was given more items than it has room for");
    report_fatal(&failure);
    abort();
}

EXPORT int __offload_prefetch(const void *outer __attribute__((unused)),
                              size_t bytes __attribute__((unused))) {
    return 1;
}

struct transfer_queue *__offload_transfer_queue(void) {
    return NULL;
}
