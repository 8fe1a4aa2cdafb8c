// The addresses of KERNEL_LIBM_FUNCTIONS, as `ofl_libm` numbers them.
#pragma once

extern const void *const libm_functions[];
