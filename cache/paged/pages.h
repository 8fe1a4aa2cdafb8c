// Lines, their pages, and sets of those.
#pragma once

#include "libofl/abi/layout.h"
#include "libofl/base/sizes.h"

#include <stdbool.h>

// A bit for each page of a line.
typedef uint8_t page_set;
enum { ALL_PAGES = (1 << OFL_LINE_PAGES) - 1 };

static inline uint64_t address_of(uint32_t number) {
    return (uint64_t)number << OFL_LINE_BITS;
}

static inline uint32_t number_of(uint64_t address) {
    return address >> OFL_LINE_BITS;
}

static inline page_set page_of(uint64_t address) {
    return 1 << (address >> OFL_PAGE_BITS) % OFL_LINE_PAGES;
}

static inline uint32_t count_pages(page_set pages) {
    return pages == ALL_PAGES ? OFL_LINE_PAGES : __builtin_popcount(pages);
}

// The pages that these bytes of one line touch.
static inline page_set pages_of(uint64_t address, uint64_t bytes) {
    return bytes ? 2 * page_of(address + bytes - 1) - page_of(address) : 0;
}

// The same for those of a line's bytes that lie between two addresses.
static inline page_set pages_between(uint32_t number, uint64_t begin, uint64_t end) {
    begin = larger(address_of(number), begin);
    end = smaller(address_of(number) + OFL_LINE_BYTES, end);
    return begin < end ? pages_of(begin, end - begin) : 0;
}

// Only those that lie wholly between them.
static inline page_set pages_inside(uint32_t number, uint64_t begin, uint64_t end) {
    return pages_between(number, round_up(begin, OFL_PAGE_BYTES), round_down(end, OFL_PAGE_BYTES));
}

// Removes the lowest run of neighbouring pages from the set, and gives its offset in the line and its size.
static inline bool take_page_run(page_set *pages, uint32_t *offset, uint32_t *bytes) {
    if (!*pages)
        return false;
    uint32_t first = __builtin_ctz(*pages);
    uint32_t count = __builtin_ctz(~((uint32_t)*pages >> first));
    *pages &= ~(((1U << count) - 1) << first);
    *offset = first * OFL_PAGE_BYTES;
    *bytes = count * OFL_PAGE_BYTES;
    return true;
}
