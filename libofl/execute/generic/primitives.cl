// The primitives of libofl/kernel/primitives.cl for lanes that cannot wait, and the words that the compiler's
// suspending code is written in. All of it is OpenCL C 1.2.

enum ofl_status {
    OFL_RUNNING,
    OFL_ENDED,      // or failed
    OFL_READY,      // to go on in the next burst
    OFL_CALLING,    // once the host has answered its call
    OFL_AT_BARRIER, // once its group has come there
};

// Why a function is entered to go on from a point, in cx.resumes.
enum { OFL_AFTER_BURST = 1, OFL_AFTER_BARRIER };

// The first words of a lane's record. The reductions' partial results follow.
enum { OFL_STATUS_WORD, OFL_CARRIED_WORD, OFL_PARTIAL_WORD };

// Trips round loops that only look at one word, before a lane gives the others their turn.
enum { OFL_POLLS_A_BURST = 32, OFL_POLLS_A_SOLO_BURST = 2048 };

// What a lane has for the length of a burst.
struct ofl_own {
    uint status;
    uint number;
    int fuel;
    int polls; // that are left
    bool is_releasing;
    bool has_stored; // something that other work-groups may not see until the burst has ended
    bool has_answer; // to the call that it is about to make again
    uint swap_level;
    ulong carried; // what it offers or gets in a swap, or how many bytes of a copy are done
    __global ulong *record;
};

#define OFL_LANE_MEMBERS __private struct ofl_own *own;
#define OFL_CONTEXT_MEMBERS \
    uint resumes;           \
    uint group_lane;        \
    uint group_size;        \
    uint group_number;      \
    __local char *arrays;

#define ofl_suspend(lane, why) ((lane).own->status = (why))
#define ofl_stop(lane) ofl_suspend(lane, OFL_ENDED)
#define ofl_is_stopped(lane) OFL_UNLIKELY((lane).own->status)
#define ofl_lane_number(lane) ((lane).own->number)
#define ofl_is_resumed(launch) ((launch)->burst.is_resumed)
#define OFL_EXIT stop

// A group has one chunk in each slice, so its lanes never wait for each other to take the next.
#define OFL_OWN_LANE get_global_id(0)
#define ofl_first_chunk(cx) ((ulong)(cx).group_number)
#define ofl_next_chunk(cx, chunk) OFL_NO_CHUNK
#define ofl_group_lane(cx) ((ulong)(cx).group_lane)
#define ofl_group_size(cx) ((ulong)(cx).group_size)

// The records of neighbouring lanes are interleaved, so that they save their values in few transactions.
#define ofl_word_of(record, word) (record)[(word)*OFL_RECORDS_A_ROW]
#define OFL_SAVED(word) ofl_word_of(cx.lane.own->record, word)
#define OFL_FIRST_HELD_WORD (OFL_SAVED_WORDS - OFL_HELD_WORDS)
// A barrier suspends a lane too. Its values then go no further than an array that can stay in registers.
#if OFL_GROUPED
#define OFL_HELD(word) ofl_held[word]
#else
#define OFL_HELD(word) OFL_SAVED(OFL_FIRST_HELD_WORD + (word))
#endif

// No private array is in use at a barrier: the variables of the code around inner loops are the group's.
#define OFL_SAVE_ARRAYS(word)                            \
    if (cx.lane.own->status != OFL_AT_BARRIER)           \
        for (uint k = 0; k < sizeof ofl_arrays / 8; k++) \
    OFL_SAVED((word) + k) = ((ofl_any_ulong *)ofl_arrays)[k]
#define OFL_RESTORE_ARRAYS(word)                         \
    if (cx.resumes != OFL_AFTER_BARRIER)                 \
        for (uint k = 0; k < sizeof ofl_arrays / 8; k++) \
    ((ofl_any_ulong *)ofl_arrays)[k] = OFL_SAVED((word) + k)

// Each function with a loop has a copy of the lane's fuel in `ofl_fuel`.
#define OFL_FUEL cx.lane.own->fuel
#define OFL_SPEND(cost, save)                     \
    if (OFL_UNLIKELY((ofl_fuel -= (cost)) < 0)) { \
        ofl_suspend(cx.lane, OFL_READY);          \
        goto save;                                \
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

#define OFL_ARRIVE(save)                      \
    do {                                      \
        OFL_FUEL = ofl_fuel;                  \
        ofl_suspend(cx.lane, OFL_AT_BARRIER); \
        goto save;                            \
    } while (0)

// Lanes swap at a barrier, so any 32 can be a warp.
#define ofl_warp_bits(cx) ((ulong)min(31 - clz((cx).group_size), 5u))
#define OFL_OFFER(value, level, bits) (cx.lane.own->carried = (value), cx.lane.own->swap_level = (level) + 1)
#define OFL_SWAPPED ofl_take_carried(cx.lane.own)

OFL_INLINE ulong ofl_take_carried(__private struct ofl_own *own) {
    ulong carried = own->carried;
    own->carried = own->swap_level = 0;
    return carried;
}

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
#if OFL_GROUPED || !OFL_LANES_ARE_LOOPS
#define OFL_KERNEL OFL_INLINE void ofl_run_lane(ofl_context cx, __private ulong *ofl_held)
#else
#define OFL_KERNEL OFL_OUTLINE void ofl_run_lane(ofl_context cx, __private ulong *ofl_held)
#endif
#define OFL_KERNEL_BEGIN() (void)0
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
