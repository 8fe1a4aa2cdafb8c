// std::pmr::unsynchronized_pool_resource. Room in a list is made before the block that it will hold is asked
// for, so an exception from upstream leaves nothing to undo.
#include "libofl/device_library/memory_resource.h"
#include "libofl/device_library/tables.h"

enum {
    WORD_BITS = 64,
    LAST_WORD = (1 << 13) - 1,
    MOST_BLOCKS_A_CHUNK = (1 << 19) - 1,
    USUAL_BLOCKS_A_CHUNK = 1 << 14,
    USUAL_LARGEST_BLOCK = 1 << 12,
    FIRST_CHUNK_BYTES = 1024,
    LEAST_FIRST_BLOCKS = 16,
    FIRST_CAPACITY = 8,
};

// Both sides must send a size to the same pool.
static const uint32_t block_sizes[] = {
    8,    16,      24,      32,      48,      64,      80,      96,      112,     128,
    192,  256,     320,     384,     448,     512,     768,     1024,    1536,    2048,
    3072, 1 << 12, 1 << 13, 1 << 14, 1 << 15, 1 << 16, 1 << 17, 1 << 20, 1 << 21, 1 << 22,
};

static size_t least_of(size_t a, size_t b) {
    return a < b ? a : b;
}

static int pool_for(size_t bytes) {
    int number = 0;
    while (block_sizes[number] < bytes)
        number++;
    return number;
}

static size_t chunk_alignment(const struct pool *pool) {
    return (size_t)2 << (31 - __builtin_clz(pool->block_bytes - 1));
}

OUT_OF_LINE static void make_pools(struct pool_resource *resource) {
    struct pool *pools =
        allocate_from(resource->upstream, resource->pool_count * sizeof *pools, _Alignof(struct pool));
    for (int i = 0; i < resource->pool_count; i++) {
        uint32_t bytes = least_of(block_sizes[i], resource->options.largest_block);
        uint32_t blocks = FIRST_CHUNK_BYTES / least_of(bytes, FIRST_CHUNK_BYTES / LEAST_FIRST_BLOCKS);
        blocks = least_of(blocks, resource->options.most_blocks_a_chunk);
        // The bits take the room of some blocks.
        pools[i] =
            (struct pool){.block_bytes = bytes, .next_block_count = blocks - (blocks - 1) / (8 * bytes) - 1};
    }
    resource->pools = pools;
}

void pool_construct(struct pool_resource *resource, const struct pool_options *options,
                    struct memory_resource *upstream) {
    const size_t largest_size = block_sizes[sizeof block_sizes / sizeof *block_sizes - 1];
    size_t blocks = least_of(options->most_blocks_a_chunk, MOST_BLOCKS_A_CHUNK);
    size_t largest = (least_of(options->largest_block, largest_size) + 7) / 8 * 8;
    blocks = blocks ? least_of((blocks + 3) / 4 * 4, MOST_BLOCKS_A_CHUNK) : USUAL_BLOCKS_A_CHUNK;
    largest = largest == 0 ? USUAL_LARGEST_BLOCK : largest < BLOCK_UNIT ? BLOCK_UNIT : largest;
    *resource = (struct pool_resource){
        .base = {library_resources.pool_methods},
        .options = {blocks, largest},
        .upstream = upstream,
        .pool_count = pool_for(largest) + 1,
    };
    make_pools(resource);
}

static uint32_t word_count(uint32_t blocks) {
    return (blocks + WORD_BITS - 1) / WORD_BITS;
}

// Null if the chunk is full.
static void *take_block(struct pool_chunk *chunk, size_t block_bytes) {
    uint32_t words = word_count(chunk->block_count);
    uint32_t word = chunk->first_open_word;
    if (word >= words || chunk->used[word] == UINT64_MAX)
        return NULL;
    size_t number = word * WORD_BITS + __builtin_ctzll(~chunk->used[word]);
    chunk->used[word] |= chunk->used[word] + 1;
    while (word < words && word < LAST_WORD && chunk->used[word] == UINT64_MAX)
        word++;
    chunk->first_open_word = word;
    return chunk->blocks + number * block_bytes;
}

static void make_room_for_chunk(struct pool *pool, struct memory_resource *upstream) {
    if (pool->chunk_count < pool->capacity)
        return;
    uint32_t capacity = pool->capacity ? pool->capacity + pool->capacity / 2 : FIRST_CAPACITY;
    struct pool_chunk *chunks =
        allocate_from(upstream, capacity * sizeof *chunks, _Alignof(struct pool_chunk));
    for (uint32_t i = 0; i < pool->chunk_count; i++)
        chunks[i] = pool->chunks[i];
    if (pool->chunks)
        return_to(upstream, pool->chunks, pool->capacity * sizeof *chunks, _Alignof(struct pool_chunk));
    pool->chunks = chunks;
    pool->capacity = capacity;
}

OUT_OF_LINE static struct pool_chunk *add_chunk(struct pool_resource *resource, struct pool *pool) {
    make_room_for_chunk(pool, resource->upstream);
    uint32_t count = pool->next_block_count;
    uint32_t bytes = count * pool->block_bytes + word_count(count) * sizeof(uint64_t);
    char *blocks = allocate_from(resource->upstream, bytes, chunk_alignment(pool));
    uint64_t *used = (uint64_t *)(blocks + (size_t)count * pool->block_bytes);
    for (uint32_t first = 0; first < count; first += WORD_BITS)
        used[first / WORD_BITS] = count - first < WORD_BITS ? UINT64_MAX << (count - first) : 0;

    // The one that was last sinks to its place.
    struct pool_chunk *chunks = pool->chunks;
    for (uint32_t i = pool->chunk_count; i > 1 && chunks[i - 1].blocks < chunks[i - 2].blocks; i--) {
        struct pool_chunk lower = chunks[i - 1];
        chunks[i - 1] = chunks[i - 2];
        chunks[i - 2] = lower;
    }
    chunks[pool->chunk_count] = (struct pool_chunk){used, count, 0, bytes, blocks};
    uint64_t most_that_fit = (UINT64_C(8) * (UINT32_MAX - sizeof *used)) / (8 * pool->block_bytes + 1);
    pool->next_block_count =
        least_of(least_of(2 * count, resource->options.most_blocks_a_chunk), most_that_fit);
    return &chunks[pool->chunk_count++];
}

// The first large block that starts at or after the address.
static struct large_block *find_large(const struct pool_resource *resource, const char *address) {
    struct large_block *low = resource->large_begin;
    for (struct large_block *high = resource->large_end; low != high;) {
        struct large_block *middle = low + (high - low) / 2;
        if (middle->start < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void return_large_list(struct pool_resource *resource) {
    if (resource->large_begin)
        return_to(resource->upstream, resource->large_begin,
                  (resource->large_limit - resource->large_begin) * sizeof(struct large_block),
                  _Alignof(struct large_block));
}

OUT_OF_LINE static void *allocate_large(struct pool_resource *resource, size_t bytes, size_t alignment) {
    if (resource->large_end == resource->large_limit) {
        size_t count = resource->large_end - resource->large_begin;
        size_t capacity = count ? 2 * count : 1;
        struct large_block *list =
            allocate_from(resource->upstream, capacity * sizeof *list, _Alignof(struct large_block));
        for (size_t i = 0; i < count; i++)
            list[i] = resource->large_begin[i];
        return_large_list(resource);
        resource->large_begin = list;
        resource->large_end = list + count;
        resource->large_limit = list + capacity;
    }
    size_t shape = block_shape(bytes, 0, alignment);
    char *start = allocate_from(resource->upstream, shape_bytes(shape), shape_alignment(shape));
    struct large_block *place = resource->large_end++;
    for (; place != resource->large_begin && start < place[-1].start; place--)
        *place = place[-1];
    *place = (struct large_block){start, shape};
    return start;
}

void *pool_allocate(struct pool_resource *resource, size_t bytes, size_t alignment) {
    size_t size = bytes > alignment ? bytes : alignment;
    if (size > resource->options.largest_block)
        return allocate_large(resource, bytes, alignment);
    if (!resource->pools)
        make_pools(resource);
    struct pool *pool = &resource->pools[pool_for(size)];
    void *block = NULL;
    for (uint32_t i = pool->chunk_count; !block;)
        block = take_block(i ? &pool->chunks[--i] : add_chunk(resource, pool), pool->block_bytes);
    return block;
}

static void deallocate_large(struct pool_resource *resource, char *start) {
    struct large_block *place = find_large(resource, start);
    if (place == resource->large_end || place->start != start)
        return;
    size_t shape = place->shape;
    for (resource->large_end--; place != resource->large_end; place++)
        *place = place[1];
    return_to(resource->upstream, start, shape_bytes(shape), shape_alignment(shape));
}

void pool_deallocate(struct pool_resource *resource, void *block, size_t bytes, size_t alignment) {
    size_t size = bytes > alignment ? bytes : alignment;
    if (size > resource->options.largest_block || !resource->pools) {
        deallocate_large(resource, block);
        return;
    }
    const struct pool *pool = &resource->pools[pool_for(size)];
    for (uint32_t i = pool->chunk_count; i-- > 0;) {
        struct pool_chunk *chunk = &pool->chunks[i];
        uintptr_t offset = (uintptr_t)block - (uintptr_t)chunk->blocks;
        if (offset >= (uintptr_t)chunk->used - (uintptr_t)chunk->blocks)
            continue;
        uint32_t number = (uint32_t)offset / pool->block_bytes;
        chunk->used[number / WORD_BITS] &= ~(UINT64_C(1) << number % WORD_BITS);
        chunk->first_open_word = least_of(chunk->first_open_word, number / WORD_BITS);
        return;
    }
}

OUT_OF_LINE void pool_release(struct pool_resource *resource) {
    struct memory_resource *upstream = resource->upstream;
    for (int i = 0; resource->pools && i < resource->pool_count; i++) {
        const struct pool *pool = &resource->pools[i];
        for (uint32_t k = 0; k < pool->chunk_count; k++)
            return_to(upstream, pool->chunks[k].blocks, pool->chunks[k].bytes, chunk_alignment(pool));
        if (pool->chunks)
            return_to(upstream, pool->chunks, pool->capacity * sizeof *pool->chunks,
                      _Alignof(struct pool_chunk));
    }
    if (resource->pools)
        return_to(upstream, resource->pools, resource->pool_count * sizeof(struct pool),
                  _Alignof(struct pool));
    for (const struct large_block *block = resource->large_begin; block != resource->large_end; block++)
        return_to(upstream, block->start, shape_bytes(block->shape), shape_alignment(block->shape));
    return_large_list(resource);
    resource->pools = NULL;
    resource->large_begin = resource->large_end = resource->large_limit = NULL;
}
