// Builds and runs the kernels of changes.cl.

#include "cache/paged/changes.h"
#include "libofl/base/sizes.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/driver_lock.h"
#include "libofl/device/own_programs.h"

#include <string.h>

extern const char embedded_cache_paged_changes_cl[];

#define LIST_BYTES (MOST_COMPARED_PAGES * sizeof(struct page_changes))
_Static_assert(LIST_BYTES <= CHANNEL_BYTES, "the list crosses in one transfer");

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, const struct buffer *list,
                         const struct buffer *frames, const struct buffer *to, uint32_t pages) {
    const cl_mem buffers[] = {list->memory, frames->memory, to->memory};
    size_t group = BLOCKS_A_PAGE;
    size_t lanes = pages * group;
    cl_int status = CL_SUCCESS;
    for (cl_uint k = 0; k < sizeof buffers / sizeof(cl_mem) && status == CL_SUCCESS; k++)
        status = clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]);
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &lanes, &group, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(queue) : status;
}

static bool build_kernels(struct changes *changes, const struct device *device) {
    struct failure ignored = {0};
    cl_program program = load_own_program(device, embedded_cache_paged_changes_cl, &ignored);
    if (!program)
        return false;
    changes->compare = clCreateKernel(program, "compare", NULL);
    changes->pack = clCreateKernel(program, "pack", NULL);
    changes->unpack = clCreateKernel(program, "unpack", NULL);
    clReleaseProgram(program);
    return changes->compare && changes->pack && changes->unpack;
}

// Drivers finish a kernel, and find room for a buffer, only when they are first used. The trial writes only
// to the packed blocks.
static bool try_kernels(struct changes *changes, const struct device *device, const struct buffer *frames) {
    const struct page_changes first = {0};
    return clEnqueueWriteBuffer(device->transfers, changes->list.memory, CL_TRUE, 0, sizeof first, &first, 0,
                                NULL, NULL) == CL_SUCCESS &&
           run_kernel(device->transfers, changes->pack, &changes->list, &changes->shadows, &changes->packed,
                      1) == CL_SUCCESS &&
           run_kernel(device->transfers, changes->unpack, &changes->list, frames, &changes->packed, 1) ==
               CL_SUCCESS &&
           run_kernel(device->transfers, changes->compare, &changes->list, frames, &changes->packed, 1) ==
               CL_SUCCESS;
}

bool changes_reserve(struct changes *changes, const struct device *device, const struct buffer *frames) {
    struct failure ignored = {0};
    changes->is_unavailable =
        changes->is_unavailable ||
        !buffer_reserve(&changes->shadows, device, BUFFER_ON_DEVICE, frames->bytes, &ignored);
    return !changes->is_unavailable;
}

bool changes_prepare(struct changes *changes, const struct device *device, const struct buffer *frames) {
    if (changes->is_ready || changes->is_unavailable)
        return !changes->is_unavailable;
    struct failure ignored = {0};
    bool is_ready = !driver_has_ended() && changes_reserve(changes, device, frames) &&
                    buffer_reserve(&changes->list, device, BUFFER_ON_DEVICE, LIST_BYTES, &ignored) &&
                    buffer_reserve(&changes->packed, device, BUFFER_ON_DEVICE, MIB, &ignored) &&
                    buffer_reserve(&changes->short_list, device, BUFFER_SHARED,
                                   MOST_GATHERED_PAGES * sizeof *changes->pages, &ignored) &&
                    buffer_reserve(&changes->gathered, device, BUFFER_SHARED,
                                   (size_t)MOST_GATHERED_PAGES * BLOCKS_A_PAGE * BLOCK_BYTES, &ignored);
    struct driver_visit visit;
    driver_begin_blocking_call(device);
    driver_enter(&visit);
    is_ready = is_ready && build_kernels(changes, device) && try_kernels(changes, device, frames);
    driver_leave(&visit);
    changes->is_ready = is_ready;
    changes->is_unavailable = !is_ready;
    if (changes->is_unavailable)
        buffer_release(&changes->shadows);
    driver_end_blocking_call(device);
    return is_ready;
}

static void run_on_list(struct changes *changes, struct channel *channel, cl_kernel kernel,
                        const struct buffer *frames, const struct buffer *to, uint32_t count) {
    const struct buffer *list = to == &changes->gathered ? &changes->short_list : &changes->list;
    channel_send(channel, list, 0, changes->pages, count * sizeof *changes->pages);
    channel_start(channel);
    cl_int status = run_kernel(channel->queue, kernel, list, frames, to, count);
    channel_finish(channel);
    if (channel->status == CL_SUCCESS)
        channel->status = status;
}

void changes_compare(struct changes *changes, struct channel *channel, const struct buffer *frames,
                     uint32_t count, bool are_wanted) {
    run_on_list(changes, channel, changes->compare, frames, &changes->shadows, count);
    if (!are_wanted)
        return;
    const char *staged = channel_receive(channel, &changes->list, 0, count * sizeof *changes->pages);
    channel_finish(channel);
    if (channel->status == CL_SUCCESS)
        memcpy(changes->pages, staged, count * sizeof *changes->pages);
}

bool changes_make_room(struct changes *changes, const struct device *device, uint32_t blocks) {
    struct failure ignored = {0};
    return buffer_reserve(&changes->packed, device, BUFFER_ON_DEVICE, (size_t)blocks * BLOCK_BYTES, &ignored);
}

void changes_unpack(struct changes *changes, struct channel *channel, const struct buffer *frames,
                    uint32_t count) {
    run_on_list(changes, channel, changes->unpack, frames, &changes->packed, count);
}

bool changes_pack(struct changes *changes, const struct device *device, struct channel *channel,
                  const struct buffer *frames, uint32_t count, uint32_t blocks) {
    if (!changes_make_room(changes, device, blocks))
        return false;
    run_on_list(changes, channel, changes->pack, frames, &changes->packed, count);
    return true;
}

void changes_gather(struct changes *changes, struct channel *channel, const struct buffer *frames,
                    uint32_t count) {
    run_on_list(changes, channel, changes->pack, frames, &changes->gathered, count);
}
