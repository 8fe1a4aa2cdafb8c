// The kernel: one burst. Each lane goes on from where it was until it ends or suspends, and leaves its
// record.
//
// All barriers are in this file, and every lane comes to each of them, whatever has become of it.

OFL_KERNEL;

#define OFL_COMBINE_PARTIALS OFL_INLINE void ofl_combine_partials(ofl_context cx, __local ulong *ofl_cells)
OFL_COMBINE_PARTIALS;

// A fixed order, so that the bits are the same on every run. The result means nothing until all of the
// group's lanes have ended.
enum { OFL_COMBINERS = 16 };
#define ofl_cell_as(type, lane) (*(__local ofl_type_##type *)&ofl_cells[lane])
#define OFL_COMBINE_PARTIAL(operator, type, k)                                                              \
    do {                                                                                                    \
        ofl_cells[cx.group_lane] = OFL_SAVED(OFL_PARTIAL_WORD + (k));                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        if (cx.group_lane < OFL_COMBINERS) {                                                                \
            ofl_type_##type total = ofl_cell_as(type, cx.group_lane);                                       \
            for (uint other = cx.group_lane + OFL_COMBINERS; other < cx.group_size; other += OFL_COMBINERS) \
                total = ofl_combine_##operator(total, ofl_cell_as(type, other));                            \
            ofl_cell_as(type, cx.group_lane) = total;                                                       \
        }                                                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        if (cx.group_lane == 0) {                                                                           \
            ofl_type_##type total = ofl_cell_as(type, 0);                                                   \
            for (uint other = 1; other < min(cx.group_size, (uint)OFL_COMBINERS); other++)                  \
                total = ofl_combine_##operator(total, ofl_cell_as(type, other));                            \
            ofl_partial(type, cx.group_number, k) = total;                                                  \
        }                                                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
    } while (0)

// Returns the status that the lane had when the last burst ended.
OFL_INLINE uint ofl_wake(ofl_context cx) {
    __private struct ofl_own *own = cx.lane.own;
    ulong word = OFL_SAVED(OFL_STATUS_WORD);
    own->status = (uint)word;
    if (own->status == OFL_ENDED)
        return OFL_ENDED;
    own->swap_level = word >> 32;
    own->carried = OFL_SAVED(OFL_CARRIED_WORD);
    if (own->status == OFL_CALLING)
        own->has_answer = ofl_cell(cx.lane, OFL_MISS_CELLS + own->number)->answer != OFL_ANSWER_NONE;
    const __global struct ofl_burst *burst = &cx.launch->burst;
    bool is_runner = own->number >= burst->first_runner && own->number < burst->end_of_runners;
    if (own->has_answer ? is_runner || !burst->is_solo : is_runner && own->status == OFL_READY)
        own->status = OFL_RUNNING;
    return (uint)word;
}

OFL_INLINE void ofl_run_if_able(ofl_context cx, __private ulong *held) {
    if (cx.lane.own->status != OFL_RUNNING)
        return;
    ofl_run_lane(cx, held);
    if (cx.lane.own->status == OFL_RUNNING)
        cx.lane.own->status = OFL_ENDED;
}

#if OFL_GROUPED
// What the lanes of a group tell each other at a barrier.
struct ofl_votes {
    uint statuses; // a bit for each but OFL_AT_BARRIER
    uint has_stored;
};

// Runs from barrier to barrier until some lane cannot come to one. Returns whether a lane has suspended.
OFL_INLINE bool ofl_run_group(ofl_context cx, __private ulong *held, __local struct ofl_votes *votes,
                              __local ulong *cells) {
    __private struct ofl_own *own = cx.lane.own;
    uint statuses;
    do {
        ofl_run_if_able(cx, held);
        if (own->status != OFL_AT_BARRIER)
            atomic_or(&votes->statuses, 1 << own->status);
        if (own->has_stored)
            atomic_or(&votes->has_stored, 1);
        if (own->swap_level)
            cells[cx.group_lane] = own->carried;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        statuses = votes->statuses;
        own->has_stored = votes->has_stored;
        if (!statuses && own->swap_level)
            own->carried = cells[cx.group_lane ^ 1 << (own->swap_level - 1)];
        if (!statuses)
            own->status = OFL_RUNNING;
        cx.resumes = OFL_AFTER_BARRIER;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (!statuses);
    // A lane that has failed will never come to the barrier.
    if (statuses == 1 << OFL_ENDED)
        own->status = OFL_ENDED;
    return statuses != 1 << OFL_ENDED;
}

OFL_INLINE void ofl_burst_of_group(ofl_context cx, __global ulong *kept_arrays,
                                   __local struct ofl_votes *votes, __local ulong *cells) {
    __local ulong *arrays = (__local ulong *)cx.arrays;
    ulong held[OFL_HELD_WORDS];
#pragma unroll
    for (uint k = 0; k < OFL_HELD_WORDS; k++)
        held[k] = cx.resumes && cx.lane.own->status != OFL_ENDED ? OFL_SAVED(OFL_FIRST_HELD_WORD + k) : 0;
    for (uint k = cx.group_lane; k < OFL_ARRAY_WORDS && cx.resumes; k += cx.group_size)
        arrays[k] = kept_arrays[k];
    if (cx.group_lane == 0)
        *votes = (struct ofl_votes){0, 0};
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (!ofl_run_group(cx, held, votes, cells))
        return;
#pragma unroll
    for (uint k = 0; k < OFL_HELD_WORDS; k++)
        OFL_SAVED(OFL_FIRST_HELD_WORD + k) = held[k];
    for (uint k = cx.group_lane; k < OFL_ARRAY_WORDS; k += cx.group_size)
        kept_arrays[k] = arrays[k];
}
#endif

OFL_INLINE void ofl_leave_record(ofl_context cx, uint status_before) {
    __private struct ofl_own *own = cx.lane.own;
    if (status_before != OFL_ENDED)
        OFL_SAVED(OFL_STATUS_WORD) = upsample(own->swap_level, own->status);
    if (own->status != OFL_ENDED)
        OFL_SAVED(OFL_CARRIED_WORD) = own->carried;
    if (own->status != OFL_READY && !own->has_answer)
        return;
    __global struct ofl_burst *burst = ofl_burst(cx.lane);
    ofl_report(cx.lane, OFL_BURST_HAS_READY_LANES | (own->polls < 0 ? OFL_BURST_HAS_POLLED_IN_VAIN : 0));
    if (burst->end_of_runners != UINT_MAX)
        atomic_min(&burst->first_ready, own->number);
    if (own->is_releasing) {
        atomic_inc(&burst->releasers);
        atomic_max(&burst->last_releaser, own->number);
    }
}

// The records hold addresses in these buffers, which OpenCL lets a driver move between two kernels.
OFL_INLINE bool ofl_have_buffers_moved(ofl_context cx) {
    __global struct ofl_burst *burst = ofl_burst(cx.lane);
    ulong addresses = (ulong)cx.lane.group->stacks * 3 + (ulong)cx.lane.group->frames;
    bool have_moved = burst->is_resumed && addresses != burst->addresses;
    if (cx.lane.own->number == 0 && !burst->is_resumed)
        burst->addresses = addresses;
    if (cx.lane.own->number == 0)
        ofl_report(cx.lane, have_moved ? OFL_BURST_FOUND_BUFFERS_MOVED : OFL_BURST_HAS_RUN);
    return have_moved;
}

__kernel void ofl_kernel(OFL_KERNEL_PARAMETERS) {
    __local ulong cells[OFL_SCRATCH_LANES];
    OFL_DECLARE_CONTEXT();
    OFL_START_CONTEXT(OFL_OWN_LAUNCH);
    barrier(CLK_LOCAL_MEM_FENCE);
    OFL_CACHE_BEGIN();
    uint number = get_global_id(0);
    __global ulong *records = (__global ulong *)(ofl_in_stacks + cx.launch->locals_bytes);
    struct ofl_own own = {.number = number, .fuel = cx.launch->burst.fuel};
    own.polls = cx.launch->burst.is_solo ? OFL_POLLS_A_SOLO_BURST : OFL_POLLS_A_BURST;
    own.record =
        records + (ulong)(number - number % OFL_RECORDS_A_ROW) * OFL_SAVED_WORDS + number % OFL_RECORDS_A_ROW;
    cx.lane.own = &own;
    cx.resumes = cx.launch->burst.is_resumed ? OFL_AFTER_BURST : 0;
    cx.group_lane = get_local_id(0);
    cx.group_size = get_local_size(0);
    cx.group_number = get_group_id(0);
    cx.arrays = 0;

    uint status_before = cx.resumes ? ofl_wake(cx) : OFL_RUNNING;
    if (ofl_have_buffers_moved(cx))
        own.status = OFL_ENDED;
#if OFL_GROUPED
    __local ulong arrays[OFL_ARRAY_WORDS + 1] __attribute__((aligned(64)));
    __local struct ofl_votes votes;
    cx.arrays = (__local char *)arrays;
    __global ulong *kept_arrays = records + (ulong)cx.launch->burst.record_count * OFL_SAVED_WORDS;
    ofl_burst_of_group(cx, kept_arrays + (ulong)cx.group_number * OFL_ARRAY_WORDS, &votes, cells);
#else
    ofl_run_if_able(cx, 0);
#endif
    ofl_leave_record(cx, status_before);
    // A lane's lines in the scratch-pad go back even if it has suspended. That cannot miss, since the table
    // granted each of them in this burst.
    own.status = OFL_RUNNING;
    OFL_CACHE_END();
    ofl_combine_partials(cx, cells);
}
