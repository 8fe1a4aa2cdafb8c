// Fits work-groups to the device, and to the lines that their lanes keep in its scratch-pad.
#include "libofl/kernel/group_size.h"

#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"

bool uses_groups(const struct device *device, const struct kernel_traits *traits) {
    return device_can(device, FULL_GROUPS) || traits->is_grouped;
}

uint32_t largest_group(const struct device *device, const struct cache_kind *kind,
                       const struct kernel_traits *traits) {
    if (!uses_groups(device, traits))
        return 1;
    uint64_t most = smaller(device->backend->tuning.usual_group, power_of_two_below(device->largest_group));
    uint64_t scratch_bytes = kind->scratch_lines * kind->scratch_line_bytes;
    if (scratch_bytes)
        most = smaller(most, power_of_two_below(device->scratch_bytes / 2 / scratch_bytes));
    return most;
}
