// Explicit transfers between outer and local memory, and arrays that are local for a scope. Include <ofl.h>.
//
// All of it works in host code too, and without the plugin, where it needs no library.
#pragma once

#include <ofl.h>
#include <ofl/portable.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { OFL_DMA_TAGS = 32 };

#define OFL_DETAIL_INLINE static inline __attribute__((always_inline, artificial, unused))

#if defined __OFFLOAD__ || defined OFL_BUILDING_LIBRARY

// Each starts a transfer, and may return before it ends. Until ofl_dma_wait is called with the same tag, do
// not touch the destination or change the source. Tags are from 0 to 31, and each iteration has its own.
OFL_API void ofl_dma_get(void OFL_INNER *local, const void OFL_OUTER *outer, size_t bytes, int tag)
    __attribute__((nothrow));
OFL_API void ofl_dma_put(const void OFL_INNER *local, void OFL_OUTER *outer, size_t bytes, int tag)
    __attribute__((nothrow));
OFL_API void ofl_dma_wait(int tag) __attribute__((nothrow));

// For <ofl.hpp>. The first starts to bring a range into the device's cache, and returns whether it is there.
OFL_API int __offload_prefetch(const void *outer, size_t bytes) __attribute__((nothrow, leaf));
OFL_API void __offload_accessor_overflow(void) __attribute__((noreturn, nothrow, leaf, cold));

#else

OFL_DETAIL_INLINE void ofl_dma_get(void *local, const void *outer, size_t bytes, int tag) {
    (void)tag;
    __builtin_memmove(local, outer, bytes);
}

OFL_DETAIL_INLINE void ofl_dma_put(const void *local, void *outer, size_t bytes, int tag) {
    ofl_dma_get(outer, local, bytes, tag);
}

OFL_DETAIL_INLINE void ofl_dma_wait(int tag) {
    (void)tag;
}

OFL_DETAIL_INLINE int __offload_prefetch(const void *outer, size_t bytes) {
    (void)outer;
    (void)bytes;
    return 1;
}

OFL_DETAIL_INLINE void __offload_accessor_overflow(void) {
    __builtin_abort();
}

#endif

// Each declares `name`, which stands for `count` items at `pointer` until the end of the scope. In device
// code it is a local copy, and in host code it is the memory itself.

// Copied in now.
#define OFL_READ_ARRAY(type, name, pointer, count)             \
    OFL_DETAIL_OPEN(type, name, pointer, count, 1, 0, unused); \
    const __typeof__(type) *const name = OFL_DETAIL_ITEMS(type, name)

// Copied out at the end of the scope, so every item must have been set.
#define OFL_WRITE_ARRAY(type, name, pointer, count) OFL_DETAIL_WRITABLE(type, name, pointer, count, 0)

// Copied in now. What has changed is copied out at the end of the scope.
#define OFL_ARRAY(type, name, pointer, count) OFL_DETAIL_WRITABLE(type, name, pointer, count, 1)

// The rest is how those work.

struct ofl_detail_array {
    void *local;
    void *original;
    void *outer;
    size_t bytes;
    int stores_changes;
};

OFL_DETAIL_INLINE void ofl_detail_copy(void *to, const void *from, size_t bytes) {
    if (ofl_on_device())
        __builtin_memcpy(to, from, bytes);
}

// Another iteration, or a thread, may have written the other bytes meanwhile.
OFL_DETAIL_INLINE void ofl_detail_store_changes(void *outer, const void *local, const void *original,
                                                size_t bytes) {
    const unsigned char *now = (const unsigned char *)local;
    const unsigned char *before = (const unsigned char *)original;
    size_t at;
    for (at = 0; at < bytes && ofl_on_device(); at++)
        if (now[at] != before[at])
            ((unsigned char *)outer)[at] = now[at];
}

// OFL_READ_ARRAY adds the `const` again.
OFL_DETAIL_INLINE void *ofl_detail_unqualified(const void *pointer) {
    void *result;
    __builtin_memcpy(&result, &pointer, sizeof result);
    return result;
}

OFL_DETAIL_INLINE void *ofl_detail_choose(void *local, const void *outer) {
    return ofl_on_device() ? local : ofl_detail_unqualified(outer);
}

OFL_DETAIL_INLINE struct ofl_detail_array ofl_detail_open(void *local, void *original, const void *outer,
                                                          size_t bytes, int reads, int writes) {
    struct ofl_detail_array array = {local, original, ofl_detail_unqualified(outer), bytes, reads && writes};
    if (reads)
        ofl_detail_copy(local, outer, bytes);
    if (array.stores_changes)
        ofl_detail_copy(original, local, bytes);
    return array;
}

OFL_DETAIL_INLINE void ofl_detail_close(const struct ofl_detail_array *array) {
    if (array->stores_changes)
        ofl_detail_store_changes(array->outer, array->local, array->original, array->bytes);
    else
        ofl_detail_copy(array->outer, array->local, array->bytes);
}

#define OFL_DETAIL_OPEN(type, name, pointer, count, reads, writes, attribute)                    \
    __typeof__(type) ofl_items_##name[count];                                                    \
    unsigned char ofl_original_##name[(reads) && (writes) ? sizeof ofl_items_##name : 1];        \
    const struct ofl_detail_array ofl_array_##name __attribute__((attribute)) = ofl_detail_open( \
        ofl_items_##name, ofl_original_##name, (pointer), sizeof ofl_items_##name, (reads), (writes))

#define OFL_DETAIL_ITEMS(type, name) \
    (__typeof__(type) *)ofl_detail_choose(ofl_items_##name, ofl_array_##name.outer)

#define OFL_DETAIL_WRITABLE(type, name, pointer, count, reads)                        \
    OFL_DETAIL_OPEN(type, name, pointer, count, reads, 1, cleanup(ofl_detail_close)); \
    __typeof__(type) *const name = OFL_DETAIL_ITEMS(type, name)

#ifdef __cplusplus
}
#endif
