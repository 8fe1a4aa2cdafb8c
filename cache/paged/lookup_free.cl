// The accesses of a lookup-free kernel, which has no cache: all that it touches is in place before it starts.

#define OFL_CACHE_BEGIN() (void)0
#define OFL_CACHE_END() (void)0
#define OFL_CACHE_SYNCHRONIZE() (void)0

#define OFL_LOAD(space, bits, to, address, site) OFL_LOAD_##space(bits, to, address, site)
#define OFL_STORE(space, bits, address, value, site) OFL_STORE_##space(bits, address, value, site)
#define OFL_LOAD_UNALIGNED OFL_LOAD
#define OFL_STORE_UNALIGNED OFL_STORE

#define OFL_LOAD_local(bits, to, address, site) (to) = ofl_read(cx.locals + (ulong)(address), bits / 8)
#define OFL_STORE_local(bits, address, value, site) ofl_write(cx.locals + (ulong)(address), bits / 8, value)

#define OFL_LOAD_aligned(bits, to, address, site) \
    OFL_LOAD_mapped(bits, to, cx.locals + (ulong)(address), site)
#define OFL_STORE_aligned(bits, address, value, site) \
    OFL_STORE_mapped(bits, cx.locals + (ulong)(address), value, site)

OFL_INLINE ulong ofl_read(__global char *place, uint bytes) {
    if (!OFL_UNLIKELY(OFL_GPU && !ofl_is_aligned((ulong)place, bytes)))
        return OFL_READ_SIZED(__global, place, bytes);
    ulong value = 0;
    for (uint at = 0; at < bytes; at++)
        value |= (ulong)(uchar)place[at] << at * 8;
    return value;
}

OFL_INLINE void ofl_write(__global char *place, uint bytes, ulong value) {
    if (!OFL_UNLIKELY(OFL_GPU && !ofl_is_aligned((ulong)place, bytes)))
        OFL_WRITE_SIZED(__global, place, bytes, value);
    else
        for (uint at = 0; at < bytes; at++)
            place[at] = (char)(value >> at * 8);
}

// No host thread shares a resident word, and the host merges what is added to any other.
#define OFL_FENCE() ofl_fence()
#define OFL_UPDATE(update, use, bits, old, address, value, expected, site) \
    (old) = ofl_update((__global char *)(address), update, bits, value, expected)

// A group's lanes get a tile with a row for each warp, whose cells tend to share data and branches. The tiles
// make bands, and a band's columns that are left over at the right are taken downwards.
#define OFL_TILE_COLUMNS 32u
#define ofl_stride_bits(cx) (31 - clz((uint)ofl_stride(cx)))
#define ofl_is_in_band(cx, row) ((row) - (cx).launch->first_tiled_row < (cx).launch->tiled_rows)
#define ofl_tiled_width(cx) ((uint)(cx).launch->counts[0] / OFL_TILE_COLUMNS * OFL_TILE_COLUMNS)

OFL_INLINE ulong ofl_cell_of(ofl_context cx, ulong number) {
    uint width = cx.launch->counts[0];
    uint row = mul_hi((ulong)((uint)number + 1), cx.launch->width_reciprocal);
    uint column = (uint)number - row * width;
    if (ofl_is_in_band(cx, row)) {
        uint last_row = clamp((uint)ofl_stride(cx) / OFL_TILE_COLUMNS, 1u, (uint)OFL_TILE_ROWS) - 1;
        uint in_band = (row & last_row) * width + column;
        column = in_band >> popcount(last_row);
        bool is_in_tile = column < ofl_tiled_width(cx);
        column = is_in_tile ? (column & -OFL_TILE_COLUMNS) | in_band % OFL_TILE_COLUMNS : column;
        row = (row & ~last_row) | ((is_in_tile ? in_band / OFL_TILE_COLUMNS : in_band) & last_row);
    }
    return upsample(row, column);
}

// How many of the lane's cells, from this one on, are a tile apart in its row. `left` positions remain.
OFL_INLINE uint ofl_cells_in_run(ofl_context cx, ulong cell, ulong left) {
    uint column = (uint)cell;
    bool fills_tile = (uint)ofl_stride(cx) - OFL_TILE_COLUMNS <= OFL_TILE_COLUMNS * (OFL_TILE_ROWS - 1);
    if (!fills_tile || !ofl_is_in_band(cx, (uint)(cell >> 32)) || column >= ofl_tiled_width(cx))
        return 1;
    return min((ofl_tiled_width(cx) - 1 - column) / OFL_TILE_COLUMNS,
               (uint)(left - 1) >> ofl_stride_bits(cx)) +
           1;
}
