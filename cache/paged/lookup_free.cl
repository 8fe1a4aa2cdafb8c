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

// Lanes that run side by side get a tile of 32 columns and OFL_TILE_ROWS rows, whose cells tend to share data
// and branches. Columns that are left over at the right are taken downwards.
OFL_INLINE ulong ofl_cell_of(ofl_context cx, ulong number) {
    uint width = cx.launch->counts[0];
    uint row = mul_hi((ulong)((uint)number + 1), cx.launch->width_reciprocal);
    uint column = (uint)number - row * width;
    if (row - cx.launch->first_tiled_row < cx.launch->tiled_rows) {
        uint in_band = row % OFL_TILE_ROWS * width + column;
        bool is_in_tile = in_band / OFL_TILE_ROWS < width / 32 * 32;
        column = is_in_tile ? in_band / (32 * OFL_TILE_ROWS) * 32 + in_band % 32 : in_band / OFL_TILE_ROWS;
        row += (is_in_tile ? in_band / 32 : in_band) % OFL_TILE_ROWS - row % OFL_TILE_ROWS;
    }
    return upsample(row, column);
}
