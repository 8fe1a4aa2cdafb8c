// Tagged transfers. The plugin compiles this file, so the same functions serve host and device code.
//
// On the device a get whose source is not yet in the cache asks for it and returns, and the wait makes the
// copy. So the iteration works, or starts more transfers, while the host sends the data. A put only has to
// reach the cache, which writes back in its own time. plugin/compiler/passes/lower/transfers.c checks the
// tags there, and provides the queue.
#include "accessors/misuse.h"
#include "libofl/abi/public.h"
#include "plugin/compiler/passes/lower/transfers.h"

#include <stdbool.h>

_Static_assert((int)TRANSFER_TAGS == (int)OFL_DMA_TAGS, "the pass checks the documented range");

// The pass knows by name which functions may touch pending memory, so this must be part of its callers.
static inline __attribute__((always_inline)) void start(struct transfer transfer, bool may_defer) {
    struct transfer_queue *queue = __offload_transfer_queue();
    bool has_room = transfer.bytes != 0 && queue->count < queue->capacity;
    transfer.is_copied = !may_defer || !has_room || __offload_prefetch(transfer.from, transfer.bytes);
    if (transfer.is_copied)
        __builtin_memmove(transfer.to, transfer.from, transfer.bytes);
    if (has_room && (!transfer.is_copied || queue->keeps_copied))
        queue->pending[queue->count++] = transfer;
}

static void copy_on_host(void *to, const void *from, size_t bytes, int tag) {
    if (check_tag(tag))
        __builtin_memmove(to, from, bytes);
}

EXPORT void ofl_dma_get(void *local, const void *outer, size_t bytes, int tag) {
    if (ofl_on_device())
        start((struct transfer){.to = local, .from = outer, .bytes = bytes, .tag = tag}, true);
    else
        copy_on_host(local, outer, bytes, tag);
}

EXPORT void ofl_dma_put(const void *local, void *outer, size_t bytes, int tag) {
    if (ofl_on_device())
        start((struct transfer){.to = outer, .from = local, .bytes = bytes, .tag = tag}, false);
    else
        copy_on_host(outer, local, bytes, tag);
}

EXPORT void ofl_dma_wait(int tag) {
    if (!ofl_on_device()) {
        check_tag(tag);
        return;
    }
    struct transfer_queue *queue = __offload_transfer_queue();
    for (uint32_t i = queue->count; i-- > 0;) {
        struct transfer *transfer = &queue->pending[i];
        if (transfer->tag != (uint32_t)tag)
            continue;
        if (!transfer->is_copied)
            __builtin_memmove(transfer->to, transfer->from, transfer->bytes);
        *transfer = queue->pending[--queue->count];
    }
}
