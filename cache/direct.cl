// The `direct` cache: a host address is a device address.

typedef uchar __attribute__((may_alias)) ofl_unit_8;
typedef ushort __attribute__((may_alias, aligned(1))) ofl_unit_16;
typedef uint __attribute__((may_alias, aligned(1))) ofl_unit_32;
typedef ulong __attribute__((may_alias, aligned(1))) ofl_unit_64;

#define OFL_CACHE_BEGIN() (void)0
#define OFL_CACHE_END() (void)0
#define OFL_CACHE_SYNCHRONIZE() (void)0
#define ofl_prefetch(cx, address, bytes) 1u
#define OFL_FENCE() ofl_fence()
#define OFL_THREAD_FENCE OFL_FENCE

#define OFL_LOAD(space, bits, to, address, site) ((to) = *(__global ofl_unit_##bits *)(address))
#define OFL_STORE(space, bits, address, value, site) (*(__global ofl_unit_##bits *)(address) = (value))
#define OFL_LOAD_UNALIGNED OFL_LOAD
#define OFL_STORE_UNALIGNED OFL_STORE

#define OFL_LOAD_VOLATILE(space, bits, to, address, site) \
    OFL_MAY_WAIT(true, (to) = *(volatile __global ofl_unit_##bits *)(address))
#define OFL_LOAD_POLLED OFL_LOAD_VOLATILE
#define OFL_STORE_VOLATILE(space, bits, address, value, site) \
    (*(volatile __global ofl_unit_##bits *)(address) = (value))

#define OFL_UPDATE(update, use, bits, old, address, value, expected, site) \
    OFL_MAY_WAIT((use) == OFL_USE_TO_WAIT, (old) = ofl_update(address, update, bits, value, expected))

#if OFL_NATIVE
#define OFL_COPY(to, from, bytes, site) __builtin_memmove(to, from, bytes)
#define OFL_FILL(to, byte, bytes, site) __builtin_memset(to, byte, bytes)
#else
OFL_OUTLINE void ofl_copy(ofl_pointer to, ofl_pointer from, ulong bytes) {
    bool forwards = (ulong)to - (ulong)from >= bytes;
    for (ulong k = 0; k < bytes; k++)
        to[forwards ? k : bytes - 1 - k] = from[forwards ? k : bytes - 1 - k];
}

OFL_OUTLINE void ofl_fill(ofl_pointer to, char byte, ulong bytes) {
    for (ulong k = 0; k < bytes; k++)
        to[k] = byte;
}

#define OFL_COPY(to, from, bytes, site) ofl_copy(to, from, bytes)
#define OFL_FILL(to, byte, bytes, site) ofl_fill(to, byte, bytes)
#endif

// `heap` is a function of the host's, which says in the result's second word whether it has made the call.
#if OFL_NATIVE && OFL_HOST_CALLS
#undef OFL_HEAP_CALL
#define OFL_HEAP_CALL(call, target, area, top, role, site)            \
    do {                                                              \
        if (cx.launch->heap)                                          \
            ofl_call_native(cx.launch->heap, role, (ulong)(area));    \
        if (!cx.launch->heap || !((__global ofl_unit_64 *)(area))[1]) \
            OFL_HOST_CALL(call, target, area, top, site);             \
    } while (0)
#endif
