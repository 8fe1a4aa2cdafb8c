// Division and square root of floats, rounded as the host rounds them. OpenCL lets a device be three units
// out in the last place, so its result is only a first guess, which integers correct.

// For a finite number other than 0: its 24 digits, the first of them 1, and its biased exponent.
static inline int2 ofl_digits_of(float x) {
    uint size = as_uint(x) & 0x7fffffff;
    int shift = max((int)clz(size) - 8, 0);
    return (int2)((size << shift & 0x7fffff) | 0x800000, max((int)(size >> 23), 1) - shift);
}

// The same in kind, but never subnormal, which a device may take for 0.
static inline float ofl_kind_of(float x) {
    bool is_ordinary = (as_uint(x) & 0x7fffffff) - 1 < 0x7f7fffff;
    return is_ordinary ? as_float((as_uint(x) & 0x80000000) | 0x3f800000) : x;
}

static inline float ofl_exact_divide_f32(float x, float y) {
    if (fabs(ofl_kind_of(x)) != 1 || fabs(ofl_kind_of(y)) != 1)
        return ofl_kind_of(x) / ofl_kind_of(y);
    int2 top = ofl_digits_of(x);
    int2 bottom = ofl_digits_of(y);
    int exponent = top.y - bottom.y + 127 - (top.x < bottom.x);
    uint dividend = top.x << (top.x < bottom.x);
    uint quotient = (uint)((float)dividend / (float)bottom.x * 0x1p24f) - 16;
    uint rest = (dividend << 24) - quotient * bottom.x;
    quotient += rest / bottom.x;
    uint dropped = min(max(2 - exponent, 1), 27);
    uint digits = quotient >> dropped;
    uint below = quotient << (32 - dropped) | (rest % bottom.x != 0);
    digits += below > 0x80000000 - (digits & 1);
    uint size = exponent > 254 ? 0x7f800000 : ((uint)max(exponent - 1, 0) << 23) + digits;
    return as_float(size | ((as_uint(x) ^ as_uint(y)) & 0x80000000));
}

static inline float ofl_exact_sqrt_f32(float x) {
    if (ofl_kind_of(x) != 1)
        return sqrt(ofl_kind_of(x));
    int2 parts = ofl_digits_of(x);
    uint digits = parts.x << (~parts.y & 1);
    uint root = (uint)sqrt((float)digits * 0x1p25f) - 16;
    root += ((digits << 25) - root * root) / (2 * root);
    root -= (int)((digits << 25) - root * root) < 0;
    return as_float(((uint)((parts.y + 127) / 2 - 1) << 23) + (root + 1) / 2);
}
