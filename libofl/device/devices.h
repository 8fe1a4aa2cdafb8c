// The OpenCL devices of this machine.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/device/device.h"

enum { MOST_DEVICES = 32 };

// A device, with what choosing it and building for it need to know.
struct device_facts {
    struct device device;
    char platform_name[128];
    char driver_version[128];
    uint64_t identity; // a hash of all that decides whether a stored binary fits
    bool is_cpu;
    bool is_simulated;
    bool is_integrated;
    bool has_double;
    bool rounds_correctly; // single-precision division and square root, on request
    const char *unfit;     // why it cannot run kernels, or null
};

struct device_list {
    struct device_facts items[MOST_DEVICES];
    uint32_t count;
};

// Both must be called between driver_enter and driver_leave.
void devices_find(struct device_list *list);
bool device_open(struct device *device, struct failure *failure);

// The device to use when none is named, or null. `reason` gets a phrase that says why.
const struct device_facts *devices_default(const struct device_list *list, const char **reason);
