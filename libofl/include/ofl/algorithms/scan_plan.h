// How a scan divides its items into parts: the tiles of a work-group, or a chunk.
#pragma once
#pragma GCC system_header

#include <ofl/algorithms/workspace.h>

enum ofl_scan_pass { OFL_SCAN_TOTALS, OFL_SCAN_INCLUSIVE, OFL_SCAN_EXCLUSIVE };

enum {
    OFL_SCAN_TILE_BYTES = 16 * 1024,
    OFL_SCAN_LARGEST_TILED = OFL_SCAN_TILE_BYTES / OFL_TILE_LANES,
    OFL_SCAN_ROWS = 16, // of as many lanes each
    OFL_SCAN_BATCH = 4, // of a chunk's items
};

struct ofl_scan_plan {
    size_t count;
    size_t parts;
    size_t span;       // the items of a tile or a chunk
    size_t tiles_each; // 0 for chunks
    int has_initial;
};

// `count` is not 0. `value_bytes` is 0 if the values are not plain bytes.
static inline struct ofl_scan_plan ofl_plan_scan(size_t count, size_t value_bytes, int has_initial) {
    struct ofl_scan_plan plan = {count, 0, 0, 0, has_initial};
    size_t groups = ofl_on_device() ? 0 : __offload_algorithm_groups(count);
    if (groups && value_bytes) {
        // A short array gets part-filled tiles, in case its items are dear.
        size_t tile = (size_t)OFL_ITEMS_A_LANE(value_bytes, OFL_SCAN_TILE_BYTES) * OFL_TILE_LANES;
        groups = ofl_smaller(groups, tile);
        plan.span = ofl_smaller(ofl_divide_up(count, groups * OFL_TILE_LANES) * OFL_TILE_LANES, tile);
        plan.tiles_each = ofl_divide_up(count, groups * plan.span);
    } else {
        plan.span = ofl_divide_up(count, ofl_on_device() ? 1 : groups ? OFL_GPU_CHUNKS : OFL_CPU_CHUNKS);
    }
    plan.parts = ofl_divide_up(count, plan.span * ofl_larger(plan.tiles_each, 1));
    return plan;
}

static inline enum ofl_workspace_use ofl_use_of_totals(struct ofl_scan_plan plan) {
    return plan.tiles_each ? OFL_FOR_TILE_TOTALS : OFL_FOR_CHUNKS;
}

// Leaves a gap after each row, so that the lanes that walk the rows use different banks.
static OFL_ALWAYS_INLINE uint32_t ofl_padded_lane(uint32_t lane) {
    return lane + lane / OFL_SCAN_ROWS;
}

// Replaces each count of a row with the sum of those before it, and gives the sum of all.
static OFL_ALWAYS_INLINE uint32_t ofl_scan_row(uint32_t *counts) {
    uint32_t sum = 0;
    for (uint32_t k = 0; k < OFL_SCAN_ROWS; k++) {
        uint32_t own = counts[k];
        counts[k] = sum;
        sum += own;
    }
    return sum;
}
