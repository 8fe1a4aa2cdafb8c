// Floats with their full range, for a device that may take a subnormal operand or result for 0.
//
// The device's own operation serves unless a number is very small. Then it works on numbers that are 2^64
// times as large, or integers do.

#define ofl_size_of(x) (as_uint(x) & 0x7fffffff)

#define ofl_is_subnormal(x) (ofl_size_of(x) - 1 < 0x7fffff)

// Below 2^-100. Beside any other number, a subnormal one is less than a quarter of the last digit.
#define ofl_is_tiny(x) (ofl_size_of(x) < 27 << 23)

// Finite, and not 0.
#define ofl_is_ordinary(x) (ofl_size_of(x) - 1 < 0x7f7fffff)

// Whether the device's result is clear of the numbers that it may have got wrong.
#define ofl_is_sound(x) (ofl_size_of(x) - 0x800001 < 0x7f000000)

#define ofl_full_fabs_f32(x) as_float(ofl_size_of(x))

#define ofl_full_copysign_f32(x, y) as_float(ofl_size_of(x) | (as_uint(y) & 0x80000000))

#define ofl_full_fneg(x) as_float(as_uint(x) ^ 0x80000000)

// For functions that are the same for all very small numbers of one sign.
#define ofl_never_subnormal(x) (ofl_is_subnormal(x) ? ofl_full_copysign_f32(FLT_MIN, x) : (x))

static inline float ofl_lift(float x) {
    return ofl_size_of(x) < 0x800000 ? ofl_full_copysign_f32((float)ofl_size_of(x) * 0x1p-85f, x)
                                     : x * 0x1p64f;
}

// The reverse, where that is exact.
static inline float ofl_lower(float x) {
    return fabs(x) < 0x1p-62f ? ofl_full_copysign_f32(as_float((uint)(fabs(x) * 0x1p85f)), x) : x * 0x1p-64f;
}

static inline float ofl_full_fadd(float x, float y) {
    return ofl_is_tiny(x) && ofl_is_tiny(y) ? ofl_lower(ofl_lift(x) + ofl_lift(y)) : x + y;
}

static inline float ofl_full_fsub(float x, float y) {
    return ofl_is_tiny(x) && ofl_is_tiny(y) ? ofl_lower(ofl_lift(x) - ofl_lift(y)) : x - y;
}

static inline struct finite ofl_exact_product(float x, float y) {
    ofl_finite a = ofl_unpack_f32(x);
    ofl_finite b = ofl_unpack_f32(y);
    return (ofl_finite){a.digits * b.digits, a.exponent + b.exponent, a.is_negative != b.is_negative};
}

__attribute__((noinline)) float ofl_multiply_slowly(float x, float y) {
    return ofl_pack_f32(ofl_exact_product(x, y));
}

static inline float ofl_full_fmul(float x, float y) {
    float product = ofl_never_subnormal(x) * ofl_never_subnormal(y);
    bool is_right = ofl_is_sound(product) && !ofl_is_subnormal(x) && !ofl_is_subnormal(y);
    return is_right || !ofl_is_ordinary(x) || !ofl_is_ordinary(y) ? product : ofl_multiply_slowly(x, y);
}

__attribute__((noinline)) float ofl_fuse_slowly(float x, float y, float z) {
    if (!isfinite(x) || !isfinite(y) || !isfinite(z))
        return ofl_kind_of(x) * ofl_kind_of(y) + ofl_kind_of(z);
    return ofl_pack_f32(ofl_add_finite(ofl_exact_product(x, y), ofl_unpack_f32(z)));
}

static inline float ofl_full_fma_f32(float x, float y, float z) {
    float result = fma(x, y, z);
    bool is_right =
        !ofl_is_tiny(result) && !ofl_is_subnormal(x) && !ofl_is_subnormal(y) && !ofl_is_subnormal(z);
    return is_right ? result : ofl_fuse_slowly(x, y, z);
}

// It is ordered as the numbers are, and the same for both zeros.
#define ofl_rank_of(x) (as_int(x) < 0 ? -(int)ofl_size_of(x) : as_int(x))

#define ofl_full_unordered(x, y) (max(ofl_size_of(x), ofl_size_of(y)) > 0x7f800000)

#define ofl_full_feq(x, y) (!ofl_full_unordered(x, y) && ofl_rank_of(x) == ofl_rank_of(y))

#define ofl_full_flt(x, y) (!ofl_full_unordered(x, y) && ofl_rank_of(x) < ofl_rank_of(y))

#define ofl_full_fle(x, y) (!ofl_full_unordered(x, y) && ofl_rank_of(x) <= ofl_rank_of(y))

#define ofl_full_widen(x) (ofl_is_subnormal(x) ? (double)ofl_lift(x) * 0x1p-64 : (double)(x))

#define ofl_full_narrow(x) (fabs(x) < 0x1p-125 ? ofl_pack_f32(ofl_unpack_f64(as_ulong(x))) : (float)(x))

// The operators of reductions, as in libofl/kernel/groups.cl.

#define ofl_combine_full_add ofl_full_fadd

#define ofl_combine_full_mul ofl_full_fmul

#define ofl_combine_full_min(a, b) (ofl_full_flt(b, a) || isnan(b) ? (b) : (a))

#define ofl_combine_full_max(a, b) (ofl_full_flt(a, b) || isnan(b) ? (b) : (a))

#define ofl_combine_full_min_number(a, b) (ofl_full_flt(b, a) || isnan(a) ? (b) : (a))

#define ofl_combine_full_max_number(a, b) (ofl_full_flt(a, b) || isnan(a) ? (b) : (a))

// The functions of <math.h> that are exact.

#define ofl_full_fmin_f32(x, y) (ofl_full_flt(x, y) || isnan(y) ? (x) : (y))

#define ofl_full_fmax_f32(x, y) (ofl_full_flt(y, x) || isnan(y) ? (x) : (y))

#define ofl_full_fdim_f32(x, y) (ofl_full_fle(x, y) ? 0 : ofl_full_fsub(x, y))

#define ofl_full_floor_f32(x) floor(ofl_never_subnormal(x))

#define ofl_full_ceil_f32(x) ceil(ofl_never_subnormal(x))

#define ofl_full_trunc_f32(x) trunc(ofl_never_subnormal(x))

#define ofl_full_round_f32(x) round(ofl_never_subnormal(x))

#define ofl_full_rint_f32(x) rint(ofl_never_subnormal(x))

#define ofl_full_modf_f32(x) (ofl_is_tiny(x) ? (x) : ofl_modf(x))

#define ofl_full_gamma_sign_f32(x) ofl_gamma_sign_f32(ofl_never_subnormal(x))

static inline float ofl_full_scalbln_f32(float x, ulong exponent) {
    ofl_finite scaled = ofl_unpack_f32(x);
    scaled.exponent += (int)clamp((long)exponent, -4096L, 4096L);
    return ofl_is_ordinary(x) ? ofl_pack_f32(scaled) : x;
}

#define ofl_full_ldexp_f32(x, exponent) ofl_full_scalbln_f32(x, (int)(exponent))

#define ofl_full_ilogb_f32(x) (ofl_is_subnormal(x) ? ofl_digits_of(x).y - 127 : ofl_ilogb_f32(x))

#define ofl_full_logb_f32(x) (ofl_is_subnormal(x) ? ofl_digits_of(x).y - 127 : logb(x))

#define ofl_full_frexp_exponent_f32(x) (ofl_is_ordinary(x) ? ofl_digits_of(x).y - 126 : 0)

#define ofl_full_frexp_f32(x) ofl_full_ldexp_f32(x, -ofl_full_frexp_exponent_f32(x))

static inline float ofl_full_nextafter_f32(float x, float y) {
    if (ofl_full_unordered(x, y) || ofl_full_feq(x, y))
        return isnan(x) ? x : y;
    if (!ofl_size_of(x))
        return ofl_full_copysign_f32(as_float(1), y);
    return as_float(as_uint(x) + (ofl_full_flt(x, y) == (as_int(x) > 0) ? 1 : -1));
}

// Below 2^-60, and not 0.
#define ofl_is_fine_divisor(y) (ofl_size_of(y) - 1 < (67 << 23) - 1)

// For such a divisor: a number to go with its lifted form, which leaves the same low bits of the quotient.
#define ofl_lift_dividend(x, y) ofl_lift(ofl_is_tiny(x) ? (x) : fmod(x, ofl_lift(y)))

#define ofl_return_remainder(function, x, y)                              \
    if (ofl_is_fine_divisor(y))                                           \
        return ofl_lower(function(ofl_lift_dividend(x, y), ofl_lift(y))); \
    return ofl_is_tiny(x) && fabs(y) > 0 ? x : function(x, y)

static inline float ofl_full_fmod_f32(float x, float y) {
    ofl_return_remainder(fmod, x, y);
}

static inline float ofl_full_remainder_f32(float x, float y) {
    ofl_return_remainder(remainder, x, y);
}

static inline uint ofl_full_remquo_quotient_f32(float x, float y) {
    bool is_fine = ofl_is_fine_divisor(y);
    return ofl_remquo_quotient_f32(is_fine ? ofl_lift_dividend(x, y) : x, is_fine ? ofl_lift(y) : y);
}

static inline float ofl_full_powi_f32(float base, uint exponent) {
    float power = 1;
    for (uint left = ofl_abs(exponent); left != 0; left >>= 1) {
        power = left & 1 ? ofl_full_fmul(power, base) : power;
        base = ofl_full_fmul(base, base);
    }
    return (int)exponent < 0 ? ofl_exact_divide_f32(1, power) : power;
}

// The others, whose last bits are the device's own.

#define ofl_full_sin_f32(x) (ofl_is_tiny(x) ? (x) : sin(x))

#define ofl_full_tan_f32(x) (ofl_is_tiny(x) ? (x) : tan(x))

#define ofl_full_asin_f32(x) (ofl_is_tiny(x) ? (x) : asin(x))

#define ofl_full_atan_f32(x) (ofl_is_tiny(x) ? (x) : atan(x))

#define ofl_full_sinh_f32(x) (ofl_is_tiny(x) ? (x) : sinh(x))

#define ofl_full_tanh_f32(x) (ofl_is_tiny(x) ? (x) : tanh(x))

#define ofl_full_asinh_f32(x) (ofl_is_tiny(x) ? (x) : asinh(x))

#define ofl_full_atanh_f32(x) (ofl_is_tiny(x) ? (x) : atanh(x))

#define ofl_full_expm1_f32(x) (ofl_is_tiny(x) ? (x) : expm1(x))

#define ofl_full_log1p_f32(x) (ofl_is_tiny(x) ? (x) : log1p(x))

#define ofl_full_erf_f32(x) (ofl_is_tiny(x) ? ofl_full_fmul(x, M_2_SQRTPI_F) : erf(x))

#define ofl_full_log_f32(x) (ofl_is_subnormal(x) ? log(ofl_lift(x)) - 64 * M_LN2_F : log(x))

#define ofl_full_log2_f32(x) (ofl_is_subnormal(x) ? log2(ofl_lift(x)) - 64 : log2(x))

#define ofl_full_log10_f32(x) (ofl_is_subnormal(x) ? log10(ofl_lift(x)) - 64 * M_LN2_F / M_LN10_F : log10(x))

#define ofl_full_cbrt_f32(x) (ofl_is_subnormal(x) ? cbrt(ofl_lift(x) * 4) * 0x1p-22f : cbrt(x))

// Below the limit, the result is the square of one that is normal.
#define ofl_return_exponential(function, x, limit) \
    float power = function(x < limit ? x / 2 : x); \
    return x < limit ? ofl_full_fmul(power, power) : power

static inline float ofl_full_exp_f32(float x) {
    ofl_return_exponential(exp, x, -87);
}

static inline float ofl_full_exp2_f32(float x) {
    ofl_return_exponential(exp2, x, -125);
}

static inline float ofl_full_exp10_f32(float x) {
    ofl_return_exponential(exp10, x, -37);
}

// Likewise. The power of 1 or -1 gives the sign, or a NaN.
__attribute__((noinline)) float ofl_full_pow_f32(float x, float y) {
    y = ofl_never_subnormal(y);
    float power = pow(ofl_never_subnormal(x), y);
    if (!ofl_is_ordinary(x) || !ofl_is_ordinary(y) || isnan(power) ||
        (ofl_is_sound(power) && !ofl_is_subnormal(x)))
        return power;
    float size = ofl_full_fabs_f32(x);
    float root = ofl_is_subnormal(x) ? pow(ofl_exact_sqrt_f32(size), y) : pow(size, y / 2);
    return ofl_full_copysign_f32(ofl_full_fmul(root, root), power);
}

// The power of two that brings two numbers well inside the range. The driver may take a reciprocal.
static inline int ofl_middling_scale(float x, float y) {
    uint size = max(ofl_size_of(x), ofl_size_of(y));
    return size < 27 << 23 ? 64 : size > 227 << 23 ? -64 : 0;
}

#define ofl_scaled(x, scale) ((scale) > 0 ? ofl_lift(x) : ofl_never_subnormal(x) * ((scale) ? 0x1p-64f : 1))

static inline float ofl_full_hypot_f32(float x, float y) {
    int scale = ofl_middling_scale(x, y);
    return ofl_full_ldexp_f32(hypot(ofl_scaled(x, scale), ofl_scaled(y, scale)), -scale);
}

static inline float ofl_full_atan2_f32(float y, float x) {
    int scale = ofl_middling_scale(x, y);
    float slope = ofl_exact_divide_f32(y, x);
    return as_int(x) > 0 && fabs(slope) < 0x1p-13f ? slope
                                                   : atan2(ofl_scaled(y, scale), ofl_scaled(x, scale));
}

#define ofl_full_lgamma_f32(x) (ofl_is_subnormal(x) ? -ofl_full_log_f32(ofl_full_fabs_f32(x)) : lgamma(x))

// Far below 0, eight steps up lead to a result that is normal.
static inline float ofl_full_tgamma_f32(float x) {
    bool is_far = x < -32 && x > -44;
    float steps = is_far ? x * (x + 1) * (x + 2) * (x + 3) * (x + 4) * (x + 5) * (x + 6) * (x + 7) : 1;
    return ofl_is_tiny(x) ? ofl_exact_divide_f32(1, x)
                          : ofl_exact_divide_f32(tgamma(is_far ? x + 8 : x), steps);
}

// Above 9, by the asymptotic series. The square of the head is exact.
static inline float ofl_full_erfc_f32(float x) {
    if (!(x > 9 && x < 11))
        return erfc(x);
    float head = as_float(as_uint(x) & 0xfffff000);
    float root = exp(-head * head / 2);
    float t = 0.5f / (x * x);
    float series = 1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)));
    return ofl_full_fmul(root, root * exp((head - x) * (head + x)) * series * (M_2_SQRTPI_F / 2) / x);
}
