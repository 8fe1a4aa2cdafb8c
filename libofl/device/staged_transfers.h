// Transfers to and from a buffer while a kernel may be using it. One thread uses a channel at a time.
//
// Bytes pass through the channel's staging memory. Transfers happen in the order in which they were asked
// for, and neighbours are joined into one. They come after every kernel of queued_kernels.h.
#pragma once

#include "libofl/device/buffer.h"

enum { CHANNEL_BYTES = 1 << 20 };

struct channel {
    cl_command_queue queue;
    struct buffer staging;
    size_t used;
    struct transfer {
        const struct buffer *buffer;
        size_t offset;
        char *staged;
        size_t bytes;
        bool is_send;
    } pending;
    cl_event last;
    cl_int status; // the first error since channel_check
};

// Its staging memory gets `bytes`, at least CHANNEL_BYTES. Does nothing to a channel that is open. A channel
// is closed when zeroed.
bool channel_open(struct channel *channel, const struct device *device, size_t bytes,
                  struct failure *failure);

// Whether channel_stage can give this much without finishing the transfers so far, and reusing their memory.
bool channel_has_room(const struct channel *channel, size_t bytes);
// `bytes` is at most the size of the staging memory.
char *channel_stage(struct channel *channel, size_t bytes);
void channel_send_staged(struct channel *channel, const struct buffer *to, size_t offset, char *staged,
                         size_t bytes);
void channel_send(struct channel *channel, const struct buffer *to, size_t offset, const void *from,
                  size_t bytes);
// Whether bytes that are sent there now would go with the last.
bool channel_would_join(const struct channel *channel, const struct buffer *to, size_t offset);
// The bytes are at the result from the next channel_finish until the channel_stage after it.
char *channel_receive(struct channel *channel, const struct buffer *from, size_t offset, size_t bytes);

// Sets the transfers so far going.
void channel_start(struct channel *channel);
void channel_finish(struct channel *channel);
// Finishes, and reports any error so far.
bool channel_check(struct channel *channel, struct failure *failure);
