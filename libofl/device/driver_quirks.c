// Keeps the list that libofl/execute/backends.c gives.
#include "libofl/device/driver_quirks.h"

#include <string.h>

static const struct driver_quirks *const none[] = {NULL};
static const struct driver_quirks *const *known = none;

void driver_quirks_register(const struct driver_quirks *const *list) {
    known = list;
}

const struct driver_quirks *const *known_driver_quirks(void) {
    return known;
}

bool is_driver_thread_name(const char *name) {
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->thread_name && strncmp(name, quirks->thread_name, strlen(quirks->thread_name)) == 0)
            return true;
    return false;
}
