// Linux counts only some of the pages that it pins, so the means to pin any others count too.
#include "libofl/device/pinned_pages.h"

#include "libofl/base/loaded_objects.h"
#include "libofl/base/prefixes.h"
#include "libofl/device/driver_quirks.h"
#include "libofl/device/other_queues.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void pinned_pages_prepare(void) {
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->load_other_interface)
            quirks->load_other_interface();
}

static bool has_counted_pins(void) {
    static const char label[] = "VmPin:";
    FILE *file = fopen("/proc/thread-self/status", "re");
    if (!file)
        return true;
    char line[128];
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file))
        is_found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    return !is_found || strtoull(line + strlen(label), NULL, 10) != 0;
}

// Linux copies what these devices give, or they are GPUs, whose interfaces are asked about on their own.
static bool is_known_device(int folder, const char *link) {
    static const char *const prefixes[] = {"/dev/null", "/dev/zero", "/dev/random",  "/dev/urandom",
                                           "/dev/tty",  "/dev/pt",   "/dev/console", "/dev/input/",
                                           "/dev/hid",  "/dev/snd/", "/dev/dri/",    NULL};
    char path[32] = "";
    if (readlinkat(folder, link, path, sizeof path - 1) < 0)
        return true;
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->device_file && strncmp(path, quirks->device_file, strlen(quirks->device_file)) == 0)
            return true;
    return starts_with_any(path, prefixes);
}

// A camera may fill the program's own buffers, and a disk does under O_DIRECT.
static bool may_pin(int folder, const char *link) {
    char *end = NULL;
    int file = (int)strtol(link, &end, 10);
    struct stat status;
    if (*end || fstat(file, &status) != 0)
        return false;
    if (S_ISCHR(status.st_mode))
        return !is_known_device(folder, link);
    int flags = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ? fcntl(file, F_GETFL) : -1;
    return flags >= 0 && (flags & O_DIRECT) && (flags & O_ACCMODE) != O_WRONLY;
}

static bool has_pinning_file(void) {
    DIR *folder = opendir("/proc/thread-self/fd");
    if (!folder)
        return true;
    const struct dirent *entry = readdir(folder);
    while (entry && !may_pin(dirfd(folder), entry->d_name))
        entry = readdir(folder);
    closedir(folder);
    return entry;
}

static int is_vulkan(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return object_exports(object, "vkGetInstanceProcAddr");
}

const char *means_to_pin_pages(void) {
    if (may_have_other_queues())
        return "OpenCL";
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->uses_other_interface && quirks->uses_other_interface())
            return quirks->other_interface;
    if (dl_iterate_phdr(is_vulkan, NULL))
        return "Vulkan";
    if (has_counted_pins())
        return "pinned memory";
    return has_pinning_file() ? "a device file or O_DIRECT" : NULL;
}
