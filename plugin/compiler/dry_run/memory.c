#include "plugin/compiler/dry_run/memory.h"

#include <string.h>

enum { PAGE_BYTES = 4096, MOST_PAGES = 8192, TABLE_SIZE = 2 * MOST_PAGES };

struct dry_page {
    uint64_t number;
    char *bytes; // null in an empty entry
};

// Null if the access fails.
static char *byte_at(struct dry_memory *memory, uint64_t address) {
    if (!memory->pages)
        memory->pages = ARENA_NEW(memory->arena, struct dry_page, TABLE_SIZE);
    uint64_t number = address / PAGE_BYTES;
    uint64_t position = number * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    struct dry_page *page = &memory->pages[position % TABLE_SIZE];
    while (page->bytes && page->number != number)
        page = &memory->pages[++position % TABLE_SIZE];
    if (!page->bytes) {
        char bytes[PAGE_BYTES] = {0};
        memory->has_failed |=
            memory->page_count == MOST_PAGES ||
            (address < DRY_STACK && memory->work->read(bytes, number * PAGE_BYTES, PAGE_BYTES) < PAGE_BYTES);
        if (memory->has_failed)
            return NULL;
        *page = (struct dry_page){number, arena_copy(memory->arena, bytes, PAGE_BYTES)};
        memory->page_count++;
    }
    return page->bytes + address % PAGE_BYTES;
}

static uint64_t part_in_page(uint64_t address, uint64_t bytes) {
    uint64_t left = PAGE_BYTES - address % PAGE_BYTES;
    return bytes < left ? bytes : left;
}

void dry_read(struct dry_memory *memory, void *to, uint64_t address, uint64_t bytes) {
    for (uint64_t at = 0, part = 0; at < bytes; at += part) {
        const char *from = byte_at(memory, address + at);
        if (!from)
            return;
        part = part_in_page(address + at, bytes - at);
        memcpy((char *)to + at, from, part);
    }
}

void dry_write(struct dry_memory *memory, uint64_t address, const void *from, uint64_t bytes) {
    for (uint64_t at = 0, part = 0; at < bytes; at += part) {
        char *to = byte_at(memory, address + at);
        if (!to)
            return;
        part = part_in_page(address + at, bytes - at);
        memcpy(to, (const char *)from + at, part);
    }
}

void dry_copy(struct dry_memory *memory, uint64_t to, uint64_t from, uint64_t bytes) {
    bool is_forwards = to - from >= bytes;
    for (uint64_t done = 0; done < bytes && !memory->has_failed; done += PAGE_BYTES) {
        char buffer[PAGE_BYTES];
        uint64_t part = part_in_page(0, bytes - done);
        uint64_t at = is_forwards ? done : bytes - done - part;
        dry_read(memory, buffer, from + at, part);
        if (!memory->has_failed)
            dry_write(memory, to + at, buffer, part);
    }
}

void dry_fill(struct dry_memory *memory, uint64_t to, uint8_t byte, uint64_t bytes) {
    for (uint64_t at = 0, part = 0; at < bytes; at += part) {
        char *place = byte_at(memory, to + at);
        if (!place)
            return;
        part = part_in_page(to + at, bytes - at);
        memset(place, byte, part);
    }
}
