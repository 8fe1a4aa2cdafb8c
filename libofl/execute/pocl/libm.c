// The C library's functions that a kernel on a native device calls in place of its driver's.
#include "libofl/execute/pocl/libm.h"

#include "plugin/compiler/compile.h"

#include <math.h>

#define IN_BOTH_PRECISIONS(name) name##f, name,

const void *const libm_functions[] = {KERNEL_LIBM_FUNCTIONS(IN_BOTH_PRECISIONS)};
