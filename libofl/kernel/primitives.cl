// What a back end may have a better way to do. Its own text comes first, and these stand for what it left
// out.

// For cold functions that others call.
#ifndef OFL_NESTED
#define OFL_NESTED OFL_OUTLINE
#endif

// Whether ofl_load and ofl_store call themselves; see cache/paged/lookup.cl.
#ifndef OFL_RECURSIVE_MISSES
#define OFL_RECURSIVE_MISSES 0
#endif

// Orders a lane's accesses as the device's other lanes see them, and as the host does.
#ifndef ofl_fence
#define ofl_fence() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif
#ifndef ofl_fence_with_host
#define ofl_fence_with_host() ofl_fence()
#endif

// A lane that cannot end where it stands leaves a mark, which each of its callers checks.
#ifndef ofl_stop
#define OFL_STOPS_BY_MARK 1
#define ofl_stop(lane) ((lane).state->stopped = 1)
#define ofl_is_stopped(lane) OFL_UNLIKELY((lane).state->stopped)
#define ofl_lane_number(lane) ((lane).state->number)
#endif

// Follows a call that has stopped the lane.
#ifndef OFL_NEVER_RETURNS
#define OFL_NEVER_RETURNS() (void)0
#endif

// A plain access of an aligned place in global memory.
#ifndef OFL_READ
#define OFL_READ(bits, to, place) (to) = *(__global ofl_unit_##bits *)(place)
#define OFL_WRITE(bits, place, value) *(__global ofl_unit_##bits *)(place) = (value)
#endif

// What those need in a context, and how the kernel's own function sets that up.
#ifndef OFL_CONTEXT_MEMBERS
#define OFL_CONTEXT_MEMBERS
#define OFL_CONTEXT_MEMBERS_IN(group)
#endif
#ifndef OFL_PREPARE_ACCESSES
#define OFL_PREPARE_ACCESSES() (void)0
#endif

// A load that is made each time, but may come from a cache that is out of date.
#ifndef OFL_LOAD_WEAKLY
#define OFL_LOAD_WEAKLY(bits, to, place) ((to) = *(volatile __global ofl_unit_##bits *)(place))
#endif

// Unless `probe` is null, stores a bit for each of the warp's active lanes there, and then the site.
#ifndef ofl_store_probe
#define ofl_store_probe(probe, site) ((probe) ? OFL_LIVE(ulong, *(probe)) = upsample(1u, site) : 0)
#endif

// What a lane that suspends needs besides: see libofl/execute/generic/primitives.cl.
#if !OFL_SUSPENDS
#define OFL_GROUP_MEMBERS
#define OFL_STATE_MEMBERS
#define OFL_LANE_MEMBERS
#define OFL_LANE_MEMBERS_IN(group)
#define OFL_EXIT stop
#define OFL_HOST_MAY_CHANGE volatile
#define ofl_is_resumed(launch) 0
#define ofl_has_answer(lane) 0
#define ofl_post_cell(lane, cell) (void)0
#define ofl_steps_done(lane) 0
#define ofl_keep_steps(lane, steps) (void)0
#define ofl_take_batch(lane, site) (void)0
#endif

// Reads an aligned word of 1 to 8 bytes that other lanes may be updating.
#ifndef ofl_read_shared
#define ofl_read_shared(place, bytes) OFL_READ_SIZED(volatile __global, place, bytes)
#define ofl_peek(word) (*(word))
#endif

// Adds to a ulong that only the host reads.
#ifndef ofl_add_to_counter
#define ofl_add_to_counter(counter, amount) atom_add(counter, amount)
#endif

// Waits after a failed try for a lock. Takes and gives the microseconds that the lane has waited for it.
#ifndef ofl_back_off
#define ofl_back_off(cx, waited) (waited)
#endif

// Lanes that share one acquisition of a lock. By default each is on its own.
#ifndef ofl_lock_peers
#define ofl_lock_peers(cx, address) 1u
#define ofl_is_first_peer(cx, peers) true
#define ofl_meet_peers(cx, peers) (void)0
#endif

// Does nothing, but keeps the driver from removing or copying its block.
#ifndef OFL_JOIN
#define OFL_JOIN() (void)0
#endif

// Says how often its block runs, beside the function's others.
#ifndef OFL_WEIGHT
#define OFL_WEIGHT(weight) (void)0
#endif
#define OFL_SELDOM() OFL_WEIGHT(1)

// A zero that the driver's compiler cannot work out, and if possible cannot move either.
#ifndef ofl_hidden_zero
#define ofl_hidden_zero(cx) (uint)((cx).launch->cell_count == 0)
#endif

// What a generated function starts with.
#ifndef OFL_FUNCTION_BEGIN
#define OFL_FUNCTION_BEGIN(name) (void)0
#endif

// One round of a wait, and how many of them take about half a minute.
#ifndef ofl_sleep
#define ofl_sleep(round) (void)0
#define OFL_PATIENCE (1 << 25)
#endif

#ifndef OFL_BARRIER
#define OFL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// A warp is the lanes that can swap values with no barrier.
#ifndef ofl_warp_bits
#define ofl_warp_bits(cx) 0ul
#define ofl_swap(cx, value, level, bits) (value)
#endif

// A program's atomic additions. The lanes of a warp may combine theirs.
#ifndef ofl_add_32
#define ofl_add_32 atomic_add
#define ofl_add_64 atom_add
#endif

// Adds the product of two uints, of which the second is a constant, to a ulong variable.
#ifndef ofl_add_product
#define ofl_add_product(sum, factor, constant) ((sum) += (ulong)(factor) * (constant))
#endif

// The last thing that a lane does.
#ifndef OFL_END_LANE
#define OFL_END_LANE(cx) (void)0
#endif

#define OFL_KERNEL_PARAMETERS                                                                        \
    __global struct ofl_launch *ofl_in_launch, __global struct ofl_mailbox *ofl_in_mailbox,          \
        __global ulong *ofl_in_partials, __global char *ofl_in_stacks, __global uint2 *ofl_in_table, \
        __global char *ofl_in_frames, __global char *ofl_in_spill

// The head of the kernel's text, and how that finds its lane and its group's first chunk.
#ifndef OFL_KERNEL
#define OFL_KERNEL __kernel void ofl_kernel(OFL_KERNEL_PARAMETERS)
#endif
#ifndef OFL_OWN_LANE
#define OFL_OWN_LANE get_global_id(0)
#define ofl_first_chunk(cx) ((ulong)get_group_id(0))
#endif
#ifndef ofl_group_lane
#define ofl_group_lane(cx) ((ulong)get_local_id(0))
#define ofl_group_size(cx) ((ulong)get_local_size(0))
#endif
