// The primitives of libofl/kernel/primitives.cl for lanes that cannot wait, and the words that the compiler's
// suspending code is written in. All of it is OpenCL C 1.2.

enum ofl_status {
    OFL_RUNNING,
    OFL_ENDED,      // or failed
    OFL_READY,      // to go on in the next burst
    OFL_CALLING,    // once the host has answered its call
    OFL_AT_BARRIER, // once its group has come there
    OFL_MISSING,    // ready, once its miss has been posted
    OFL_DIVERTED,   // ready, but not in the fast path
};

// Why a function is entered to go on from a point.
enum { OFL_AFTER_BURST = 1, OFL_AFTER_BARRIER };

// The first words of a lane's record. The reductions' partial results follow.
enum { OFL_STATUS_WORD, OFL_CARRIED_WORD, OFL_PARTIAL_WORD };

// Trips round loops that only look at one word, before a lane gives the others their turn.
enum { OFL_POLLS_A_BURST = 32, OFL_POLLS_A_SOLO_BURST = 2048 };

// What a lane has for the length of a burst. A lean kernel keeps it in the scratch-pad, where an odd number
// of words puts neighbouring lanes in different banks.
struct __attribute__((packed, aligned(4))) ofl_own {
#if OFL_LEAN
    ulong iteration;
#else
    __global ulong *record;
    uint number;
#endif
    uchar status;
    uchar resumes; // for the function that it is about to call
    short polls;   // that are left
    int fuel;
    bool is_releasing;
    bool has_stored; // something that other work-groups may not see until the burst has ended
    bool has_answer; // to the call that it is about to make again
    bool is_gate_open;
    ulong carried; // how many bytes of a copy are done, or steps of a call of the allocator
};

// What burst.cl and the kernel's own function pass each other, in registers.
struct ofl_held {
    uint resumes;
    int fuel;
    bool has_arrived; // at a barrier
    uint swap_level;
    ulong swapped; // what it offers or gets there
#if OFL_GROUPED || !OFL_HELD_WORDS
    ulong words[OFL_HELD_WORDS ? OFL_HELD_WORDS : OFL_SAVED_WORDS];
#endif
#if OFL_SUMS_OF_32 || OFL_SUMS_OF_64
    __local struct ofl_sums *sums;
#endif
};

enum { OFL_RECENT_MISSES = 16 };

// What a group has told the host in this burst, so that its other lanes need not.
struct ofl_told {
    uint outcome;
    uint zero; // for ways.cl
    uint misses[OFL_RECENT_MISSES];
};

// The records of neighbouring lanes are interleaved, so that they save their values in few transactions.
#define ofl_record_at(records, number)                                               \
    ((__global ulong *)(records) +                                                   \
     (ulong)((number) / OFL_RECORDS_A_ROW) * (OFL_RECORDS_A_ROW * OFL_SAVED_WORDS) + \
     (number) % OFL_RECORDS_A_ROW)

struct ofl_lane_miss {
    ulong address;
    ulong iteration;
    uint site;
    ushort bytes;
    ushort is_write;
};

// The ticket and the batch are for heap_tickets.cl.
#define OFL_STATE_MEMBERS      \
    struct ofl_lane_miss miss; \
    uint ticket;               \
    ulong batch;

#if OFL_LEAN
#define OFL_OWN_SPACE __local
#define OFL_GROUP_MEMBERS   \
    struct ofl_told told;   \
    __global char *records; \
    __local char *arrays;   \
    struct ofl_own owns[OFL_MOST_LANES];
#define OFL_LANE_MEMBERS_IN(group) &(group)->owns[get_local_id(0)]
#define OFL_CONTEXT_MEMBERS __local char *arrays;
#define OFL_CONTEXT_MEMBERS_IN(group) (group)->arrays
#define ofl_iteration(lane) (lane).own->iteration
#define OFL_SET_ITERATION(i) (ofl_iteration(cx.lane) = (i))
#define ofl_lane_number(lane) ((uint)get_global_id(0))
#define ofl_record(lane) ofl_record_at((lane).group->records, ofl_lane_number(lane))
#else
#define OFL_OWN_SPACE __private
#define OFL_GROUP_MEMBERS struct ofl_told told;
#define OFL_CONTEXT_MEMBERS \
    uint group_lane;        \
    uint group_size;        \
    uint group_number;      \
    __local char *arrays;
#define OFL_OWN_LANE get_global_id(0)
#define ofl_first_chunk(cx) ((ulong)(cx).group_number)
#define ofl_group_lane(cx) ((ulong)(cx).group_lane)
#define ofl_group_size(cx) ((ulong)(cx).group_size)
#define ofl_lane_number(lane) ((lane).own->number)
#define ofl_record(lane) ((lane).own->record)
#endif
#define OFL_LANE_MEMBERS OFL_OWN_SPACE struct ofl_own *own;

#define ofl_suspend(lane, why) ((lane).own->status = (why))
#define ofl_stop(lane) ofl_suspend(lane, OFL_ENDED)
#define ofl_is_stopped(lane) OFL_UNLIKELY((lane).own->status)
#define ofl_is_resumed(launch) ((launch)->burst.is_resumed)
#define OFL_CALLEE_RESUMES cx.lane.own->resumes
#define OFL_HAS_LOST_PLACES cx.launch->burst.has_lost_places
#define OFL_EXIT stop

// A call that is given the lane's own would keep that, and the copy of the launch, out of registers.
#if OFL_LAUNCH_IS_COPIED
#define OFL_NESTED OFL_INLINE
#endif

// The host changes nothing while a kernel runs.
#define OFL_HOST_MAY_CHANGE

// A group has one chunk in each slice.
#define ofl_next_chunk(cx, chunk) OFL_NO_CHUNK

// See plugin/compiler/emit/relative_places.c. A range that could not be mapped stays 0.
#define OFL_ORIGIN (OFL_HELD_WORDS ? (long)ofl_frames(cx) : 0)
#define OFL_MAKE_RELATIVE(delta) ((delta) -= OFL_ORIGIN)
#define OFL_MAKE_RELATIVE_IF_MAPPED(delta) ((delta) -= (delta) ? OFL_ORIGIN : 0)

// A kernel in which no lane can suspend has no records.
#if OFL_HELD_WORDS
#define OFL_SAVED(word) ofl_record(cx.lane)[(word)*OFL_RECORDS_A_ROW]
#else
#define OFL_SAVED(word) ofl_held->words[word]
#endif
#define OFL_WORD(word) ofl_words[(word)*OFL_RECORDS_A_ROW]
#define OFL_FIRST_HELD_WORD (OFL_SAVED_WORDS - OFL_HELD_WORDS)
// A barrier suspends a lane too. Its values then go no further than an array that can stay in registers.
#if OFL_GROUPED
#define OFL_HELD(word) ofl_held->words[word]
#else
#define OFL_HELD(word) OFL_WORD(OFL_FIRST_HELD_WORD + (word))
#endif

// No private array is in use at a barrier: the variables of the code around inner loops are the group's.
#define OFL_SAVE_ARRAYS(word, has_arrived)               \
    if (!(has_arrived))                                  \
        for (uint k = 0; k < sizeof ofl_arrays / 8; k++) \
    OFL_WORD((word) + k) = ((ofl_any_ulong *)ofl_arrays)[k]
#define OFL_RESTORE_ARRAYS(word, resumes)                \
    if ((resumes) != OFL_AFTER_BARRIER)                  \
        for (uint k = 0; k < sizeof ofl_arrays / 8; k++) \
    ((ofl_any_ulong *)ofl_arrays)[k] = OFL_WORD((word) + k)

// Each function with a loop has a copy of the lane's fuel in `ofl_fuel`.
#define OFL_FUEL cx.lane.own->fuel
#define OFL_SPEND(cost, save)                                         \
    if (!OFL_ALWAYS_ENDS && OFL_UNLIKELY((ofl_fuel -= (cost)) < 0)) { \
        ofl_suspend(cx.lane, OFL_READY);                              \
        goto save;                                                    \
    }
#define OFL_POLL() (ofl_fuel = --cx.lane.own->polls < 0 ? 0 : ofl_fuel)

// OpenCL 1.2 shows one work-group's stores to another only when the kernel has ended. So a lane that has
// stored something waits for the next burst before it says so.
#define OFL_NOTE_STORE() (cx.lane.own->has_stored = true)
#define OFL_RELEASE()                                                                    \
    if (cx.lane.own->has_stored && cx.launch->groups > 1 && !cx.launch->burst.is_solo) { \
        cx.lane.own->is_releasing = true;                                                \
        ofl_suspend(cx.lane, OFL_READY);                                                 \
        goto OFL_EXIT;                                                                   \
    }

#define OFL_ARRIVE(save)              \
    do {                              \
        ofl_held->fuel = ofl_fuel;    \
        ofl_held->has_arrived = true; \
        goto save;                    \
    } while (0)

// Lanes swap at a barrier, so any 32 can be a warp.
#define ofl_warp_bits(cx) ((ulong)min(31 - clz((uint)ofl_group_size(cx)), 5u))
#define OFL_OFFER(value, level, bits) (ofl_held->swapped = (value), ofl_held->swap_level = (level) + 1)
#define OFL_SWAPPED ofl_held->swapped

#define ofl_steps_done(lane) (lane).own->carried
#define ofl_keep_steps(lane, steps) ((lane).own->carried = (steps))

#define OFL_PUT_PARTIAL(operator, type, chunk, k, value) \
    (OFL_SAVED(OFL_PARTIAL_WORD + (k)) = ofl_bits_of(type, value))
#define ofl_bits_of(type, value)                             \
    ((union {                                                \
        ofl_type_##type number[8 / sizeof(ofl_type_##type)]; \
        ulong bits;                                          \
    }){.number = {(ofl_type_##type)(value)}})                \
        .bits

// In OpenCL 1.2 only an atomic function may meet another work-group's, so a load is an update that changes
// nothing.
#define ofl_read_shared ofl_read_atomically
#define ofl_peek(word) ofl_read_atomically((__global char *)(word), sizeof *(word))

// And a store is an exchange: any other could be lost in the middle of another work-group's update.
#define OFL_STORE_RESIDENT(space, bits, address, value, site) \
    ofl_update((__global char *)(address), ofl_update_exchange, bits, value, 0)

OFL_INLINE ulong ofl_read_atomically(__global char *place, uint bytes) {
#if OFL_WIDE_ATOMICS
    if (bytes == 8)
        return atom_add((volatile __global ulong *)place, 0ul);
#else
    if (bytes == 8)
        return *(volatile __global ulong *)place;
#endif
    uint offset = (ulong)place % 4;
    return atomic_or((volatile __global uint *)(place - offset), 0) >> offset * 8 &
           UINT_MAX >> (32 - bytes * 8);
}

#if !OFL_WIDE_ATOMICS
#define ofl_add_to_counter(counter, amount) ofl_add_in_halves((volatile __global uint *)(counter), amount)

// Only the total is read, and only once the kernel has ended.
OFL_INLINE void ofl_add_in_halves(volatile __global uint *halves, ulong amount) {
    uint carry = atomic_add(halves, (uint)amount) > ~(uint)amount;
    if (carry || amount >> 32)
        atomic_add(halves + 1, (uint)(amount >> 32) + carry);
}
#endif

// The kernel's text is a function, which ofl_kernel in burst.cl calls. Where a driver makes loops of a
// work-group's lanes, it builds one that is not inlined much sooner.
#if OFL_GROUPED || !OFL_LANES_ARE_LOOPS || OFL_LAUNCH_IS_COPIED
#define OFL_KERNEL OFL_INLINE void ofl_run_lane(ofl_context cx, __private struct ofl_held *ofl_held)
#else
#define OFL_KERNEL OFL_OUTLINE void ofl_run_lane(ofl_context cx, __private struct ofl_held *ofl_held)
#endif
#define OFL_KERNEL_BEGIN() OFL_BEGIN_SUMS()
#define OFL_KERNEL_END() (void)0

// Has the host read the lane's own cell after this burst.
#define ofl_post_cell(lane, cell)                                                \
    do {                                                                         \
        __global struct ofl_burst *ofl_posted_in = &(lane).group->launch->burst; \
        (cell)->ring = ofl_posted_in->number;                                    \
        atomic_min(&ofl_posted_in->first_caller, ofl_lane_number(lane));         \
        atomic_max(&ofl_posted_in->end_of_callers, ofl_lane_number(lane) + 1);   \
    } while (0)
#define ofl_has_answer(lane) ((lane).own->has_answer)
// Whether it may make an atomic access by itself.
#define ofl_may_update(lane) (!OFL_SHARES_WORDS || ((lane).own->is_gate_open & !ofl_has_answer(lane)))
