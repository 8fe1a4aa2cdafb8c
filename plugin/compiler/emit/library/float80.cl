// The x87's long double in software, rounding to nearest even: arithmetic, comparison and conversion.
//
// A value is a ulong2. `x` is the significand, whose top bit is the integer bit, and `y` holds the sign above
// 15 bits of biased exponent.

#define ofl_bias_f80 16383

#define ofl_special_f80 0x7fff

#define ofl_top_bit (1UL << 63)

static inline ulong2 ofl_make_f80(bool is_negative, int exponent, ulong significand) {
    return (ulong2)(significand, (ulong)((int)is_negative << 15 | exponent));
}

static inline bool ofl_sign_f80(ulong2 a) {
    return a.y >> 15 & 1;
}

// A denormal has the scale of the smallest normal number.
static inline int ofl_exponent_f80(ulong2 a) {
    return max((int)a.y & ofl_special_f80, 1);
}

static inline bool ofl_is_infinite_f80(ulong2 a) {
    return ofl_exponent_f80(a) == ofl_special_f80 && a.x == ofl_top_bit;
}

// The x87 also takes as NaN whatever has an exponent and no integer bit.
static inline bool ofl_is_nan_f80(ulong2 a) {
    int exponent = (int)a.y & ofl_special_f80;
    return exponent == ofl_special_f80 ? a.x != ofl_top_bit : exponent != 0 && a.x < ofl_top_bit;
}

static inline bool ofl_unordered_f80(ulong2 a, ulong2 b) {
    return ofl_is_nan_f80(a) || ofl_is_nan_f80(b);
}

static inline ulong2 ofl_infinity_f80(bool is_negative) {
    return ofl_make_f80(is_negative, ofl_special_f80, ofl_top_bit);
}

// The result of an invalid operation on these operands.
static inline ulong2 ofl_invalid_f80(ulong2 a, ulong2 b) {
    ulong2 nan = ofl_is_nan_f80(a) ? a : ofl_is_nan_f80(b) ? b : ofl_infinity_f80(true);
    return ofl_make_f80(ofl_sign_f80(nan), ofl_special_f80, nan.x | 3UL << 62);
}

static inline ulong2 ofl_fneg_f80(ulong2 a) {
    return a ^ ofl_make_f80(true, 0, 0);
}

// An integer that is ordered as the numbers are, and the same for both zeros.
static inline ulong2 ofl_rank_f80(ulong2 a) {
    ulong2 magnitude = (ulong2)(a.x, a.x ? (ulong)ofl_exponent_f80(a) : 0);
    return ofl_negate_if_i128(magnitude, ofl_sign_f80(a));
}

static inline bool ofl_feq_f80(ulong2 a, ulong2 b) {
    return !ofl_unordered_f80(a, b) && ofl_eq_i128(ofl_rank_f80(a), ofl_rank_f80(b));
}

static inline bool ofl_flt_f80(ulong2 a, ulong2 b) {
    return !ofl_unordered_f80(a, b) && ofl_slt_i128(ofl_rank_f80(a), ofl_rank_f80(b));
}

static inline bool ofl_fle_f80(ulong2 a, ulong2 b) {
    return !ofl_unordered_f80(a, b) && !ofl_slt_i128(ofl_rank_f80(b), ofl_rank_f80(a));
}

// Whether `y`, with the fraction `x` after it, is nearer to the next integer, or as near and odd.
static inline bool ofl_rounds_up(ulong2 number) {
    return number.x > ofl_top_bit || (number.x == ofl_top_bit && (number.y & 1));
}

// The value nearest to significand * 2^(exponent - bias - 127). The significand need not be normalised.
__attribute__((noinline)) ulong2 ofl_pack_f80(int is_negative, int exponent, ulong2 significand) {
    if (ofl_is_zero_i128(significand))
        return ofl_make_f80(is_negative, 0, 0);
    int spare = (int)ofl_leading_zeros_i128(significand);
    int shift = min(spare, exponent - 1);
    significand = shift >= 0 ? ofl_shl_i128(significand, shift) : ofl_shift_sticky_i128(significand, -shift);
    exponent -= shift;
    ulong rounded = significand.y + ofl_rounds_up(significand);
    if (rounded < significand.y) {
        rounded = ofl_top_bit;
        exponent++;
    }
    if (exponent >= ofl_special_f80)
        return ofl_infinity_f80(is_negative);
    return ofl_make_f80(is_negative, rounded < ofl_top_bit ? 0 : exponent, rounded);
}

__attribute__((noinline)) ulong2 ofl_fadd_f80(ulong2 a, ulong2 b) {
    bool subtracts = ofl_sign_f80(a ^ b);
    if (ofl_unordered_f80(a, b) || (subtracts && ofl_is_infinite_f80(a) && ofl_is_infinite_f80(b)))
        return ofl_invalid_f80(a, b);
    bool swaps = ofl_ult_i128(ofl_abs_i128(ofl_rank_f80(a)), ofl_abs_i128(ofl_rank_f80(b)));
    ulong2 large = swaps ? b : a;
    ulong2 small = swaps ? a : b;
    if (ofl_is_infinite_f80(large))
        return large;
    // One bit is left free at the top for the carry.
    uint gap = (uint)(ofl_exponent_f80(large) - ofl_exponent_f80(small));
    ulong2 aligned = ofl_shift_sticky_i128((ulong2)(0, small.x), gap + 1);
    ulong2 sum = ofl_add_i128(ofl_lshr_i128((ulong2)(0, large.x), 1), ofl_negate_if_i128(aligned, subtracts));
    bool is_negative = ofl_sign_f80(ofl_is_zero_i128(sum) ? a & b : large);
    return ofl_pack_f80(is_negative, ofl_exponent_f80(large) + 1, sum);
}

static inline ulong2 ofl_fsub_f80(ulong2 a, ulong2 b) {
    return ofl_fadd_f80(a, ofl_is_nan_f80(b) ? b : ofl_fneg_f80(b));
}

__attribute__((noinline)) ulong2 ofl_fmul_f80(ulong2 a, ulong2 b) {
    bool is_infinite = ofl_is_infinite_f80(a) || ofl_is_infinite_f80(b);
    if (ofl_unordered_f80(a, b) || (is_infinite && (a.x == 0 || b.x == 0)))
        return ofl_invalid_f80(a, b);
    if (is_infinite)
        return ofl_infinity_f80(ofl_sign_f80(a ^ b));
    int exponent = ofl_exponent_f80(a) + ofl_exponent_f80(b) - ofl_bias_f80 + 1;
    return ofl_pack_f80(ofl_sign_f80(a ^ b), exponent, (ulong2)(a.x * b.x, mul_hi(a.x, b.x)));
}

__attribute__((noinline)) ulong2 ofl_fdiv_f80(ulong2 a, ulong2 b) {
    bool is_negative = ofl_sign_f80(a ^ b);
    if (ofl_unordered_f80(a, b) || (a.x | b.x) == 0 || (ofl_is_infinite_f80(a) && ofl_is_infinite_f80(b)))
        return ofl_invalid_f80(a, b);
    if (ofl_is_infinite_f80(a) || b.x == 0)
        return ofl_infinity_f80(is_negative);
    if (ofl_is_infinite_f80(b) || a.x == 0)
        return ofl_make_f80(is_negative, 0, 0);
    // 63 bits of the quotient or 64, then 8 more, and a sticky bit for the remainder.
    ulong2 dividend = ofl_lshr_i128((ulong2)(0, a.x << clz(a.x)), 1);
    ulong2 divisor = ofl_zext_i128(b.x << clz(b.x));
    ulong2 high = ofl_udiv_i128(dividend, divisor);
    ulong2 rest = ofl_shl_i128(ofl_sub_i128(dividend, ofl_mul_i128(high, divisor)), 8);
    ulong2 low = ofl_udiv_i128(rest, divisor);
    bool is_inexact = !ofl_eq_i128(rest, ofl_mul_i128(low, divisor));
    int exponent = ofl_exponent_f80(a) - (int)clz(a.x) - ofl_exponent_f80(b) + (int)clz(b.x) + ofl_bias_f80;
    return ofl_pack_f80(is_negative, exponent, (ulong2)(low.x << 56 | is_inexact, high.x));
}

static inline ulong2 ofl_uitof_f80(ulong2 integer) {
    return ofl_pack_f80(false, ofl_bias_f80 + 127, integer);
}

static inline ulong2 ofl_sitof_f80(ulong2 integer) {
    return ofl_pack_f80(ofl_is_negative_i128(integer), ofl_bias_f80 + 127, ofl_abs_i128(integer));
}

// Rounds toward zero, for both signed and unsigned results. What is out of range is undefined in C.
static inline ulong2 ofl_to_integer_f80(ulong2 a) {
    int exponent = min(ofl_exponent_f80(a) - ofl_bias_f80, 127);
    ulong2 magnitude = exponent < 0 ? (ulong2)0 : ofl_lshr_i128((ulong2)(0, a.x), 127 - exponent);
    return ofl_negate_if_i128(magnitude, ofl_sign_f80(a));
}

// From the bits of an IEEE format. `special` is its exponent of infinity.
static inline ulong2 ofl_from_ieee_f80(ulong bits, int fraction_bits, int special) {
    bool is_negative = bits >> fraction_bits > (ulong)special;
    int exponent = (int)(bits >> fraction_bits) & special;
    ulong significand = (bits << (63 - fraction_bits) & ~ofl_top_bit) | (exponent ? ofl_top_bit : 0);
    if (exponent == special)
        return ofl_make_f80(is_negative, ofl_special_f80, significand | (ulong)(significand << 1 != 0) << 62);
    return ofl_pack_f80(is_negative, max(exponent, 1) - special / 2 + ofl_bias_f80, (ulong2)(0, significand));
}

static inline ulong ofl_to_ieee_f80(ulong2 a, int fraction_bits, int special) {
    ulong sign = (ulong)(ofl_sign_f80(a) ? special + 1 : 0) << fraction_bits;
    ulong infinity = sign | (ulong)special << fraction_bits;
    int exponent = ofl_exponent_f80(a) - ofl_bias_f80 + special / 2;
    if (ofl_is_nan_f80(a))
        return infinity | (a.x << 1 | ofl_top_bit) >> (64 - fraction_bits);
    if (exponent >= special)
        return infinity;
    ulong2 kept = ofl_shift_sticky_i128((ulong2)(0, a.x), 63 - fraction_bits + max(1 - exponent, 0));
    // The integer bit, and any carry from rounding, add themselves to the exponent.
    return sign | (((ulong)max(exponent - 1, 0) << fraction_bits) + kept.y + ofl_rounds_up(kept));
}

static inline ulong2 ofl_extend_f32(float a) {
    return ofl_from_ieee_f80(as_uint(a), 23, 0xff);
}

static inline ulong2 ofl_extend_f64(double a) {
    return ofl_from_ieee_f80(as_ulong(a), 52, 0x7ff);
}

static inline float ofl_narrow_f32(ulong2 a) {
    return as_float((uint)ofl_to_ieee_f80(a, 23, 0xff));
}

static inline double ofl_narrow_f64(ulong2 a) {
    return as_double(ofl_to_ieee_f80(a, 52, 0x7ff));
}
