// Each driver's quirks know the form of its binaries.
#include "libofl/device/driver_binaries.h"

#include "libofl/device/driver_quirks.h"

bool binary_is_whole(const void *binary, size_t size) {
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->binary_is_whole && !quirks->binary_is_whole(binary, size))
            return false;
    return true;
}

static bool can_run(const void *binary, size_t size, struct failure *failure) {
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->after_loading && !quirks->after_loading(binary, size, failure))
            return false;
    return true;
}

cl_program load_driver_binary(const struct device *device, const void *binary, size_t size,
                              const char *options, struct failure *failure) {
    if (!binary_is_whole(binary, size))
        return NULL;
    FOR_DRIVER_QUIRKS (quirks)
        if (quirks->before_loading)
            quirks->before_loading(binary, size);
    const unsigned char *bytes = binary;
    cl_program program =
        clCreateProgramWithBinary(device->context, 1, &device->id, &size, &bytes, NULL, NULL);
    bool is_built = program && clBuildProgram(program, 1, &device->id, options, NULL, NULL) == CL_SUCCESS;
    if (can_run(binary, size, failure) && is_built)
        return program;
    if (program)
        clReleaseProgram(program);
    return NULL;
}
