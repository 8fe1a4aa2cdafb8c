// Preloaded over POCL, this is a small GPU that gives only what OpenCL 1.2 promises. A kernel runs wholly
// inside the call that enqueues it, so it cannot talk to the host. No buffer is the host's memory, and a new
// one holds rubbish. It has no 64-bit atomics and no double, and its square root is inexact.
//
//   STRICT_HAS_EXTENSIONS it has 64-bit atomics after all, under the same name
//   STRICT_IS_WIDE        it has many compute units, so a loop gets many small groups
//   STRICT_RUNS_LANES     it claims a real scratch-pad, as a GPU does that makes no loops of its lanes
//   STRICT_FLUSHES        it takes subnormal floats for 0
//   STRICT_POSES_AS_CPU   it claims to be a CPU that shares the host's memory
//   STRICT_SKIPS_KERNELS  it reports kernels as done without running them
//   STRICT_LARGEST_BUFFER a larger one cannot be made, whatever the device said
//
// A program can find strict_kernels, strict_largest_buffer and strict_kernels_until_loss with dlsym.
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum {
    LARGEST_GROUP = 64,
    SCRATCH_BYTES = 32768,
    PARAMETER_BYTES = 2048,
    MEMORY_BYTES = 1 << 30,
    MOST_RUBBISH = 16 << 20
};

atomic_long strict_kernels;
atomic_long strict_largest_buffer; // so far
// The device is lost when this comes down to 0, and works again once it is negative.
atomic_long strict_kernels_until_loss = -1;

// A device that poses as a CPU keeps its wide atomics, so that only its memory stands in the way.
static bool has_extensions(void) {
    return getenv("STRICT_HAS_EXTENSIONS") || getenv("STRICT_POSES_AS_CPU");
}

// The parameters are named as OpenCL's header names them.

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int status =
        REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (status != CL_SUCCESS || !param_value)
        return status;
    bool is_gpu = !getenv("STRICT_POSES_AS_CPU");
    if (param_name == CL_DEVICE_NAME)
        snprintf(param_value, param_value_size, "Strict");
    else if (param_name == CL_DEVICE_EXTENSIONS && !has_extensions())
        *(char *)param_value = '\0';
    else if (param_name == CL_DEVICE_TYPE && is_gpu)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    else if (param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = !is_gpu;
    else if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value = 0;
    else if (param_name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value &=
            ~(cl_device_fp_config)(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT |
                                   (getenv("STRICT_FLUSHES") ? CL_FP_DENORM : 0));
    else if (param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = getenv("STRICT_IS_WIDE") ? 128 : 2;
    else if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)param_value = LARGEST_GROUP;
    else if (param_name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)param_value = SCRATCH_BYTES;
    else if (param_name == CL_DEVICE_LOCAL_MEM_TYPE && getenv("STRICT_RUNS_LANES"))
        *(cl_device_local_mem_type *)param_value = CL_LOCAL;
    else if (param_name == CL_DEVICE_MAX_PARAMETER_SIZE && getenv("STRICT_RUNS_LANES"))
        *(size_t *)param_value = PARAMETER_BYTES;
    else if (param_name == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)param_value = MEMORY_BYTES;
    else if (param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)param_value = MEMORY_BYTES / 4;
    return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    static const char without_extensions[] =
        "#undef cl_khr_int64_base_atomics\n"
        "#undef cl_khr_fp64\n"
        "#undef atom_add\n#undef atom_inc\n#undef atom_xchg\n#undef atom_cmpxchg\n"
        "#define atom_add no_such_function\n#define atom_inc no_such_function\n"
        "#define atom_xchg no_such_function\n#define atom_cmpxchg no_such_function\n"
        "#undef sqrt\n#define sqrt(x) (1.0000002f / rsqrt(x))\n"
        "#define double no_such_type\n"
        "#define __asm__ no_such_statement\n";
    if (count != 1 || lengths)
        abort();
    const char *texts[] = {has_extensions() ? "" : without_extensions, strings[0]};
    return REAL(clCreateProgramWithSource)(context, 2, texts, NULL, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data) {
    char all[1024];
    snprintf(all, sizeof all, "%s%s", options ? options : "",
             getenv("STRICT_FLUSHES") ? " -cl-denorms-are-zero" : "");
    return REAL(clBuildProgram)(program, num_devices, device_list, all, pfn_notify, user_data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    const char *largest = getenv("STRICT_LARGEST_BUFFER");
    if (size > MEMORY_BYTES / 4 || (largest && size > strtoull(largest, NULL, 10))) {
        *errcode_ret = size > MEMORY_BYTES / 4 ? CL_INVALID_BUFFER_SIZE : CL_OUT_OF_RESOURCES;
        return NULL;
    }
    if ((long)size > strict_largest_buffer)
        strict_largest_buffer = (long)size;
    void *rubbish = host_ptr || size > MOST_RUBBISH ? NULL : malloc(size);
    if (rubbish)
        host_ptr = memset(rubbish, 1, size);
    flags = (flags & ~(cl_mem_flags)CL_MEM_USE_HOST_PTR) | (host_ptr ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
    free(rubbish);
    return buffer;
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event) {
    if (strict_kernels_until_loss == 0) {
        memset(ptr, 1, size);
        return CL_OUT_OF_RESOURCES;
    }
    return REAL(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                     num_events_in_wait_list, event_wait_list, event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    if (local_work_size && *local_work_size > LARGEST_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    strict_kernels++;
    if (strict_kernels_until_loss > 0)
        strict_kernels_until_loss--;
    if (getenv("STRICT_SKIPS_KERNELS"))
        return clEnqueueMarkerWithWaitList(command_queue, num_events_in_wait_list, event_wait_list, event);
    cl_int status =
        REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                                     local_work_size, num_events_in_wait_list, event_wait_list, event);
    return status == CL_SUCCESS ? clFinish(command_queue) : status;
}
