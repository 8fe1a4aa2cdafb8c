// The kernels of changes.c. Each work-group has a page, and each of its 32 lanes a block of 128 bytes.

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

void move_block(__global const struct page_changes *list, size_t lane, __global uint4 *frames,
                __global uint4 *packed, bool packs) {
    struct page_changes own = list[lane / BLOCKS_A_PAGE];
    uint block = lane % BLOCKS_A_PAGE;
    if (!(own.blocks >> block & 1))
        return;
    frames += ((size_t)own.page * BLOCKS_A_PAGE + block) * WORDS_A_BLOCK;
    packed += ((size_t)own.first_block + popcount(own.blocks & ((1u << block) - 1))) * WORDS_A_BLOCK;
    for (uint k = 0; k < WORDS_A_BLOCK; k++)
        (packs ? packed : frames)[k] = (packs ? frames : packed)[k];
}

__kernel void pack(__global const struct page_changes *list, __global uint4 *frames, __global uint4 *packed) {
    move_block(list, get_global_id(0), frames, packed, true);
}

__kernel void unpack(__global const struct page_changes *list, __global uint4 *frames,
                     __global uint4 *packed) {
    move_block(list, get_global_id(0), frames, packed, false);
}
