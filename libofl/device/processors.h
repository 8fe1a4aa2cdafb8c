// What launches run on, as OFL_DEVICE chooses: OpenCL devices, the host's threads, or the calling thread.
#pragma once

#include "libofl/base/settings.h"
#include "libofl/device/devices.h"

enum { MOST_PROCESSORS = 16 };

enum processor_kind { PROCESSOR_OPENCL, PROCESSOR_HOST, PROCESSOR_SERIAL };

struct processor {
    enum processor_kind kind;
    char name[272];             // distinct among the chosen
    struct device_facts *facts; // if it is an OpenCL device
    _Atomic uint64_t iterations;
};

// OpenCL devices come before the host. Whatever is not shared runs on the first.
struct processors {
    struct processor items[MOST_PROCESSORS];
    uint32_t count;
    uint32_t host;    // the last of them; or if they are all devices, one more, for what those cannot run
    char names[1024]; // with commas
};

// Call this on one of the program's own threads before they are opened, since it may change the environment.
void processors_configure(const struct settings *settings);
// Opens them at the first call that succeeds. Returns null on a failure.
struct processors *processors_open(const struct settings *settings, struct failure *failure);
// Fixes the settings, and does both of the above on this thread.
struct processors *processors_open_here(const struct settings **settings, struct failure *failure);
// Null until they are open.
struct processors *processors_if_open(void);
// Whether the setting alone shows that they will include an OpenCL device, or else fail to open.
bool processors_name_opencl(const struct settings *settings);
