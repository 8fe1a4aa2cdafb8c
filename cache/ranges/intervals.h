// Arithmetic on sets of integers. A result holds every value that the device could compute from the operands.
#pragma once

#include "plugin/compiler/compile.h"

__extension__ typedef __int128 wide;

// low, low + stride, ..., high, as signed numbers of some width. So a condition that holds is -1.
struct interval {
    wide low;
    wide high;
    uint64_t stride; // 0 for one value
};

// The interval that these numbers wrap around to. If that has two pieces, it is all values.
struct interval interval_of(uint32_t bits, wide low, wide high, uint64_t stride);
uint64_t interval_steps(struct interval interval);

// The value of a term that is not a leaf, from those of the earlier terms.
struct interval interval_of_term(const struct kernel_term *term, const struct kernel_term *terms,
                                 const struct interval *values);
// What is left of `a`, as operand number `side` of a comparison, where that holds or does not.
struct interval interval_where(struct interval a, const struct kernel_term *comparison, bool holds,
                               uint32_t side, const struct interval *values);
// Whether the term takes every value of its interval, if its operands take every pair of theirs.
bool fills_interval(const struct kernel_term *term, const struct interval *values, struct interval result);
// A *gap* of a term is a length such that it takes a value in each closed part of its interval that is so
// long. This gives one from those of the operands, however they depend on each other.
uint64_t gap_of_term(const struct kernel_term *term, const struct interval *values, const uint64_t *gaps,
                     struct interval result);
