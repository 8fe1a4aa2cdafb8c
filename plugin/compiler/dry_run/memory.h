// The memory of a dry run: copies of the host's pages, and a stack and a heap that the host does not have.
#pragma once

#include "plugin/compiler/dry_run/dry_run.h"

// No host address is this high.
#define DRY_STACK (UINT64_C(1) << 60)
#define DRY_HEAP (UINT64_C(1) << 61)

struct dry_memory {
    struct arena *arena;
    const struct dry_run *work;
    struct dry_page *pages; // an open-addressed table
    uint32_t page_count;
    bool has_failed; // an access was to a page that the host lacks, or to one too many
};

void dry_read(struct dry_memory *memory, void *to, uint64_t address, uint64_t bytes);
void dry_write(struct dry_memory *memory, uint64_t address, const void *from, uint64_t bytes);
// As memmove and memset.
void dry_copy(struct dry_memory *memory, uint64_t to, uint64_t from, uint64_t bytes);
void dry_fill(struct dry_memory *memory, uint64_t to, uint8_t byte, uint64_t bytes);
