// Tells the layer of devices which back ends there are, before any of the program's constructors can launch.
#include "libofl/execute/backends.h"

__attribute__((constructor(101))) static void register_backends(void) {
    static const struct backend *const backends[] = {&nvidia_backend, &pocl_backend, &cpu_backend,
                                                     &generic_backend, NULL};
    backends_register(backends);
}
