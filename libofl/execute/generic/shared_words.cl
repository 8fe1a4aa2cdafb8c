// Atomic and volatile accesses, and atomic operations on 64 bits for a device that has none.
//
// The gate stays as it is for a whole burst, and no lane is counted in or out of it.

// `access` is as for ofl_reach_word.
OFL_OUTLINE ulong ofl_update_slowly(ofl_lane_handle handle, ulong address, uint access, ulong value,
                                    ulong expected, uint site) {
    ofl_context cx = {ofl_lane_of(handle)};
    ulong2 reached = ofl_reach_word(handle, address, access, value, expected, site);
    if (reached.y)
        return reached.x;
    return ofl_update_for(cx, (__global char *)reached.x, access / 16 % OFL_RESULT_IS_UNUSED,
                          (access & OFL_SIZE_MASK) * 8, value, expected);
}

#undef OFL_UPDATE
#define OFL_UPDATE(update, use, bits, old, address, value, expected, site)               \
    do {                                                                                 \
        OFL_TRY_PLACE(bits, address, 1);                                                 \
        OFL_UPDATE_AT(ofl_word, update, use, bits, old, address, value, expected, site); \
    } while (0)

// See plugin/compiler/emit/counters.c.
#define OFL_FIND_COUNTER(number, bits, address) \
    __global char *ofl_counter_##number = ofl_place_if_hit(cx, address, bits / 8, 1)
#define OFL_COUNT(number, update, use, bits, old, address, value, site) \
    OFL_UPDATE_AT(ofl_counter_##number, ofl_update_##update, use, bits, old, address, value, 0, site)

// `place` is null if the lookup has failed.
#define OFL_UPDATE_AT(place, update, use, bits, old, address, value, expected, site)                        \
    do {                                                                                                    \
        ulong ofl_old_value;                                                                                \
        if (OFL_UNLIKELY(!(place) || !ofl_may_update(cx.lane))) {                                           \
            OFL_BEGIN_SLOW_WAY();                                                                           \
            OFL_BYPASS(ofl_old_value = ofl_update_slowly(                                                   \
                           ofl_handle_of(cx.lane), address,                                                 \
                           ((update) | ((use) == OFL_USE_NONE ? OFL_RESULT_IS_UNUSED : 0)) * 16 + bits / 8, \
                           value, expected, site));                                                         \
        } else {                                                                                            \
            ofl_old_value = ofl_update_for(cx, place, update, bits, value, expected);                       \
            if (!OFL_WIDE_ATOMICS && bits == 64)                                                            \
                OFL_CHECK();                                                                                \
        }                                                                                                   \
        (old) = ofl_old_value;                                                                              \
    } while (0)

// A volatile load that is not atomic. A poll sees its word change in the next burst at the latest.
#if OFL_LEAN
#undef OFL_LOAD_POLLED
#define OFL_LOAD_POLLED(space, bits, to, address, site)                                        \
    do {                                                                                       \
        OFL_TRY_PLACE(bits, address, 0);                                                       \
        if (OFL_UNLIKELY(!ofl_word || !ofl_may_update(cx.lane)))                               \
            OFL_BYPASS(OFL_BEGIN_SLOW_WAY();                                                   \
                       (to) = ofl_load_word(ofl_handle_of(cx.lane), address, bits / 8, site)); \
        else                                                                                   \
            (to) = *(__global ofl_unit_##bits *)ofl_word;                                      \
    } while (0)
#endif

// An exchange, as OFL_STORE_RESIDENT is.
#undef OFL_STORE_VOLATILE
#define OFL_STORE_VOLATILE(space, bits, address, value, site)                                           \
    do {                                                                                                \
        ulong ofl_replaced;                                                                             \
        if (ofl_is_aligned(address, bits / 8))                                                          \
            OFL_UPDATE(ofl_update_exchange, OFL_USE_NONE, bits, ofl_replaced, address, value, 0, site); \
        else                                                                                            \
            OFL_BYPASS(ofl_store_word(ofl_handle_of(cx.lane), address, value, bits / 8, site));         \
    } while (0)

#if !OFL_WIDE_ATOMICS
// The holder may be a lane that cannot go on until this one has, so the wait is bounded.
enum { OFL_TRIES_FOR_A_LOCK = 256 };

// Takes a lock that the address hashes to. Suspends the lane, having done nothing, if that stays taken. No
// lane suspends while it holds one.
OFL_OUTLINE ulong ofl_update_locked(ofl_lane_handle handle, __global char *place, enum ofl_update update,
                                    ulong value, ulong expected) {
    ofl_lane lane = ofl_lane_of(handle);
    // The cells for misses have no other use for their answers.
    volatile __global uint *lock = &ofl_cell(lane, (uint)((ulong)place / 8) % OFL_MISS_CELLS)->answer;
    volatile __global ulong *word = (volatile __global ulong *)place;
    ulong old = 0;
    bool is_done = false;
    for (uint tries = 0; tries < OFL_TRIES_FOR_A_LOCK && !is_done; tries++) {
        is_done = atomic_xchg(lock, 1) == 0;
        if (is_done) {
            ofl_fence();
            old = *word;
            if (update != ofl_update_compare || old == expected)
                *word = ofl_updated(update, old, value);
            ofl_fence();
            atomic_xchg(lock, 0);
        }
    }
    if (!is_done)
        ofl_suspend(lane, OFL_READY);
    return old;
}
#endif
