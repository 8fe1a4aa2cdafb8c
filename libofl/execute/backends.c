// Tells the layer of devices which back ends and quirks there are, before any of the program's constructors
// can launch.
#include "libofl/execute/backends.h"

__attribute__((constructor(101))) static void register_backends(void) {
    static const struct backend *const backends[] = {&nvidia_backend, &pocl_backend, &cpu_backend,
                                                     &generic_backend, NULL};
    static const struct driver_quirks *const quirks[] = {&nvidia_quirks, &pocl_quirks, &intel_quirks,
                                                         &amd_quirks, NULL};
    backends_register(backends);
    driver_quirks_register(quirks);
}
