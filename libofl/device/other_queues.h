// Notices when the program uses OpenCL itself, however it finds the functions. A device writes the host's
// memory only for a command, so the making of a queue is what counts.
#pragma once

#include <CL/cl.h>
#include <stdbool.h>

// As clGetPlatformIDs, which all of libofl's use of OpenCL starts with.
cl_int find_and_watch_platforms(cl_uint most, cl_platform_id *platforms, cl_uint *count);

cl_command_queue create_own_queue(cl_context context, cl_device_id device, cl_int *status);

// Also true if a driver cannot be watched, or was loaded before libofl asked for it.
bool may_have_other_queues(void);
