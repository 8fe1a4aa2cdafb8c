// The functions of <math.h> that OpenCL lacks, or defines otherwise than glibc on x86-64 does.

// Of two zeros these give the second, where OpenCL may give either.
#define ofl_fmin(x, y) ((x) < (y) || (y) != (y) ? (x) : (y))

#define ofl_fmax(x, y) ((x) > (y) || (y) != (y) ? (x) : (y))

#define ofl_modf(x) copysign(fabs(x) == INFINITY ? 0 : (x)-trunc(x), (x))

// What has no value as a long gives the smallest, as the host's conversion does.
#define ofl_to_long(x) (fabs(x) < 0x1p63f ? (ulong)(long)(x) : 1UL << 63)

static inline ulong ofl_lrint_f32(float x) {
    return ofl_to_long(rint(x));
}

static inline ulong ofl_lrint_f64(double x) {
    return ofl_to_long(rint(x));
}

static inline ulong ofl_lround_f32(float x) {
    return ofl_to_long(round(x));
}

static inline ulong ofl_lround_f64(double x) {
    return ofl_to_long(round(x));
}

#define ofl_exponent_of(x) ((x) == 0 || isnan(x) ? INT_MIN : isinf(x) ? INT_MAX : ilogb(x))

static inline uint ofl_ilogb_f32(float x) {
    return ofl_exponent_of(x);
}

static inline uint ofl_ilogb_f64(double x) {
    return ofl_exponent_of(x);
}

// Beyond this range every result is zero or infinite, and within it no device's sum of exponents overflows.
#define ofl_scale(x, exponent) ldexp((x), (int)clamp((long)(exponent), -4096L, 4096L))

static inline float ofl_scalbln_f32(float x, ulong exponent) {
    return ofl_scale(x, exponent);
}

static inline double ofl_scalbln_f64(double x, ulong exponent) {
    return ofl_scale(x, exponent);
}

static inline float ofl_ldexp_f32(float x, uint exponent) {
    return ofl_scale(x, (int)exponent);
}

static inline double ofl_ldexp_f64(double x, uint exponent) {
    return ofl_scale(x, (int)exponent);
}

#define ofl_frexp_exponent_of(x) ((x) != 0 && isfinite(x) ? ilogb(x) + 1 : 0)

static inline uint ofl_frexp_exponent_f32(float x) {
    return ofl_frexp_exponent_of(x);
}

static inline uint ofl_frexp_exponent_f64(double x) {
    return ofl_frexp_exponent_of(x);
}

static inline float ofl_frexp_f32(float x) {
    return ldexp(x, -ofl_frexp_exponent_of(x));
}

static inline double ofl_frexp_f64(double x) {
    return ldexp(x, -ofl_frexp_exponent_of(x));
}

// C promises the sign and three bits of the quotient.
#define ofl_return_quotient(x, y) \
    int quotient;                 \
    remquo((x), (y), &quotient);  \
    return quotient % 8

static inline uint ofl_remquo_quotient_f32(float x, float y) {
    ofl_return_quotient(x, y);
}

static inline uint ofl_remquo_quotient_f64(double x, double y) {
    ofl_return_quotient(x, y);
}

// The gamma function is negative at -0, and between an odd negative integer and the next above it.
#define ofl_gamma_sign_of(x) \
    ((x) == 0 ? 1 - 2 * signbit(x) : (x) < 0 && floor(x) != (x) && floor((x) / 2) * 2 != floor(x) ? -1 : 1)

static inline uint ofl_gamma_sign_f32(float x) {
    return ofl_gamma_sign_of(x);
}

static inline uint ofl_gamma_sign_f64(double x) {
    return ofl_gamma_sign_of(x);
}

// Squaring from the lowest bit up gives the same roundings as the host.
#define ofl_return_power(type, base, exponent)                   \
    type power = 1;                                              \
    for (uint left = ofl_abs(exponent); left != 0; left >>= 1) { \
        power = left & 1 ? power * base : power;                 \
        base *= base;                                            \
    }                                                            \
    return (int)(exponent) < 0 ? 1 / power : power

static inline float ofl_powi_f32(float base, uint exponent) {
    ofl_return_power(float, base, exponent);
}

static inline double ofl_powi_f64(double base, uint exponent) {
    ofl_return_power(double, base, exponent);
}

// For -ffast-math, under which a negative base can only have a whole exponent.
static inline float ofl_quick_pow_f32(float base, float exponent) {
    float size = native_exp2(exponent * native_log2(fabs(base)));
    return exponent == 0 ? 1 : base < 0 && rint(exponent / 2) != exponent / 2 ? -size : size;
}

// The rest is for native_math.c.

#ifdef __SSE4_1__
#define ofl_native_rounding(how, suffix, x) __builtin_##how##suffix(x)
#else
#define ofl_native_rounding(how, suffix, x) how(x)
#endif

// Its function must stay out of line, so that the caller expects every vector register to change.
#define ofl_return_from_libm(move, function, x, y)        \
    __asm__(move " %2, %%xmm1; " OFL_NATIVE_CALL          \
            : "+a"(function), "+Yz"(x)                    \
            : "m"(y)                                      \
            : "rdi", "rsi", "xmm1", OFL_NATIVE_CLOBBERS); \
    return x

__attribute__((noinline, const)) float ofl_call_libm_f32(ulong function, float x, float y) {
    ofl_return_from_libm("movss", function, x, y);
}

__attribute__((noinline, const)) double ofl_call_libm_f64(ulong function, double x, double y) {
    ofl_return_from_libm("movsd", function, x, y);
}
