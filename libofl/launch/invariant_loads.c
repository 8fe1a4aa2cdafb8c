// Makes the loads that a kernel leaves to the host: see struct kernel_host_load.
#include "libofl/base/host_memory.h"
#include "libofl/launch/launch.h"
#include "libofl/launch/residency.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, REMEMBERED_PAGES = 8 };

// A probe is a system call, and most of a kernel's host loads are from two or three pages.
struct readable_pages {
    uint64_t numbers[REMEMBERED_PAGES];
    uint32_t count;
};

static bool is_readable(struct readable_pages *known, uint64_t address) {
    uint64_t page = address / PAGE_BYTES;
    for (uint32_t i = 0; i < known->count && i < REMEMBERED_PAGES; i++)
        if (known->numbers[i] == page)
            return true;
    if (!can_read_host(address))
        return false;
    known->numbers[known->count++ % REMEMBERED_PAGES] = page;
    return true;
}

static uint64_t base_of(const struct launch *launch, const struct kernel_host_load *host_load,
                        const uint64_t *words) {
    switch (host_load->base) {
    case KERNEL_FROM_CHAIN:
        return (uintptr_t)launch->chain;
    case KERNEL_FROM_RELOCATION:
        return launch_relocations(launch)[host_load->index];
    default:
        return words[host_load->index];
    }
}

uint64_t *load_arguments(const struct launch *launch, const struct kernel *kernel, size_t *bytes) {
    size_t copied = (launch->shape.parameter_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    *bytes = (copied + kernel->host_loads.count) * sizeof(uint64_t);
    uint64_t *words = calloc(1, *bytes);
    if (!words)
        return NULL;
    memcpy(words, launch->parameters, launch->shape.parameter_bytes);
    // The frame of a function that waits for its launch is sure to be there.
    bool has_frame = launch->chain && launch->shape.flags & OFFLOAD_BLOCKING;
    struct readable_pages known = {{(uintptr_t)launch->chain / PAGE_BYTES}, has_frame};
    for (uint32_t k = 0; k < kernel->host_loads.count; k++) {
        const struct kernel_host_load *host_load = &kernel->host_loads.items[k];
        uint64_t address = base_of(launch, host_load, words) + (uint64_t)(int64_t)host_load->offset;
        if (!is_readable(&known, address) || !is_readable(&known, address + host_load->bytes - 1) ||
            residency_overlaps((const void *)address, host_load->bytes)) {
            free(words);
            return NULL;
        }
        memcpy(&words[copied + k], (const void *)address, host_load->bytes);
    }
    return words;
}
