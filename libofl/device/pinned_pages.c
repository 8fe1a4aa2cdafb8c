// Asks Linux for its count of pinned pages. CUDA's are not in it, so any use of CUDA counts too.
#include "libofl/device/pinned_pages.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// It returns 0 only once the program has called cuInit, which NVIDIA's OpenCL does not.
static int (*count_cuda_devices)(int *count);

void pinned_pages_prepare(void) {
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    count_cuda_devices = cuda ? dlsym(cuda, "cuDeviceGetCount") : NULL;
    dlerror();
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

bool may_have_pinned_pages(void) {
    int devices = 0;
    return (count_cuda_devices && count_cuda_devices(&devices) == 0) || has_counted_pins();
}
