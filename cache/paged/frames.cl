// Accesses of the pager's frames, once their place is known.

#if OFL_GPU
#define OFL_LEAST_ALIGNMENT(bytes) bytes
#else
#define OFL_LEAST_ALIGNMENT(bytes) 1
#endif
typedef uchar __attribute__((may_alias)) ofl_unit_8;
typedef ushort __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(2)))) ofl_unit_16;
typedef uint __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(4)))) ofl_unit_32;
typedef ulong __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(8)))) ofl_unit_64;

#define ofl_is_aligned(address, bytes) ((uint)(address) % (bytes) == 0)

#define OFL_READ_SIZED(qualifiers, place, bytes)         \
    ((bytes) == 8   ? *(qualifiers ofl_unit_64 *)(place) \
     : (bytes) == 4 ? *(qualifiers ofl_unit_32 *)(place) \
     : (bytes) == 2 ? *(qualifiers ofl_unit_16 *)(place) \
                    : *(qualifiers ofl_unit_8 *)(place))
#define OFL_WRITE_SIZED(qualifiers, place, bytes, value)           \
    ((bytes) == 8   ? *(qualifiers ofl_unit_64 *)(place) = (value) \
     : (bytes) == 4 ? *(qualifiers ofl_unit_32 *)(place) = (value) \
     : (bytes) == 2 ? *(qualifiers ofl_unit_16 *)(place) = (value) \
                    : (*(qualifiers ofl_unit_8 *)(place) = (value)))

#if OFL_INLINE_LOOKUPS || OFL_LOOKUP_FREE
#define ofl_table(cx) (cx).table
#define ofl_frames(cx) (cx).frames
#else
#define ofl_table(cx) (cx).lane.group->table
#define ofl_frames(cx) (cx).lane.group->frames
#endif

#define ofl_range_delta(cx, range) ((ulong)ofl_frames(cx) + (cx).launch->distances[range])
#define OFL_LOAD_mapped(bits, to, address, site) OFL_READ(bits, to, address)
#define OFL_STORE_mapped(bits, address, value, site) OFL_WRITE(bits, address, value)

// Atomic operations on words that are resident, or whose sums the host merges.
#define OFL_LOAD_RESIDENT(space, bits, to, address, site) \
    (to) = ofl_read_shared((__global char *)(address), bits / 8)
#ifndef OFL_STORE_RESIDENT
#define OFL_STORE_RESIDENT(space, bits, address, value, site) \
    *(volatile __global ofl_unit_##bits *)(address) = (value)
#endif
#define OFL_MAPPED_ATOMIC(update, bits, old, address, value, expected) \
    (old) = ofl_update((__global char *)(address), ofl_update_##update, bits, value, expected)

// The space `packed` is `mapped` at any alignment. A GPU loads the aligned words that hold the first byte and
// the last, so that no branch keeps its loads from overlapping.
#if OFL_GPU
#define OFL_LOAD_packed(bits, to, address, site)                                                    \
    do {                                                                                            \
        uint ofl_skew = (uint)(ulong)(address) % (bits / 8);                                        \
        __global ofl_unit_##bits *ofl_low =                                                         \
            (__global ofl_unit_##bits *)((__global char *)(address)-ofl_skew);                      \
        (to) = *ofl_low >> ofl_skew * 8 | ofl_low[ofl_skew != 0] << 1 << (bits - 1 - ofl_skew * 8); \
    } while (0)
#define OFL_STORE_packed(bits, address, value, site)                               \
    do {                                                                           \
        if (ofl_is_aligned((ulong)(address), bits / 8))                            \
            OFL_STORE_mapped(bits, address, value, site);                          \
        else                                                                       \
            for (uint ofl_byte = 0; ofl_byte < bits / 8; ofl_byte++)               \
                ((__global uchar *)(address))[ofl_byte] = (value) >> ofl_byte * 8; \
    } while (0)
#else
#define OFL_LOAD_packed OFL_LOAD_mapped
#define OFL_STORE_packed OFL_STORE_mapped
#endif
