// What the scans and sorts of <ofl.h> do in a program that has no libofl.
#pragma once

#include <stdlib.h>

#define OFL_DEFINE_PLAIN_SCAN(name, type)                                                                 \
    static inline int ofl_plain_scan_##name(const void *from, void *to, size_t count, int is_exclusive) { \
        typedef type __attribute__((may_alias)) number;                                                   \
        number sum = 0;                                                                                   \
        for (size_t i = 0; i < count; i++) {                                                              \
            number before = sum;                                                                          \
            sum += ((const number *)from)[i];                                                             \
            ((number *)to)[i] = is_exclusive ? before : sum;                                              \
        }                                                                                                 \
        return OFL_OK;                                                                                    \
    }

OFL_DEFINE_PLAIN_SCAN(i32, uint32_t)
OFL_DEFINE_PLAIN_SCAN(i64, uint64_t)
OFL_DEFINE_PLAIN_SCAN(f32, float)
OFL_DEFINE_PLAIN_SCAN(f64, double)
#undef OFL_DEFINE_PLAIN_SCAN

struct ofl_plain_item {
    uint64_t rank;
    uint64_t key;
    uint64_t value;
    size_t index;
};

static inline int ofl_plain_compare(const void *left, const void *right) {
    const struct ofl_plain_item *a = (const struct ofl_plain_item *)left;
    const struct ofl_plain_item *b = (const struct ofl_plain_item *)right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static inline int ofl_plain_sort(void *keys, void *values, size_t count, uint32_t format) {
    size_t key_bytes = format & 15;
    size_t value_bytes = format >> 4 & 15;
    struct ofl_plain_item *items = (struct ofl_plain_item *)calloc(count ? count : 1, sizeof *items);
    if (!items)
        return OFL_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        __builtin_memcpy(&items[i].key, (char *)keys + i * key_bytes, key_bytes);
        if (value_bytes)
            __builtin_memcpy(&items[i].value, (char *)values + i * value_bytes, value_bytes);
        items[i].rank = ofl_key_rank(items[i].key, format, 0);
        items[i].index = i;
    }
    qsort(items, count, sizeof *items, ofl_plain_compare);
    for (size_t i = 0; i < count; i++) {
        __builtin_memcpy((char *)keys + i * key_bytes, &items[i].key, key_bytes);
        if (value_bytes)
            __builtin_memcpy((char *)values + i * value_bytes, &items[i].value, value_bytes);
    }
    free(items);
    return OFL_OK;
}
