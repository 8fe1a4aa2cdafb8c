// The cases of the C interface, which must hold with libofl and without it.
#pragma once

#include "expect.h"
#include "seeded.h"

#include <math.h>
#include <ofl.h>
#include <string.h>

enum { LONGEST = 70001 };

static const size_t counts[] = {0, 1, 2, 255, 768, 3840, 3841, 9000, LONGEST};

// The numbers are small and whole, so that every order of adding them gives the same sum.
#define CHECK_SCANS(type, count)                                  \
    do {                                                          \
        static type from[LONGEST];                                \
        static type to[LONGEST + 1];                              \
        for (size_t i = 0; i < (count); i++)                      \
            from[i] = (type)((int)random_below(&state, 90) - 40); \
        to[count] = 77;                                           \
        EXPECT(ofl_inclusive_scan(from, to, count) == OFL_OK);    \
        type sum = 0;                                             \
        for (size_t i = 0; i < (count); i++)                      \
            EXPECT(to[i] == (sum += from[i]));                    \
        EXPECT(to[count] == 77);                                  \
        EXPECT(ofl_exclusive_scan(from, from, count) == OFL_OK);  \
        for (size_t i = 0; i < (count); i++)                      \
            EXPECT(from[i] == (i ? to[i - 1] : 0));               \
    } while (0)

// A value is its key's first index, so the values show both that no key is lost and that the sort is stable.
#define CHECK_SORT(key_type, value_type, count, make_key)                                           \
    do {                                                                                            \
        static key_type original[LONGEST];                                                          \
        static key_type keys[LONGEST];                                                              \
        static key_type alone[LONGEST];                                                             \
        static value_type values[LONGEST];                                                          \
        for (size_t i = 0; i < (count); i++) {                                                      \
            original[i] = keys[i] = alone[i] = (key_type)(make_key);                                \
            values[i] = (value_type)i;                                                              \
        }                                                                                           \
        EXPECT(ofl_sort_by_key(keys, values, count) == OFL_OK && ofl_sort(alone, count) == OFL_OK); \
        for (size_t i = 0; i < (count); i++) {                                                      \
            EXPECT(keys[i] == original[values[i]] && alone[i] == keys[i]);                          \
            EXPECT(i == 0 || keys[i - 1] < keys[i] ||                                               \
                   (keys[i - 1] == keys[i] && values[i - 1] < values[i]));                          \
        }                                                                                           \
    } while (0)

static void check_special_floats(void) {
    float keys[] = {NAN, 0.0F, INFINITY, -0.0F, -INFINITY, -1e-45F, 1};
    const float sorted[] = {-INFINITY, -1e-45F, -0.0F, 0.0F, 1, INFINITY, NAN};
    EXPECT(ofl_sort(keys, 7) == OFL_OK && memcmp(keys, sorted, sizeof keys) == 0);
}

static void check_unaligned_values(void) {
    static _Alignas(4) struct {
        char first;
        struct {
            char letters[4];
        } names[3];
    } packed = {0, {{"two"}, {"six"}, {"one"}}};
    int keys[] = {2, 6, 1};
    EXPECT(ofl_sort_by_key(keys, packed.names, 3) == OFL_OK);
    EXPECT(memcmp(packed.names, "one\0two\0six", sizeof packed.names) == 0);
}

static void check_all(void) {
    uint64_t state = 1;
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        size_t count = counts[k];
        CHECK_SCANS(int, count);
        CHECK_SCANS(double, count);
        CHECK_SORT(uint32_t, uint32_t, count, random_word(&state));
        CHECK_SORT(int8_t, uint32_t, count, random_word(&state));
        CHECK_SORT(float, uint32_t, count, ((int)random_below(&state, 2000) - 1000) / 7.0);
        CHECK_SORT(int64_t, size_t, count, (int64_t)random_word(&state) >> random_below(&state, 64));
        // Only some bits differ, or none.
        CHECK_SORT(uint32_t, uint32_t, count, random_word(&state) | 0x3ff0ff0f);
        CHECK_SORT(uint32_t, uint32_t, count, UINT32_MAX);
    }
    CHECK_SCANS(uint64_t, 9000);
    CHECK_SCANS(float, 9000);
    check_special_floats();
    check_unaligned_values();
}
