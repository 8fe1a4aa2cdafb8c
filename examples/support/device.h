// For the examples that report a device's speed.
#pragma once

#include <ofl.h>
#include <stdlib.h>

// With no device named, the host might be what they time.
static inline void name_a_device(void) {
    const char *named = getenv("OFL_DEVICE");
    if (!named || !*named)
        ofl_set_option("DEVICE", "best");
}
