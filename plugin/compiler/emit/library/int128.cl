// 128-bit integers, as a ulong2 of the low and the high half. Not every device has __int128.

static inline ulong2 ofl_zext_i128(ulong a) {
    return (ulong2)(a, 0);
}

static inline ulong2 ofl_sext_i128(ulong a) {
    return (ulong2)(a, (ulong)((long)a >> 63));
}

static inline ulong ofl_low_i128(ulong2 a) {
    return a.x;
}

static inline ulong2 ofl_and_i128(ulong2 a, ulong2 b) {
    return a & b;
}

static inline ulong2 ofl_or_i128(ulong2 a, ulong2 b) {
    return a | b;
}

static inline ulong2 ofl_xor_i128(ulong2 a, ulong2 b) {
    return a ^ b;
}

static inline ulong2 ofl_add_i128(ulong2 a, ulong2 b) {
    ulong low = a.x + b.x;
    return (ulong2)(low, a.y + b.y + (low < a.x));
}

static inline ulong2 ofl_sub_i128(ulong2 a, ulong2 b) {
    return (ulong2)(a.x - b.x, a.y - b.y - (a.x < b.x));
}

static inline ulong2 ofl_mul_i128(ulong2 a, ulong2 b) {
    return (ulong2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);
}

static inline bool ofl_eq_i128(ulong2 a, ulong2 b) {
    return a.x == b.x && a.y == b.y;
}

static inline bool ofl_ult_i128(ulong2 a, ulong2 b) {
    return a.y == b.y ? a.x < b.x : a.y < b.y;
}

static inline bool ofl_slt_i128(ulong2 a, ulong2 b) {
    return a.y == b.y ? a.x < b.x : (long)a.y < (long)b.y;
}

static inline bool ofl_is_zero_i128(ulong2 a) {
    return (a.x | a.y) == 0;
}

static inline bool ofl_is_negative_i128(ulong2 a) {
    return (long)a.y < 0;
}

static inline ulong2 ofl_negate_if_i128(ulong2 a, bool negate) {
    return negate ? ofl_sub_i128((ulong2)0, a) : a;
}

static inline ulong2 ofl_abs_i128(ulong2 a) {
    return ofl_negate_if_i128(a, ofl_is_negative_i128(a));
}

static inline uint ofl_leading_zeros_i128(ulong2 a) {
    return (uint)(a.y ? clz(a.y) : 64 + clz(a.x));
}

// OpenCL takes a count modulo 64, so the bits that cross between the halves move in two steps.
static inline ulong2 ofl_shl_i128(ulong2 a, uint count) {
    return count & 64 ? (ulong2)(0, a.x << count) : (ulong2)(a.x << count, a.y << count | a.x >> 1 >> ~count);
}

static inline ulong2 ofl_lshr_i128(ulong2 a, uint count) {
    return count & 64 ? (ulong2)(a.y >> count, 0) : (ulong2)(a.x >> count | a.y << 1 << ~count, a.y >> count);
}

static inline ulong2 ofl_ashr_i128(ulong2 a, uint count) {
    return ofl_is_negative_i128(a) ? ~ofl_lshr_i128(~a, count) : ofl_lshr_i128(a, count);
}

// Shifts right by any count, and sets the lowest bit if a one was lost, so that rounding still sees it.
static inline ulong2 ofl_shift_sticky_i128(ulong2 a, uint count) {
    ulong2 kept = count < 128 ? ofl_lshr_i128(a, count) : (ulong2)0;
    return kept | ofl_zext_i128(!ofl_eq_i128(ofl_shl_i128(kept, count), a));
}

// A divisor of zero gives zero; the caller has reported it.
__attribute__((noinline)) ulong2 ofl_udiv_i128(ulong2 a, ulong2 b) {
    if (ofl_is_zero_i128(b) || ofl_ult_i128(a, b))
        return (ulong2)0;
    if (a.y == 0)
        return ofl_zext_i128(a.x / b.x);
    uint steps = ofl_leading_zeros_i128(b) - ofl_leading_zeros_i128(a);
    ulong2 quotient = (ulong2)0;
    b = ofl_shl_i128(b, steps);
    for (uint i = 0; i <= steps; i++) {
        bool fits = !ofl_ult_i128(a, b);
        a = fits ? ofl_sub_i128(a, b) : a;
        quotient = ofl_shl_i128(quotient, 1) | ofl_zext_i128(fits);
        b = ofl_lshr_i128(b, 1);
    }
    return quotient;
}

static inline ulong2 ofl_urem_i128(ulong2 a, ulong2 b) {
    return ofl_sub_i128(a, ofl_mul_i128(ofl_udiv_i128(a, b), b));
}

static inline ulong2 ofl_sdiv_i128(ulong2 a, ulong2 b) {
    return ofl_negate_if_i128(ofl_udiv_i128(ofl_abs_i128(a), ofl_abs_i128(b)), ofl_is_negative_i128(a ^ b));
}

static inline ulong2 ofl_srem_i128(ulong2 a, ulong2 b) {
    return ofl_sub_i128(a, ofl_mul_i128(ofl_sdiv_i128(a, b), b));
}

// Keeps 64 bits, the last of them sticky, so that a later conversion to float or double rounds as if once.
static inline ulong2 ofl_keep_64_bits_i128(ulong2 a) {
    uint excess = 64 - (uint)clz(a.y);
    return ofl_shl_i128(ofl_shift_sticky_i128(a, excess), excess);
}

static inline ulong2 ofl_keep_64_signed_bits_i128(ulong2 a) {
    return ofl_negate_if_i128(ofl_keep_64_bits_i128(ofl_abs_i128(a)), ofl_is_negative_i128(a));
}
