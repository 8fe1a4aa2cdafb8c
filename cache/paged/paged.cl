// The `paged` cache: each access looks its line up in the pager's table.

#define OFL_CACHE_BEGIN() OFL_KEEP_CONSTANTS()
#define OFL_CACHE_END() (void)0
#define OFL_CACHE_SYNCHRONIZE() (void)0

#define OFL_COPY(to, from, bytes, site) OFL_BYPASS(ofl_copy(ofl_handle_of(cx.lane), to, from, bytes, site))
#define OFL_FILL(to, byte, bytes, site) OFL_BYPASS(ofl_fill(ofl_handle_of(cx.lane), to, byte, bytes, site))

#if OFL_LEAN
#define ofl_is_in_stacks(cx, address) \
    (ofl_line_number(address) - (cx).lane.group->first_local_line < (cx).lane.group->local_lines)
#else
#define ofl_is_in_stacks(cx, address) ofl_is_local((cx).launch, address)
#endif

// The place of up to a page of outer memory, or 0 unless the bytes are aligned and there with no miss. All
// but the address are constants.
OFL_INLINE ulong ofl_map_bytes(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write) {
#ifdef OFL_LOOK_UP
    ulong place;
    uint mismatch;
    OFL_LOOK_UP(place, mismatch, (ulong)(ofl_table(cx) + is_write * OFL_TABLE_ENTRIES), (ulong)ofl_frames(cx),
                address, bytes, alignment);
    return mismatch ? 0 : place;
#else
    uint2 entry = ofl_first_entry(ofl_table(cx), address, is_write);
    uint mismatch = ofl_mismatch(entry, address) | (uint)address % alignment;
    if (bytes > alignment)
        mismatch |= ~entry.y & 1u << (((uint)address % OFL_LINE_BYTES + bytes - 1) >> OFL_PAGE_BITS);
    return mismatch ? 0 : (ulong)ofl_place_of_hit(ofl_frames(cx), entry, address);
#endif
}

// The same for one access, and returns whether it hit.
OFL_INLINE bool ofl_look_up(ofl_context cx, ulong address, uint bytes, uint is_write, __global char **place) {
#ifdef OFL_LOOK_UP
    *place = (__global char *)ofl_map_bytes(cx, address, bytes, bytes, is_write);
    return *place != 0;
#else
    uint2 entry = ofl_first_entry(ofl_table(cx), address, is_write);
    *place = ofl_place_of_hit(ofl_frames(cx), entry, address);
    return (ofl_mismatch(entry, address) | (uint)address % bytes) == 0;
#endif
}

#define ofl_is_aligned_local(cx, address, alignment) \
    (ofl_is_in_stacks(cx, address) && ((uint)(address) & ((alignment)-1)) == 0)

// As ofl_map_bytes, for an object of either space.
OFL_INLINE ulong ofl_map_either(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write) {
    if (ofl_is_aligned_local(cx, address, alignment))
        return (ulong)cx.locals + address;
    return ofl_map_bytes(cx, address, bytes, alignment, is_write);
}

// If its lookup fails, an object's accesses are made in a buffer in the lane's state.
#define ofl_staging(cx) ((ulong)(cx).lane.state + OFL_STAGING_OFFSET)
#define ofl_staging_address(lane)                                                            \
    ((lane).group->launch->locals + ((__global char *)(lane).state - (lane).group->stacks) + \
     OFL_STAGING_OFFSET)

// Returns a place that stands for `base`, at which some bytes after it can be read. `span` has their number
// in its lowest byte, the alignment that `base` needs in the next, and then their offset.
OFL_OUTLINE ulong ofl_stage(ofl_lane_handle handle, ulong base, uint span, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint offset = span >> 16;
    uint stray = (span >> 8 & 255) - 1;
    if (ofl_is_local(lane.group->launch, base + offset) && (base & stray) == 0)
        return (ulong)lane.group->stacks + (base - lane.group->launch->locals);
    ofl_copy(handle, ofl_staging_address(lane) + (offset & stray), base + offset, span & 255, site);
    return (ulong)lane.state + OFL_STAGING_OFFSET - (offset & ~stray);
}

// `mask` has a bit for each byte of the buffer that is to be stored.
OFL_OUTLINE void ofl_commit(ofl_lane_handle handle, ulong base, uint offset, ulong mask, uint site) {
    while (mask && !ofl_is_stopped(ofl_lane_of(handle))) {
        ulong rest = mask & (mask + (mask & -mask));
        uint first = popcount(~mask & (mask - 1));
        ofl_copy(handle, base + offset + first, ofl_staging_address(ofl_lane_of(handle)) + first,
                 popcount(mask ^ rest), site);
        mask = rest;
    }
}

// The variable is the emitter's own, which no statement keeps.
#define OFL_STAGED bits64
#define OFL_STAGE(base, span, site) \
    OFL_BYPASS(OFL_STAGED = ofl_stage(ofl_handle_of(cx.lane), base, span, site))
#define OFL_COMMIT(base, offset, mask, site) \
    OFL_BYPASS(ofl_commit(ofl_handle_of(cx.lane), base, offset, mask, site))

OFL_INLINE ulong ofl_map_range(ofl_context cx, ulong low, ulong high, uint for_writing) {
    const __global struct ofl_window *window = cx.launch->windows;
    for (uint left = cx.launch->window_count; left; left--, window++)
        if (window->begin <= low && low <= high && high <= (for_writing ? window->writable_end : window->end))
            return (ulong)ofl_frames(cx) + window->distance;
    return 0;
}

OFL_INLINE ulong ofl_resident_bytes(ofl_context cx, ulong start) {
    const __global struct ofl_window *window = cx.launch->windows;
    for (uint left = cx.launch->window_count; left; left--, window++)
        if (window->begin <= start && start < window->end)
            return window->end - start;
    return 0;
}

typedef ulong2 __attribute__((may_alias)) ofl_piece;
#define ofl_load_piece(cx, place) (*(__global ofl_piece *)(place))
#define ofl_part_of(cx, piece, byte) (((byte) < 8 ? (piece).x : (piece).y) >> (byte) % 8 * 8)

#define ofl_ranges_are_preloaded(cx, ranges) (((cx).launch->preloaded_ranges & (ranges)) == (ranges))

#if OFL_INLINE_LOOKUPS
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site)            \
    if (!OFL_UNLIKELY(!ofl_look_up(cx, address, bits / 8, 0, &ofl_found))) \
        OFL_READ(bits, to, ofl_found);                                     \
    else if (may_be_local && ofl_is_aligned_local(cx, address, bits / 8))  \
        OFL_LOAD_aligned(bits, to, address, site);                         \
    else                                                                   \
        OFL_LOAD_SLOWLY(bits, to, address, site)
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site)        \
    if (!OFL_UNLIKELY(!ofl_look_up(cx, address, bits / 8, 1, &ofl_found))) \
        OFL_WRITE(bits, ofl_found, value);                                 \
    else if (may_be_local && ofl_is_aligned_local(cx, address, bits / 8))  \
        OFL_STORE_aligned(bits, address, value, site);                     \
    else                                                                   \
        OFL_STORE_SLOWLY(bits, address, value, site)
#else
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site) OFL_LOAD_SLOWLY(bits, to, address, site)
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site) \
    OFL_STORE_SLOWLY(bits, address, value, site)
#endif

#define OFL_LOAD_outer(bits, to, address, site) OFL_LOAD_QUICKLY(0, bits, to, address, site)
#define OFL_STORE_outer(bits, address, value, site) OFL_STORE_QUICKLY(0, bits, address, value, site)
#define OFL_LOAD_either(bits, to, address, site) OFL_LOAD_QUICKLY(1, bits, to, address, site)
#define OFL_STORE_either(bits, address, value, site) OFL_STORE_QUICKLY(1, bits, address, value, site)
