// What Intel's driver for CPUs needs of the runtime. It has no back end of its own.
#include "libofl/execute/backends.h"

#include <stdlib.h>

static void set_variables(void) {
    // Intel's vectoriser changes the last bits of results, and loops are widened before it sees them.
    setenv("CL_CONFIG_USE_VECTORIZER", "False", false);
}

const struct driver_quirks intel_quirks = {
    .set_variables = set_variables,
    .libraries = (const char *const[]){"libintelocl", "libocl_", "libOclCpuBackEnd", NULL},
};
