// The host learns of the end some microseconds sooner from the last group than from the driver. That group
// also leaves the counters ready for the next slice. A queued kernel that draws no tickets has neither to do.
OFL_INLINE void ofl_end(ofl_context cx) {
    if (cx.launch->is_queued && cx.launch->chunk_count == cx.launch->groups)
        return;
    ofl_meet();
    if (get_local_id(0) != 0)
        return;
    volatile __global ulong *counters = (volatile __global ulong *)&cx.lane.group->launch->progress;
    // A full fence would also empty the first-level cache under the groups that are still running.
    ulong counts;
    __asm__ volatile("atom.release.gpu.global.add.u64 %0, [%1], %2;"
                     : "=l"(counts)
                     : "l"(counters), "l"(1ul << 32)
                     : "memory");
    uint2 before = as_uint2(counts);
    if (before.y != cx.launch->groups - 1)
        return;
    *counters = 0;
    // The host reads the device's memory through the cache that all groups share, but not its own.
    if (!OFL_LOOKUP_FREE || cx.launch->partial_words)
        ofl_fence_with_host();
    OFL_LIVE(uint, cx.lane.group->mailbox->ended) = before.x + 1;
}
