// The functions of <math.h> whose bits differ between implementations, as libofl defines them for
// -fplugin-arg-ofl-math=portable. The plugin turns each call of `sinf` into one of `__offload_math_sinf`.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Each also has a form for float, with an `f` between its name and its ending.
// clang-format off
#define PORTABLE_MATH_FUNCTIONS(X)                                                                        \
    X(sin,, UNARY) X(cos,, UNARY) X(tan,, UNARY) X(asin,, UNARY) X(acos,, UNARY) X(atan,, UNARY)          \
    X(sinh,, UNARY) X(cosh,, UNARY) X(tanh,, UNARY) X(asinh,, UNARY) X(acosh,, UNARY) X(atanh,, UNARY)    \
    X(exp,, UNARY) X(exp2,, UNARY) X(exp10,, UNARY) X(expm1,, UNARY) X(cbrt,, UNARY)                      \
    X(log,, UNARY) X(log2,, UNARY) X(log10,, UNARY) X(log1p,, UNARY)                                      \
    X(erf,, UNARY) X(erfc,, UNARY) X(tgamma,, UNARY) X(lgamma,, UNARY)                                    \
    X(atan2,, BINARY) X(pow,, BINARY) X(hypot,, BINARY) X(sincos,, TWO_RESULTS) X(lgamma, _r, WITH_SIGN)
// clang-format on

#define PORTABLE_MATH(name) __offload_math_##name

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names being declared
#define PORTABLE_MATH_UNARY(real, name) real name(real x)
#define PORTABLE_MATH_BINARY(real, name) real name(real x, real y)
#define PORTABLE_MATH_TWO_RESULTS(real, name) void name(real x, real *sine, real *cosine)
#define PORTABLE_MATH_WITH_SIGN(real, name) real name(real x, int *sign)
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
#define PORTABLE_MATH_DECLARE(name, ending, shape)                \
    PORTABLE_MATH_##shape(float, PORTABLE_MATH(name##f##ending)); \
    PORTABLE_MATH_##shape(double, PORTABLE_MATH(name##ending));
PORTABLE_MATH_FUNCTIONS(PORTABLE_MATH_DECLARE)
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
