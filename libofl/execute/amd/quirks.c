// What AMD's driver needs of the runtime. It has no back end of its own.
#include "libofl/execute/backends.h"

const struct driver_quirks amd_quirks = {.device_file = "/dev/kfd"};
