// A second form of a lookup-free kernel, which waits for a moment after its slice in case the host has
// another. See persistent_kernel.c.
//
// The first group watches for the command. Whether it is taken is settled once for all groups, in `decision`:
// any of them that has waited long enough may close the kernel instead.

// Longer than any slice that is worth waiting for, since a group may have had nothing to do.
enum { OFL_WAITING_CYCLES = 400000 };

OFL_INLINE uint ofl_cycles(void) {
    uint now;
    __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
}

// Returns the word once it tells of that slice, or its older value if that takes too long.
OFL_INLINE ulong ofl_await_slice(volatile __global ulong *word, ulong sequence) {
    uint start = ofl_cycles();
    ulong seen;
    while ((seen = *word) < OFL_TAKEN(sequence) && ofl_cycles() - start < OFL_WAITING_CYCLES)
        continue;
    return seen;
}

// Returns the decision that stands.
OFL_INLINE ulong ofl_decide(ofl_lane lane, ulong sequence, ulong seen, ulong wanted) {
    if (seen >= OFL_TAKEN(sequence))
        return seen;
    ulong found = atom_cmpxchg(&lane.group->launch->decision, seen, wanted);
    if (found != seen)
        return found;
    OFL_LIVE(ulong, ((__global struct ofl_commands *)lane.group->spill)->answer) = wanted;
    return wanted;
}

// If there is another slice, the launch in device memory describes it.
OFL_INLINE bool ofl_await_command(ofl_lane lane, ulong sequence, __local ulong *notes) {
    volatile __global struct ofl_commands *commands =
        (volatile __global struct ofl_commands *)lane.group->spill;
    volatile __global ulong *decision = &lane.group->launch->decision;
    ulong seen = 0;
    if (get_local_id(0) == 0) {
        seen = get_group_id(0) ? ofl_await_slice(decision, sequence) : *decision;
        notes[0] = get_group_id(0) ? 0 : ofl_await_slice(&commands->command, sequence);
    }
    ofl_meet();
    bool has_command = notes[0] == OFL_TAKEN(sequence);
    if (has_command) {
        volatile __global ulong *from = (volatile __global ulong *)(commands + 1);
        __global ulong *to = (__global ulong *)lane.group->launch;
        for (uint k = get_local_id(0); k < sizeof(struct ofl_copied_launch) / 8; k += get_local_size(0))
            if (to + k != decision)
                to[k] = from[k];
        ofl_meet();
    }
    if (get_local_id(0) == 0) {
        // For the copy that this group has made, or for the one that it is about to read.
        ofl_fence();
        notes[1] = ofl_decide(lane, sequence, seen, has_command ? OFL_TAKEN(sequence) : OFL_CLOSED(sequence));
        if (!has_command && seen < OFL_TAKEN(sequence))
            ofl_fence();
    }
    ofl_meet();
    return OFL_WAS_TAKEN(notes[1], sequence);
}

#define OFL_PERSISTENT_KERNEL \
    __kernel void ofl_persistent_kernel(OFL_KERNEL_PARAMETERS, const struct ofl_copied_launch ofl_in_copy)

// A first lane that has failed leaves the notes as they were, which tells the others to go.
#define OFL_PERSISTENT_KERNEL_BEGIN()                    \
    __local ulong ofl_notes[2];                          \
    struct ofl_copied_launch ofl_own_copy = ofl_in_copy; \
    OFL_DECLARE_CONTEXT();                               \
    if (get_local_id(0) == 0)                            \
        ofl_notes[0] = ofl_notes[1] = 0;                 \
    ofl_again:                                           \
    OFL_START_CONTEXT(&ofl_own_copy.launch)
#define OFL_PERSISTENT_KERNEL_END()                                         \
    ofl_end(cx);                                                            \
    if (ofl_await_command(cx.lane, cx.launch->sequence + 1, ofl_notes)) {   \
        ofl_own_copy = *(__global struct ofl_copied_launch *)ofl_in_launch; \
        goto ofl_again;                                                     \
    }
