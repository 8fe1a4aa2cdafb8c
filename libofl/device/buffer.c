// Makes, grows and releases buffers, and the host memory that goes with them.

#include "libofl/device/buffer.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_lock.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LARGE_RESERVATION (256 * MIB)
#define FAR_FROM_PROGRAM (UINT64_C(1) << 45)

void *allocate(size_t bytes, struct failure *failure) {
    void *memory = calloc(1, bytes);
    if (!memory)
        fail(failure, OFL_ERROR_MEMORY, "the host is out of memory");
    return memory;
}

bool grow_list(void *items, size_t count, size_t *capacity, size_t item_bytes, struct failure *failure) {
    if (count < *capacity)
        return true;
    size_t wanted = larger(2 * count, 16);
    void *grown = realloc(*(void **)items, wanted * item_bytes);
    if (!grown)
        return fail(failure, OFL_ERROR_MEMORY, "the host is out of memory");
    memcpy(items, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}

// Among the program's mappings, large reservations could put two of those a whole table's reach apart, in
// every run. Their lines would then want the same places in the cache. Linux ignores a hint that is taken.
static void *hint_for(size_t bytes) {
    static _Atomic uintptr_t next = FAR_FROM_PROGRAM;
    return bytes < LARGE_RESERVATION ? NULL : (void *)atomic_fetch_add(&next, round_up(bytes, GIB) + GIB);
}

void *reserve_memory(size_t bytes, struct failure *failure) {
    void *memory = mmap(hint_for(bytes), bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    fail(failure, OFL_ERROR_MEMORY, "the host is out of memory: cannot reserve %zu bytes: %s", bytes,
         strerror(errno));
    return NULL;
}

void release_memory(void *memory, size_t bytes) {
    if (memory)
        munmap(memory, bytes);
}

bool buffer_create_in_host_memory(struct buffer *buffer, const struct device *device, enum buffer_place place,
                                  struct failure *failure) {
    (void)place;
    buffer->host = reserve_memory(buffer->bytes, failure);
    if (!buffer->host)
        return false;
    cl_int status = CL_SUCCESS;
    buffer->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, buffer->bytes,
                                    buffer->host, &status);
    return check_allocation(failure, status, "create a buffer");
}

bool buffer_map(struct buffer *buffer, const struct device *device, struct failure *failure) {
    cl_int status = CL_SUCCESS;
    buffer->mapped_by = device->transfers;
    buffer->host = clEnqueueMapBuffer(buffer->mapped_by, buffer->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                      0, buffer->bytes, 0, NULL, NULL, &status);
    if (!check_status(failure, status, "map a pinned buffer"))
        return false;
    memset(buffer->host, 0, buffer->bytes);
    return true;
}

bool buffer_create_staging(struct buffer *buffer, const struct device *device, struct failure *failure) {
    cl_int status = CL_SUCCESS;
    buffer->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, buffer->bytes,
                                    NULL, &status);
    return check_allocation(failure, status, "create a pinned buffer") && buffer_map(buffer, device, failure);
}

bool buffer_create_on_device(struct buffer *buffer, const struct device *device, struct failure *failure) {
    cl_int status = CL_SUCCESS;
    buffer->memory = clCreateBuffer(device->context, CL_MEM_READ_WRITE, buffer->bytes, NULL, &status);
    return check_allocation(failure, status, "create a buffer");
}

bool buffer_reserve(struct buffer *buffer, const struct device *device, enum buffer_place place, size_t bytes,
                    struct failure *failure) {
    if (buffer->memory && bytes <= buffer->bytes)
        return true;
    size_t doubled = larger(smaller(2 * buffer->bytes, bytes + 64 * MIB), 64 * KIB);
    if (buffer->memory) {
        driver_begin_blocking_call(device);
        buffer_release(buffer);
        driver_end_blocking_call(device);
    }
    buffer->bytes = round_up(larger(bytes, smaller(doubled, device->largest_buffer_bytes)), 4 * KIB);
    if (device->backend->create_buffer(buffer, device, place, failure))
        return true;
    buffer_release(buffer);
    return false;
}

// Drivers find room for a buffer only when it is first used, so this waits for the copy.
bool buffer_grow(struct buffer *buffer, const struct device *device, size_t bytes) {
    struct failure ignored = {0};
    struct buffer grown = {.bytes = bytes};
    cl_event copied = NULL;
    bool has_grown = buffer_create_on_device(&grown, device, &ignored) &&
                     clEnqueueCopyBuffer(device->transfers, buffer->memory, grown.memory, 0, 0, buffer->bytes,
                                         0, NULL, &copied) == CL_SUCCESS &&
                     clWaitForEvents(1, &copied) == CL_SUCCESS;
    if (copied)
        clReleaseEvent(copied);
    if (has_grown) {
        cl_mem old = buffer->memory;
        buffer->memory = grown.memory;
        buffer->bytes = bytes;
        grown.memory = old;
    }
    buffer_release(&grown);
    return has_grown;
}

void buffer_release(struct buffer *buffer) {
    if (buffer->mapped_by && buffer->host)
        clEnqueueUnmapMemObject(buffer->mapped_by, buffer->memory, buffer->host, 0, NULL, NULL);
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    if (!buffer->mapped_by)
        release_memory(buffer->host, buffer->bytes);
    release_memory(buffer->mirror, buffer->bytes);
    *buffer = (struct buffer){0};
}
