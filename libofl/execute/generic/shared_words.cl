// Atomic and volatile stores, and atomic operations on 64 bits for a device that has none.

// A store is an exchange: any other could be lost in the middle of another work-group's update.
#undef OFL_STORE_VOLATILE
#define OFL_STORE_VOLATILE(space, bits, address, value, site)                                    \
    do {                                                                                         \
        ulong ofl_replaced;                                                                      \
        if (ofl_is_aligned(address, bits / 8))                                                   \
            OFL_UPDATE(ofl_update_exchange, false, bits, ofl_replaced, address, value, 0, site); \
        else                                                                                     \
            OFL_BYPASS(ofl_store_word(cx.lane, address, value, bits / 8, site));                 \
    } while (0)

#if !OFL_WIDE_ATOMICS
// The holder may be a lane that cannot go on until this one has, so the wait is bounded.
enum { OFL_TRIES_FOR_A_LOCK = 256 };

// Takes a lock that the address hashes to. Suspends the lane, having done nothing, if that stays taken. No
// lane suspends while it holds one.
OFL_OUTLINE ulong ofl_update_locked(ofl_lane lane, __global char *place, enum ofl_update update, ulong value,
                                    ulong expected) {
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
