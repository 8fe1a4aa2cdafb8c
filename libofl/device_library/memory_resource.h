// The objects of std::pmr, as libstdc++ lays them out. Either side may use and release what the other has
// made.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The keys of the virtual calls through a std::pmr::memory_resource.
#define ALLOCATE_KEY "NSt3pmr15memory_resourceE#2"
#define DEALLOCATE_KEY "NSt3pmr15memory_resourceE#3"
#define IS_EQUAL_KEY "NSt3pmr15memory_resourceE#4"

#ifdef __OFFLOAD__
#define VIRTUAL(key) __attribute__((offload_virtual(key)))
#else
#define VIRTUAL(key)
#endif

struct memory_resource;

typedef void *allocate_method(struct memory_resource *self, size_t bytes, size_t alignment)
    VIRTUAL(ALLOCATE_KEY);
typedef void deallocate_method(struct memory_resource *self, void *block, size_t bytes, size_t alignment)
    VIRTUAL(DEALLOCATE_KEY);

struct resource_methods {
    const void *destructors[2];
    allocate_method *allocate;
    deallocate_method *deallocate;
    const void *is_equal;
};

struct memory_resource {
    const struct resource_methods *methods;
};

static inline void *allocate_from(struct memory_resource *resource, size_t bytes, size_t alignment) {
    return resource->methods->allocate(resource, bytes, alignment);
}

static inline void return_to(struct memory_resource *resource, void *block, size_t bytes, size_t alignment) {
    resource->methods->deallocate(resource, block, bytes, alignment);
}

// A block from upstream is a whole number of units, and the logarithm of its alignment is kept in its size's
// low bits.
enum { BLOCK_UNIT = 64 };

// One that is too large to round gets a shape that no resource can give.
static inline size_t block_shape(size_t bytes, size_t extra, size_t alignment) {
    size_t rounded = (bytes + extra + BLOCK_UNIT - 1) & -(size_t)BLOCK_UNIT;
    return rounded < bytes ? SIZE_MAX : rounded | (size_t)__builtin_ctzll(alignment);
}

static inline size_t shape_bytes(size_t shape) {
    return shape == SIZE_MAX ? shape : shape & -(size_t)BLOCK_UNIT;
}

static inline size_t shape_alignment(size_t shape) {
    return (size_t)1 << shape % BLOCK_UNIT;
}

// At the end of each buffer that an arena has from upstream.
struct buffer_footer {
    size_t shape;
    struct buffer_footer *older;
};

struct arena_resource {
    struct memory_resource base;
    char *next;
    size_t room;
    size_t next_buffer_bytes;
    struct memory_resource *upstream;
    void *first_buffer;
    size_t first_bytes;
    struct buffer_footer *newest;
};

struct pool_options {
    size_t most_blocks_a_chunk;
    size_t largest_block;
};

// Its blocks are followed by a bit for each, which is set if the block is in use or does not exist.
struct pool_chunk {
    uint64_t *used;
    uint32_t block_count : 19;
    uint32_t first_open_word : 13; // all words before it are full
    uint32_t bytes;
    char *blocks;
};

struct pool {
    struct pool_chunk *chunks; // all but the last are in the order of their addresses
    uint32_t chunk_count;
    uint32_t capacity;
    uint32_t block_bytes;
    uint32_t next_block_count;
};

struct large_block {
    char *start;
    size_t shape;
};

struct pool_resource {
    struct memory_resource base;
    struct pool_options options;
    // A std::pmr::vector, in the order of the blocks' addresses.
    struct memory_resource *upstream;
    struct large_block *large_begin;
    struct large_block *large_end;
    struct large_block *large_limit;
    int pool_count;
    struct pool *pools; // null once released
};

// Set by pmr_trial.c before any device code names them.
struct library_resources {
    struct memory_resource *heap;
    struct memory_resource *empty;
    const struct resource_methods *pool_methods;
};

extern struct library_resources library_resources;

// Whether this process's libstdc++ has the layouts above. The first call looks.
bool resources_are_as_known(void);

void pool_construct(struct pool_resource *resource, const struct pool_options *options,
                    struct memory_resource *upstream);
void *pool_allocate(struct pool_resource *resource, size_t bytes, size_t alignment);
void pool_deallocate(struct pool_resource *resource, void *block, size_t bytes, size_t alignment);
void pool_release(struct pool_resource *resource);
