// Moves bytes with OpenCL commands on the device's queue for transfers, or in place if the host can.

#include "libofl/device/staged_transfers.h"
#include "libofl/base/sizes.h"
#include "libofl/device/queued_kernels.h"

#include <string.h>

bool channel_open(struct channel *channel, const struct device *device, size_t bytes,
                  struct failure *failure) {
    channel->queue = device->transfers;
    return buffer_reserve(&channel->staging, device, BUFFER_STAGING, bytes, failure);
}

static void note_status(struct channel *channel, cl_int status) {
    if (channel->status == CL_SUCCESS)
        channel->status = status;
}

// A kernel may be reading the same words, and must not see half of one.
static void copy_whole_words(char *to, const char *from, size_t bytes) {
    if (((uintptr_t)to | bytes) % sizeof(uint64_t)) {
        memcpy(to, from, bytes);
        return;
    }
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, from + at, sizeof word);
        __atomic_store_n((uint64_t *)(to + at), word, __ATOMIC_RELEASE);
    }
}

static void enqueue(struct channel *channel, const struct transfer *transfer) {
    cl_event event = NULL;
    pthread_mutex_t *guard = transfer->buffer->guard;
    if (guard)
        pthread_mutex_lock(guard);
    cl_mem memory = transfer->buffer->memory;
    if (transfer->is_send)
        note_status(channel, clEnqueueWriteBuffer(channel->queue, memory, CL_FALSE, transfer->offset,
                                                  transfer->bytes, transfer->staged, 0, NULL, &event));
    else
        note_status(channel, clEnqueueReadBuffer(channel->queue, memory, CL_FALSE, transfer->offset,
                                                 transfer->bytes, transfer->staged, 0, NULL, &event));
    if (guard)
        pthread_mutex_unlock(guard);
    if (!event)
        return;
    if (channel->last)
        clReleaseEvent(channel->last);
    channel->last = event;
}

static void start_pending(struct channel *channel) {
    struct transfer transfer = channel->pending;
    channel->pending.bytes = 0;
    if (!transfer.bytes)
        return;
    await_queued_results();
    note_status(channel, take_queued_error());
    if (!transfer.buffer->host)
        enqueue(channel, &transfer);
    else if (transfer.is_send)
        copy_whole_words(transfer.buffer->host + transfer.offset, transfer.staged, transfer.bytes);
    else
        memcpy(transfer.staged, transfer.buffer->host + transfer.offset, transfer.bytes);
}

static void add_transfer(struct channel *channel, struct transfer next) {
    struct transfer *pending = &channel->pending;
    if (pending->bytes && pending->buffer == next.buffer && pending->is_send == next.is_send &&
        pending->offset + pending->bytes == next.offset && pending->staged + pending->bytes == next.staged) {
        pending->bytes += next.bytes;
        return;
    }
    start_pending(channel);
    *pending = next;
}

bool channel_has_room(const struct channel *channel, size_t bytes) {
    return channel->used + bytes <= channel->staging.bytes;
}

char *channel_stage(struct channel *channel, size_t bytes) {
    if (!channel_has_room(channel, bytes))
        channel_finish(channel);
    char *staged = channel->staging.host + channel->used;
    channel->used += round_up(bytes, sizeof(uint64_t));
    return staged;
}

void channel_send_staged(struct channel *channel, const struct buffer *to, size_t offset, char *staged,
                         size_t bytes) {
    add_transfer(channel, (struct transfer){to, offset, staged, bytes, true});
}

void channel_send(struct channel *channel, const struct buffer *to, size_t offset, const void *from,
                  size_t bytes) {
    for (size_t done = 0; done < bytes; done += CHANNEL_BYTES) {
        size_t part = smaller(bytes - done, CHANNEL_BYTES);
        char *staged = memcpy(channel_stage(channel, part), (const char *)from + done, part);
        channel_send_staged(channel, to, offset + done, staged, part);
    }
}

bool channel_would_join(const struct channel *channel, const struct buffer *to, size_t offset) {
    const struct transfer *pending = &channel->pending;
    return pending->bytes && pending->is_send && pending->buffer == to &&
           pending->offset + pending->bytes == offset;
}

char *channel_receive(struct channel *channel, const struct buffer *from, size_t offset, size_t bytes) {
    char *staged = channel_stage(channel, bytes);
    add_transfer(channel, (struct transfer){from, offset, staged, bytes, false});
    return staged;
}

void channel_start(struct channel *channel) {
    start_pending(channel);
    if (channel->last)
        note_status(channel, clFlush(channel->queue));
}

void channel_finish(struct channel *channel) {
    start_pending(channel);
    channel->used = 0;
    if (!channel->last)
        return;
    note_status(channel, clWaitForEvents(1, &channel->last));
    clReleaseEvent(channel->last);
    channel->last = NULL;
}

bool channel_check(struct channel *channel, struct failure *failure) {
    channel_finish(channel);
    cl_int status = channel->status;
    channel->status = CL_SUCCESS;
    return check_status(failure, status, "transfer data");
}
