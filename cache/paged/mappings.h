// The process's mappings, as Linux lists them: what may be read and written, and what is not plain memory.
//
// Asking changes nothing. A trial store would give a mapped file blocks and a new time.
#pragma once

#include "libofl/base/errors.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapping {
    uint64_t begin;
    uint64_t end;
    bool can_read;
    bool can_write;
    bool is_shared;
    bool is_io_ring;
    // Of the file, or of the shared memory; all 0 for plain memory.
    uint64_t device;
    uint64_t inode;
    uint64_t offset;
};

// One thread uses it at a time.
struct mappings {
    int query_file; // negative before Linux 6.11, which can only list them all
    struct mapping *listed;
    size_t count;
    size_t capacity;
    enum { LIST_IS_CURRENT, LIST_MAY_BE_OLD, LIST_IS_OLD } state;
    char totals[48]; // the process's sizes when the list was read
    int64_t trusted_until;
    bool is_presumed; // the list counts as current though it was not read again
};

bool mappings_open(struct mappings *mappings, struct failure *failure);
// For when the program may have changed its mappings, and when it evidently has.
void mappings_may_have_changed(struct mappings *mappings);
void mappings_have_changed(struct mappings *mappings);

// The first that ends after the address. If there is none, it begins and ends at UINT64_MAX.
struct mapping mapping_from(struct mappings *mappings, uint64_t address);
// Whether another mapping shows some of the same memory, and either can write it.
bool has_alias(struct mappings *mappings, const struct mapping *mapping);
// Among the addresses of this byte of a shared mapping, the one that stands for all.
uint64_t canonical_address(struct mappings *mappings, const struct mapping *mapping, uint64_t address);

// Whether the process uses io_uring or Linux's AIO, which may write its pages long after they were handed
// over.
bool has_io_rings(struct mappings *mappings);

// Only this process can change such memory, and only through these addresses.
static inline bool is_plain(const struct mapping *mapping) {
    return !mapping->is_shared && !mapping->inode;
}
