// From OpenCL C to a driver's binary. Both libofl and its compiler process are linked with this.
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

struct driver_output {
    cl_int status;
    char *bytes; // from malloc, with a null after them: the binary, or after a failure the log; may be null
    size_t size;
};

// Returns the program, or null if `output` has a failure.
cl_program driver_compile(cl_context context, cl_device_id device, const char *source, const char *options,
                          struct driver_output *output);

// What libofl and the compiler process say to each other, over a socket that is the latter's standard input:
//
//   libofl       a compiler_request, the options, the source; both texts end with a null
//   the process  one byte, once it has the request and its device is open; later a compiler_reply and its
//   bytes

struct compiler_request {
    uint64_t options_size;
    uint64_t source_size;
};

struct compiler_reply {
    int64_t status;
    uint64_t size;
};

// Both return false if the other side has gone.
bool send_whole(int socket, const void *bytes, size_t size);
bool receive_whole(int socket, void *bytes, size_t size);
