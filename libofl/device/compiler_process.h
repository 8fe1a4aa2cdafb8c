// Runs a driver's compiler in another process. Several kernels can then build at once, a build holds no lock
// of the driver that launches need, exit can leave it behind, and a compiler that crashes takes nothing with
// it.
#pragma once

#include "libofl/device/devices.h"
#include "libofl/device/driver_compiler.h"

struct compiler_process;

enum compiler_verdict {
    COMPILER_ANSWERED,
    COMPILER_CRASHED,     // the output has the last that it printed
    COMPILER_UNAVAILABLE, // it could not start, or could not open the device
};

// An idle process for the device, or a new one, which opens the device meanwhile; or null. One for the
// background gives way to the program's threads.
struct compiler_process *compiler_process_take(const struct device_facts *facts, bool is_background);
// The process may be replaced, or become null.
enum compiler_verdict compiler_process_build(struct compiler_process **process, const char *source,
                                             const char *options, struct driver_output *output);
// Keeps it for another build. It ends by itself after some seconds. `process` may be null.
void compiler_process_return(struct compiler_process *process);
