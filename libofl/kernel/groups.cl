// How work-groups take chunks, and combine their partial results.

#ifndef ofl_next_chunk
// Each group starts with the chunk of its own number and then draws tickets, so whenever a slice is paused
// the chunks that have run are the first so many.
OFL_INLINE uint ofl_draw_chunk(ofl_context cx) {
    __global struct ofl_launch *launch = cx.lane.group->launch;
#if OFL_DIRECT
    if (*(volatile __global char *)launch->cancelled)
        return UINT_MAX;
#endif
    if (ofl_stops(launch))
        return UINT_MAX;
    return cx.launch->groups + atomic_inc(&launch->progress.tickets);
}

OFL_INLINE ulong ofl_next_chunk(ofl_context cx, ulong chunk) {
    if (cx.launch->chunk_count == cx.launch->groups)
        return OFL_NO_CHUNK;
#if OFL_GROUPS
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        cx.lane.group->chunk = ofl_draw_chunk(cx);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint next = cx.lane.group->chunk;
#else
    uint next = ofl_draw_chunk(cx);
#endif
    // The number stands still if the lane that draws it has failed.
    return next > chunk && next < cx.launch->chunk_count ? next : OFL_NO_CHUNK;
}
#endif

#if OFL_GROUPS && !OFL_GROUPED
#define ofl_stride(cx) ofl_group_size(cx)
#define ofl_place_in_round(cx) \
    (((uint)ofl_group_lane(cx) + (cx).launch->rotation) & ((uint)ofl_group_size(cx) - 1))
#define ofl_chunk_begin(cx, c) ((cx).launch->begin + (c) * (cx).launch->chunk_size + ofl_place_in_round(cx))
#else
#define ofl_stride(cx) 1ul
#define ofl_chunk_begin(cx, c) ((cx).launch->begin + (c) * (cx).launch->chunk_size)
#endif
#define ofl_chunk_end(cx, c) min((cx).launch->begin + ((c) + 1) * (cx).launch->chunk_size, (cx).launch->end)

#define ofl_group_stack_base(cx) (ofl_stack_base(cx) - ofl_group_lane(cx) * (cx).launch->lane_stack_bytes)

#define ofl_scratch_exchange atomic_xchg
#define ofl_scratch_add atomic_add
#define ofl_scratch_sub atomic_sub
#define ofl_scratch_and atomic_and
#define ofl_scratch_or atomic_or
#define ofl_scratch_xor atomic_xor
#define OFL_SCRATCH_ATOMIC(update, may_wait, old, address, value) \
    OFL_MAY_WAIT(may_wait, (old) = ofl_scratch_##update((volatile __local uint *)(address), value))
#define OFL_SCRATCH_COMPARE_EXCHANGE(old, address, expected, desired) \
    OFL_MAY_WAIT(true, (old) = atomic_cmpxchg((volatile __local uint *)(address), expected, desired))
#define OFL_GROUP_FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define ofl_type_i8 char
#define ofl_type_u8 uchar
#define ofl_type_i16 short
#define ofl_type_u16 ushort
#define ofl_type_i32 int
#define ofl_type_u32 uint
#define ofl_type_i64 long
#define ofl_type_u64 ulong
#define ofl_type_f32 float
#define ofl_type_f64 double
#define ofl_combine_add(a, b) ((a) + (b))
#define ofl_combine_mul(a, b) ((a) * (b))
#define ofl_combine_and(a, b) ((a) & (b))
#define ofl_combine_or(a, b) ((a) | (b))
#define ofl_combine_xor(a, b) ((a) ^ (b))
#define ofl_combine_min(a, b) ((b) < (a) || (b) != (b) ? (b) : (a))
#define ofl_combine_max(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define ofl_combine_min_number(a, b) ((b) < (a) || (a) != (a) ? (b) : (a))
#define ofl_combine_max_number(a, b) ((b) > (a) || (a) != (a) ? (b) : (a))

#define ofl_partial(type, c, k) \
    (*(__global ofl_type_##type *)&cx.lane.group->partials[(c)*cx.launch->partial_words + (k)])
#define OFL_PUT_WORD(c, k, word) (ofl_partial(u64, c, k) = (word))

#if OFL_GROUPS && !OFL_SUSPENDS
// A fixed order, so that the bits are the same on every run.
#define OFL_PUT_PARTIAL(operator, type, c, k, value)                                      \
    do {                                                                                  \
        __local ofl_type_##type *cells = (__local ofl_type_##type *)cx.lane.group->cells; \
        union {                                                                           \
            ofl_type_##type number;                                                       \
            ulong bits;                                                                   \
        } own = {.bits = 0}, other;                                                       \
        own.number = (ofl_type_##type)(value);                                            \
        for (uint level = 0; level < ofl_warp_bits(cx); level++) {                        \
            other.bits = ofl_swap(cx, own.bits, level, 8 * sizeof own.number);            \
            own.number = ofl_combine_##operator(own.number, other.number);                \
        }                                                                                 \
        if (get_local_id(0) % (1 << ofl_warp_bits(cx)) == 0)                              \
            cells[get_local_id(0) >> ofl_warp_bits(cx)] = own.number;                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
        if (get_local_id(0) == 0) {                                                       \
            for (uint warp = 1; warp < get_local_size(0) >> ofl_warp_bits(cx); warp++)    \
                own.number = ofl_combine_##operator(own.number, cells[warp]);             \
            ofl_partial(type, c, k) = own.number;                                         \
        }                                                                                 \
        barrier(CLK_LOCAL_MEM_FENCE);                                                     \
    } while (0)
#elif !OFL_SUSPENDS
#define OFL_PUT_PARTIAL(operator, type, c, k, value) (ofl_partial(type, c, k) = (ofl_type_##type)(value))
#endif
