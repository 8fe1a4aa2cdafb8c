// The device half of the pager: from a host address to a place in device memory.
//
// The host writes the tables. A lane that misses claims a cell of the mailbox and asks; lanes that find the
// cell claimed watch the table instead. All of them stay in one loop, so the lanes of a warp cannot block
// each other. An access is made where its lookup is, and no place is held across another request.

// An access is its size in bytes, plus these.
enum { OFL_SIZE_MASK = 15, OFL_VOLATILE = 16 };

#define ofl_line_number(address) ((uint)((address) >> OFL_LINE_BITS))
#define ofl_page_number(address) (((uint)(address) >> OFL_PAGE_BITS) % OFL_LINE_PAGES)
#define ofl_page_left(address) (OFL_PAGE_BYTES - (uint)(address) % OFL_PAGE_BYTES)
#define ofl_is_local(launch, address) ((address) - (launch)->locals < (launch)->locals_bytes)
#define ofl_first_entry(table, address, is_write) \
    (table)[ofl_line_number(address) % OFL_TABLE_ENTRIES + (is_write)*OFL_TABLE_ENTRIES]
// Zero if the entry grants the address. A GPU is short of logic units here, so this has few operations.
#define ofl_mismatch(entry, address) \
    (((entry).x ^ ofl_line_number(address)) | (~(entry).y & 1u << ofl_page_number(address)))
#define ofl_hits(entry, address) (ofl_mismatch(entry, address) == 0)
#define ofl_place_of_hit(frames, entry, address) \
    ofl_place_in(frames, (entry).y >> OFL_ENTRY_FRAME_SHIFT, address)

OFL_INLINE __global char *ofl_place_in(__global char *frames, uint frame, uint address) {
    ulong place = (ulong)frames + address % OFL_LINE_BYTES;
    ofl_add_product(place, frame, OFL_LINE_BYTES);
    return (__global char *)place;
}

// Null if the entry does not grant the page.
OFL_INLINE __global char *ofl_place_of(ofl_lane lane, uint2 entry, ulong address) {
    if (ofl_hits(entry, address))
        return ofl_place_of_hit(lane.group->frames, entry, address);
    uint pages = entry.y >> OFL_ENTRY_SPILLED_PAGES_SHIFT;
    uint frame = entry.y % (1 << OFL_ENTRY_SPILLED_PAGES_SHIFT) >> OFL_ENTRY_FRAME_SHIFT;
    if (entry.x == ofl_line_number(address) && entry.y & OFL_ENTRY_SPILLED &&
        pages >> ofl_page_number(address) & 1)
        return ofl_place_in(lane.group->spill, frame, address);
    return 0;
}

// Looks everywhere that the line could be, and past the first-level cache.
OFL_INLINE uint2 ofl_probe(ofl_lane lane, ulong address, uint is_write, bool *is_first) {
    OFL_HOST_MAY_CHANGE __global ulong *table = (OFL_HOST_MAY_CHANGE __global ulong *)lane.group->table;
    uint number = ofl_line_number(address);
    uint place = number % OFL_TABLE_ENTRIES;
    ulong entry;
    while ((uint)(entry = table[place]) != number && entry)
        place = (place + OFL_PROBE_STEP(number)) % OFL_TABLE_ENTRIES;
    *is_first = place == number % OFL_TABLE_ENTRIES;
    return as_uint2(is_write ? table[place + OFL_TABLE_ENTRIES] : entry);
}

// The place for an access within one page, or null if the lane has stopped.
#if OFL_SUSPENDS
OFL_NESTED __global char *ofl_miss(ofl_lane_handle handle, ulong address, uint is_write, uint bytes,
                                   uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    __global char *place = 0;
    if (address >> OFL_ADDRESS_BITS == 0) {
        address += ofl_memo(lane, OFL_KEY_OF_DISTANCE(address));
        bool is_first;
        place = ofl_place_of(lane, ofl_probe(lane, address, is_write, &is_first), address);
        if (!place && !is_write)
            place = ofl_place_of(lane, as_uint2(ofl_memo(lane, OFL_KEY_OF_ENTRY(address))), address);
    }
    if (!place)
        ofl_suspend_for_miss(lane, address, is_write, bytes, site);
    return place;
}
#else
OFL_NESTED __global char *ofl_miss(ofl_lane_handle handle, ulong address, uint is_write, uint bytes,
                                   uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint number = (ofl_line_number(address) * 2 + is_write) % OFL_MISS_CELLS;
    volatile __global uint *claim =
        (volatile __global uint *)(lane.group->table + 2 * OFL_TABLE_ENTRIES) + number;
    if (address >> OFL_ADDRESS_BITS)
        ofl_fail(lane, is_write ? OFL_FAULT_WRITE : OFL_FAULT_READ, site, address);
    for (ofl_patience patience = {0, 0}; !ofl_is_stopped(lane);) {
        bool is_first;
        uint2 entry = ofl_probe(lane, address, is_write, &is_first);
        __global char *place = ofl_place_of(lane, entry, address);
        if (place) {
            // The first-level cache still has the entry as it was, and would send every access this way.
            if (is_first && !(entry.y & OFL_ENTRY_SPILLED))
                ofl_fence();
            return place;
        }
        if (*claim == 0 && atomic_cmpxchg(claim, 0, 1) == 0) {
            volatile __global struct ofl_request *cell = ofl_cell(lane, number);
            cell->kind = is_write ? OFL_REQUEST_WRITE : OFL_REQUEST_READ;
            cell->address = address;
            cell->extent = bytes;
            uint answer = ofl_ask(lane, number);
            if (answer == OFL_ANSWER_VALUE)
                place = ofl_place_of(lane, as_uint2(cell->values[0]), address);
            if (answer == OFL_ANSWER_ELSEWHERE)
                address = cell->values[0];
            atomic_xchg(claim, 0);
            if (place)
                return place;
            ofl_heed(lane, answer, site, address);
        } else if (ofl_is_halted(lane.group->launch)) {
            ofl_stop(lane);
        } else {
            ofl_linger(lane, &patience);
        }
    }
    return 0;
}
#endif

// The same for either space, and quick if it hits.
OFL_INLINE __global char *ofl_place(ofl_lane lane, ulong address, uint is_write, uint bytes, uint site) {
    uint2 entry = ofl_first_entry(lane.group->table, address, is_write);
    if (ofl_hits(entry, address))
        return ofl_place_of_hit(lane.group->frames, entry, address);
    if (ofl_is_local(lane.group->launch, address))
        return lane.group->stacks + (address - lane.group->launch->locals);
    return ofl_miss(ofl_handle_of(lane), address, is_write, bytes, site);
}

OFL_NESTED ulong ofl_read_volatile(__global char *place, uint bytes) {
    return ofl_read_shared(place, bytes);
}

// A lane that suspends may go back over the load that gave a store its value. So a store that crosses into
// another page must not miss there with some of its bytes written.
OFL_INLINE void ofl_prepare_store(ofl_lane lane, ulong address, uint bytes, uint site) {
    if (OFL_SUSPENDS && bytes > ofl_page_left(address))
        ofl_place(lane, address + ofl_page_left(address), 1, 1, site);
}

// Any access at all. One that is not aligned goes a byte at a time, as it may cross into another page.
//
// If these two are recursive, NVIDIA's compiler has them save the registers that they use. Otherwise it takes
// those from the kernel for good. But it then cannot tell how much stack a kernel needs, so that must be
// little.
OFL_OUTLINE ulong ofl_load(ofl_lane_handle handle, ulong address, uint access, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint bytes = access & OFL_SIZE_MASK;
    uint step = (uint)address & (bytes - 1) ? 1 : bytes;
    ulong value = 0;
    for (uint at = 0; at < bytes; at += step) {
#if OFL_RECURSIVE_MISSES
        if (step < bytes) {
            value |= ofl_load(ofl_handle_of(lane), address + at, access - bytes + 1, site) << at * 8;
            continue;
        }
#endif
        __global char *place = ofl_place(lane, address + at, 0, step, site);
        if (ofl_is_stopped(lane))
            break;
        value |=
            (access & OFL_VOLATILE ? ofl_read_volatile(place, step) : OFL_READ_SIZED(__global, place, step))
            << at * 8;
    }
    return value;
}

OFL_OUTLINE void ofl_store(ofl_lane_handle handle, ulong address, ulong value, uint access, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint bytes = access & OFL_SIZE_MASK;
    uint step = (uint)address & (bytes - 1) ? 1 : bytes;
    ofl_prepare_store(lane, address, bytes, site);
    if (OFL_SUSPENDS && ofl_is_stopped(lane))
        return;
    for (uint at = 0; at < bytes; at += step) {
#if OFL_RECURSIVE_MISSES
        if (step < bytes) {
            ofl_store(ofl_handle_of(lane), address + at, value >> at * 8, access - bytes + 1, site);
            continue;
        }
#endif
        __global char *place = ofl_place(lane, address + at, 1, step, site);
        if (ofl_is_stopped(lane))
            break;
        if (access & OFL_VOLATILE)
            OFL_WRITE_SIZED(volatile __global, place, step, value >> at * 8);
        else
            OFL_WRITE_SIZED(__global, place, step, value >> at * 8);
    }
}

// Tells the host of a range that will be wanted. A later hint may overwrite it unread.
OFL_INLINE void ofl_hint(ofl_lane lane, ulong address, ulong bytes) {
    ulong lines = min(ofl_line_number(address + bytes - 1) - ofl_line_number(address) + 1ul, 256ul);
#if OFL_SUSPENDS
    ofl_post_miss(lane, OFL_REQUEST_AHEAD, address, lines, 0);
#else
    OFL_LIVE(ulong, lane.group->mailbox->hints[ofl_line_number(address) % OFL_HINTS]) =
        lines << 32 | ofl_line_number(address);
#endif
#if OFL_NATIVE
    ofl_call_native(lane.group->launch->notify, lane.group->launch->server, OFL_NOTICE_HINT);
#endif
}

OFL_OUTLINE uint ofl_ask_ahead(ofl_lane_handle handle, ulong address, ulong bytes) {
    ofl_lane lane = ofl_lane_of(handle);
    if (ofl_is_local(lane.group->launch, address))
        return 1;
    for (ulong at = 0; at < bytes; at += ofl_page_left(address + at)) {
        bool is_first;
        if (!ofl_place_of(lane, ofl_probe(lane, address + at, 0, &is_first), address + at)) {
            ofl_hint(lane, address + at, bytes - at);
            return 0;
        }
    }
    return 1;
}

#define ofl_prefetch(cx, address, bytes) ofl_ask_ahead(ofl_handle_of((cx).lane), address, bytes)

#define OFL_MOVE_UNITS(type)                                       \
    for (uint k = 0, count = bytes / sizeof(type); k < count; k++) \
    ((__global type *)to)[forwards ? k : count - 1 - k] =          \
        ((__global type *)from)[forwards ? k : count - 1 - k]

OFL_INLINE void ofl_move(__global char *to, __global char *from, uint bytes, bool forwards) {
    uint bits = (uint)(ulong)to | (uint)(ulong)from | bytes;
    if (bits % 8 == 0)
        OFL_MOVE_UNITS(ofl_unit_64);
    else if (bits % 4 == 0)
        OFL_MOVE_UNITS(ofl_unit_32);
    else
        OFL_MOVE_UNITS(ofl_unit_8);
}

OFL_OUTLINE void ofl_copy(ofl_lane_handle handle, ulong to, ulong from, ulong bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    bool forwards = to - from >= bytes;
    if (bytes > OFL_LINE_BYTES && !OFL_SUSPENDS)
        ofl_ask_ahead(ofl_handle_of(lane), from, bytes);
    while (bytes) {
        uint part = forwards
                        ? min(ofl_page_left(to), ofl_page_left(from))
                        : min((to + bytes - 1) % OFL_PAGE_BYTES, (from + bytes - 1) % OFL_PAGE_BYTES) + 1;
        part = min((ulong)part, bytes);
        ulong at = forwards ? 0 : bytes - part;
        __global char *source = ofl_place(lane, from + at, 0, part, site);
        __global char *target = ofl_is_stopped(lane) ? 0 : ofl_place(lane, to + at, 1, part, site);
        // To make room for the second, the host may have evicted the first.
        bool has_moved =
            !OFL_SUSPENDS && !ofl_is_stopped(lane) && ofl_place(lane, from + at, 0, part, site) != source;
        if (ofl_is_stopped(lane))
            return;
        if (has_moved)
            continue;
        ofl_move(target, source, part, forwards);
        bytes -= part;
        to += forwards ? part : 0;
        from += forwards ? part : 0;
    }
}

OFL_OUTLINE void ofl_fill(ofl_lane_handle handle, ulong to, uchar byte, ulong bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    while (bytes) {
        uint part = min((ulong)ofl_page_left(to), bytes);
        __global char *target = ofl_place(lane, to, 1, part, site);
        if (ofl_is_stopped(lane))
            return;
        for (uint at = 0; at < part;) {
            uint step = ofl_is_aligned(to + at, 8) && at + 8 <= part ? 8 : 1;
            OFL_WRITE_SIZED(__global, target + at, step, byte * 0x0101010101010101ul);
            at += step;
        }
        bytes -= part;
        to += part;
    }
}

// The statements that go past a lane's own cache, if it has one.
#define OFL_BYPASS(statement)    \
    do {                         \
        OFL_CACHE_SYNCHRONIZE(); \
        statement;               \
        OFL_CHECK();             \
    } while (0)
#define OFL_FENCE() OFL_BYPASS(ofl_fence())

// Each cache has OFL_LOAD_outer and OFL_LOAD_either, and the same for stores. Only a GPU minds if
// a local access is not aligned.
#define OFL_LOAD(space, bits, to, address, site)  \
    do {                                          \
        ofl_at = (address);                       \
        OFL_LOAD_##space(bits, to, ofl_at, site); \
    } while (0)
#define OFL_STORE(space, bits, address, value, site)  \
    do {                                              \
        ofl_at = (address);                           \
        OFL_STORE_##space(bits, ofl_at, value, site); \
    } while (0)
#define OFL_LOAD_UNALIGNED OFL_LOAD
#define OFL_STORE_UNALIGNED OFL_STORE

// This starts whatever follows a failed lookup. With no inline lookups, the slow way is the only one.
#ifndef OFL_BEGIN_SLOW_WAY
#if OFL_INLINE_LOOKUPS
#define OFL_BEGIN_SLOW_WAY() OFL_SELDOM()
#else
#define OFL_BEGIN_SLOW_WAY() (void)0
#endif
#endif

// `begin` is OFL_BEGIN_SLOW_WAY, or for a local, which never misses, OFL_SELDOM.
#define OFL_LOAD_SLOWLY(begin, bits, to, address, site)                   \
    do {                                                                  \
        begin();                                                          \
        (to) = ofl_load(ofl_handle_of(cx.lane), address, bits / 8, site); \
        OFL_CHECK();                                                      \
    } while (0)
#define OFL_STORE_SLOWLY(begin, bits, address, value, site)                \
    do {                                                                   \
        begin();                                                           \
        ofl_store(ofl_handle_of(cx.lane), address, value, bits / 8, site); \
        OFL_CHECK();                                                       \
    } while (0)

#if OFL_GPU
#define OFL_LOAD_local(bits, to, address, site)               \
    if (OFL_UNLIKELY(!ofl_is_aligned(address, bits / 8)))     \
        OFL_LOAD_SLOWLY(OFL_SELDOM, bits, to, address, site); \
    else                                                      \
        OFL_READ(bits, to, cx.locals + address)
#define OFL_STORE_local(bits, address, value, site)               \
    if (OFL_UNLIKELY(!ofl_is_aligned(address, bits / 8)))         \
        OFL_STORE_SLOWLY(OFL_SELDOM, bits, address, value, site); \
    else                                                          \
        OFL_WRITE(bits, cx.locals + address, value)
#else
#define OFL_LOAD_local OFL_LOAD_aligned
#define OFL_STORE_local OFL_STORE_aligned
#endif
#define OFL_LOAD_aligned(bits, to, address, site) OFL_READ(bits, to, cx.locals + address)
#define OFL_STORE_aligned(bits, address, value, site) OFL_WRITE(bits, cx.locals + address, value)
