// Accesses of the pager's frames, once their place is known.

#if OFL_GPU
#define OFL_LEAST_ALIGNMENT(bytes) bytes
#else
#define OFL_LEAST_ALIGNMENT(bytes) 1
#endif
typedef uchar __attribute__((may_alias)) ofl_unit_8;
typedef ushort __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(2)))) ofl_unit_16;
typedef uint __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(4)))) ofl_unit_32;
typedef ulong __attribute__((may_alias, aligned(OFL_LEAST_ALIGNMENT(8)))) ofl_unit_64;

#define ofl_is_aligned(address, bytes) ((uint)(address) % (bytes) == 0)

#define OFL_READ_SIZED(qualifiers, place, bytes)         \
    ((bytes) == 8   ? *(qualifiers ofl_unit_64 *)(place) \
     : (bytes) == 4 ? *(qualifiers ofl_unit_32 *)(place) \
     : (bytes) == 2 ? *(qualifiers ofl_unit_16 *)(place) \
                    : *(qualifiers ofl_unit_8 *)(place))
#define OFL_WRITE_SIZED(qualifiers, place, bytes, value)           \
    ((bytes) == 8   ? *(qualifiers ofl_unit_64 *)(place) = (value) \
     : (bytes) == 4 ? *(qualifiers ofl_unit_32 *)(place) = (value) \
     : (bytes) == 2 ? *(qualifiers ofl_unit_16 *)(place) = (value) \
                    : (*(qualifiers ofl_unit_8 *)(place) = (value)))

#if OFL_INLINE_LOOKUPS || OFL_SEALED
#define ofl_table(cx) (cx).table
#define ofl_frames(cx) (cx).frames
#else
#define ofl_table(cx) (cx).lane.group->table
#define ofl_frames(cx) (cx).lane.group->frames
#endif

#define ofl_range_delta(cx, range) ((ulong)ofl_frames(cx) + (cx).launch->distances[range])
#define OFL_LOAD_mapped(bits, to, address, site) (to) = *(__global ofl_unit_##bits *)(address)
#define OFL_STORE_mapped(bits, address, value, site) *(__global ofl_unit_##bits *)(address) = (value)
