// What launches run on, as OFL_DEVICE chooses: OpenCL devices, the host's threads, or the calling thread.
#pragma once

#include "libofl/base/settings.h"
#include "libofl/device/devices.h"

enum { MOST_PROCESSORS = 16 };

enum processor_kind { PROCESSOR_OPENCL, PROCESSOR_HOST, PROCESSOR_SERIAL };

struct processor {
    enum processor_kind kind;
    char name[272];              // distinct among the chosen
    struct device_facts *facts;  // if it is an OpenCL device
    _Atomic uint64_t iterations; // of a device
};

// OpenCL devices come before the host. Whatever is not shared runs on the first.
struct processors {
    struct processor items[MOST_PROCESSORS];
    uint32_t count;
    uint32_t host;    // the last of them; or if they are all devices, one more, for what those cannot run
    char names[1024]; // with commas
};

// Whether no device is named, so that each block goes where it is quickest. They are then the best device, a
// CPU device, and the host.
bool processors_are_automatic(const struct settings *settings);
// Call this on one of the program's own threads before they are opened, since it may change the environment.
void processors_configure(const struct settings *settings);
// Opens them at the first call that succeeds. Returns null on a failure.
struct processors *processors_open(const struct settings *settings, struct failure *failure);
// Fixes the settings, and does both of the above on this thread.
struct processors *processors_open_here(const struct settings **settings, struct failure *failure);
void processors_open_in_background(const struct settings *settings);
bool processors_are_open(void);
// Never waits: until they are open, they are the host alone.
struct processors *processors_for_now(void);
// Null until they are open, or the host has stood in for them.
struct processors *processors_if_open(void);

void processor_count_iterations(struct processor *processor, uint64_t iterations);
uint64_t processor_iterations(const struct processor *processor);
