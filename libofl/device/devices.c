// Asks the OpenCL platforms for their devices, and ranks them to find the default.
#include "libofl/device/devices.h"

#include "libofl/base/pool.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/opencl_errors.h"
#include "plugin/compiler/ir/forms.h"

#include <ofl.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_TEXT = 1024 };

static const struct backend *const *known_backends;

void backends_register(const struct backend *const *backends) {
    known_backends = backends;
}

static const struct backend *backend_for(const struct device_facts *facts) {
    const struct backend *const *backend = known_backends;
    while (!(*backend)->matches(facts))
        backend++;
    return *backend;
}

// OpenCL's numbers are 4 or 8 bytes long and the host is little-endian, so one function reads them all.
static uint64_t device_number(cl_device_id id, cl_device_info what) {
    uint64_t number = 0;
    return clGetDeviceInfo(id, what, sizeof number, &number, NULL) == CL_SUCCESS ? number : 0;
}

static void device_text(cl_device_id id, cl_device_info what, char *to, size_t size) {
    char text[MOST_TEXT];
    bool known = clGetDeviceInfo(id, what, sizeof text, text, NULL) == CL_SUCCESS;
    snprintf(to, size, "%s", known ? text + strspn(text, " ") : "unknown");
}

static void platform_text(cl_platform_id platform, cl_platform_info what, char *to, size_t size) {
    char text[MOST_TEXT];
    bool known = clGetPlatformInfo(platform, what, sizeof text, text, NULL) == CL_SUCCESS;
    snprintf(to, size, "%s", known ? text + strspn(text, " ") : "unknown");
}

static const char *why_unfit(cl_device_id id) {
    if (!device_number(id, CL_DEVICE_AVAILABLE))
        return "it is not available";
    if (!device_number(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (!device_number(id, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    return NULL;
}

static uint64_t identify(const struct device_facts *facts) {
    char platform_version[MOST_TEXT];
    char device_version[MOST_TEXT];
    platform_text(facts->device.platform, CL_PLATFORM_VERSION, platform_version, sizeof platform_version);
    device_text(facts->device.id, CL_DEVICE_VERSION, device_version, sizeof device_version);
    const char *texts[] = {facts->device.name, facts->driver_version, platform_version, device_version};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = ir_hash(hash, texts[i], strlen(texts[i]) + 1);
    return hash;
}

static void describe(struct device_facts *facts, cl_platform_id platform, cl_device_id id) {
    struct device *device = &facts->device;
    *facts = (struct device_facts){.device = {.platform = platform, .id = id}};
    device_text(id, CL_DEVICE_NAME, device->name, sizeof device->name);
    device_text(id, CL_DRIVER_VERSION, facts->driver_version, sizeof facts->driver_version);
    platform_text(platform, CL_PLATFORM_NAME, facts->platform_name, sizeof facts->platform_name);

    // A simulator claims to be every type of device, and has a memory of its own.
    uint64_t type = device_number(id, CL_DEVICE_TYPE);
    facts->is_simulated = (type & CL_DEVICE_TYPE_CPU) && (type & CL_DEVICE_TYPE_GPU);
    facts->is_cpu = type & CL_DEVICE_TYPE_CPU;
    device->is_gpu = (type & CL_DEVICE_TYPE_GPU) && !facts->is_simulated;
    facts->is_integrated = device_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    device->shares_memory = facts->is_cpu && facts->is_integrated && !facts->is_simulated;

    device->compute_units = (uint32_t)device_number(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    if (device->shares_memory && device->compute_units > core_count())
        device->compute_units = core_count();
    device->memory_bytes = device_number(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    device->largest_buffer_bytes = device_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->scratch_bytes = device_number(id, CL_DEVICE_LOCAL_MEM_SIZE);
    facts->has_double = device_number(id, CL_DEVICE_DOUBLE_FP_CONFIG);
    facts->rounds_correctly =
        device_number(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    facts->unfit = why_unfit(id);
    facts->identity = identify(facts);
    device->backend = backend_for(facts);
    device->capabilities = device->backend->capabilities;
}

void devices_find(struct device_list *list) {
    list->count = 0;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && list->count < MOST_DEVICES; d++)
            describe(&list->items[list->count++], platforms[p], ids[d]);
    }
}

bool create_queue(const struct device *device, cl_command_queue *queue, struct failure *failure) {
    cl_int status = CL_SUCCESS;
    *queue = clCreateCommandQueue(device->context, device->id, 0, &status);
    return check_status(failure, status, "create a queue");
}

bool device_open(struct device *device, struct failure *failure) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
                                                0};
    cl_int status = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    if (device->context)
        return create_queue(device, &device->transfers, failure);
    return fail(failure, opencl_error_code(status, OFL_ERROR_DEVICE), "cannot open the device '%s': %s",
                device->name, opencl_error_name(status));
}

enum rank { RANK_UNFIT, RANK_OTHER, RANK_CPU, RANK_INTEGRATED_GPU, RANK_DISCRETE_GPU };

static enum rank rank(const struct device_facts *facts) {
    if (!facts || facts->unfit)
        return RANK_UNFIT;
    if (facts->device.is_gpu)
        return facts->is_integrated ? RANK_INTEGRATED_GPU : RANK_DISCRETE_GPU;
    return facts->is_cpu ? RANK_CPU : RANK_OTHER;
}

const struct device_facts *devices_default(const struct device_list *list, const char **reason) {
    static const char *const reasons[] = {
        [RANK_UNFIT] = "there is no usable OpenCL device",
        [RANK_OTHER] = "there is no GPU and no CPU device",
        [RANK_CPU] = "it is the first CPU device, and there is no GPU",
        [RANK_INTEGRATED_GPU] = "it is the first GPU",
        [RANK_DISCRETE_GPU] = "it is the first GPU with its own memory",
    };
    const struct device_facts *best = NULL;
    for (uint32_t i = 0; i < list->count; i++)
        if (rank(&list->items[i]) > rank(best))
            best = &list->items[i];
    *reason = reasons[rank(best)];
    return best;
}
