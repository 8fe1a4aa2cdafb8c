// Under cl_khr_icd, the loader passes each call on through a table of the driver's. This replaces the two
// entries that make queues.
#include "libofl/device/other_queues.h"

#include "libofl/base/imports.h"
#include "libofl/base/loaded_objects.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <string.h>

// In a table's first entry, it says that the loader keeps a table of its own instead.
#define MANAGED_BY_LOADER UINT64_C(0x4F50454E434C3331)

enum { MOST_DRIVERS = 16 };

// OpenCL 2.0's function has a pointer in the place of the first one's bits.
typedef cl_command_queue queue_maker(cl_context context, cl_device_id device, uint64_t properties,
                                     cl_int *status);

static struct driver {
    cl_icd_dispatch *table;
    queue_maker *makers[2];
} drivers[MOST_DRIVERS];
static atomic_bool has_started;
static atomic_bool has_other_queues;
static _Thread_local bool is_own_call;

static queue_maker *original(cl_context context, int which) {
    if (!is_own_call)
        has_other_queues = true;
    is_own_call = false;
    const struct driver *driver = drivers;
    while (driver->table != *(cl_icd_dispatch **)context)
        driver++;
    return driver->makers[which];
}

static cl_command_queue create_with_bits(cl_context context, cl_device_id device, uint64_t bits,
                                         cl_int *status) {
    return original(context, 0)(context, device, bits, status);
}

static cl_command_queue create_with_list(cl_context context, cl_device_id device, uint64_t list,
                                         cl_int *status) {
    return original(context, 1)(context, device, list, status);
}

static bool replace(void *entry, queue_maker **kept, queue_maker *replacement) {
    memcpy((void *)kept, entry, sizeof *kept);
    return !*kept || redirect_pointer(entry, replacement);
}

static bool platform_says(cl_platform_id platform, cl_platform_info what, const char *words) {
    char text[8192];
    return clGetPlatformInfo(platform, what, sizeof text, text, NULL) == CL_SUCCESS && strstr(text, words);
}

static bool watch(cl_platform_id platform) {
    if (!platform_says(platform, CL_PLATFORM_EXTENSIONS, "cl_khr_icd"))
        return false;
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    struct driver *driver = drivers;
    while (driver < drivers + MOST_DRIVERS && driver->table && driver->table != table)
        driver++;
    if (driver == drivers + MOST_DRIVERS || (uintptr_t)table->clGetPlatformIDs == MANAGED_BY_LOADER)
        return false;
    if (driver->table)
        return true;
    driver->table = table;
    // An older driver's table may end before the second entry.
    return replace((void *)&table->clCreateCommandQueue, &driver->makers[0], create_with_bits) &&
           (platform_says(platform, CL_PLATFORM_VERSION, "OpenCL 1.") ||
            replace((void *)&table->clCreateCommandQueueWithProperties, &driver->makers[1],
                    create_with_list));
}

// Each driver has this function, and so has the loader.
static int is_second_opencl(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    return object_exports(object, "clGetExtensionFunctionAddress") && ++*(int *)count > 1;
}

cl_int find_and_watch_platforms(cl_uint most, cl_platform_id *platforms, cl_uint *count) {
    if (atomic_exchange(&has_started, true))
        return clGetPlatformIDs(most, platforms, count);
    if (dl_iterate_phdr(is_second_opencl, &(int){0}))
        has_other_queues = true;
    cl_int status = clGetPlatformIDs(most, platforms, count);
    for (cl_uint k = 0; status == CL_SUCCESS && k < *count && !has_other_queues; k++)
        if (k == most || !watch(platforms[k]))
            has_other_queues = true;
    return status;
}

cl_command_queue create_own_queue(cl_context context, cl_device_id device, cl_int *status) {
    is_own_call = true;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, status);
    // If this one went unseen, so would the program's.
    if (is_own_call && queue)
        has_other_queues = true;
    is_own_call = false;
    return queue;
}

bool may_have_other_queues(void) {
    return has_other_queues;
}
