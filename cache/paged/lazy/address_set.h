// A set of addresses, as intervals in order. It has a fixed size, so that changing it never calls malloc.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_INTERVALS = 4096 };

struct address_interval {
    uint64_t begin;
    uint64_t end;
};

// Empty when zeroed.
struct address_set {
    uint32_t count;
    struct address_interval items[MOST_INTERVALS];
};

// The place of the first interval that ends after the address, or the count.
uint32_t set_place_after(const struct address_set *set, uint64_t address);
// There must be room for another interval.
void set_add(struct address_set *set, uint64_t begin, uint64_t end);
// If that needs another interval and there is no room, the addresses stay.
void set_remove(struct address_set *set, uint64_t begin, uint64_t end);
