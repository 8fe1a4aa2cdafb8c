// IEEE's formats in integers, rounding to nearest even: what subnormals.cl and soft_double.cl are made of.
//
// A format is its bits of fraction, and its exponent of infinity. Nothing here has a loop, since a lane pays
// no fuel for one.

// A finite number: digits * 2^exponent. A result has the tag for its type, since a part is named by its first
// name.
typedef struct finite {
    ulong digits;
    int exponent;
    bool is_negative;
} ofl_finite;

static inline struct finite ofl_unpack_ieee(ulong bits, int fraction_bits, int special) {
    int biased = (int)(bits >> fraction_bits) & special;
    ulong one = 1UL << fraction_bits;
    return (ofl_finite){(bits & (one - 1)) | (biased ? one : 0), max(biased, 1) - special / 2 - fraction_bits,
                        bits >> fraction_bits > (ulong)special};
}

// Puts its first digit at the bit `top`.
static inline struct finite ofl_normalise(ofl_finite x, int top) {
    int shift = x.digits ? (int)clz(x.digits) - (63 - top) : 0;
    return (ofl_finite){x.digits << shift, x.exponent - shift, x.is_negative};
}

// The lowest bit of the result is set if any that was dropped is.
static inline ulong ofl_shift_stickily(ulong bits, int count) {
    return count < 64 ? bits >> count | (bits >> count << count != bits) : bits != 0;
}

// The first digit, and any carry from rounding, add themselves to the exponent.
static inline ulong ofl_pack_ieee(ofl_finite x, int fraction_bits, int special) {
    x = ofl_normalise(x, 63);
    int biased = x.exponent + 63 + special / 2;
    ulong quarters = ofl_shift_stickily(x.digits, 61 - fraction_bits + max(1 - biased, 0));
    ulong rounded = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
    ulong size = biased >= special ? (ulong)special << fraction_bits
                                   : ((ulong)max(biased - 1, 0) << fraction_bits) + rounded;
    return (ulong)(x.is_negative ? special + 1 : 0) << fraction_bits | (x.digits ? size : 0);
}

// For at most 53 digits each. The result is fit only to be rounded.
static inline struct finite ofl_add_finite(ofl_finite a, ofl_finite b) {
    a = ofl_normalise(a, 62);
    b = ofl_normalise(b, 62);
    bool is_in_order =
        !b.digits || (a.digits && (a.exponent != b.exponent ? a.exponent > b.exponent : a.digits > b.digits));
    ofl_finite large = is_in_order ? a : b;
    ulong part = ofl_shift_stickily(is_in_order ? b.digits : a.digits, abs(a.exponent - b.exponent));
    large.digits += a.is_negative == b.is_negative ? part : -part;
    large.is_negative = large.digits ? large.is_negative : a.is_negative && b.is_negative;
    return large;
}

#define ofl_unpack_f32(x) ofl_unpack_ieee(as_uint(x), 23, 0xff)

#define ofl_pack_f32(x) as_float((uint)ofl_pack_ieee(x, 23, 0xff))

#define ofl_unpack_f64(bits) ofl_unpack_ieee(bits, 52, 0x7ff)

#define ofl_pack_f64(x) ofl_pack_ieee(x, 52, 0x7ff)
