// The functions of <math.h> on long double that have one right answer. The others run on the host.

static inline ulong2 ofl_copysign_f80(ulong2 a, ulong2 sign) {
    return ofl_sign_f80(a ^ sign) ? ofl_fneg_f80(a) : a;
}

static inline ulong2 ofl_fabs_f80(ulong2 a) {
    return ofl_copysign_f80(a, (ulong2)0);
}

static inline ulong2 ofl_fmin_f80(ulong2 a, ulong2 b) {
    return ofl_fle_f80(b, a) || ofl_is_nan_f80(a) ? b : a;
}

static inline ulong2 ofl_fmax_f80(ulong2 a, ulong2 b) {
    return ofl_flt_f80(a, b) || ofl_is_nan_f80(a) ? b : a;
}

static inline ulong2 ofl_ldexp_f80(ulong2 a, uint exponent) {
    if (ofl_is_nan_f80(a) || ofl_is_infinite_f80(a))
        return a;
    int step = clamp((int)exponent, -2 * ofl_special_f80, 2 * ofl_special_f80);
    return ofl_pack_f80(ofl_sign_f80(a), ofl_exponent_f80(a) + step, (ulong2)(0, a.x));
}

static inline uint ofl_frexp_exponent_f80(ulong2 a) {
    if (a.x == 0 || ofl_exponent_f80(a) == ofl_special_f80)
        return 0;
    return ofl_exponent_f80(a) - (int)clz(a.x) - ofl_bias_f80 + 1;
}

static inline ulong2 ofl_frexp_f80(ulong2 a) {
    return ofl_ldexp_f80(a, -ofl_frexp_exponent_f80(a));
}

static inline ulong2 ofl_trunc_f80(ulong2 a) {
    int exponent = ofl_exponent_f80(a) - ofl_bias_f80;
    if (exponent < 0)
        return ofl_make_f80(ofl_sign_f80(a), 0, 0);
    return exponent < 63 ? (ulong2)(a.x & ~0UL << (63 - exponent), a.y) : a;
}

// 2 to the `exponent`, with the sign of `a`.
static inline ulong2 ofl_signed_power_f80(ulong2 a, int exponent) {
    return ofl_make_f80(ofl_sign_f80(a), ofl_bias_f80 + exponent, ofl_top_bit);
}

// `a` without its fraction, and then one further from zero if `away`.
static inline ulong2 ofl_whole_f80(ulong2 a, bool away) {
    return away ? ofl_fadd_f80(ofl_trunc_f80(a), ofl_signed_power_f80(a, 0)) : ofl_trunc_f80(a);
}

static inline ulong2 ofl_floor_f80(ulong2 a) {
    return ofl_whole_f80(a, ofl_flt_f80(a, ofl_trunc_f80(a)));
}

static inline ulong2 ofl_ceil_f80(ulong2 a) {
    return ofl_whole_f80(a, ofl_flt_f80(ofl_trunc_f80(a), a));
}

static inline ulong2 ofl_modf_f80(ulong2 a) {
    return ofl_copysign_f80(ofl_is_infinite_f80(a) ? (ulong2)0 : ofl_fsub_f80(a, ofl_trunc_f80(a)), a);
}

static inline ulong2 ofl_round_f80(ulong2 a) {
    return ofl_whole_f80(a, ofl_exponent_f80(ofl_modf_f80(a)) == ofl_bias_f80 - 1);
}

// A sum of at least 2 to the 63 has no room for a fraction, so the addition rounds it away.
static inline ulong2 ofl_rint_f80(ulong2 a) {
    if (ofl_exponent_f80(a) >= ofl_bias_f80 + 63)
        return a;
    ulong2 large = ofl_signed_power_f80(a, 63);
    return ofl_copysign_f80(ofl_fsub_f80(ofl_fadd_f80(a, large), large), a);
}

__attribute__((noinline)) ulong2 ofl_sqrt_f80(ulong2 a) {
    if (ofl_is_nan_f80(a) || (ofl_sign_f80(a) && a.x != 0))
        return ofl_invalid_f80(a, a);
    if (a.x == 0 || ofl_is_infinite_f80(a))
        return a;
    int exponent = ofl_exponent_f80(a) - (int)clz(a.x) - ofl_bias_f80;
    ulong2 square = ofl_lshr_i128((ulong2)(0, a.x << clz(a.x)), ~exponent & 1);
    ulong root = 0;
    for (ulong bit = ofl_top_bit; bit != 0; bit >>= 1) {
        ulong2 trial = ofl_zext_i128(root | bit);
        root = ofl_ult_i128(square, ofl_mul_i128(trial, trial)) ? root : trial.x;
    }
    // (root + 1/2)^2 is root^2 + root + 1/4, so there is never a tie.
    ulong2 rest = ofl_sub_i128(square, ofl_mul_i128(ofl_zext_i128(root), ofl_zext_i128(root)));
    ulong fraction = ofl_ult_i128(ofl_zext_i128(root), rest) ? ~0UL : 0;
    return ofl_pack_f80(false, (exponent >> 1) + ofl_bias_f80, (ulong2)(fraction, root));
}
