// Describes the machine as libofl sees it.
#include "libofl/abi/public.h"

#include "cache/caches.h"
#include "libofl/base/pool.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/processors.h"
#include "libofl/report/describe.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *kind_of(const struct device_facts *facts) {
    if (facts->device.is_gpu)
        return "gpu";
    return facts->is_cpu ? "cpu" : "accelerator";
}

static void describe_device(FILE *file, const struct device_facts *facts, const struct settings *settings) {
    const struct device *device = &facts->device;
    fprintf(file, "%s\n", device->name);
    fprintf(file, "  kind         %s, %u compute units\n", kind_of(facts), device->compute_units);
    fprintf(file, "  driver       %s, %s\n", facts->platform_name, facts->driver_version);
    if (facts->unfit) {
        fprintf(file, "  unusable     %s\n\n", facts->unfit);
        return;
    }
    fprintf(file, "  memory       %" PRIu64 " MiB, %s; at most %" PRIu64 " MiB in one buffer\n",
            device->memory_bytes / MIB, device->shares_memory ? "the host's" : "its own",
            device->largest_buffer_bytes / MIB);
    fprintf(file, "  back end     %s%s%s\n", device->backend->name, facts->backend_reason ? ", " : "",
            facts->backend_reason ? facts->backend_reason : "");
    fprintf(file, "  scratch-pad  %" PRIu64 " KiB\n", device->scratch_bytes / KIB);
    fprintf(file, "  cache        %s\n", cache_name(cache_for_device(device, settings->cache)));
    fprintf(file, "  arithmetic   %s%s\n\n", facts->has_double ? "float and double" : "no double",
            facts->has_subnormals ? "" : "; subnormal floats in software");
}

static void describe_choice(FILE *file, struct device_list *list, const struct settings *settings) {
    const char *reason;
    const struct device_facts *best = devices_default(list, &reason);
    fprintf(file, "host\n  kind         %u threads, without OpenCL\n\n", core_count());
    fprintf(file, "best           %s, because %s\n", best ? best->device.name : "host", reason);
    const char *named = getenv("OFL_DEVICE");
    fprintf(file, "OFL_DEVICE     %s\n",
            named && *named ? named : "not set, so each block runs where it proves quickest");
    fprintf(file, "program cache  %s\n", settings->program_cache ? settings->program_cache : "off");
}

EXPORT int __offload_describe(FILE *file) {
    struct failure failure = {0};
    const struct settings *settings = settings_fix(&failure);
    if (!settings)
        return report_refusal(&failure);
    struct device_list list;
    struct driver_visit visit;
    driver_configure();
    driver_enter(&visit);
    devices_find(&list);
    for (uint32_t i = 0; i < list.count; i++)
        device_test_again(&list.items[i]);
    driver_leave(&visit);
    for (uint32_t i = 0; i < list.count; i++)
        describe_device(file, &list.items[i], settings);
    describe_choice(file, &list, settings);
    return OFL_OK;
}
