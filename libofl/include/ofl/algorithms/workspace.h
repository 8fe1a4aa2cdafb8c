// What the scans and sorts ask of libofl: how to divide their work, and memory for their temporaries.
// Compiled programs depend on the functions, so those only grow.
//
// Each algorithm has two forms. On a GPU a work-group moves one *tile* at a time through its scratch-pad, so
// that neighbouring lanes touch neighbouring addresses. Elsewhere one lane walks through a *chunk*.
#pragma once
#pragma GCC system_header

#include <ofl.h>

#ifdef __cplusplus
extern "C" {
#endif

// How many work-groups would fill the device, or 0 to use chunks. It depends only on the count, the settings
// and the machine, so a floating-point scan has the same bits wherever its launches are placed.
OFL_API size_t __offload_algorithm_groups(size_t count);

// A workspace for tiles may be a resident range, so the host reads it only after ofl_update_host, and never
// writes it. One that is small beside the data is resident only where that cannot decide on which processor
// launches run.
enum ofl_workspace_use { OFL_FOR_CHUNKS, OFL_FOR_TILE_TOTALS, OFL_FOR_TILES };

// Memory of undefined content, aligned to OFL_WORKSPACE_ALIGNMENT, or null.
OFL_API void *__offload_workspace_take(size_t count, size_t item_bytes, enum ofl_workspace_use use);
OFL_API void __offload_workspace_return(void *workspace, enum ofl_workspace_use use);

#ifdef __cplusplus
}
#endif

enum {
    OFL_WORKSPACE_ALIGNMENT = 128,
    OFL_TILE_LANES = 256,
    // A core reads memory a third faster if it reads several runs at once.
    OFL_RUNS_AT_ONCE = 4,
    OFL_LEAST_FOR_RUNS = 1 << 20, // items
    OFL_CPU_CHUNKS = 256,         // enough to even out the cores' shares
    OFL_GPU_CHUNKS = 1 << 14,     // for values that cannot be kept in a scratch-pad
};

// The items that a lane has in a tile of at most `tile_bytes`. An odd number puts the runs of neighbouring
// lanes in different banks of the scratch-pad, and a count up to 15 fits in four bits.
#define OFL_ITEMS_A_LANE(item_bytes, tile_bytes)        \
    ((tile_bytes) / OFL_TILE_LANES / (item_bytes) >= 15 \
         ? 15                                           \
         : (int)((tile_bytes) / OFL_TILE_LANES / (item_bytes)-1) | 1)

// A function that is given a work-group's array must be inlined, or the array leaves the scratch-pad.
#define OFL_ALWAYS_INLINE inline __attribute__((always_inline))

static OFL_ALWAYS_INLINE size_t ofl_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static OFL_ALWAYS_INLINE size_t ofl_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static OFL_ALWAYS_INLINE size_t ofl_divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

// The most items that work-groups take, so that their indexes fit in 32 bits.
#define OFL_MOST_TILED_ITEMS ((size_t)1 << 30)

// Changes no index that is in range. But the host can bound the result of a mask and a minimum even if the
// index comes from data, and so the access needs no lookup.
static OFL_ALWAYS_INLINE size_t ofl_bounded_index(uint32_t index, uint32_t last) {
    uint32_t masked = index & (UINT32_MAX >> 1);
    return masked < last ? masked : last;
}
