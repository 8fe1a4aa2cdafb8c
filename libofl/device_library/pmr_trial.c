// The insides of std::pmr's resources are private to libstdc++, so a later one may change them. This has
// libstdc++ fill an arena and a pool, and looks whether they are as memory_resource.h says. If not, both stay
// host calls. It is host code.
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/memory_resource.h"

#include <pthread.h>
#include <stdlib.h>

enum { TRIAL_BYTES = 64 * 1024, LARGE_BYTES = 5000, ODD_BYTES = 24, ODD_POOL = 2, USUAL_POOLS = 22 };

struct library_resources library_resources;

static bool is_known;

static bool arena_is_known(struct arena_resource *upstream) {
    struct arena_resource arena = {
        {&arena_vtable.methods}, .next_buffer_bytes = 100, .upstream = &upstream->base};
    char *block = allocate_from(&arena.base, 8, 32);
    struct buffer_footer *footer = (struct buffer_footer *)(block + 128) - 1;
    return arena.newest == footer && footer->shape == block_shape(128, 0, 32) && !footer->older;
}

// The odd block is aligned to more than its size is a multiple of, which libstdc++ 12 ignores.
static bool pool_is_known(struct arena_resource *upstream) {
    struct pool_resource resource;
    host_pool_construct(&resource, &(struct pool_options){0}, &upstream->base);
    library_resources.pool_methods = resource.base.methods;
    char *odd = allocate_from(&resource.base, ODD_BYTES, 16);
    char *large = allocate_from(&resource.base, LARGE_BYTES, 8);
    if (resource.pool_count != USUAL_POOLS || resource.large_end != resource.large_begin + 1 ||
        resource.large_begin->start != large || resource.large_begin->shape != block_shape(LARGE_BYTES, 0, 8))
        return false;
    const struct pool *pool = &resource.pools[ODD_POOL];
    if (pool->block_bytes != ODD_BYTES || pool->chunk_count != 1 || pool->chunks->blocks != odd)
        return false;
    const struct pool_chunk *chunk = pool->chunks;
    return (char *)chunk->used == odd + chunk->block_count * ODD_BYTES && chunk->first_open_word == 0 &&
           *chunk->used == (UINT64_MAX << chunk->block_count | 1);
}

// The memory is not from operator new, which the program may have replaced.
static void try_resources(void) {
    if (!&arena_vtable || !host_pool_construct || !host_heap_resource || !host_empty_resource ||
        !host_default_resource || !host_set_default_resource || !aligned_operator_new ||
        !aligned_operator_delete)
        return;
    library_resources.heap = host_heap_resource();
    library_resources.empty = host_empty_resource();
    char *memory = malloc(TRIAL_BYTES);
    struct arena_resource upstream = {
        {&arena_vtable.methods}, memory, TRIAL_BYTES, .upstream = library_resources.heap};
    is_known = memory && arena_is_known(&upstream) && pool_is_known(&upstream);
    free(memory);
}

bool resources_are_as_known(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, try_resources);
    return is_known;
}
