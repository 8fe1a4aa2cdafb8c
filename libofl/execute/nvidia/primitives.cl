// The primitives of libofl/kernel/primitives.cl, in PTX.

// Each level of calls costs registers in the whole kernel. But the driver has a function that may wait yield
// as it starts, and lanes that yield apart never meet again: in a large kernel, a wait needs a function to
// itself.
#if OFL_LEAN
#define OFL_NESTED OFL_OUTLINE
#else
#define OFL_NESTED OFL_INLINE
#endif

// A fence also empties the multiprocessor's first-level cache.
#define ofl_fence() __asm__ volatile("membar.gl;" ::: "memory")
#define ofl_fence_with_host() __asm__ volatile("membar.sys;" ::: "memory")

// A lane can end where it stands, so its callers have nothing to check.
#define ofl_stop(lane) __asm__ volatile("exit;" ::: "memory")
#define ofl_is_stopped(lane) 0
#define OFL_NEVER_RETURNS() \
    ofl_stop(cx.lane);      \
    __builtin_unreachable()
#define ofl_lane_number(lane) ((uint)get_global_id(0))

// The driver takes a loop with a volatile load in it for a wait.
#define OFL_LOAD_WEAKLY(bits, to, place)                                                               \
    do {                                                                                               \
        ulong ofl_loaded;                                                                              \
        __asm__ volatile("ld.global.u" #bits " %0, [%1];" : "=l"(ofl_loaded) : "l"(place) : "memory"); \
        (to) = ofl_loaded;                                                                             \
    } while (0)

// Outside the kernel's own function, the assembler spends two more instructions on each access of global
// memory, to fetch its cache policy. It does not if the access names one that lies in constant memory. This
// is the ordinary policy of compute capability 9, as NVIDIA's CUTLASS gives it. A load of it for each access
// would give nearly the same code, and a longer build.
#if OFL_LEAN && OFL_NAMES_POLICY
__constant ulong ofl_policy[2] = {1ul << 60};
OFL_INLINE ulong ofl_load_policy(void) {
    ulong policy;
    __asm__("ld.const.u64 %0, [ofl_policy];" : "=l"(policy));
    return policy;
}
#define OFL_CONTEXT_MEMBERS ulong policy;
#define OFL_CONTEXT_MEMBERS_IN(group) ofl_load_policy()
#define OFL_PREPARE_ACCESSES()              \
    __asm__ volatile("" ::"l"(ofl_policy)); \
    cx.policy = ofl_load_policy()
// `policy` is the operand that is OFL_POLICY.
#define OFL_ACCESS(operation, type, operands, policy) \
    operation ".L2::cache_hint" type operands ", " policy ";"
#define OFL_POLICY "l"(cx.policy)
#define OFL_READ(bits, to, place)                                               \
    do {                                                                        \
        OFL_REGISTER_##bits ofl_loaded;                                         \
        __asm__ volatile(OFL_ACCESS("ld.global", ".u" #bits, " %0, [%1]", "%2") \
                         : "=" OFL_CLASS_##bits(ofl_loaded)                     \
                         : "l"(place), OFL_POLICY                               \
                         : "memory");                                           \
        (to) = ofl_loaded;                                                      \
    } while (0)
#define OFL_WRITE(bits, place, value)                                                    \
    __asm__ volatile(OFL_ACCESS("st.global", ".u" #bits, " [%0], %1", "%2")::"l"(place), \
                     OFL_CLASS_##bits((OFL_REGISTER_##bits)(value)), OFL_POLICY          \
                     : "memory")
#define OFL_REGISTER_8 uint
#define OFL_REGISTER_16 uint
#define OFL_REGISTER_32 uint
#define OFL_REGISTER_64 ulong
#define OFL_CLASS_8 "r"
#define OFL_CLASS_16 "r"
#define OFL_CLASS_32 "r"
#define OFL_CLASS_64 "l"
#else
#define OFL_ACCESS(operation, type, operands, policy) operation type operands ";"
#define OFL_POLICY "n"(0)
#endif

#define ofl_store_probe(probe, site)                                                                 \
    __asm__ volatile(                                                                                \
        "{ .reg .pred on; .reg .b32 lanes; setp.ne.u64 on, %0, 0; activemask.b32 lanes;" OFL_ACCESS( \
            "@on st.global.wt", ".v2.b32", " [%0], {%1, lanes}", "%2") "}" ::"l"(probe),             \
        "r"(site), OFL_POLICY)

// As ofl_look_up in cache/paged/paged.cl. The driver would move each part of that out of the loops around
// it, and run out of registers to hold them. Release 580's assembler can crash on a `lop3` here.
#if OFL_LEAN
#define OFL_LOAD_ENTRY OFL_ACCESS("ld.global", ".v2.b32", " {tag, word}, [sum]", "%9")
#define OFL_LOOK_UP(place, mismatch, table, frames, address, bytes, alignment, is_write)                     \
    __asm__ volatile(                                                                                        \
        "{ .reg .b32 low, high, line, index, tag, word, offset, first, last; .reg .b64 sum, wide;"           \
        "mov.b64 {low, high}, %2; shf.r.clamp.b32 line, low, high, 15; and.b32 index, line, %5;"             \
        "or.b32 index, index, %7;"                                                                           \
        "mul.wide.u32 wide, index, 8; add.u64 sum, wide, %3;" OFL_LOAD_ENTRY                                 \
        "and.b32 offset, low, 32767; shr.u32 first, offset, 12; shr.u32 first, word, first;"                 \
        "add.u32 last, offset, %6; shr.u32 last, last, 12; shr.u32 last, word, last;"                        \
        "and.b32 first, first, last; not.b32 first, first; and.b32 first, first, 1;"                         \
        "xor.b32 tag, tag, line; and.b32 low, low, %8; or.b32 first, first, tag;"                            \
        "or.b32 %1, first, low; shr.u32 word, word, 9;"                                                      \
        "mul.wide.u32 wide, word, 32768; add.u64 sum, wide, %4; cvt.u64.u32 wide, offset; add.u64 %0, sum, " \
        "wide; }"                                                                                            \
        : "=l"(place), "=r"(mismatch)                                                                        \
        : "l"(address), "l"(table), "l"(frames), "n"((uint)OFL_TABLE_ENTRIES - 1),                           \
          "r"((bytes) > (alignment) ? (bytes)-1 : 0), "r"((is_write) * (uint)OFL_TABLE_ENTRIES),             \
          "r"((alignment)-1), OFL_POLICY)
#endif

// A function whose address is taken follows the standard convention for calls. The assembler can then work on
// each function alone, which for a large kernel is far quicker.
#if OFL_LEAN && OFL_STANDARD_CALLS
#define OFL_FUNCTION_BEGIN(name) \
    __asm__ volatile("{ .reg .u64 own_address; mov.u64 own_address, " #name "; }")
#endif

// The driver would make shifts of this, and the GPU is short of logic units.
#define ofl_add_product(sum, factor, constant) \
    __asm__("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(factor), "r"((uint)(constant)))

// An event for a profiler's counter is the cheapest instruction that the assembler never removes.
#define OFL_JOIN() __asm__ volatile("pmevent 15;")

#if OFL_HAS_WEIGHTS
#define OFL_WEIGHT(weight) __asm__ volatile(".pragma \"frequency %0\";" ::"n"(weight))
#endif

// A group's size is a power of two.
#define ofl_warp_bits(cx) ((ulong)min(31 - clz((uint)get_local_size(0)), 5u))
#define ofl_swap(cx, value, level, bits) ofl_swap_words(value, level, bits)

OFL_INLINE uint ofl_swap_word(uint word, uint level) {
    uint members = get_local_size(0) < 32 ? (1u << get_local_size(0)) - 1 : UINT_MAX;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, %2;" : "+r"(word) : "r"(1u << level), "r"(members));
    return word;
}

OFL_INLINE ulong ofl_swap_words(ulong value, ulong level, uint bits) {
    return upsample(bits > 32 ? ofl_swap_word(value >> 32, level) : 0u, ofl_swap_word(value, level));
}

#if OFL_INDEPENDENT_LANES
// Each round of a long wait sleeps for some tens of microseconds.
#define ofl_sleep(round) __asm__ volatile("nanosleep.u32 %0;" ::"r"(min((round)*64 + 256, 32768u)))
#define ofl_back_off(cx, waited) ofl_sleep_at_random(waited)

// For up to a 32nd as long again, so that the tries of all lanes together thin out until they fit.
OFL_INLINE uint ofl_sleep_at_random(uint waited) {
    enum { LONGEST_BACK_OFF = 100000, LONGEST_SLEEP = 500 };
    uint random = ((uint)get_global_id(0) + waited) * 2654435761u >> 24;
    uint time = min(waited / 32 + 4, (uint)LONGEST_BACK_OFF) * random / 256;
    for (uint slept = 0; slept < time; slept += LONGEST_SLEEP)
        __asm__ volatile("nanosleep.u32 %0;" ::"r"(min(time - slept, (uint)LONGEST_SLEEP) * 1000));
    return add_sat(waited, time + 1);
}
#define OFL_PATIENCE (1 << 20)

#define ofl_hidden_zero(cx) (uint)(ofl_active_lanes() == 0)
OFL_INLINE uint ofl_active_lanes(void) {
    uint lanes;
    __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

OFL_INLINE uint ofl_earlier_lanes(void) {
    uint lanes;
    __asm__("mov.u32 %0, %%lanemask_lt;" : "=r"(lanes));
    return lanes;
}

#define ofl_lock_peers(cx, address) ofl_lanes_with(address)
#define ofl_is_first_peer(cx, peers) (((peers) & (2 * ofl_earlier_lanes() + 1)) == ofl_earlier_lanes() + 1)
// It also orders their accesses.
#define ofl_meet_peers(cx, peers) __asm__ volatile("bar.warp.sync %0;" ::"r"(peers) : "memory")

OFL_INLINE uint ofl_lanes_with(ulong value) {
    uint lanes;
    __asm__ volatile("match.any.sync.b64 %0, %1, %2;" : "=r"(lanes) : "l"(value), "r"(ofl_active_lanes()));
    return lanes;
}

// Lanes that have ended do not arrive, so a count of those that do tells whether any has.
#define OFL_BARRIER()                                                                                  \
    do {                                                                                               \
        uint ofl_arrived;                                                                              \
        __asm__ volatile("{ .reg .pred yes; setp.eq.u32 yes, 0, 0; barrier.red.popc.u32 %0, 0, yes; }" \
                         : "=r"(ofl_arrived)::"memory");                                               \
        if (ofl_arrived != get_local_size(0))                                                          \
            ofl_stop(cx.lane);                                                                         \
    } while (0)

// A barrier that the lanes of a warp need not come to together.
#define ofl_meet() __asm__ volatile("barrier.sync 1;" ::: "memory")

#define OFL_END_LANE(cx) ofl_end(cx)
#endif

// The device makes one addition to a word at a time. So if the lanes that come to one together all have the
// same word, the first adds their total, and each takes its share of the result. A large kernel is spared the
// code.
#if OFL_INDEPENDENT_LANES && (OFL_INLINE_LOOKUPS || OFL_LOOKUP_FREE)
OFL_INLINE bool ofl_all_have(uint lanes, ulong value) {
    uint matching;
    __asm__ volatile("match.all.sync.b64 %0, %1, %2;" : "=r"(matching) : "l"(value), "r"(lanes));
    return matching;
}

OFL_INLINE uint ofl_take_32(uint lanes, uint value, uint from) {
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(from), "r"(lanes));
    return value;
}

OFL_INLINE ulong ofl_take_64(uint lanes, ulong value, uint from) {
    return upsample(ofl_take_32(lanes, value >> 32, from), ofl_take_32(lanes, value, from));
}

#define OFL_DEFINE_ADDITION(bits, type, add)                                             \
    OFL_INLINE type ofl_add_together_##bits(volatile __global type *place, type value) { \
        uint lanes = ofl_active_lanes();                                                 \
        if (!ofl_all_have(lanes, (ulong)place))                                          \
            return add(place, value);                                                    \
        uint earlier = ofl_earlier_lanes() & lanes;                                      \
        type total = value * popcount(lanes);                                            \
        type before = value * popcount(earlier);                                         \
        if (!ofl_all_have(lanes, value)) {                                               \
            total = 0;                                                                   \
            for (uint left = lanes; left; left &= left - 1) {                            \
                before = left == (lanes ^ earlier) ? total : before;                     \
                total += ofl_take_##bits(lanes, value, 31 - clz(left & -left));          \
            }                                                                            \
        }                                                                                \
        type old = earlier ? 0 : add(place, total);                                      \
        return ofl_take_##bits(lanes, old, 31 - clz(lanes & -lanes)) + before;           \
    }
OFL_DEFINE_ADDITION(32, uint, atomic_add)
OFL_DEFINE_ADDITION(64, ulong, atom_add)
#define ofl_add_32 ofl_add_together_32
#define ofl_add_64 ofl_add_together_64
#endif

#if OFL_LAUNCH_IS_COPIED
#define OFL_KERNEL __kernel void ofl_kernel(OFL_KERNEL_PARAMETERS, const struct ofl_copied_launch ofl_in_copy)
#endif
