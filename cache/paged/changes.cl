// The kernels of changes.c. Each work-group has a page, and as many lanes as that has blocks of 128 bytes.

#define WORDS_A_BLOCK 8
#define BLOCKS_A_PAGE 32

struct page_changes {
    uint page;
    uint blocks;
    uint first_block;
};

__kernel void compare(__global struct page_changes *list, __global const uint4 *frames,
                      __global uint4 *shadows) {
    __global struct page_changes *own = list + get_global_id(0) / BLOCKS_A_PAGE;
    uint block = get_global_id(0) % BLOCKS_A_PAGE;
    size_t first = ((size_t)own->page * BLOCKS_A_PAGE + block) * WORDS_A_BLOCK;
    uint4 differences = 0;
    for (uint k = 0; k < WORDS_A_BLOCK; k++)
        differences |= frames[first + k] ^ shadows[first + k];
    if (!(differences.x | differences.y | differences.z | differences.w))
        return;
    for (uint k = 0; k < WORDS_A_BLOCK; k++)
        shadows[first + k] = frames[first + k];
    atomic_or(&own->blocks, 1u << block);
}

// Neighbouring lanes take neighbouring words, which matters most across the bus. All loads come first, so
// that they overlap.
void move_blocks(__global const struct page_changes *list, size_t lane, __global uint4 *frames,
                 __global uint4 *packed, bool packs) {
    struct page_changes own = list[lane / BLOCKS_A_PAGE];
    uint4 words[WORDS_A_BLOCK];
#pragma unroll
    for (uint k = 0; k < 2 * WORDS_A_BLOCK; k++) {
        uint word = k % WORDS_A_BLOCK * BLOCKS_A_PAGE + lane % BLOCKS_A_PAGE;
        uint block = word / WORDS_A_BLOCK;
        size_t packed_block = (size_t)own.first_block + popcount(own.blocks & ((1u << block) - 1));
        __global uint4 *in_frame = frames + (size_t)own.page * BLOCKS_A_PAGE * WORDS_A_BLOCK + word;
        __global uint4 *in_packed = packed + packed_block * WORDS_A_BLOCK + word % WORDS_A_BLOCK;
        if (own.blocks >> block & 1 && k < WORDS_A_BLOCK)
            words[k % WORDS_A_BLOCK] = *(packs ? in_frame : in_packed);
        else if (own.blocks >> block & 1)
            *(packs ? in_packed : in_frame) = words[k % WORDS_A_BLOCK];
    }
}

__kernel void pack(__global const struct page_changes *list, __global uint4 *frames, __global uint4 *packed) {
    move_blocks(list, get_global_id(0), frames, packed, true);
}

__kernel void unpack(__global const struct page_changes *list, __global uint4 *frames,
                     __global uint4 *packed) {
    move_blocks(list, get_global_id(0), frames, packed, false);
}
