// The memory of ofl::buffer. A block becomes resident when the device first asks for it, and stays so in a
// pool once it is free. It knows which side has its newest bytes, and moves them only when the other side
// asks.
#include "dataflow/base/failure.h"
#include "dataflow/scheduler/kernel.h"
#include "libofl/abi/public.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

// Beyond these, the block that has been free the longest is given up.
enum { MOST_FREE_BYTES = 512 << 20, MOST_FREE_BLOCKS = 256, PAGE_BYTES = 4096 };

struct ofl_sc_block {
    char *data;
    size_t bytes;
    atomic_uint references;
    bool is_resident;
    // Indexed by whether the side is the device. Neither is set while the block has no value.
    bool is_current[2];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct ofl_sc_block *) pool;
static size_t free_bytes;

static struct ofl_sc_block *take_from_pool(uint32_t index) {
    struct ofl_sc_block *block = pool.items[index];
    memmove(&pool.items[index], &pool.items[index + 1], (--pool.count - index) * sizeof *pool.items);
    free_bytes -= block->bytes;
    return block;
}

struct ofl_sc_block *ofl_sc_block_take(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        fatal("an ofl::buffer cannot have %zu elements", count);
    if (bytes == 0)
        return NULL;
    struct ofl_sc_block *block = NULL;
    pthread_mutex_lock(&lock);
    for (uint32_t i = pool.count; !block && i-- > 0;)
        if (pool.items[i]->bytes == bytes)
            block = take_from_pool(i);
    pthread_mutex_unlock(&lock);
    if (!block) {
        block = allocate(1, sizeof *block);
        block->bytes = bytes;
        block->data = aligned_alloc(PAGE_BYTES, (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
        if (!block->data)
            fatal("the host has no memory for an ofl::buffer of %zu bytes", bytes);
    }
    block->references = 1;
    block->is_current[false] = block->is_current[true] = false;
    return block;
}

struct ofl_sc_block *ofl_sc_block_share(struct ofl_sc_block *block) {
    if (block)
        block->references++;
    return block;
}

void ofl_sc_block_release(struct ofl_sc_block *block) {
    if (!block || --block->references > 0)
        return;
    pthread_mutex_lock(&lock);
    APPEND(pool) = block;
    free_bytes += block->bytes;
    while (free_bytes > MOST_FREE_BYTES || pool.count > MOST_FREE_BLOCKS) {
        struct ofl_sc_block *oldest = take_from_pool(0);
        if (oldest->is_resident)
            ofl_resident_end(oldest->data);
        free(oldest->data);
        free(oldest);
    }
    pthread_mutex_unlock(&lock);
}

// A block that finds no room on the device is reached through the cache, as any other memory is.
const void *ofl_sc_block_read(struct ofl_sc_block *block, bool is_on_device) {
    refuse_if_offloaded("asks an ofl::buffer for its data", NULL);
    if (!block)
        return NULL;
    bool is_behind = block->is_current[!is_on_device] && !block->is_current[is_on_device];
    if (is_on_device && !block->is_resident)
        block->is_resident = ofl_resident_begin(block->data, block->bytes) == OFL_OK;
    else if (is_behind && block->is_resident)
        (is_on_device ? ofl_update_device : ofl_update_host)(block->data, block->bytes);
    block->is_current[is_on_device] = true;
    return block->data;
}

void *ofl_sc_block_write(struct ofl_sc_block **held, bool is_on_device) {
    struct ofl_sc_block *block = *held;
    if (!block)
        return NULL;
    if (block->references > 1) {
        *held = ofl_sc_block_take(block->bytes, 1);
        memcpy(ofl_sc_block_write(held, false), ofl_sc_block_read(block, false), block->bytes);
        ofl_sc_block_release(block);
        block = *held;
    }
    ofl_sc_block_read(block, is_on_device);
    block->is_current[!is_on_device] = false;
    return block->data;
}
