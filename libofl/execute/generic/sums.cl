// Deferred sums, in place of libofl/kernel/deferred_sums.cl. A work-group sums its atomic additions in its
// scratch-pad, and adds the totals to memory as each burst ends.
//
// That cannot miss, since a word is given a place here only if its lookup has hit in this burst. The
// scratch-pad has only 32-bit atomics, and lanes use no other accesses on it, so tags and wide sums are in
// halves.

enum { OFL_SUM_ROWS = 256, OFL_WINDOW_WORDS = OFL_SUMS_OF_32 ? 2048 : 1 };

// A tag is a word's address plus its size in words of 32 bits. It belongs to the first lane to claim it.
struct ofl_tag {
    uint low;
    uint high; // plus one
};

struct ofl_sum_row {
    struct ofl_tag tag;
    uint halves[2];
};

// The window has sums for the words of the first array that the group sees indexed. Those need no
// tags of their own, so each of a histogram's additions is one operation.
struct ofl_sums {
    struct ofl_sum_row rows[OFL_SUM_ROWS];
    struct ofl_tag window_tag;
    uint window[OFL_WINDOW_WORDS];
};

// The part of the window that a lane knows it may use.
struct ofl_known_window {
    ulong begin; // 0 until the lane has tried to claim it
    uint bytes;
};

#undef OFL_BEGIN_SUMS
#define OFL_BEGIN_SUMS() struct ofl_known_window ofl_window = {0, 0}

// The higher bits keep words that lie a power of two apart from sharing a few rows.
#define ofl_row_for(sums, address, bytes) \
    (&(sums)->rows[((uint)(address) / (bytes) + ((uint)(address) >> 11)) % OFL_SUM_ROWS])
#define ofl_tag_of(address, bytes) \
    ((struct ofl_tag){(uint)(address) + (bytes) / 4, (uint)((ulong)(address) >> 32) + 1})
#define ofl_address_in(tag) upsample((tag).high - 1, (tag).low & ~3u)

#if OFL_LOOKUP_FREE
// Here an address is a place, and the array's start is not known. So the window lies around the first.
#define ofl_writable_place(cx, address, bytes) ((__global char *)(address))
#define ofl_window_start(base, address) ((ulong)(address)-OFL_WINDOW_WORDS / 2 * 4)
#define OFL_ADD_IF_MISSED(bits, address, value, site) (void)0
#else
#define ofl_writable_place(cx, address, bytes) ofl_place_if_hit(cx, address, bytes, 1)
#define ofl_window_start(base, address) ((ulong)(base))
#define OFL_ADD_IF_MISSED(bits, address, value, site)                                           \
    if (OFL_UNLIKELY(!ofl_writable_place(cx, address, bits / 8) || !ofl_may_update(cx.lane))) { \
        OFL_BYPASS(ofl_add_slowly(ofl_handle_of(cx.lane), address, value, bits / 8, site));     \
        break;                                                                                  \
    }

OFL_OUTLINE void ofl_add_slowly(ofl_lane_handle handle, ulong address, ulong value, uint bytes, uint site) {
    ulong2 reached =
        ofl_reach_word(handle, address, (ofl_update_add | OFL_RESULT_IS_UNUSED) * 16 + bytes, value, 0, site);
    if (!reached.y && bytes == 8)
        ofl_add_to_counter((volatile __global ulong *)reached.x, value);
    else if (!reached.y)
        atomic_add((volatile __global uint *)reached.x, (uint)value);
}
#endif

// Returns what the half has become.
OFL_INLINE uint ofl_claim_half(__local uint *half_of_tag, uint wanted) {
    uint found = atomic_cmpxchg(half_of_tag, 0, wanted);
    return found ? found : wanted;
}

// Only lanes that agree on the low half come to the high one, so the two always make some lane's tag.
OFL_INLINE bool ofl_claim(__local struct ofl_tag *tag, struct ofl_tag wanted) {
    return ofl_claim_half(&tag->low, wanted.low) == wanted.low &&
           ofl_claim_half(&tag->high, wanted.high) == wanted.high;
}

// Any window will do, so long as the group's lanes agree on it.
OFL_INLINE void ofl_find_window(ofl_context cx, __local struct ofl_sums *sums, ulong start,
                                struct ofl_known_window *window) {
    struct ofl_tag tag = ofl_tag_of(start & -4ul, 4);
    tag.low = ofl_claim_half(&sums->window_tag.low, tag.low);
    tag.high = ofl_claim_half(&sums->window_tag.high, tag.high);
    window->begin = ofl_address_in(tag);
    window->bytes = sizeof sums->window;
#if !OFL_LOOKUP_FREE
    uint bytes = 0;
    while (bytes < window->bytes && ofl_may_update(cx.lane) &&
           ofl_writable_place(cx, window->begin + bytes, 4))
        bytes += ofl_page_left(window->begin + bytes);
    window->bytes = min(bytes, window->bytes);
#endif
}

OFL_INLINE void ofl_add_to_row(__local struct ofl_sum_row *row, ulong value, uint bytes) {
    uint carry = atomic_add(&row->halves[0], (uint)value) > ~(uint)value;
    if (bytes == 8 && (carry || value >> 32))
        atomic_add(&row->halves[1], (uint)(value >> 32) + carry);
}

// A device with no wide atomics adds in halves. That will not do beside a lane that takes a lock for the
// word.
#define ofl_can_defer(bits) ((bits) == 32 || OFL_WIDE_ATOMICS || !OFL_PROMPT_ATOMICS)

OFL_INLINE void ofl_add_total(ofl_context cx, ulong address, ulong total, uint bytes) {
    volatile __global uint *place = (volatile __global uint *)ofl_writable_place(cx, address, bytes);
    if (OFL_SUMS_OF_64 && bytes == 8)
        ofl_add_to_counter((volatile __global ulong *)place, total);
    else
        atomic_add(place, (uint)total);
}

#define ofl_is_in_window(address, window) \
    ((ulong)(address) - (window).begin < (window).bytes && ofl_is_aligned((ulong)(address), 4))

#define OFL_DEFER(bits, base, address, value, site)                                                    \
    do {                                                                                               \
        if (bits == 32 && !OFL_UNLIKELY(!ofl_is_in_window(address, ofl_window))) {                     \
            atomic_add(&ofl_held->sums->window[(uint)((ulong)(address)-ofl_window.begin) / 4], value); \
            break;                                                                                     \
        }                                                                                              \
        if (!ofl_can_defer(bits)) {                                                                    \
            ulong ofl_old;                                                                             \
            OFL_ATOMIC(add, OFL_USE_NONE, bits, ofl_old, address, value, site);                        \
            break;                                                                                     \
        }                                                                                              \
        OFL_ADD_IF_MISSED(bits, address, value, site);                                                 \
        ulong ofl_start = ofl_window_start(base, address);                                             \
        if (bits == 32 && !ofl_window.begin && (ulong)(address)-ofl_start < OFL_WINDOW_WORDS * 4)      \
            ofl_find_window(cx, ofl_held->sums, ofl_start, &ofl_window);                               \
        __local struct ofl_sum_row *ofl_row = ofl_row_for(ofl_held->sums, (ulong)(address), bits / 8); \
        if (ofl_claim(&ofl_row->tag, ofl_tag_of((ulong)(address), bits / 8)))                          \
            ofl_add_to_row(ofl_row, value, bits / 8);                                                  \
        else                                                                                           \
            ofl_add_total(cx, (ulong)(address), value, bits / 8);                                      \
    } while (0)

OFL_INLINE void ofl_settle_word(ofl_context cx, __local struct ofl_sums *sums, ulong address, uint bytes) {
    __local struct ofl_sum_row *row = ofl_row_for(sums, address, bytes);
    struct ofl_tag tag = ofl_tag_of(address, bytes);
    if (OFL_UNLIKELY(atomic_or(&row->tag.low, 0) == tag.low) && atomic_or(&row->tag.high, 0) == tag.high)
        ofl_add_total(cx, address, upsample(atomic_xchg(&row->halves[1], 0), atomic_xchg(&row->halves[0], 0)),
                      bytes);
}

// Only the lane's own additions matter: any other's would race with its access.
OFL_INLINE void ofl_settle(ofl_context cx, __local struct ofl_sums *sums, struct ofl_known_window window,
                           ulong address, uint bytes) {
    for (ulong word = address & -4ul; OFL_SUMS_OF_32 && word < address + bytes; word += 4) {
        ofl_settle_word(cx, sums, word, 4);
        if (OFL_UNLIKELY(ofl_is_in_window(word, window)))
            ofl_add_total(cx, word, atomic_xchg(&sums->window[(word - window.begin) / 4], 0), 4);
    }
    for (ulong word = address & -8ul; OFL_SUMS_OF_64 && word < address + bytes; word += 8)
        ofl_settle_word(cx, sums, word, 8);
}

#define OFL_SETTLE(address, bytes, alignment, site) \
    ofl_settle(cx, ofl_held->sums, ofl_window, (ulong)(address) + (OFL_LOOKUP_FREE ? OFL_ORIGIN : 0), bytes)
// The host sees nothing before the burst has ended.
#define OFL_SETTLE_ALL(site) (void)0

// A barrier must follow this, and come before the next.
OFL_INLINE void ofl_clear_sums(__local struct ofl_sums *sums) {
    for (uint k = get_local_id(0); k < sizeof *sums / 4; k += get_local_size(0))
        ((__local uint *)sums)[k] = 0;
}

OFL_INLINE void ofl_add_totals(ofl_context cx, const __local struct ofl_sums *sums) {
    for (uint k = get_local_id(0); k < OFL_SUM_ROWS; k += get_local_size(0)) {
        struct ofl_sum_row row = sums->rows[k];
        if (row.halves[0] | row.halves[1])
            ofl_add_total(cx, ofl_address_in(row.tag), upsample(row.halves[1], row.halves[0]),
                          row.tag.low % 4 * 4);
    }
    for (uint k = get_local_id(0); k < OFL_WINDOW_WORDS; k += get_local_size(0))
        if (sums->window[k])
            ofl_add_total(cx, ofl_address_in(sums->window_tag) + 4 * k, sums->window[k], 4);
}
