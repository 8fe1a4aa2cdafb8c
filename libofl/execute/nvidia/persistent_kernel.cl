// A second form of a sealed kernel, which stays for a moment after its slice in case the host orders another.
// See stay.c.
//
// The first group watches for the order. Whether it is taken is settled once for all groups, in `decision`:
// any of them that has waited long enough may close the kernel instead.

// Longer than any slice that is worth staying for, since a group may have had nothing to do.
enum { OFL_STAY_CYCLES = 400000 };

OFL_INLINE uint ofl_cycles(void) {
    uint now;
    __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
}

// Returns the word once it tells of the turn, or its older value if that takes too long.
OFL_INLINE ulong ofl_await_turn(volatile __global ulong *word, ulong turn) {
    uint start = ofl_cycles();
    ulong seen;
    while ((seen = *word) < OFL_TAKEN(turn) && ofl_cycles() - start < OFL_STAY_CYCLES)
        continue;
    return seen;
}

// Returns the decision that stands.
OFL_INLINE ulong ofl_decide(ofl_lane lane, ulong turn, ulong seen, ulong wanted) {
    if (seen >= OFL_TAKEN(turn))
        return seen;
    ulong found = atom_cmpxchg(&lane.group->launch->decision, seen, wanted);
    if (found != seen)
        return found;
    OFL_LIVE(ulong, ((__global struct ofl_orders *)lane.group->spill)->answer) = wanted;
    return wanted;
}

// If there is another slice, the launch in device memory describes it.
OFL_INLINE bool ofl_stay(ofl_lane lane, ulong turn, __local ulong *notes) {
    volatile __global struct ofl_orders *orders = (volatile __global struct ofl_orders *)lane.group->spill;
    volatile __global ulong *decision = &lane.group->launch->decision;
    ulong seen = 0;
    if (get_local_id(0) == 0) {
        seen = get_group_id(0) ? ofl_await_turn(decision, turn) : *decision;
        notes[0] = get_group_id(0) ? 0 : ofl_await_turn(&orders->order, turn);
    }
    ofl_meet();
    bool is_ordered = notes[0] == OFL_TAKEN(turn);
    if (is_ordered) {
        volatile __global ulong *from = (volatile __global ulong *)(orders + 1);
        __global ulong *to = (__global ulong *)lane.group->launch;
        for (uint k = get_local_id(0); k < sizeof(struct ofl_copied_launch) / 8; k += get_local_size(0))
            if (to + k != decision)
                to[k] = from[k];
        ofl_meet();
    }
    if (get_local_id(0) == 0) {
        // For the copy that this group has made, or for the one that it is about to read.
        ofl_fence();
        notes[1] = ofl_decide(lane, turn, seen, is_ordered ? OFL_TAKEN(turn) : OFL_CLOSED(turn));
        if (!is_ordered && seen < OFL_TAKEN(turn))
            ofl_fence();
    }
    ofl_meet();
    return OFL_WAS_TAKEN(notes[1], turn);
}

#define OFL_STAYING_KERNEL \
    __kernel void ofl_staying_kernel(OFL_KERNEL_PARAMETERS, const struct ofl_copied_launch ofl_in_copy)

// A first lane that has failed leaves the notes as they were, which tells the others to go.
#define OFL_STAYING_KERNEL_BEGIN()                       \
    __local ulong ofl_notes[2];                          \
    struct ofl_copied_launch ofl_own_copy = ofl_in_copy; \
    OFL_DECLARE_CONTEXT();                               \
    if (get_local_id(0) == 0)                            \
        ofl_notes[0] = ofl_notes[1] = 0;                 \
    ofl_again:                                           \
    OFL_START_CONTEXT(&ofl_own_copy.launch)
#define OFL_STAYING_KERNEL_END()                                            \
    ofl_end(cx);                                                            \
    if (ofl_stay(cx.lane, cx.launch->turn + 1, ofl_notes)) {                \
        ofl_own_copy = *(__global struct ofl_copied_launch *)ofl_in_launch; \
        goto ofl_again;                                                     \
    }
