// What follows the prelude in a kernel that has vectors. Only compilers built on Clang accept it.

#define OFL_VECTOR_FUNCTION static inline __attribute__((always_inline))
#define OFL_RARE_FUNCTION __attribute__((noinline, cold))

#if defined(__AVX512F__) && defined(__AVX512VL__) && defined(__AVX512BW__) && defined(__AVX512DQ__)
#define OFL_AVX512 1
#else
#define OFL_AVX512 0
#endif
#if defined(__AVX2__) && !OFL_AVX512
#define OFL_AVX2 1
#else
#define OFL_AVX2 0
#endif

#define OFL_ACCESSIBLE(type)                                            \
    typedef type __attribute__((may_alias, aligned(1))) OFL_ANY_##type; \
    typedef type##16 __attribute__((may_alias, aligned(1))) OFL_ANY_##type##16
OFL_ACCESSIBLE(uchar);
OFL_ACCESSIBLE(ushort);
OFL_ACCESSIBLE(uint);
OFL_ACCESSIBLE(ulong);

#define OFL_LANE_NUMBERS ((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define OFL_LANE(vector, lane) (vector)[lane]
#define OFL_PERMUTE __builtin_shufflevector
// OpenCL's convert_ functions reach the optimiser in pieces, which it does not always put together again.
#define OFL_CONVERT(type, vector) __builtin_convertvector(vector, type)

// A processor's own prefetcher stops at the end of each page.
#if OFL_AVX512 || OFL_AVX2
#define OFL_VECTOR_AHEAD(address) __builtin_prefetch((const void *)((ulong)(address) + 4096))
#else
#define OFL_VECTOR_AHEAD(address)
#endif

// As OFL_TO_INT and its fellows.
#define OFL_IN_RANGE(type, x, limit, otherwise) \
    (OFL_CONVERT(type, fabs(x) < limit) ? OFL_CONVERT(type, x) : (type)(otherwise))
#define OFL_TO_INT_16(x) OFL_IN_RANGE(int16, x, 0x1p31f, INT_MIN)
#define OFL_TO_LONG_16(x) OFL_IN_RANGE(long16, x, 0x1p63f, LONG_MIN)
#define OFL_TO_ULONG_16(x) \
    (OFL_CONVERT(long16, (x) >= 0x1p63f) ? OFL_TO_LONG_16((x)-0x1p63f) ^ LONG_MIN : OFL_TO_LONG_16(x))

// The quotient of integers of up to 32 bits is exact in a double once it is truncated. Adding 1.5 * 2^52
// brings it to the low bits, which works for any sign and never traps.
#define OFL_QUOTIENT(type, x, y) \
    OFL_CONVERT(type,            \
                as_long16(OFL_ROUND(trunc, OFL_CONVERT(double16, x) / OFL_CONVERT(double16, y)) + 0x1.8p52))

#if __has_builtin(__builtin_elementwise_trunc) && (OFL_AVX512 || OFL_AVX2)
#define OFL_ROUND(how, x) __builtin_elementwise_##how(x)
#else
#define OFL_ROUND(how, x) how(x)
#endif
