// OpenCL buffers that only grow, so that a launch seldom allocates.
#pragma once

#include "libofl/device/opencl_errors.h"

#include <pthread.h>

enum buffer_place {
    BUFFER_ON_DEVICE,
    BUFFER_SHARED, // host memory, which a running kernel sees as it changes; without LIVE_HOST_MEMORY, on the
                   // device
    BUFFER_MAILBOX, // the same, but there it is zeroed and has a mirror
    BUFFER_STAGING, // host memory, from which transfers are fast
};

// Empty when zeroed.
struct buffer {
    cl_mem memory;
    char *host;   // null if only transfers reach it
    char *mirror; // then perhaps a copy, which its back end keeps up to date
    size_t bytes;
    cl_command_queue mapped_by;
    pthread_mutex_t *guard; // if it may grow: held from reading `memory` until the command is enqueued
};

// Where the host reads a BUFFER_MAILBOX.
static inline char *buffer_contents(const struct buffer *buffer) {
    return buffer->host ? buffer->host : buffer->mirror;
}

// Makes the buffer hold at least `bytes`. If it has to grow, its contents are lost, and host memory is
// zeroed.
bool buffer_reserve(struct buffer *buffer, const struct device *device, enum buffer_place place, size_t bytes,
                    struct failure *failure);
// Replaces a BUFFER_ON_DEVICE with a larger one that starts with the same bytes. The caller holds its guard.
// On a failure it stays as it was.
bool buffer_grow(struct buffer *buffer, const struct device *device, size_t bytes);
void buffer_release(struct buffer *buffer);

// The ways that back ends make buffers of. In host memory, the host reads and writes every kind in place: a
// command would wait for a core, and every core may be in a kernel that waits for the host.
bool buffer_create_in_host_memory(struct buffer *buffer, const struct device *device, enum buffer_place place,
                                  struct failure *failure);
bool buffer_create_on_device(struct buffer *buffer, const struct device *device, struct failure *failure);
bool buffer_create_staging(struct buffer *buffer, const struct device *device, struct failure *failure);
// Maps all of the buffer until it is released, and zeroes it.
bool buffer_map(struct buffer *buffer, const struct device *device, struct failure *failure);

// Zeroed memory from malloc, or null.
void *allocate(size_t bytes, struct failure *failure);
// Makes room for one more item. `items` is the address of the pointer to them, which comes from malloc.
bool grow_list(void *items, size_t count, size_t *capacity, size_t item_bytes, struct failure *failure);
// Zeroed host memory that costs nothing until it is touched, or null.
void *reserve_memory(size_t bytes, struct failure *failure);
void release_memory(void *memory, size_t bytes);
