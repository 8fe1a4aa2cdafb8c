// What one vendor's driver needs of the runtime, whichever back end its devices get. Much of it comes before
// any device is known, so every record applies in every process.
#pragma once

#include "libofl/base/errors.h"

#include <stddef.h>

// Any member may be null.
struct driver_quirks {
    // Before any driver is loaded.
    void (*set_variables)(void);
    size_t (*address_space)(void); // with less, it may abort

    // How its names start.
    const char *const *libraries; // that install signal handlers; the list ends in a null
    const char *thread_name;      // if it names its own threads
    const char *device_file;

    // The vendor's other interface to its devices, through which the program may lend them pages.
    const char *other_interface;
    void (*load_other_interface)(void); // as the OpenCL drivers are loaded
    bool (*uses_other_interface)(void);

    // These are given every driver's binaries: see driver_binaries.h.
    bool (*binary_is_whole)(const void *binary, size_t size);
    void (*before_loading)(const void *binary, size_t size);
    bool (*after_loading)(const void *binary, size_t size, struct failure *failure);

    // On a device with the extension, this option and a number limit a lane's registers.
    const char *register_extension;
    const char *register_option;
};

// The list ends in a null.
void driver_quirks_register(const struct driver_quirks *const *list);
const struct driver_quirks *const *known_driver_quirks(void);

#define FOR_DRIVER_QUIRKS(quirks)                                                                        \
    for (const struct driver_quirks *const *rest = known_driver_quirks(), *(quirks); ((quirks) = *rest); \
         rest++)

// Whether some driver gives its own threads this name. Other text may follow it.
bool is_driver_thread_name(const char *name);
