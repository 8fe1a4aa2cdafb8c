// The commonest functions of <math.h>, for 16 floats. They keep OpenCL's error bounds, in a fraction of the
// time that POCL's own take. The series are Taylor's.

#if defined(__FMA__)
#define ofl_vector_mad(a, b, c) fma((float16)(a), (float16)(b), (float16)(c))
#else
#define ofl_vector_mad(a, b, c) ((a) * (b) + (c))
#endif

#define ofl_vector_floor_f32(x) OFL_ROUND(floor, x)

#define ofl_vector_floor_f64(x) OFL_ROUND(floor, x)

#define ofl_vector_ceil_f32(x) OFL_ROUND(ceil, x)

#define ofl_vector_ceil_f64(x) OFL_ROUND(ceil, x)

#define ofl_vector_trunc_f32(x) OFL_ROUND(trunc, x)

#define ofl_vector_trunc_f64(x) OFL_ROUND(trunc, x)

// Adding this rounds a float below 2^22 to an integer, which is then in the sum's low bits.
#define ofl_vector_rounder 0x1.8p23f

// e^r * 2^n, for |r| up to ln(2) / 2. Scaling in two steps gives overflow and gradual underflow.
OFL_VECTOR_FUNCTION float16 ofl_vector_scaled_exp(float16 r, int16 n) {
    float16 sum = ofl_vector_mad(r, 1.f / 5040, 1.f / 720);
    sum = ofl_vector_mad(sum, r, 1.f / 120);
    sum = ofl_vector_mad(sum, r, 1.f / 24);
    sum = ofl_vector_mad(sum, r, 1.f / 6);
    sum = ofl_vector_mad(sum, r, .5f);
    sum = ofl_vector_mad(sum, r, 1.f);
    sum = ofl_vector_mad(sum, r, 1.f);
    int16 first = n >> 1;
    return sum * as_float16(first + 127 << 23) * as_float16(n - first + 127 << 23);
}

OFL_VECTOR_FUNCTION float16 ofl_vector_exp_f32(float16 x) {
    x = x > 90 ? 90 : x;
    x = x < -105 ? -105 : x;
    float16 shifted = ofl_vector_mad(x, M_LOG2E_F, ofl_vector_rounder);
    float16 n = shifted - ofl_vector_rounder;
    // ln(2) in two parts, of which the first has an exact product with n.
    float16 r = ofl_vector_mad(n, -0x1.7f7d1cp-20f, ofl_vector_mad(n, -0x1.62e4p-1f, x));
    return ofl_vector_scaled_exp(r, as_int16(as_uint16(shifted) - as_uint(ofl_vector_rounder)));
}

// x = (1 + f) * 2^exponent, with 1 + f between sqrt(1/2) and sqrt(2). x must be positive and finite.
OFL_VECTOR_FUNCTION float16 ofl_vector_split(float16 x, int16 *exponent) {
    int16 is_tiny = x < FLT_MIN;
    uint16 bits = as_uint16(is_tiny ? x * 0x1p24f : x) - as_uint(M_SQRT1_2_F);
    *exponent = (as_int16(bits) >> 23) - (is_tiny & 24);
    return as_float16((bits & 0x7fffff) + as_uint(M_SQRT1_2_F)) - 1;
}

// ln(1 + f) = 2 atanh(s), where s = f / (2 + f). Since 2s = f - s f, most of the result is exact.
OFL_VECTOR_FUNCTION float16 ofl_vector_log_f32(float16 x) {
    int16 exponent;
    float16 f = ofl_vector_split(x, &exponent);
    float16 s = f / (2 + f);
    float16 square = s * s;
    float16 sum = ofl_vector_mad(square, 2.f / 9, 2.f / 7);
    sum = ofl_vector_mad(sum, square, 2.f / 5);
    sum = ofl_vector_mad(sum, square, 2.f / 3);
    float16 of_fraction = ofl_vector_mad(s, ofl_vector_mad(sum, square, -f), f);
    float16 result = ofl_vector_mad(OFL_CONVERT(float16, exponent), M_LN2_F, of_fraction);
    result = x < INFINITY ? result : x;
    return x <= 0 ? (x == 0 ? (float16)(-INFINITY) : (float16)(NAN)) : result;
}

OFL_RARE_FUNCTION void ofl_vector_any_pow(float16 *x, const float16 *y) {
    *x = pow(*x, *y);
}

// The logarithm needs more bits than a float has, since the exponential magnifies its error.
OFL_VECTOR_FUNCTION float16 ofl_vector_pow_f32(float16 x, float16 y) {
    int16 is_zero = as_int16(x) == 0 & y > 0;
    if (OFL_UNLIKELY(ofl_vector_any(~((x > 0 | is_zero) & x < INFINITY & fabs(y) < INFINITY)))) {
        float16 operands[] = {x, y};
        ofl_vector_any_pow(&operands[0], &operands[1]);
        return operands[0];
    }
    int16 exponent;
    double16 f = OFL_CONVERT(double16, ofl_vector_split(x, &exponent));
    double16 s = f / (2 + f);
    float16 square = OFL_CONVERT(float16, s * s);
    float16 sum = ofl_vector_mad(square, 2.f / 11, 2.f / 9);
    sum = ofl_vector_mad(sum, square, 2.f / 7);
    sum = ofl_vector_mad(sum, square, 2.f / 5);
    double16 tail = s * s * (2. / 3 + OFL_CONVERT(double16, sum * square));
    double16 power = OFL_CONVERT(double16, y) * (s * (2 + tail) * M_LOG2E + OFL_CONVERT(double16, exponent));
    power = power > 130 ? 130 : power;
    power = power < -152 ? -152 : power;
    double16 shifted = power + 0x1.8p52;
    float16 r = OFL_CONVERT(float16, (power - (shifted - 0x1.8p52)) * M_LN2);
    return is_zero ? 0 : ofl_vector_scaled_exp(r, OFL_CONVERT(int16, as_long16(shifted)));
}

OFL_RARE_FUNCTION void ofl_vector_any_sine(float16 *x, uint quarter_turns) {
    *x = quarter_turns ? cos(*x) : sin(*x);
}

// sin(x + quarter_turns * pi / 2). Taking off the multiple of pi / 2 is accurate only with fused products.
OFL_VECTOR_FUNCTION float16 ofl_vector_sine(float16 x, uint quarter_turns) {
#if defined(__FMA__)
    if (OFL_UNLIKELY(ofl_vector_any(~(fabs(x) < 0x1p16f))))
#endif
    {
        float16 operand = x;
        ofl_vector_any_sine(&operand, quarter_turns);
        return operand;
    }
    float16 shifted = ofl_vector_mad(x, M_2_PI_F, ofl_vector_rounder);
    float16 n = shifted - ofl_vector_rounder;
    float16 r = ofl_vector_mad(n, -0x1.921fb6p0f, x);
    r = ofl_vector_mad(n, 0x1.777a5cp-25f, r);
    r = ofl_vector_mad(n, 0x1.ee59dap-50f, r);
    float16 square = r * r;
    float16 odd = ofl_vector_mad(square, 1.f / 362880, -1.f / 5040);
    odd = ofl_vector_mad(odd, square, 1.f / 120);
    odd = ofl_vector_mad(odd, square, -1.f / 6);
    odd = x == 0 ? x : ofl_vector_mad(odd * square, r, r);
    float16 even = ofl_vector_mad(square, -1.f / 3628800, 1.f / 40320);
    even = ofl_vector_mad(even, square, -1.f / 720);
    even = ofl_vector_mad(even, square, 1.f / 24);
    even = ofl_vector_mad(even, square, -.5f);
    even = ofl_vector_mad(even, square, 1.f);
    uint16 quadrant = as_uint16(shifted) + quarter_turns;
    return as_float16(as_uint16(as_int16(quadrant << 31) ? even : odd) ^ (quadrant >> 1 << 31));
}

#define ofl_vector_sin_f32(x) ofl_vector_sine(x, 0)

#define ofl_vector_cos_f32(x) ofl_vector_sine(x, 1)
