// A function with a statement that cannot be translated names its own host code, so that libofl can run that
// instead.
#pragma once

#include "plugin/gcc/gcc.h"

// Whether GCC can be made to write the function by itself. One that needs its callers' constants compiles
// only where it is inlined.
bool can_stand_alone(cgraph_node *node);
