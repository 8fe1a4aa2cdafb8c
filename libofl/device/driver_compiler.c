// Uses nothing else of libofl, so that the compiler process stays small.
#include "libofl/device/driver_compiler.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

static void read_log(cl_program program, cl_device_id device, struct driver_output *output) {
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        return;
    output->bytes = calloc(size + 1, 1);
    if (output->bytes &&
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, output->bytes, NULL) == CL_SUCCESS)
        output->size = size;
}

// Asking for the binary also makes POCL finish compiling, which it would otherwise do during the first run.
static void read_binary(cl_program program, struct driver_output *output) {
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS)
        return;
    output->bytes = calloc(size + 1, 1);
    if (output->bytes && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof output->bytes, &output->bytes,
                                          NULL) == CL_SUCCESS)
        output->size = size;
}

cl_program driver_compile(cl_context context, cl_device_id device, const char *source, const char *options,
                          struct driver_output *output) {
    *output = (struct driver_output){0};
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &output->status);
    if (!program)
        return NULL;
    output->status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (output->status == CL_SUCCESS) {
        read_binary(program, output);
        return program;
    }
    read_log(program, device, output);
    clReleaseProgram(program);
    return NULL;
}

bool send_whole(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool receive_whole(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t received = recv(socket, (char *)bytes + done, size - done, 0);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += received > 0 ? (size_t)received : 0;
    }
    return true;
}
