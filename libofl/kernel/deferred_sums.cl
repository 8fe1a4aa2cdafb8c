// Sums the atomic additions to each word in a table, and adds the sums to memory later. Only a kernel that
// plugin/compiler/passes/atomics/deferred_sums.c has chosen has this text.
//
// A lane on its own has a private table, where a word takes its row from any other. A work-group shares a
// table in its scratch-pad, where a row belongs to the first word that asks for it, and the others go
// straight to memory. There is one table for each size of word.
//
// A lane on its own also has a *window*: sums for the words of 32 bits that follow the first pointer that it
// sees indexed. Those need no tags, so a histogram's loop is as short as that of a private array.

#if OFL_GROUPS
#define OFL_ROWS_32 1024
#define OFL_ROWS_64 256
#define OFL_WINDOW_WORDS 0
#define OFL_FIRST_ROW get_local_id(0)
#define OFL_ROW_STEP get_local_size(0)
#else
#define OFL_ROWS_32 1024
#define OFL_ROWS_64 512
#define OFL_WINDOW_WORDS (OFL_SUMS_OF_32 ? 2048 : 0)
#define OFL_FIRST_ROW 0
#define OFL_ROW_STEP 1
// So that a thread which watches a count sees it grow.
#define OFL_CHUNKS_A_SETTLEMENT 8
#endif

// A tag is a word's address plus one, or 0 for a free row.
struct ofl_sums {
    ulong tags_32[OFL_SUMS_OF_32 ? OFL_ROWS_32 : 1];
    ulong tags_64[OFL_SUMS_OF_64 ? OFL_ROWS_64 : 1];
    ulong sums_64[OFL_SUMS_OF_64 ? OFL_ROWS_64 : 1];
    uint sums_32[OFL_SUMS_OF_32 ? OFL_ROWS_32 : 1];
    ulong window_tag; // that of its first word
    uint window[OFL_WINDOW_WORDS + 1];
    uint count; // of the lane's chunks, or of the rows that the group has settled at its end
};

#define OFL_WORD_32 uint
#define OFL_WORD_64 ulong
// The higher bits keep words that lie a power of two apart from sharing a few rows.
#define ofl_row_of(bits, address) (((uint)(address) / (bits / 8) + ((uint)(address) >> 13)) % OFL_ROWS_##bits)

#define OFL_ADD_NOW(bits, address, value, site)                                            \
    do {                                                                                   \
        OFL_WORD_##bits ofl_old;                                                           \
        if (OFL_SUMS_RELEASE)                                                              \
            OFL_FENCE();                                                                   \
        OFL_ATOMIC(add, OFL_USE_NONE, bits, ofl_old, (ofl_pointer)(address), value, site); \
    } while (0)

#if OFL_GROUPS
#define ofl_take_sum_32(place) atomic_xchg(place, 0)
#define ofl_take_sum_64(place) atom_xchg(place, 0)
#define ofl_add_to_sum_32 atomic_add
#define ofl_add_to_sum_64 atom_add
#define OFL_DEFER(bits, base, address, value, site)                                   \
    do {                                                                              \
        ulong ofl_tag = (ulong)(address) + 1;                                         \
        uint ofl_row = ofl_row_of(bits, ofl_tag - 1);                                 \
        ulong ofl_owner = ((volatile __local ulong *)ofl_sums->tags_##bits)[ofl_row]; \
        if (OFL_UNLIKELY(ofl_owner == 0))                                             \
            ofl_owner = atom_cmpxchg(&ofl_sums->tags_##bits[ofl_row], 0, ofl_tag);    \
        if (ofl_owner == ofl_tag || ofl_owner == 0) {                                 \
            if (OFL_SUMS_RELEASE)                                                     \
                mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);                \
            ofl_add_to_sum_##bits(&ofl_sums->sums_##bits[ofl_row], value);            \
        } else {                                                                      \
            OFL_ADD_NOW(bits, ofl_tag - 1, value, site);                              \
        }                                                                             \
    } while (0)
#else
OFL_INLINE uint ofl_take_sum_32(uint *place) {
    uint sum = *place;
    *place = 0;
    return sum;
}

OFL_INLINE ulong ofl_take_sum_64(ulong *place) {
    ulong sum = *place;
    *place = 0;
    return sum;
}

#define OFL_DEFER(bits, base, address, value, site)                                  \
    do {                                                                             \
        ulong ofl_offset = (ulong)(address) - (ulong)(base);                         \
        bool ofl_fits = bits == 32 && !(ofl_offset & ~(OFL_WINDOW_WORDS * 4ul - 4)); \
        if (!OFL_UNLIKELY(!ofl_fits || (ulong)(base) + 1 != ofl_sums->window_tag)) { \
            ofl_sums->window[ofl_offset / 4] += (value);                             \
            break;                                                                   \
        }                                                                            \
        if (ofl_fits && !ofl_sums->window_tag)                                       \
            ofl_sums->window_tag = (ulong)(base) + 1;                                \
        ulong ofl_tag = (ulong)(address) + 1;                                        \
        uint ofl_row = ofl_row_of(bits, ofl_tag - 1);                                \
        if (ofl_sums->tags_##bits[ofl_row] != ofl_tag) {                             \
            OFL_SETTLE_ROW(bits, ofl_row, site);                                     \
            ofl_sums->tags_##bits[ofl_row] = ofl_tag;                                \
        }                                                                            \
        ofl_sums->sums_##bits[ofl_row] += (value);                                   \
    } while (0)
#endif

#define OFL_SETTLE_ROW(bits, row, site)                                             \
    do {                                                                            \
        OFL_WORD_##bits ofl_sum = ofl_take_sum_##bits(&ofl_sums->sums_##bits[row]); \
        if (ofl_sum)                                                                \
            OFL_ADD_NOW(bits, ofl_sums->tags_##bits[row] - 1, ofl_sum, site);       \
    } while (0)

#define OFL_SETTLE_IN_WINDOW(word, site)                                           \
    do {                                                                           \
        uint ofl_sum = ofl_take_sum_32(&ofl_sums->window[word]);                   \
        if (ofl_sum)                                                               \
            OFL_ADD_NOW(32, ofl_sums->window_tag - 1 + 4 * (word), ofl_sum, site); \
    } while (0)

#define OFL_SETTLE_WORDS(bits, address, bytes, alignment, site)                                         \
    for (uint ofl_k = 0; OFL_SUMS_OF_##bits && ofl_k < (bytes + bits / 8 - 1) / (bits / 8) +            \
                                                           (alignment < bytes && alignment < bits / 8); \
         ofl_k++) {                                                                                     \
        ulong ofl_near = ((ulong)(address) & -(ulong)(bits / 8)) + ofl_k * (bits / 8);                  \
        uint ofl_row = ofl_row_of(bits, ofl_near);                                                      \
        if (OFL_UNLIKELY(ofl_sums->tags_##bits[ofl_row] == ofl_near + 1))                               \
            OFL_SETTLE_ROW(bits, ofl_row, site);                                                        \
        ulong ofl_within = (ofl_near + 1 - ofl_sums->window_tag) / 4;                                   \
        if (bits == 32 && OFL_UNLIKELY(ofl_within < OFL_WINDOW_WORDS))                                  \
            OFL_SETTLE_IN_WINDOW(ofl_within, site);                                                     \
    }
#define OFL_SETTLE(address, bytes, alignment, site)           \
    do {                                                      \
        OFL_SETTLE_WORDS(32, address, bytes, alignment, site) \
        OFL_SETTLE_WORDS(64, address, bytes, alignment, site) \
    } while (0)

OFL_NESTED void ofl_settle_rows(ofl_context cx, OFL_GROUP_SPACE struct ofl_sums *ofl_sums, uint first,
                                uint end, uint site) {
    for (uint row = first; OFL_SUMS_OF_32 && row < min(end, (uint)OFL_ROWS_32); row++)
        if (ofl_sums->sums_32[row])
            OFL_SETTLE_ROW(32, row, site);
    for (uint row = first; OFL_SUMS_OF_64 && row < min(end, (uint)OFL_ROWS_64); row++)
        if (ofl_sums->sums_64[row])
            OFL_SETTLE_ROW(64, row, site);
    for (uint word = 0; word < OFL_WINDOW_WORDS; word++)
        if (ofl_sums->window[word])
            OFL_SETTLE_IN_WINDOW(word, site);
stop:
    return;
}

#define OFL_SETTLE_ALL(site)                                 \
    do {                                                     \
        ofl_settle_rows(cx, ofl_sums, 0, OFL_ROWS_32, site); \
        OFL_CHECK();                                         \
    } while (0)

#if OFL_GROUPS
// The lanes draw rows, since some may have ended.
#define OFL_END_CHUNK(next, site)                                                     \
    do {                                                                              \
        if ((next) != OFL_NO_CHUNK)                                                   \
            break;                                                                    \
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);                          \
        for (uint ofl_row; (ofl_row = atomic_inc(&ofl_sums->count)) < OFL_ROWS_32;) { \
            ofl_settle_rows(cx, ofl_sums, ofl_row, ofl_row + 1, site);                \
            OFL_CHECK();                                                              \
        }                                                                             \
    } while (0)
#define OFL_SHARE_SUMS() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define OFL_END_CHUNK(next, site)                                                       \
    do {                                                                                \
        if ((next) == OFL_NO_CHUNK || ++ofl_sums->count % OFL_CHUNKS_A_SETTLEMENT == 0) \
            OFL_SETTLE_ALL(site);                                                       \
    } while (0)
#define OFL_SHARE_SUMS() (void)0
#endif

#undef OFL_BEGIN_SUMS
#define OFL_BEGIN_SUMS()                                                                 \
    OFL_GROUP_SPACE struct ofl_sums ofl_sums[1];                                         \
    for (uint ofl_k = OFL_FIRST_ROW; ofl_k < sizeof ofl_sums / 8; ofl_k += OFL_ROW_STEP) \
        ((OFL_GROUP_SPACE ofl_unit_64 *)ofl_sums)[ofl_k] = 0;                            \
    OFL_SHARE_SUMS()
