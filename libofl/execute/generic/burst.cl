// The kernel: one burst. Each lane goes on from where it was until it ends or suspends, and leaves its
// record.
//
// All barriers are in this file, and every lane comes to each of them, whatever has become of it.

OFL_KERNEL;

#define ofl_local_id ((uint)get_local_id(0))
#define ofl_local_size ((uint)get_local_size(0))

#define OFL_COMBINE_PARTIALS                                                                  \
    OFL_INLINE void ofl_combine_partials(ofl_context cx, __private struct ofl_held *ofl_held, \
                                         __local ulong *ofl_cells)
OFL_COMBINE_PARTIALS;

// A fixed order, so that the bits are the same on every run. The result means nothing until all of the
// group's lanes have ended.
enum { OFL_COMBINERS = 16 };
#define ofl_cell_as(type, lane) (*(__local ofl_type_##type *)&ofl_cells[lane])
#define OFL_COMBINE_PARTIAL(operator, type, k)                                                              \
    do {                                                                                                    \
        ofl_cells[ofl_local_id] = OFL_SAVED(OFL_PARTIAL_WORD + (k));                                        \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        if (ofl_local_id < OFL_COMBINERS) {                                                                 \
            ofl_type_##type total = ofl_cell_as(type, ofl_local_id);                                        \
            for (uint other = ofl_local_id + OFL_COMBINERS; other < ofl_local_size; other += OFL_COMBINERS) \
                total = ofl_combine_##operator(total, ofl_cell_as(type, other));                            \
            ofl_cell_as(type, ofl_local_id) = total;                                                        \
        }                                                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
        if (ofl_local_id == 0) {                                                                            \
            ofl_type_##type total = ofl_cell_as(type, 0);                                                   \
            for (uint other = 1; other < min(ofl_local_size, (uint)OFL_COMBINERS); other++)                 \
                total = ofl_combine_##operator(total, ofl_cell_as(type, other));                            \
            ofl_partial(type, get_group_id(0), k) = total;                                                  \
        }                                                                                                   \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                       \
    } while (0)

// Returns the status that the lane had when the last burst ended.
OFL_INLINE uint ofl_wake(ofl_context cx, __private struct ofl_held *ofl_held) {
    OFL_OWN_SPACE struct ofl_own *own = cx.lane.own;
    uint number = ofl_lane_number(cx.lane);
    ulong word = OFL_SAVED(OFL_STATUS_WORD);
    own->status = (uint)word;
    if (own->status == OFL_ENDED)
        return OFL_ENDED;
    ofl_held->swap_level = OFL_SWAPS ? word >> 32 : 0;
    ofl_held->swapped = OFL_SAVED(OFL_CARRIED_WORD);
    own->carried = ofl_held->swap_level ? 0 : ofl_held->swapped;
    if (own->status == OFL_CALLING)
        own->has_answer = ofl_cell(cx.lane, OFL_MISS_CELLS + number)->answer != OFL_ANSWER_NONE;
    const __global struct ofl_burst *burst = ofl_burst(cx.lane);
    bool is_runner = number >= burst->first_runner && number < burst->end_of_runners;
    if (own->has_answer ? is_runner || !burst->is_solo : is_runner && own->status == OFL_READY)
        own->status = OFL_RUNNING;
    return (uint)word;
}

OFL_INLINE void ofl_run(ofl_context cx, __private struct ofl_held *held) {
    ofl_run_lane(cx, held);
    if (!(OFL_GROUPED && held->has_arrived) && cx.lane.own->status == OFL_RUNNING)
        cx.lane.own->status = OFL_ENDED;
}

#if OFL_GROUPED
// What the lanes of a group tell each other at a barrier. Barriers use two of these in turn, since a lane may
// vote at the next while another is still reading.
struct ofl_votes {
    uint statuses; // a bit for each but OFL_AT_BARRIER
    uint has_stored;
};

// Runs from barrier to barrier until some lane cannot come to one. Returns whether a lane has suspended.
OFL_INLINE bool ofl_run_group(ofl_context cx, __private struct ofl_held *held,
                              __local struct ofl_votes *votes, __local ulong *cells) {
    OFL_OWN_SPACE struct ofl_own *own = cx.lane.own;
    held->has_arrived = own->status == OFL_AT_BARRIER;
    bool can_run = own->status == OFL_RUNNING;
    uint statuses;
    for (uint turn = 0;; turn ^= 1) {
        if (can_run)
            ofl_run(cx, held);
        if (!held->has_arrived)
            atomic_or(&votes[turn].statuses, 1 << own->status);
        if (OFL_RELEASES && own->has_stored)
            atomic_or(&votes[turn].has_stored, 1);
        if (OFL_SWAPS && held->swap_level)
            cells[turn * OFL_MOST_LANES + ofl_local_id] = held->swapped;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        statuses = votes[turn].statuses;
        if (statuses)
            break;
        if (OFL_RELEASES)
            own->has_stored = votes[turn].has_stored;
        if (OFL_SWAPS && held->swap_level)
            held->swapped = cells[turn * OFL_MOST_LANES + (ofl_local_id ^ 1 << (held->swap_level - 1))];
        if (!can_run)
            own->status = OFL_RUNNING;
        can_run = true;
        held->resumes = OFL_AFTER_BARRIER;
        held->has_arrived = held->swap_level = 0;
    }
    // A lane that has failed will never come to the barrier.
    if (held->has_arrived)
        own->status = statuses == 1 << OFL_ENDED ? OFL_ENDED : OFL_AT_BARRIER;
    return statuses != 1 << OFL_ENDED;
}

OFL_INLINE void ofl_burst_of_group(ofl_context cx, __private struct ofl_held *ofl_held,
                                   __global ulong *kept_arrays, __local struct ofl_votes *votes,
                                   __local ulong *cells) {
    __local ulong *arrays = (__local ulong *)cx.arrays;
    bool has_values = ofl_held->resumes && cx.lane.own->status != OFL_ENDED;
#pragma unroll
    for (uint k = 0; k < OFL_HELD_WORDS; k++)
        ofl_held->words[k] = has_values ? OFL_SAVED(OFL_FIRST_HELD_WORD + k) : 0;
    for (uint k = ofl_local_id; k < OFL_ARRAY_WORDS && ofl_held->resumes; k += ofl_local_size)
        arrays[k] = kept_arrays[k];
    if (ofl_local_id == 0)
        votes[0] = votes[1] = (struct ofl_votes){0, 0};
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (!ofl_run_group(cx, ofl_held, votes, cells) || OFL_ALWAYS_ENDS)
        return;
#pragma unroll
    for (uint k = 0; k < OFL_HELD_WORDS; k++)
        OFL_SAVED(OFL_FIRST_HELD_WORD + k) = ofl_held->words[k];
    for (uint k = ofl_local_id; k < OFL_ARRAY_WORDS; k += ofl_local_size)
        kept_arrays[k] = arrays[k];
}
#endif

// For the host's choice of fuel, and of the fast path.
OFL_INLINE void ofl_report_why(ofl_lane lane) {
    OFL_OWN_SPACE struct ofl_own *own = lane.own;
    if (own->status == OFL_READY && !own->is_releasing)
        ofl_report(lane, OFL_BURST_RAN_OUT_OF_FUEL);
    bool is_diverted = OFL_IS_FAST_PATH && own->status == OFL_DIVERTED;
    if (ofl_local_id == 0 && (own->status == OFL_MISSING || own->status == OFL_CALLING || is_diverted))
        atomic_inc(&ofl_burst(lane)->asking_groups);
    if (is_diverted) {
        ofl_report(lane, OFL_BURST_HAS_DIVERTED_LANES);
        own->status = OFL_READY;
    }
}

OFL_INLINE void ofl_leave_record(ofl_context cx, __private struct ofl_held *ofl_held, uint status_before) {
    OFL_OWN_SPACE struct ofl_own *own = cx.lane.own;
    uint swap_level = OFL_SWAPS ? ofl_held->swap_level : 0;
    if (status_before != OFL_ENDED)
        OFL_SAVED(OFL_STATUS_WORD) = upsample(swap_level, (uint)own->status);
    if (own->status != OFL_ENDED)
        OFL_SAVED(OFL_CARRIED_WORD) = swap_level ? ofl_held->swapped : own->carried;
    if (own->status != OFL_READY && !own->has_answer)
        return;
    __global struct ofl_burst *burst = ofl_burst(cx.lane);
    bool is_first =
        ofl_report(cx.lane, OFL_BURST_HAS_READY_LANES | (own->polls < 0 ? OFL_BURST_HAS_POLLED_IN_VAIN : 0));
    if (burst->is_solo ? is_first && ofl_lane_number(cx.lane) >= burst->end_of_runners
                       : burst->end_of_runners != UINT_MAX)
        atomic_min(&burst->first_ready, ofl_lane_number(cx.lane));
    if (own->is_releasing) {
        atomic_inc(&burst->releasers);
        atomic_max(&burst->last_releaser, ofl_lane_number(cx.lane));
    }
}

// The records hold addresses in these buffers, which OpenCL lets a driver move between two kernels.
OFL_INLINE bool ofl_have_buffers_moved(ofl_context cx) {
    __global struct ofl_burst *burst = ofl_burst(cx.lane);
    ulong stacks = (ulong)cx.lane.group->stacks;
    ulong frames = (ulong)cx.lane.group->frames;
    bool have_moved = burst->is_resumed && (stacks != burst->stacks_address ||
                                            (frames != burst->frames_address && !burst->has_lost_places));
    if (get_global_id(0) == 0 && !burst->is_resumed) {
        burst->stacks_address = stacks;
        burst->frames_address = frames;
    }
    if (get_global_id(0) == 0)
        ofl_report(cx.lane, have_moved ? OFL_BURST_FOUND_BUFFERS_MOVED : OFL_BURST_HAS_RUN);
    return have_moved;
}

OFL_INLINE void ofl_start_group(ofl_context cx, __global char *records) {
    cx.lane.group->told = (struct ofl_told){0};
#if OFL_LEAN
    cx.lane.group->records = records;
    cx.lane.group->arrays = cx.arrays;
#endif
}

OFL_INLINE void ofl_start_lane(ofl_context *cx, __global char *records) {
    OFL_OWN_SPACE struct ofl_own *own = cx->lane.own;
    *own = (struct ofl_own){.polls = cx->launch->burst.is_solo ? OFL_POLLS_A_SOLO_BURST : OFL_POLLS_A_BURST};
#if OFL_SHARES_WORDS && !OFL_LOOKUP_FREE
    own->is_gate_open = ofl_is_open(cx->lane);
#endif
#if !OFL_LEAN
    own->number = get_global_id(0);
    own->record = ofl_record_at(records, own->number);
    cx->group_lane = ofl_local_id;
    cx->group_size = ofl_local_size;
    cx->group_number = get_group_id(0);
#endif
}

#if OFL_LAUNCH_IS_COPIED
__kernel void ofl_kernel(OFL_KERNEL_PARAMETERS, const struct ofl_copied_launch ofl_in_copy) {
#else
__kernel void ofl_kernel(OFL_KERNEL_PARAMETERS) {
#endif
    __local ulong cells[(1 + OFL_SWAPS) * OFL_MOST_LANES];
    OFL_DECLARE_CONTEXT();
    __local ulong arrays[OFL_ARRAY_WORDS + 1] __attribute__((aligned(64)));
    cx.arrays = OFL_GROUPED ? (__local char *)arrays : 0;
#if OFL_LEAN
    cx.lane.own = OFL_LANE_MEMBERS_IN(&ofl_own_group);
#else
    struct ofl_own own;
    cx.lane.own = &own;
#endif
    OFL_START_CONTEXT(OFL_OWN_LAUNCH);
    __global char *records = ofl_in_stacks + cx.launch->locals_bytes;
    struct ofl_held held = {.fuel = cx.launch->burst.fuel};
#if OFL_SUMS_OF_32 || OFL_SUMS_OF_64
    __local struct ofl_sums sums;
    ofl_clear_sums(held.sums = &sums);
#endif
    if (!OFL_ALWAYS_ENDS && ofl_local_id == 0)
        ofl_start_group(cx, records);
    barrier(CLK_LOCAL_MEM_FENCE);
    ofl_start_lane(&cx, records);
    OFL_CACHE_BEGIN();

    bool may_suspend = OFL_HELD_WORDS && !OFL_ALWAYS_ENDS;
    held.resumes = may_suspend && OFL_RESUMES(cx.launch->burst.is_resumed) ? OFL_AFTER_BURST : 0;
    uint status_before = held.resumes ? ofl_wake(cx, &held) : OFL_RUNNING;
    if (!OFL_ALWAYS_ENDS && ofl_have_buffers_moved(cx))
        cx.lane.own->status = OFL_ENDED;
#if OFL_GROUPED
    __local struct ofl_votes votes[2];
    __global ulong *kept_arrays =
        (__global ulong *)records + (ulong)cx.launch->burst.record_count * OFL_SAVED_WORDS;
    ofl_burst_of_group(cx, &held, kept_arrays + get_group_id(0) * OFL_ARRAY_WORDS, votes, cells);
#else
    if (cx.lane.own->status == OFL_RUNNING)
        ofl_run(cx, &held);
#endif
    if (may_suspend)
        ofl_report_why(cx.lane);
#if !OFL_LOOKUP_FREE
    if (cx.lane.own->status == OFL_MISSING)
        ofl_post_own_miss(cx.lane);
#endif
    if (may_suspend)
        ofl_leave_record(cx, &held, status_before);
    // A lane's lines in the scratch-pad go back even if it has suspended. That cannot miss, since the table
    // granted each of them in this burst.
    cx.lane.own->status = OFL_RUNNING;
    OFL_CACHE_END();
#if OFL_SUMS_OF_32 || OFL_SUMS_OF_64
    barrier(CLK_LOCAL_MEM_FENCE);
    ofl_add_totals(cx, &sums);
#endif
    ofl_combine_partials(cx, &held, cells);
}
