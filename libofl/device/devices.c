// Asks the OpenCL platforms for their devices, gives each a back end, and ranks them to find the default.
#include "libofl/device/devices.h"

#include "libofl/base/pool.h"
#include "libofl/base/settings.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/opencl_errors.h"
#include "libofl/device/other_queues.h"
#include "libofl/device/pinned_pages.h"
#include "plugin/compiler/ir/forms.h"

#include <ofl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_TEXT = 1024 };

static const struct backend *const *known_backends;

void backends_register(const struct backend *const *backends) {
    known_backends = backends;
}

static const struct settings *fixed_settings(void) {
    struct failure ignored = {0};
    return settings_fix(&ignored);
}

// The first that matches, and needs no more than these features. The last is for any device that is fit.
static void choose_backend(struct device_facts *facts, uint32_t features) {
    const struct backend *const *backend = known_backends;
    while (backend[1] && (!(*backend)->matches(facts) || (*backend)->needs & ~features))
        backend++;
    facts->device.backend = *backend;
    facts->device.capabilities =
        (*backend)->capabilities | (features & FEATURE_WIDE_ATOMICS ? WIDE_ATOMICS : 0);
    if ((*backend)->further_capabilities)
        facts->device.capabilities |= (*backend)->further_capabilities(&facts->device);
}

static const char *why_slower(uint32_t lacking) {
    if (lacking & FEATURE_LIVE_MEMORY)
        return "because a running kernel cannot talk to the host";
    if (lacking & FEATURE_HOST_ADDRESSES)
        return "because kernels cannot follow the host's addresses";
    return lacking ? "because it has no 64-bit atomics" : NULL;
}

// Until this, the device has the quickest back end that matches it.
static void apply_verdict(struct device_facts *facts, const struct verdict *verdict) {
    struct device *device = &facts->device;
    bool is_forced = fixed_settings()->forces_generic_backend;
    facts->is_tested = true;
    facts->backend_reason =
        is_forced ? "as OFL_BACKEND asks" : why_slower(device->backend->needs & ~verdict->features);
    choose_backend(facts,
                   verdict->features & (is_forced ? FEATURE_OPENCL_1_2 | FEATURE_WIDE_ATOMICS : UINT32_MAX));
    device->shares_memory &= !suspends_lanes(device);
    device->longest_loop = verdict->longest_loop;
    facts->identity = ir_hash(facts->hardware_identity, &device->capabilities, sizeof device->capabilities);
    if (verdict->features & FEATURE_OPENCL_1_2)
        return;
    snprintf(facts->self_test_fault, sizeof facts->self_test_fault, "it failed its self-test: %s",
             verdict->fault);
    facts->unfit = facts->self_test_fault;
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

// From malloc, or null. The list can be thousands of bytes long.
static char *list_extensions(cl_device_id id) {
    size_t size = 0;
    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *names = calloc(size + 1, 1);
    if (names)
        clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, size, names, NULL);
    return names;
}

bool device_has_extension(const struct device *device, const char *name) {
    char *names = list_extensions(device->id);
    bool is_listed = false;
    for (char *rest = names; rest && !is_listed;)
        is_listed = strcmp(strsep(&rest, " "), name) == 0;
    free(names);
    return is_listed;
}

// A driver's settings can change what it offers under one name and version.
static uint64_t identify(const struct device_facts *facts) {
    char platform_version[MOST_TEXT];
    char device_version[MOST_TEXT];
    platform_text(facts->device.platform, CL_PLATFORM_VERSION, platform_version, sizeof platform_version);
    device_text(facts->device.id, CL_DEVICE_VERSION, device_version, sizeof device_version);
    const char *texts[] = {facts->device.name, facts->driver_version, platform_version, device_version};
    const bool kind[] = {facts->device.is_gpu, facts->is_cpu,         facts->is_integrated,
                         facts->has_double,    facts->has_subnormals, facts->rounds_correctly};
    uint64_t hash = ir_hash(0, kind, sizeof kind);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = ir_hash(hash, texts[i], strlen(texts[i]) + 1);
    hash = ir_hash(hash, &facts->device.parameter_bytes, sizeof facts->device.parameter_bytes);
    char *extensions = list_extensions(facts->device.id);
    hash = extensions ? ir_hash(hash, extensions, strlen(extensions)) : hash;
    free(extensions);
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
    device->threads = device->shares_memory ? device->compute_units : 0;
    if (device->shares_memory && device->compute_units > core_count())
        device->compute_units = core_count();
    device->largest_group = (uint32_t)device_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    device->memory_bytes = device_number(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    device->largest_buffer_bytes = device_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    device->scratch_bytes = device_number(id, CL_DEVICE_LOCAL_MEM_SIZE);
    device->parameter_bytes = device_number(id, CL_DEVICE_MAX_PARAMETER_SIZE);
    facts->has_double = device_number(id, CL_DEVICE_DOUBLE_FP_CONFIG);
    facts->rounds_correctly =
        device_number(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    facts->has_subnormals = device_number(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
    facts->unfit = why_unfit(id);
    facts->hardware_identity = identify(facts);
    choose_backend(facts, UINT32_MAX);
}

static void describe_as_known(struct device_facts *facts, cl_platform_id platform, cl_device_id id) {
    describe(facts, platform, id);
    const char *folder = fixed_settings()->program_cache;
    struct verdict verdict;
    if (folder && !facts->unfit && verdict_load(folder, facts->hardware_identity, &verdict))
        apply_verdict(facts, &verdict);
}

static uint32_t preferred_gpu;

void devices_prefer_gpu(uint32_t index) {
    preferred_gpu = index;
}

// GPUs with their own memory change places, so that each rank on a machine finds another one first.
static void rotate_gpus(struct device_list *list) {
    uint32_t places[MOST_DEVICES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].device.is_gpu && !list->items[i].is_integrated && !list->items[i].unfit)
            places[count++] = i;
    for (uint32_t turn = 0; count > 0 && turn < preferred_gpu % count; turn++) {
        for (uint32_t i = 0; i + 1 < count; i++) {
            struct device_facts *earlier = &list->items[places[i]];
            struct device_facts *later = &list->items[places[i + 1]];
            struct device first = earlier->device;
            describe_as_known(earlier, later->device.platform, later->device.id);
            describe_as_known(later, first.platform, first.id);
        }
    }
}

void devices_find(struct device_list *list) {
    list->count = 0;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (find_and_watch_platforms(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    pinned_pages_prepare();
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && list->count < MOST_DEVICES; d++)
            describe_as_known(&list->items[list->count++], platforms[p], ids[d]);
    }
    const char *named = fixed_settings()->device;
    if (!named || !strchr(named, ':'))
        rotate_gpus(list);
}

bool create_queue(const struct device *device, cl_command_queue *queue, struct failure *failure) {
    cl_int status = CL_SUCCESS;
    *queue = create_own_queue(device->context, device->id, &status);
    return check_status(failure, status, "create a queue");
}

static bool create_context(struct device *device, struct failure *failure) {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
                                                0};
    cl_int status = CL_SUCCESS;
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &status);
    if (device->context)
        return create_queue(device, &device->transfers, failure);
    return fail(failure, opencl_error_code(status, OFL_ERROR_DEVICE), "cannot open the device '%s': %s",
                device->name, opencl_error_name(status));
}

bool device_open(struct device *device, struct failure *failure) {
    struct device_facts *facts = facts_of(device);
    if (!create_context(device, failure))
        return false;
    if (!facts->is_tested) {
        struct verdict verdict;
        const char *folder = fixed_settings()->program_cache;
        if (self_test(device, &verdict) && folder)
            verdict_store(folder, facts->hardware_identity, &verdict);
        apply_verdict(facts, &verdict);
    }
    return true;
}

void device_test_again(struct device_facts *facts) {
    describe(facts, facts->device.platform, facts->device.id);
    struct failure failure = {0};
    if (facts->unfit || device_open(&facts->device, &failure))
        return;
    snprintf(facts->self_test_fault, sizeof facts->self_test_fault, "%.199s", failure.message);
    facts->unfit = facts->self_test_fault;
}

enum rank { RANK_UNFIT, RANK_OTHER, RANK_CPU, RANK_INTEGRATED_GPU, RANK_DISCRETE_GPU };

static enum rank rank(const struct device_facts *facts) {
    if (!facts || facts->unfit)
        return RANK_UNFIT;
    if (facts->device.is_gpu)
        return facts->is_integrated ? RANK_INTEGRATED_GPU : RANK_DISCRETE_GPU;
    return facts->is_cpu ? RANK_CPU : RANK_OTHER;
}

static struct device_facts *highest_ranked(struct device_list *list) {
    struct device_facts *best = NULL;
    for (uint32_t i = 0; i < list->count; i++)
        if (rank(&list->items[i]) > rank(best))
            best = &list->items[i];
    return best;
}

const struct device_facts *devices_default(struct device_list *list, const char **reason) {
    static const char *const reasons[] = {
        [RANK_UNFIT] = "there is no usable OpenCL device",
        [RANK_OTHER] = "there is no GPU and no CPU device",
        [RANK_CPU] = "it is the first CPU device, and there is no GPU",
        [RANK_INTEGRATED_GPU] = "it is the first GPU",
        [RANK_DISCRETE_GPU] = "it is the first GPU with its own memory",
    };
    // One that cannot be opened at all is left for its caller to report.
    struct device_facts *best;
    struct failure ignored = {0};
    while ((best = highest_ranked(list)) && !best->is_tested && device_open(&best->device, &ignored) &&
           best->unfit)
        continue;
    *reason = reasons[rank(best)];
    return best;
}
