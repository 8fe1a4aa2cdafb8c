// The OpenCL devices of this machine.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/device/self_test.h"

enum { MOST_DEVICES = 32 };

// A device, with what choosing it and building for it need to know.
struct device_facts {
    struct device device;
    char platform_name[128];
    char driver_version[128];
    uint64_t hardware_identity; // a hash of the device and its driver
    uint64_t identity;          // a hash of all that decides whether a stored binary fits
    bool is_cpu;
    bool is_simulated;
    bool is_integrated;
    bool has_double;
    bool rounds_correctly;      // single-precision division and square root, on request
    bool has_subnormals;        // in single precision
    bool is_tested;             // so its back end is settled
    const char *backend_reason; // a phrase that says why it does not have a quicker one, or null
    char self_test_fault[200];
    const char *unfit; // why it cannot run kernels, or null
};

// Every device is the first member of its facts.
static inline struct device_facts *facts_of(const struct device *device) {
    return (struct device_facts *)device;
}

struct device_list {
    struct device_facts items[MOST_DEVICES];
    uint32_t count;
};

// See __offload_prefer_gpu.
void devices_prefer_gpu(uint32_t index);

// These must be called between driver_enter and driver_leave, with the settings fixed.

void devices_find(struct device_list *list);
bool device_has_extension(const struct device *device, const char *name);
// Tests the device too, unless a verdict on it has been stored. One that fails becomes unfit.
bool device_open(struct device *device, struct failure *failure);
// Opens it, and replaces any stored verdict.
void device_test_again(struct device_facts *facts);

// The device to use when none is named, or null. `reason` gets a phrase that says why.
const struct device_facts *devices_default(struct device_list *list, const char **reason);
