// The `paged` cache: each access looks its line up in the pager's table.

#define OFL_CACHE_BEGIN() OFL_PREPARE_ACCESSES()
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

// The place of up to a page of outer memory. It means nothing if the bytes are not aligned, or would miss.
// `bytes` and the two after it are constants.
OFL_INLINE ulong ofl_look_up(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write,
                             bool *has_missed) {
    ulong place;
    uint mismatch;
#ifdef OFL_LOOK_UP
    OFL_LOOK_UP(place, mismatch, (ulong)ofl_table(cx), (ulong)ofl_frames(cx), address, bytes, alignment,
                is_write);
#else
    uint2 entry = ofl_first_entry(ofl_table(cx), address, is_write);
    place = (ulong)ofl_place_of_hit(ofl_frames(cx), entry, address);
    mismatch = ofl_mismatch(entry, address) | (uint)address % alignment;
    if (bytes > alignment)
        mismatch |= ~entry.y & 1u << (((uint)address % OFL_LINE_BYTES + bytes - 1) >> OFL_PAGE_BITS);
#endif
    *has_missed = mismatch != 0;
    return place;
}

// The same for one access, and returns whether it hit.
OFL_INLINE bool ofl_find(ofl_context cx, ulong address, uint bytes, uint is_write, __global char **place) {
    bool has_missed;
    *place = (__global char *)ofl_look_up(cx, address, bytes, bytes, is_write, &has_missed);
    return !has_missed;
}

// Or null.
OFL_INLINE __global char *ofl_place_if_hit(ofl_context cx, ulong address, uint bytes, uint is_write) {
    __global char *place;
    return ofl_find(cx, address, bytes, is_write, &place) ? place : 0;
}

#define ofl_is_aligned_local(cx, address, alignment) \
    (ofl_is_in_stacks(cx, address) && ((uint)(address) & ((alignment)-1)) == 0)

// As ofl_look_up, for an object of either space.
OFL_INLINE ulong ofl_look_up_either(ofl_context cx, ulong address, uint bytes, uint alignment, uint is_write,
                                    bool *has_missed) {
    *has_missed = false;
    if (ofl_is_aligned_local(cx, address, alignment))
        return (ulong)cx.locals + address;
    return ofl_look_up(cx, address, bytes, alignment, is_write, has_missed);
}

#define ofl_map_bytes(cx, address, bytes, alignment, is_write) \
    ofl_look_up(cx, address, bytes, alignment, is_write, &ofl_has_missed)
#define ofl_map_either(cx, address, bytes, alignment, is_write) \
    ofl_look_up_either(cx, address, bytes, alignment, is_write, &ofl_has_missed)
#define OFL_HAS_MISSED ofl_has_missed

// If its lookup fails, an object's accesses are made in a buffer in the lane's state. If the way to it
// were inline, a driver would work it out before it knew of the miss.
#define ofl_staging(cx) ofl_find_staging(ofl_handle_of((cx).lane))
OFL_OUTLINE ulong ofl_find_staging(ofl_lane_handle handle) {
    return (ulong)ofl_lane_of(handle).state + OFL_STAGING_OFFSET;
}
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
    if ((base & stray) == 0 && (span & 255) <= ofl_page_left(base + offset))
        return (ulong)ofl_place(lane, base + offset, 0, span & 255, site) - offset;
    ofl_copy(handle, ofl_staging_address(lane) + (offset & stray), base + offset, span & 255, site);
    return (ulong)lane.state + OFL_STAGING_OFFSET - (offset & ~stray);
}

// `mask` has a bit for each byte of the buffer that is to be stored.
OFL_OUTLINE void ofl_commit(ofl_lane_handle handle, ulong base, uint offset, ulong mask, uint site) {
    uint lowest = popcount(~mask & (mask - 1));
    ofl_prepare_store(ofl_lane_of(handle), base + offset + lowest, 64 - clz(mask) - lowest, site);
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
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site)           \
    if (!OFL_UNLIKELY(!ofl_find(cx, address, bits / 8, 0, &ofl_found)))   \
        OFL_READ(bits, to, ofl_found);                                    \
    else if (may_be_local && ofl_is_aligned_local(cx, address, bits / 8)) \
        OFL_LOAD_aligned(bits, to, address, site);                        \
    else                                                                  \
        OFL_LOAD_SLOWLY(OFL_BEGIN_SLOW_WAY, bits, to, address, site)
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site)       \
    if (!OFL_UNLIKELY(!ofl_find(cx, address, bits / 8, 1, &ofl_found)))   \
        OFL_WRITE(bits, ofl_found, value);                                \
    else if (may_be_local && ofl_is_aligned_local(cx, address, bits / 8)) \
        OFL_STORE_aligned(bits, address, value, site);                    \
    else                                                                  \
        OFL_STORE_SLOWLY(OFL_BEGIN_SLOW_WAY, bits, address, value, site)
#else
#define OFL_LOAD_QUICKLY(may_be_local, bits, to, address, site) \
    OFL_LOAD_SLOWLY(OFL_BEGIN_SLOW_WAY, bits, to, address, site)
#define OFL_STORE_QUICKLY(may_be_local, bits, address, value, site) \
    OFL_STORE_SLOWLY(OFL_BEGIN_SLOW_WAY, bits, address, value, site)
#endif

#define OFL_LOAD_outer(bits, to, address, site) OFL_LOAD_QUICKLY(0, bits, to, address, site)
#define OFL_STORE_outer(bits, address, value, site) OFL_STORE_QUICKLY(0, bits, address, value, site)
#define OFL_LOAD_either(bits, to, address, site) OFL_LOAD_QUICKLY(1, bits, to, address, site)
#define OFL_STORE_either(bits, address, value, site) OFL_STORE_QUICKLY(1, bits, address, value, site)
