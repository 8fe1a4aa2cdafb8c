// Atomic and volatile accesses. A lane makes them on its own copy while the gate is open, and else asks the
// host: see gates.c and shared_words.c.
//
// Before the host takes the words over, it waits until no lane is inside the gate. So a lane asks for nothing
// while it is there. A load does not enter: it looks at the gate afterwards instead.

#define ofl_gate(lane)                                                                              \
    ((OFL_HOST_MAY_CHANGE __global struct ofl_gate *)((lane).group->table + 2 * OFL_TABLE_ENTRIES + \
                                                      OFL_MISS_CELLS / 2))
// A CPU's lanes each take a cache line.
#define ofl_inside(lane) \
    (ofl_gate(lane)->inside + ofl_lane_number(lane) * (OFL_GPU ? 1 : 16) % OFL_GATE_COUNTS)
// A lane that suspended must take the answer that it has been given before it can miss, whatever has become
// of the gate.
#define ofl_is_open(lane) (!OFL_SHARES_WORDS || (!ofl_gate(lane)->is_closed[0] && !ofl_has_answer(lane)))

// Returns whether it is open. The lane must leave in any case.
OFL_INLINE bool ofl_enter(ofl_lane lane) {
#if OFL_SHARES_WORDS && OFL_COUNTS_IN_GATE
    // The count is always small, but using it makes the load wait for it.
    return !ofl_gate(lane)->is_closed[atomic_inc(ofl_inside(lane)) >> 31] && !ofl_has_answer(lane);
#else
    return ofl_is_open(lane);
#endif
}

OFL_INLINE void ofl_leave(ofl_lane lane) {
#if OFL_SHARES_WORDS && OFL_COUNTS_IN_GATE
    atomic_dec(ofl_inside(lane));
#endif
}

#define ofl_is_private(lane, address) (!OFL_SHARES_LOCALS && ofl_is_local((lane).group->launch, address))

// No host thread uses a local, nor a resident range, unless a host call may.
OFL_INLINE bool ofl_is_lanes_own(ofl_lane lane, ulong address) {
    const __global struct ofl_launch *launch = lane.group->launch;
    for (uint k = 0; !OFL_HOST_CALLS && k < launch->window_count; k++)
        if (address - launch->windows[k].begin < launch->windows[k].end - launch->windows[k].begin)
            return true;
    return !OFL_SHARES_WORDS || ofl_is_private(lane, address);
}

// Returns whether the host has performed the access, and then gives the old value.
OFL_INLINE bool ofl_ask_for_word(ofl_lane lane, ulong address, uint update, uint bytes, ulong *value,
                                 ulong expected, uint site) {
    uint number = OFL_MISS_CELLS + ofl_lane_number(lane);
    volatile __global struct ofl_request *cell = ofl_cell(lane, number);
    if (!ofl_has_answer(lane)) {
        cell->kind = OFL_REQUEST_WORD;
        cell->address = address;
        cell->extent = bytes;
        cell->target = update;
        cell->values[0] = *value;
        cell->values[1] = expected;
    }
    uint answer = ofl_ask(lane, number);
    ofl_heed(lane, answer, site, address);
    if (answer == OFL_ANSWER_VALUE)
        *value = cell->values[0];
    return answer == OFL_ANSWER_VALUE;
}

// Gives the old value and 1 if the host has made the update. Otherwise the lane is inside the gate, and this
// gives the word's place and 0. `access` is the update times 16 plus its bytes.
OFL_OUTLINE ulong2 ofl_reach_word(ofl_lane_handle handle, ulong address, uint access, ulong value,
                                  ulong expected, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    uint bytes = access & OFL_SIZE_MASK;
    if ((uint)address & (bytes - 1))
        ofl_fail(lane, OFL_FAULT_MISALIGNED_ATOMIC, site, address);
    if (ofl_has_answer(lane) && ofl_ask_for_word(lane, address, access / 16, bytes, &value, expected, site))
        return (ulong2)(value, 1);
    while (!ofl_is_stopped(lane)) {
        __global char *place = ofl_place(lane, address, 1, bytes, site);
        if (ofl_is_stopped(lane))
            break;
        if (ofl_enter(lane) || ofl_is_lanes_own(lane, address))
            return (ulong2)((ulong)place, 0);
        ofl_leave(lane);
        if (ofl_ask_for_word(lane, address, access / 16, bytes, &value, expected, site) || OFL_SUSPENDS)
            break;
    }
    return (ulong2)(value, 1);
}

OFL_OUTLINE void ofl_store_word(ofl_lane_handle handle, ulong address, ulong value, uint bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    if (!OFL_SHARES_WORDS || (uint)address & (bytes - 1) || ofl_is_private(lane, address)) {
        ofl_store(handle, address, value, bytes | OFL_VOLATILE, site);
        return;
    }
    ulong2 reached = ofl_reach_word(
        handle, address, (ofl_update_exchange | OFL_RESULT_IS_UNUSED) * 16 + bytes, value, 0, site);
    if (reached.y)
        return;
    OFL_WRITE_SIZED(volatile __global, (__global char *)reached.x, bytes, value);
    ofl_leave(lane);
}

// With the gate closed, a value will do if the host has marked it as known.
OFL_OUTLINE ulong ofl_load_word(ofl_lane_handle handle, ulong address, uint bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    ulong value = 0;
    if (ofl_has_answer(lane) && ofl_ask_for_word(lane, address, ofl_update_load, bytes, &value, 0, site))
        return value;
    for (;;) {
        bool was_open = ofl_is_open(lane);
        value = ofl_load(handle, address, bytes | OFL_VOLATILE, site);
        if (ofl_is_stopped(lane) || (was_open && ofl_is_open(lane)) || ofl_is_lanes_own(lane, address))
            return value;
        ofl_fence();
        if (ofl_gate(lane)->known[OFL_KNOWN_PLACE(address)] == OFL_KNOWN_MARK(address, value) ||
            ofl_ask_for_word(lane, address, ofl_update_load, bytes, &value, 0, site) || ofl_is_stopped(lane))
            return value;
    }
}

OFL_OUTLINE void ofl_fence_with_threads(ofl_lane_handle handle) {
    ofl_lane lane = ofl_lane_of(handle);
    ulong unused = 0;
    ofl_fence();
    while (!ofl_is_open(lane) && !ofl_is_stopped(lane) &&
           !ofl_ask_for_word(lane, 0, ofl_update_load, 0, &unused, 0, 0))
        continue;
}
#define OFL_THREAD_FENCE() OFL_BYPASS(ofl_fence_with_threads(ofl_handle_of(cx.lane)))

// Declares `ofl_word`: the place of an aligned access that hits, if lookups are inline, or else null.
#if OFL_INLINE_LOOKUPS
#define OFL_TRY_PLACE(bits, address, is_write)                            \
    __global char *ofl_word = ofl_is_aligned_local(cx, address, bits / 8) \
                                  ? cx.locals + (address)                 \
                                  : ofl_place_if_hit(cx, address, bits / 8, is_write)
#else
#define OFL_TRY_PLACE(bits, address, is_write) __global char *ofl_word = 0
#endif

// For a volatile load that is not atomic. Most are no wait for anybody, and one in so many is enough to end a
// poll.
#if OFL_LEAN
#define OFL_WEAK_LOADS 1024
#define OFL_LOAD_POLLED(space, bits, to, address, site)                                                 \
    do {                                                                                                \
        OFL_TRY_PLACE(bits, address, 0);                                                                \
        if (OFL_UNLIKELY(++cx.lane.state->volatile_loads % OFL_WEAK_LOADS == 0 || !ofl_word))           \
            OFL_BYPASS(OFL_SELDOM(); (to) = ofl_poll(ofl_handle_of(cx.lane), address, bits / 8, site)); \
        else                                                                                            \
            OFL_LOAD_WEAKLY(bits, to, ofl_word);                                                        \
    } while (0)

OFL_OUTLINE ulong ofl_poll(ofl_lane_handle handle, ulong address, uint bytes, uint site) {
    ofl_lane lane = ofl_lane_of(handle);
    if (ofl_is_halted(lane.group->launch))
        ofl_stop(lane);
    ofl_fence();
    return ofl_is_stopped(lane) ? 0 : ofl_load_word(handle, address, bytes, site);
}
#else
#define OFL_LOAD_POLLED OFL_LOAD_VOLATILE
#endif

// A GPU's lane makes its two loads together. Elsewhere the gate could close and open again between them.
#define OFL_LOAD_VOLATILE(space, bits, to, address, site)                                                 \
    do {                                                                                                  \
        OFL_TRY_PLACE(bits, address, 0);                                                                  \
        ulong ofl_loaded;                                                                                 \
        OFL_MAY_WAIT(                                                                                     \
            true, if (ofl_word) ofl_loaded = ofl_read_shared(ofl_word, bits / 8);                         \
            if (OFL_UNLIKELY(!ofl_word || (OFL_SHARES_WORDS && !OFL_GPU) || !ofl_is_open(cx.lane)))       \
                OFL_BYPASS(OFL_BEGIN_SLOW_WAY();                                                          \
                           ofl_loaded = ofl_load_word(ofl_handle_of(cx.lane), address, bits / 8, site))); \
        (to) = ofl_loaded;                                                                                \
    } while (0)
#define OFL_STORE_VOLATILE(space, bits, address, value, site)                                   \
    do {                                                                                        \
        OFL_TRY_PLACE(bits, address, 1);                                                        \
        if (ofl_word && (!OFL_SHARES_WORDS || ofl_is_private(cx.lane, address)))                \
            *(volatile __global ofl_unit_##bits *)ofl_word = (value);                           \
        else                                                                                    \
            OFL_BYPASS(ofl_store_word(ofl_handle_of(cx.lane), address, value, bits / 8, site)); \
    } while (0)
#define OFL_UPDATE(update, use, bits, old, address, value, expected, site)                                  \
    do {                                                                                                    \
        OFL_TRY_PLACE(bits, address, 1);                                                                    \
        ulong2 ofl_reached = (ulong2)((ulong)ofl_word, 0);                                                  \
        if (OFL_UNLIKELY(!ofl_word || !ofl_enter(cx.lane))) {                                               \
            OFL_BEGIN_SLOW_WAY();                                                                           \
            if (ofl_word)                                                                                   \
                ofl_leave(cx.lane);                                                                         \
            OFL_BYPASS(ofl_reached = ofl_reach_word(                                                        \
                           ofl_handle_of(cx.lane), address,                                                 \
                           ((update) | ((use) == OFL_USE_NONE ? OFL_RESULT_IS_UNUSED : 0)) * 16 + bits / 8, \
                           value, expected, site));                                                         \
        }                                                                                                   \
        OFL_MAY_WAIT((use) == OFL_USE_TO_WAIT, if (!ofl_reached.y) {                                        \
            ofl_reached.x =                                                                                 \
                ofl_update_for(cx, (__global char *)ofl_reached.x, update, bits, value, expected);          \
            ofl_leave(cx.lane);                                                                             \
        });                                                                                                 \
        if (!OFL_WIDE_ATOMICS && bits == 64)                                                                \
            OFL_CHECK();                                                                                    \
        (old) = ofl_reached.x;                                                                              \
    } while (0)
