// The `paged` cache: each access looks its line up in the pager's table.

#define OFL_CACHE_BEGIN() (void)0
#define OFL_CACHE_END() (void)0
#define OFL_CACHE_SYNCHRONIZE() (void)0

#define OFL_COPY(to, from, bytes, site) OFL_BYPASS(ofl_copy(cx.lane, to, from, bytes, site))
#define OFL_FILL(to, byte, bytes, site) OFL_BYPASS(ofl_fill(cx.lane, to, byte, bytes, site))

// Sets `place` for some bytes, and returns whether it is right: they are aligned, and there with no miss. All
// but the address are constants.
OFL_INLINE bool ofl_look_up(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write,
                            uint may_be_local, __global char **place) {
    uint2 entry = ofl_first_entry(ofl_table(cx), address, is_write);
    uint mismatch = ofl_mismatch(entry, address);
    if (bytes > alignment)
        mismatch |= ofl_mismatch(entry, address + bytes - 1);
    if (!mismatch)
        ofl_count_hit(cx.lane);
    *place = ofl_place_of_hit(ofl_frames(cx), entry, address);
    if (may_be_local && ofl_is_local(cx.launch, address)) {
        *place = cx.locals + address;
        mismatch = 0;
    }
    return (mismatch | (uint)address % alignment) == 0;
}

OFL_INLINE ulong ofl_map_bytes(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write,
                               uint may_be_local) {
    __global char *place;
    return ofl_look_up(cx, address, bytes, alignment, is_write, may_be_local, &place) ? (ulong)place : 0;
}

OFL_INLINE ulong ofl_map_range(ofl_context cx, ulong low, ulong high, uint for_writing) {
    const __global struct ofl_window *window = cx.launch->windows;
    for (uint left = cx.launch->window_count; left; left--, window++)
        if (window->begin <= low && low <= high && high <= (for_writing ? window->writable_end : window->end))
            return (ulong)ofl_frames(cx) + window->distance;
    return 0;
}

typedef ulong2 __attribute__((may_alias)) ofl_piece;
#define ofl_load_piece(cx, place) (*(__global ofl_piece *)(place))
#define ofl_part_of(cx, piece, byte) (((byte) < 8 ? (piece).x : (piece).y) >> (byte) % 8 * 8)

#define ofl_entry_for(cx, address) as_ulong(ofl_first_entry(ofl_table(cx), address, 0))

// Every entry but that of a spilled line names some frame, so the place can always be read.
OFL_INLINE ulong ofl_guess_place(ofl_context cx, ulong entry, ulong address, uint bytes) {
    uint frame = max(as_int2(entry).y, 0) >> OFL_ENTRY_FRAME_SHIFT;
    return (ulong)ofl_place_in(ofl_frames(cx), frame, (uint)address & -bytes);
}

OFL_INLINE uint ofl_doubt(ofl_context cx, ulong entry, ulong address, uint bytes) {
    uint doubt = ofl_mismatch(as_uint2(entry), address) | (uint)address % bytes;
    if (!doubt)
        ofl_count_hit(cx.lane);
    return doubt;
}

#define ofl_ranges_are_placed(cx, ranges) (((cx).launch->placed_ranges & (ranges)) == (ranges))

#if OFL_INLINE_LOOKUPS
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site)                                   \
    __global char *ofl_found;                                                                     \
    if (OFL_UNLIKELY(!ofl_look_up(cx, address, bits / 8, bits / 8, 0, may_be_local, &ofl_found))) \
        OFL_LOAD_SLOWLY(bits, to, address, site);                                                 \
    else                                                                                          \
        (to) = *(__global ofl_unit_##bits *)ofl_found
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site)                               \
    __global char *ofl_found;                                                                     \
    if (OFL_UNLIKELY(!ofl_look_up(cx, address, bits / 8, bits / 8, 1, may_be_local, &ofl_found))) \
        OFL_STORE_SLOWLY(bits, address, value, site);                                             \
    else                                                                                          \
        *(__global ofl_unit_##bits *)ofl_found = (value)
#else
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site) OFL_LOAD_SLOWLY(bits, to, address, site)
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site) \
    OFL_STORE_SLOWLY(bits, address, value, site)
#endif

#define OFL_LOAD_outer(bits, to, address, site) OFL_LOAD_QUICKLY(0, bits, to, address, site)
#define OFL_STORE_outer(bits, address, value, site) OFL_STORE_QUICKLY(0, bits, address, value, site)
#define OFL_LOAD_either(bits, to, address, site) OFL_LOAD_QUICKLY(1, bits, to, address, site)
#define OFL_STORE_either(bits, address, value, site) OFL_STORE_QUICKLY(1, bits, address, value, site)
#define OFL_LOAD_rare OFL_LOAD_SLOWLY
#define OFL_STORE_rare OFL_STORE_SLOWLY
