// Asks Linux for its count of pinned pages. NVIDIA's are not in it, so the program's own use of CUDA or
// OpenCL counts too.
#include "libofl/device/pinned_pages.h"

#include "libofl/base/loaded_objects.h"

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

// Each of these takes CL_MEM_USE_HOST_PTR.
static int makes_opencl_memory(struct dl_phdr_info *object, size_t size, void *own_headers) {
    static const char *const makers[] = {"clCreateBuffer",  "clCreateBufferWithProperties",
                                         "clCreateImage",   "clCreateImageWithProperties",
                                         "clCreateImage2D", "clCreateImage3D"};
    (void)size;
    for (size_t k = 0; k < sizeof makers / sizeof *makers && object->dlpi_phdr != own_headers; k++)
        if (object_imports(object, makers[k]))
            return 1;
    return 0;
}

bool may_have_pinned_pages(void) {
    int devices = 0;
    struct dl_phdr_info own;
    return (count_cuda_devices && count_cuda_devices(&devices) == 0) || has_counted_pins() ||
           !object_at(may_have_pinned_pages, &own) ||
           dl_iterate_phdr(makes_opencl_memory, (void *)own.dlpi_phdr);
}
