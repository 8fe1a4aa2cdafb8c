// Integer intrinsics that OpenCL C 1.2 lacks. library.c says how these files are read.

#define ofl_ctz(x) popcount(~((x) | -(x)))

// The operands are unsigned, and the negation of the smallest number is itself.
#define ofl_abs(x) min((x), -(x))

static inline ushort ofl_bswap_i16(ushort x) {
    return (ushort)(x << 8 | x >> 8);
}

static inline uint ofl_bswap_i32(uint x) {
    return rotate(x & 0x00ff00ffU, 24U) | rotate(x & 0xff00ff00U, 8U);
}

static inline ulong ofl_bswap_i64(ulong x) {
    return (ulong)ofl_bswap_i32((uint)x) << 32 | ofl_bswap_i32((uint)(x >> 32));
}

// The rest have the types of the libc or libgcc functions that they stand for.
static inline uint ofl_ffs_i64(ulong x) {
    return x ? (uint)ofl_ctz(x) + 1 : 0;
}

static inline uint ofl_ffs_i32(uint x) {
    return ofl_ffs_i64(x);
}

static inline uint ofl_ones_i64(ulong x) {
    return (uint)popcount(x);
}

static inline uint ofl_parity_i64(ulong x) {
    return ofl_ones_i64(x) & 1;
}

static inline uint ofl_clrsb_i64(ulong x) {
    return (uint)clz((long)x < 0 ? ~x : x) - 1;
}
