// The radix sort for one size of item. sort.c includes this once for each, with ITEM and FUNCTION defined. An
// item that is one word has the rank above the value.

#ifdef IS_WIDE
#define PACK(rank, value, value_bytes) ((ITEM){rank, value})
#define PADDING ((ITEM){UINT64_MAX, 0})
#define SORTED_BITS(item) (item).rank
#define RANK_SHIFT(value_bytes) 0
#define VALUE_OF(item) (item).value
#else
#define PACK(rank, value, value_bytes) ((ITEM)((rank) << RANK_SHIFT(value_bytes) | (value)))
#define PADDING ((ITEM)-1)
#define SORTED_BITS(item) (item)
#define RANK_SHIFT(value_bytes) (8 * (value_bytes))
#define VALUE_OF(item) (item)
#endif

#define DIGIT_OF(item, shift) ((uint32_t)(SORTED_BITS(item) >> (shift)) % DIGITS)
#define HALF_DIGIT_OF(item, shift) ((uint32_t)(SORTED_BITS(item) >> (shift)) % (1 << HALF_BITS))
#define RUN ((uint32_t)OFL_ITEMS_A_LANE(sizeof(ITEM), TILE_BYTES))
#define TILE_ITEMS (RUN * OFL_TILE_LANES)

#ifndef IS_WIDE
// These two are for keys that are whole items. With no branch in them, their loads overlap.
static uint64_t PART(pack_keys)(ITEM *items, size_t padded_count, const ITEM *keys, size_t count,
                                uint32_t format) {
    const ITEM sign = (ITEM)1 << (8 * sizeof(ITEM) - 1);
    const ITEM if_positive = (ITEM)ofl_key_rank(0, format, false);
    const ITEM if_negative = (ITEM)ofl_key_rank(sign, format, false) ^ sign;
    ITEM ones = 0;
    ITEM zeros = 0;
    __offload_for (size_t i = 0; i < padded_count; i++)
        __reduce(| : ones, zeros) {
            ITEM key = keys[ofl_smaller(i, count - 1)];
            ITEM rank = key ^ if_positive ^ (-(key / sign) & (if_positive ^ if_negative));
            ones |= rank;
            zeros |= ~rank;
            items[i] = rank | -(ITEM)(i >= count);
        }
    return ones & zeros;
}

static void PART(unpack_keys)(const ITEM *items, ITEM *keys, size_t count, uint32_t format) {
    const ITEM sign = (ITEM)1 << (8 * sizeof(ITEM) - 1);
    const ITEM if_low = (ITEM)ofl_key_rank(0, format, true);
    const ITEM if_high = (ITEM)ofl_key_rank(sign, format, true) ^ sign;
    __offload_for (size_t i = 0; i < count; i++)
        keys[i] = items[i] ^ if_low ^ (-(items[i] / sign) & (if_low ^ if_high));
}
#endif

// Gives the bits that are not the same in all ranks, where they are in an item.
static uint64_t PART(pack)(ITEM *items, size_t padded_count, const void *keys, const void *values,
                           size_t count, uint32_t format, bool is_aligned) {
    uint32_t key_bytes = format & 15;
    uint32_t value_bytes = format >> 4 & 15;
#ifndef IS_WIDE
    if (key_bytes == sizeof(ITEM))
        return PART(pack_keys)(items, padded_count, keys, count, format);
#endif
    uint64_t ones = 0;
    uint64_t zeros = 0;
    __offload_for (size_t i = 0; i < padded_count; i++)
        __reduce(| : ones, zeros) {
            ITEM item = PADDING;
            if (i < count) {
                uint64_t rank = ofl_key_rank(load_word(keys, i, key_bytes, true), format, false);
                item = PACK(rank, load_word(values, i, value_bytes, is_aligned), value_bytes);
                ones |= rank;
                zeros |= ~rank;
            }
            items[i] = item;
        }
    return (ones & zeros) << RANK_SHIFT(value_bytes);
}

static void PART(unpack)(const ITEM *items, void *keys, void *values, size_t count, uint32_t format,
                         bool is_aligned) {
    uint32_t key_bytes = format & 15;
    uint32_t value_bytes = format >> 4 & 15;
#ifndef IS_WIDE
    if (key_bytes == sizeof(ITEM)) {
        PART(unpack_keys)(items, keys, count, format);
        return;
    }
#endif
    __offload_for (size_t i = 0; i < count; i++) {
        ITEM item = items[i];
        store_word(keys, i, key_bytes, true,
                   ofl_key_rank(SORTED_BITS(item) >> RANK_SHIFT(value_bytes), format, true));
        store_word(values, i, value_bytes, is_aligned, VALUE_OF(item));
    }
}

// `counts` gets how often each group has each digit, a digit's counts together, and `lower_counts` how often
// it has a lower one. `distances` gets, for each tile and digit, how far it will be from an item's place in
// the sorted tile to its place among the group's items with that digit.
static void PART(count_digits)(const ITEM *items, uint32_t *distances, uint32_t *counts,
                               uint32_t *lower_counts, size_t groups, size_t tiles_each, uint32_t shift) {
    __offload_for (size_t group = 0; group < groups; group++) {
        uint32_t found[DIGITS];
        uint32_t before_digit[DIGITS + OFL_SCAN_ROWS];
        uint32_t in_row[OFL_SCAN_ROWS];
        uint32_t earlier[DIGITS];
        uint32_t lower[DIGITS];
        const size_t first_tile = group * tiles_each;
        __offload_for (uint32_t digit = 0; digit < DIGITS; digit++)
            found[digit] = earlier[digit] = lower[digit] = 0;
        for (size_t step = 0; step < tiles_each; step++) {
            const ITEM *own = items + (first_tile + step) * TILE_ITEMS;
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                uint32_t digits[RUN];
                for (uint32_t k = 0; k < RUN; k++)
                    digits[k] = DIGIT_OF(own[lane + (size_t)k * OFL_TILE_LANES], shift);
                for (uint32_t k = 0; k < RUN; k++)
                    __atomic_fetch_add(&found[digits[k]], 1, __ATOMIC_RELAXED);
            }
            __offload_for (uint32_t row = 0; row < OFL_SCAN_ROWS; row++) {
                uint32_t sums[OFL_SCAN_ROWS];
                for (size_t k = 0; k < OFL_SCAN_ROWS; k++)
                    sums[k] = found[(size_t)row * OFL_SCAN_ROWS + k];
                in_row[row] = ofl_scan_row(sums);
                for (size_t k = 0; k < OFL_SCAN_ROWS; k++)
                    before_digit[ofl_padded_lane(row * OFL_SCAN_ROWS) + k] = sums[k];
            }
            __offload_for (uint32_t digit = 0; digit < DIGITS; digit++) {
                uint32_t begin = before_digit[ofl_padded_lane(digit)];
                for (uint32_t row = 0; row < OFL_SCAN_ROWS; row++)
                    begin += in_row[row] * (row < digit / OFL_SCAN_ROWS);
                distances[(first_tile + step) * DIGITS + digit] = earlier[digit] - begin;
                earlier[digit] += found[digit];
                lower[digit] += begin;
                found[digit] = 0;
            }
        }
        __offload_for (uint32_t digit = 0; digit < DIGITS; digit++) {
            counts[digit * groups + group] = earlier[digit];
            lower_counts[digit * groups + group] = lower[digit];
        }
    }
}

// Sorts each tile by the digit in the scratch-pad, and then moves its items to their places, so neighbouring
// lanes mostly write neighbouring ones. Neighbouring tiles fill the same lines of memory, so each is an
// iteration and they run together. `starts` is from find_starts.
//
// A lane counts the half digits of its run in the 16 fields of one register. A scan of those counts, by half
// digit and then by lane, tells where the run's items go.
static void PART(scatter_tiles)(const ITEM *items, ITEM *to, const uint32_t *distances,
                                const uint32_t *starts, size_t groups, size_t tiles_each, uint32_t shift) {
    const uint32_t last = (uint32_t)(groups * tiles_each * TILE_ITEMS - 1);
    const uint32_t divisor = (uint32_t)tiles_each;
    __offload_for (size_t tile = 0; tile < groups * tiles_each; tile++) {
        ITEM tiles[2 * TILE_ITEMS];
        uint32_t lane_counts[COUNT_WORDS * (OFL_TILE_LANES + SEGMENTS_A_WORD)];
        uint32_t segment_counts[SEGMENTS + COUNT_WORDS];
        uint32_t word_counts[COUNT_WORDS];
        uint32_t moves[DIGITS];
        const size_t group = (uint32_t)tile / (divisor ? divisor : 1);
        __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
            moves[lane] = starts[lane * groups + group] + distances[tile * DIGITS + lane];
            for (uint32_t k = 0; k < RUN; k++)
                tiles[lane + (size_t)k * OFL_TILE_LANES] =
                    items[tile * TILE_ITEMS + lane + (size_t)k * OFL_TILE_LANES];
        }

        for (uint32_t half = 0; half < 2; half++) {
            const uint32_t from = half * TILE_ITEMS;
            const uint32_t half_shift = shift + half * HALF_BITS;
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                const ITEM *own = &tiles[from + lane * RUN];
                uint64_t fields = 0;
                for (uint32_t k = 0; k < RUN; k++)
                    fields += UINT64_C(1) << 4 * HALF_DIGIT_OF(own[k], half_shift);
                for (uint32_t word = 0; word < COUNT_WORDS; word++)
                    lane_counts[count_place(word, lane)] = ((uint32_t)fields >> 4 * word & 15) |
                                                           ((uint32_t)(fields >> 32) >> 4 * word & 15) << 16;
            }
            __offload_for (uint32_t segment = 0; segment < SEGMENTS; segment++)
                segment_counts[segment + segment / SEGMENT] =
                    ofl_scan_row(lane_counts + segment * (SEGMENT + 1));
            __offload_for (uint32_t word = 0; word < COUNT_WORDS; word++)
                word_counts[word] = ofl_scan_row(segment_counts + word * (SEGMENT + 1));
            __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
                uint32_t before = 0;
                for (uint32_t word = 0; word < COUNT_WORDS; word++)
                    before += word_counts[word];
                before <<= 16; // the high half digits follow all the low ones
                for (uint32_t word = 0; word < COUNT_WORDS; word++) {
                    lane_counts[count_place(word, lane)] +=
                        before + segment_counts[word * (SEGMENT + 1) + lane / SEGMENT];
                    before += word_counts[word];
                }
                const ITEM *own = &tiles[from + lane * RUN];
                const uint32_t *own_counts = &lane_counts[count_place(0, lane)];
                ITEM *sorted = &tiles[TILE_ITEMS - from];
                ITEM run[RUN];
                uint32_t places[RUN];
                uint64_t fields = 0;
                for (uint32_t k = 0; k < RUN; k++) {
                    run[k] = own[k];
                    uint32_t digit = HALF_DIGIT_OF(run[k], half_shift);
                    uint32_t starts = own_counts[count_place(digit % COUNT_WORDS, 0)];
                    places[k] = (digit < COUNT_WORDS ? starts & UINT16_MAX : starts >> 16) +
                                ((uint32_t)(fields >> 4 * digit) & 15);
                    fields += UINT64_C(1) << 4 * digit;
                }
                for (uint32_t k = 0; k < RUN; k++)
                    sorted[places[k]] = run[k];
            }
        }

        __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
            for (uint32_t k = 0; k < RUN; k++) {
                ITEM item = tiles[lane + (size_t)k * OFL_TILE_LANES];
                to[ofl_bounded_index(moves[DIGIT_OF(item, shift)] + lane + k * OFL_TILE_LANES, last)] = item;
            }
        }
    }
}

static void PART(pass_in_groups)(const ITEM *from, ITEM *to, uint32_t *counts, struct layout layout,
                                 uint32_t shift) {
    uint32_t *lower_counts = counts + layout.parts * DIGITS;
    uint32_t *distances = lower_counts + layout.parts * DIGITS;
    PART(count_digits)(from, distances, counts, lower_counts, layout.parts, layout.tiles_each, shift);
    find_starts(counts, lower_counts, (uint32_t)layout.parts);
    PART(scatter_tiles)(from, to, distances, counts, layout.parts, layout.tiles_each, shift);
}

// Counts each chunk's digits into `places`, or else moves its items to those places.
static void PART(walk_chunks)(const ITEM *from, ITEM *to, size_t *places, size_t chunks, size_t chunk_items,
                              uint32_t shift, bool moves) {
    __offload_for (size_t chunk = 0; chunk < chunks; chunk++) {
        const ITEM *items = from + chunk * chunk_items;
        size_t own[DIGITS];
        for (size_t digit = 0; digit < DIGITS; digit++)
            own[digit] = moves ? places[chunk * DIGITS + digit] : 0;
        if (moves) {
            for (size_t i = 0; i < chunk_items; i++) {
                ITEM item = items[i];
                to[own[DIGIT_OF(item, shift)]++] = item;
            }
            continue;
        }
        for (size_t i = 0; i < chunk_items; i++)
            own[DIGIT_OF(items[i], shift)]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            places[chunk * DIGITS + digit] = own[digit];
    }
}

static void PART(pass_in_chunks)(ITEM *from, ITEM *to, size_t *places, struct layout layout, uint32_t shift) {
    PART(walk_chunks)(from, to, places, layout.parts, layout.part_items, shift, false);
    size_t sum = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        for (size_t chunk = 0; chunk < layout.parts; chunk++) {
            size_t own = places[chunk * DIGITS + digit];
            places[chunk * DIGITS + digit] = sum;
            sum += own;
        }
    }
    PART(walk_chunks)(from, to, places, layout.parts, layout.part_items, shift, true);
}

int FUNCTION(void *keys, void *values, size_t count, uint32_t format) {
    if (count < 2)
        return OFL_OK;
    // No address space holds more, and the sizes below cannot wrap.
    if (count >> 56)
        return OFL_ERROR_MEMORY;
    struct layout layout = lay_out(count, TILE_ITEMS);
    bool in_groups = !ofl_on_device() && layout.tiles_each != 0;
    size_t padded_count = layout.parts * layout.part_items;
    size_t table_bytes = in_groups ? (2 + layout.tiles_each) * sizeof(uint32_t) : sizeof(size_t);
    ITEM *workspace =
        take_workspace(2 * padded_count * sizeof(ITEM) + layout.parts * DIGITS * table_bytes, in_groups);
    if (!workspace)
        return OFL_ERROR_MEMORY;
    ITEM *from = workspace;
    ITEM *to = from + padded_count;
    void *tables = to + padded_count;

    bool is_aligned = ((uintptr_t)values & ((format >> 4 & 15) - 1)) == 0;
    uint64_t unsorted = PART(pack)(from, padded_count, keys, values, count, format, is_aligned);
    while (unsorted != 0) {
        uint32_t shift = ofl_smaller(__builtin_ctzll(unsorted), 8 * sizeof SORTED_BITS(*from) - DIGIT_BITS);
        unsorted &= ~((uint64_t)(DIGITS - 1) << shift);
        if (in_groups)
            PART(pass_in_groups)(from, to, tables, layout, shift);
        else
            PART(pass_in_chunks)(from, to, tables, layout, shift);
        ITEM *sorted = to;
        to = from;
        from = sorted;
    }
    PART(unpack)(from, keys, values, count, format, is_aligned);
    return_workspace(workspace, in_groups);
    return OFL_OK;
}

#undef FUNCTION
#undef ITEM
#undef IS_WIDE
#undef PACK
#undef PADDING
#undef SORTED_BITS
#undef RANK_SHIFT
#undef VALUE_OF
#undef DIGIT_OF
#undef HALF_DIGIT_OF
#undef RUN
#undef TILE_ITEMS
