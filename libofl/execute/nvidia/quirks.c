// What NVIDIA's driver needs of the runtime, under the generic back end too.
#include "libofl/execute/backends.h"

#include <dlfcn.h>

// It returns 0 only once the program has called cuInit, which NVIDIA's OpenCL does not.
static int (*count_cuda_devices)(int *count);

static void load_cuda(void) {
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    count_cuda_devices = cuda ? dlsym(cuda, "cuDeviceGetCount") : NULL;
    dlerror();
}

static bool uses_cuda(void) {
    int devices = 0;
    return count_cuda_devices && count_cuda_devices(&devices) == 0;
}

const struct driver_quirks nvidia_quirks = {
    .thread_name = "cuda",
    .device_file = "/dev/nvidia",
    .other_interface = "CUDA",
    .load_other_interface = load_cuda,
    .uses_other_interface = uses_cuda,
    .register_extension = "cl_nv_compiler_options",
    .register_option = "-cl-nv-maxrregcount=",
};
