// Masks, memory and division for vectors of 16 lanes. No function here touches what an idle lane points at.
//
// OpenCL C cannot spell a masked access, so on x86 these use Clang's builtins, and elsewhere loops.

// A bit for each lane.
OFL_VECTOR_FUNCTION uint ofl_vector_bits(int16 mask) {
#if OFL_AVX512
    return __builtin_ia32_cvtd2mask512(mask);
#elif OFL_AVX2
    return __builtin_ia32_movmskps256(as_float8(mask.lo)) | __builtin_ia32_movmskps256(as_float8(mask.hi))
                                                                << 8;
#else
    int16 bits = mask & (int16)1 << OFL_LANE_NUMBERS;
    int4 quarters = bits.lo.lo | bits.lo.hi | bits.hi.lo | bits.hi.hi;
    return quarters.x | quarters.y | quarters.z | quarters.w;
#endif
}

OFL_VECTOR_FUNCTION bool ofl_vector_any(int16 mask) {
#if OFL_AVX2
    return __builtin_ia32_movmskps256(as_float8(mask.lo | mask.hi));
#else
    return ofl_vector_bits(mask);
#endif
}

OFL_VECTOR_FUNCTION uint ofl_vector_first(int16 mask) {
    return __builtin_ctz(ofl_vector_bits(mask));
}

OFL_VECTOR_FUNCTION bool ofl_vector_likely(bool condition) {
    return __builtin_expect(condition, true);
}

// A lane that could trap is idle, or has failed already.
OFL_RARE_FUNCTION void ofl_vector_divide_long(ulong *x, const ulong *y, bool is_signed) {
    for (int lane = 0; lane < 16; lane++) {
        if (is_signed && y[lane] == ~0ul)
            x[lane] = -x[lane];
        else if (y[lane])
            x[lane] = is_signed ? (long)x[lane] / (long)y[lane] : x[lane] / y[lane];
    }
}

OFL_VECTOR_FUNCTION ulong16 ofl_vector_quotient_i64(ulong16 x, ulong16 y, bool is_signed) {
    if (!ofl_vector_any(OFL_CONVERT(int16, (x | y) > INT_MAX)))
        return OFL_CONVERT(ulong16, OFL_QUOTIENT(uint16, OFL_CONVERT(int16, x), OFL_CONVERT(int16, y)));
    ulong16 operands[] = {x, y};
    ofl_vector_divide_long((ulong *)&operands[0], (ulong *)&operands[1], is_signed);
    return operands[0];
}

#define ofl_at(type, address) (*(__global OFL_ANY_##type *)(address))

// A plain access lets the optimiser see what a builtin would hide.
#define ofl_is_known_full(mask) \
    (__builtin_constant_p(ofl_vector_bits(mask)) && ofl_vector_bits(mask) == 0xffff)

// What lies between two active lanes is mapped, so a full load is safe if the first and last are active.
#define ofl_load_in_loop(type, address, mask)                                            \
    uint lanes = ofl_vector_bits(mask);                                                  \
    if (__builtin_expect((lanes & 0x8001) == 0x8001, true))                              \
        return ofl_at(type##16, address);                                                \
    type##16 values = 0;                                                                 \
    _Pragma("nounroll") for (; lanes; lanes &= lanes - 1) values[__builtin_ctz(lanes)] = \
        ofl_at(type, (address) + __builtin_ctz(lanes) * sizeof(type));                   \
    return values

// Before AVX-512, masked stores are slow enough to be worth a test.
#define ofl_store_if_full(type, address, mask, values)                            \
    if (OFL_AVX512 ? ofl_is_known_full(mask) : ofl_vector_bits(mask) == 0xffff) { \
        ofl_at(type##16, address) = (values);                                     \
        return;                                                                   \
    }

#define ofl_store_in_loop(type, address, mask, values)                                      \
    _Pragma("nounroll") for (uint lanes = ofl_vector_bits(mask); lanes; lanes &= lanes - 1) \
        ofl_at(type, (address) + __builtin_ctz(lanes) * sizeof(type)) = (values)[__builtin_ctz(lanes)]

// Idle lanes use a spare variable, which is quicker than branches that cannot be predicted.
#define ofl_divert_idle_lanes(addresses, mask) \
    ulong spare = 0;                           \
    addresses = OFL_CONVERT(long16, mask) ? addresses : (ulong16)((ulong)&spare)

#define ofl_gather_in_loop(type, addresses, mask)                                                         \
    ofl_divert_idle_lanes(addresses, mask);                                                               \
    type##16 values = 0;                                                                                  \
    _Pragma("unroll") for (int lane = 0; lane < 16; lane++) values[lane] = ofl_at(type, addresses[lane]); \
    return values

#define ofl_scatter_in_loop(type, addresses, mask, values) \
    ofl_divert_idle_lanes(addresses, mask);                \
    _Pragma("unroll") for (int lane = 0; lane < 16; lane++) ofl_at(type, addresses[lane]) = (values)[lane]

// The builtins take pointers with no address space.
#define ofl_raw(address, offset) ((void *)((ulong)(address) + (offset)))

OFL_VECTOR_FUNCTION uchar16 ofl_vector_load_i8(__global char *address, int16 mask) {
    if (ofl_is_known_full(mask))
        return ofl_at(uchar16, address);
#if OFL_AVX512
    return as_uchar16(
        __builtin_ia32_loaddquqi128_mask(ofl_raw(address, 0), (char16)0, ofl_vector_bits(mask)));
#else
    ofl_load_in_loop(uchar, address, mask);
#endif
}

OFL_VECTOR_FUNCTION ushort16 ofl_vector_load_i16(__global char *address, int16 mask) {
    if (ofl_is_known_full(mask))
        return ofl_at(ushort16, address);
#if OFL_AVX512
    return as_ushort16(
        __builtin_ia32_loaddquhi256_mask(ofl_raw(address, 0), (short16)0, ofl_vector_bits(mask)));
#else
    ofl_load_in_loop(ushort, address, mask);
#endif
}

OFL_VECTOR_FUNCTION uint16 ofl_vector_load_i32(__global char *address, int16 mask) {
    if (ofl_is_known_full(mask))
        return ofl_at(uint16, address);
#if OFL_AVX512
    return as_uint16(__builtin_ia32_loaddqusi512_mask(ofl_raw(address, 0), (int16)0, ofl_vector_bits(mask)));
#elif OFL_AVX2
    return as_uint16((int16)(__builtin_ia32_maskloadd256(ofl_raw(address, 0), mask.lo),
                             __builtin_ia32_maskloadd256(ofl_raw(address, 32), mask.hi)));
#else
    ofl_load_in_loop(uint, address, mask);
#endif
}

OFL_VECTOR_FUNCTION ulong16 ofl_vector_load_i64(__global char *address, int16 mask) {
    if (ofl_is_known_full(mask))
        return ofl_at(ulong16, address);
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    return as_ulong16((long16)(__builtin_ia32_loaddqudi512_mask(ofl_raw(address, 0), (long8)0, lanes),
                               __builtin_ia32_loaddqudi512_mask(ofl_raw(address, 64), (long8)0, lanes >> 8)));
#elif OFL_AVX2
    long16 wide = OFL_CONVERT(long16, mask);
    return as_ulong16((long16)(__builtin_ia32_maskloadq256(ofl_raw(address, 0), wide.s0123),
                               __builtin_ia32_maskloadq256(ofl_raw(address, 32), wide.s4567),
                               __builtin_ia32_maskloadq256(ofl_raw(address, 64), wide.s89ab),
                               __builtin_ia32_maskloadq256(ofl_raw(address, 96), wide.scdef)));
#else
    ofl_load_in_loop(ulong, address, mask);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_store_i8(__global char *address, int16 mask, uchar16 values) {
    ofl_store_if_full(uchar, address, mask, values);
#if OFL_AVX512
    __builtin_ia32_storedquqi128_mask(ofl_raw(address, 0), as_char16(values), ofl_vector_bits(mask));
#else
    ofl_store_in_loop(uchar, address, mask, values);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_store_i16(__global char *address, int16 mask, ushort16 values) {
    ofl_store_if_full(ushort, address, mask, values);
#if OFL_AVX512
    __builtin_ia32_storedquhi256_mask(ofl_raw(address, 0), as_short16(values), ofl_vector_bits(mask));
#else
    ofl_store_in_loop(ushort, address, mask, values);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_store_i32(__global char *address, int16 mask, uint16 values) {
    ofl_store_if_full(uint, address, mask, values);
#if OFL_AVX512
    __builtin_ia32_storedqusi512_mask(ofl_raw(address, 0), as_int16(values), ofl_vector_bits(mask));
#elif OFL_AVX2
    __builtin_ia32_maskstored256(ofl_raw(address, 0), mask.lo, as_int8(values.lo));
    __builtin_ia32_maskstored256(ofl_raw(address, 32), mask.hi, as_int8(values.hi));
#else
    ofl_store_in_loop(uint, address, mask, values);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_store_i64(__global char *address, int16 mask, ulong16 values) {
    ofl_store_if_full(ulong, address, mask, values);
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    __builtin_ia32_storedqudi512_mask(ofl_raw(address, 0), as_long8(values.lo), lanes);
    __builtin_ia32_storedqudi512_mask(ofl_raw(address, 64), as_long8(values.hi), lanes >> 8);
#elif OFL_AVX2
    long16 wide = OFL_CONVERT(long16, mask);
    __builtin_ia32_maskstoreq256(ofl_raw(address, 0), wide.s0123, as_long4(values.s0123));
    __builtin_ia32_maskstoreq256(ofl_raw(address, 32), wide.s4567, as_long4(values.s4567));
    __builtin_ia32_maskstoreq256(ofl_raw(address, 64), wide.s89ab, as_long4(values.s89ab));
    __builtin_ia32_maskstoreq256(ofl_raw(address, 96), wide.scdef, as_long4(values.scdef));
#else
    ofl_store_in_loop(ulong, address, mask, values);
#endif
}

OFL_VECTOR_FUNCTION uchar16 ofl_vector_gather_i8(ulong16 addresses, int16 mask) {
    ofl_gather_in_loop(uchar, addresses, mask);
}

OFL_VECTOR_FUNCTION ushort16 ofl_vector_gather_i16(ulong16 addresses, int16 mask) {
    ofl_gather_in_loop(ushort, addresses, mask);
}

OFL_VECTOR_FUNCTION uint16 ofl_vector_gather_i32(ulong16 addresses, int16 mask) {
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    return as_uint16(
        (int16)(__builtin_ia32_gatherdiv16si((int8)0, 0, as_long8(addresses.lo), lanes, 1),
                __builtin_ia32_gatherdiv16si((int8)0, 0, as_long8(addresses.hi), lanes >> 8, 1)));
#else
    ofl_gather_in_loop(uint, addresses, mask);
#endif
}

OFL_VECTOR_FUNCTION ulong16 ofl_vector_gather_i64(ulong16 addresses, int16 mask) {
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    return as_ulong16(
        (long16)(__builtin_ia32_gatherdiv8di((long8)0, 0, as_long8(addresses.lo), lanes, 1),
                 __builtin_ia32_gatherdiv8di((long8)0, 0, as_long8(addresses.hi), lanes >> 8, 1)));
#else
    ofl_gather_in_loop(ulong, addresses, mask);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_scatter_i8(ulong16 addresses, int16 mask, uchar16 values) {
    ofl_scatter_in_loop(uchar, addresses, mask, values);
}

OFL_VECTOR_FUNCTION void ofl_vector_scatter_i16(ulong16 addresses, int16 mask, ushort16 values) {
    ofl_scatter_in_loop(ushort, addresses, mask, values);
}

OFL_VECTOR_FUNCTION void ofl_vector_scatter_i32(ulong16 addresses, int16 mask, uint16 values) {
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    __builtin_ia32_scatterdiv16si(0, lanes, as_long8(addresses.lo), as_int8(values.lo), 1);
    __builtin_ia32_scatterdiv16si(0, lanes >> 8, as_long8(addresses.hi), as_int8(values.hi), 1);
#else
    ofl_scatter_in_loop(uint, addresses, mask, values);
#endif
}

OFL_VECTOR_FUNCTION void ofl_vector_scatter_i64(ulong16 addresses, int16 mask, ulong16 values) {
#if OFL_AVX512
    uint lanes = ofl_vector_bits(mask);
    __builtin_ia32_scatterdiv8di(0, lanes, as_long8(addresses.lo), as_long8(values.lo), 1);
    __builtin_ia32_scatterdiv8di(0, lanes >> 8, as_long8(addresses.hi), as_long8(values.hi), 1);
#else
    ofl_scatter_in_loop(ulong, addresses, mask, values);
#endif
}
