// Scans and sorts of arrays of numbers, for C and C++. <ofl.h> includes this, and docs/algorithms.md
// describes it. Each macro evaluates its arguments once, and gives OFL_OK or OFL_ERROR_MEMORY.
#pragma once
#pragma GCC system_header

// Running sums of integers of 4 or 8 bytes, of float or of double. `to` may be `from`.
#define ofl_inclusive_scan(from, to, count) OFL_SCAN_FOR(*(from), *(to))(from, to, count, 0)
#define ofl_exclusive_scan(from, to, count) OFL_SCAN_FOR(*(from), *(to))(from, to, count, 1)

// Stable sorts into rising order. A key is a number, and a value anything, of 1, 2, 4 or 8 bytes.
#define ofl_sort(keys, count) OFL_SORT_FOR(*(keys), 0)(keys, NULL, count, OFL_SORT_FORMAT(*(keys), 0))
#define ofl_sort_by_key(keys, values, count) \
    OFL_SORT_FOR(*(keys), sizeof *(values))(keys, values, count, OFL_SORT_FORMAT(*(keys), sizeof *(values)))

// The rest is what those expand to. Compiled programs depend on it, so it only grows.
#ifdef __cplusplus
extern "C" {
#endif

// A sort's format has the bytes of a key in its low four bits, those of a value in the next four, and these.
enum { OFL_KEY_SIGNED = 1 << 8, OFL_KEY_REAL = 1 << 9, OFL_KEY_FALLING = 1 << 10 };

typedef int ofl_scan_function(const void *from, void *to, size_t count, int is_exclusive);
typedef int ofl_sort_function(void *keys, void *values, size_t count, uint32_t format);

OFL_API ofl_scan_function __offload_scan_i32, __offload_scan_i64, __offload_scan_f32, __offload_scan_f64;
// Each takes a key and a value of up to so many bytes together.
OFL_API ofl_sort_function __offload_sort_4, __offload_sort_8, __offload_sort_16;

ofl_scan_function ofl_refused_scan __attribute__((
    error("a scan takes two arrays of one type: an integer of 4 or 8 bytes, float or double")));
ofl_sort_function ofl_refused_sort
    __attribute__((error("a sort takes keys that are numbers, and keys and values of 1, 2, 4 or 8 bytes")));

// Turns a key's bits into an unsigned number that sorts as the key does, or back.
static inline uint64_t ofl_key_rank(uint64_t bits, uint32_t format, int is_inverse) {
    uint64_t sign = UINT64_C(1) << (8 * (format & 15) - 1);
    uint64_t always = (format & OFL_KEY_SIGNED ? sign : 0) ^ (format & OFL_KEY_FALLING ? 2 * sign - 1 : 0);
    uint64_t if_negative = format & OFL_KEY_REAL ? sign - 1 : 0;
    return bits ^ always ^ ((is_inverse ? bits ^ always : bits) & sign ? if_negative : 0);
}

#define OFL_IS_REAL(item) (__builtin_classify_type(item) == __builtin_classify_type(0.0))
#define OFL_IS_NUMBER(item) (OFL_IS_REAL(item) || __builtin_classify_type(item) < __builtin_classify_type(""))
#define OFL_IS_WORD(bytes) ((bytes) <= 8 && ((bytes) & ((bytes)-1)) == 0)

// clang-format off
#define OFL_SCAN_FOR(from, to)                                                                   \
    (!OFL_IS_NUMBER(from) || !OFL_IS_NUMBER(to) || OFL_IS_REAL(from) != OFL_IS_REAL(to) ||       \
     sizeof(from) != sizeof(to) || (sizeof(to) != 4 && sizeof(to) != 8) ? ofl_refused_scan       \
     : OFL_IS_REAL(to) ? (sizeof(to) == 4 ? OFL_SCAN_NAMED(f32) : OFL_SCAN_NAMED(f64))           \
     : sizeof(to) == 4 ? OFL_SCAN_NAMED(i32) : OFL_SCAN_NAMED(i64))

#define OFL_SORT_FOR(key, value_bytes)                                                                   \
    (!OFL_IS_NUMBER(key) || !OFL_IS_WORD(sizeof(key)) || !OFL_IS_WORD(value_bytes) ? ofl_refused_sort    \
     : sizeof(key) + (value_bytes) <= 4 ? OFL_SORT_NAMED(4)                                              \
     : sizeof(key) + (value_bytes) <= 8 ? OFL_SORT_NAMED(8) : OFL_SORT_NAMED(16))

#define OFL_SORT_FORMAT(key, value_bytes)                                                  \
    (uint32_t)(sizeof(key) | (value_bytes) << 4 | (OFL_IS_REAL(key) ? OFL_KEY_REAL : 0) |  \
               ((__typeof__(key))-1 < (__typeof__(key))1 ? OFL_KEY_SIGNED : 0))
// clang-format on

#ifdef __cplusplus
}
#endif

#if defined __OFFLOAD__ || defined OFL_BUILDING_LIBRARY
#define OFL_SCAN_NAMED(type) __offload_scan_##type
#define OFL_SORT_NAMED(bytes) __offload_sort_##bytes
#else
#include <ofl/algorithms/without_library.h>
#define OFL_SCAN_NAMED(type) (__offload_scan_##type ? __offload_scan_##type : ofl_plain_scan_##type)
#define OFL_SORT_NAMED(bytes) (__offload_sort_##bytes ? __offload_sort_##bytes : ofl_plain_sort)
#endif
