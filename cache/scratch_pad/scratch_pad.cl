// The `assoc` and `stream` caches: each lane keeps some lines in the scratch-pad, in front of the pager.
//
// They differ only in shape, and in that `stream` loads the next line with the one that missed. Each byte has
// a dirty bit, so that only what the lane wrote goes back. A lane writes back and forgets its lines before
// anything through which it could meet another: an atomic, a volatile access, a fence or a host call.

#define OFL_SCRATCH_WORDS (OFL_SCRATCH_LINE_BYTES / 8)
#define OFL_SCRATCH_SETS (OFL_SCRATCH_LINES / OFL_SCRATCH_WAYS)
#define OFL_NO_TAG 1ul

struct ofl_scratch {
    ulong words[OFL_SCRATCH_LINES][OFL_SCRATCH_WORDS];
    uchar dirty[OFL_SCRATCH_LINES][OFL_SCRATCH_WORDS]; // a bit for each byte of each word
    ulong tags[OFL_SCRATCH_LINES];                     // the line's address
    uint last_uses[OFL_SCRATCH_LINES];
    uint store_sites[OFL_SCRATCH_LINES]; // of the line's first store plus one, or 0 if it is clean
    ulong accesses;
    ulong misses;
    uint is_empty;
};

OFL_OUTLINE void ofl_write_line_back(ofl_lane lane, __local struct ofl_scratch *scratch, uint line) {
    uint site = scratch->store_sites[line];
    scratch->store_sites[line] = 0;
    __global char *place = site ? ofl_place(lane, scratch->tags[line], 1, 1, site - 1) : 0;
    for (uint k = 0; k < OFL_SCRATCH_WORDS && place; k++) {
        uint dirty = scratch->dirty[line][k];
        ulong word = scratch->words[line][k];
        if (dirty == 0xff)
            ((__global ofl_unit_64 *)place)[k] = word;
        for (uint byte = 0; dirty != 0xff && dirty >> byte; byte++)
            if (dirty >> byte & 1)
                place[k * 8 + byte] = word >> byte * 8;
    }
}

OFL_OUTLINE void ofl_empty_scratch(ofl_lane lane, __local struct ofl_scratch *scratch) {
    for (uint line = 0; line < OFL_SCRATCH_LINES && !scratch->is_empty && !ofl_is_stopped(lane); line++) {
        ofl_write_line_back(lane, scratch, line);
        scratch->tags[line] = OFL_NO_TAG;
    }
    scratch->is_empty = 1;
}

OFL_INLINE uint ofl_first_way(ulong tag) {
    return (uint)(tag / OFL_SCRATCH_LINE_BYTES) % OFL_SCRATCH_SETS * OFL_SCRATCH_WAYS;
}

// OFL_SCRATCH_LINES if it is absent.
OFL_INLINE uint ofl_find_line(__local struct ofl_scratch *scratch, ulong tag) {
    uint line = OFL_SCRATCH_LINES;
    for (uint way = 0; way < OFL_SCRATCH_WAYS; way++)
        if (scratch->tags[ofl_first_way(tag) + way] == tag)
            line = ofl_first_way(tag) + way;
    return line;
}

// Takes the place of the line of its set that has gone unused for longest. `address` is the access's own.
OFL_OUTLINE uint ofl_load_line(ofl_lane lane, __local struct ofl_scratch *scratch, ulong address,
                               uint is_write, uint bytes, uint site) {
    ulong tag = address & -(ulong)OFL_SCRATCH_LINE_BYTES;
    uint now = scratch->accesses;
    uint line = ofl_first_way(tag);
    for (uint other = line + 1; other < ofl_first_way(tag) + OFL_SCRATCH_WAYS; other++)
        if (now - scratch->last_uses[other] > now - scratch->last_uses[line])
            line = other;
    ofl_write_line_back(lane, scratch, line);
    __global char *place = ofl_is_stopped(lane) ? 0 : ofl_place(lane, address, is_write, bytes, site);
    if (ofl_is_stopped(lane))
        return 0;
    __global ofl_unit_64 *words = (__global ofl_unit_64 *)(place - (address - tag));
    for (uint k = 0; k < OFL_SCRATCH_WORDS; k++) {
        scratch->words[line][k] = words[k];
        scratch->dirty[line][k] = 0;
    }
    scratch->tags[line] = tag;
    scratch->last_uses[line] = now;
    scratch->is_empty = 0;
    return line;
}

// The line that holds an aligned access. Reading ahead stays within the page, which is known to be there.
OFL_INLINE uint ofl_use_line(ofl_lane lane, __local struct ofl_scratch *scratch, ulong address, uint is_write,
                             uint bytes, uint site) {
    ulong tag = address & -(ulong)OFL_SCRATCH_LINE_BYTES;
    uint line = ofl_find_line(scratch, tag);
    scratch->accesses++;
    if (line == OFL_SCRATCH_LINES) {
        scratch->misses++;
        line = ofl_load_line(lane, scratch, address, is_write, bytes, site);
        ulong next = tag + OFL_SCRATCH_LINE_BYTES;
        if (OFL_SCRATCH_READ_AHEAD && next % OFL_PAGE_BYTES && !ofl_is_stopped(lane) &&
            ofl_find_line(scratch, next) == OFL_SCRATCH_LINES)
            ofl_load_line(lane, scratch, next, is_write, 0, site);
    }
    scratch->last_uses[line] = scratch->accesses;
    return line;
}

OFL_OUTLINE ulong ofl_load_cached(ofl_lane lane, __local struct ofl_scratch *scratch, ulong address,
                                  uint bytes, uint site) {
    if (ofl_is_local(lane.group->launch, address))
        return ofl_load(ofl_handle_of(lane), address, bytes, site);
    ulong value = 0;
    for (uint at = 0, part; at < bytes && !ofl_is_stopped(lane); at += part) {
        uint offset = (uint)(address + at) % OFL_SCRATCH_LINE_BYTES;
        part = min(bytes - at, 8 - offset % 8);
        uint line = ofl_use_line(lane, scratch, address + at, 0, part, site);
        value |= (scratch->words[line][offset / 8] >> offset % 8 * 8 & ~0ul >> (64 - part * 8)) << at * 8;
    }
    return value;
}

OFL_OUTLINE void ofl_store_cached(ofl_lane lane, __local struct ofl_scratch *scratch, ulong address,
                                  ulong value, uint bytes, uint site) {
    if (ofl_is_local(lane.group->launch, address)) {
        ofl_store(ofl_handle_of(lane), address, value, bytes, site);
        return;
    }
    ofl_prepare_store(lane, address, bytes, site);
    for (uint at = 0, part; at < bytes && !ofl_is_stopped(lane); at += part) {
        uint offset = (uint)(address + at) % OFL_SCRATCH_LINE_BYTES;
        part = min(bytes - at, 8 - offset % 8);
        uint line = ofl_use_line(lane, scratch, address + at, 1, part, site);
        // A store to read-only memory fails now, and not at the write-back.
        if (!ofl_is_stopped(lane) && !scratch->store_sites[line] &&
            ofl_place(lane, address + at, 1, part, site))
            scratch->store_sites[line] = site + 1;
        if (ofl_is_stopped(lane))
            return;
        ulong mask = ~0ul >> (64 - part * 8) << offset % 8 * 8;
        __local ulong *word = &scratch->words[line][offset / 8];
        *word = (*word & ~mask) | (value >> at * 8 << offset % 8 * 8 & mask);
        scratch->dirty[line][offset / 8] |= ((1 << part) - 1) << offset % 8;
    }
}

// A short copy, such as a struct's, goes through the lines. A long one would only flush them out.
OFL_OUTLINE void ofl_copy_cached(ofl_lane lane, __local struct ofl_scratch *scratch, ulong to, ulong from,
                                 ulong bytes, uint site) {
    if (bytes <= OFL_SCRATCH_LINE_BYTES && to - from >= bytes) {
        for (uint at = 0, part; at < bytes && !ofl_is_stopped(lane); at += part) {
            part = 1 << (31 - clz(min((uint)bytes - at, 8u)));
            ulong value = ofl_load_cached(lane, scratch, from + at, part, site);
            if (!ofl_is_stopped(lane))
                ofl_store_cached(lane, scratch, to + at, value, part, site);
        }
        return;
    }
    ofl_empty_scratch(lane, scratch);
    if (!ofl_is_stopped(lane))
        ofl_copy(ofl_handle_of(lane), to, from, bytes, site);
}

OFL_INLINE __local struct ofl_scratch *ofl_begin_scratch(__local struct ofl_scratch *scratch) {
    for (uint line = 0; line < OFL_SCRATCH_LINES; line++) {
        scratch->tags[line] = OFL_NO_TAG;
        scratch->last_uses[line] = 0;
        scratch->store_sites[line] = 0;
    }
    scratch->accesses = 0;
    scratch->misses = 0;
    scratch->is_empty = 1;
    return scratch;
}

OFL_INLINE void ofl_end_scratch(ofl_lane lane, __local struct ofl_scratch *scratch) {
    ofl_empty_scratch(lane, scratch);
    ofl_add_to_counter(&lane.group->launch->progress.scratch_hits, scratch->accesses - scratch->misses);
    ofl_add_to_counter(&lane.group->launch->progress.scratch_misses, scratch->misses);
}

#define OFL_CACHE_BEGIN()                                        \
    __local struct ofl_scratch ofl_scratches[OFL_SCRATCH_LANES]; \
    cx.scratch = ofl_begin_scratch(&ofl_scratches[get_local_id(0)])
#define OFL_CACHE_END() ofl_end_scratch(cx.lane, cx.scratch)
#define OFL_CACHE_SYNCHRONIZE()                 \
    do {                                        \
        ofl_empty_scratch(cx.lane, cx.scratch); \
        OFL_CHECK();                            \
    } while (0)

#define OFL_LOAD_outer(bits, to, address, site)                           \
    (to) = ofl_load_cached(cx.lane, cx.scratch, address, bits / 8, site); \
    OFL_CHECK()
#define OFL_STORE_outer(bits, address, value, site)                        \
    ofl_store_cached(cx.lane, cx.scratch, address, value, bits / 8, site); \
    OFL_CHECK()
#define OFL_LOAD_either OFL_LOAD_outer
#define OFL_STORE_either OFL_STORE_outer

#define OFL_COPY(to, from, bytes, site)                              \
    do {                                                             \
        ofl_copy_cached(cx.lane, cx.scratch, to, from, bytes, site); \
        OFL_CHECK();                                                 \
    } while (0)
#define OFL_FILL(to, byte, bytes, site)                          \
    do {                                                         \
        if (!ofl_is_local(cx.launch, to))                        \
            OFL_CACHE_SYNCHRONIZE();                             \
        ofl_fill(ofl_handle_of(cx.lane), to, byte, bytes, site); \
        OFL_CHECK();                                             \
    } while (0)
