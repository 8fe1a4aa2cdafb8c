// The radix sort behind ofl_sort_by_key, and behind std::sort of numbers.
//
// One launch packs each key's rank and its value into an item, and finds the bits in which ranks differ. Each
// pass then sorts the items by a digit of eight such bits, the lowest first, and a last launch unpacks them.
// So the program's arrays are read once and written once, and the passes touch only the workspace.
#include "libofl/algorithms/names.h"

#include <ofl/algorithms/scan_plan.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    TILE_BYTES = 16 * 1024, // a work-group has two tiles
    GROUPS_A_LANE = 5,      // in find_starts, which limits their number
    LEAST_CHUNK = 16 * DIGITS,
    // A tile is sorted by half a digit at a time. Word w of a lane's counts has that of the half digit w in
    // its low 16 bits, and that of w + COUNT_WORDS in its high ones.
    HALF_BITS = DIGIT_BITS / 2,
    COUNT_WORDS = 8,
    SEGMENT = OFL_SCAN_ROWS, // counts that one lane scans
    SEGMENTS_A_WORD = OFL_TILE_LANES / SEGMENT,
    SEGMENTS = COUNT_WORDS * SEGMENTS_A_WORD,
};

_Static_assert((int)DIGITS == (int)OFL_TILE_LANES, "each lane looks after one digit");

struct wide_item {
    uint64_t rank;
    uint64_t value;
};

// The items are padded to fill the parts. The padding has the last rank, so a stable sort leaves it at the
// end.
struct layout {
    size_t parts;
    size_t part_items;
    size_t tiles_each; // 0 for chunks
};

static struct layout lay_out(size_t count, size_t tile_items) {
    size_t groups = ofl_on_device() || count > OFL_MOST_TILED_ITEMS ? 0 : __offload_algorithm_groups(count);
    if (groups) {
        size_t tiles_each =
            ofl_divide_up(count, ofl_smaller(groups, GROUPS_A_LANE * OFL_TILE_LANES) * tile_items);
        return (struct layout){ofl_divide_up(count, tiles_each * tile_items), tiles_each * tile_items,
                               tiles_each};
    }
    size_t parts = ofl_on_device() ? 1 : ofl_smaller(ofl_divide_up(count, LEAST_CHUNK), OFL_CPU_CHUNKS);
    return (struct layout){parts, ofl_divide_up(count, parts), 0};
}

static OFL_ALWAYS_INLINE void *take_workspace(size_t bytes, bool for_groups) {
    return ofl_on_device() ? malloc(bytes)
                           : __offload_workspace_take(bytes, 1, for_groups ? OFL_FOR_TILES : OFL_FOR_CHUNKS);
}

static OFL_ALWAYS_INLINE void return_workspace(void *workspace, bool for_groups) {
    if (ofl_on_device())
        free(workspace);
    else
        __offload_workspace_return(workspace, for_groups ? OFL_FOR_TILES : OFL_FOR_CHUNKS);
}

// A value may be a struct that is aligned to less than its size. Such an array is moved a byte at a time.
static OFL_ALWAYS_INLINE uint64_t load_word(const void *array, size_t index, uint32_t bytes,
                                            bool is_aligned) {
    uint64_t word = 0;
    if (!is_aligned) {
        for (uint32_t k = 0; k < bytes; k++)
            word |= (uint64_t)((const uint8_t *)array)[index * bytes + k] << 8 * k;
    } else if (bytes == 8) {
        word = ((const uint64_t *)array)[index];
    } else if (bytes == 4) {
        word = ((const uint32_t *)array)[index];
    } else if (bytes == 2) {
        word = ((const uint16_t *)array)[index];
    } else if (bytes == 1) {
        word = ((const uint8_t *)array)[index];
    }
    return word;
}

static OFL_ALWAYS_INLINE void store_word(void *array, size_t index, uint32_t bytes, bool is_aligned,
                                         uint64_t word) {
    if (!is_aligned) {
        for (uint32_t k = 0; k < bytes; k++)
            ((uint8_t *)array)[index * bytes + k] = (uint8_t)(word >> 8 * k);
    } else if (bytes == 8) {
        ((uint64_t *)array)[index] = word;
    } else if (bytes == 4) {
        ((uint32_t *)array)[index] = (uint32_t)word;
    } else if (bytes == 2) {
        ((uint16_t *)array)[index] = (uint16_t)word;
    } else if (bytes == 1) {
        ((uint8_t *)array)[index] = (uint8_t)word;
    }
}

// Leaves a gap after each segment, so that the lanes that scan them use different banks.
static OFL_ALWAYS_INLINE uint32_t count_place(uint32_t word, uint32_t lane) {
    return word * (OFL_TILE_LANES + SEGMENTS_A_WORD) + lane + lane / SEGMENT;
}

// Replaces each group's count of each digit with the place of its first item that has the digit. The lower
// digits' counts are known, so each digit is a scan of its own, and one launch does.
static void find_starts(uint32_t *counts, const uint32_t *lower_counts, uint32_t groups) {
    __offload_for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t own[OFL_TILE_LANES * GROUPS_A_LANE];
        uint32_t before_lane[OFL_TILE_LANES + OFL_SCAN_ROWS];
        uint32_t before_row[OFL_SCAN_ROWS];
        uint32_t *row_of_counts = counts + digit * groups;
        const uint32_t *row_of_lower_counts = lower_counts + digit * groups;
        uint32_t lower = 0;
        __offload_for (uint32_t group = 0; group < groups; group++)
            __reduce(+ : lower) {
                own[group] = row_of_counts[group];
                lower += row_of_lower_counts[group];
            }
        __offload_for (uint32_t lane = 0; lane < OFL_TILE_LANES; lane++) {
            uint32_t sum = 0;
            for (uint32_t group = lane * GROUPS_A_LANE; group < (lane + 1) * GROUPS_A_LANE; group++) {
                uint32_t count = group < groups ? own[group] : 0;
                own[group] = sum;
                sum += count;
            }
            before_lane[ofl_padded_lane(lane)] = sum;
        }
        __offload_for (uint32_t row = 0; row < OFL_SCAN_ROWS; row++)
            before_row[row] = ofl_scan_row(before_lane + ofl_padded_lane(row * OFL_SCAN_ROWS));
        __offload_for (uint32_t only = 0; only < 1; only++)
            ofl_scan_row(before_row);
        __offload_for (uint32_t group = 0; group < groups; group++) {
            uint32_t lane = group / GROUPS_A_LANE;
            row_of_counts[group] =
                lower + before_row[lane / OFL_SCAN_ROWS] + before_lane[ofl_padded_lane(lane)] + own[group];
        }
    }
}

#define FUNCTION __offload_sort_4
#define ITEM uint32_t
#include "libofl/algorithms/sort_items.h"

#define FUNCTION __offload_sort_8
#define ITEM uint64_t
#include "libofl/algorithms/sort_items.h"

#define FUNCTION __offload_sort_16
#define ITEM struct wide_item
#define IS_WIDE
#include "libofl/algorithms/sort_items.h"
