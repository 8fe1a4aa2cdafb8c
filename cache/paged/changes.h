// Finds on the device what its lanes have changed, so that only that comes back.
//
// The device keeps a *shadow* of each frame, which is its own copy of the twin. All of this needs the device
// to itself: a kernel that waits for the host may be holding every core.
#pragma once

#include "libofl/device/staged_transfers.h"

enum { BLOCK_BYTES = 128, BLOCKS_A_PAGE = 32, MOST_COMPARED_PAGES = 1 << 16, MOST_GATHERED_PAGES = 128 };

// As in changes.cl.
struct page_changes {
    uint32_t page;        // its offset in the frames, in pages
    uint32_t blocks;      // a bit for each that has changed
    uint32_t first_block; // where they go among the packed ones
};

// Zero at first, but for `pages`.
struct changes {
    bool is_unavailable;
    bool is_ready;
    cl_kernel compare;
    cl_kernel pack;
    cl_kernel unpack;
    struct buffer shadows;
    struct buffer list; // of page_changes
    struct buffer packed;
    struct buffer short_list; // these two are the same in host memory, if the device can reach that
    struct buffer gathered;
    struct page_changes *pages; // room for MOST_COMPARED_PAGES
};

// Makes the shadows, the first time. Returns false if the device cannot.
bool changes_reserve(struct changes *changes, const struct device *device, const struct buffer *frames);
// The same, and builds the kernels.
bool changes_prepare(struct changes *changes, const struct device *device, const struct buffer *frames);
// For the first `count` of `pages`: makes each shadow equal its frame, and, if `are_wanted`, adds the blocks
// that differed to `blocks`. Errors are the channel's.
void changes_compare(struct changes *changes, struct channel *channel, const struct buffer *frames,
                     uint32_t count, bool are_wanted);
// Whether `packed` has, or can be given, room for so many.
bool changes_make_room(struct changes *changes, const struct device *device, uint32_t blocks);
// The reverse of changes_pack, after the transfers so far.
void changes_unpack(struct changes *changes, struct channel *channel, const struct buffer *frames,
                    uint32_t count);
// Copies the blocks of the first `count` of `pages` to `packed`, which has room for `blocks` afterwards.
// Returns false if the device lacks that.
bool changes_pack(struct changes *changes, const struct device *device, struct channel *channel,
                  const struct buffer *frames, uint32_t count, uint32_t blocks);
// The same into `gathered`, for at most MOST_GATHERED_PAGES.
void changes_gather(struct changes *changes, struct channel *channel, const struct buffer *frames,
                    uint32_t count);
