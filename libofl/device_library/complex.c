// <complex.h>, and the helpers that GCC calls for `*` and `/` on complex numbers, which round as those of GCC
// 12's libgcc do.
#include "libofl/device_library/soft_double.h"
#include "libofl/device_library/tables.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

// clang-format off
#define FOR_EACH_EXACT_FUNCTION_OF_Z(X) X(conj, conjugate) X(cproj, projection)
#define FOR_EACH_FUNCTION_OF_Z(X)                                                        \
    X(cexp, exponential) X(clog, logarithm) X(clog10, decimal_logarithm) X(csqrt, root)  \
    X(csin, sine) X(ccos, cosine) X(ctan, tangent)                                       \
    X(csinh, hyperbolic_sine) X(ccosh, hyperbolic_cosine) X(ctanh, hyperbolic_tangent)   \
    X(casin, arc_sine) X(cacos, arc_cosine) X(catan, arc_tangent)                        \
    X(casinh, area_sine) X(cacosh, area_cosine) X(catanh, area_tangent)
// clang-format on

#define DEFINE_FOR_COMPLEX(symbol, function)                        \
    static _Complex REAL NAMED(function##_of)(_Complex REAL z) {    \
        PARTS w = NAMED(function)((PARTS){__real__ z, __imag__ z}); \
        return __builtin_complex(w.real, w.imaginary);              \
    }

// The compiler replaces its calls, so GCC must not look inside.
__attribute__((noipa)) bool __offload_has_double(void) {
    return true;
}

#define REAL float
#define NAMED(name) name##f
#define LIMIT(name) FLT_##name
#define DIVIDES_IN_DOUBLE
#define HAS_FUNCTIONS
#include "libofl/device_library/complex_template.h"

#define REAL double
#define NAMED(name) name
#define LIMIT(name) DBL_##name
#define HAS_FUNCTIONS
#include "libofl/device_library/complex_template.h"

#define REAL long double
#define NAMED(name) name##l
#define LIMIT(name) LDBL_##name
#include "libofl/device_library/complex_template.h"

#define LIST_TWO(symbol, function) {#symbol "f", function##f}, {#symbol, function},
#define LIST_THREE(symbol, function) LIST_TWO(symbol, function){#symbol "l", function##l},
#define LIST_TWO_OF_Z(symbol, function) LIST_TWO(symbol, function##_of)
#define LIST_THREE_OF_Z(symbol, function) LIST_THREE(symbol, function##_of)

// clang-format off
const struct replacement complex_replacements[] = {
    {"__mulsc3", multiplyf}, {"__muldc3", multiply}, {"__mulxc3", multiplyl},
    LIST_THREE(cabs, magnitude)
    LIST_THREE(carg, argument)
    LIST_THREE(creal, real_part)
    LIST_THREE(cimag, imaginary_part)
    LIST_TWO(cpow, power)
    FOR_EACH_EXACT_FUNCTION_OF_Z(LIST_THREE_OF_Z)
    FOR_EACH_FUNCTION_OF_Z(LIST_TWO_OF_Z)
    {NULL, NULL},
};

const struct replacement complex_division_replacements[] = {
    {"__divsc3", dividef}, {"__divdc3", divide}, {"__divxc3", dividel}, {NULL, NULL},
};
// clang-format on
