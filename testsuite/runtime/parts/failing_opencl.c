// Preloaded, this makes the first call of the OpenCL function FAILING_FUNCTION give FAILING_STATUS, or
// with FAILS_ALWAYS every call.
// BUILD_SECONDS makes each build take that much longer, BUILD_ABORTS makes it abort, and SCRATCH_BYTES
// shrinks the scratch-pad.
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

// Returns the status that the call should give, or 0. Stores it too, if `status` is not null.
static cl_int inject(const char *function, cl_int *status) {
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    const char *chosen = getenv("FAILING_FUNCTION");
    const char *number = getenv("FAILING_STATUS");
    if (!chosen || !number || strcmp(function, chosen) != 0 ||
        (atomic_flag_test_and_set(&has_failed) && !getenv("FAILS_ALWAYS")))
        return CL_SUCCESS;
    fputs("injected\n", stderr);
    if (status)
        *status = atoi(number);
    return atoi(number);
}

#define CREATE(function, ...) \
    (inject(#function, errcode_ret) ? NULL : REAL(function)(__VA_ARGS__, errcode_ret))
#define CALL(function, ...) (inject(#function, NULL) ?: REAL(function)(__VA_ARGS__))

// The parameters are named as OpenCL's header names them.

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int status =
        REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
    const char *bytes = getenv("SCRATCH_BYTES");
    if (bytes && param_name == CL_DEVICE_LOCAL_MEM_SIZE && param_value)
        *(cl_ulong *)param_value = atoi(bytes);
    return status;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *), void *user_data,
                           cl_int *errcode_ret) {
    return CREATE(clCreateContext, properties, num_devices, devices, pfn_notify, user_data);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret) {
    return CREATE(clCreateCommandQueue, context, device, properties);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    return CREATE(clCreateProgramWithSource, context, count, strings, lengths);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *errcode_ret) {
    return CREATE(clCreateProgramWithBinary, context, num_devices, device_list, lengths, binaries,
                  binary_status);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    return CREATE(clCreateKernel, program, kernel_name);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    return CREATE(clCreateBuffer, context, flags, size, host_ptr);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *), void *user_data) {
    const char *delay = getenv("BUILD_SECONDS");
    if (delay)
        sleep(atoi(delay));
    if (getenv("BUILD_ABORTS")) {
        fputs("error: no room for the kernel\n", stderr);
        abort();
    }
    return CALL(clBuildProgram, program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value) {
    return CALL(clSetKernelArg, kernel, arg_index, arg_size, arg_value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    return CALL(clEnqueueNDRangeKernel, command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}
