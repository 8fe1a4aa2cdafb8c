// Sends small changes that lie far apart, as when the host has moved a few objects of a scene.
//
// Each would be a transfer of its own, which costs the driver more than a page does. So while pages are
// compared their changed blocks are only listed. They then cross together, and a kernel puts them in their
// places.

#include "cache/paged/state.h"

#include <string.h>

enum {
    // A page with more goes whole.
    MOST_BLOCKS_A_PATCH = 8,
    MOST_BLOCKS_A_SPLITTING_PATCH = 2,
    // Fewer cross one by one in less time than the kernel takes.
    LEAST_UNPACKED_PATCHES = 24,
};

bool list_patch(struct pager *pager, uint32_t frame, uint64_t address, const char *host, bool would_split) {
    char *twin = twin_of(pager, frame, address);
    uint32_t blocks = 0;
    for (size_t k = 0, count = 0; k < BLOCKS_A_PAGE; k++) {
        if (memcmp(host + k * BLOCK_BYTES, twin + k * BLOCK_BYTES, BLOCK_BYTES) == 0)
            continue;
        if (++count > (would_split ? MOST_BLOCKS_A_SPLITTING_PATCH : MOST_BLOCKS_A_PATCH))
            return false;
        blocks |= 1U << k;
    }
    uint32_t place = frame < pager->device_frames ? pager->patch_count++ : UINT32_MAX;
    if (place >= MOST_COMPARED_PAGES)
        return false;
    pager->changes.pages[place] =
        (struct page_changes){(twin - pager->twins) / OFL_PAGE_BYTES, .blocks = blocks};
    for (; blocks; blocks &= blocks - 1) {
        size_t at = (size_t)__builtin_ctz(blocks) * BLOCK_BYTES;
        memcpy(twin + at, host + at, BLOCK_BYTES);
    }
    return true;
}

static uint64_t send_one_by_one(struct pager *pager, uint32_t count) {
    uint64_t sent = 0;
    for (const struct page_changes *patch = pager->changes.pages; patch < pager->changes.pages + count;
         patch++) {
        size_t first = __builtin_ctz(patch->blocks);
        size_t bytes = (BLOCKS_A_PAGE - __builtin_clz(patch->blocks) - first) * BLOCK_BYTES;
        size_t offset = (size_t)patch->page * OFL_PAGE_BYTES + first * BLOCK_BYTES;
        channel_send(&pager->threads.channels[0], &pager->memory, offset, pager->twins + offset, bytes);
        sent += bytes;
    }
    return sent;
}

uint64_t send_listed_patches(struct pager *pager) {
    struct changes *changes = &pager->changes;
    struct channel *channel = &pager->threads.channels[0];
    uint32_t count = smaller(atomic_exchange(&pager->patch_count, 0), MOST_COMPARED_PAGES);
    uint32_t blocks = 0;
    for (struct page_changes *patch = changes->pages; patch < changes->pages + count; patch++) {
        patch->first_block = blocks;
        blocks += __builtin_popcount(patch->blocks);
    }
    if (count < LEAST_UNPACKED_PATCHES || !can_run_own_kernels(pager) ||
        !changes_make_room(changes, pager->device, blocks))
        return send_one_by_one(pager, count);
    size_t sent = 0;
    for (const struct page_changes *patch = changes->pages; patch < changes->pages + count; patch++) {
        const char *twin = pager->twins + (size_t)patch->page * OFL_PAGE_BYTES;
        for (uint32_t left = patch->blocks; left; left &= left - 1, sent += BLOCK_BYTES)
            channel_send(channel, &changes->packed, sent, twin + (size_t)__builtin_ctz(left) * BLOCK_BYTES,
                         BLOCK_BYTES);
    }
    changes_unpack(changes, channel, &pager->memory, count);
    return sent;
}
