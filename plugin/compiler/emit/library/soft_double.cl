// `double` as the ulong of its bits, for the portable <math.h> on a device that lacks the type. It has no use
// for the bits of a NaN.

#define ofl_soft_size(a) ((a)&LONG_MAX)

#define ofl_soft_infinity 0x7ff0000000000000UL

// A float of the same kind and sign, on which the device can work out a result that is 0, infinite or a NaN.
static inline float ofl_soft_kind(ulong a) {
    ulong size = ofl_soft_size(a);
    uint kind = size > ofl_soft_infinity    ? 0x7fc00000
                : size == ofl_soft_infinity ? 0x7f800000
                : size                      ? 0x3f800000
                                            : 0;
    return as_float(kind | ((uint)(a >> 32) & 0x80000000));
}

#define ofl_soft_is_ordinary(a) (ofl_soft_size(a) - 1 < ofl_soft_infinity - 1)

static inline ulong ofl_soft_widen(float x) {
    ulong special =
        ofl_soft_infinity | (ulong)(as_uint(x) >> 31) << 63 | (ulong)(as_uint(x) & 0x7fffff) << 29;
    return (as_uint(x) & 0x7fffffff) >= 0x7f800000 ? special : ofl_pack_f64(ofl_unpack_f32(x));
}

static inline float ofl_soft_narrow(ulong a) {
    return ofl_soft_is_ordinary(a) ? ofl_pack_f32(ofl_unpack_f64(a)) : ofl_soft_kind(a);
}

__attribute__((noinline)) ulong ofl_soft_fadd(ulong a, ulong b) {
    if (max(ofl_soft_size(a), ofl_soft_size(b)) >= ofl_soft_infinity)
        return ofl_soft_widen(ofl_soft_kind(a) + ofl_soft_kind(b));
    return ofl_pack_f64(ofl_add_finite(ofl_unpack_f64(a), ofl_unpack_f64(b)));
}

#define ofl_soft_fneg(a) ((a) ^ 1UL << 63)

#define ofl_soft_fsub(a, b) ofl_soft_fadd(a, ofl_soft_fneg(b))

#define ofl_soft_fabs_f64(a) ofl_soft_size(a)

#define ofl_soft_copysign_f64(a, b) (ofl_soft_size(a) | ((b)&1UL << 63))

__attribute__((noinline)) ulong ofl_soft_fmul(ulong a, ulong b) {
    if (!ofl_soft_is_ordinary(a) || !ofl_soft_is_ordinary(b))
        return ofl_soft_widen(ofl_soft_kind(a) * ofl_soft_kind(b));
    ofl_finite x = ofl_normalise(ofl_unpack_f64(a), 63);
    ofl_finite y = ofl_normalise(ofl_unpack_f64(b), 63);
    ofl_finite product = {mul_hi(x.digits, y.digits) | (x.digits * y.digits != 0),
                          x.exponent + y.exponent + 64, x.is_negative != y.is_negative};
    return ofl_pack_f64(product);
}

// Long division, by eleven digits. `x` is the quotient so far, and `y` the remainder.
static inline ulong2 ofl_divide_further(ulong2 so_far, ulong divisor) {
    ulong digits = (so_far.y << 11) / divisor;
    return (ulong2)((so_far.x << 11) + digits, (so_far.y << 11) - digits * divisor);
}

__attribute__((noinline)) ulong ofl_soft_fdiv(ulong a, ulong b) {
    if (!ofl_soft_is_ordinary(a) || !ofl_soft_is_ordinary(b))
        return ofl_soft_widen(ofl_soft_kind(a) / ofl_soft_kind(b));
    ofl_finite x = ofl_normalise(ofl_unpack_f64(a), 52);
    ofl_finite y = ofl_normalise(ofl_unpack_f64(b), 52);
    ulong2 part = ofl_divide_further(ofl_divide_further((ulong2)(0, x.digits), y.digits), y.digits);
    part = ofl_divide_further(ofl_divide_further(ofl_divide_further(part, y.digits), y.digits), y.digits);
    ofl_finite quotient = {part.x << 1 | (part.y != 0), x.exponent - y.exponent - 56,
                           x.is_negative != y.is_negative};
    return ofl_pack_f64(quotient);
}

// The device's guess gives 32 digits after one of Newton's steps, and the remainder gives 23 more.
__attribute__((noinline)) ulong ofl_soft_sqrt_f64(ulong a) {
    if (!ofl_soft_is_ordinary(a) || a >> 63)
        return ofl_soft_size(a) ? ofl_soft_widen(sqrt(ofl_soft_kind(a))) : a;
    ofl_finite x = ofl_normalise(ofl_unpack_f64(a), 52);
    ulong square = x.digits << (10 + (x.exponent & 1));
    ulong root = (ulong)sqrt((float)square);
    root = min((root + square / root) / 2, (ulong)UINT_MAX);
    root -= root * root > square;
    ulong rest = (square - root * root) << 23;
    ulong more = rest / (2 * root);
    long excess = ((rest - more * 2 * root) << 23) - more * more;
    ofl_finite result = {((root << 23) + more - (excess < 0)) << 1 | (excess != 0), (x.exponent >> 1) - 29,
                         false};
    return ofl_pack_f64(result);
}

#define ofl_soft_unordered(a, b) (max(ofl_soft_size(a), ofl_soft_size(b)) > ofl_soft_infinity)

// It is ordered as the numbers are, and the same for both zeros.
#define ofl_soft_rank(a) ((a) >> 63 ? -(long)ofl_soft_size(a) : (long)(a))

#define ofl_soft_feq(a, b) (!ofl_soft_unordered(a, b) && ofl_soft_rank(a) == ofl_soft_rank(b))

#define ofl_soft_flt(a, b) (!ofl_soft_unordered(a, b) && ofl_soft_rank(a) < ofl_soft_rank(b))

#define ofl_soft_fle(a, b) (!ofl_soft_unordered(a, b) && ofl_soft_rank(a) <= ofl_soft_rank(b))

static inline ulong ofl_soft_uitof(ulong integer) {
    return ofl_pack_f64(((ofl_finite){integer, 0, false}));
}

static inline ulong ofl_soft_sitof(ulong integer) {
    return ofl_soft_uitof(abs((long)integer)) | (integer & 1UL << 63);
}

// What is out of range is undefined in C.
static inline ulong ofl_soft_to_integer(ulong a) {
    ofl_finite x = ofl_unpack_f64(a);
    ulong size = x.exponent >= 0 ? x.digits << x.exponent : x.digits >> min(-x.exponent, 63);
    return x.is_negative ? -size : size;
}
