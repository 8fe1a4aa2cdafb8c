// The scans of <ofl.h>. Integers are unsigned here, so their sums wrap.
#include <ofl/algorithms/scan_plan.h>

#define NUMBER uint32_t
#define FUNCTION __offload_scan_i32
#include "libofl/algorithms/scan_numbers.h"

#define NUMBER uint64_t
#define FUNCTION __offload_scan_i64
#include "libofl/algorithms/scan_numbers.h"

#define NUMBER float
#define FUNCTION __offload_scan_f32
#include "libofl/algorithms/scan_numbers.h"

#define NUMBER double
#define FUNCTION __offload_scan_f64
#include "libofl/algorithms/scan_numbers.h"
