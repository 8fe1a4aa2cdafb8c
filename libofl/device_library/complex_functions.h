// The elementary functions of <complex.h> for one type, with the special values of C's annex G.
// complex_template.h includes this. Every constant is a REAL, so the functions on float use no double.
//
// The inverse functions use the formulas of Kahan's "Branch Cuts for Complex Elementary Functions", which
// keep the sign of a zero, and so the side of a cut.

#define HALF ((REAL)0.5)
#define LOG_OF_TWO ((REAL)M_LN2)
#define RIGHT_ANGLE ((REAL)M_PI_2)
// Up to here exp is finite, and from here 1 + x is x.
#define LARGEST_POWER ((REAL)((LIMIT(MAX_EXP) - 1) * M_LN2))
#define LARGE (1 / LIMIT(EPSILON))

static PARTS NAMED(swapped)(PARTS z) {
    return (PARTS){z.imaginary, z.real};
}

static PARTS NAMED(times_i)(PARTS z) {
    return (PARTS){-z.imaginary, z.real};
}

static PARTS NAMED(over_i)(PARTS z) {
    return (PARTS){z.imaginary, -z.real};
}

// It ignores a NaN.
static REAL NAMED(larger_part)(PARTS z) {
    return NAMED(fmax)(NAMED(fabs)(z.real), NAMED(fabs)(z.imaginary));
}

// factor * exp(x), which may be finite where exp(x) is not.
static REAL NAMED(times_exp)(REAL factor, REAL x) {
    bool is_large = x > LARGEST_POWER;
    REAL power = NAMED(exp)(is_large ? x / 4 : x);
    return is_large ? factor * power * power * power * power : factor * power;
}

static PARTS NAMED(exponential)(PARTS z) {
    if (isinf(z.real) && !isfinite(z.imaginary))
        return z.real < 0 ? (PARTS){0, NAMED(copysign)(0, z.imaginary)} : (PARTS){z.real, NAN};
    return (PARTS){NAMED(times_exp)(NAMED(cos)(z.imaginary), z.real),
                   z.imaginary == 0 ? z.imaginary : NAMED(times_exp)(NAMED(sin)(z.imaginary), z.real)};
}

static REAL NAMED(log_of_magnitude)(PARTS z) {
    REAL larger = NAMED(larger_part)(z);
    if (larger > HALF && larger < 2 && !isnan(z.real + z.imaginary)) {
        // Near the unit circle, the squares' rounding errors are much of the answer.
        REAL smaller = NAMED(fmin)(NAMED(fabs)(z.real), NAMED(fabs)(z.imaginary));
        REAL high = larger * larger;
        REAL low = smaller * smaller;
        REAL errors = NAMED(fma)(larger, larger, -high) + NAMED(fma)(smaller, smaller, -low);
        return NAMED(log1p)(high - 1 + low + errors) / 2;
    }
    REAL scale = larger > LIMIT(MAX) / 2 ? HALF : larger < LIMIT(MIN) ? LARGE : 1;
    REAL shift = scale == 1 ? 0 : scale == HALF ? LOG_OF_TWO : (1 - LIMIT(MANT_DIG)) * LOG_OF_TWO;
    return NAMED(log)(NAMED(hypot)(z.real * scale, z.imaginary * scale)) + shift;
}

static PARTS NAMED(logarithm)(PARTS z) {
    return (PARTS){NAMED(log_of_magnitude)(z), NAMED(atan2)(z.imaginary, z.real)};
}

static PARTS NAMED(decimal_logarithm)(PARTS z) {
    return NAMED(scaled)(NAMED(logarithm)(z), (REAL)M_LOG10E);
}

static PARTS NAMED(root)(PARTS z) {
    if (isinf(z.imaginary))
        return (PARTS){INFINITY, z.imaginary};
    if (z.real == 0 && z.imaginary == 0)
        return (PARTS){0, z.imaginary};
    REAL larger = NAMED(larger_part)(z);
    REAL scale = larger > LIMIT(MAX) / 4 ? HALF : larger < LIMIT(MIN) * 4 ? LARGE : 1;
    PARTS w = NAMED(scaled)(z, scale * scale);
    REAL major = NAMED(sqrt)((NAMED(fabs)(w.real) + NAMED(hypot)(w.real, w.imaginary)) / 2) / scale;
    REAL minor = z.imaginary / (2 * major);
    return z.real < 0 ? (PARTS){NAMED(fabs)(minor), NAMED(copysign)(major, z.imaginary)}
                      : (PARTS){major, minor};
}

// sinh(x) * factors.real, and cosh(x) * factors.imaginary
static PARTS NAMED(times_hyperbolics)(PARTS factors, REAL x) {
    if (!(NAMED(fabs)(x) > LARGEST_POWER))
        return (PARTS){NAMED(sinh)(x) * factors.real, NAMED(cosh)(x) * factors.imaginary};
    REAL power = NAMED(exp)(NAMED(fabs)(x) / 4);
    return (PARTS){NAMED(copysign)(power / 2, x) * factors.real * power * power * power,
                   power / 2 * factors.imaginary * power * power * power};
}

static PARTS NAMED(hyperbolic_sine)(PARTS z) {
    if (!isfinite(z.imaginary))
        return (PARTS){z.real == 0 || isinf(z.real) ? z.real : NAN, NAN};
    PARTS w = NAMED(times_hyperbolics)((PARTS){NAMED(cos)(z.imaginary), NAMED(sin)(z.imaginary)}, z.real);
    return (PARTS){w.real, z.imaginary == 0 ? z.imaginary : w.imaginary};
}

static PARTS NAMED(hyperbolic_cosine)(PARTS z) {
    if (!isfinite(z.imaginary))
        return (PARTS){isinf(z.real) ? INFINITY : NAN, z.real == 0 ? 0 : NAN};
    PARTS w = NAMED(times_hyperbolics)((PARTS){NAMED(sin)(z.imaginary), NAMED(cos)(z.imaginary)}, z.real);
    return (PARTS){w.imaginary, z.imaginary == 0 ? z.imaginary * NAMED(copysign)(1, z.real) : w.real};
}

static PARTS NAMED(hyperbolic_tangent)(PARTS z) {
    if (isinf(z.real) && !isfinite(z.imaginary))
        return (PARTS){NAMED(copysign)(1, z.real), NAMED(copysign)(0, z.imaginary)};
    REAL sine = NAMED(sin)(z.imaginary);
    REAL cosine = NAMED(cos)(z.imaginary);
    if (NAMED(fabs)(z.real) > LIMIT(MANT_DIG) * HALF && isfinite(z.imaginary)) {
        REAL power = NAMED(exp)(-NAMED(fabs)(z.real));
        return (PARTS){NAMED(copysign)(1, z.real), 4 * sine * cosine * power * power};
    }
    REAL height = NAMED(sinh)(z.real);
    REAL divisor = height * height + cosine * cosine;
    return (PARTS){z.real == 0 ? z.real : height * NAMED(cosh)(z.real) / divisor,
                   z.imaginary == 0 ? z.imaginary : sine * cosine / divisor};
}

static PARTS NAMED(sine)(PARTS z) {
    return NAMED(over_i)(NAMED(hyperbolic_sine)(NAMED(times_i)(z)));
}

static PARTS NAMED(cosine)(PARTS z) {
    return NAMED(hyperbolic_cosine)(NAMED(times_i)(z));
}

static PARTS NAMED(tangent)(PARTS z) {
    return NAMED(over_i)(NAMED(hyperbolic_tangent)(NAMED(times_i)(z)));
}

// The imaginary part of the arc cosine is minus that of the arc sine.
static PARTS NAMED(arc)(PARTS z, bool is_cosine) {
    PARTS w;
    if (NAMED(larger_part)(z) > LARGE) {
        REAL height = NAMED(fabs)(z.imaginary);
        w.real = NAMED(atan2)(is_cosine ? height : z.real, is_cosine ? z.real : height);
        w.imaginary = NAMED(copysign)(NAMED(log_of_magnitude)(z) + LOG_OF_TWO, z.imaginary);
    } else if (z.real == 0 && isnan(z.imaginary)) {
        w = (PARTS){is_cosine ? RIGHT_ANGLE : z.real, NAN};
    } else {
        PARTS below = NAMED(root)((PARTS){1 - z.real, -z.imaginary});
        PARTS above = NAMED(root)((PARTS){1 + z.real, z.imaginary});
        w.real = is_cosine ? 2 * NAMED(atan2)(below.real, above.real)
                           : NAMED(atan2)(z.real, NAMED(product)(below, above).real);
        w.imaginary = NAMED(asinh)(NAMED(times_conjugate)(above, below).imaginary);
    }
    return (PARTS){w.real, is_cosine ? -w.imaginary : w.imaginary};
}

static PARTS NAMED(arc_sine)(PARTS z) {
    return NAMED(arc)(z, false);
}

static PARTS NAMED(arc_cosine)(PARTS z) {
    return NAMED(arc)(z, true);
}

static PARTS NAMED(area_sine)(PARTS z) {
    return NAMED(swapped)(NAMED(arc_sine)(NAMED(swapped)(z)));
}

static PARTS NAMED(area_cosine)(PARTS z) {
    PARTS w = NAMED(arc_cosine)(z);
    return (PARTS){NAMED(fabs)(w.imaginary), NAMED(copysign)(w.real, z.imaginary)};
}

static PARTS NAMED(area_tangent)(PARTS z) {
    REAL x = NAMED(fabs)(z.real);
    REAL y = z.imaginary;
    if (NAMED(is_infinite)(z))
        return (PARTS){NAMED(copysign)(0, z.real), isnan(y) ? y : NAMED(copysign)(RIGHT_ANGLE, y)};
    if (!NAMED(is_finite)(z))
        return (PARTS){x == 0 ? z.real : NAN, NAN};
    if (NAMED(larger_part)(z) > LARGE) {
        REAL half_size = NAMED(hypot)(x / 2, y / 2);
        return (PARTS){z.real / 4 / half_size / half_size, NAMED(copysign)(RIGHT_ANGLE, y)};
    }
    REAL real = x == 1 && NAMED(fabs)(y) < LIMIT(EPSILON)
                    ? (LOG_OF_TWO - NAMED(log)(NAMED(fabs)(y))) / 2
                    : NAMED(log1p)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return (PARTS){NAMED(copysign)(real, z.real), NAMED(atan2)(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

static PARTS NAMED(arc_tangent)(PARTS z) {
    return NAMED(swapped)(NAMED(area_tangent)(NAMED(swapped)(z)));
}

static _Complex REAL NAMED(power)(_Complex REAL z, _Complex REAL exponent) {
    PARTS base = NAMED(logarithm)((PARTS){__real__ z, __imag__ z});
    _Complex REAL product = NAMED(multiply)(__real__ exponent, __imag__ exponent, base.real, base.imaginary);
    PARTS w = NAMED(exponential)((PARTS){__real__ product, __imag__ product});
    return __builtin_complex(w.real, w.imaginary);
}

#undef HALF
#undef LOG_OF_TWO
#undef RIGHT_ANGLE
#undef LARGEST_POWER
#undef LARGE
