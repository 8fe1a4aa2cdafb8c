// Makes one OpenCL program: from the program cache if it is there, else through the compiler and the driver.
#pragma once

#include "libofl/build/builds.h"

// Fills the build's program and host calls from its recipe. On a failure those are left empty.
bool build_kernel(struct build *build, bool is_background, struct failure *failure);
