// Complex arithmetic for one type, with the infinities of C99's annex G. complex.c includes
// this once for each type, with these defined:
//
//   REAL          the type
//   NAMED(name)   the name with the type's suffix in <math.h>
//   LIMIT(name)   that limit of the type in <float.h>
//   DIVIDES_IN_DOUBLE, HAS_FUNCTIONS   optional: libgcc divides it so; <math.h> has its functions on the
//   device

#define PARTS struct NAMED(parts)

PARTS {
    REAL real;
    REAL imaginary;
};

static bool NAMED(is_infinite)(PARTS z) {
    return isinf(z.real) || isinf(z.imaginary);
}

static bool NAMED(is_finite)(PARTS z) {
    return isfinite(z.real) && isfinite(z.imaginary);
}

static bool NAMED(is_lost)(PARTS z) {
    return isnan(z.real) && isnan(z.imaginary);
}

static REAL NAMED(signed_unit)(REAL x) {
    return NAMED(copysign)(isinf(x) ? 1 : 0, x);
}

// For an infinite number, one in the same direction whose parts are 1 or 0. Else the number with 0 for NaN.
static PARTS NAMED(direction)(PARTS z) {
    if (NAMED(is_infinite)(z))
        return (PARTS){NAMED(signed_unit)(z.real), NAMED(signed_unit)(z.imaginary)};
    return (PARTS){isnan(z.real) ? NAMED(signed_unit)(z.real) : z.real,
                   isnan(z.imaginary) ? NAMED(signed_unit)(z.imaginary) : z.imaginary};
}

static PARTS NAMED(scaled)(PARTS z, REAL factor) {
    return (PARTS){factor * z.real, factor * z.imaginary};
}

static PARTS NAMED(product)(PARTS z, PARTS w) {
    return (PARTS){z.real * w.real - z.imaginary * w.imaginary, z.real * w.imaginary + z.imaginary * w.real};
}

static _Complex REAL NAMED(multiply)(REAL a, REAL b, REAL c, REAL d) {
    PARTS z = {a, b};
    PARTS w = {c, d};
    PARTS result = NAMED(product)(z, w);
    if (NAMED(is_lost)(result)) {
        bool overflowed = isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);
        if (overflowed || NAMED(is_infinite)(z) || NAMED(is_infinite)(w))
            result = NAMED(scaled)(NAMED(product)(NAMED(direction)(z), NAMED(direction)(w)), INFINITY);
    }
    return __builtin_complex(result.real, result.imaginary);
}

#ifdef DIVIDES_IN_DOUBLE

static REAL NAMED(safe_scale)(PARTS z __attribute__((unused)), PARTS w __attribute__((unused))) {
    return 1;
}

static struct soft_double soft_dot(PARTS z, PARTS w) {
    return soft_sum(soft_product(soft_of_float(z.real), soft_of_float(w.real)),
                    soft_product(soft_of_float(z.imaginary), soft_of_float(w.imaginary)));
}

// Beside an infinity, a NaN or a divisor of zero, only the sign of a finite part matters, and whether it is
// zero.
static REAL without_size(REAL x) {
    return isfinite(x) && x != 0 ? NAMED(copysign)(1, x) : x;
}

OUT_OF_LINE static REAL soft_real_part_of_quotient(PARTS z, PARTS w) {
    if (NAMED(is_finite)(z) && NAMED(is_finite)(w) && (w.real != 0 || w.imaginary != 0))
        return float_of_soft(soft_quotient(soft_dot(z, w), soft_dot(w, w)));
    REAL c = without_size(w.real);
    REAL d = without_size(w.imaginary);
    return (without_size(z.real) * c + without_size(z.imaginary) * d) / (c * c + d * d);
}

static PARTS NAMED(quotient)(PARTS z, PARTS w) {
    if (!__offload_has_double())
        return (PARTS){soft_real_part_of_quotient(z, w),
                       soft_real_part_of_quotient((PARTS){z.imaginary, -z.real}, w)};
    double c = w.real;
    double d = w.imaginary;
    double norm = c * c + d * d;
    return (PARTS){(REAL)((z.real * c + z.imaginary * d) / norm),
                   (REAL)((z.imaginary * c - z.real * d) / norm)};
}

#else

// A power of two to multiply both operands by, which keeps the steps of the division in range.
static REAL NAMED(safe_scale)(PARTS z, PARTS w) {
    REAL a = NAMED(fabs)(z.real);
    REAL b = NAMED(fabs)(z.imaginary);
    REAL larger = NAMED(fabs)(NAMED(fabs)(w.real) < NAMED(fabs)(w.imaginary) ? w.imaginary : w.real);
    REAL ceiling = LIMIT(MAX) / 2 * LIMIT(EPSILON);
    if (larger >= LIMIT(MAX) / 2)
        return (REAL)0.5;
    bool has_tiny_part = (a < LIMIT(MIN) && b < ceiling) || (b < LIMIT(MIN) && a < ceiling);
    return larger < LIMIT(EPSILON) || (has_tiny_part && larger < ceiling) ? 1 / LIMIT(EPSILON) : 1;
}

// x * small / large, in an order that loses no bits to an underflow of the ratio.
static REAL NAMED(times_ratio)(REAL x, REAL small, REAL large) {
    REAL ratio = small / large;
    return NAMED(fabs)(ratio) > LIMIT(MIN) ? x * ratio : small * (x / large);
}

// Smith's method: divides through by the divisor's larger part.
static PARTS NAMED(quotient)(PARTS z, PARTS w) {
    bool is_steep = NAMED(fabs)(w.real) < NAMED(fabs)(w.imaginary);
    REAL small = is_steep ? w.real : w.imaginary;
    REAL large = is_steep ? w.imaginary : w.real;
    REAL norm = small * (small / large) + large;
    REAL a = NAMED(times_ratio)(z.real, small, large);
    REAL b = NAMED(times_ratio)(z.imaginary, small, large);
    if (is_steep)
        return (PARTS){(a + z.imaginary) / norm, (b - z.real) / norm};
    return (PARTS){(z.real + b) / norm, (z.imaginary - a) / norm};
}

#endif

static PARTS NAMED(times_conjugate)(PARTS z, PARTS w) {
    return NAMED(product)(z, (PARTS){w.real, -w.imaginary});
}

// For a quotient that came out as two NaNs.
static PARTS NAMED(recover_quotient)(PARTS z, PARTS w, PARTS lost) {
    if (w.real == 0 && w.imaginary == 0 && !NAMED(is_lost)(z))
        return NAMED(scaled)(z, NAMED(copysign)(INFINITY, w.real));
    if (NAMED(is_infinite)(z) && NAMED(is_finite)(w))
        return NAMED(scaled)(NAMED(times_conjugate)(NAMED(direction)(z), w), INFINITY);
    if (NAMED(is_finite)(z) && NAMED(is_infinite)(w))
        return NAMED(scaled)(NAMED(times_conjugate)(z, NAMED(direction)(w)), 0);
    return lost;
}

static _Complex REAL NAMED(divide)(REAL a, REAL b, REAL c, REAL d) {
    REAL scale = NAMED(safe_scale)((PARTS){a, b}, (PARTS){c, d});
    PARTS z = NAMED(scaled)((PARTS){a, b}, scale);
    PARTS w = NAMED(scaled)((PARTS){c, d}, scale);
    PARTS result = NAMED(quotient)(z, w);
    if (NAMED(is_lost)(result))
        result = NAMED(recover_quotient)(z, w, result);
    return __builtin_complex(result.real, result.imaginary);
}

static REAL NAMED(magnitude)(_Complex REAL z) {
    return NAMED(hypot)(__real__ z, __imag__ z);
}

static REAL NAMED(argument)(_Complex REAL z) {
    return NAMED(atan2)(__imag__ z, __real__ z);
}

static REAL NAMED(real_part)(_Complex REAL z) {
    return __real__ z;
}

static REAL NAMED(imaginary_part)(_Complex REAL z) {
    return __imag__ z;
}

static PARTS NAMED(conjugate)(PARTS z) {
    return (PARTS){z.real, -z.imaginary};
}

static PARTS NAMED(projection)(PARTS z) {
    return NAMED(is_infinite)(z) ? (PARTS){INFINITY, NAMED(copysign)(0, z.imaginary)} : z;
}

#ifdef HAS_FUNCTIONS
#include "libofl/device_library/complex_functions.h"
FOR_EACH_FUNCTION_OF_Z(DEFINE_FOR_COMPLEX)
#endif
FOR_EACH_EXACT_FUNCTION_OF_Z(DEFINE_FOR_COMPLEX)

#undef PARTS
#undef REAL
#undef NAMED
#undef LIMIT
#undef DIVIDES_IN_DOUBLE
#undef HAS_FUNCTIONS
