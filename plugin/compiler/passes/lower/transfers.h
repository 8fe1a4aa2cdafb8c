// DMA on the device: what the pass and accessors/device/dma.c agree on.
#pragma once

#include <stdint.h>

enum { TRANSFER_TAGS = 32 };

struct transfer {
    void *to;
    const void *from;
    uint64_t bytes; // never 0
    uint32_t tag;
    uint32_t is_copied;
};

// An iteration's pending transfers, in no order. The pass reserves it at the base of the lane's stack.
struct transfer_queue {
    uint32_t count;
    uint32_t capacity;
    uint32_t keeps_copied; // for OFL_CHECK=dma; otherwise a transfer that is already copied is forgotten
    struct transfer pending[];
};

// The pass replaces calls of this with the address of the lane's queue.
struct transfer_queue *__offload_transfer_queue(void);
