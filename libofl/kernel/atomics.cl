// Atomic updates of device memory, in every size. OpenCL has none below 32 bits, and few for 64.

OFL_INLINE ulong ofl_updated(enum ofl_update update, ulong old, ulong value) {
    switch (update) {
    case ofl_update_add:
        return old + value;
    case ofl_update_sub:
        return old - value;
    case ofl_update_and:
        return old & value;
    case ofl_update_or:
        return old | value;
    case ofl_update_xor:
        return old ^ value;
    case ofl_update_nand:
        return ~(old & value);
    default:
        return value;
    }
}

#if OFL_WIDE_ATOMICS
OFL_INLINE ulong ofl_update_long(volatile __global ulong *place, enum ofl_update update, ulong value,
                                 ulong expected) {
    if (update == ofl_update_add || update == ofl_update_sub)
        return ofl_add_64(place, ofl_updated(update, 0, value));
    if (update == ofl_update_compare)
        return atom_cmpxchg(place, expected, value);
    if (update == ofl_update_exchange)
        return atom_xchg(place, value);
    for (ulong old = ofl_peek(place);;) {
        ulong seen = atom_cmpxchg(place, old, ofl_updated(update, old, value));
        if (seen == old)
            return old;
        old = seen;
    }
}
#endif

// Returns the old value. `update` and `bits` are constants, so one case remains.
OFL_INLINE ulong ofl_update(__global char *place, enum ofl_update update, uint bits, ulong value,
                            ulong expected) {
#if OFL_WIDE_ATOMICS
    if (bits == 64)
        return ofl_update_long((volatile __global ulong *)place, update, value, expected);
#endif
    uint offset = bits == 32 ? 0 : (ulong)place % 4;
    volatile __global uint *word = (volatile __global uint *)(place - offset);
    if (bits == 32 && (update == ofl_update_add || update == ofl_update_sub))
        return ofl_add_32(word, (uint)ofl_updated(update, 0, value));
    if (bits == 32 && update == ofl_update_or)
        return atomic_or(word, (uint)value);
    if (bits == 32 && update == ofl_update_and)
        return atomic_and(word, (uint)value);
    if (bits == 32 && update == ofl_update_xor)
        return atomic_xor(word, (uint)value);
    if (bits == 32 && update == ofl_update_exchange)
        return atomic_xchg(word, (uint)value);
    if (bits == 32 && update == ofl_update_compare)
        return atomic_cmpxchg(word, (uint)expected, (uint)value);
    uint shift = offset * 8;
    uint mask = (uint)((1ul << bits) - 1) << shift;
    for (uint whole = ofl_peek(word);;) {
        uint old = (whole & mask) >> shift;
        if (update == ofl_update_compare && old != (expected & (mask >> shift)))
            return old;
        uint part = (uint)ofl_updated(update, old, value) << shift & mask;
        uint seen = atomic_cmpxchg(word, whole, (whole & ~mask) | part);
        if (seen == whole)
            return old;
        whole = seen;
    }
}

// The same, for the lane of `cx`.
#if OFL_WIDE_ATOMICS
#define ofl_update_for(cx, place, update, bits, value, expected) \
    ofl_update(place, update, bits, value, expected)
#else
#define ofl_update_for(cx, place, update, bits, value, expected)                                \
    ((bits) == 64 ? ofl_update_locked(ofl_handle_of((cx).lane), place, update, value, expected) \
                  : ofl_update(place, update, bits, value, expected))
OFL_OUTLINE ulong ofl_update_locked(ofl_lane_handle handle, __global char *place, enum ofl_update update,
                                    ulong value, ulong expected);
#endif

// What the program does with the old value.
enum { OFL_USE_NONE, OFL_USE_VALUE, OFL_USE_TO_WAIT };

// OFL_UPDATE belongs to the cache.
#define OFL_ATOMIC(update, use, bits, old, address, value, site) \
    OFL_UPDATE(ofl_update_##update, use, bits, old, address, value, 0, site)
#define OFL_COMPARE_EXCHANGE(use, bits, old, address, expected, desired, site) \
    OFL_UPDATE(ofl_update_compare, use, bits, old, address, desired, expected, site)
